"""Three ways to score each input word for each output token, as [output steps, input tokens]."""

from collections.abc import Sequence

import numpy as np
import torch
from captum.attr import IntegratedGradients, Occlusion
from torch import Tensor

from probe.models.interface import IGNORED, Model, chunks
from probe.models.sites import Edit
from probe.models.tap import Tap
from probe.tasks.base import Example, Tokens

ROWS_IN_A_PASS = 256
ROUNDING = 0.01


class Attributor:
    """Explains how far a model favours each token of `example`'s target over the average one.

    That logit difference does not saturate as a probability does. A decoder is fed the target.
    """

    def __init__(self, model: Model, example: Example) -> None:
        self._model, self._example = model, example
        self._sites = model.sites.where("encoder", "embedding")
        targets = torch.from_numpy(model.target_ids([example])[0]).to(model.device)
        self._answering = targets != IGNORED
        self._targets = targets[self._answering]
        # One copy of the input for each output step, which then says which step it is for.
        self._embedded = self._embedding_of(example.input).repeat(len(self._targets), 1, 1)
        self._steps = torch.arange(len(self._targets), device=model.device)

    def embeddings_carry(self, other: Tokens) -> bool:
        """Whether another input's embeddings, in place of this one's, give that input's logits."""
        with torch.no_grad():
            swapped = self._favour(self._logits_from(self._embedding_of(other)))
            expected = self._of_inputs([other])
        return swapped.allclose(expected, atol=ROUNDING * (1 + float(expected.abs().max())))

    def has_gradients(self) -> bool:
        embedded = self._embedded[:1].clone().requires_grad_()
        logits = self._logits_from(embedded)
        if not logits.requires_grad:
            return False
        return torch.autograd.grad(logits.sum(), embedded, allow_unused=True)[0] is not None

    def integrated_gradients(self, points: int) -> tuple[np.ndarray, float]:
        """From zero embeddings; and how far the scores miss the change that they should sum to."""
        scores, errors = IntegratedGradients(self._at_step).attribute(
            self._embedded,
            additional_forward_args=self._steps,
            n_steps=points,
            internal_batch_size=max(ROWS_IN_A_PASS, len(self._steps)),
            return_convergence_delta=True,
        )
        change = (scores.sum(dim=(1, 2)) - errors).abs().sum().item()
        return scores.sum(dim=-1).detach().cpu().numpy(), errors.abs().sum().item() / (change or 1)

    def occlusion(self) -> np.ndarray:
        """What is lost when a word's embedding is set to zero."""
        scores = Occlusion(self._at_step).attribute(
            self._embedded,
            sliding_window_shapes=(1, self._embedded.shape[-1]),
            additional_forward_args=self._steps,
        )
        return scores.mean(dim=-1).cpu().numpy()

    @torch.no_grad()
    def substitution(self, variants: Sequence[Sequence[Tokens]]) -> np.ndarray:
        """What is lost on average over each position's variants; NaN where it has none."""
        scores = np.full(self._embedded.shape[:2], np.nan)
        original = self._of_inputs([self._example.input])
        for position, inputs in enumerate(variants):
            if inputs:
                scores[:, position] = (original - self._of_inputs(inputs)).mean(dim=0).cpu().numpy()
        return scores

    def _of_inputs(self, inputs: Sequence[Tokens]) -> Tensor:
        examples = [Example(tokens, self._example.target) for tokens in inputs]
        return torch.cat([self._favour(self._model.logits(chunk)) for chunk in chunks(examples)])

    def _at_step(self, embedded: Tensor, steps: Tensor) -> Tensor:
        return self._favour(self._logits_from(embedded)).gather(1, steps[:, None])[:, 0]

    @torch.no_grad()
    def _embedding_of(self, tokens: Tokens) -> Tensor:
        """[1, tokens, units], with all of the model's embeddings side by side."""
        names = [site.name for site in self._sites]
        tap = Tap([0], keep=names.__contains__)
        self._model.logits([Example(tokens, self._example.target)], tap)
        return torch.cat([tap.kept(name) for name in names], dim=-1).to(self._model.device)

    def _logits_from(self, embedded: Tensor) -> Tensor:
        parts = embedded.split([site.width for site in self._sites], dim=-1)
        edits = [_replacing(site.name, part) for site, part in zip(self._sites, parts, strict=True)]
        return self._model.logits([self._example] * len(embedded), Tap(range(len(embedded)), edits))

    def _favour(self, logits: Tensor) -> Tensor:
        logits = logits[:, self._answering]
        chosen = logits.gather(2, self._targets.expand(len(logits), -1)[..., None])[..., 0]
        # A model may rule an output out with minus infinity.
        return chosen - logits.where(logits.isfinite(), torch.nan).nanmean(dim=2)


def _replacing(site: str, values: Tensor) -> Edit:
    return Edit(site, lambda _, at: values[at])
