"""A fault in words: what failed, expected beside actual, and nothing that is a guess."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .cases import Case, Kind, Parts, Refusal, Rounds, Shape
from .compare import Flaw, Mismatch, as_list, as_numbers, errors_in
from .outcome import Ending, Foreign, Outcome, printable

SHOWN_INPUTS = 100  # numbers; larger inputs are known by their label alone
SHOWN_NUMBERS = 24
SHOWN_ENTRIES = 6
SHOWN_ROUNDS = 5


def describe(case: Case, outcome: Outcome, mismatch: Mismatch) -> str:
    if outcome.kind is Ending.MISSING:
        return f"{case.name} {outcome.message or 'is not defined'}."
    if outcome.error == "NotImplementedError":
        place = f"\n  at {outcome.where}" if outcome.where else ""
        return f"Not written yet: the call ends in NotImplementedError.{place}"
    lines = what_happened(case, outcome, mismatch)
    if outcome.changed >= 0 and case.arguments:
        name = dict(enumerate(case.arguments)).get(outcome.changed, "")
        lines.append(f"Your function changed its argument {name}.")
    if case.arguments and case.size <= SHOWN_INPUTS:
        lines.append("The arguments were:")
        lines += [f"  {argument}" for argument in arguments_of(case)]
    return "\n  ".join([f"Fails: {case.label}", *lines])


def arguments_of(case: Case) -> list[str]:
    """Return each argument as an assignment to its name."""
    return [f"{name} = {_argument(value)}" for name, value in (case.arguments or {}).items()]


def _argument(value: Any) -> str:
    return _in_full(np.asarray(value)) if isinstance(value, np.ndarray | float) else repr(value)


def _in_full(value: np.ndarray) -> str:
    """To 15 digits: enough for the smallest gap that is tested, without rounding's noise."""
    if value.ndim == 0:
        return str(float(f"{value:.15g}") if value.dtype.kind == "f" else value)
    return "[" + (",\n         " if value.ndim > 2 else ", ").join(map(_in_full, value)) + "]"


def what_happened(case: Case, outcome: Outcome, mismatch: Mismatch) -> list[str]:
    """Return lines that show what came back, beside what should have."""
    at = [f"at {outcome.where}"] if outcome.where else []
    wanted = "ValueError" if isinstance(case.expected, Refusal) else "no exception"
    match mismatch.kind:
        case Flaw.ENDING if outcome.stopped:
            last = [f"It had not got past {outcome.where}"] if outcome.timed_out and at else at
            return [f"Your code {outcome.message}.", *last]
        case Flaw.ENDING if outcome.returned:
            return _beside(wanted, "no exception")
        case Flaw.ENDING:
            return [*_beside(wanted, f"{outcome.error}: {outcome.message}"), *at]
        case Flaw.TYPE:
            yours = _kind_of(mismatch.actual) + " (is a `return` missing?)" * (
                mismatch.actual is None
            )
            if isinstance(mismatch.expected, Kind) and isinstance(mismatch.actual, str):
                yours = printable(repr(mismatch.actual))
            is_an_array = isinstance(mismatch.expected, np.ndarray)
            wanted = _kind_of(Shape(mismatch.expected.shape) if is_an_array else mismatch.expected)
            sides = _beside(wanted, yours)
            return [f"The type of {mismatch.part} is wrong.", *sides]
        case Flaw.SHAPE:
            shape = tuple(mismatch.expected.shape)
            turned = len(shape) > 1 and shape == mismatch.actual.shape[::-1]
            sides = _beside(_kind_of(Shape(shape)), _kind_of(Shape(mismatch.actual.shape)))
            return [
                f"The shape of {mismatch.part} is {'transposed' if turned else 'wrong'}.",
                *sides,
            ]
        case Flaw.VALUE:
            return _values(mismatch, case.letters)
        case Flaw.UNEQUAL:
            sides = _beside(printable(repr(mismatch.expected)), printable(repr(mismatch.actual)))
            return [f"{_capitalised(mismatch.part)} differs.", *sides]
        case Flaw.ROUNDS:
            return _rounds(mismatch, case.letters)
        case Flaw.PROPERTY:
            return [mismatch.expected]
    return []


def _beside(expected: str, yours: str) -> list[str]:
    return [f"expected  {expected}", f"yours     {yours}"]


