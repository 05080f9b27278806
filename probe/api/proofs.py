"""Checking a proof."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from probe.errors import ProbeError
from probe.files import StrPath, user_path
from probe.formats.text import read_text
from probe.proofs.certificate import Certificate
from probe.runs.find import find_run
from probe.runs.run import Run
from probe.usercode import Supplied

if TYPE_CHECKING:
    from probe.proofs.verification import Verification


def verify(
    certificate: StrPath, run: Run | StrPath | None = None, *, code: Any = None
) -> Verification:
    """Check a certificate from `fsa` against the weights. The result is true if it is accepted.

    Args:
        certificate: Its file, or its text as `result.runs` has it.
        run: The run, if it is in memory or no longer where the certificate says.
        code: As in `probe.load`, for a run whose task is your own.
    """
    return verified(certificate, run, Supplied.of(code))


def verified(certificate: StrPath, run: Run | StrPath | None, supplied: Supplied) -> Verification:
    claim = _read(certificate)
    if run is None and not Path(claim.run).is_dir():
        raise ProbeError(
            f"The certificate is for the run {claim.run}, which is not there. "
            "Give the run with --run, or from Python as `run=`."
        )
    if not isinstance(run, Run):
        run = find_run(run or claim.run, claim.epoch, supplied=supplied)
    from probe.models.compute import computing
    from probe.proofs.verification import verification

    with computing():
        return verification(claim, run)


def _read(certificate: StrPath) -> Certificate:
    if not isinstance(certificate, str | os.PathLike):
        raise ProbeError(f"A certificate is a file or its text, not {certificate!r:.60}.")
    if isinstance(certificate, str) and certificate.startswith('{"'):
        return Certificate.parse(certificate, "This text")
    return Certificate.parse(read_text(user_path(certificate)), str(certificate))
