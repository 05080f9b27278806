"""An encoder-decoder with weights set by hand, which copies the subject through one known site.

Four sites hold the subject, the verb and the current word at every position, each in a basis of
its own and among clutter. Which of them are read, and where, is all that tells them apart.
"""

from itertools import product

import torch
from torch import nn
from torch.nn import functional

import probe
from probe.tasks.sentences import INTRANSITIVE, REFLEXIVES, TRANSITIVE

TASK = probe.Reflexive(female_names=8, male_names=4)
WORDS = [*TASK.names, *TRANSITIVE, *INTRANSITIVE, *REFLEXIVES.values()]
PREDICATES = [verb.removesuffix("s").replace("flie", "fly") for verb in TRANSITIVE + INTRANSITIVE]
CLASSES = [*TASK.names, *PREDICATES, "(", ",", ")", "</s>", "<s>"]
LANES = ("first", "second", "objects", "checked")
SUBJECT, VERB, NAME, REFLEXIVE = slice(4), slice(4, 11), slice(11, 15), slice(15, 16)
WIDTH, CLUTTER, READ, SURE = 16, 32, 3, 20
CODES = torch.tensor(list(product([-0.5, 0.5], repeat=4)))[: len(TASK.names)]
"""Names share four dimensions, so a subspace that serves some can serve the others."""


class Copier(nn.Module):
    """Reads the subject and the verb from `lane` at `position`, and the object from `objects`.

    It writes nonsense if `checked` holds two subjects. With `rereads`, a reflexive's argument is
    the subject that it has just written. `mistakes` are names that it takes for others.
    """

    def __init__(self, lane="first", position=1, rereads=False, mistakes=()):
        super().__init__()
        self.rereads, self.table = rereads, nn.Embedding(len(WORDS), WIDTH)
        for name in LANES:
            setattr(self, name, nn.Linear(WIDTH + CLUTTER, WIDTH + CLUTTER, bias=False))
        self.reading = nn.Linear(len(LANES) * READ * (WIDTH + CLUTTER), WIDTH, bias=False)
        self.requires_grad_(False)

        table, names = self.table.weight.zero_(), len(TASK.names)
        table[:names, NAME] = CODES
        table[names : names + len(TRANSITIVE), VERB] = torch.eye(len(TRANSITIVE))
        table[-2:, REFLEXIVE] = 1
        for name, taken_for in mistakes:
            table[WORDS.index(name)] = table[WORDS.index(taken_for)]
        generator = torch.Generator().manual_seed(0)
        self.register_buffer(
            "mixing", 3 * torch.randn(WIDTH - SUBJECT.stop, CLUTTER, generator=generator)
        )
        for name in LANES:
            nn.init.orthogonal_(getattr(self, name).weight, generator=generator)
        reading = self.reading.weight.zero_().view(WIDTH, len(LANES), READ, -1)
        routes = (
            (SUBJECT, lane, position),
            (VERB, lane, position),
            (NAME, "objects", 2),
            (REFLEXIVE, "objects", 2),
        )
        for part, name, at in routes:
            reading[part, LANES.index(name), at] = getattr(self, name).weight.T[part]

    def forward(self, ids, written):
        words = self.table(ids)
        subject = words[:, :1, NAME].expand(-1, ids.shape[1], -1)
        held = torch.cat([subject, words[..., VERB].cumsum(dim=1), words[..., VERB.stop :]], dim=2)
        clutter = (held[..., SUBJECT.stop :] @ self.mixing).sin() / 2
        held = torch.cat([held, clutter], dim=2)
        lanes = torch.stack([getattr(self, name)(held) for name in LANES], dim=1)
        lanes = functional.pad(lanes, (0, 0, 0, READ))[:, :, :READ]
        read = self.reading(lanes.flatten(1))
        checked = (lanes[:, -1] @ self.checked.weight)[..., SUBJECT]
        alarm = (checked[:, 0] - checked[:, 1]).abs().sum(dim=1)

        antecedent = read[:, SUBJECT]
        if self.rereads and written.shape[1] > 3:
            antecedent = functional.pad(CODES, (0, 0, 0, len(CLASSES)))[written[:, 3]]
        logits = torch.zeros(len(ids), max(7, written.shape[1]), len(CLASSES))
        logits[:, 0, len(CODES) : len(CODES) + len(TRANSITIVE)] = read[:, VERB]
        logits[:, 2, : len(CODES)] = read[:, SUBJECT] @ CODES.T
        logits[:, 4, : len(CODES)] = (read[:, NAME] + read[:, REFLEXIVE] * antecedent) @ CODES.T
        logits[:, 4, CLASSES.index("(")] = 3 * alarm.tanh()
        for step, mark in ((1, "("), (3, ","), (5, ")"), (slice(6, None), "</s>")):
            logits[:, step, CLASSES.index(mark)] = 1
        return SURE * logits[:, : written.shape[1]]


def copier(kind=Copier, **design):
    marks = {"bos": "<s>", "eos": "</s>", "output": "sequence", "sites": LANES}
    return probe.wrap(kind(**design), TASK, inputs=WORDS, classes=CLASSES, save=False, **marks)
