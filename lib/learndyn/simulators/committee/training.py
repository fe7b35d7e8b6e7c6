"""What every simulator of a committee does around its steps: measure, watch and collect."""

import math
import warnings
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import numpy as np
import xarray as xr

from learndyn.components.arrays import Array, Indices
from learndyn.components.committee import divergence
from learndyn.components.committee.averages import local_rates
from learndyn.components.committee.matching import matched
from learndyn.components.committee.overlaps import Overlaps, errors, generalisation_error
from learndyn.components.timeline import Piece, pieces
from learndyn.models.committee import Committee
from learndyn.requests.committee_options import CommitteeSimulationOptions
from learndyn.simulators.ensemble import SingleRun, run_all


class Student(Protocol):
    """One run in progress."""

    longest: int
    """The most steps to take between returns to Python."""

    def advance(self, piece: Piece, bound: float) -> int:
        """Take the steps of a piece. Return 0, or the step that took it past the bound.

        Minus a step's number means that it had no locally optimal rate.
        """

    def snapshot(self) -> tuple[Array, ...]:
        """Return a copy of what `overlaps` needs."""

    def overlaps(self, *snapshots: Array) -> Overlaps:
        """Turn stacked snapshots into overlaps."""


@runtime_checkable
class Examined(Protocol):
    """A student that can learn from a restricted set."""

    def training_error(self) -> float:
        """Return E_tr now."""


def simulate(
    begin: Callable[[Committee, SingleRun], Student],
    model: Committee,
    options: CommitteeSimulationOptions,
    threads: int,
) -> xr.Dataset:
    """Train a student from ``begin`` for each run."""
    steps = np.array(options.steps)
    # The plateau's end is looked for at each whole t, whatever the times that are measured.
    watched = np.append(np.arange(0, steps[-1], options.N), steps[-1]) if options.level else steps
    marks, usual = np.union1d(steps, watched), divergence.usual_size(model)

    def train(run: SingleRun) -> dict[str, Any]:
        history, E_tr, suspect = _follow(begin(model, run), model, run, marks, usual)
        E_g = generalisation_error(model, history)
        measured = np.searchsorted(marks, steps)
        history = Overlaps(*(part[measured] for part in history))
        ordered = matched(model, history) if options.match else history
        result = {"E_g": E_g[measured], "suspect": suspect, **ordered._asdict()}
        if model.restricted:
            result["E_tr"] = E_tr[measured]
        if model.local:
            result["eta"] = local_rates(model, history, E_g[measured])
        if options.level:
            seen = E_g[np.searchsorted(marks, watched)]
            result["length"] = _last_fall(watched / options.N, seen, options.level)
        return result

    runs = run_all(train, options, threads)
    result = xr.Dataset(
        errors(model, runs["E_g"], "run", "t")
        | Overlaps(runs["Q"], runs["R"], runs["w"]).variables("run", "t"),
        coords={"run": np.arange(options.runs), "t": list(options.t)},
        attrs={"N": options.N, "inputs": options.inputs},
    )
    result.update({name: (("run", "t"), runs[name]) for name in ("E_tr", "eta") if name in runs})
    if np.isfinite(runs["suspect"]).any():
        first = int(np.nanargmin(runs["suspect"]))
        message = divergence.suspicion(model, runs["suspect"][first], f"run {first}")
        warnings.warn(message, stacklevel=2)
    if options.level:
        result["plateau_length"] = "run", runs["length"]
        if missing := np.isnan(runs["length"]).sum():
            warnings.warn(
                f"in {missing} of {options.runs} runs at N = {options.N}, E_g has not fallen "
                f"through {options.level:g} by t = {options.t[-1]:g}: they have no plateau_length",
                stacklevel=2,
            )
    return result


def _follow(
    student: Student, model: Committee, run: SingleRun, marks: Indices, usual: float
) -> tuple[Overlaps, Array, float]:
    """Return the overlaps and a restricted set's E_tr at the marks, and a time or NaN.

    That is when the student first was suspiciously large, if it ends so.
    """
    N, done, suspect, snapshots = run.options.N, 0, math.nan, []
    who, E_tr, timeline = f"run {run.number}", [], model.timeline
    for mark in marks.tolist():
        while done < mark:
            run.reach(done)
            piece = next(pieces(timeline, range(done, min(mark, done + student.longest)), N))
            factor = divergence.SUSPECT if math.isnan(suspect) else divergence.LOST
            passed = student.advance(piece, factor * usual)
            if passed < 0:
                raise divergence.no_rate((-passed - 1) / N, who)
            if passed and factor == divergence.LOST:
                raise divergence.failure(model, passed / N, who)
            suspect, done = (passed / N, passed) if passed else (suspect, piece.stop)
        snapshots.append(student.snapshot())
        if model.restricted and isinstance(student, Examined):
            E_tr.append(student.training_error())
    with np.errstate(all="ignore"):
        history = student.overlaps(*map(np.array, zip(*snapshots, strict=True)))
        growth = divergence.size(history.Q[-1], history.w[-1]) / usual
    if not growth <= divergence.LOST:
        raise divergence.failure(model, done / N, who)
    if growth <= divergence.SUSPECT:
        return history, np.array(E_tr), math.nan
    return history, np.array(E_tr), done / N if math.isnan(suspect) else suspect


def _last_fall(t: Array, E_g: Array, level: float) -> float:
    """Return when E_g last falls through the level; NaN if it ends above, or never was."""
    above = np.flatnonzero(E_g > level)
    if not above.size or above[-1] == len(t) - 1:
        return math.nan
    i = above[-1]
    return t[i] + (t[i + 1] - t[i]) * (E_g[i] - level) / (E_g[i] - E_g[i + 1])
