"""How quantities and parameters are written in a plot."""

import re
import unicodedata

MATH = re.compile(r"((?<!\\)\$(?=\S)[^$\n]+(?<=[^\s\\])\$(?!\d))")
"""Matches ``$math$``, but not "$5 or $6".

As in Markdown, math has no space just inside its dollars, and no digit just after them.
"""
SYMBOLS = {
    "E_g": r"E_\mathrm{g}",
    "E_p": r"E_\mathrm{p}",
    "E_tr": r"E_\mathrm{tr}",
    "E_class": r"E_\mathrm{class}",
    "spikes": r"\omega",
    "mixture.deviations": "s_c",
    "mixture.weights": "p_c",
    "tokens.count": "L",
    "tokens.correlation": r"\kappa",
    "lambda_eff": r"\lambda_\mathrm{eff}",
    "lambda_real": r"\lambda_\mathrm{real}",
    "density": "P(x)",
    "aligned_density": "P(xT)",
    "conditional_density": r"P(x\,|\,y, T)",
    "teacher.tau": r"\tau(y)",
    "flip_I_II": r"\lambda_\mathrm{I/II}",
    "flip_II_III": r"\lambda_\mathrm{II/III}",
    "E_g_min": r"E_\mathrm{g}^\mathrm{min}",
    "t_min": r"t_\mathrm{min}",
    "t_star": "t^*",
    "rule.assumed_flip": r"\Lambda",
    "rule.adaptation_rate": r"\kappa",
    "rule.width": "b",
    "clusters.separation": "m",
    "clusters.alignment": r"\chi",
    "constant_eta": r"\eta_\mathrm{const}",
    "constant_E_g": r"E_\mathrm{g}^\mathrm{const}",
    "eta.initial": r"\eta_0",
    "gamma.initial": r"\gamma_0",
    "optimiser.momentum_time": r"\tau_1",
    "optimiser.variance_time": r"\tau_2",
    "task_probability": "p",
    "cluster_probability": "p",
    "eta_w": r"\eta_w",
    "gamma_w": r"\gamma_w",
    "eta_bias": r"\eta_b",
    "bias": "b",
    "bias0": "b_0",
    "teacher_bias": "c",
    "batch.fraction": r"\beta",
    "drift": r"\delta",
    "spectrum.values": r"\lambda_j",
    "spectrum.fractions": "f_j",
    "spectrum.teacher": "s_j",
    "spectrum.power": "a",
    "spectrum.teacher_power": "b",
    "label_noise": r"\sigma",
    "perturbation": "X_R",
    "plateau_length": r"t_\mathrm{p}",
    "escape_rate": r"\lambda_\mathrm{esc}",
    "eta_c": r"\eta_\mathrm{c}",
    "relative_eta": r"\eta/\eta_\mathrm{c}",
    "lambda_1": r"\lambda_1",
    "lambda_2": r"\lambda_2",
    "g": "g(x)",
    "tanh": r"\tanh x",
    "Q0": "Q_0",
    "R0": "R_0",
    "teacher.flip": r"\lambda",
    "teacher.sigma": r"\Sigma",
    "teacher.wedge": "d",
}
INDEXED = dict.fromkeys(("E_task", "E_cluster"), r"E_\mathrm{{g}}^{{({})}}")
"""Symbols whose index is not a subscript."""
WORDS = {
    "tasks.count": "tasks",
    "tasks.similarity": "task similarity",
    "normalise": "normalised",
    "eta.best_at": "horizon",
    "eta.highest": "highest rate",
}
PROPER_NAMES = {
    "hebb": "Hebb",
    "adatron": "AdaTron",
    "cutoff": "cut-off",
    "bayes": "Bayes",
    "gibbs": "Gibbs",
    "gaussian": "Gaussian",
    "relu": "ReLU",
    "gelu": "GELU",
    "adam": "Adam",
    "sgd": "plain descent",
    "sign": "sign descent",
}
GREEK = {
    name.capitalize() if letter.isupper() else name: letter
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
    for name in [unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")]
}
"""The Greek letters that have a LaTeX command, by its name."""
_LETTER = re.compile(rf"({'|'.join(GREEK)}|[A-Za-z])(?:_?(\d+)|_([A-Za-z]{{1,3}}))?_?")
"""A name that is a letter, perhaps with a subscript: ``kappa``, ``tau2``, ``eta_max``."""


LEVELS = {"median": 0.5, "q25": 0.25, "q75": 0.75}
"""The quantiles that a summary draws, by their names."""


NO_VALUE = {"diverged": "diverged", "not_passed": "level not passed"}
"""The reasons why a run or a point may lack a value, by their names in the CSV, for the legend."""
OF_MINIMUM = "E_g_min", "t_min"
FIXED_POINTS = ("stable", "saddle", "unstable")


def summarised(quantity: str, part: str) -> str:
    """Return the name of a quantity's ``part`` (median, run0, error, ...), as ``R_median[1,2]``."""
    entry = re.fullmatch(r"(\w+)(\[[\d,]+\])", quantity)
    return f"{entry[1]}_{part}{entry[2]}" if entry else f"{quantity}_{part}"


def _math(name: str) -> str | None:
    if name in SYMBOLS:
        return SYMBOLS[name]
    if not (found := _LETTER.fullmatch(name.rpartition(".")[2])):
        return None
    letter, digits, word = found.groups()
    below = digits or (word and rf"\mathrm{{{word}}}")
    return "\\" * (letter in GREEK) + letter + (f"_{{{below}}}" if below else "")


def symbol(name: str) -> str:
    """Return a name as ``$math$``, or as words if it has no symbol. ``R[1,2]`` gets subscripts."""
    if "_std" in name:
        return f"std({symbol(name.replace('_std', '', 1))})"
    base, bracket, indices = name.partition("[")
    if base in INDEXED and re.fullmatch(r"\w+\]", indices):
        return f"${INDEXED[base].format(indices[:-1])}$"
    if name in WORDS:
        return WORDS[name]
    math = _math(base)
    if math is None or not re.fullmatch(r"([\w,]+\])?", indices):
        is_key = re.fullmatch(r"[\w.]+", name)  # and not the header of a column of data
        return name.rpartition(".")[2].replace("_", " ") if is_key else name
    if bracket:
        numbers = indices.rstrip("]").split(",")
        below = ("," if any(len(number) > 1 for number in numbers) else "").join(numbers)
        math = f"{{{math}}}_{{{below}}}" if "_" in math else f"{math}_{{{below}}}"
    return f"${math}$"
