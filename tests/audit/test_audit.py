"""The learndyn command: audit, status and gc."""

import json
import os
import shutil

import pypdf
import pytest
import xarray as xr

import learndyn as ld
from learndyn.audit.recompute import Recomputer
from learndyn.audit.verdicts import audit, forecast
from learndyn.figures.spec.project import Project
from learndyn.models.limits import Limits
from learndyn.pipeline.cache import recipes
from learndyn.pipeline.jobs import compute
from learndyn.runs.registry import lookup
from sandbox import Sandbox

FILE = "config/figures/main.yaml"


@pytest.fixture
def project(built, monkeypatch):
    monkeypatch.chdir(built.root)
    return built


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "mail").mkdir()
    return Sandbox(tmp_path / "mail")


@pytest.mark.slow
def test_a_changed_parameter_is_named_and_a_copy_outside_the_project_recomputes(built, outside):
    assert built.learndyn("audit").status == 0
    shutil.copy(built.root / "figures/main.pdf", outside.root / "sent.pdf")
    built.edit(FILE, "gamma: 0.5", "gamma: 0.4")

    stale = built.learndyn("audit", "figures/main.pdf")
    assert stale.status == 3
    for words in "main.pdf: stale", "model.gamma: 0.5 -> 0.4", "seed: 0", "coefficients", "numba":
        assert words in stale.text
    status = built.learndyn("status")
    assert "model.gamma: 0.5 -> 0.4" in status.text
    assert "will run: 2 theory, 2 simulation, plot" in status.text
    assert "other: current" in status.text

    copied = outside.learndyn("audit", "sent.pdf", "--recompute", "--json")
    (entry,) = json.loads(copied.text)["files"]
    assert (copied.status, entry["verdict"], entry["record"]["name"]) == (0, "read", "main")
    assert [each["outcome"] for each in entry["recomputed"].values()] == ["identical"] * 5
    assert os.listdir(outside.root) == ["sent.pdf"]


@pytest.mark.parametrize(
    ("file", "old", "new", "causes"),
    [
        (FILE, "N: 100", "N: 200", ["simulation.N: 100 -> 200"]),
        (FILE, "flip: 0.2", "flip: 0.1", ["model.teacher.flip: 0.2 -> 0.1"]),
        (FILE, "[0.5, 4]", "[0.5, 3]", ["model.alpha: 4 -> 3"]),
        (FILE, "[0.5, 4]", "[0.5, 2, 4]", ['panels[1]: curve "Q0 = 1, alpha = 2" added']),
        (FILE, "Two sizes.", "Two.", ['caption: "Two sizes." -> Two.']),
        (FILE, "E_g, E_tr]", "E_g]", ["panels[1].show: [E_g, E_tr] -> [E_g]"]),
        ("config/style.mplstyle", "font.size: 9", "font.size: 8", ["style.font.size: 9 -> 8"]),
    ],
)
@pytest.mark.slow
def test_the_cause_is_exact_and_status_uses_the_same_words(project, file, old, new, causes):
    project.edit(file, old, new)
    for extension in "pdf", "png", "svg", "csv":
        finding = audit(project.root / f"figures/main.{extension}")
        assert (finding.verdict, finding.causes) == ("stale", causes)
    assert forecast(Project(), "main").causes == causes


@pytest.mark.slow
def test_status_predicts_the_jobs_of_a_build(project):
    for old, new in ("[0.5, 4]", "[0.5, 2, 4]"), ("[0.5, 2, 4]", "[0.5, 4]"), ("eta", "eta"):
        project.edit(FILE, old, new)
        assert forecast(Project(), "main").jobs == project.build("some").counts


def test_a_changed_module_or_library_is_named(project, monkeypatch):
    run = next(project.root.glob("results/runs/simulation/*.nc"))
    assert audit(run).verdict == "current"
    real = recipes.version
    with monkeypatch.context() as patch:
        patch.setattr(recipes, "version", lambda name: "99" if name == "numba" else real(name))
        assert audit(run).causes == [f"library numba: {real('numba')} -> 99"]
        assert audit(project.root / "figures/other.png").verdict == "current"

    project.copy_package()
    project.edit("lib/learndyn/theory/exact/hebbian.py", "np.clip(0.5 -", "np.clip(0.6 -")
    outcome = project.learndyn("audit", "figures/other.svg", "--recompute")
    assert outcome.status == 6
    assert "module learndyn.theory.exact.hebbian changed" in outcome.text
    assert "recomputed: different; in E_tr" in outcome.text

    project.edit("lib/learndyn/theory/exact/hebbian.py", "np.clip(0.6 -", "np.clip(0.5 + 1e-12 -")
    outcome = project.learndyn("audit", "figures/other.svg", "--recompute")
    assert outcome.status == 3
    assert "recomputed: equal; within 1e-06" in outcome.text


