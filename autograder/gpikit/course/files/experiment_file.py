"""questions/ID.py for an experiment: variables with a public form and a hidden value."""

import ast
import copy
import textwrap
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.cases import Case, Check, Judged, Kind, Parts, Shape

from ...questions.examples import Answer
from ..literals import literal
from ..problem import Problem
from .expecting import PLAIN, NotPlainError, as_plain, held_against
from .python_file import bound_by
from .question_file import QuestionFile
from .running import blaming

TOLERANCE = 1e-3  # wide enough for a number that was copied with three decimals


class ExperimentFile(QuestionFile):
    _variables: list[str] | None = None

    @property
    def solution(self) -> str:
        """The model answer's cell, if the file has one."""
        return textwrap.dedent(str(self.namespace.get("SOLUTION", ""))).strip()

    @property
    def code(self) -> list[ast.stmt]:
        """The statements that can bear on a result, which leaves out the text and the points."""
        about = {"TITLE", "POINTS", "MINUTES", "ORDER"}
        return [s for s in self.source.tree.body[1:] if not bound_by(s) or bound_by(s) - about]

    @property
    def is_telling(self) -> bool:
        """Whether no classmate would hit its answers by chance."""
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
        answers = self._answers(problem).items()
        return "\n".join(f"{name} = {literal(as_plain(a.value))}" for name, a in answers)

    def certify(self, problem: Problem) -> None:
        """Raise UnfitError if right programs could disagree on this problem."""
        if "certify" in self.namespace:
            self._call("certify", problem)
        if "certify" not in self.namespace or not self.is_the_kits:
            self.checks(problem)

    def checks(self, problem: Problem) -> list[Check]:
        """Return a public check of each variable's form, and a hidden one of its value."""
        answers, checks = self._answers(problem), []
        has_expected = "expected" in self.source.definitions
        references = self._call("expected", problem) if has_expected else {}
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
            expected = held_against(reference)
        tolerances = (answer.tolerance, self.tolerance, TOLERANCE)
        return Case(name, name, None, expected, next(t for t in tolerances if t is not None))

    def _call(self, function: str, problem: Problem) -> Any:
        with blaming(self.path, self.source.line_of(function)), self.given.at_hand():
            return self.namespace[function](copy.deepcopy(problem.numbers))

    def _answers(self, problem: Problem) -> dict[str, Answer]:
        returned, answers = self._call("answers", problem), {}
        with blaming(self.path, self.source.line_of("answers")):
            if not isinstance(returned, Mapping) or not returned:
                raise ValueError(f"answers must return a dict of variables, not {returned!r:.30}")
            for name, value in returned.items():
                answers[name] = _checked(
                    name, value if isinstance(value, Answer) else Answer(value)
                )
            if self._variables not in (None, list(answers)):
                raise ValueError("answers must return the same variables for every problem")
        self._variables = list(answers)
        return answers


def _checked(name: object, answer: Answer) -> Answer:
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
    if answer.form is not None:
        return answer.form
    if answer.choices and all(isinstance(choice, str) for choice in answer.choices):
        return Kind("a string", answer.choices)
    return _usual_form(held_against(answer.value))


def _usual_form(expected: Any) -> Any:
    """Return a form that shows nothing of the value, not even its length."""
    if isinstance(expected, Parts):
        if all(isinstance(part, np.ndarray) and not part.ndim for part in expected.values()):
            return Shape((-1,))
        return Kind("a list")
    if isinstance(expected, str):
        return Kind("a string")
    if isinstance(expected, dict):
        return Kind("a dict")
    if isinstance(expected, list) or (np.ndim(expected) and not np.isfinite(expected).all()):
        return Kind("a list")
    return Shape((-1,) * np.ndim(expected))
