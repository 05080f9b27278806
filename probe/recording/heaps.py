"""HDF5 keeps strings in heaps that have no checksum, and can loop for ever on a damaged one."""

import mmap
import struct
from typing import BinaryIO

SIGNATURE = b"GCOL\x01\x00\x00\x00"
HEAP = struct.Struct("<8xQ")
"""Its size, with this header."""
ENTRY = struct.Struct("<H6xQ")
"""Its number and the size of its string. Number 0 is free space, and counts its own header."""
ALIGNMENT = 8


def heaps_are_whole(file: BinaryIO) -> bool:
    """Whether the entries of every heap fill it exactly, as HDF5's specification has them."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = content.find(SIGNATURE)
        while start != -1:
            if not _is_whole(content, start):
                return False
            start = content.find(SIGNATURE, start + 1)
    return True


def _is_whole(content: mmap.mmap, start: int) -> bool:
    at = start + HEAP.size
    if at > len(content):
        return False
    (heap_size,) = HEAP.unpack_from(content, start)
    if (end := start + heap_size) > len(content):
        return False
    while end - at >= ENTRY.size:
        number, size = ENTRY.unpack_from(content, at)
        if number == 0 and size < ENTRY.size:
            return False
        padding = -size % ALIGNMENT
        at += size if number == 0 else ENTRY.size + size + padding
    return at <= end
