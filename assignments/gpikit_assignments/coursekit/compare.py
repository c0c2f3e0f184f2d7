"""The one comparison of an outcome with a case. It looks at type, then shape, then value."""

from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from .cases import Acceptance, Case, Property, Refusal, Rounds, Shape
from .outcome import Outcome


class Flaw(Enum):
    ENDING = auto()  # it did not return, or did not refuse
    CHANGED = auto()  # an argument
    TYPE = auto()
    SHAPE = auto()
    VALUE = auto()
    ROUNDS = auto()
    PROPERTY = auto()
    FORGOTTEN = auto()  # the value was too large to keep


class Fault(NamedTuple):
    kind: Flaw
    part: str = ""
    expected: Any = None
    actual: Any = None
    round: int = 0  # the first that differs, from 0
    in_round: "Fault | None" = None  # nothing, if one history only goes on for longer


def find_fault(case: Case, outcome: Outcome) -> Fault | None:
    fault = None
    if isinstance(case.expected, Refusal):
        if not outcome.refused:
            fault = Fault(Flaw.ENDING)
    elif not outcome.returned:
        fault = Fault(Flaw.ENDING)
    elif isinstance(case.expected, Acceptance):
        lazy = case.expected.worked and is_plain(outcome.value, case)
        fault = Fault(Flaw.PROPERTY, expected="No answer is worked out for it.") if lazy else None
    else:
        part = case.name if case.arguments is None else "the result"
        fault = difference(case.expected, outcome.value, case.tolerance, part)
    return fault or (Fault(Flaw.CHANGED) if outcome.changed >= 0 else None)


def is_argument(value: Any, case: Case) -> bool:
    given = (case.arguments or {}).values()
    return any(np.array_equal(value, each) for each in given if not isinstance(each, str))


def is_plain(value: Any, case: Case) -> bool:
    """Made only of arguments, and of arrays that hold one number throughout."""
    if isinstance(value, list) and not all(map(np.isscalar, value)):
        return all(is_plain(part, case) for part in value)
    if (numbers := as_numbers(value)) is None or not numbers.size:
        return True
    return bool((numbers == numbers.flat[0]).all()) or is_argument(numbers, case)


def difference(expected: Any, actual: Any, tolerance: float, part: str) -> Fault | None:
    if isinstance(expected, Acceptance):
        return None
    if isinstance(expected, Property):
        if fault := difference(expected.form, actual, tolerance, part):
            return fault
        objection = expected.objection(*map(as_numbers, actual))
        return Fault(Flaw.PROPERTY, part, objection) if objection else None
    if isinstance(expected, dict):
        return _parts_difference(expected, actual, tolerance, part)
    if isinstance(expected, Rounds):
        return _rounds_difference(expected, actual, tolerance, part)
    numbers = as_numbers(actual)
    if numbers is None:
        return Fault(Flaw.TYPE, part, expected, actual)
    if isinstance(expected, Shape):
        if numbers.ndim != len(expected.shape) or any(
            want not in (-1, have) for want, have in zip(expected.shape, numbers.shape, strict=True)
        ):
            return Fault(Flaw.SHAPE, part, expected, numbers)
        return None if np.isfinite(numbers).all() else Fault(Flaw.TYPE, part, expected, numbers)
    if numbers.shape != expected.shape:
        return Fault(Flaw.SHAPE, part, expected, numbers)
    return (
        None if agree(expected, numbers, tolerance) else Fault(Flaw.VALUE, part, expected, numbers)
    )


def agree(expected: np.ndarray, actual: np.ndarray, tolerance: float) -> bool:
    close = (
        expected == actual if expected.dtype.kind == "i" else abs(expected - actual) <= tolerance
    )
    return bool(np.count_nonzero(close) == expected.size)


def as_numbers(value: Any) -> np.ndarray | None:
    if isinstance(value, np.ndarray):
        return value
    try:
        array = np.array(value)
    except ValueError:  # ragged
        return None
    return array if array.dtype.kind in "if" else None


def as_list(value: Any) -> list[Any] | None:
    if isinstance(value, np.ndarray) and value.ndim:
        return list(value)
    return value if isinstance(value, list) else None


def _parts_difference(
    expected: dict[str, Any], actual: Any, tolerance: float, part: str
) -> Fault | None:
    parts = as_list(actual)
    if parts is None or len(parts) != len(expected):
        return Fault(Flaw.TYPE, part, expected, actual)
    faults = [
        fault
        for (name, want), have in zip(expected.items(), parts, strict=True)
        if (fault := difference(want, have, tolerance, name))
    ]
    # The first round that differs explains a wrong final answer better than that answer does.
    order = {Flaw.TYPE: 0, Flaw.SHAPE: 1, Flaw.ROUNDS: 2}
    return min(faults, key=lambda fault: order.get(fault.kind, 3), default=None)


def _rounds_difference(expected: Rounds, actual: Any, tolerance: float, part: str) -> Fault | None:
    rounds = as_list(actual)
    if rounds is None:
        return Fault(Flaw.TYPE, part, expected, actual)
    if _same_columns(expected, rounds, tolerance):
        return None
    for index, entry in enumerate(rounds[: len(expected)]):
        label = f"round {index + 1} of {part}"
        if fault := _parts_difference(expected.at(index), entry, tolerance, label):
            if fault.kind is Flaw.VALUE:
                return Fault(Flaw.ROUNDS, part, expected, rounds, index, fault)
            return fault if fault.part == label else fault._replace(part=f"{fault.part} in {label}")
    return Fault(Flaw.ROUNDS, part, expected, rounds, min(len(rounds), len(expected)))


def _same_columns(expected: Rounds, rounds: list[Any], tolerance: float) -> bool:
    """All rounds at once, which is many times quicker than one by one."""
    width = len(expected.columns)
    if len(rounds) != len(expected) or any(len(as_list(r) or ()) != width for r in rounds):
        return False
    columns = zip(expected.columns.values(), zip(*rounds, strict=True), strict=True)
    return not any(difference(want, have, tolerance, "") for want, have in columns)
