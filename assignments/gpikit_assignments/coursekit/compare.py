"""The one comparison of an outcome with a case. It looks at type, then shape, then value."""

import copy
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from .cases import (
    Acceptance,
    Asserted,
    Case,
    Chances,
    Judged,
    Kind,
    Labelled,
    Near,
    Parts,
    Refusal,
    Rounds,
    Shape,
    Within,
)
from .chance import objection_to_draws
from .outcome import Foreign, Outcome, defined_by, printable

ROUNDING = 1e-9  # by which a float may miss the whole number that it stands for
KINDS: dict[str, Any] = {"a string": str, "a dict": dict, "a list": list | tuple | np.ndarray}
UNCHECKABLE = "It does not have the form that is asked for."


class Flaw(Enum):
    """The way in which an outcome is not as expected."""

    ENDING = auto()  # it did not return, or did not refuse
    CHANGED = auto()  # an argument
    TYPE = auto()
    SHAPE = auto()
    VALUE = auto()  # of an array
    UNEQUAL = auto()  # a string, None or a huge integer
    ROUNDS = auto()
    PROPERTY = auto()
    FORGOTTEN = auto()  # the value was too large to keep


class Mismatch(NamedTuple):
    """How an outcome differs from what its case expects, and in which `part` of it."""

    kind: Flaw
    part: str = ""
    expected: Any = None
    actual: Any = None
    round: int = 0  # the first that differs, from 0
    in_round: "Mismatch | None" = None  # nothing, if one history only goes on for longer


def find_mismatch(case: Case, outcome: Outcome) -> Mismatch | None:
    """Return what is wrong with this outcome, if anything is."""
    mismatch = None
    if isinstance(case.expected, Refusal):
        if not outcome.refused:
            mismatch = Mismatch(Flaw.ENDING)
    elif not outcome.returned:
        mismatch = Mismatch(Flaw.ENDING)
    elif isinstance(case.expected, Asserted):
        mismatch = _failure_of_a_test(case.expected, outcome.value)
    elif isinstance(case.expected, Acceptance):
        if case.expected.worked and is_plain(outcome.value, case):
            mismatch = Mismatch(Flaw.PROPERTY, expected="No answer is worked out for it.")
    else:
        part = case.name if case.arguments is None else "the result"
        mismatch = difference(case.expected, outcome.value, case.tolerance, part)
    if mismatch is None and outcome.changed >= 0:
        return Mismatch(Flaw.CHANGED)
    return mismatch


def _failure_of_a_test(test: Asserted, result: Any) -> Mismatch | None:
    if not isinstance(result, float):
        return None if result is None else Mismatch(Flaw.PROPERTY, expected=str(result))
    if not test.points or result >= test.points - ROUNDING:
        return None
    earned = share_earned(test, result) * test.points
    return Mismatch(Flaw.PROPERTY, expected=f"It gives you {earned:.3g} of its {test.points:.3g}.")


def share_earned(test: Asserted, result: Any) -> float:
    """Return the share of its points that a test gives by returning a number."""
    if not test.points or not isinstance(result, float) or not result > 0:
        return 0.0
    return min(1.0, result / test.points)


def is_argument(value: Any, case: Case) -> bool:
    """Return whether these numbers are one of the case's arguments."""
    numbers = as_numbers(value)
    for argument in case.values or []:
        given = as_numbers(argument)
        if numbers is not None and given is not None and np.array_equal(numbers, given):
            return True
    return False


