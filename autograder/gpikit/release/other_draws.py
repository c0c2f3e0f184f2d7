"""The solution with its random numbers drawn in another way, which is just as right.

Before each draw, others are made and thrown away, and each seed is another. A key that this changes
would fail right students.
"""

import ast
from collections.abc import Collection
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.cases import Check, Replayed
from gpikit_assignments.coursekit.expecting import arrays_in, held_against
from gpikit_assignments.coursekit.experience import GENERATORS
from gpikit_assignments.coursekit.replay import run_by_luck

from ..common.code_names import parsed
from ..course.files.starter import without_markers
from ..course.homework import Homework
from ..course.lessons.notebook import Cell, Lesson
from ..course.lessons.text import answer_cells
from ..grading.judge import Judge
from ..grading.policy import OWN
from ..submissions.notebook import Work

NO_DRAWS = {"bit_generator", "get_state", "getstate", "seed", "set_state", "setstate", "spawn"}
# The names of the functions that draw. Calling another function of such a name twice does no harm.
DRAWS = {name for kind in GENERATORS for name in dir(kind) if name[0] != "_"} - NO_DRAWS
DRAWS = (DRAWS - {"f", "bytes", "power"}) | {"rvs", "sample_proportions"}
SEEDERS = {"default_rng", "Random", "RandomState", "seed"}
WAYS = (1, 2, 3)  # how many draws are thrown away. In one way alone, a narrow band may be met.
TIE_BREAKS = (0, -1) * 3  # three runs that take the first tied action, and three the last


def seeded_checks(judge: Judge, questions: Collection[str]) -> dict[str, list[Check]]:
    """Return the checks that fail if a question's answer draws otherwise, by that question."""
    lesson = Lesson(judge.homework, judge.store.shared)
    drawing = [id for id in questions if with_other_draws(lesson, [id], WAYS[0])]
    if not drawing:
        return {}
    for way in WAYS:
        # One run with all of them changed usually shows that there is nothing to look for.
        if _failing(judge, with_other_draws(lesson, drawing, way), drawing[0]):
            found = {id: _failing(judge, with_other_draws(lesson, [id], way), id) for id in drawing}
            return {id: checks for id, checks in found.items() if checks}
    return {}


def may_learn_nothing(homework: Homework, question: str) -> bool:
    """Return whether some way of breaking ties leaves one number in all of a learner's results."""
    cases = []
    for check in homework.function_checks:
        if check.question == question and check.hidden:
            cases += [case for case in check.cases if isinstance(case.expected, Replayed)]
    if not cases:
        return False
    rng = np.random.default_rng(0)
    for tie in TIE_BREAKS:
        results = (held_against(run_by_luck(case, rng, tie)) for case in cases)
        with homework.assignment.given.at_hand():
            if all(map(_is_blank, results)):
                return True
    return False


def _is_blank(result: Any) -> bool:
    arrays = [array for _, array in arrays_in(result)]
    is_even = [np.unique(each).size == 1 if each.size > 1 else not each.any() for each in arrays]
    return bool(arrays) and all(is_even)


def _failing(judge: Judge, cells: list[Cell] | None, first: str) -> list[Check]:
    """Return the checks that these cells fail, from one question on. No stand-in may help."""
    assert cells
    ids = [question.id for question in judge.homework.autograded]
    _, trial = judge.examine(Work(cells), names=(), questions=ids[ids.index(first) :], repair=False)
    return [check for check in trial.all_checks if trial.earned.get(check) != OWN]


def with_other_draws(lesson: Lesson, questions: Collection[str], way: int) -> list[Cell] | None:
    """Return the solved notebook, or None if the answers to these questions draw nothing."""
    homework = lesson.homework
    replaced = {}
    for id in questions:
        question = homework.question(id)
        cells = homework.answers.solutions.get(id) or [homework.answers.code(id)]
        given = {line.strip() for line in question.stub.split("\n")}
        for name, cell in zip(answer_cells(question), cells, strict=False):
            other = _OtherDraws(without_markers(cell), given, way)
            statements = [other.visit(statement) for statement in parsed(cell)]
            if other.count:
                replaced[name] = "\n".join(map(ast.unparse, statements))
    return lesson.solved(replaced) if replaced else None


class _OtherDraws(ast.NodeTransformer):
    """Puts wasted draws before each draw, and moves each seed, except in starter code."""

    def __init__(self, source: str, given: Collection[str], way: int) -> None:
        self.way = way
        self.lines = source.split("\n")
        self.given = given
        self.count = 0

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        passes_rng = any(isinstance(each, ast.Name) and each.id == "rng" for each in arguments)
        if self.lines[node.lineno - 1].strip() in self.given:
            return node
        self._move_seeds(node, name)
        if name not in DRAWS and not passes_rng:
            return node
        self.count += 1
        # A function that gets `rng` may do more than draw, so it is not called twice.
        wasted = (
            node if name in DRAWS else ast.parse("getattr(rng, 'random', int)()", mode="eval").body
        )
        calls: list[ast.expr] = [*[wasted] * self.way, node]
        return ast.Subscript(ast.Tuple(calls, ast.Load()), ast.Constant(-1), ast.Load())

    def _move_seeds(self, call: ast.Call, name: str) -> None:
        if name in SEEDERS and call.args:
            call.args[0] = self._moved(call.args[0])
        for keyword in call.keywords:
            if keyword.arg in ("seed", "random_state"):
                keyword.value = self._moved(keyword.value)

    def _moved(self, seed: ast.expr) -> ast.expr:
        self.count += 1
        move = f"lambda seed: seed + {self.way} if hasattr(seed, '__index__') else seed"
        return ast.Call(ast.parse(move, mode="eval").body, [seed], [])
