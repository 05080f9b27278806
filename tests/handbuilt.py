"""Networks with weights set by hand, whose algorithm is therefore known. All are ReLU SRNs."""

import zlib

import torch

from probe.automata.moore import Moore
from probe.models.architecture import Architecture, Vocabulary
from probe.models.build import build_network
from probe.runs.run import Run
from probe.runs.save import save_run
from probe.tasks import Automaton, Possessive, Reflexive

GATE = 8
"""Keeps the units of other tokens off even when a state is disturbed."""


def saved(folder, network, task, splits, **details):
    save_run(folder, network, task, splits, **details)
    return Run(folder)


def blank(task, splits, units, **shape):
    vocabulary = Vocabulary.of(splits, task.writes_sequences)
    model = Architecture(cell="srn", nonlinearity="relu", hidden=units, one_hot=True, **shape)
    network = build_network(model, vocabulary, 0).requires_grad_(False)
    for name, weight in network.named_parameters():
        if name != "embedding.weight":
            weight.zero_()
    return network


def compiled(task, splits, start, step, answer, spare=0):
    """A machine over tokens, with a unit for each state and token that enters it.

    `step` returns None where there is no transition. No active unit means the start.
    """
    words = Vocabulary.of(splits, False).inputs
    machine = Moore.explore(
        start, lambda s: {w: to for w in words if (to := step(s, w)) is not None}, answer
    )
    units = sorted({(to, word) for row in machine.transitions for word, to in row.items()})
    network = blank(task, splits, len(units) + spare)
    rnn = network.encoder
    for unit, (state, word) in enumerate(units):
        enters = [float(row.get(word) == state) for row in machine.transitions]
        rnn.weight_ih_l0[unit, network.input_ids[word]] = GATE
        rnn.bias_ih_l0[unit] = enters[0] - GATE
        rnn.weight_hh_l0[unit, : len(units)] = torch.tensor(
            [enters[s] - enters[0] for s, _ in units]
        )
        if machine.outputs[state] is not None:
            network.readout.weight[network.output_ids[machine.outputs[state]], unit] = 1
    return network


def left_step(task):
    names, relations = task.universe.names, task.universe.relations

    def step(person, word):
        if person == "":
            return word if word in names else None
        if word in relations:
            return names[relations[word][names.index(person)]]
        return person if word == "'s" else None

    return step


def exact(folder, leak=0.0, seed=0, **details):
    """Tracks the referent. With a leak its state fades, until a bias towards Ann takes over."""
    task, splits = Possessive().build(seed)
    network = compiled(task, splits, "", left_step(task), lambda person: person or None)
    network.encoder.weight_hh_l0 *= 1 - leak
    network.readout.bias[0] = 0.3
    return saved(folder, network, task, splits, seed=seed, **details)


def with_planted_name(folder):
    """Exact, and also keeps the phrase's name in four units that nothing reads."""
    task, splits = Possessive(complexity=4).build(0)
    network = compiled(task, splits, "", left_step(task), lambda person: person or None, spare=4)
    for unit, name in enumerate(task.universe.names, -4):
        network.encoder.weight_ih_l0[unit, network.input_ids[name]] = 1
        network.encoder.weight_hh_l0[unit, unit] = 1
    return saved(folder, network, task, splits)


def exact_right(folder):
    task, splits = Possessive(branching="right", complexity=4).build(0)
    moves = {word: move for move in task.machine.moves for word in move.split()}

    def step(state, word):
        row = task.machine.transitions[state]
        return (state if row else None) if word in ("the", "of") else row.get(moves[word])

    return saved(
        folder, compiled(task, splits, 0, step, task.machine.outputs.__getitem__), task, splits
    )


def constant(folder, answer="Bill"):
    task, splits = Possessive().build(0)
    return saved(folder, compiled(task, splits, 0, lambda *_: 1, lambda _: answer), task, splits)


def suffix_matcher(folder, length):
    """Right-branching: gives the true answer for the last `length` content words."""
    task, splits = Possessive(branching="right", complexity=4).build(0)

    def step(recent, word):
        if recent and recent[-1] in task.universe.names:
            return None
        return recent if word in ("the", "of") else (*recent, word)[-length:]

    def answer(recent):
        phrase = " ".join([*(f"the {word} of" for word in recent[:-1]), *recent[-1:]])
        return "".join(task.answer(tuple(phrase.split()))) or None

    return saved(folder, compiled(task, splits, (), step, answer), task, splits)


def merged_classes(folder):
    """Tracks the referent, but says Ann for Bill and Garry for Donna."""
    task, splits = Possessive().build(0)
    said = {"Ann": "Ann", "Bill": "Ann", "Garry": "Garry", "Donna": "Garry"}
    return saved(folder, compiled(task, splits, "", left_step(task), said.get), task, splits)


