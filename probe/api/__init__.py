"""The functions that `probe` exports."""

from probe.api.analyses import analyze, evaluate, report
from probe.api.checks import check
from probe.api.proofs import verify
from probe.api.recordings import record
from probe.api.runs import load, train, wrap
from probe.api.studies import sweep

__all__ = [
    "analyze",
    "check",
    "evaluate",
    "load",
    "record",
    "report",
    "sweep",
    "train",
    "verify",
    "wrap",
]
