"""A digest of a figure's own bytes, kept inside its record, by which any copy shows an edit."""

import re
import zlib

from learndyn.files import as_committed
from learndyn.sources import digest

BLANK = "0" * len(digest(b""))
"""What the seal holds while the digest is taken."""


def _swap(data: bytes, old: str, new: str) -> bytes:
    before, after = (f'"seal":"{value}"'.encode() for value in (old, new))
    if not data.startswith(b"\x89PNG"):
        return data.replace(before, after)
    chunks, start = [data[:8]], 8
    while start < len(data):
        end = start + 12 + int.from_bytes(data[start : start + 4])
        chunk = data[start:end]
        if before in chunk:
            body = chunk[4:-4].replace(before, after)
            chunk = chunk[:4] + body + zlib.crc32(body).to_bytes(4)
        chunks.append(chunk)
        start = end
    return b"".join(chunks)


def close(data: bytes) -> bytes:
    """Fill in the blank seal of a PDF, PNG or text file."""
    return _swap(data, BLANK, digest(data))


def is_unbroken(data: bytes, seal: str) -> bool:
    return digest(_swap(as_committed(data), seal, BLANK)) == seal


def is_sealed(data: bytes) -> bool:
    """Tell whether a file holds a seal, and is just as it was when that was closed."""
    seals = re.findall(rb'"seal":"([0-9a-f]{20})"', data)
    return any(is_unbroken(data, seal.decode()) for seal in seals[-1:])