def test_altered_files_are_found_whatever_their_times(project, outside):
    figures = project.root / "figures"
    project.edit("figures/main.svg", "#0072b2", "#0072b3")
    project.edit("figures/main.csv", "0.5", "0.6")
    shutil.copy(figures / "other.png", figures / "main.png")
    writer = pypdf.PdfWriter(clone_from=figures / "other.pdf")
    writer.pages[0].rotate(90)
    writer.write(outside.root / "turned.pdf")
    for name in "main.svg", "main.csv", "main.png":
        assert audit(figures / name).verdict == "altered", name
    assert audit(figures / "main.pdf").verdict == "current"
    assert outside.learndyn("audit", "turned.pdf").status == 4
    assert forecast(Project(), "main").state == "altered"

    run = next(project.root.glob("results/runs/simulation/*.nc"))
    dataset = xr.load_dataset(run)
    dataset.E_g[0, 1] += 1e-9
    dataset.to_netcdf(run, engine="netcdf4")
    assert audit(run).causes == ["its arrays no longer match their digest"]
    finding = audit(figures / "main.pdf")
    assert finding.verdict == "altered"
    assert "The next build makes it again" in finding.causes[0]


def test_unreadable_files_get_one_line(built, outside):
    for extension, data in built.published().items():
        outside.write(f"cut.{extension}", data[: len(data) * 9 // 10])
    outside.write("cut.nc", next(built.root.glob("results/runs/*/*.nc")).read_bytes()[:-40])
    outside.write("newer.svg", built.published()["svg"].replace(b'"format":3', b'"format":9'))
    outside.write("garbled.svg", built.published()["svg"].replace(b'"layout":', b'"lay":'))
    outside.write("plain.svg", "<svg/>")
    reasons = {
        **dict.fromkeys(["cut.pdf", "cut.png", "cut.svg", "cut.nc"], "cut off"),
        "cut.csv": "holds no record",
        "newer.svg": "format 9",
        "garbled.svg": "record is damaged",
        "plain.svg": "no learndyn record",
        "absent.pdf": "no such file",
    }
    outcome = outside.learndyn("audit", *reasons)
    *lines, summary = outcome.text.splitlines()
    assert (outcome.status, summary) == (5, "files: 9 unreadable")
    for line, (name, reason) in zip(lines, reasons.items(), strict=True):
        assert line.startswith(f"{name}: unreadable: ")
        assert reason in line


@pytest.mark.slow
def test_a_record_never_runs_the_file_that_it_names(empty, outside):
    rule = "open('ran', 'w').close()\n\ndef f(h, Q, rho):\n    return 1.0 if h < 0.3 else 0.0\n"
    empty.write("rules/mine.py", rule)
    empty.figure(
        "main",
        "model: {rule: {file: rules/mine.py, function: f}}\ntime: [1]\npanels: [{plot: curves}]",
    )
    empty.build()
    (empty.root / "ran").unlink()
    refused = empty.learndyn("audit", "figures/main.pdf", "--recompute")
    assert refused.status == 7
    assert "pass it with --code" in refused.text
    assert not (empty.root / "ran").exists()

    shutil.copy(empty.root / "figures/main.pdf", outside.root)
    outside.write("my_copy.py", rule)
    allowed = outside.learndyn("audit", "main.pdf", "--recompute", "--code", "my_copy.py")
    assert allowed.status == 0
    assert "recomputed: identical" in allowed.text


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"options": {"t": [1], "N": 10**9}}, "past the limit"),
        ({"method": "training"}, "unknown method"),
        ({"network": ["perceptron"]}, "unknown network"),
    ],
)
def test_a_record_is_validated_like_a_figure_file(project, change, reason):
    record = audit(next(project.root.glob("results/runs/simulation/*.nc"))).record
    record["request"] |= change
    (result,) = Recomputer([], Limits())(record).values()
    assert result.outcome == "not recomputed"
    assert reason in result.notes[0]


