"""The solution with its random numbers drawn in another way, which is just as right.

Each draw is made twice, and the first result is thrown away. A key that this changes would fail
right students.
"""

import ast
import random
from collections.abc import Collection

import numpy as np

from gpikit_assignments.coursekit.cases import Check

from ..common.code_names import parsed
from ..course.files.starter import without_markers
from ..course.lesson import Cell, Lesson
from ..course.lesson_text import answer_cells
from ..grading.judge import Judge
from ..grading.policy import OWN
from ..submissions.notebook import Work

NO_DRAWS = {"bit_generator", "get_state", "getstate", "seed", "set_state", "setstate", "spawn"}
GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
# The names of the functions that draw. Calling another function of such a name twice does no harm.
DRAWS = {name for kind in GENERATORS for name in dir(kind) if name[0] != "_"} - NO_DRAWS
DRAWS = (DRAWS - {"f", "bytes", "power"}) | {"rvs", "sample_proportions"}


def seeded_checks(judge: Judge, questions: Collection[str]) -> dict[str, list[Check]]:
    """Return the checks that fail if a question's answer draws otherwise, by that question."""
    lesson = Lesson(judge.homework, judge.store.shared)
    drawing = [id for id in questions if with_other_draws(lesson, [id])]
    # One run with all of them changed usually shows that there is nothing to look for.
    if len(drawing) > 1 and not _failing(judge, with_other_draws(lesson, drawing), drawing[0]):
        return {}
    found = {id: _failing(judge, with_other_draws(lesson, [id]), id) for id in drawing}
    return {id: checks for id, checks in found.items() if checks}


def _failing(judge: Judge, cells: list[Cell] | None, first: str) -> list[Check]:
    """Return the checks that these cells fail, from one question on. No stand-in may help."""
    assert cells
    ids = [question.id for question in judge.homework.autograded]
    _, trial = judge.examine(Work(cells), names=(), questions=ids[ids.index(first) :], repair=False)
    return [check for check in trial.all_checks if trial.earned.get(check) != OWN]


def with_other_draws(lesson: Lesson, questions: Collection[str]) -> list[Cell] | None:
    """Return the solved notebook, or None if the answers to these questions draw nothing."""
    homework = lesson.homework
    replaced = {}
    for id in questions:
        question = homework.question(id)
        cells = homework.answers.solutions.get(id) or [homework.answers.code(id)]
        given = {line.strip() for line in question.stub.split("\n")}
        for name, cell in zip(answer_cells(question), cells, strict=False):
            twice = _DrawsTwice(without_markers(cell), given)
            statements = [twice.visit(statement) for statement in parsed(cell)]
            if twice.count:
                replaced[name] = "\n".join(map(ast.unparse, statements))
    return lesson.solved(replaced) if replaced else None


class _DrawsTwice(ast.NodeTransformer):
    """Turns `rng.random()` into `(rng.random(), rng.random())[1]`, except in starter code."""

    def __init__(self, source: str, given: Collection[str]) -> None:
        self.lines = source.split("\n")
        self.given = given
        self.count = 0

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        passes_rng = any(isinstance(each, ast.Name) and each.id == "rng" for each in arguments)
        if self.lines[node.lineno - 1].strip() in self.given or not (name in DRAWS or passes_rng):
            return node
        self.count += 1
        # A function that gets `rng` may do more than draw, so it is not called twice.
        wasted = (
            node if name in DRAWS else ast.parse("getattr(rng, 'random', int)()", mode="eval").body
        )
        return ast.Subscript(ast.Tuple([wasted, node], ast.Load()), ast.Constant(1), ast.Load())
