"""Plain data as JSON, with its types kept. Checks, problems and workers' messages all use this.

Plain data is numbers, strings, None and numeric arrays, and lists, tuples and dicts of them. JSON
has only the lists, so each of the others becomes an object with one key, its tag.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from .cases import (
    Acceptance,
    Asserted,
    Case,
    Chances,
    Check,
    Judged,
    Kind,
    Labelled,
    Near,
    Parts,
    Refusal,
    Replayed,
    Rounds,
    Shape,
    Tabulated,
    Within,
)

SCALARS = {int, float, bool, str, type(None)}
MAPPINGS = {"dict": dict, "Parts": Parts}
EXPECTED = (Refusal, Acceptance, Asserted, Rounds, Shape, Kind, Near, Labelled, Judged)
OF_CHANCE = (Chances, Replayed, Tabulated, Within)
CLASSES = {kind.__name__: kind for kind in (*EXPECTED, *OF_CHANCE, Case, Check)}


def _written_out(array: np.ndarray) -> Any:
    return [array.dtype.name, list(array.shape), array.ravel().tolist()]


def encoded(value: Any, array: Callable[[np.ndarray], Any] = _written_out) -> Any:
    """Return the value in a form that JSON can hold. `array` says what stands for an array."""
    kind = type(value)
    if kind in SCALARS:
        return value
    if kind is np.ndarray:
        return {"array": array(value)}
    if kind is list:
        if SCALARS.issuperset(map(type, value)):
            return value
        return [encoded(part, array) for part in value]
    if kind is tuple:
        return {"tuple": [encoded(part, array) for part in value]}
    if kind is dict or kind is Parts:
        return {kind.__name__: [[encoded(k, array), encoded(v, array)] for k, v in value.items()]}
    if isinstance(value, np.generic):
        return value.item()
    if is_dataclass(value):
        return {kind.__name__: [encoded(getattr(value, f.name), array) for f in fields(value)]}
    raise TypeError(f"a {kind.__name__} is not plain data")


def decoded(node: Any) -> Any:
    """Return the value that was `encoded`. This is for the kit's own files, which are trusted."""
    if type(node) is list:
        return node if SCALARS.issuperset(map(type, node)) else [decoded(part) for part in node]
    if type(node) is not dict:
        return node
    ((tag, content),) = node.items()
    if tag == "array":
        dtype, shape, numbers = content
        return np.array(numbers, dtype=dtype).reshape(shape)
    parts = decoded(content)
    if tag == "tuple":
        return tuple(parts)
    if tag in MAPPINGS:
        return MAPPINGS[tag](parts)
    return CLASSES[tag](*parts)
