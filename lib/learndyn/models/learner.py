"""`Learner`: trained vectors and scalars that descend any loss of the fields."""

import keyword
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from learndyn.exceptions import Conflict, InputError, Key
from learndyn.models.base import ByForm, Whole, as_list, from_array
from learndyn.models.field_model import PHASE_KEYS, FieldModel
from learndyn.models.functions import formula as formulas
from learndyn.models.functions.function import Function, functions
from learndyn.models.input_checks import changed, check_field
from learndyn.models.layers import FIELD, parse_field
from learndyn.models.limits import MOST_UNITS
from learndyn.models.matrices import Entry
from learndyn.models.mixture import Tokens

ARRAYS = "x", "w", "Q", "R", "y", "label"
"""What a function may read. A loss is differentiated in the first four."""
SIZES = {"x": "K", "y": "M", "Q": "KK", "R": "KM"}
TAKEN = re.compile(
    r"(E_(g|p|tr|cluster)|Q|R|w|eta|t|time|run|diverged|plateau_length|student|other|teacher|"
    r"cluster|scalar|formula|file|function|inputs|parameters)|.*_(std|error|median|q25|q75).*"
)
"""Matches the names that results and figures already use."""


class FieldFunction(Function):
    """Your function of the fields `x1`, `y1`, ..., the scalars `w1`, ..., `Q[i,k]`, `R[i,n]` and
    `label`. In Python it takes any of the arrays `x`, `y`, `w`, `Q` and `R`, and `label`, by name.
    """

    takes = "x1", "y1", "w1", "Q[1,1]", "R[1,1]", "label"

    @classmethod
    def takes_in(cls, formula: str) -> tuple[str, ...]:
        used = [name for name in formulas.mentioned(formula) if FIELD.fullmatch(name)]
        used.sort(key=lambda name: (ARRAYS.index(name[0]), parse_field(name), name))
        return (*used, *{"label"} & formulas.mentioned(formula))

    @property
    def given(self) -> tuple[str, ...]:
        if self.formula is not None:
            return self.takes_in(self.formula)
        taken = self.signature()
        return tuple(name for name in ARRAYS if name in taken)

    @property
    def parsed(self) -> formulas.Formula:
        try:
            return super().parsed
        except InputError:  # fail again, with an example of each kind of name among those known
            formulas.parse(
                str(self.formula),
                tuple(dict.fromkeys([*self.takes, *self.given, *self.parameters])),
            )
            raise

    def parameter_names(self, arguments: Mapping[str, bool]) -> list[str]:
        names = [name for name in arguments if name not in self.given]
        for name in (name for name in names if arguments[name] and name not in self.parameters):
            cause = f"takes {name}, which is none of {', '.join(ARRAYS)}, and is not in parameters"
            raise Conflict(cause, "function")
        return names

    def reads(self, array: str) -> bool:
        return any(parse_field(name)[0] == array for name in self.given)


def _numbers_as_formulas(value: Any) -> Any:
    value = from_array(value)
    if isinstance(value, list | tuple):
        return [_numbers_as_formulas(item) for item in value]
    if isinstance(value, Mapping) and isinstance(value.get("formula"), list | tuple):
        raise InputError("should be a list of formulas, as in [{formula: x2}, {formula: -x1}]")
    return {"formula": value} if isinstance(value, str | int | float) else value


def _depth(value: Any) -> str:
    if not isinstance(value, list | tuple):
        return "<function>"
    return "<rows>" if value and isinstance(value[0], list | tuple) else "<row>"


Gradient = Annotated[
    Annotated[FieldFunction, Tag("<function>")]
    | Annotated[tuple[FieldFunction, ...], Tag("<row>")]
    | Annotated[tuple[tuple[FieldFunction, ...], ...], Tag("<rows>")],
    Discriminator(_depth),
    BeforeValidator(_numbers_as_formulas),
]


def _loss_form(value: Any) -> Any:
    if isinstance(value, str) and value.strip().lower() != "softmax":
        raise InputError(
            f"should be softmax, or a function such as {{formula: ...}}, not {value!r}"
        )
    return value


