"""A digest of a figure's own bytes, kept inside its record, by which any copy shows an edit."""

import zlib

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
    """Fill in the blank seal of a PDF, PNG or SVG file."""
    return _swap(data, BLANK, digest(data))


def is_unbroken(data: bytes, seal: str) -> bool:
    return digest(_swap(data, seal, BLANK)) == seal
