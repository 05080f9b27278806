"""Checking a proof."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from probe.errors import ProbeError
from probe.files import StrPath, user_path
from probe.formats.text import read_text
from probe.proofs.certificate import CHECKING_BUDGET, Certificate
from probe.runs.find import find_run
from probe.runs.manifest import MANIFEST
from probe.runs.run import Run
from probe.usercode import Supplied

if TYPE_CHECKING:
    from probe.proofs.verification import Verification


def verify(
    certificate: StrPath,
    run: Run | StrPath | None = None,
    *,
    code: Any = None,
    budget: float = CHECKING_BUDGET,
) -> Verification:
    """Check a certificate from `fsa` against the weights. The result is true if it is accepted.

    Args:
        certificate: Its file, or its text as `result.runs` has it.
        run: The run, if it is in memory or no longer where the certificate says.
        code: As in `probe.load`, for a run whose task is your own.
        budget: The most work that checking may take, in units of about a second of CPU. Past it,
            a `ProbeError` is raised.
    """
    return verified(certificate, run, Supplied.of(code), budget)


def verified(
    certificate: StrPath, run: Run | StrPath | None, supplied: Supplied, budget: float
) -> Verification:
    claim = _read(certificate)
    run = _run_of(claim, run, supplied)
    from probe.models.compute import computing
    from probe.proofs.verification import verification

    with computing():
        return verification(claim, run, budget)


def _run_of(claim: Certificate, given: Run | StrPath | None, supplied: Supplied) -> Run:
    if isinstance(given, Run):
        if given.epoch is None and claim.epoch in given.epochs:
            return given.at(claim.epoch)
        return given
    if isinstance(given, str | os.PathLike):
        return find_run(given, claim.epoch, supplied=supplied)
    if given is not None:
        raise ProbeError(f"`run` is a run or its folder, not {given!r:.60}.")
    # A certificate may be anybody's, so no folder is searched at its word.
    if not os.path.isfile(Path(claim.run, MANIFEST)):  # noqa: PTH113 (Path raises if it is long)
        raise ProbeError(
            f"The certificate is for the run {claim.run!r:.300}, which is not there. "
            "Give the run with --run, or from Python as `run=`."
        )
    return Run(claim.run, claim.epoch, supplied=supplied)


def _read(certificate: StrPath) -> Certificate:
    if not isinstance(certificate, str | os.PathLike):
        raise ProbeError(f"A certificate is a file or its text, not {certificate!r:.60}.")
    if isinstance(certificate, str) and re.match(r'\s*\{\s*"', certificate):
        return Certificate.parse(certificate, "This text")
    return Certificate.parse(read_text(user_path(certificate)), str(certificate))
