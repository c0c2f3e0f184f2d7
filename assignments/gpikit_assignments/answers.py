"""Questions whose answer is a variable: a public check of its form, a hidden one of its value."""

import random
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from .coursekit.cases import Case, Check, Property, Shape

FORM = "form"


class Answer(NamedTuple):
    question: str
    variable: str
    value: Any
    tolerance: float = 1e-3  # wide enough for a number copied with three decimals
    form: Shape | None = None  # where the value's own shape would give something away


def supplied_draws(seed: int, *shape: int) -> np.ndarray:
    """The numbers that the lesson's `supplied_draws` gives."""
    uniform = random.Random(seed).random
    return np.array([uniform() for _ in range(int(np.prod(shape)))]).reshape(shape)


def answer_checks(answers: Iterable[Answer]) -> list[Check]:
    checks = []
    for question, name, value, tolerance, form in answers:
        expected = value if isinstance(value, Property) else np.asarray(value)
        public = value.form if isinstance(value, Property) else form or Shape(np.shape(value))
        checks += [
            Check(question, FORM, name, False, [Case(f"the form of {name}", name, None, public)]),
            Check(question, "answer", name, True, [Case(name, name, None, expected, tolerance)]),
        ]
    return checks
