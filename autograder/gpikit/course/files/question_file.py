"""What every questions/ID.py has: its text, its title and its points."""

import ast
import difflib
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..spec import Question
from .expecting import arrays_in, with_a_share
from .given import Given
from .python_file import PythonFile, read_by
from .running import complaint, number, run

TOLERANCES = ("TOLERANCE", "RELATIVE_TOLERANCE")
SETTINGS = ("TITLE", "POINTS", "MINUTES", "ORDER", "NEEDS", "USES", *TOLERANCES)
# What LaTeX such as \alpha or \times becomes in a docstring that is not raw.
SWALLOWED_BACKSLASH = re.compile("[\a\b\f\r\v]|\t[a-z]")


class QuestionFile:
    """What the file of a function and that of an experiment have in common."""

    def __init__(self, source: PythonFile, given: Given, is_the_kits: bool) -> None:
        self.source = source
        self.given = given
        self.is_the_kits = is_the_kits
        self.path = source.path
        self.id = source.id
        self.namespace: dict[str, Any] = {}

    def load(self, graded: Mapping[str, Any]) -> None:
        """Run the file. `graded` are the model answers that it may call."""
        self.namespace = run(self.path, graded, self.given, self.source.tree)
        # It may have imported the kit's version of a function that the course has replaced.
        for name, model in graded.items():
            if name not in self.source.definitions and not self.is_the_kits:
                self.namespace[name] = model

    def setting(self, name: str, usual: Any) -> Any:
        """Return a setting, or `usual` if the file does not set it.

        A constant that the file's own functions read, such as the ORDER of a polynomial, is no
        setting. TITLE, POINTS and MINUTES always are.
        """
        if name not in self.namespace:
            return usual
        if name not in ("TITLE", "POINTS", "MINUTES"):
            for definition in self.source.definitions.values():
                if name in read_by(definition):
                    return usual
        return self.namespace[name]

    def number(self, name: str, usual: float) -> float:
        """Return a setting that is a number of points or the like."""
        value = self.setting(name, usual)
        return number(self.path, self.source.line_of(name), name, value)

    @property
    def order(self) -> float:
        """Return the question's place among those of its kind. Without an ORDER it comes last."""
        if self.setting("ORDER", None) is None:
            return math.inf
        return self.number("ORDER", 0)

    @property
    def tolerance(self) -> float | None:
        """Return how far a result may be off, if the file says."""
        return self._tolerance("TOLERANCE")

    def as_stated(self, expected: Any) -> Any:
        """Return what is expected, with the file's relative tolerance if it has one."""
        has_nan = any(np.isnan(part).any() for _, part in arrays_in(expected))
        if has_nan and not re.search(r"(?i)\bnan\b", self._prompt()):
            why = "the model answer gives NaN. If that is right, say where in the question's text"
            raise complaint(self.path, None, why)
        share = self._tolerance("RELATIVE_TOLERANCE")
        return expected if share is None else with_a_share(expected, share)

    def _tolerance(self, name: str) -> float | None:
        value = self.namespace.get(name)
        if value is None:
            return None
        if isinstance(value, int | float) and 0 <= value < 1e100:
            return value
        why = f"{name} must be a number from 0, such as 1e-3, not {value!r}"
        raise complaint(self.path, self.source.line_of(name), why)

    def question(self, usual: Question, replaces_the_kits: bool) -> Question:
        """Return the question that the file states. What it leaves out is as in `usual`."""
        if replaces_the_kits and "POINTS" in self.namespace:
            why = f"{self.id} is the kit's question, so its points are set in course.toml"
            raise complaint(self.path, self.source.line_of("POINTS"), why)
        for name in ("TITLE", "POINTS"):
            if not replaces_the_kits and name not in self.namespace:
                raise complaint(self.path, 1, f"it does not set {name}")
        self._refuse_misspelt_settings()
        title = str(self.setting("TITLE", usual.title))
        return replace(
            usual,
            title=" ".join(title.split()),
            points=self.number("POINTS", usual.points),
            minutes=round(self.number("MINUTES", usual.minutes)),
            uses=self._ids("USES", usual.uses),
            needs=self._ids("NEEDS", usual.needs),
            prompt=self._prompt(),
        )

    def _ids(self, name: str, usual: tuple[str, ...]) -> tuple[str, ...]:
        ids = self.setting(name, usual)
        if not isinstance(ids, list | tuple) or not all(isinstance(id, str) for id in ids):
            why = f"{name} must be a list of the ids of questions, not {ids!r}"
            raise complaint(self.path, self.source.line_of(name), why)
        return tuple(ids)

    def _prompt(self) -> str:
        prompt = ast.get_docstring(self.source.tree)
        if not prompt:
            raise complaint(self.path, 1, "it must begin with the question's text, as a docstring")
        raw = ast.get_docstring(self.source.tree, clean=False) or ""
        stray = SWALLOWED_BACKSLASH.search(raw)
        if stray:
            why = f'a backslash in its text became {stray[0]!r}. Begin with r"""'
            raise complaint(self.path, 1, why)
        return prompt

    def _refuse_misspelt_settings(self) -> None:
        """Raise KitError for a misspelt TOLERANCE, which would cost right code marks in silence."""
        for name in self.namespace:
            near = difflib.get_close_matches(name.upper(), TOLERANCES, cutoff=0.85)
            if not near or name in SETTINGS:
                continue
            line = self.source.line_of(name)
            is_named_twice = re.search(rf"(?s)\b{name}\b.*\b{name}\b", self.source.text)
            if line and not is_named_twice:
                raise complaint(self.path, line, f"nothing reads {name}. Did you mean {near[0]}?")
