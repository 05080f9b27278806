"""Make the kind of network that a vocabulary calls for."""

from probe.models.architecture import Architecture, Vocabulary
from probe.models.compute import seeded
from probe.models.recurrent.classifier import Classifier
from probe.models.recurrent.encoder_decoder import EncoderDecoder
from probe.models.recurrent.network import Network


def build_network(architecture: Architecture, vocabulary: Vocabulary, seed: int) -> Network:
    """An untrained network. The caller's random state is left as it was."""
    kind = Classifier if vocabulary.longest_output is None else EncoderDecoder
    with seeded(seed):
        return kind(architecture, vocabulary, architecture.equations)
