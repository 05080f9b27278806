"""Whether a complexity is admitted at an epoch, counted from 0, as in Paperno's code."""


def gentle(complexity: int, epoch: int) -> bool:
    return 2 * complexity - 1 < 2 + epoch / 5


def slow(complexity: int, epoch: int) -> bool:
    return 2 * complexity - 1 < 2 + epoch / 10


def steep(complexity: int, epoch: int) -> bool:
    return epoch >= 20 or gentle(complexity, epoch)


def none(complexity: int, epoch: int) -> bool:
    return True


CURRICULA = {"gentle": gentle, "slow": slow, "steep": steep, "none": none}
