"""questions/ID.py for an experiment: variables with a public form and a hidden value."""

import ast
import copy
import textwrap
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.cases import Case, Check, Judged, Kind, Labelled, Parts, Shape

from ...questions.examples import Answer
from ..literals import literal
from ..problem import Problem
from .expecting import PLAIN, NotPlainError, as_plain, held_against, is_one_number
from .python_file import bound_by
from .question_file import QuestionFile
from .running import blaming
from .starter import MARKER, holes_in, without

TOLERANCE = 1e-3  # wide enough for a number that was copied with three decimals


class ExperimentFile(QuestionFile):
    """The file of an experiment, whose function `answers` gives the value of each variable."""

    _variables: list[str] | None = None

    @property
    def solution(self) -> str:
        """Return the model answer's cell, if the file has one."""
        return textwrap.dedent(str(self.namespace.get("SOLUTION", ""))).strip()

    @cached_property
    def starter(self) -> str:
        """Return the solution less its marked parts, or nothing if it marks none."""
        if not any(map(MARKER.search, self.solution.split("\n"))):
            return ""
        line = self.source.line_of("SOLUTION") or 1
        with blaming(self.path, line):
            return without(self.solution, holes_in(self.solution, self.path, first_line=line + 1))

    @property
    def code(self) -> list[ast.stmt]:
        """Return the statements that can bear on a result, which leaves out text and points."""
        statements = []
        for statement in self.source.tree.body[1:]:  # the first is the question's text
            names = bound_by(statement)
            only_describes = names and names <= {"TITLE", "POINTS", "MINUTES", "ORDER"}
            if not only_describes:
                statements.append(statement)
        return statements

    @property
    def is_telling(self) -> bool:
        """Return whether no classmate would hit its answers by chance."""
        return bool(self.namespace.get("TELLING"))

    def variables(self, problem: Problem) -> list[str]:
        """Return the names that students must set. They are the same for every problem."""
        if self._variables is None:
            self._answers(problem)
        return self._variables or []

    def solved(self, problem: Problem) -> str:
        """Return the model answer's cell for this problem."""
        if self.solution:
            return self.solution
        lines = []
        for name, answer in self._answers(problem).items():
            lines.append(f"{name} = {literal(as_plain(answer.value))}")
        return "\n".join(lines)

    def certify(self, problem: Problem) -> None:
        """Raise UnfitError if right programs could disagree on this problem."""
        if "certify" in self.namespace:
            self._call("certify", problem)
            if self.is_the_kits:
                return  # the kit's `certify` tests every condition
        self.checks(problem)  # `answers` and `expected` may have conditions too

    def checks(self, problem: Problem) -> list[Check]:
        """Return a public check of each variable's form, and a hidden one of its value."""
        answers = self._answers(problem)
        references = {}
        if "expected" in self.source.definitions:
            references = self._call("expected", problem)
        checks = []
        with blaming(self.path, self.source.line_of("answers")):
            for name, answer in answers.items():
                form = Case(f"the form of {name}", name, None, _form_of(answer))
                value = self._hidden_case(name, answer, references.get(name, answer.value))
                checks.append(Check(self.id, f"form: {name}", False, [form]))
                checks.append(Check(self.id, f"answer: {name}", True, [value]))
        return checks

    def _hidden_case(self, name: str, answer: Answer, reference: Any) -> Case:
        objection = answer.objection or self.namespace.get("objection")
        if objection:
            expected = Judged(objection, as_plain(reference), _form_of(answer))
        else:
            expected = self.as_stated(held_against(reference))
        return Case(name, name, None, expected, self._tolerance_of(answer))

    def _tolerance_of(self, answer: Answer) -> float:
        for stated in (answer.tolerance, self.tolerance):
            if stated is not None:
                return stated
        return TOLERANCE

    def _call(self, function: str, problem: Problem) -> Any:
        with blaming(self.path, self.source.line_of(function)), self.given.at_hand():
            return self.namespace[function](copy.deepcopy(problem.numbers))

    def _answers(self, problem: Problem) -> dict[str, Answer]:
        returned = self._call("answers", problem)
        answers = {}
        with blaming(self.path, self.source.line_of("answers")):
            if not isinstance(returned, Mapping) or not returned:
                raise ValueError(f"answers must return a dict of variables, not {returned!r:.30}")
            for name, value in returned.items():
                answer = value if isinstance(value, Answer) else Answer(value)
                answers[name] = _checked(name, answer)
            if self._variables is not None and self._variables != list(answers):
                raise ValueError("answers must return the same variables for every problem")
        self._variables = list(answers)
        return answers


def _checked(name: object, answer: Answer) -> Answer:
    """Return the answer, or raise ValueError if it cannot be asked for under this name."""
    if not isinstance(name, str) or not name.isidentifier() or name.startswith("my_"):
        raise ValueError(f"{name!r} cannot name a variable of the student's")
    if answer.value is None:
        raise ValueError(f"{name} is None, which a blank answer could hit")
    if answer.choices and answer.value not in answer.choices:
        raise ValueError(f"{name} is {answer.value!r}, which is not among its choices")
    try:
        as_plain(answer.value)
    except NotPlainError as error:
        raise ValueError(f"{name} is a {error}, but an answer may only be {PLAIN}") from None
    return replace(answer, choices=tuple(answer.choices))


def _form_of(answer: Answer) -> Any:
    """Return what the public check asks of a variable."""
    if answer.form is not None:
        return answer.form
    if answer.choices and all(isinstance(choice, str) for choice in answer.choices):
        return Kind("a string", answer.choices)
    return _usual_form(held_against(answer.value))


def _usual_form(expected: Any) -> Any:
    """Return a form that shows nothing of the value, not even its length."""
    if isinstance(expected, Labelled):
        return _usual_form(expected.values)
    if isinstance(expected, Parts):
        if all(is_one_number(part) for part in expected.values()):
            return Shape((-1,))
        return Kind("a list")
    if isinstance(expected, str):
        return Kind("a string")
    if isinstance(expected, dict):
        return Kind("a dict")
    if isinstance(expected, list):
        return Kind("a list")
    if np.ndim(expected) and not np.isfinite(expected).all():
        return Kind("a list")
    return Shape((-1,) * np.ndim(expected))
