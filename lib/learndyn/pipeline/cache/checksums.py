"""The checksum of a figure's file, which reveals any edit. It is the record's entry ``seal``."""

import re
import zlib

from learndyn.files import with_unix_line_ends
from learndyn.sources import digest

BLANK = "0" * len(digest(b""))
"""The placeholder that stands for the checksum while the file is hashed."""


def _replace_checksum(data: bytes, old: str, new: str) -> bytes:
    """Replace one checksum by another, and in a PNG also renew the CRC of its chunk."""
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


def fill_in(data: bytes) -> bytes:
    """Return the bytes of a PDF, PNG or text file, with the true checksum in place of `BLANK`."""
    return _replace_checksum(data, BLANK, digest(data))


def matches(data: bytes, checksum: str) -> bool:
    return digest(_replace_checksum(with_unix_line_ends(data), checksum, BLANK)) == checksum


def has_valid_checksum(data: bytes) -> bool:
    """Tell whether a file holds a checksum, and its bytes match it."""
    checksums = re.findall(rb'"seal":"([0-9a-f]{20})"', data)
    return any(matches(data, checksum.decode()) for checksum in checksums[-1:])
