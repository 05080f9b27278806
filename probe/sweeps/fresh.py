"""Accuracy on fresh inputs in bands of complexity, such as lengths that never trained."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Self

from probe.runs.run import Run
from probe.runs.stimuli import MOST_COMPLEX, fresh_examples
from probe.schema import Misfit
from probe.sweeps.own import StudyAnalysis
from probe.tasks.base import Tokens

INPUTS_IN_A_BAND = 1000


@dataclass(frozen=True)
class Fresh(StudyAnalysis):
    """Gives the columns `fresh_BAND`."""

    bands: tuple[range, ...] = ()

    @classmethod
    def of(cls, bands: Sequence[int | str]) -> Self:
        return cls("fresh", None, bands=tuple(map(_band, bands, range(len(bands)))))

    @property
    def stamp(self) -> str:
        return f"{self.name}@{','.join(map(_written, self.bands))}"

    def figures(self, run: Run) -> dict[str, Any]:
        return {_written(band): _accuracy(run, band) for band in self.bands}


def _accuracy(run: Run, band: range) -> float | None:
    """Each class counts alike: aⁿbⁿ has one member at a length, and "no" must not score well."""
    from probe.models.interface import is_right  # it loads torch

    model = run.network
    drawn = fresh_examples(run, band, math.ceil(INPUTS_IN_A_BAND / len(band)))
    if not (examples := [each for each in drawn if each.split != "train" and each.target]):
        return None
    if model.output == "next-token" or not all(model.takes(each.input) for each in examples):
        return None
    outputs = model.with_room_for(examples).outputs([each.input for each in examples])
    by_class: dict[Tokens, list[bool]] = defaultdict(list)
    for example, output in zip(examples, outputs, strict=True):
        kind = example.target if model.output == "label" else ()
        by_class[kind].append(is_right(output, example.target, model.output))
    if model.output == "label" and len(by_class) < 2:  # a constant would score 1
        return None
    return fmean(map(fmean, by_class.values()))


def _band(given: int | str, index: int) -> range:
    ends = re.fullmatch(r"([0-9]{1,4})(?: *[-–] *([0-9]{1,4}))?", str(given).strip())
    if not ends or not 1 <= int(ends[1]) <= int(ends[2] or ends[1]):
        raise Misfit(["fresh", index], 'should be a complexity, or a band such as "31-40"')
    if int(ends[2] or ends[1]) > MOST_COMPLEX:
        raise Misfit(["fresh", index], f"goes past the limit of complexity {MOST_COMPLEX}")
    return range(int(ends[1]), int(ends[2] or ends[1]) + 1)


def _written(band: range) -> str:
    return f"{band[0]}-{band[-1]}" if len(band) > 1 else str(band[0])
