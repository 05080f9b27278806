"""Users' own code: named as `FILE.py:NAME`, stored as a name and a hash, and never run unasked."""

from probe.usercode.loading import load_named, load_own, names_code
from probe.usercode.stored import Code, code_versions
from probe.usercode.supplied import NeedsCode, Supplied, arguments_for

__all__ = [
    "Code",
    "NeedsCode",
    "Supplied",
    "arguments_for",
    "code_versions",
    "load_named",
    "load_own",
    "names_code",
]