@pytest.mark.slow
def test_gc_lists_then_deletes_only_what_is_unused(built):
    before = set(built.root.glob("results/runs/*/*"))
    built.edit("config/figures/other.yaml", "gamma: 0.1", "gamma: 0.2")
    built.build()
    (listed, _) = built.learndyn("gc").text.splitlines()
    assert built.root / listed in before
    assert (built.root / listed).exists()

    built.edit(FILE, "gamma", "gama")
    assert built.learndyn("gc", "--delete").status == 1
    assert (built.root / listed).exists()
    built.edit(FILE, "gama", "gamma")

    assert built.learndyn("gc", "--delete").status == 0
    assert len(list(built.root.glob("results/runs/*/*"))) == 5
    assert not (built.root / listed).exists()
    assert built.build().counts == {}


def test_an_edit_to_any_part_of_a_run_is_detected(project, outside):
    original = xr.load_dataset(next(project.root.glob("results/runs/simulation/*.nc")))
    record = json.loads(original.attrs["learndyn"])
    relabelled = original.copy(deep=True)
    relabelled.E_g.attrs["long_name"] = "training error"
    findings = {"warnings": ["none"], "version": "9", "sketch": {}, "reads": {"file a": "b"}}
    edits = [
        original.assign_attrs(method="literal"),
        original.assign_attrs(lost_at=1.0),
        original.assign_coords(t=original.t * 2),
        relabelled,
        *(original.assign_attrs(learndyn=json.dumps(record | {k: v})) for k, v in findings.items()),
    ]
    verdicts = []
    for dataset in original, *edits:
        dataset.to_netcdf(outside.root / "run.nc")
        verdicts.append(audit(outside.root / "run.nc").verdict)
    assert verdicts == ["current", *["altered"] * len(edits)]


def test_crlf_line_ends_and_macos_metadata_files_leave_figures_current(built):
    for path in [*built.root.glob("figures/*.[cs][sv][vg]"), *built.root.glob("config/**/*.*")]:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    built.write("figures/._main.pdf", b"\0\5\26\7")
    assert built.build().counts == {}
    shutil.rmtree(built.root / "results")
    outcome = built.learndyn("audit")
    assert (outcome.status, outcome.text.splitlines()[-1]) == (0, "files: 8 current")


@pytest.mark.slow
def test_the_audit_shows_whether_theory_and_simulation_agree(empty):
    model = "model: {K: 1, M: 1, activation: linear}\nnetwork: committee\ntime: [8]\n"
    empty.figure("main", model + "simulation: {N: 4, runs: 2000}\npanels: [{plot: curves}]")
    assert "warning: main: simulation and theory disagree" in empty.build().text
    outcome = empty.learndyn("audit")
    assert outcome.status == 0
    assert "Likely cause: the theory is for N -> infinity" in outcome.text


def test_a_sampled_solution_is_judged_by_its_own_error(monkeypatch):
    model = ld.Perceptron(rule="perceptron", alpha=2)
    request = lookup.theory(model, {"t": [1, 2], "tolerance": 0.05}, Limits())
    dataset, record = compute.compute(request, recipes.for_run(request.describe()), 1)

    def outcome(errors, record):
        moved = dataset.assign(E_g=dataset.E_g + errors * dataset.E_g_error)
        moved["E_g_error"] = dataset.E_g_error * 1.1
        monkeypatch.setattr("learndyn.runs.execute.joined", lambda *_: moved)
        (result,) = Recomputer([], Limits())(record).values()
        return result.outcome

    assert [outcome(errors, record) for errors in (0.5, 2)] == ["equal", "different"]


def test_a_committees_theory_may_drift_as_on_another_cpu_but_its_simulation_may_not(monkeypatch):
    model, t = ld.Committee(K=2, M=2, perturbation=1e-6), list(range(0, 300, 10))
    theory = lookup.theory(model, {"t": t}, Limits())
    simulation = lookup.simulation(model, {"t": t, "N": 20}, Limits())

    def outcome(request, drift):
        dataset, record = compute.compute(request, recipes.for_run(request.describe()), 1)
        with monkeypatch.context() as patch:
            patch.setattr("learndyn.runs.execute.joined", lambda *_: dataset * (1 + drift))
            (result,) = Recomputer([], Limits())(record).values()
        return result.outcome

    assert [outcome(theory, drift) for drift in (7e-6, 3e-5)] == ["equal", "different"]
    assert outcome(simulation, 7e-6) == "different"
