"""Each site's vector for each token, kept on disk until the sequences are known to be whole."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from torch import Tensor

from probe.models.sites import Site
from probe.recording.live.tokens import Token


@dataclass(eq=False)
class Track:
    """One site's vectors. The site's side and layer are settled only at the end."""

    owner: str
    """The submodule that gives them."""
    site: Site
    repeat: int
    """From 1: a submodule may run on the same token several times."""
    file: IO[bytes]
    rows: dict[Token, int] = field(default_factory=dict)
    is_state: bool = False
    """Whether it is known to be worth keeping, rather than a mere function of its own token."""
    is_causal: bool = True
    heard: dict[Token, frozenset[Token]] = field(default_factory=dict)
    """Where it draws on other sequences, as a decoder does. A later loss does not count."""

    def add(self, tokens: Sequence[Token], vectors: np.ndarray) -> None:
        self.rows.update(zip(tokens, count(len(self.rows))))
        self.file.write(vectors.tobytes())
        self.is_causal &= not any(token.sees_ahead for token in tokens)
        self.heard |= {token: token.heard for token in tokens if token.heard}

    def read(self, tokens: Sequence[Token]) -> np.ndarray:
        self.file.flush()
        stored = np.memmap(self.file, np.float32, "r").reshape(len(self.rows), -1)
        return np.asarray(stored[[self.rows[token] for token in tokens]])


class Spool:
    def __init__(self, folder: Path, files: ExitStack) -> None:
        self._folder, self._files = folder, files
        self._tracks: dict[tuple[str, str, int], Track] = {}
        self.calls = 0
        """How many times the user has called the model, or a part of it."""
        self._latest: dict[Track, list[Sequence[Token]]] = {}
        self._latest_call: dict[Track, int] = {}

    @property
    def tracks(self) -> list[Track]:
        """In the order in which they first ran."""
        return list(self._tracks.values())

    @property
    def lead(self) -> Track | None:
        """The first state to be computed, whose tokens are the encoder's."""
        return min(self.tracks, key=lambda track: not track.is_state, default=None)

    def latest(self) -> list[Sequence[Token]]:
        """The tokens of each run of the lead, in the last call in which it ran."""
        return [] if self.lead is None else self._latest[self.lead]

    def keep(
        self, owner: str, site: Site, tokens: Sequence[Token], vectors: Tensor, is_state: bool
    ) -> None:
        """`vectors` has a row for each of `tokens`, which are distinct."""
        values = vectors.float().cpu().numpy()
        for token in tokens:
            token.call = self.calls if token.call is None else token.call
            token.has_state |= is_state
        for repeat in count(1):
            track = self._track(owner, site, repeat)
            if track.site.width != site.width:  # it is not a site; with gaps it will be left out
                return
            track.is_state |= is_state
            if self._latest_call.get(track) != self.calls:
                self._latest[track], self._latest_call[track] = [], self.calls
            self._latest[track].append(tokens)
            is_new = np.array([token not in track.rows for token in tokens])
            track.add([token for token in tokens if token not in track.rows], values[is_new])
            if is_new.all():
                return
            tokens = [token for token, new in zip(tokens, is_new, strict=True) if not new]
            values = values[~is_new]

    def _track(self, owner: str, site: Site, repeat: int) -> Track:
        key = owner, site.short_name, repeat
        if key not in self._tracks:
            file = self._files.enter_context(TemporaryFile(dir=self._folder))  # noqa: SIM115
            self._tracks[key] = Track(owner, site, repeat, file)
        return self._tracks[key]
