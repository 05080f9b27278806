"""Make the kind of network that a vocabulary calls for."""

import threading

import torch

from probe.models.architecture import Architecture, Vocabulary
from probe.models.recurrent.classifier import Classifier
from probe.models.recurrent.encoder_decoder import EncoderDecoder
from probe.models.recurrent.network import Network

_drawing = threading.Lock()  # torch's modules all draw their weights from one generator


def build_network(architecture: Architecture, vocabulary: Vocabulary, seed: int) -> Network:
    """An untrained network. The caller's random state is left as it was."""
    kind = Classifier if vocabulary.longest_output is None else EncoderDecoder
    with _drawing, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return kind(architecture, vocabulary, architecture.equations)
