"""Rounding numbers, and escaping text, for LaTeX."""

import pytest

from learndyn.figures.export.latex import as_latex, rounded
from learndyn.figures.export.rounding import round_number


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
        ((0.11, None, 3), "0.110"),
        ((0.09996, None, 3), "0.100"),
        ((-12.34, 0.56, 3), r"-12.3 \pm 0.6"),
        ((0.123456, 2e-5, 3), r"0.12346 \pm 0.00002"),
        ((1.234e-7, 4e-9, 3), r"(1.23 \pm 0.04) \times 10^{-7}"),
        ((3e8, None, 2), r"3.0 \times 10^{8}"),
        ((0, 0, 3), r"0 \pm 0"),
    ],
)
def test_only_significant_digits_are_printed(entry, expected):
    assert rounded(*entry) == rf"\ensuremath{{{expected}}}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"50% & a_b, $\eta_0^2$", r"50\% \& a\_b, \ensuremath{\eta_0^2}"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        (r"$\input{x}$", r"\$\textbackslash{}input\{x\}\$"),
        ("$^^5cinput$", r"\$\textasciicircum{}\textasciicircum{}5cinput\$"),
        ("$a}{b$, $5 or $6", r"\$a\}\{b\$, \$5 or \$6"),
        ("$x%y$\n\nλ", r"\$x\%y\$  \ensuremath{\lambda}"),
    ],
)
def test_text_stays_text_in_latex(text, expected):
    assert as_latex(text) == expected


@pytest.mark.parametrize(
    ("value", "stderr", "expected"),
    [
        (0.12345, 0.02, ("0.12", "0.02", 0)),
        (0.12345, 0.096, ("0.1", "0.1", 0)),
        (-0.003, 0.02, ("0.00", "0.02", 0)),
        (4321, 260, ("4.3", "0.3", 3)),
        (9.97e-8, 2e-9, ("1.00", "0.02", -7)),
    ],
)
def test_a_mean_ends_at_the_first_digit_of_its_standard_error(value, stderr, expected):
    assert round_number(value, stderr, 5) == expected