def is_plain(value: Any, case: Case) -> bool:
    """Return whether it is made only of arguments, and of arrays of one number throughout."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        if not all(map(np.isscalar, value)):
            return all(is_plain(part, case) for part in value)
        if any(isinstance(part, str) for part in value):
            return len(set(value)) < 2
    numbers = as_numbers(value)
    if numbers is None or not numbers.size:
        return True
    return bool((numbers == numbers.flat[0]).all()) or is_argument(numbers, case)


def difference(expected: Any, actual: Any, tolerance: float, part: str) -> Mismatch | None:
    """Return how a value differs from what is expected. `part` is what to call it."""
    if isinstance(expected, Labelled):
        return _labelled_difference(expected, actual, tolerance, part)
    if isinstance(actual, Labelled):
        actual = actual.values
    if isinstance(expected, Near):
        return _relative_difference(expected, actual, tolerance, part)
    if isinstance(expected, Within):
        return _estimates_difference(expected, actual, tolerance, part)
    if isinstance(expected, Chances):
        objection = objection_to_draws(actual, expected)
        return Mismatch(Flaw.PROPERTY, expected=objection) if objection else None
    if isinstance(expected, np.ndarray | Shape):
        return _numbers_difference(expected, actual, tolerance, part)
    if isinstance(expected, Acceptance):
        return None
    if isinstance(expected, Parts):
        return _parts_difference(expected, actual, tolerance, part)
    if isinstance(expected, Rounds):
        return _rounds_difference(expected, actual, tolerance, part)
    if isinstance(expected, Judged):
        return difference(expected.form, actual, tolerance, part) or _objected(expected, actual)
    if isinstance(expected, Kind):
        if _is_of_kind(actual, expected):
            return None
        return Mismatch(Flaw.TYPE, part, expected, actual)
    if isinstance(expected, dict):
        return _entries_difference(expected, actual, tolerance, part)
    if isinstance(expected, list | tuple):
        return _items_difference(expected, actual, tolerance, part)
    return _scalar_difference(expected, actual, part)


def _labelled_difference(
    expected: Labelled, actual: Any, tolerance: float, part: str
) -> Mismatch | None:
    """Compare each value with the one that has its labels. Values without labels go by place."""
    if not isinstance(actual, Labelled) or len(actual.axes) != len(expected.axes):
        return difference(expected.values, actual, tolerance, part)
    values = actual.values
    for axis, (wanted, found) in enumerate(zip(expected.axes, actual.axes, strict=True)):
        has_no_labels = found == list(range(len(wanted)))  # as pandas numbers them by itself
        if found == wanted or has_no_labels:
            continue
        if not _may_be_reordered(wanted, found):
            what = "columns" if axis else "labels"
            sentence = f"The {what} of {part} should be {wanted!r:.100}, not {found!r:.100}."
            return Mismatch(Flaw.PROPERTY, expected=printable(sentence))
        place_of = {label: place for place, label in enumerate(found)}
        values = _taken(values, [place_of[label] for label in wanted], axis)
    return difference(expected.values, values, tolerance, part)


def _may_be_reordered(wanted: Sequence[Any], found: Sequence[Any]) -> bool:
    """Return whether only the order differs, and the expected one is just that of the labels."""
    try:
        return len(set(wanted)) == len(wanted) and sorted(found) == wanted
    except TypeError:  # they have no order
        return False


def _taken(values: Any, places: list[int], axis: int) -> Any:
    """Return the rows or the columns at these places, or None if the values do not have them."""
    try:
        if isinstance(values, np.ndarray):
            return values.take(places, axis)
        if axis:
            return [[row[place] for place in places] for row in values]
        return [values[place] for place in places]
    except (LookupError, TypeError, ValueError):
        return None


def _relative_difference(
    expected: Near, actual: Any, tolerance: float, part: str
) -> Mismatch | None:
    mismatch = _numbers_difference(expected.values, actual, 0, part)
    if mismatch and mismatch.kind is Flaw.VALUE:
        sizes = np.nan_to_num(np.abs(expected.values), nan=0, posinf=0)
        allowed = np.where(sizes > 0, expected.share * sizes, tolerance)
        if (errors_in(expected.values, mismatch.actual) <= allowed).all():
            return None
    return mismatch


def _estimates_difference(
    expected: Within, actual: Any, tolerance: float, part: str
) -> Mismatch | None:
    mismatch = _numbers_difference(expected.values, actual, 0, part)
    if not mismatch or mismatch.kind is not Flaw.VALUE:
        return mismatch
    excess = errors_in(expected.values, mismatch.actual) - expected.margins - tolerance
    if (excess <= 0).all():
        return None
    worst = np.unravel_index(np.nan_to_num(excess, nan=np.inf).argmax(), excess.shape)
    where = f"{part}{list(map(int, worst)) or ''}"
    due = f"{expected.values[worst]:.4g}, give or take {expected.margins[worst]:.2g}"
    sentence = f"A right estimate of {where} is {due}. Yours is {mismatch.actual[worst]:.4g}."
    return Mismatch(Flaw.PROPERTY, expected=sentence)


def without_labels(value: Any) -> Any:
    """Return a result with only the values of each Series or table in it."""
    if isinstance(value, Labelled):
        return value.values
    if isinstance(value, dict):
        return {key: without_labels(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(without_labels, value))
    return value


def _scalar_difference(expected: Any, actual: Any, part: str) -> Mismatch | None:
    """Compare with a string, None or an integer that is too large for an array."""
    if isinstance(actual, np.ndarray) and not actual.ndim:
        actual = actual.item()
    wanted = (int, float) if isinstance(expected, int) else type(expected)
    if not isinstance(actual, wanted):
        return Mismatch(Flaw.TYPE, part, expected, actual)
    return None if actual == expected else Mismatch(Flaw.UNEQUAL, part, expected, actual)


def agree(expected: np.ndarray, actual: np.ndarray, tolerance: float) -> bool:
    """Return whether two arrays of one shape count as the same."""
    if np.count_nonzero(expected == actual) == expected.size:
        return True
    if expected.dtype.kind != "f":
        if actual.dtype.kind != "f":
            return False
        tolerance = ROUNDING
    return bool(np.count_nonzero(errors_in(expected, actual) <= tolerance) == expected.size)


def errors_in(expected: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """Return how far each entry is off. An infinity or a NaN that is expected is not off at all."""
    errors = np.zeros(expected.shape)
    differs = (expected != actual) & ~(np.isnan(expected) & np.isnan(actual))
    np.subtract(expected, actual, out=errors, where=differs, dtype=float)
    return np.abs(errors)


def as_numbers(value: Any) -> np.ndarray | None:
    """Return the value as an array of integers or of floats, if it is one."""
    try:
        array = value if isinstance(value, np.ndarray) else np.array(value)
        if array.dtype.kind in "if":
            return array
        if array.dtype.kind == "b":
            return array.astype(np.int64)
        if array.dtype.kind in "uO":  # it may have an integer of over 63 bits
            if all(isinstance(item, int | float) for item in array.ravel().tolist()):
                return array.astype(float)
    except (ValueError, OverflowError):  # it is ragged, or too large even for a float
        pass
    return None


def as_list(value: Any) -> list[Any] | None:
    """Return the items of a list, a tuple or an array."""
    if isinstance(value, Labelled):
        value = value.values
    if isinstance(value, list):
        return value
    if isinstance(value, tuple) or (isinstance(value, np.ndarray) and value.ndim):
        return list(value)
    return None


def _numbers_difference(
    expected: np.ndarray | Shape, actual: Any, tolerance: float, part: str
) -> Mismatch | None:
    numbers = as_numbers(actual)
    if numbers is None:
        return Mismatch(Flaw.TYPE, part, expected, actual)
    if isinstance(expected, Shape):
        if not _has_shape(numbers, expected):
            return Mismatch(Flaw.SHAPE, part, expected, numbers)
        return None if np.isfinite(numbers).all() else Mismatch(Flaw.TYPE, part, expected, numbers)
    if numbers.shape != expected.shape:
        return Mismatch(Flaw.SHAPE, part, expected, numbers)
    if agree(expected, numbers, tolerance):
        return None
    return Mismatch(Flaw.VALUE, part, expected, numbers)


def _has_shape(numbers: np.ndarray, shape: Shape) -> bool:
    if numbers.ndim != len(shape.shape):
        return False
    lengths = zip(shape.shape, numbers.shape, strict=True)
    return all(wanted in (-1, found) for wanted, found in lengths)


def _is_of_kind(value: Any, kind: Kind) -> bool:
    if not isinstance(value, KINDS[kind.noun]):
        return False
    return not kind.choices or value in kind.choices


def _objected(judged: Judged, actual: Any) -> Mismatch | None:
    objection = judged.objection
    if isinstance(objection, str):
        objection = defined_by(objection, "objection")
    if isinstance(actual, Foreign):
        return Mismatch(
            Flaw.PROPERTY, expected=f"It is {actual.description}, which is no plain data."
        )
    try:
        sentence = objection(copy.deepcopy(without_labels(actual)), copy.deepcopy(judged.expected))
    except Exception:
        # It was written for results of the right form, and a student's can be anything.
        sentence = UNCHECKABLE
    return None if sentence is None else Mismatch(Flaw.PROPERTY, expected=printable(str(sentence)))


def _parts_difference(expected: Parts, actual: Any, tolerance: float, part: str) -> Mismatch | None:
    parts = as_list(actual)
    if parts is None or len(parts) != len(expected):
        return Mismatch(Flaw.TYPE, part, expected, actual)
    mismatches = []
    for (name, want), have in zip(expected.items(), parts, strict=True):
        mismatch = difference(want, have, tolerance, name)
        if mismatch:
            mismatches.append(mismatch)
    # The first round that differs explains a wrong final answer better than that answer does.
    order = {Flaw.TYPE: 0, Flaw.SHAPE: 1, Flaw.ROUNDS: 2}
    return min(mismatches, key=lambda mismatch: order.get(mismatch.kind, 3), default=None)


def _items_difference(
    expected: Sequence[Any], actual: Any, tolerance: float, part: str
) -> Mismatch | None:
    items = as_list(actual)
    if items is None or len(items) != len(expected):
        return Mismatch(Flaw.TYPE, part, expected, actual)
    for index, (want, have) in enumerate(zip(expected, items, strict=True)):
        mismatch = difference(want, have, tolerance, f"{part}[{index}]")
        if mismatch:
            return mismatch
    return None


def _entries_difference(
    expected: dict[Any, Any], actual: Any, tolerance: float, part: str
) -> Mismatch | None:
    if not isinstance(actual, dict):
        return Mismatch(Flaw.TYPE, part, expected, actual)
    for key in [*expected, *actual]:
        if key not in actual or key not in expected:
            what = "is missing from" if key in expected else "does not belong in"
            return Mismatch(
                Flaw.PROPERTY, expected=printable(f"The key {key!r:.60} {what} {part}.")
            )
    for key, want in expected.items():
        mismatch = difference(want, actual[key], tolerance, f"{part}[{key!r}]")
        if mismatch:
            return mismatch
    return None


def _rounds_difference(
    expected: Rounds, actual: Any, tolerance: float, part: str
) -> Mismatch | None:
    rounds = as_list(actual)
    if rounds is None:
        return Mismatch(Flaw.TYPE, part, expected, actual)
    if _same_columns(expected, rounds, tolerance):
        return None
    for index, entry in enumerate(rounds[: len(expected)]):
        label = f"round {index + 1} of {part}"
        mismatch = _parts_difference(expected.at(index), entry, tolerance, label)
        if not mismatch:
            continue
        if mismatch.kind is Flaw.VALUE:
            return Mismatch(Flaw.ROUNDS, part, expected, rounds, round=index, in_round=mismatch)
        if mismatch.part == label:
            return mismatch
        return mismatch._replace(part=f"{mismatch.part} in {label}")
    return Mismatch(Flaw.ROUNDS, part, expected, rounds, min(len(rounds), len(expected)))


def _same_columns(expected: Rounds, rounds: list[Any], tolerance: float) -> bool:
    """Compare all rounds at once, which is many times quicker than one by one."""
    width = len(expected.columns)
    if len(rounds) != len(expected) or any(len(as_list(r) or ()) != width for r in rounds):
        return False
    columns = zip(expected.columns.values(), zip(*rounds, strict=True), strict=True)
    return not any(difference(want, have, tolerance, "") for want, have in columns)
