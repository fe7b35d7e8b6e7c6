"""What every simulator of a committee does around its steps: watch, measure and collect."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
import xarray as xr

from learndyn.models.committee import Committee
from learndyn.models.committee_options import CommitteeSimulationOptions
from learndyn.notices import EARLIEST
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee import divergence, errors
from learndyn.numerics.committee.errors import History
from learndyn.numerics.committee.matching import matched
from learndyn.numerics.committee.overlaps import Overlaps, joined
from learndyn.numerics.timeline import Piece
from learndyn.simulators.committee.course import Course, Stage, part_of
from learndyn.simulators.committee.lesson import Fields, blame
from learndyn.simulators.committee.measuring import (
    CHUNK,
    Measured,
    check_averages,
    generalisation_error,
    measure,
)
from learndyn.simulators.ensemble import SingleRun, run_all


class Student(Protocol):
    """One run in progress."""

    longest: int
    """The most updates to take between returns to Python."""
    fields: Fields
    """Of the last example."""

    def advance(self, stage: Stage, piece: Piece, bound: float) -> int:
        """Take the updates of a piece. Return 0, or the one that took it past the bound.

        Minus its number means that one met a NaN, or had no locally optimal rate.
        """

    def snapshot(self, stage: Stage) -> tuple[Array, ...]:
        """Return a copy of what `overlaps` needs."""

    def overlaps(self, *snapshots: Array) -> tuple[Overlaps, Array | None]:
        """Turn stacked snapshots into overlaps and, unless inputs are white, the covariances."""


class Examined(Student, Protocol):
    """A student that can learn from a restricted set."""

    def training_error(self, stage: Stage) -> float:
        """Return E_tr now."""


class Mark(NamedTuple):
    """A moment at which to look at the student."""

    update: int
    t: float
    shown: bool
    """Whether it is one of the result's times, or only watched for the plateau's end."""


def _marks(course: Course, options: CommitteeSimulationOptions) -> list[Mark]:
    """The plateau's end is looked for at each whole t, whatever the times that are measured."""
    marks = [Mark(course.updates(t), t, True) for t in options.t]
    if options.level:
        last = marks[-1].update
        whole = range(math.ceil(last / course.pace))
        watched = range(last) if course.pace <= 1 else map(course.updates, whole)
        marks += [Mark(update, update / course.pace, False) for update in {*watched, last}]
    return sorted(marks)


def simulate(
    begin: Callable[[Course, SingleRun], Student],
    model: Committee,
    options: CommitteeSimulationOptions,
    threads: int,
) -> xr.Dataset:
    """Train a student from ``begin`` for each run."""
    course = Course(model, options.N, options.t[-1])
    check_averages(course)
    marks = _marks(course, options)
    shown = np.array([mark.shown for mark in marks])

    def train(run: SingleRun) -> dict[str, Any]:
        trainer = _Trainer(begin(course, run), course, run)
        history = trainer.follow(marks)
        found, measured = _measured(course, history.at(shown), options.match)
        result: dict[str, Any] = {"suspect": trainer.suspect, "shortfall": measured.shortfall}
        if model.restricted:
            found["E_tr"] = np.array(trainer.E_tr)
            del found["E_tr_error"]
        if options.level:
            watched = history.at(~shown)
            E_g = generalisation_error(course, watched, measured.rule)
            result["length"] = _last_fall(watched.t, E_g, options.level)
        return result | found

    runs = run_all(train, options, threads)
    result = _collected(model, options, runs)
    if shortfall := max(runs["shortfall"]):
        warnings.warn(str(shortfall), stacklevel=2)
    if np.isfinite(runs["suspect"]).any():
        first = int(np.nanargmin(runs["suspect"]))
        number = options.run_numbers[first]
        message = divergence.suspicion(model, runs["suspect"][first], f"run {number}")
        result.attrs[EARLIEST] = [runs["suspect"][first], number, message]
    if options.level:
        result["plateau_length"] = "run", runs["length"]
    return result


def _measured(course: Course, history: History, match: bool) -> tuple[dict[str, Array], Measured]:
    """Return the variables of one run."""
    measured = measure(course, history)
    state = matched(course.model, history.overlaps) if match else history.overlaps
    found = measured.variables | state._asdict()
    if any(stage.model.local for stage in course.stages):
        found["eta"] = errors.rates(course.model, history, measured.resolved)
    return found, measured


