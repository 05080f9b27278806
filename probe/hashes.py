"""The hashes by which content is known again."""

import hashlib
import json


def sha256_of(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def sha256_of_lines(content: bytes) -> str:
    """Blind to line ends: Git changes them on Windows, which is no edit of the user's."""
    return sha256_of(content.replace(b"\r\n", b"\n"))


def digest(content: object) -> str:
    """A short hash of anything that JSON can hold."""
    return sha256_of(json.dumps(content, sort_keys=True))[:12]
