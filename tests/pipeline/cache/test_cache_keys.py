"""Equal requests share a cache key, and any change in meaning alters it."""

import json
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import learndyn as ld
from learndyn import sources
from learndyn.models.dotted import assign
from learndyn.models.limits import Limits
from learndyn.pipeline.cache import recipes
from learndyn.pipeline.cache.records import key_of
from learndyn.runs.registry import lookup

LEAVES = {
    "model.alpha": st.floats(0.5, 9),
    "model.eta.initial": st.floats(0.1, 3),
    "model.eta.power": st.floats(0.1, 2),
    "model.gamma": st.sampled_from([0.0, 0.5, 1.0]),
    "model.Q0": st.floats(1, 4),
    "model.R0": st.floats(-0.9, 0.9),
    "model.teacher.flip": st.floats(0, 0.5),
    "model.teacher.sigma": st.floats(0, 2),
    "model.teacher.wedge": st.floats(0, 2),
    "model.rule": st.sampled_from(["hebb", "adatron"]),
    "options.t": st.floats(0, 9),
    "options.N": st.integers(20, 999),
    "options.runs": st.integers(1, 9),
    "options.seed": st.integers(0, 2**70),
    "options.inputs": st.sampled_from(["binary", "gaussian"]),
}
SETTINGS = st.fixed_dictionaries(LEAVES)


def request(leaves):
    parts = {}
    for key, value in leaves.items():
        parts = assign(parts, key.split("."), value)
    return lookup.simulation(ld.Perceptron(**parts["model"]), parts["options"], Limits())


def key(leaves):
    return key_of(recipes.for_run(request(leaves).describe()))


def respelt(value, chance):
    if isinstance(value, str):
        return chance.choice([value.upper(), value.title(), f" {value}"])
    if isinstance(value, int):
        return chance.choice([str(value), f"+{value}"])
    return chance.choice(
        [repr(value), f"{value:.17e}", int(value) if value.is_integer() else value]
    )


@given(SETTINGS, st.integers(0, 999))
def test_spelling_and_order_do_not_matter(leaves, seed):
    chance = random.Random(seed)
    shuffled = chance.sample(sorted(leaves), len(leaves))
    other = {name: respelt(leaves[name], chance) for name in shuffled}
    assert key(other | {"model.eta.timescale": 1, "model.normalise": "False"}) == key(leaves)


@given(SETTINGS)
@pytest.mark.slow
def test_the_least_change_in_any_value_matters(leaves):
    swaps = {"hebb": "adatron", "adatron": "hebb", "binary": "gaussian", "gaussian": "binary"}
    keys = {key(leaves)}
    for name, value in leaves.items():
        nearest = (
            math.nextafter(value, 99) if isinstance(value, float) else swaps.get(value) or value + 1
        )
        keys.add(key(leaves | {name: nearest}))
    assert len(keys) == len(leaves) + 1


@given(SETTINGS)
def test_a_job_reads_back_the_request_that_was_hashed(leaves):
    described = request(leaves).describe()
    assert lookup.restore(json.loads(json.dumps(described))).describe() == described


def test_imports_of_every_form_are_followed(tmp_path):
    path = tmp_path / "module.py"
    path.write_text(
        "import a.b\nfrom . import c\ndef f():\n try:\n  from ..d import e\n finally:\n  import g"
    )
    assert sources.analyse(path, "x.y.module").imports == {"a.b", "x.y.c", "x.d.e", "g"}


def test_a_cached_digest_is_not_used_after_an_edit_or_damage(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "ROOT", tmp_path)
    path = tmp_path / "learndyn/mine.py"
    path.parent.mkdir()

    def as_a_new_process(text):
        sources._analyse.cache_clear()
        return sources.analyse(path, "learndyn.mine", text)

    one = as_a_new_process(b"x = 1")
    (kept,) = path.parent.glob("__pycache__/*")
    kept.write_bytes(kept.read_bytes()[:-1])
    assert as_a_new_process(b"x = 1") == one
    assert as_a_new_process(b"x = 2") != one
    monkeypatch.setattr(sources, "_parse", None)
    assert as_a_new_process(b"x = 2") != one
