"""What every questions/ID.py has: its text, its title and its points."""

import ast
import difflib
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.expecting import arrays_in, with_a_share
from gpikit_assignments.coursekit.helpers import HELPERS

from ...common.code_names import names_in
from ..assignments.question import Question
from .given import Given
from .python_file import Definition, PythonFile, bound_by, is_the_kits, read_by
from .running import complaint, number, run

TOLERANCES = ("TOLERANCE", "RELATIVE_TOLERANCE")
SETTINGS = (
    *("TITLE", "POINTS", "MINUTES", "ORDER", "NEEDS", "USES", "SECONDS", "PRESCRIBES_DRAWS"),
    *TOLERANCES,
)
TEST = re.compile(r"test(_\w+)?")
PUBLIC_TEST = "test_public_"
STAFFS_OWN = ("expected", "answers", "SOLUTION", "MISTAKES", "STYLES")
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
        self.graded_code = ""  # the model answers to the functions that were read before it

    def load(self, graded: Mapping[str, Any]) -> None:
        """Run the file. `graded` are the model answers that it may call."""
        self.namespace = run(self.path, graded, self.given, self._to_run())
        # It may have imported the kit's version of a function that the course has replaced.
        for name, model in graded.items():
            if name not in self.source.definitions and not self.is_the_kits:
                self.namespace[name] = model

    def _to_run(self) -> ast.Module:
        """Return the statements that loading the file runs."""
        return self.source.tree

    @property
    def model_names(self) -> set[str]:
        """Return the names in the file that make up its model answer."""
        return set()

    @property
    def code(self) -> str:
        """Return the model answer, as far as the file's own functions can call it."""
        return ""

    def has(self, name: str) -> bool:
        """Return whether the file defines one of the optional functions, such as `call`."""
        return name in self.source.definitions and name not in self.model_names

    @cached_property
    def graded_names(self) -> set[str]:
        """Return the other graded functions, which the file finds without importing them."""
        names = {name for name in self.namespace if not name.startswith("__")}
        for statement in self.source.tree.body:
            names -= bound_by(statement)
        return names

    @cached_property
    def tests(self) -> list[ast.FunctionDef]:
        """Return the functions `test_TOPIC(student)`."""
        tests = []
        for test in self.source.tree.body:
            if not isinstance(test, ast.FunctionDef) or not TEST.fullmatch(test.name):
                continue
            if [argument.arg for argument in test.args.args[:1]] == ["student"]:
                if self.source.definitions[test.name] is not test:
                    raise complaint(self.path, test.lineno, f"another test is named {test.name}")
                tests.append(test)
        self._refuse_other_tests(tests)
        return tests

    def _refuse_other_tests(self, tests: list[ast.FunctionDef]) -> None:
        """Raise KitError for what looks like a test, and would never be run."""
        in_use = set(self.model_names)
        for test in tests:
            in_use |= {test.name, *self.source.reached_by(test)}
        for statement in self.source.tree.body:
            name = getattr(statement, "name", "")
            has_a_student = "student" in names_in(statement).parameters
            if name.lower().startswith("test") and name not in in_use and (tests or has_a_student):
                why = f"{name} would never be run. Write each test as `def test_TOPIC(student)`"
                raise complaint(self.path, statement.lineno, why)

    def hidden_test(self, test: ast.FunctionDef) -> str:
        """Return a hidden test's source, with the model answers if it calls any."""
        source = self.source.standing_alone(test, self.source.segment(test))
        models = self.graded_names | (self.model_names & {self.id})
        if self.source.reached_by(test).isdisjoint(models):
            return source
        return "\n\n\n".join([self.graded_code, self.code, source])

    def shipped(self, name: str) -> str:
        """Return the source of `call`, of `objection` or of a public test, for the handout."""
        if not self.has(name):
            return ""
        function = self.source.definitions[name]
        used = self.source.reached_by(function)
        forbidden = used & self._staffs_names()
        if forbidden:
            first = min(forbidden)
            why = f"{name} goes into the handout, so it cannot use {first}, which is the staff's"
            advice = "Put what students may see into given/, and what they may not into `expected`"
            if function in self.tests:
                advice = f"Use student.{first} for the student's own, or make the test hidden"
            raise complaint(self.path, function.lineno, f"{why}. {advice}")
        source = self.source.standing_alone(function, ast.unparse(function))
        return ast.unparse(ast.parse(source))  # written anew, since its comments are the staff's

    def _staffs_names(self) -> set[str]:
        """Return the names in the file whose code students must not get."""
        names = set(self.graded_names)
        for statement in self.source.tree.body:
            bound = bound_by(statement)
            if is_the_kits(statement):
                names |= bound - HELPERS.keys()
            elif isinstance(statement, Definition) and statement.name in self.model_names:
                names |= bound
            names |= bound.intersection(STAFFS_OWN)
        names.update(test.name for test in self.tests if not test.name.startswith(PUBLIC_TEST))
        return names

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
            seconds=self.number("SECONDS", 0),
            prescribes_draws=bool(self.setting("PRESCRIBES_DRAWS", False)),
            has_priced_tests=any("points" in names_in(test.args).parameters for test in self.tests),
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