def _kind_of(value: Any) -> str:
    if isinstance(value, Foreign):
        return value.description
    if isinstance(value, Kind):
        return f"one of {', '.join(map(repr, value.choices))}" if value.choices else value.noun
    if isinstance(value, Parts):
        return f"a tuple ({', '.join(value)})"
    if isinstance(value, dict):
        return "a dict"
    if isinstance(value, Rounds):
        return f"a list of ({', '.join(value.columns)}) tuples"
    if isinstance(value, list | tuple):
        numbers = as_numbers(value) is not None
        return f"a sequence of length {len(value)}" + ("" if numbers else ", not all numbers")
    if value is None:
        return "None"
    if isinstance(value, str):
        return "a string"
    if isinstance(value, int):
        return "one number"
    if not isinstance(value, Shape) and not np.isfinite(value).all():
        return "numbers that are not all finite"
    shape = tuple(value.shape) if isinstance(value, Shape) else np.shape(value)
    return f"numbers of shape {shape}".replace("-1", "n") if shape else "one number"


def _show(numbers: np.ndarray, letters: str = "") -> str:
    if numbers.ndim == 0:
        return f"{numbers.item():.10g}" if numbers.dtype.kind == "f" else str(numbers.item())
    if letters and numbers.ndim == 1 and np.isin(numbers, range(len(letters))).all():
        return " ".join(letters[int(index)] for index in numbers[:SHOWN_NUMBERS])
    most = max(1, SHOWN_NUMBERS * len(numbers) // max(1, numbers.size))
    return "[" + ", ".join([*map(_show, numbers[:most]), *["..."] * (len(numbers) > most)]) + "]"


def _capitalised(part: str) -> str:
    """Return a part's name as a sentence begins with it. A variable's name stays as it is."""
    return part[0].upper() + part[1:] if " " in part.partition("[")[0] else part


def _values(mismatch: Mismatch, letters: str) -> list[str]:
    expected, actual = mismatch.expected, mismatch.actual
    whole = expected.dtype.kind != "f"
    letters = letters if whole else ""
    if expected.dtype.kind == "b" and np.isin(actual, (0, 1)).all():
        actual = actual.astype(bool)
    errors = errors_in(expected, actual)
    worst = np.unravel_index(errors.argmax(), errors.shape)
    summary = f"{_capitalised(mismatch.part)} differs"
    if expected.size > 1:
        summary += f"{'' if whole else ' most'} at index {', '.join(map(str, worst))}"
    if not np.isfinite(expected[worst]):
        summary += f": it should be {expected[worst]}"
    elif not np.isfinite(errors[worst]):
        summary += ": it is not finite"
    elif not whole:
        summary += f", by {errors[worst]:.3g}"
    if expected.size > SHOWN_NUMBERS:
        return [summary + ".", *_entries(expected, actual, errors)]
    return [summary + ".", *_beside(_show(expected, letters), _show(actual, letters))]


def _entries(expected: np.ndarray, actual: np.ndarray, errors: np.ndarray) -> list[str]:
    """Return the entries that differ most, for an array that is too large to show."""
    sizes = np.nan_to_num(errors, nan=np.inf, posinf=np.inf).ravel()
    # What is far below the largest error may be no more than rounding.
    differing = np.flatnonzero(sizes > 1e-9 * max(1, sizes[np.isfinite(sizes)].max(initial=0)))
    lines = [f"Entries that differ: {len(differing)} of {expected.size}."]
    for flat in differing[np.argsort(-sizes[differing], kind="stable")][:SHOWN_ENTRIES]:
        index = np.unravel_index(flat, expected.shape)
        wanted, yours = (_show(np.asarray(side[index])) for side in (expected, actual))
        lines.append(f"at index {', '.join(map(str, index))}: expected {wanted}, yours {yours}")
    return lines


def _rounds(mismatch: Mismatch, letters: str) -> list[str]:
    expected: Rounds = mismatch.expected
    rounds, index, inner = mismatch.actual, mismatch.round, mismatch.in_round
    lines = []
    if len(rounds) != len(expected):
        lines.append(f"Rounds in {mismatch.part}: expected {len(expected)}, yours {len(rounds)}.")
    if inner:
        lines.append(f"The first round that differs is round {index + 1}.")
    else:
        lines.append("The rounds that both have agree.")
    name, column = next(iter(expected.columns.items()))
    if inner and inner.part != name:
        return lines + _values(inner, letters)
    start = max(0, index + 2 - SHOWN_ROUNDS)
    yours = [as_numbers((as_list(entry) or [None])[0]) for entry in rounds]
    return lines + _beside(_path(list(column), start, letters), _path(yours, start, letters))


def _path(steps: Sequence[np.ndarray | None], start: int, letters: str) -> str:
    shown = ["?" if s is None else _show(s, letters) for s in steps[start : start + SHOWN_ROUNDS]]
    more = len(steps) > start + SHOWN_ROUNDS
    return " -> ".join(["..."] * (start > 0) + shown + ["..."] * more) or "no rounds"
