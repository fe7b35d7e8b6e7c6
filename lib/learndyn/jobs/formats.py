"""A drawn figure as the bytes of each format, with its record inside."""

import io
import re
import warnings

from matplotlib.figure import Figure

from learndyn.cache import records, seal
from learndyn.files import as_committed

TIFF_DPI = 600
_PIECE = re.compile(r'(?:"seal":"\w+"|.){1,200}')
"""A comment of PostScript may have 255 characters; the seal must stay in one piece."""


def _bytes(figure: Figure, extension: str, **options: object) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=extension, **options)  # type: ignore[arg-type]
    return buffer.getvalue()


def _eps(figure: Figure, record: str) -> bytes:
    """PostScript has nothing translucent, so bands and bars become an image under the lines."""
    for axes in figure.axes:
        veils = [each for each in (*axes.patches, *axes.collections) if _is_translucent(each)]
        if veils:
            axes.set_rasterization_zorder(max(each.get_zorder() for each in veils) + 0.01)
    for text in (each for each in figure.texts if each.get_alpha()):  # the mark of a draft
        text.set(alpha=None, color="0.8", zorder=-1)
    data = re.sub(rb"(?m)^%%CreationDate:.*\n", b"", _bytes(figure, "eps"), count=1)
    lines = "".join(f"%{records.FIELD}:{piece}\n" for piece in _PIECE.findall(record))
    return data.replace(b"%%EndComments\n", b"%%EndComments\n" + lines.encode(), 1)


def _is_translucent(artist: object) -> bool:
    from matplotlib.colors import to_rgba_array

    colours = (getattr(artist, f"get_{part}color")() for part in ("face", "edge"))
    return any(0 < alpha < 1 for each in colours for alpha in to_rgba_array(each)[:, 3])


def _tiff(figure: Figure, record: str) -> bytes:
    from PIL import Image

    buffer, picture = io.BytesIO(), _bytes(figure, "png", dpi=TIFF_DPI, transparent=False)
    with Image.open(io.BytesIO(picture)) as image:
        options = {"compression": "tiff_lzw", "dpi": (TIFF_DPI, TIFF_DPI), "description": record}
        image.convert("RGB").save(buffer, "tiff", **options)
    return buffer.getvalue()


def save(figure: Figure, extension: str, name: str, caption: str, record: str) -> bytes:
    """Return one format, sealed."""
    metadata = {
        "pdf": {"Title": name, "Subject": caption, "CreationDate": None, records.FIELD: record},
        "png": {"Title": name, "Description": caption, records.FIELD: record},
        "svg": {"Title": name, "Description": caption, "Date": None, "Source": record},
    }
    warnings.filterwarnings("ignore", "Unknown infodict keyword")
    if extension in metadata:
        data = _bytes(figure, extension, metadata=metadata[extension])
    else:
        data = {"eps": _eps, "tiff": _tiff}[extension](figure, record)
    return seal.close(as_committed(data))
