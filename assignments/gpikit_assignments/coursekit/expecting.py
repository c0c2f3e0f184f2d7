"""From the staff's own values to plain data, and to what a result is held against."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .cases import (
    Acceptance,
    Chances,
    Judged,
    Labelled,
    Near,
    Parts,
    Rounds,
    Shape,
    Within,
)
from .codec import SCALARS
from .outcome import DTYPES, MAX_BITS, is_missing, labels_of

PLAIN = "numbers, strings, None and numeric arrays, or lists, tuples and dicts of them"
MOST_NUMBERS = 200_000  # in one array of a result
Path = tuple[object, ...]  # to a part of a result


class NotPlainError(ValueError):
    """A value is not plain data. The message is the name of its type."""


def as_plain(value: Any) -> Any:
    """Return a copy in plain data, or raise NotPlainError."""
    if type(value) is int and value.bit_length() >= MAX_BITS:
        raise ValueError(f"an integer has {MAX_BITS:,} bits or more, which is too long to compare")
    if type(value) in SCALARS:
        return value
    if is_missing(value):
        return np.nan
    if isinstance(value, Within):
        return as_plain(value.values[()])
    if isinstance(value, np.generic):
        return as_plain(value.item())
    if isinstance(value, np.ndarray):
        if value.dtype.kind in DTYPES:
            return np.array(value)
        return as_plain(value.tolist())
    if isinstance(value, tuple):
        return tuple(map(as_plain, value))
    if isinstance(value, list | range):
        return list(map(as_plain, value))
    if isinstance(value, Mapping):
        return {as_plain(key): as_plain(part) for key, part in value.items()}
    if hasattr(value, "__array__"):
        return as_plain(np.asarray(value))
    raise NotPlainError(type(value).__name__)


def held_against(value: Any) -> Any:
    """Return the staff's value in the form that results are compared with."""
    if isinstance(value, Acceptance | Rounds | Shape | Within | Chances) or value is None:
        return value
    axes = labels_of(value)
    if axes:
        return Labelled(held_against(np.asarray(value)), axes)
    if isinstance(value, Parts):
        return Parts({name: held_against(part) for name, part in value.items()})
    if isinstance(value, Mapping):
        return {as_plain(key): held_against(part) for key, part in value.items()}
    if isinstance(value, tuple):
        numbered = [f"part {index + 1}" for index in range(len(value))]
        names = getattr(value, "_fields", numbered)
        return Parts(zip(names, map(held_against, value), strict=True))
    if isinstance(value, list) and not _is_one_array(value):
        return [held_against(part) for part in value]
    value = as_plain(value)
    if isinstance(value, list) and not _is_one_array(value):
        return held_against(value)  # it has only now become a list
    is_too_long_for_numpy = isinstance(value, int) and abs(value) >= 2**63
    if isinstance(value, str) or is_too_long_for_numpy:
        return value
    numbers = np.asarray(value)
    if numbers.size > MOST_NUMBERS:
        raise ValueError(f"a result holds over {MOST_NUMBERS:,} numbers")
    return numbers.astype(DTYPES[numbers.dtype.kind])


def _is_one_array(items: list[Any]) -> bool:
    """Return whether a list can be compared as an array. A count beside a mean cannot."""
    for item in items:
        if labels_of(item):
            return False
        if isinstance(item, tuple) and len(set(map(type, item))) > 1:
            return False
    try:
        return np.asarray(items).dtype.kind in "bif"
    except ValueError:  # it is ragged
        return False


def is_one_number(expected: Any) -> bool:
    """Return whether what is expected is a single number."""
    return isinstance(expected, np.ndarray) and expected.ndim == 0


def arrays_in(expected: Any, path: Path = ()) -> Iterator[tuple[Path, np.ndarray]]:
    """Yield each array in what is expected, with a path that is the same from case to case."""
    if isinstance(expected, Labelled):
        expected = expected.values
    if isinstance(expected, np.ndarray):
        yield path, expected
    for step, _, part in _inside(expected):
        yield from arrays_in(part, (*path, step))


def with_floats(expected: Any, paths: set[Path], path: Path = ()) -> Any:
    """Return what is expected with floats at these paths.

    A model answer that gives floats may give an integer by accident, as in `return 0`.
    """
    if isinstance(expected, np.ndarray):
        return expected.astype(float) if path in paths else expected
    if isinstance(expected, Labelled):
        return Labelled(with_floats(expected.values, paths, path), expected.axes)
    parts = {}
    for step, key, part in _inside(expected):
        parts[key] = with_floats(part, paths, (*path, step))
    if isinstance(expected, dict):
        return type(expected)(parts)
    if isinstance(expected, list):
        return list(parts.values())
    return expected


def with_a_share(expected: Any, share: float) -> Any:
    """Return what is expected if each of its real numbers may be off by this share of itself."""
    if isinstance(expected, np.ndarray) and expected.dtype.kind == "f":
        return Near(expected, share)
    if isinstance(expected, Labelled):
        return Labelled(with_a_share(expected.values, share), expected.axes)
    if isinstance(expected, dict):
        return type(expected)({key: with_a_share(part, share) for key, part in expected.items()})
    if isinstance(expected, list):
        return [with_a_share(part, share) for part in expected]
    return expected


def _inside(expected: Any) -> Iterator[tuple[object, Any, Any]]:
    """Yield each part with the step of a path that leads to it, and with its key or index."""
    if isinstance(expected, Judged):
        return
    if isinstance(expected, dict):
        for key, part in expected.items():
            step = key if isinstance(key, str) else None  # other keys differ from case to case
            yield step, key, part
    elif isinstance(expected, list):
        for index, part in enumerate(expected):
            yield None, index, part


def ignoring(expected: Any, names: tuple[str, ...]) -> Any:
    """Return what is expected if these parts of the result may have any value."""
    if not isinstance(expected, Parts) or not expected.keys() >= set(names):
        raise ValueError(f"the result has no named parts {', '.join(names)} to ignore")
    parts = Parts(expected)
    for name in names:
        parts[name] = Shape(()) if is_one_number(parts[name]) else Acceptance()
    return parts
