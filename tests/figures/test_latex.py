"""Numbers and captions as LaTeX."""

import pytest

from learndyn.figures.export.latex import rounded


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ((0.0, None, 3), "0"),
        ((0.0, None, 3, 0.0), "0"),
        ((0.0, None, 3, 2e-12), r"(0 \pm 2) \times 10^{-12}"),
        ((5e-13, None, 3, 1e-17), r"5.00 \times 10^{-13}"),
        ((5e-324, None, 1), r"5 \times 10^{-324}"),
        ((1234.5, None, 3), r"1.23 \times 10^{3}"),
        ((999.6, None, 3), r"1.00 \times 10^{3}"),
        ((123.4, None, 3), "123"),
        ((0.5, 0.0, 3), r"0.500 \pm 0"),
        ((0.123456, 0.0456, 5), r"0.12 \pm 0.05"),
        ((-1e-9, 0.3, 3), r"0.0 \pm 0.3"),
    ],
)
def test_only_significant_digits_are_printed(entry, expected):
    assert rounded(*entry) == rf"\ensuremath{{{expected}}}"
