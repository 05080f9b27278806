"""The gradient of one batch, faster than `loss.backward()` on stock modules, and equal to it.

With small batches most of the time goes on forming a weight's gradient anew at every step of
a sequence. Both paths here form it once, from all the steps together.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.nn import functional

from probe.models import cells
from probe.models.attention import Attention
from probe.models.cells import Parts
from probe.models.classifier import Classifier
from probe.models.network import Batch, Network
from probe.models.recurrent import Linear, Recurrent

FEW_EXAMPLES = 16


def backpropagate(network: Network, batch: Batch, forced: Sequence[bool] | None = None) -> float:
    """Set every parameter's `grad` for the mean loss per target token, and return that loss."""
    encoder = network.encoder
    one_chain = len(batch.lengths) == encoder.layers == len(encoder.suffixes) == 1
    if isinstance(network, Classifier) and one_chain and encoder.cell.step in BACKWARD:
        return _written_out(network, batch)
    return _deferred(network, batch, forced)


def _deferred(network: Network, batch: Batch, forced: Sequence[bool] | None) -> float:
    """Any network. Autograd runs twice: along the sequence, and then once for each weight."""
    uses: dict[tuple[Tensor, Tensor], list[tuple[Tensor, Tensor]]] = defaultdict(list)

    def linear(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        if inputs.dim() > 2:  # a whole sequence already
            return functional.linear(inputs, weight, bias)
        outputs = functional.linear(inputs, weight.detach(), bias.detach()).requires_grad_()
        outputs.retain_grad()
        uses[weight, bias].append((inputs.detach(), outputs))
        return outputs

    network.zero_grad()
    with _products_by(linear if len(batch.lengths) <= FEW_EXAMPLES else functional.linear, network):
        loss = functional.cross_entropy(network(batch, forced).flatten(0, 1), batch.targets.ravel())
    loss.backward()
    for (weight, bias), steps in uses.items():
        inputs = torch.cat([inputs for inputs, outputs in steps if outputs.grad is not None])
        gradients = torch.cat([outputs.grad for _, outputs in steps if outputs.grad is not None])
        functional.linear(inputs, weight, bias).backward(gradients)
    return loss.item()


@contextmanager
def _products_by(linear: Linear, network: Network) -> Iterator[None]:
    users = [each for each in network.children() if isinstance(each, Recurrent | Attention)]
    for module in users:
        module.linear = linear
    try:
        yield
    finally:
        for module in users:
            module.linear = functional.linear


@torch.no_grad()
def _written_out(network: Classifier, batch: Batch) -> float:
    """A one-layer classifier on one example, without autograd."""
    encoder, readout, ids = network.encoder, network.readout, batch.inputs[0]
    w_ih, w_hh, b_ih, b_hh = encoder.parameters()
    embedded = network.embedding.weight[ids]
    states, from_hidden = [{p: b_hh.new_zeros(encoder.hidden) for p in encoder.cell.state}], []
    for step, from_input in enumerate(functional.linear(embedded, w_ih, b_ih).unbind()):
        from_hidden.append(b_hh.addmv(w_hh, states[-1]["hidden"]) if step else b_hh)
        states.append(encoder.cell.step(from_input, from_hidden[-1], states[-1]))
    last, target = states[-1]["hidden"], int(batch.targets)
    log_probabilities = readout.bias.addmv(readout.weight, last).log_softmax(dim=0)

    d_logits = log_probabilities.exp()
    d_logits[target] -= 1
    d_state, d_inputs, d_hiddens = {"hidden": d_logits @ readout.weight}, [], []
    for step in reversed(range(len(ids))):
        d_input, d_hidden, d_state = BACKWARD[encoder.cell.step](
            d_state, states[step + 1], states[step], from_hidden[step]
        )
        if step:
            through_weights, direct = d_hidden @ w_hh, d_state.get("hidden")
            d_state["hidden"] = through_weights if direct is None else through_weights + direct
        d_inputs.append(d_input)
        d_hiddens.append(d_hidden)
    d_input, d_hidden = torch.stack(d_inputs[::-1]), torch.stack(d_hiddens[::-1])

    previous = torch.stack([state["hidden"] for state in states[:-1]])
    w_ih.grad = torch.mm(d_input.T, embedded, out=w_ih.grad)
    w_hh.grad = torch.mm(d_hidden.T, previous, out=w_hh.grad)
    b_ih.grad, b_hh.grad = d_input.sum(dim=0), d_hidden.sum(dim=0)
    readout.weight.grad, readout.bias.grad = d_logits.outer(last), d_logits
    table = network.embedding.weight
    table.grad = torch.zeros_like(table).index_put_((ids,), d_input @ w_ih, accumulate=True)
    return -float(log_probabilities[target])


# Each takes the gradient of a step's new state, and returns those of its two affine terms and
# of the state before it. ATen's own derivatives take the gradient and the function's output.
Gradients = tuple[Tensor, Tensor, Parts]
through_sigmoid = torch.ops.aten.sigmoid_backward.default
through_tanh = torch.ops.aten.tanh_backward.default


def _tanh_backward(d: Parts, now: Parts, before: Parts, from_hidden: Tensor) -> Gradients:
    d_terms = through_tanh(d["hidden"], now["hidden"])
    return d_terms, d_terms, {}


def _gru_backward(d: Parts, now: Parts, before: Parts, from_hidden: Tensor) -> Gradients:
    reset, update, candidate = now["reset_gate"], now["update_gate"], now["candidate"]
    d_before = d["hidden"] * update
    d_candidate = through_tanh(d["hidden"] - d_before, candidate)
    d_reset = through_sigmoid(d_candidate * from_hidden[-len(reset) :], reset)
    d_update = through_sigmoid(d["hidden"] * (before["hidden"] - candidate), update)
    d_input = torch.cat([d_reset, d_update, d_candidate])
    return d_input, torch.cat([d_reset, d_update, d_candidate * reset]), {"hidden": d_before}


def _lstm_backward(d: Parts, now: Parts, before: Parts, from_hidden: Tensor) -> Gradients:
    i, f, g, o = now["input_gate"], now["forget_gate"], now["candidate"], now["output_gate"]
    squashed = now["cell"].tanh()
    d_cell = through_tanh(d["hidden"] * o, squashed)
    if "cell" in d:
        d_cell += d["cell"]
    d_i, d_f = through_sigmoid(d_cell * g, i), through_sigmoid(d_cell * before["cell"], f)
    d_g, d_o = through_tanh(d_cell * i, g), through_sigmoid(d["hidden"] * squashed, o)
    d_terms = torch.cat([d_i, d_f, d_g, d_o])
    return d_terms, d_terms, {"cell": d_cell * f}


BACKWARD: dict[Callable[..., Parts], Callable[[Parts, Parts, Parts, Tensor], Gradients]] = {
    cells.tanh_step: _tanh_backward,
    cells.gru_step: _gru_backward,
    cells.lstm_step: _lstm_backward,
}
