"""The other forms in which a student may return the right numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.cases import Case, Judged, Rounds, Shape
from gpikit_assignments.coursekit.compare import as_list, as_numbers

# Each takes a value, what is expected of it and the case. It returns the value in the form that
# is asked for, or None if the value is not in the form that it knows.
Recast = Callable[[Any, Any, Case], Any]
AS_ASKED = ""


def shape_of(expected: Any) -> tuple[int, ...] | None:
    """Return the shape that is asked for, if it is known."""
    if isinstance(expected, Judged):
        return shape_of(expected.form)
    if isinstance(expected, np.ndarray | Shape) and -1 not in expected.shape:
        return tuple(expected.shape)
    return None


def _as_it_is(value: Any, expected: Any, case: Case) -> Any:
    return value


def _from_dict(value: Any, expected: Any, case: Case) -> Any:
    if isinstance(expected, dict):
        return None
    items = _without_keys(value)
    shape = shape_of(expected)
    numbers = as_numbers(items)
    # Keys that are pairs give one long list.
    if isinstance(value, dict) and shape and numbers is not None:
        if numbers.size == np.prod(shape):
            return numbers.reshape(shape)
    return items


def _without_keys(value: Any) -> Any:
    """Return the value with a list in place of each dict."""
    if isinstance(value, list | tuple):
        return [_without_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    keys = list(value)
    # Names have no order but the one in which they were written.
    if as_numbers(keys) is not None:
        keys.sort()
    return [_without_keys(value[key]) for key in keys]


def _from_list(value: Any, expected: Any, case: Case) -> Any:
    items = as_list(value)
    if not isinstance(expected, dict) or items is None or len(items) != len(expected):
        return None
    return dict(zip(expected, items, strict=True))


def _from_one_hot(value: Any, expected: Any, case: Case) -> Any:
    numbers = as_numbers(value)
    if numbers is None or not numbers.ndim or not numbers.size:
        return None
    if not np.isin(numbers, (0, 1)).all() or not (numbers.sum(axis=-1) == 1).all():
        return None
    return numbers.argmax(axis=-1)


def _from_indices(value: Any, expected: Any, case: Case) -> Any:
    shape = shape_of(expected)
    rows = as_list(_without_keys(value))
    if shape is None or rows is None:
        return None
    if len(shape) not in (1, 2) or 0 in shape:
        return None
    if len(shape) == 1:
        rows = [rows]
    table = np.zeros(shape, dtype=int).reshape(-1, shape[-1])
    if len(rows) != len(table):
        return None
    for row, chosen in zip(table, rows, strict=True):
        indices = as_numbers(chosen)
        if indices is None or not np.isin(indices, range(len(row))).all():
            return None
        row[indices.astype(int)] = 1
    return np.reshape(table, shape)


def _from_swapped_axes(value: Any, expected: Any, case: Case) -> Any:
    numbers = as_numbers(value)
    if numbers is None or numbers.ndim < 2:
        return None
    return numbers.swapaxes(0, 1)


def _from_another_shape(value: Any, expected: Any, case: Case) -> Any:
    shape = shape_of(expected)
    numbers = as_numbers(value)
    if shape is None or numbers is None or numbers.size != np.prod(shape):
        return None
    return numbers.reshape(shape)


def _from_letters(value: Any, expected: Any, case: Case) -> Any:
    names = list(value) if isinstance(value, str) else as_list(value)
    if not names or not all(isinstance(name, str) and name for name in names):
        return None
    return [case.letters.find(name[0].upper()) for name in names]


def _from_words(value: Any, expected: Any, case: Case) -> Any:
    truths = {"yes": True, "true": True, "no": False, "false": False}
    if not isinstance(value, str):
        return None
    return truths.get(value.lower())


def _from_counting_from_one(value: Any, expected: Any, case: Case) -> Any:
    numbers = as_numbers(value)
    is_of_indices = isinstance(expected, np.ndarray) and expected.dtype.kind == "i"
    if numbers is None or not numbers.ndim or not is_of_indices:
        return None
    return numbers - 1


def _from_reversed_rounds(value: Any, expected: Any, case: Case) -> Any:
    rounds = as_list(value)
    if not isinstance(expected, Rounds) or rounds is None:
        return None
    return [_items_of(each)[::-1] for each in rounds]


def _from_columns(value: Any, expected: Any, case: Case) -> Any:
    columns = as_list(_without_keys(value))
    if not isinstance(expected, Rounds) or columns is None:
        return None
    return list(zip(*map(_items_of, columns), strict=False))


def _items_of(value: Any) -> list[Any]:
    """Return the items of a sequence. Any other value has none."""
    return as_list(value) or []


# By the words that end "it comes back ...". Where two fit equally well, the first is taken.
RECASTS: dict[str, Recast] = {
    AS_ASKED: _as_it_is,
    "as a dict": _from_dict,
    "without its keys": _from_list,
    "in another shape": _from_another_shape,
    "with its first two axes swapped": _from_swapped_axes,
    "one-hot": _from_one_hot,
    "as indices, in place of a table": _from_indices,
    "as names, in place of indices": _from_letters,
    "as a word": _from_words,
    "counted from 1": _from_counting_from_one,
    "with the entries of each round in another order": _from_reversed_rounds,
    "as one list for each column": _from_columns,
}
