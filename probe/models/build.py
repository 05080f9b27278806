"""Make the untrained model that an architecture and a vocabulary call for."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from torch import nn

from probe.blame import blamed_on
from probe.errors import ProbeError
from probe.models.adapter.adapt import adapted
from probe.models.adapter.wrapped import Wrapped
from probe.models.adapter.wrapping import Functions, Wrapping
from probe.models.architecture import TRANSFORMER, Architecture, Output, Vocabulary, output_of
from probe.models.compute import seeded
from probe.models.designs import Design
from probe.models.family import Family
from probe.models.interface import Model
from probe.models.recurrent.cells import Cell
from probe.models.recurrent.classifier import Classifier
from probe.models.recurrent.encoder_decoder import EncoderDecoder
from probe.models.recurrent.language_model import LanguageModel
from probe.models.recurrent.network import Network
from probe.models.sites import with_roles
from probe.models.transformer.networks import (
    Transformer,
    TransformerClassifier,
    TransformerEncoderDecoder,
    TransformerLanguageModel,
)

RECURRENT: dict[Output, type[Network]] = {
    "label": Classifier,
    "next-token": LanguageModel,
    "sequence": EncoderDecoder,
}
TRANSFORMERS: dict[Output, type[Transformer]] = {
    "label": TransformerClassifier,
    "next-token": TransformerLanguageModel,
    "sequence": TransformerEncoderDecoder,
}


def build_model(
    architecture: Architecture, vocabulary: Vocabulary, seed: int, design: Design | None
) -> Model:
    """Untrained. `design` is the user's own, if the architecture's cell is not built in."""
    if isinstance(design, Family):
        return _member_of(design, architecture, vocabulary, seed)
    if design is None and architecture.cell == TRANSFORMER:
        with seeded(seed):
            return TRANSFORMERS[output_of(architecture, vocabulary)](architecture, vocabulary)
    return build_network(architecture, vocabulary, seed, design)


def build_network(
    architecture: Architecture, vocabulary: Vocabulary, seed: int, cell: Cell | None = None
) -> Network:
    """An untrained recurrent network. The caller's random state is left as it was."""
    kind = RECURRENT[output_of(architecture, vocabulary)]
    with seeded(seed):
        return kind(architecture, vocabulary, cell or architecture.equations)


@contextmanager
def _others_seeded(seed: int) -> Iterator[None]:
    """A user's module may draw from NumPy's or Python's generator, as a reservoir often does."""
    of_numpy, of_python = np.random.get_state(), random.getstate()
    np.random.seed(seed % 2**32)
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(of_numpy)
        random.setstate(of_python)


def _member_of(
    family: Family, architecture: Architecture, vocabulary: Vocabulary, seed: int
) -> Wrapped:
    with seeded(seed), _others_seeded(seed), blamed_on(f"Building {architecture.cell}"):
        module = family.build(**family.arguments(architecture, vocabulary))
    if not isinstance(module, nn.Module):
        raise ProbeError(f"{architecture.cell} built a {type(module).__name__}, not an nn.Module.")
    words, classes = len(vocabulary.inputs), len(vocabulary.outputs)
    wrapping = Wrapping(
        module=architecture.cell,
        output="label",
        input_ids=list(range(words)),
        task_words=words,
        output_ids=list(range(classes)),
        sites=dict(with_roles(family.sites)),
    )
    if vocabulary.longest_output is not None:
        columns = list(range(classes + 1))  # the last both starts and ends a sequence
        wrapping = replace(
            wrapping, output="sequence", output_ids=columns, bos=classes, eos=classes
        )
    return adapted(module.eval(), wrapping, vocabulary, Functions(family.forward, family.step))
