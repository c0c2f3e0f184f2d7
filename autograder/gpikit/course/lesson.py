"""A lesson's Markdown as a notebook. The handout is the lesson itself: nothing is stripped."""

import functools
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.problems import ANY_ID

from .homework import Homework
from .lesson_text import FENCE, FENCE_MARK, PROBLEM, VARIABLES, answer_cells, lesson_text, verbatim
from .literals import literal
from .problems import Variant

Cell = dict[str, Any]
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
SECTION_START = re.compile(r"(?m)^(?=#{2,3} )")
# The cells by which the grader finds a student's answers and their problem.
FINDS_THE_ANSWERS = re.compile(
    r"\A(### .*\(`.*`, [\d.]+ points?\)|## Handing in\b"
    r"|grader\.check\(.*\)\Z|VARIANT = |mine = coursekit)"
)
MOST_INLINE = 8000  # characters; a larger problem is loaded from the handout's folder
LONGEST_CELL_ID = 64  # that the notebook format allows


class Lesson:
    """A homework's notebook, with one variant's problem in it.

    With the key of a class's `table`, the id that is `asked` for picks the problem.
    """

    def __init__(
        self, homework: Homework, variant: Variant, table: str = "", asked: str = ANY_ID
    ) -> None:
        self.homework = homework
        self.variant = variant
        self.table = table
        self.asked = asked
        self.has_problem = PROBLEM in lesson_text(homework)
        self.variables = self._variables_in_use() if self.has_problem else {}

    def _variables_in_use(self) -> dict[str, Any]:
        """Return the problem's code, and those of its variables that the notebook needs."""
        homework, problem = self.homework, self.variant.problem
        texts = [lesson_text(homework)]
        texts += [homework.answers.code(id) for id in homework.experiments]
        used = set(re.findall(r"my_\w+", "\n".join(texts)))
        # The judge recognises a problem by its telling variables, or else by all of them.
        used.update(problem.telling or problem.variables)
        variables = {"VARIANT": self.variant.code}
        for name, value in problem.variables.items():
            if name in used:
                variables[name] = value
        return variables

    @functools.cached_property
    def inline(self) -> str:
        """Return the code that sets the problem's numbers, or nothing if they must be loaded."""
        if self.table or self.variant.problem.large:
            return ""
        code = "\n".join(_lines_that_set(self.variables))
        return code if len(code) <= MOST_INLINE else ""

    @functools.cached_property
    def text(self) -> str:
        """Return the whole lesson in Markdown, with its problem and its stubs."""
        problem_part = self._problem_part()
        text = VARIABLES.sub(self._blank_variables, lesson_text(self.homework))
        return text.replace(PROBLEM, problem_part)

    def _problem_part(self) -> str:
        story = verbatim(self.variant.problem.story)
        if self.inline:
            told = "The next cell holds the numbers. Leave it as it is: you are marked against it."
            return f"{story}\n\n{told}\n\n{_code_block(self.inline)}"
        if not self.table:
            return self._loading_part(student='""', key=self.variant.code)
        request = f"**Between the quotes, type your {self.asked}**, and keep it there."
        id_cell = _code_block('STUDENT = ""')
        return f"{request}\n\n{id_cell}\n\n{self._loading_part(student='STUDENT', key=self.table)}"

    def _loading_part(self, student: str, key: str) -> str:
        """Return the cell that loads the problem. `student` is the expression for their id."""
        lines = [f'mine = coursekit.own_problem({student}, "{key}")']
        lines += [f'{name} = mine["{name}"]' for name in self.variables]
        cell = _code_block("\n".join(lines))
        return f"The next cell loads your problem. Leave it as it is.\n\n{cell}"

    def _blank_variables(self, stub: re.Match[str]) -> str:
        experiment = self.homework.assignment.experiments[stub[1]]
        return "\n".join(f"{name} = ..." for name in experiment.variables(self.variant.problem))

    def filled(self, answers: Mapping[str, str]) -> list[Cell]:
        """Return the cells, with these answers in place of their stubs."""
        cells: list[Cell] = []
        prose_start = 0
        for block in FENCE.finditer(self.text):
            _add_prose(cells, self.text[prose_start : block.start()])
            prose_start = block.end()
            language, question, source = block.groups()
            kind = "code" if language == "python" else "markdown"
            if question:
                id = f"answer-{question}".replace(".", "--")[:LONGEST_CELL_ID]
                _add_cell(cells, kind, answers.get(question, source), id)
            else:
                _add_cell(cells, kind, source)
        _add_prose(cells, self.text[prose_start:])
        return cells

    def solved(self, replaced: Mapping[str, str] = {}) -> list[Cell]:
        """Return the cells with the model answers, except for those that are replaced."""
        homework, problem = self.homework, self.variant.problem
        model = {}
        for question in homework.questions:
            id = question.id
            if question.kind == "experiment":
                cells = list(homework.assignment.experiments[id].solved(problem))
            elif question.kind == "function":
                cells = [homework.answers.code(id)]
            else:
                cells = list(homework.answers.solutions.get(id, ()))
                model[id] = (
                    f"{homework.answers.written[id].answer}\n\n{homework.worked(id, problem)}"
                )
            model.update(zip(answer_cells(question), cells, strict=True))
        return self.filled({**model, **replaced})


def notebook_bytes(cells: list[Cell], metadata: Mapping[str, Any] = METADATA) -> bytes:
    """Return the .ipynb file of these cells."""
    # Not by nbformat: grading imports this module, and importing that takes a second or more. It
    # would also sort the keys, so that every handout that is out would count as stale.
    stored = [{**cell, "source": cell["source"].splitlines(keepends=True)} for cell in cells]
    notebook = {"cells": stored, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode(errors="replace")


def _add_prose(cells: list[Cell], prose: str) -> None:
    """Add a Markdown cell for each section of the prose."""
    for section in SECTION_START.split(prose):
        _add_cell(cells, "markdown", re.sub(r"\n{3,}", "\n\n", section))


def _add_cell(cells: list[Cell], kind: str, source: str, id: str = "") -> None:
    """Add a cell that has not been run, unless it would be empty."""
    source = source.strip().replace(FENCE_MARK, "```")
    if not source:
        return
    cell: Cell = {"cell_type": kind, "id": id or f"cell-{len(cells) + 1}"}
    # Jupyter obeys these. Other cells stay open, as a lesson may invite students to change them.
    cell["metadata"] = {"deletable": False}
    if not id and FINDS_THE_ANSWERS.search(source):
        cell["metadata"]["editable"] = False
    if kind == "code":
        cell["execution_count"] = None
        cell["outputs"] = []
    cell["source"] = source
    cells.append(cell)


def _code_block(code: str) -> str:
    return f"```python\n{code}\n```"


def _lines_that_set(variables: Mapping[str, Any]) -> Iterator[str]:
    """Yield the lines of code that set these variables, and make the arrays read-only."""
    arrays = []
    for name, value in variables.items():
        yield f"{name} = {literal(value)}"
        if isinstance(value, np.ndarray):
            arrays.append(name)
    if arrays:
        yield f"for given in [{', '.join(arrays)}]:"
        yield "    given.setflags(write=False)  # to change one, work on its .copy()"
