"""A Transformer for reflexives with weights set by hand, so that each head's job is known."""

import torch
from handbuilt import saved
from torch import nn

from probe.models.architecture import Architecture, Vocabulary
from probe.models.build import build_model
from probe.tasks import Reflexive

HEADS, WIDTH = 4, 24
HIDDEN = HEADS * WIDTH
ZERO, BALLAST, PLACE, WORD, COPIED = 0, 1, 3, 36, 60
"""Where each thing starts in the stream. The ballast is so heavy that normalising is linear."""
WEIGHT, SHARP = 1000.0, 100.0
SUBJECT, VERB, OBJECT, END = range(4)
OBJECT_STEP = 4


def copier(folder, copying=(1,), looking=(), task=None):
    """Head 0 copies the verb and both names. Each head in `copying` copies the subject more
    faintly as the object is written, which decides only where the object is a reflexive. Those in
    `looking` attend as they do, and write nothing."""
    task, splits = (task or Reflexive(female_names=3, male_names=2)).build(0)
    vocabulary = Vocabulary.of(splits, True)
    shape = Architecture("transformer", HIDDEN, positions="learned", causal=False, context=30)
    model = build_model(shape, vocabulary, 0, None).requires_grad_(False)
    for weight in model.parameters():
        weight.zero_()
    for module in model.modules():
        if isinstance(module, nn.LayerNorm):
            module.weight.fill_(WEIGHT * (2 / HIDDEN) ** 0.5)
    for tower in (model.encoder, model.decoder):
        table = tower.positions.table.weight
        table[:, BALLAST], table[:, BALLAST + 1] = WEIGHT, -WEIGHT
        table[:, PLACE : PLACE + len(table)] = torch.eye(len(table))

    meanings = {e.input[1]: e.target[0] for e in splits["train"]} | {n: n for n in task.names}
    for word, meaning in meanings.items():
        model.embedding.weight[model.input_ids[word], WORD + model.output_ids[meaning]] = 1
    cross, outputs = model.decoder.layers[0].cross, len(vocabulary.outputs)
    _aim(cross, 0, {0: VERB, 2: SUBJECT, OBJECT_STEP: OBJECT}, outputs, strength=2)
    for head in (*copying, *looking):
        _aim(cross, head, {OBJECT_STEP: SUBJECT}, outputs, (head in copying) / max(len(copying), 1))

    readout = model.readout
    readout.weight[:outputs, COPIED : COPIED + outputs] = 10 * torch.eye(outputs)
    for step, word in {1: "(", 3: ",", 5: ")", 6: None}.items():
        readout.weight[model.output_ids.get(word, outputs), PLACE + step] = 50
    readout.bias[model.output_ids[","]] = 1  # what it writes when nothing is copied
    readout.weight[:, ZERO] = -readout.weight.sum(dim=1)
    return saved(folder, model, task, splits)


def _aim(heads, head, places, outputs, strength):
    """At each step the head looks at its place, or else at the end, and copies what is there."""
    query, key, value = heads.in_proj_weight.view(3, HEADS, WIDTH, HIDDEN)[:, head]
    for step in range(7):
        query[places.get(step, END), PLACE + step] = SHARP
    key[:4, PLACE : PLACE + 4] = torch.eye(4)
    value[:outputs, WORD : WORD + outputs] = torch.eye(outputs)
    for part in (query, key, value):  # reading against the zero unit undoes the centring
        part[:, ZERO] = -part.sum(dim=1)
    written = heads.out_proj.weight[COPIED : COPIED + outputs, head * WIDTH :]
    written[:, :outputs] = strength * torch.eye(outputs)
