"""The plotted numbers as CSV."""

import csv
import io
import math
from collections.abc import Mapping, Sequence

from learndyn.figures.plots.series import Array, Series

COLUMNS = ("panel", "curve", "source", "quantity", "x", "y", "value", "stderr")


def _text(text: str) -> str:
    """Return a label, prefixed with ' if a spreadsheet would read it as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def _number(values: Array | None, i: int) -> str:
    return "" if values is None or math.isnan(values[i]) else repr(float(values[i]))


def to_csv(panels: Mapping[str, Sequence[Series]]) -> bytes:
    """Return a CSV with a row for each value that is not NaN, given the series by panel letter."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(COLUMNS)
    for letter, series in panels.items():
        for each in (part for whole in series for part in whole.with_parts()):
            name = ": ".join(filter(None, [each.curve.name, each.use.label]))
            start = letter, _text(name), each.use.source, _text(each.quantity)
            columns = each.x, each.y, each.value, each.stderr
            writer.writerows(
                [*start, *(_number(column, i) for column in columns)]
                for i in range(len(each.x))
                if not (math.isnan(each.value[i]) or math.isnan(each.x[i]))
            )
    return buffer.getvalue().encode()
