"""Recording a module inside the user's own loop."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from probe.files import StrPath, user_path
from probe.models.sites import Role, with_roles

if TYPE_CHECKING:
    from torch import nn

    from probe.recording.live.recorder import Recorder


def record(
    model: nn.Module,
    path: StrPath,
    *,
    inputs: Sequence[str] | Mapping[str, int] | None = None,
    outputs: Sequence[str] | Mapping[str, int] | None = None,
    padding: str | int | None = None,
    embedding: str | Sequence[str] | None = None,
    batch_first: bool | None = None,
    sites: Sequence[str] | Mapping[str, Role] = (),
) -> AbstractContextManager[Recorder]:
    """Within `with`, record any module's states, each with the token that it really read.

    The file appears when the block ends without an error. `probe.analyze` takes its path, for
    `diagnostic` and `geometry`.

    Args:
        inputs: Its words in the order of their ids, or a dict from words to ids.
        outputs: The same for a decoder, if its words are others.
        padding: The word or id to cut from the end of each input, besides any `padding_idx`.
        embedding: The submodule, or submodules, that hold tokens and not positions or features.
        batch_first: Whether each row of the ids is an input, or each column. It is needed only
            if probe cannot see the model join them.
        sites: Submodules to take beside those that are found, as in `probe.wrap`.
    """
    from probe.recording.live.recorder import Request, recording

    request = Request(
        inputs=inputs,
        outputs=outputs,
        padding=padding,
        embedding=embedding,
        batch_first=batch_first,
        sites=with_roles(sites),
    )
    return recording(model, user_path(path), request)
