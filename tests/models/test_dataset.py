"""A real data set: reading it, training on its rows, and the theory of its Gaussian equivalent."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

import learndyn as ld
from agreement import CHANCE, distance
from learndyn.models.datafile import rows

RANDOM = np.random.default_rng(0)
CLASS = np.arange(12) % 3
INPUTS = (RANDOM.standard_normal((12, 6)) + np.eye(6)[CLASS]).round(2)
NAMES = np.array(["ant", "bee", "cow"])[CLASS]
TABLE = pd.DataFrame(INPUTS, columns=list("abcdef")).assign(kind=NAMES)
TIMES = [1, 3, 10, 30]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("rows.npz", inputs=INPUTS, kind=NAMES)


def softmax(**dataset):
    return ld.Learner(
        loss="softmax", Q0=0, dataset={"file": "rows.npz", "cluster": "kind"} | dataset
    )


def write(text, name="rows.csv"):
    with open(name, "w", encoding="utf-8") as file:
        file.write(text)
    return name


def test_the_rows_are_centred_scaled_and_turned():
    found = softmax().dataset.rows()
    centred = INPUTS - INPUTS.mean(axis=0)
    centred /= np.sqrt(centred.var(axis=0).mean())
    np.testing.assert_allclose(found.inputs @ found.inputs.T, centred @ centred.T, atol=1e-12)
    within = found.inputs - found.means[CLASS]
    np.testing.assert_allclose(within.T @ within / 12, np.diag(found.eigenvalues), atol=1e-12)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (TABLE.to_csv(index=False), {}),
        (TABLE.to_csv(), {}),
        (
            "\ufeffMy animals\n\n" + TABLE.to_csv(index=False, sep=";", decimal=",") + "\n\n",
            {"cluster": "KIND"},
        ),
        (TABLE.to_csv(index=False, sep="\t", float_format="%e"), {}),
        (TABLE.to_csv(index=False, header=False), {"cluster": "$7"}),
        (TABLE[["kind", *"abcdef"]].to_csv(index=False, header=False), {"cluster": "$1"}),
        (TABLE.assign(note="seen").to_csv(index=False), {"columns": list("abcdef")}),
    ],
)
def test_a_table_gives_the_rows_of_the_arrays(text, keys):
    table, arrays = softmax(file=write(text), **keys).dataset, softmax().dataset
    assert table.classes == arrays.classes == ("ant", "bee", "cow")
    np.testing.assert_allclose(table.rows().inputs, arrays.rows().inputs, atol=1e-12)


def test_numbered_classes_are_in_numerical_order_and_have_one_spelling():
    np.savez("rows.npz", images=INPUTS.reshape(12, 2, 3), kind=np.array([10.0, 9, -1])[CLASS])
    model = softmax(labels={"1e1": 1, 9: 2, -1.0: 2})
    assert model.dataset.classes == ("-1", "9", "10")
    assert (model.cluster_labels, model.K, model.M, model.dataset.found.N) == ((2, 2, 1), 2, 3, 6)


@pytest.mark.parametrize(
    ("table", "keys", "words"),
    [
        (
            TABLE.mask(np.eye(12, 7, -3) * (np.arange(7) == 1) > 0),
            {},
            r"^dataset.file: rows.csv, row 6, column 'b': a value is missing",
        ),
        (TABLE.assign(kind=[*NAMES[:-1], ""]), {}, "^dataset.cluster: rows.csv, row 13: no class"),
        (TABLE.assign(note="seen"), {}, "row 2, column 'note': 'seen' is not a number"),
        (TABLE, {"cluster": "knd"}, "unknown column 'knd'; did you mean 'kind'"),
        (
            TABLE,
            {"cluster": "a", "columns": ["b", "c"]},
            "^dataset.cluster: has 12 distinct values in 12 rows",
        ),
        (
            TABLE,
            {"labels": {"ant": 1, "bee": 2}},
            "^dataset.labels: gives no label for the class 'cow'",
        ),
        (TABLE, {"labels": {"ant": 1, "be": 2}}, "^dataset.labels.be: unknown class"),
        (
            TABLE,
            {"labels": {"ant": 1, "bee": 2, "cow": -1}},
            "^dataset.labels: has -1, but the classes",
        ),
        (TABLE, {"holdout": 0.01}, "^dataset.holdout: sets aside 0 of the 12 rows"),
        (TABLE, {"file": "gone.csv"}, "^dataset.file: the file gone.csv is missing"),
    ],
)
def test_a_bad_data_set_is_refused_with_the_place(table, keys, words):
    with pytest.raises(ld.InputError, match=words):
        softmax(**{"file": write(table.to_csv(index=False))} | keys)


def test_bad_arrays_are_refused():
    np.savez("rows.npz", inputs=np.where(np.eye(12, 6, -2) > 0, np.nan, INPUTS), kind=CLASS)
    with pytest.raises(ld.InputError, match="row 3, column 'inputs': a value is missing"):
        softmax()
    np.savez("rows.npz", inputs=INPUTS, kind=CLASS, names=["a", "b"])
    with pytest.raises(ld.InputError, match=r"^dataset.columns: .*'names' has the shape \(2,\)"):
        softmax()


def test_a_file_past_the_limit_is_refused_even_if_it_is_compressed(monkeypatch):
    monkeypatch.setitem(rows.MAX_MB, "arrays", 1)
    np.savez_compressed("rows.npz", inputs=np.zeros((1000, 1000)), kind=np.arange(1000) % 2)
    with pytest.raises(
        ld.InputError, match=r"^dataset.file: rows.npz holds 8 MB, and the limit is 1"
    ):
        softmax()


def test_keys_that_the_data_set_decides_are_refused():
    for keys in {"alpha": 2}, {"R0": 0.1}, {"spikes": 1}, {"M": 2}, {"spectrum": {"values": [1]}}:
        with pytest.raises(ld.InputError, match=f"^{min(keys)}: "):
            softmax().replace(**keys)
    with pytest.raises(ld.InputError, match=r"^N: should be 6, the length of the data set's rows"):
        ld.simulate(softmax(), 1, 100)
    with pytest.raises(ld.InputError, match=r"^inputs: should be rows or gaussian"):
        ld.simulate(softmax(), 1, inputs="binary")


def test_a_model_never_uses_another_version_of_its_file():
    model = softmax()
    np.savez("rows.npz", inputs=2 * INPUTS**2, kind=NAMES)
    assert (
        softmax().describe()
        != model.describe()
        != model.replace(**{"dataset.holdout": 0}).describe()
    )
    softmax().dataset.rows()
    with pytest.raises(ld.InputError, match=r"rows.npz has changed since this model was made"):
        ld.solve(model, 1)


@pytest.mark.slow
def test_rows_that_are_held_out_are_not_trained_on():
    """The labels are random, so 20 rows of 30 inputs are fitted, and the others cannot be."""
    np.savez("rows.npz", inputs=RANDOM.standard_normal((40, 30)), kind=np.arange(40) % 2)
    held, every = (ld.simulate(softmax(holdout=share), 100, runs=16) for share in (0.5, 0))
    assert held.E_tr.mean() < 0.1 < 0.7 < held.E_g.mean()
    np.testing.assert_allclose(every.E_g, every.E_tr)
    np.testing.assert_allclose(every.E_cluster.mean("cluster"), every.E_g)


DIGITS = {
    "logistic": [
        [0.451, 0.344, 0.264, 0.221],
        [0.458, 0.343, 0.258, 0.209],
        [0.450, 0.338, 0.253, 0.207],
    ],
    "softmax": [
        [1.400, 0.766, 0.368, 0.206],
        [1.402, 0.739, 0.320, 0.161],
        [1.374, 0.735, 0.322, 0.163],
    ],
}
"""E_g on the real rows and on their Gaussian equivalent, both good to 3%, and by the theory."""


@pytest.mark.parametrize("loss", DIGITS)
@pytest.mark.slow
def test_the_digits(loss):
    pixels, digit = load_digits(return_X_y=True)
    np.savez("rows.npz", pixels=pixels, kind=digit)
    model = softmax().replace(eta=0.5)
    if loss == "logistic":
        parity = {
            "file": "rows.npz",
            "cluster": "kind",
            "labels": {d: (-1) ** d for d in range(10)},
        }
        model = ld.Committee(K=1, activation="linear", loss=loss, eta=0.5, Q0=0, dataset=parity)
    real, gaussian = (
        ld.simulate(model, TIMES, runs=16, inputs=k).E_g for k in ("rows", "gaussian")
    )
    theory = ld.solve(model, TIMES, tolerance=0.02).E_g
    for runs, expected in zip((real, gaussian), np.array(DIGITS[loss]), strict=False):
        assert distance(runs, expected, 0.03 * expected) < CHANCE
    np.testing.assert_allclose(theory, DIGITS[loss][2], atol=0.002)
    assert (
        distance(real, theory, 0.02 * theory) > CHANCE > distance(gaussian, theory, 0.02 * theory)
    )


@pytest.mark.slow
def test_a_teacher_labels_rows_without_classes_as_under_their_spectrum():
    np.save("rows.npy", RANDOM.standard_normal((4000, 40)) * np.linspace(0, 2, 40))
    model = ld.Committee(K=1, M=1, eta=0.5, dataset={"file": "rows.npy"})
    theory = ld.solve(model, [1, 4])
    same = model.replace(dataset=None, spectrum={"values": model.bands.values})
    np.testing.assert_allclose(theory.E_g, ld.solve(same, [1, 4]).E_g, 1e-4)
    assert distance(ld.simulate(model, [1, 4], runs=64).E_g, theory.E_g, 0.1 * theory.E_g) < CHANCE
