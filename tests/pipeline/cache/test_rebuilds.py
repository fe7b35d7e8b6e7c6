"""After each kind of edit, exactly the work that depends on it runs again."""

import os
import shutil
import time

import pytest

from sandbox import MAIN

pytestmark = pytest.mark.slow

FILE = "config/figures/main.yaml"
PLOT = {"draw": 1, "publish": 1}
BOTH_PLOTS = {"draw": 2, "publish": 2}


def test_nothing_runs_without_a_change_in_meaning(built):
    before = built.published()
    built.copy_package()
    # The worst order: runs end up newer than plots, and plots newer than published figures.
    paths = sorted(built.root.rglob("*"), key=lambda p: ("results" in p.parts, "runs" in p.parts))
    for age, path in enumerate(reversed(paths)):
        os.utime(path, (time.time() - age, time.time() - age))
    assert built.build().counts == {}

    shutil.rmtree(built.root / ".snakemake")
    built.edit("lib/learndyn/theory/exact/hebbian.py", "The exact solution", "The solution")
    built.edit("lib/learndyn/numerics/random.py", "import numpy as np", "import numpy as np  # !")
    built.edit("lib/learndyn/models/perceptron.py", "The weight decay.", "Decay.")
    built.edit("config/style.mplstyle", "font.size: 9", "# A remark.\nfont.size:   9  # points")
    built.edit(FILE, "eta: 1, gamma: 0.5", "gamma: 5e-1, eta: 1.0, R0: 0")
    built.edit(FILE, "{alpha: [0.5, 4], Q0: [1]}", "{Q0: [1.0], alpha: [0.50, 4.0]}  # sizes")
    assert built.build().counts == {}
    assert built.published() == before


def test_caption_style_and_plotting_code_redraw_only(built):
    built.copy_package()
    seen = [built.published()["png"]]
    for file, old, new, jobs in [
        (FILE, "Two sizes.", "Two sets.", PLOT),
        ("config/style.mplstyle", "font.size: 9", "font.size: 7", BOTH_PLOTS),
        ("lib/learndyn/figures/plots/panels/curves.py", '",  "', '" and "', BOTH_PLOTS),
    ]:
        built.edit(file, old, new)
        assert built.build().counts == jobs
        assert built.published()["png"] not in seen
        seen.append(built.published()["png"])


def test_size_and_seed_rerun_simulations_only_and_undo_restores(built):
    first, theory = built.published(), built.values("theory")
    for old, new in ("N: 100", "N: 120"), ("seed: 0", "seed: 1"):
        simulated = built.values("simulation")
        built.edit(FILE, old, new)
        assert built.build().counts == {"simulation": 2, **PLOT}
        assert built.values("theory") == theory
        assert built.values("simulation") != simulated
    built.figure("main", MAIN)
    assert built.build().counts == {"publish": 1}
    assert built.published() == first


def test_only_new_curves_are_computed_and_a_new_figure_shares_runs(built):
    built.edit("config/figures/other.yaml", "gamma: 0.1", "gamma: 0.2")
    built.edit(FILE, "[0.5, 4]", "[0.5, 1, 4]")
    built.figure("new", MAIN.replace("[E_g, E_tr]", "[Q]"))
    assert built.build().counts == {"theory": 2, "simulation": 1, "draw": 3, "publish": 3}


def test_edited_solvers_run_with_their_new_code(built):
    built.copy_package()
    first, theory = built.published(), built.values("theory")
    built.build("--forcerun", "compute")  # fills numba's cache for this copy
    simulated = built.values("simulation")

    # A function that a cached kernel calls from another file; the size and time stay the same.
    bits = "lib/learndyn/numerics/random.py", "np.uint64(31)", "np.uint64(29)"
    built.edit(*bits)
    assert built.build().counts == {"simulation": 2, **PLOT}
    assert built.values("simulation") != simulated
    assert built.values("theory") == theory
    built.edit(bits[0], bits[2], bits[1])

    solver = "lib/learndyn/theory/exact/hebbian.py", "np.clip(0.5 -", "np.clip(0.6 -"
    built.edit(*solver)
    assert built.build().counts == {"theory": 3, **BOTH_PLOTS}
    assert built.values("theory") != theory
    assert built.values("simulation") == simulated

    built.edit(solver[0], solver[2], solver[1])
    assert built.build().counts == {"publish": 2}
    assert built.published() == first


def test_a_replaced_or_deleted_figure_is_restored(built):
    right, figures = built.published(), built.root / "figures"
    shutil.copy(figures / "other.pdf", figures / "main.pdf")
    os.utime(figures / "main.pdf", (time.time() + 999, time.time() + 999))
    assert built.build("figures/main.pdf").counts == {"publish": 1}
    assert built.published() == right

    (figures / "main.svg").unlink()
    assert built.build("figures/main.pdf").counts == {"publish": 1}
    assert built.published() == right

    shutil.rmtree(built.root / "results/figures")
    assert built.build("some").counts == PLOT
    assert built.published() == right


def test_forcing_a_rule_does_not_hide_a_stale_figure(built):
    right = built.published("other")
    built.edit("config/figures/other.yaml", "gamma: 0.1", "gamma: 0.2")
    built.build("figures/other.pdf")
    built.edit("config/figures/other.yaml", "gamma: 0.2", "gamma: 0.1")
    assert built.build("figures/other.pdf", "--forcerun", "compute").counts == {"theory": 1, **PLOT}
    assert built.published("other") == right
