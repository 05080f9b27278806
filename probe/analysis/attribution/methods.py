"""Three ways to score each input word for each output token, as [output steps, input tokens]."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from probe.models.interface import IGNORED, Model
from probe.models.sites import Edit
from probe.models.stepping import TOKENS_IN_A_PASS
from probe.models.tap import Tap
from probe.tasks.base import Example, Tokens

ROWS_IN_A_PASS = 256
ROUNDING = 0.01
TINY = 1e-12


@dataclass(frozen=True)
class Substitution:
    scores: np.ndarray
    """What is lost on average over each position's substitutes; NaN where it has none."""
    sizes: np.ndarray
    """The same with no signs, as one substitute may gain what another loses."""
    changes: np.ndarray
    """[input tokens]: how many of the substitutes changed the answer."""
    replacements: int
    largest_move: float
    """Of any score under any one substitute, as a share of that score."""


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
        self._embedded = self._embedding_of(example.input)

    def embeddings_carry(self, other: Tokens) -> bool:
        """Whether another input's embeddings, in place of this one's, give that input's logits."""
        with torch.no_grad():
            swapped = self._favour(self._logits_from(self._embedding_of(other)))
            expected = self._favour(self._logits_of([other]))
        return swapped.allclose(expected, atol=ROUNDING * (1 + float(expected.abs().max())))

    def has_gradients(self) -> bool:
        embedded = self._embedded.clone().requires_grad_()
        logits = self._logits_from(embedded)
        if not logits.requires_grad:
            return False
        return torch.autograd.grad(logits.sum(), embedded, allow_unused=True)[0] is not None

    def integrated_gradients(self, points: int, steps: Sequence[int]) -> tuple[np.ndarray, float]:
        """From zero embeddings; and how far the scores miss the change that they should sum to."""
        # One copy of the input for each output step, which then says which step it is for.
        is_recurrent = any(site.carried for site in self._model.sites.values())
        along = self._at_step if is_recurrent else self._slowly_from_zero
        by_unit, errors = IntegratedGradients(along).attribute(
            self._embedded.repeat(len(steps), 1, 1),
            additional_forward_args=torch.tensor(steps, device=self._model.device),
            n_steps=points,
            internal_batch_size=max(ROWS_IN_A_PASS, len(steps)),
            return_convergence_delta=True,
        )
        scores = self._unscored()
        scores[steps] = by_unit.sum(dim=-1).detach().cpu().numpy()
        change = (by_unit.sum(dim=(1, 2)) - errors).abs().sum().item()
        return scores, errors.abs().sum().item() / (change or 1)

    @torch.no_grad()
    def occlusion(self, positions: Sequence[int]) -> np.ndarray:
        """What is lost when a word's embedding is set to zero."""
        scores = self._unscored()
        for rows in self._passes(len(positions)):
            some = positions[rows]
            # The first row is left whole. Rounding can depend on the batch, so it goes with each.
            embedded = self._embedded.repeat(1 + len(some), 1, 1)
            embedded[range(1, len(embedded)), some] = 0
            favour = self._favour(self._logits_from(embedded))
            scores[:, some] = (favour[0] - favour[1:]).T.cpu().numpy()
        return scores

    @torch.no_grad()
    def substitution(self, substitutes: Mapping[int, Sequence[str]]) -> Substitution:
        """`substitutes` gives the words to try at each position."""
        tokens = self._example.input
        trials = [(at, word) for at, words in substitutes.items() for word in words]
        scores, changes, largest = self._unscored(), np.zeros(len(tokens)), 0.0
        scores[:, [at for at, _ in trials]] = 0
        sizes = scores.copy()
        for rows in self._passes(len(trials)):
            variants = [(*tokens[:at], word, *tokens[at + 1 :]) for at, word in trials[rows]]
            logits = self._logits_of([tokens, *variants])
            favour = self._favour(logits).cpu().numpy()
            answers = logits[:, self._answering].argmax(dim=2).cpu().numpy()
            losses = favour[0] - favour[1:]
            for (at, _), loss, answer in zip(trials[rows], losses, answers[1:], strict=True):
                scores[:, at] += loss / len(substitutes[at])
                sizes[:, at] += np.abs(loss) / len(substitutes[at])
                changes[at] += (answer != answers[0]).any()
            largest = np.maximum(largest, (np.abs(losses) / np.abs(favour[0]).clip(TINY)).max())
        return Substitution(scores, sizes, changes, len(trials), float(largest))

    def _unscored(self) -> np.ndarray:
        return np.full((len(self._targets), self._embedded.shape[1]), np.nan)

    def _passes(self, rows: int) -> Iterator[slice]:
        size = rows_in_a_pass(len(self._example.input) + len(self._example.target))
        return (slice(start, start + size) for start in range(0, rows, size))

    def _logits_of(self, inputs: Sequence[Tokens]) -> Tensor:
        return self._model.logits([Example(tokens, self._example.target) for tokens in inputs])

    def _at_step(self, embedded: Tensor, steps: Tensor) -> Tensor:
        return self._favour(self._logits_from(embedded)).gather(1, steps[:, None])[:, 0]

    def _slowly_from_zero(self, embedded: Tensor, steps: Tensor) -> Tensor:
        """The same path and so the same integral, with t³ in place of the share t of the way.

        Where embeddings are normalised, as in a Transformer, nearly all happens close to zero.
        """
        fixed = embedded.detach()
        share = fixed.norm(dim=(1, 2), keepdim=True) / self._embedded.norm().clamp(min=TINY)
        return self._at_step(share**2 * (fixed + 3 * (embedded - fixed)), steps)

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


def rows_in_a_pass(tokens: int) -> int:
    """Of altered inputs. The input itself goes with them."""
    return max(1, TOKENS_IN_A_PASS // tokens)


def _replacing(site: str, values: Tensor) -> Edit:
    return Edit(site, lambda _, at: values[at])
