"""Small changes to a model answer, and which of them no case catches."""

import ast
import contextlib
import copy
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.cases import Acceptance, Case, Judged
from gpikit_assignments.coursekit.expecting import held_against

from ..common.code_names import as_python, parsed
from ..course.assignments.known_mistakes import Program, model
from ..course.assignments.question import Question
from ..course.files.python_file import Definition
from ..course.files.running import time_limit
from ..course.files.starter import without_markers
from ..course.homework import Homework
from ..course.lessons.notebook import Lesson
from ..course.lessons.text import answer_cells
from ..grading.judge import Judge
from ..grading.repair.expressions import Rank
from ..grading.repair.patches import Patch, Patcher
from ..submissions.notebook import Work

# Patches that mend students' code, and that do no harm to right code.
HARMLESS = re.compile(r"__import__|^\(abs\(|\.T\)$|dtype=float|\n")
SECONDS = 2  # for one mutant
MOST_NOTEBOOKS = 12  # mutants of one experiment, for each of which the notebook is run
MOST_VARIED = 20  # cases, from which others are made
FACTORS = (-1, 50, 0)  # by which an array is multiplied to make those


@dataclass
class Mutants:
    """How the mutants of one model answer fared. Those that no case catches are described."""

    question: str
    tried: int = 0
    missed: list[str] = field(default_factory=list)  # wrong on other arguments
    undecided: list[str] = field(default_factory=list)  # no arguments were found that show a fault

    @property
    def caught(self) -> int:
        """Return how many fail a case."""
        return self.tried - len(self.missed) - len(self.undecided)


def mutants_of(homework: Homework, question: Question) -> Mutants:
    """Try each mutant of a question's model answer on its cases, and return how they fared."""
    cases: list[Case] = []
    for check in homework.function_checks:
        if check.question == question.id:
            cases += check.cases
    other_cases = list(_other_cases(homework, cases[:MOST_VARIED]))

    found = Mutants(question.id)
    for description, source in _mutants(homework.answers.code(question.id)).items():
        found.tried += 1
        # One that cannot be loaded, or that runs out of time, counts as caught.
        with contextlib.suppress(Exception), time_limit(SECONDS):
            program = Program(homework.answers, source)
            if _fails_any(program, cases):
                continue
            if _fails_any(program, other_cases):
                found.missed.append(description)
            else:
                found.undecided.append(description)
    return found


def mutants_of_cells(judge: Judge, question: Question) -> Mutants:
    """Grade mutants of the parts that students write in an experiment with tests."""
    homework = judge.homework
    lesson = Lesson(homework, judge.store.shared)
    given = {line.strip() for line in question.stub.split("\n")}
    mutants = []
    solution = homework.answers.solutions[question.id]
    for name, cell in zip(answer_cells(question), solution, strict=True):
        code = as_python(without_markers(cell))
        for description, source in _mutants(code, ast.stmt, given).items():
            mutants.append((description, {name: source}))

    found = Mutants(question.id)
    step = math.ceil(len(mutants) / MOST_NOTEBOOKS) or 1
    for description, replaced in mutants[::step]:
        found.tried += 1
        work = Work(lesson.solved(replaced))
        verdict, _ = judge.examine(work, names=(), questions=[question.id], repair=False)
        if verdict.questions[question.id].passed:
            found.undecided.append(description)
    return found


def _fails_any(program: Program, cases: list[Case]) -> bool:
    return any(program.observe(case).mismatch for case in cases)


def _mutants(source: str, kinds: Any = Definition, given: Collection[str] = ()) -> dict[str, str]:
    """Return the source of each mutant, by a description of its change.

    Only statements of these `kinds` are changed, and none of the `given` lines.
    """
    module = ast.Module(parsed(source), [])
    lines = source.split("\n")
    original = _meaning_of(module)
    mutants = {}
    for statement in module.body:
        if not isinstance(statement, kinds):
            continue
        for patch in Patcher(source, statement).patches():
            if not _is_a_mutation(patch) or lines[patch.line - 1].strip() in given:
                continue
            mutant = patch.applied(source)
            with contextlib.suppress(SyntaxError):
                compile(mutant, "", "exec")  # this finds more than parsing does
                if _meaning_of(ast.parse(mutant)) != original:
                    mutants[_description(patch, source)] = mutant
    return mutants


def _meaning_of(tree: ast.AST) -> str:
    """Return a text that is the same for code that differs only as `20.0` does from `20`."""
    tree = copy.deepcopy(tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, float):
            if node.value.is_integer():
                node.value = int(node.value)
    return ast.dump(tree)


def _is_a_mutation(patch: Patch) -> bool:
    """Return whether it is a likely patch that replaces one piece of code, and may do harm."""
    if patch.rank > Rank.POSSIBLE or len(patch.splices) > 1:
        return False
    start, end, new = patch.splices[0]
    return start < end and not HARMLESS.search(new)


def _description(patch: Patch, source: str) -> str:
    start, end, new = patch.splices[0]
    tidied = ast.unparse(ast.parse(new))
    old = source.encode()[start:end].decode().partition("\n")[0]
    line = source.split("\n")[patch.line - 1].strip()
    return f"`{tidied}` for `{old}` in `{line}`"


def _other_cases(homework: Homework, cases: list[Case]) -> Iterator[Case]:
    """Yield cases with one array's signs or scale changed, where the model answer still returns."""
    for case in cases:
        if isinstance(case.expected, Judged):
            continue  # an objection may accept other results than the model answer's
        for arguments in _scaled(case.arguments or {}):
            other = replace(case, arguments=arguments, expected=Acceptance())
            outcome = model(homework.answers).observe(other).outcome
            if not outcome.returned or outcome.value is None:
                continue
            try:
                expected = held_against(outcome.value)
            except ValueError:
                continue
            yield replace(other, expected=expected, tolerance=100 * case.tolerance)


def _scaled(arguments: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the arguments with each array of real numbers in turn multiplied by each factor."""
    for name, value in arguments.items():
        if isinstance(value, np.ndarray) and value.dtype.kind == "f":
            for factor in FACTORS:
                with np.errstate(invalid="ignore"):  # an infinity times 0
                    scaled = factor * value
                yield arguments | {name: scaled}
