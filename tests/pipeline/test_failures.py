"""Killed jobs, damaged files and bad input."""

import pytest

from sandbox import OTHER, Sandbox, kill_with_children, wait_until

STALL = """
    for path, data in files.items() if os.path.exists("stall") else ():
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".nc":
            exec(Path("stall").read_text())
            open("stalled", "w").close()
            __import__("time").sleep(600)
    partials = """

HALF_WRITTEN = 'path.with_name(f".{path.name}.0.partial").write_bytes(data[:99])'
WRITTEN_BUT_UNREPORTED = "path.write_bytes(data)"


@pytest.mark.slow
def test_the_next_build_repeats_a_killed_job(template, empty):
    """Each build must start the job again to reach the point where it is killed."""
    empty.figure("other", OTHER)
    empty.copy_package()
    empty.edit("lib/learndyn/files.py", "\n    partials = ", STALL)
    for action in HALF_WRITTEN, WRITTEN_BUT_UNREPORTED:
        empty.write("stall", action)
        with Sandbox(empty.root, fresh_python=True).start("figures/other.pdf") as process:
            wait_until((empty.root / "stalled").exists)
            kill_with_children(process.pid)
        assert not (empty.root / "figures/other.pdf").exists()
        (empty.root / "stalled").unlink()

    (empty.root / "stall").unlink()
    assert empty.build("figures/other.pdf").counts == {"theory": 1, "draw": 1, "publish": 1}
    assert empty.table("other") == template.table("other")


def flip_a_bit(path, place):
    data = bytearray(path.read_bytes())
    data[round(place * (len(data) - 1))] ^= 1
    path.write_bytes(data)


def test_a_damaged_run_is_not_plotted_but_made_again(built):
    table = built.table()
    for place, path in enumerate((built.root / "results/runs/theory").iterdir()):
        flip_a_bit(path, place / 2)
    built.edit("config/figures/main.yaml", "Two sizes.", "Two sets.")
    assert built.build().counts == {"theory": 3, "draw": 2, "publish": 2}
    assert built.table() == table


@pytest.mark.slow
def test_any_damaged_file_in_the_cache_is_made_again(built):
    def truncate(path):
        path.write_bytes(b"")

    def flip(path):
        flip_a_bit(path, 0.5)

    right = built.published("other")
    for pattern, damage, jobs in [
        ("figures/other-*.png", flip, {"draw": 1, "publish": 1}),
        ("manifests/*/*", flip, {"theory": 1, "draw": 1, "publish": 1}),
        ("figures/other-*.json", truncate, {"draw": 1, "publish": 1}),
    ]:
        recipes = built.root.glob("results/jobs/*/recipe.json")
        for path in [*built.root.glob(f"results/{pattern}"), *recipes]:
            damage(path)
        assert built.build("figures/other.pdf").counts == jobs
        assert built.published("other") == right
    assert not (built.root / "figures/kept").exists()


def test_bad_input_stops_before_any_job_and_other_figures_still_build(built):
    before = built.published()
    built.edit("config/figures/main.yaml", "gamma", "gama")
    built.edit("config/figures/other.yaml", "gamma: 0.1", "gamma: 0.2")
    for targets in [], ["figures/main.png"], ["some"]:
        outcome = built.attempt(*targets)
        assert outcome.status != 0
        assert (
            "main.yaml, line 3: model.gama: unknown key 'gama'; did you mean 'gamma'?"
            in outcome.text
        )
        assert "Traceback" not in outcome.text
        assert outcome.counts == {}
    assert built.published() == before
    assert built.build("figures/other.pdf").counts == {"theory": 1, "draw": 1, "publish": 1}


@pytest.mark.parametrize("target", ["figures/mian.pdf", "main", "figures/main.jpg", "nonsense"])
def test_an_unknown_target_lists_the_figures(empty, target):
    empty.add_small_figures()
    outcome = empty.attempt(target)
    assert outcome.status != 0
    message = outcome.text[outcome.text.index("error: ") :]
    assert "main" in message.partition("Known")[2]
    assert "other" in message
    assert "Traceback" not in outcome.text


def test_an_unknown_config_key_is_not_ignored(empty):
    outcome = empty.attempt("--config", "gamma=0.4")
    assert outcome.status != 0
    assert "--config: gamma: unknown key" in outcome.text


def test_a_number_that_cannot_be_quoted_names_its_figure_file(empty):
    empty.figure("main", "time: [1, 2]\npanels: [{plot: curves}]\nnumbers: {late: {at: 1.5}}")
    assert "error: config/figures/main.yaml: numbers.late.at: " in empty.attempt().text
