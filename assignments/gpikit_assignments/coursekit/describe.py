"""A mismatch in words: what failed, expected beside actual, and nothing that is a guess."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from .cases import Asserted, Case, Followed, Kind, Parts, Refusal, Rounds, Shape, size_of
from .compare import Flaw, Mismatch, as_list, as_numbers, errors_in
from .outcome import Ending, Foreign, Outcome, printable

SHOWN_INPUTS = 100  # numbers, of one argument
SHOWN_NUMBERS = 24
SHOWN_ENTRIES = 6
SHOWN_ROUNDS = 5


def describe(case: Case, outcome: Outcome, mismatch: Mismatch) -> str:
    """Return a failing case in words, with its arguments."""
    if outcome.kind is Ending.MISSING:
        return f"{case.name} {outcome.message or 'is not defined'}."
    if outcome.error == "NotImplementedError":
        place = f"\n  at {outcome.where}" if outcome.where else ""
        return f"Not written yet: the call ends in NotImplementedError.{place}"
    lines = what_happened(case, outcome, mismatch)
    if isinstance(case.expected, Asserted):
        lines = case.expected.message.splitlines() + lines
    if outcome.changed >= 0 and case.arguments:
        name = dict(enumerate(case.arguments)).get(outcome.changed, "")
        lines.append(f"Your function changed its argument {name}.")
    if isinstance(case, Followed) and case.steps:
        lines.append("Your code had this experience:")
        lines += [f"  {step}" for step in case.steps]
    if case.arguments:
        lines.append("The arguments were:")
        for name, value in case.arguments.items():
            shown = _argument(value) if size_of(value) <= SHOWN_INPUTS else _in_brief(value)
            lines.append(f"  {name} = {shown}")
    return "\n  ".join([f"Fails: {case.label}", *lines])


def arguments_of(case: Case) -> list[str]:
    """Return each argument as an assignment to its name."""
    return [f"{name} = {_argument(value)}" for name, value in (case.arguments or {}).items()]


def _argument(value: Any) -> str:
    return _in_full(np.asarray(value)) if isinstance(value, np.ndarray | float) else repr(value)


def _in_brief(value: Any) -> str:
    """Return a large argument. A table of moves is mostly zeros, so its other entries may fit."""
    if not isinstance(value, np.ndarray):
        return f"a {type(value).__name__} of {size_of(value):,} values"
    places = np.argwhere(value)
    if len(places) > SHOWN_INPUTS // 2:
        return f"an array of shape {value.shape}"
    entries = []
    for place in places:
        entries.append(f"{place.tolist()}: {_in_full(np.asarray(value[tuple(place)]))}")
    words = f"zeros of shape {value.shape}, except at {'; '.join(entries) or 'no place'}"
    return textwrap.fill(words, 90, subsequent_indent=" " * 8)


def _in_full(value: np.ndarray) -> str:
    """Return it to 15 digits: enough for the smallest gap that is tested, and no noise."""
    if value.ndim == 0:
        return str(float(f"{value:.15g}") if value.dtype.kind == "f" else value)
    separator = ",\n         " if value.ndim > 2 else ", "  # each matrix gets a line
    return f"[{separator.join(map(_in_full, value))}]"


def what_happened(case: Case, outcome: Outcome, mismatch: Mismatch) -> list[str]:
    """Return lines that show what came back, beside what should have."""
    match mismatch.kind:
        case Flaw.ENDING:
            return _ending(case, outcome)
        case Flaw.TYPE:
            return _wrong_type(mismatch)
        case Flaw.SHAPE:
            return _wrong_shape(mismatch)
        case Flaw.VALUE:
            return _values(mismatch, case.letters)
        case Flaw.UNEQUAL:
            sides = _beside(printable(repr(mismatch.expected)), printable(repr(mismatch.actual)))
            return [f"{_capitalised(mismatch.part)} differs.", *sides]
        case Flaw.ROUNDS:
            return _rounds(mismatch, case.letters)
        case Flaw.PROPERTY:
            return list(mismatch.expected.split("\n"))
    return []


def _ending(case: Case, outcome: Outcome) -> list[str]:
    wanted = "ValueError" if isinstance(case.expected, Refusal) else "no exception"
    if outcome.returned:
        return _beside(wanted, "no exception")
    if outcome.stopped:
        lines = [f"Your code {outcome.message}."]
    else:
        lines = _beside(wanted, f"{outcome.error}: {outcome.message}")
    if outcome.where and outcome.stopped and outcome.timed_out:
        lines.append(f"It had not got past {outcome.where}")
    elif outcome.where:
        lines.append(f"at {outcome.where}")
    return lines


def _wrong_type(mismatch: Mismatch) -> list[str]:
    expected, actual = mismatch.expected, mismatch.actual
    yours = _kind_of(actual)
    if actual is None:
        yours += " (is a `return` missing?)"
    if isinstance(expected, Kind) and isinstance(actual, str):
        yours = printable(repr(actual))
    if isinstance(expected, np.ndarray):
        expected = Shape(expected.shape)
    return [f"The type of {mismatch.part} is wrong.", *_beside(_kind_of(expected), yours)]


def _wrong_shape(mismatch: Mismatch) -> list[str]:
    wanted, yours = tuple(mismatch.expected.shape), mismatch.actual.shape
    is_transposed = len(wanted) > 1 and wanted == yours[::-1]
    summary = f"The shape of {mismatch.part} is {'transposed' if is_transposed else 'wrong'}."
    return [summary, *_beside(_kind_of(Shape(wanted)), _kind_of(Shape(yours)))]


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
    shown = [_show(part) for part in numbers[:most]]
    if len(numbers) > most:
        shown.append("...")
    return f"[{', '.join(shown)}]"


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
        # The result may have a part of the same name, and that one may be right.
        return lines + _values(inner._replace(part=f"that round's {inner.part}"), letters)
    start = max(0, index + 2 - SHOWN_ROUNDS)
    yours = []
    for round in rounds:
        parts = as_list(round)
        yours.append(as_numbers(parts[0]) if parts else None)
    return lines + _beside(_path(list(column), start, letters), _path(yours, start, letters))


def _path(steps: Sequence[np.ndarray | None], start: int, letters: str) -> str:
    shown = ["..."] if start > 0 else []
    for step in steps[start : start + SHOWN_ROUNDS]:
        shown.append("?" if step is None else _show(step, letters))
    if len(steps) > start + SHOWN_ROUNDS:
        shown.append("...")
    return " -> ".join(shown) or "no rounds"