class Learner(FieldModel):
    """K vectors J and any scalars w that descend your loss of the fields x = J xi and y = B xi.

    One step is J_i <- (1 - gamma/N) J_i - (eta/N) d loss/dJ_i, which includes the loss's dependence
    on the overlaps Q and R, and w <- (1 - gamma_w/N) w - (eta_w/N) d loss/dw.
    """

    network = "learner"
    phase_keys: ClassVar[frozenset[str]] = PHASE_KEYS | {"gradient"}

    M: Annotated[Whole, Field(le=MOST_UNITS)]
    """The number of fixed vectors B; by default as many as other keys imply, which may be 0."""
    loss: Annotated[Literal["softmax"] | FieldFunction, ByForm, BeforeValidator(_loss_form)]
    """Your function, or `softmax`: ln sum_k exp(x_k) - x_label, with labels counted from 1."""
    gradient: Gradient | None = None
    """A rule in place of d loss/dx: formulas in a list of the shape of `x`, or a Python function
    that returns such an array. Then only J moves, and `loss` is only measured."""
    w0: Annotated[tuple[Entry, ...], BeforeValidator(lambda w: as_list(from_array(w)))] = ()
    """The trained scalars at t = 0, as a list."""
    tokens: Tokens | None = None
    """Several inputs in an example. The fields of token l are then `x[k,l]` and `y[n,l]`."""
    measure: dict[str, FieldFunction] = {}  # noqa: RUF012
    """More quantities by name, each the mean of a function with the arguments of the loss."""

    drift: ClassVar[float] = 0.0
    eta_bias: ClassVar[float] = 0.0
    dropout: ClassVar[float] = 0.0
    bias0: ClassVar[float] = 0.0
    tasks: ClassVar[None] = None

    @classmethod
    def expand(cls, values: Any) -> Any:
        """Also infer K and M from the names in formulas, and K from the classes of a softmax."""
        if not isinstance(values := super().expand(values), dict):
            return values
        implied = {"M": 0}
        for _, function in functions([values.get(key) for key in ("loss", "gradient", "target")]):
            for name in FieldFunction.takes_in(str(dict(function).get("formula"))):
                letter, indices = parse_field(name)
                for size, index in zip(SIZES.get(letter, ""), indices, strict=False):
                    implied[size] = max(implied.get(size, 0), index)
        if str(values.get("loss")).strip().lower() == "softmax":
            clusters = values["mixture"].components(1) if values.get("mixture") else ()
            clusters = values["dataset"].components if values.get("dataset") else clusters
            if labels := {each.label for each in clusters} - {None}:
                implied["K"] = max(len(labels), min(int(max(labels)), MOST_UNITS))
        return implied | values

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.check_vectors()
        self._check_gradient()
        for place, function in self.functions():
            self._check_reads(function, *place)
        for name in self.measure:
            if not (name.isascii() and name.isidentifier()):
                raise InputError(
                    "a name has only the letters a to z, digits and _", "measure", name
                )
            taken = TAKEN.fullmatch(name) or (name == "E_class" and self.loss == "softmax")
            if taken or name in formulas.RESERVED or keyword.iskeyword(name):
                raise InputError("this name is taken: use another", "measure", name)
        if self.loss == "softmax":
            self._check_softmax()
        elif not any(function.reads("label") for _, function in self.functions()):
            for key in changed(self, "target", "label_noise"):
                raise Conflict("has no effect, since no function reads the label", key)
        for key in changed(self, "eta_w", "gamma_w") if not self.w0 else ():
            raise Conflict("needs trained scalars, which start at the list w0", key)
        return self.check_phases()

    def _check_gradient(self) -> None:
        if self.gradient is None:
            return
        for key in changed(self, "eta_w", "gamma_w"):
            raise Conflict("cannot be combined with gradient, which moves only J", key)
        parts, K, L = self.gradient_parts, self.K, self.token_count
        if len(parts) == 1 and parts[0][1].formula is None:
            return
        rows = [as_list(row) for row in as_list(self.gradient)]
        if [len(row) for row in rows] != [L] * K:
            shape = f"K = {K} lists of {L} formulas" if L > 1 else f"a list of K = {K} formulas"
            raise Conflict(f"should be {shape}, one for each field x", "gradient")
        for place, _ in (part for part in parts if part[1].formula is None):
            raise InputError(
                "should be a formula. One Python function gives the whole array", *place
            )

    def _check_reads(self, function: FieldFunction, *key: str | int) -> None:
        key = (*key, "function" if function.formula is None else "formula")
        for name in function.given:
            if name == "label":
                if not (self.target or self.cluster_labels):
                    raise Conflict("uses label, which needs target, or labels for clusters", *key)
            elif function.formula is not None:
                check_field(self, name, *key)
            elif (name in "yR" and not self.M) or (name == "w" and not self.w0):
                raise Conflict(
                    f"takes {name}, but {'w0 is empty' if name == 'w' else 'M = 0'}", *key
                )

    def _check_softmax(self) -> None:
        for key in changed(self, "label_noise", "tokens"):
            raise Conflict("cannot be combined with the loss softmax", key)
        if not (self.target or self.cluster_labels):
            raise Conflict("softmax needs labels: those of clusters, or a target", "loss")
        for label in self.cluster_labels:
            if label not in range(1, self.K + 1):
                cause = f"has {label:g}, but the classes of softmax are 1 to K = {self.K}"
                raise Conflict(cause, "mixture" if self.mixture else "dataset", "labels")

    @property
    def gradient_parts(self) -> list[tuple[Key, FieldFunction]]:
        """The Python function of `gradient`, or its formulas in the order of x, with their keys."""
        return list(functions(self.gradient, "gradient"))

    def functions(self) -> Iterator[tuple[Key, FieldFunction]]:
        """Yield the key and the value of the loss, the gradient's parts and the measures."""
        yield from functions(self.loss, "loss")
        yield from self.gradient_parts
        yield from ((("measure", name), function) for name, function in self.measure.items())

    @property
    def first_w(self) -> tuple[float, ...]:
        return self.w0

    @property
    def may_classify(self) -> bool:
        return self.loss == "softmax"
