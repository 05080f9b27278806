"""A run that has no folder."""

from __future__ import annotations

from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from probe.errors import ProbeError
from probe.files import slug
from probe.runs.manifest import Manifest
from probe.runs.run import Loaded, Run
from probe.tasks.base import History, Splits
from probe.tasks.splitting import with_split_names
from probe.usercode import Supplied

if TYPE_CHECKING:
    import pandas as pd

    from probe.models.interface import Model

_numbers = count(1)


class MemoryRun(Run):
    """Its `path` only names it: nothing is there."""

    def __init__(
        self,
        name: str,
        manifest: Manifest,
        model: Model,
        splits: Splits,
        history: History = (),
        supplied: Supplied | None = None,
    ) -> None:
        self.path = Path("(in memory)", f"{slug(name)}-{next(_numbers)}")
        self.manifest, self.supplied = manifest, supplied or Supplied()
        self.epoch, self.device = None, str(model.device)
        self._model, self._history = model, history
        self._splits = with_split_names(splits)

    @property
    def epochs(self) -> list[int]:
        return []

    @cached_property
    def history(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self._history or {"epoch": []})

    def at(self, epoch: int) -> Run:
        raise ProbeError(f"{self.name} is in memory, and has only its last weights.")

    @cached_property
    def splits(self) -> Splits:
        return self._splits

    @property
    def states_path(self) -> None:  # type: ignore[override]
        return None

    @cached_property
    def _loaded(self) -> Loaded:
        from probe.runs.opening import check_wrapped

        check_wrapped(self._model, self.name)
        if self.manifest.fingerprint.logits:
            self.manifest.fingerprint.check_model(self._model, self.splits, self.name)
        return Loaded(self._model, self.manifest.weights_sha256)
