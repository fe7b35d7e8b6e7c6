"""The ``long_name`` attribute of each variable of a stored result."""

LONG_NAMES = {
    "t": "time, in steps over N",
    "time": "time, in steps over N",
    "run": "number of the run, from 0",
    "x": "field of the student",
    "y": "field of the teacher",
    "T": "label",
    "u": "aligned field over the student's length",
    "E_g": "generalisation error",
    "E_p": "prediction error, against noisy labels",
    "E_tr": "training error",
    "E_task": "generalisation error on one task",
    "E_cluster": "generalisation error in one cluster",
    "E_class": "rate of misclassification",
    "cluster": "number of the cluster, from 1",
    "scalar": "number of the trained scalar, from 1",
    "task": "number of the task, from 1",
    "student": "number of the student's unit, from 1",
    "other": "number of a second unit of the student, from 1",
    "teacher": "number of the teacher's unit, from 1",
    "bias": "bias of a unit",
    "Q": "overlap of the student with itself",
    "R": "overlap of the student with the teacher",
    "rho": "overlap of the student's direction with the teacher",
    "D": "overlap of the student with the axis of the clusters",
    "w": "output weight, or trained scalar",
    "eta": "learning rate",
    "constant_eta": "best constant learning rate",
    "constant_E_g": "generalisation error at the best constant rate",
    "Lambda": "estimate of the noise level",
    "lambda_eff": "effective noise level",
    "lambda_real": "fraction of wrong labels",
    "density": "density of the student's field",
    "aligned_density": "density of the student's field times the label",
    "conditional_density": "density of the student's field, given the teacher's and the label",
    "t_star": "time of the turning point",
    "kind": "kind of turning point",
    "E_g_min": "lowest generalisation error",
    "t_min": "time of the lowest generalisation error",
    "prefactor": "prefactor of the power law",
    "exponent": "exponent of the power law",
    "flip_I_II": "noise level above which an error remains",
    "flip_II_III": "noise level above which the teacher is lost",
    "F": "modulation over the student's length",
    "eigenvalues": "real part of an eigenvalue of the Jacobian",
    "escape_rate": "rate at which the fastest deviation grows",
    "unstable_modes": "number of unstable modes",
    "neutral_modes": "number of neutral modes",
    "lowest_E_g": "lowest generalisation error of a fixed point",
    "highest_E_g": "highest generalisation error of a fixed point",
    "eta_c": "critical learning rate",
    "relative_eta": "learning rate over the critical one",
    "lambda_1": "slowest eigenvalue within the teachers' span",
    "lambda_2": "slowest eigenvalue outside the teachers' span",
    "overlap_rate": "rate at which the overlaps converge",
    "E_g_rate": "rate at which the generalisation error converges",
    "plateau_length": "time at which the plateau is left",
    "plateau_height": "generalisation error on the plateau",
    "level": "generalisation error at which the plateau counts as left",
    "outcome": "whether the plateau ends",
    "diverged": "1 if the student diverged, else 0",
    "g": "transfer function",
    "tanh": "hyperbolic tangent",
}
DERIVED = {"error": "estimated error of the {}", "std": "standard deviation of the {}"}


def long_name(name: str) -> str:
    """Return a variable's description. A dotted name is a key that a scan or a map varies."""
    base, _, suffix = name.rpartition("_")
    if "." in name:
        return f"varied value of {name.partition('.')[2]}"
    if suffix in DERIVED and base in LONG_NAMES:
        return DERIVED[suffix].format(LONG_NAMES[base])
    return LONG_NAMES.get(name, name)
