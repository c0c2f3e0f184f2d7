"""questions/ID.py for an experiment: variables with hidden values, or cells that tests look at."""

import ast
import copy
import textwrap
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.cases import (
    Case,
    Check,
    Judged,
    Kind,
    Labelled,
    Parts,
    Shape,
    Within,
)
from gpikit_assignments.coursekit.expecting import (
    PLAIN,
    NotPlainError,
    as_plain,
    held_against,
    is_one_number,
)

from ...common.code_names import parsed
from ...common.unique import unique
from ...questions.examples import Answer
from ..assignments.question import Question
from ..lessons.literals import literal
from ..variants.problem import Problem
from .python_file import bound_by, set_by
from .question_file import QuestionFile
from .running import blaming, complaint
from .starter import MARKER, starter_cell

TOLERANCE = 1e-3  # wide enough for a number that was copied with three decimals


class ExperimentFile(QuestionFile):
    """The file of an experiment, which has a function `answers`, or tests, or both."""

    _variables: list[str] | None = None

    def _to_run(self) -> ast.Module:
        """Return the file, or only its settings if it has no `answers`.

        Its tests run elsewhere, and their libraries may take seconds to import.
        """
        if self.has("answers"):
            return self.source.tree
        wanted = set()
        for statement in self.source.tree.body:
            if any(name.isupper() for name in bound_by(statement)) and _is_assignment(statement):
                wanted |= {statement, *self.source.needed_by(statement)}
        return ast.Module([each for each in self.source.tree.body if each in wanted], [])

    @cached_property
    def solution(self) -> tuple[str, ...]:
        """Return the cells of the model answer, if the file has any."""
        cells = self._cells("SOLUTION")
        if self.tests and not cells and not self.has("answers"):
            why = "with tests, it needs a SOLUTION, or a function that is named as the file is"
            raise complaint(self.path, 1, why)
        return cells

    def _cells(self, setting: str) -> tuple[str, ...]:
        """Return a setting that holds one cell's code, or a list of those."""
        value = self.namespace.get(setting, "")
        cells = value if isinstance(value, list | tuple) else [value]
        tidied = tuple(textwrap.dedent(str(cell)).strip() for cell in cells)
        return tidied if any(tidied) else ()

    @cached_property
    def starter(self) -> tuple[str, ...]:
        """Return the cells that students get. With none, they get a blank for each variable."""
        stated = self._cells("STARTER")
        line = self.source.line_of("SOLUTION") or 1
        if stated and len(stated) != len(self.solution):
            raise complaint(self.path, line, "STARTER and SOLUTION must have as many cells")
        if stated:
            return stated
        has_markers = any(map(MARKER.search, "\n".join(self.solution).split("\n")))
        if not has_markers and self.has("answers") and len(self.solution) < 2:
            return ()
        starters = []
        for cell in self.solution:
            line += 1
            starters.append(starter_cell(cell, self.path, first_line=line))
            line += cell.count("\n") + 2
        return tuple(starters)

    def question(self, usual: Question, replaces_the_kits: bool) -> Question:
        """Return the question that the file states, with its starter code."""
        sets: list[str] = []
        for cell in self.solution if self.tests else ():
            for statement in parsed(cell):
                if not isinstance(statement, ast.Import | ast.ImportFrom):
                    sets += sorted(set_by(statement))
        return replace(
            super().question(usual, replaces_the_kits),
            stub="\n\n".join(self.starter),
            cells=self.starter,
            has_starter_code=bool(self.starter) and self.starter != self.solution,
            is_placed=bool(self.tests),
            sets=tuple(unique(sets)),
        )

    @property
    def statements(self) -> list[ast.stmt]:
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

    def solved(self, problem: Problem) -> tuple[str, ...]:
        """Return the model answer's cells for this problem."""
        if self.solution:
            return self.solution
        lines = []
        for name, answer in self._answers(problem).items():
            lines.append(f"{name} = {literal(as_plain(answer.value))}")
        return ("\n".join(lines),)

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
        if not self.has("answers"):
            return {}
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


def _is_assignment(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign | ast.AnnAssign)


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
    if isinstance(expected, Labelled | Within):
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
