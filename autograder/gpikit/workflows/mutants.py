"""Small changes to an instructor's model answer, and which of them no case catches."""

import ast
import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from gpikit_assignments.coursekit.cases import Acceptance, Case, Judged

from ..course.files.expecting import held_against
from ..course.files.python_file import Definition
from ..course.files.running import time_limit
from ..course.homework import Homework
from ..course.known_mistakes import Program, model
from ..course.spec import Question
from ..grading.repair.expressions import Rank
from ..grading.repair.patches import Patcher

# Edits that mend students' code, and that do no harm to right code.
HARMLESS = re.compile(r"__import__|^\(abs\(|\.T\)$|dtype=float|\n")
SECONDS = 2


@dataclass
class Mutants:
    question: str
    tried: int = 0
    missed: list[str] = field(default_factory=list)  # wrong on other arguments
    undecided: list[str] = field(default_factory=list)  # no arguments were found that show a fault

    @property
    def caught(self) -> int:
        return self.tried - len(self.missed) - len(self.undecided)


def _mutants(source: str) -> dict[str, str]:
    """Each one's source, by a description of its change."""
    found, lines = {}, source.split("\n")
    for tree in (node for node in ast.parse(source).body if isinstance(node, Definition)):
        for patch in Patcher(source, tree).patches():
            (start, end, new), *_ = patch.splices
            old = source.encode()[start:end].decode()
            if (
                patch.rank <= Rank.POSSIBLE
                and old
                and not patch.splices[1:]
                and not HARMLESS.search(new)
            ):
                with contextlib.suppress(SyntaxError):
                    compile(changed := patch.applied(source), "", "exec")
                    new = new if new == "pass" else ast.unparse(ast.parse(new))
                    was = old.partition("\n")[0]
                    if ast.dump(ast.parse(changed)) != ast.dump(ast.parse(source)):
                        found[f"`{new}` for `{was}` in `{lines[patch.line - 1].strip()}`"] = changed
    return found


def _other_cases(homework: Homework, cases: list[Case]) -> Iterator[Case]:
    """Yield cases with one array's signs or scale changed, where the model answer still returns."""
    for case in cases:
        for name, value in (case.arguments or {}).items():
            is_scalable = isinstance(value, np.ndarray) and value.dtype.kind == "f"
            # An objection may accept other results than the model answer's.
            if not is_scalable or isinstance(case.expected, Judged):
                continue
            for factor in (-1, 50, 0):
                arguments = {**(case.arguments or {}), name: factor * value}
                other = replace(case, arguments=arguments, expected=Acceptance())
                outcome = model(homework.answers).observe(other).outcome
                with contextlib.suppress(ValueError):
                    if outcome.returned and outcome.value is not None:
                        expected, tolerance = held_against(outcome.value), case.tolerance
                        yield replace(other, expected=expected, tolerance=100 * tolerance)


def mutants_of(homework: Homework, question: Question) -> Mutants:
    checks = (check for check in homework.function_checks if check.question == question.id)
    cases, found = [case for check in checks for case in check.cases], Mutants(question.id)
    others = list(_other_cases(homework, cases[:20]))
    for change, source in _mutants(homework.answers.code(question.id)).items():
        found.tried += 1
        with contextlib.suppress(Exception), time_limit(SECONDS):
            program = Program(homework.answers, source)
            if not any(program.observe(case).mismatch for case in cases):
                is_wrong = any(program.observe(case).mismatch for case in others)
                (found.missed if is_wrong else found.undecided).append(change)
    return found
