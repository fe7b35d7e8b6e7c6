"""A drawn figure as the bytes of each format, with its record inside."""

import io
import re
import warnings

from matplotlib.figure import Figure

from learndyn.figures.export import postscript
from learndyn.files import with_unix_line_ends
from learndyn.pipeline.cache import checksums, records

TIFF_DPI = 600
MAX_METADATA_LENGTH = 500_000
"""A longer record goes into a PDF's page, as pdfTeX has 5 MB for all figures' metadata."""
_PIECE = re.compile(r'(?:"seal":"\w+"|.){1,200}')
"""A PostScript comment may have 255 characters. The checksum must stay on one line."""


def _bytes(figure: Figure, extension: str, **options: object) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=extension, **options)  # type: ignore[arg-type]
    return buffer.getvalue()


def _as_comments(record: str) -> bytes:
    return "".join(f"%{records.FIELD}:{piece}\n" for piece in _PIECE.findall(record)).encode()


def _with_record_in_page(pdf: bytes, record: str) -> bytes:
    """Return the PDF with the record as comments in its page, which TeX copies at any length."""
    import pypdf

    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf))
    (page,), buffer = writer.pages, io.BytesIO()
    contents = page.get_contents()
    assert contents is not None
    contents.set_data(_as_comments(record) + contents.get_data())
    page.replace_contents(contents)
    writer.write(buffer)
    return buffer.getvalue()


def _eps(figure: Figure, record: str) -> bytes:
    postscript.flatten(figure)
    eps = _bytes(figure, "eps", transparent=False)
    data = re.sub(rb"(?m)^%%CreationDate:.*\n", b"", eps, count=1)
    return data.replace(b"%%EndComments\n", b"%%EndComments\n" + _as_comments(record), 1)


def _tiff(figure: Figure, record: str) -> bytes:
    from PIL import Image

    buffer, picture = io.BytesIO(), _bytes(figure, "png", dpi=TIFF_DPI, transparent=False)
    with Image.open(io.BytesIO(picture)) as image:
        options = {"compression": "tiff_lzw", "dpi": (TIFF_DPI, TIFF_DPI), "description": record}
        image.convert("RGB").save(buffer, "tiff", **options)
    return buffer.getvalue()


def save(figure: Figure, extension: str, name: str, caption: str, record: str) -> bytes:
    """Return a figure's file in one format, with its record and checksum."""
    metadata: dict[str, dict[str, str | None]] = {
        "pdf": {"Title": name, "Subject": caption, "CreationDate": None, records.FIELD: record},
        "png": {"Title": name, "Description": caption, records.FIELD: record},
        "svg": {"Title": name, "Description": caption, "Date": None, "Source": record},
    }
    warnings.filterwarnings("ignore", "Unknown infodict keyword")
    if extension == "pdf" and len(record) > MAX_METADATA_LENGTH:
        del metadata["pdf"][records.FIELD]
        data = _with_record_in_page(_bytes(figure, "pdf", metadata=metadata["pdf"]), record)
    elif extension in metadata:
        data = _bytes(figure, extension, metadata=metadata[extension])
    else:
        data = {"eps": _eps, "tiff": _tiff}[extension](figure, record)
    return checksums.fill_in(with_unix_line_ends(data))
