"""The loops that a researcher would write: stock modules and default optimisers."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from probe.tasks.base import Example
from probe.training.plan import Plan

STOCK = {"lstm": nn.LSTM, "gru": nn.GRU, "srn": nn.RNN}
SIZE = 256
Step = Callable[[Sequence[Example]], None]


def classifier_step(plan: Plan) -> Step:
    words = {word: index for index, word in enumerate(plan.vocabulary.inputs)}
    classes = {word: index for index, word in enumerate(plan.vocabulary.outputs)}
    embedding, readout = nn.Embedding(len(words), SIZE), nn.Linear(SIZE, len(classes))
    rnn = STOCK[plan.architecture.cell](SIZE, SIZE)
    parameters = nn.ModuleList([embedding, rnn, readout]).parameters()
    optimizer = torch.optim.Adam(parameters, weight_decay=plan.recipe.weight_decay)

    def step(batch: Sequence[Example]) -> None:
        (example,) = batch
        optimizer.zero_grad()
        states, _ = rnn(embedding(torch.tensor([[words[word]] for word in example.input])))
        target = torch.tensor([classes[example.target[0]]])
        nn.functional.cross_entropy(readout(states[-1]), target).backward()
        optimizer.step()

    return step


def encoder_decoder_step(plan: Plan) -> Step:
    words = {word: index for index, word in enumerate(plan.vocabulary.inputs)}
    outputs = {word: index for index, word in enumerate(plan.vocabulary.outputs)}
    embedding, output_embedding = (nn.Embedding(len(each) + 1, SIZE) for each in (words, outputs))
    encoder, decoder = (STOCK[plan.architecture.cell](n * SIZE, SIZE) for n in (1, 2))
    key, query, readout = (nn.Linear(SIZE, size) for size in (SIZE, SIZE, len(outputs) + 1))
    modules = nn.ModuleList([embedding, output_embedding, encoder, decoder, key, query, readout])
    optimizer = torch.optim.SGD(modules.parameters(), lr=plan.recipe.learning_rate)
    rng = np.random.default_rng(0)

    def ids(tokens: Sequence[str], numbers: dict[str, int]) -> Tensor:
        return torch.tensor([*(numbers[token] for token in tokens), len(numbers)])

    def step(batch: Sequence[Example]) -> None:
        sources = [ids(each.input, words) for each in batch]
        targets = pad_sequence([ids(each.target, outputs) for each in batch], padding_value=-100)
        lengths = torch.tensor([len(source) for source in sources])
        optimizer.zero_grad()
        embedded = embedding(pad_sequence(sources))
        packed = pack_padded_sequence(embedded, lengths, enforce_sorted=False)
        encoded, state = encoder(packed)
        encoded = pad_packed_sequence(encoded, batch_first=True)[0]
        keys, padding = key(encoded), torch.arange(encoded.shape[1]) >= lengths[:, None]
        fed, logits = torch.full((len(batch),), len(outputs)), []
        for target in targets:
            hidden = (state[0] if isinstance(state, tuple) else state)[-1]
            scores = torch.bmm(keys, query(hidden)[..., None])[..., 0]
            weights = scores.masked_fill(padding, -torch.inf).softmax(dim=-1)
            context = torch.bmm(weights[:, None], encoded)[:, 0]
            inputs = torch.cat([output_embedding(fed).relu(), context], dim=-1)
            output, state = decoder(inputs[None], state)
            logits.append(readout(output[0]))
            forced = rng.random() < plan.recipe.teacher_forcing
            fed = target.clamp(min=0) if forced else logits[-1].argmax(dim=-1)
        nn.functional.cross_entropy(torch.cat(logits), targets.ravel()).backward()
        optimizer.step()

    return step
