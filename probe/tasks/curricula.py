"""Whether a phrase of some length trains in an epoch, counted from 0, as in Paperno's code."""


def gentle(length: int, epoch: int) -> bool:
    return length < 2 + epoch / 5


def slow(length: int, epoch: int) -> bool:
    return length < 2 + epoch / 10


def steep(length: int, epoch: int) -> bool:
    return epoch >= 20 or gentle(length, epoch)


def none(length: int, epoch: int) -> bool:
    return True


CURRICULA = {"gentle": gentle, "slow": slow, "steep": steep, "none": none}