def _collected(
    model: Committee, options: CommitteeSimulationOptions, runs: dict[str, Array]
) -> xr.Dataset:
    states = Overlaps(*(runs[name] for name in Overlaps._fields))
    measured = {name: values for name, values in runs.items() if name.startswith(("E_", "eta"))}
    return xr.Dataset(
        errors.variables(measured, "run", "t") | states.variables(model, "run", "t"),
        coords={"run": np.arange(options.runs), "t": list(options.t)},
        attrs={"N": options.N, "inputs": options.inputs},
    )


class _Trainer:
    """Takes one student through its updates, and ends the run if it diverges."""

    def __init__(self, student: Student, course: Course, run: SingleRun) -> None:
        self._student, self._course, self._run = student, course, run
        self._done, self._who = 0, f"run {run.number}"
        self._pieces = course.pieces(course.updates(run.options.t[-1]))
        self._ahead: tuple[Stage, Piece] | None = None
        self.E_tr: list[float] = []
        """Of a restricted set, at the times that are shown."""
        self.suspect = math.nan
        """When the student first was suspiciously large, if it ends so."""

    def follow(self, marks: Sequence[Mark]) -> History:
        """Return the student at the marks."""
        course, student, snapshots, parts = self._course, self._student, [], []
        for mark in marks:
            self._train_until(mark.update)
            stage = course.at(mark.t)
            snapshots.append(student.snapshot(stage))
            if course.model.restricted and mark.shown:
                self.E_tr.append(cast(Examined, student).training_error(stage))
            if mark is marks[-1] or len(snapshots) * course.size > CHUNK:
                parts.append(self._states(snapshots))
                snapshots = []
        Q, R, w, bias, C = map(np.concatenate, zip(*parts, strict=True))
        with np.errstate(all="ignore"):
            growth, now = divergence.size(Q[-1], w[-1]) / course.usual, self._done / course.pace
        if not growth <= divergence.LOST:
            raise divergence.failure(course.model, now, self._who)
        self.suspect = np.fmin(self.suspect, now) if growth > divergence.SUSPECT else math.nan
        state = Overlaps(Q, R, w if course.model.separate else w[:, 0], bias)
        return History(np.array([mark.t for mark in marks]), state, C)

    def _states(self, snapshots: list[tuple[Array, ...]]) -> tuple[Array, ...]:
        with np.errstate(all="ignore"):
            state, C = self._student.overlaps(*map(np.array, zip(*snapshots, strict=True)))
        return *state, joined(state.Q, state.R, self._course.T) if C is None else C

    def _train_until(self, goal: int) -> None:
        course, student, pace = self._course, self._student, self._course.pace
        while self._done < goal:
            self._run.reach(round(self._done / pace * course.N))
            if self._ahead is None or self._done == self._ahead[1].stop:
                self._ahead = next(self._pieces)
            stage, whole = self._ahead
            piece = part_of(whole, self._done, min(goal, self._done + student.longest))
            grown = not math.isnan(self.suspect)
            bound = course.usual * (divergence.LOST if grown else divergence.SUSPECT)
            ended = student.advance(stage, piece, bound)
            if ended < 0:
                raise self._failure(stage, (-ended - 1) / pace)
            if ended and grown:
                raise divergence.failure(course.model, ended / pace, self._who)
            if ended:
                self.suspect = ended / pace
            self._done = ended or piece.stop

    def _failure(self, stage: Stage, t: float) -> Exception:
        """Return the reason for which an update could not be taken."""
        if stage.model.local:
            return divergence.no_rate(t, self._who)
        with np.errstate(all="ignore"):
            Q, _, w, *_ = self._states([self._student.snapshot(stage)])
            growth = divergence.size(Q[0], w[0]) / self._course.usual
            blame(stage.layers, self._student.fields, not growth <= divergence.SUSPECT)
        return divergence.failure(self._course.model, t, self._who)


def _last_fall(t: Array, E_g: Array, level: float) -> float:
    """Return when E_g last falls through the level; NaN if it ends above, or never was."""
    above = np.flatnonzero(E_g > level)
    if not above.size or above[-1] == len(t) - 1:
        return math.nan
    i = above[-1]
    return t[i] + (t[i + 1] - t[i]) * (E_g[i] - level) / (E_g[i] - E_g[i + 1])
