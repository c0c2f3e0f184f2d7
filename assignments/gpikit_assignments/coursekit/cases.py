"""A check is data: calls to make, and what must come back.

An expected outcome is an array (whole numbers must be equal, others close), a dict (a tuple whose
parts have names), or one of the classes below.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Refusal:
    """A ValueError. `telling` means that what comes back instead is evidence of a mistake."""

    telling: bool = False


@dataclass(frozen=True)
class Acceptance:
    """No exception. If it must be `worked`, the result may be wrong, but not a stub's."""

    worked: bool = False


@dataclass(frozen=True)
class Rounds:
    """A list with one tuple a round, stored by column."""

    columns: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def at(self, index: int) -> dict[str, np.ndarray]:
        return {name: column[index] for name, column in self.columns.items()}


@dataclass(frozen=True)
class Shape:
    """Finite numbers of this shape, where -1 is any length. It reveals no answer."""

    shape: Sequence[int]


@dataclass(frozen=True)
class Property:
    """A value of this form in which `objection` finds nothing. For hidden checks only."""

    form: Any
    objection: Callable[..., str | None]


def _size(value: Any) -> int:
    parts = list(value.values()) if isinstance(value, dict) else value
    return sum(map(_size, parts)) if isinstance(parts, list | tuple) else int(np.size(value))


@dataclass(frozen=True, eq=False)
class Case:
    label: str
    name: str  # of the function to call, or of the variable to read
    arguments: dict[str, Any] | None  # None for a variable
    expected: Any
    tolerance: float = 1e-6
    letters: str = ""  # to print action indices with

    @cached_property
    def size(self) -> int:
        return sum(map(_size, (self.arguments or {}).values()))


@dataclass(frozen=True, eq=False)
class Check:
    """The unit of credit: it is earned when all of its cases pass."""

    question: str
    family: str
    topic: str
    hidden: bool
    cases: Sequence[Case]

    @cached_property
    def size(self) -> int:
        return sum(case.size for case in self.cases)

    @property
    def title(self) -> str:
        return f"{self.family}: {self.topic}"


_STORED = {cls.__name__: cls for cls in (Refusal, Acceptance, Rounds, Shape, Case, Check)}


def _tagged(value: Any) -> Any:
    """JSON has no tuples, and its objects are taken for the classes above."""
    if isinstance(value, dict):
        return {"type": "dict", "items": [[_tagged(k), _tagged(v)] for k, v in value.items()]}
    if isinstance(value, tuple):
        return {"type": "tuple", "items": list(map(_tagged, value))}
    return list(map(_tagged, value)) if isinstance(value, list) else value


def to_json(value: Any) -> Any:
    """The `default` hook of json.dumps."""
    if is_dataclass(value):
        parts = {field.name: _tagged(getattr(value, field.name)) for field in fields(value)}
        return {"type": type(value).__name__, **parts}
    return {"type": value.dtype.name, "array": value.tolist(), "shape": value.shape}


def from_json(stored: dict[str, Any]) -> Any:
    """The `object_hook` of json.loads."""
    if not isinstance(kind := stored.get("type"), str):
        return stored
    del stored["type"]
    if "array" in stored:
        return np.array(stored["array"], dtype=kind).reshape(stored["shape"])
    if kind in ("dict", "tuple"):
        return (dict if kind == "dict" else tuple)(stored["items"])
    return _STORED[kind](**stored)
