"""Three ways to score each input word for each output token, as [output steps, input tokens]."""

from collections.abc import Sequence

import numpy as np
import torch
from captum.attr import IntegratedGradients, Occlusion
from torch import Tensor

from probe.models.recurrent.network import Network, chunks
from probe.tasks.base import Example, Tokens

ROWS_IN_A_PASS = 256


class Attributor:
    """Explains how far a network favours each token of `example`'s target over the average one.

    That logit difference does not saturate as a probability does. A decoder is fed the target.
    """

    def __init__(self, network: Network, example: Example) -> None:
        self.network, self.example = network, example
        batch = network.batch([example])
        self.targets, steps = batch.targets, batch.targets.shape[1]
        # One copy of the input for each output step, which then says which step it is for.
        self.embedded = network.embedding(batch.inputs).detach().repeat(steps, 1, 1)
        self.steps = torch.arange(steps, device=network.device)
        self.lengths = batch.lengths.repeat(steps)

    def integrated_gradients(self, points: int) -> tuple[np.ndarray, float]:
        """From zero embeddings; and how far the scores miss the change that they should sum to."""
        scores, errors = IntegratedGradients(self._at_step).attribute(
            self.embedded,
            additional_forward_args=(self.lengths, self.steps),
            n_steps=points,
            internal_batch_size=max(ROWS_IN_A_PASS, len(self.steps)),
            return_convergence_delta=True,
        )
        change = (scores.sum(dim=(1, 2)) - errors).abs().sum().item()
        return scores.sum(dim=-1).detach().cpu().numpy(), errors.abs().sum().item() / (change or 1)

    def occlusion(self) -> np.ndarray:
        """What is lost when a word's embedding is set to zero."""
        scores = Occlusion(self._at_step).attribute(
            self.embedded,
            sliding_window_shapes=(1, self.embedded.shape[-1]),
            additional_forward_args=(self.lengths, self.steps),
        )
        return scores.mean(dim=-1).cpu().numpy()

    @torch.no_grad()
    def substitution(self, variants: Sequence[Sequence[Tokens]]) -> np.ndarray:
        """What is lost on average over each position's variants; NaN where it has none."""
        scores = np.full(self.embedded.shape[:2], np.nan)
        original = self._of_inputs([self.example.input])
        for position, inputs in enumerate(variants):
            if inputs:
                scores[:, position] = (original - self._of_inputs(inputs)).mean(dim=0).cpu().numpy()
        return scores

    def _of_inputs(self, inputs: Sequence[Tokens]) -> Tensor:
        batches = map(self.network.batch, chunks([Example(tokens) for tokens in inputs]))
        return torch.cat(
            [self._favour(self.network.embedding(b.inputs), b.lengths) for b in batches]
        )

    def _at_step(self, embedded: Tensor, lengths: Tensor, steps: Tensor) -> Tensor:
        return self._favour(embedded, lengths).gather(1, steps[:, None])[:, 0]

    def _favour(self, embedded: Tensor, lengths: Tensor) -> Tensor:
        targets = self.targets.expand(len(embedded), -1)
        logits = self.network.logits(embedded, lengths, targets)
        return logits.gather(2, targets[..., None])[..., 0] - logits.mean(dim=2)
