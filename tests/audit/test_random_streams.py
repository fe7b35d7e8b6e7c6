"""`audit --recompute` on runs whose random numbers another version drew.

Each run is stored under the record of seed 0 but computed with seed 1, as such a version might.
"""

from dataclasses import replace
from pathlib import Path

import pytest

import learndyn as ld
from learndyn import paths
from learndyn.audit.random_streams import draws_random_numbers
from learndyn.audit.recompute import Recomputer
from learndyn.audit.verdicts import audit
from learndyn.files import write_atomically
from learndyn.models.limits import Limits
from learndyn.pipeline.cache import recipes, records, storage
from learndyn.pipeline.jobs.compute import compute
from learndyn.runs.registry import lookup

HEBB = ld.Perceptron(alpha=2)
SAMPLED = ld.Perceptron(rule="perceptron", alpha=2)
OLD = "0.0.1"


def simulation(model=HEBB, seed=0):
    return lookup.simulation(model, {"t": [1, 2], "N": 100, "runs": 32, "seed": seed}, Limits())


def theory(model, **options):
    return lookup.theory(model, {"t": [1, 2], **options}, Limits())


def store(recorded, computed, version=OLD):
    """Write run.nc with the record of one request and the numbers of another."""
    dataset, record = compute(computed, recipes.for_run(recorded.describe()), 1)
    record = records.with_checksum(record | {"version": version or record["version"]})
    write_atomically(Path("run.nc"), storage.to_bytes(dataset, record))
    return audit(Path("run.nc")).record


def recompute(record, file="run.nc"):
    (result,) = Recomputer([], Limits())(record, Path(file)).values()
    return result.outcome, "; ".join(result.notes)


def test_a_simulation_of_another_version_is_neither_confirmed_nor_called_wrong(empty):
    store(simulation(), simulation(seed=1))
    outcome = empty.learndyn("audit", "run.nc", "--recompute")
    assert outcome.status == 7
    assert f"not judged; learndyn {OLD} drew its random numbers" in outcome.text
    assert "old and new means agree within chance" in outcome.text

    store(simulation(), simulation(seed=1), version=None)
    assert empty.learndyn("audit", "run.nc", "--recompute").status == 6
    assert recompute(store(simulation(), simulation())) == ("identical", "")


def test_the_comparison_of_means_detects_another_model(empty):
    other = ld.Perceptron(alpha=2, eta=1.2)
    outcome, notes = recompute(store(simulation(), simulation(other, seed=1)))
    assert outcome == "not judged"
    assert "differ by more than chance explains" in notes


def test_a_figure_is_compared_through_the_cache_of_its_project(empty):
    record = store(simulation(), simulation(seed=1))
    cached = paths.run_path("simulation", record["key"])
    for data, words in [
        (b"damaged", f"install learndyn {OLD} to repeat it exactly"),
        (Path("run.nc").read_bytes(), "agree within chance"),
    ]:
        write_atomically(cached, data)
        assert words in recompute(record, "figures/main.pdf")[1]


def test_a_sampled_theory_is_compared_within_its_stated_errors(empty):
    request = theory(SAMPLED, tolerance=0.05)
    for eta, words in (1.0001, "agree within their stated errors"), (2, "more than their errors"):
        other = replace(request, model=ld.Perceptron(rule="perceptron", alpha=2, eta=eta))
        outcome, notes = recompute(store(request, other))
        assert outcome == "not judged"
        assert words in notes


def test_a_deterministic_theory_of_another_version_is_still_judged(empty):
    other = ld.Perceptron(alpha=2, eta=1.2)
    assert recompute(store(theory(HEBB), theory(other)))[0] == "different"


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: lookup.analysis(SAMPLED, "early_stopping", {"t": 2}, Limits()), True),
        (lambda: lookup.analysis(HEBB, "early_stopping", {"t": 2}, Limits()), False),
        (lambda: theory(ld.Committee(K=2, M=2, start="random"), from_run=0, N=50), True),
        (lambda: theory(ld.Committee(K=2, M=2)), False),
    ],
)
def test_which_theories_draw_random_numbers(make, expected):
    assert draws_random_numbers(make().describe()) == expected