def lookup_table(folder, knows=("train",)):
    """Knows the phrases of some splits, and hashes every other phrase to an arbitrary name."""
    task, splits = Possessive().build(0)
    table = {example.input: example.target[0] for name in knows for example in splits[name]}
    known = {tokens[:n] for tokens in table for n in range(len(tokens) + 1)}

    def step(read, word):
        if isinstance(read, tuple) and (*read, word) in known:
            return (*read, word)
        return zlib.crc32(repr((read, word)).encode()) % 37

    def answer(read):
        return task.universe.names[read % 4] if isinstance(read, int) else table.get(read, "Ann")

    return saved(folder, compiled(task, splits, (), step, answer), task, splits)


def untrained(folder, task=None, **shape):
    task, splits = (task or Possessive()).build(0)
    vocabulary = Vocabulary.of(splits, task.writes_sequences)
    return saved(
        folder, build_network(Architecture(hidden=16, **shape), vocabulary, 1), task, splits
    )


def of_machine(folder, task):
    task, splits = task.build(0)
    rows = task.machine.transitions
    network = compiled(
        task, splits, 0, lambda s, w: rows[s].get(w), task.machine.outputs.__getitem__
    )
    return saved(folder, network, task, splits)


def counter(folder, task=None):
    """Dyck-1, by its depth, whether it has just closed too many, and whether it ever has."""
    task, splits = (task or Automaton(file="dyck-1", max_length=14, examples=1000)).build(0)
    network = blank(task, splits, 3)
    opening, closing = network.input_ids["("], network.input_ids[")"]
    network.encoder.weight_ih_l0[0, opening] = 1
    network.encoder.weight_ih_l0[:2, closing] = torch.tensor([-1.0, 1])
    network.encoder.weight_hh_l0[:] = torch.tensor([[1.0, 0, 0], [-1, 0, 0], [0, 1, 1]])
    network.readout.weight[network.output_ids["True"]] = -1
    network.readout.bias[network.output_ids["True"]] = 0.5
    return saved(folder, network, task, splits)


def clock(rnn, units):
    """Unit k of `units` is on at step k alone, whatever is read."""
    rnn.bias_ih_l0[units[0]] = 1
    rnn.weight_hh_l0[units[0], units] = -1
    rnn.weight_hh_l0[units[1:], units[:-1]] = 1


def reads_one_position(folder, position):
    """Its answer rests on the relation at `position`, and on nothing else."""
    task, splits = Possessive().build(0)
    network, ticks = blank(task, splits, 16), list(range(8, 16))
    clock(rnn := network.encoder, ticks)
    for unit, relation in enumerate(task.universe.relations):
        rnn.weight_ih_l0[unit, network.input_ids[relation]] = 1
        rnn.weight_hh_l0[unit, ticks[position - 1]], rnn.bias_ih_l0[unit] = 1, -1
        rnn.weight_hh_l0[4 + unit, [unit, 4 + unit]] = 1
        network.readout.weight[unit, [unit, 4 + unit]] = 1
    return saved(folder, network, task, splits)


def pointer(folder, sharpness=1.0):
    """Copies each word of a transitive sentence's logical form from where it attends.

    With no sharpness, its attention is uniform.
    """
    task, splits = Reflexive(female_names=5, male_names=3).build(0)
    count = len(Vocabulary.of(splits, True).inputs)
    places, ticks, flag = (
        list(range(count, count + 4)),
        list(range(count + 4, count + 11)),
        count + 11,
    )
    network = blank(task, splits, flag + 1, attention="multiplicative")
    encoder, decoder, attention = network.encoder, network.decoder, network.attention
    clock(encoder, places)
    clock(decoder, ticks)
    for word, unit in network.input_ids.items():
        encoder.weight_ih_l0[flag if word.endswith("self") else unit, unit] = 1
        decoder.weight_ih_l0[unit, count + 1 + unit] = 1
        written = word if word in task.names else word.removesuffix("s")
        if written in network.output_ids:
            network.readout.weight[network.output_ids[written], unit] = 10
    encoder.weight_hh_l0[flag, flag] = decoder.weight_hh_l0[flag, flag] = 1
    for tick, word in ((1, "("), (3, ","), (5, ")"), (6, None)):
        network.readout.weight[network.output_ids.get(word, network.boundary), ticks[tick]] = 30
    attention.key.weight[places, places] = sharpness
    subject, verb, other = places[:3]
    attention.query.bias[verb] = 20
    attention.query.weight[subject, [ticks[1], ticks[3]]] = 40
    attention.query.weight[other, [ticks[3], flag]] = torch.tensor([80.0, -80])
    return saved(folder, network, task, splits)
