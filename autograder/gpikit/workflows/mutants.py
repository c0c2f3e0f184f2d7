"""Small changes to an instructor's model answer, and which of them no case catches."""

import ast
import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.cases import Acceptance, Case
from gpikit_assignments.coursekit.compare import as_numbers
from gpikit_assignments.spec import Question

from ..course.homework import Homework
from ..course.known_mistakes import Program, model
from ..course.own_files import time_limit
from ..grading.repair.edits import Editor
from ..grading.repair.expressions import Rank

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
    for tree in (node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)):
        for edit in Editor(source, tree).edits():
            (start, end, new), *_ = edit.splices
            old = source.encode()[start:end].decode()
            if (
                edit.rank <= Rank.POSSIBLE
                and old
                and not edit.splices[1:]
                and not HARMLESS.search(new)
            ):
                with contextlib.suppress(SyntaxError):
                    compile(changed := edit.applied(source), "", "exec")
                    new = new if new == "pass" else ast.unparse(ast.parse(new))
                    was = old.partition("\n")[0]
                    if ast.dump(ast.parse(changed)) != ast.dump(ast.parse(source)):
                        found[f"`{new}` for `{was}` in `{lines[edit.line - 1].strip()}`"] = changed
    return found


def _other_cases(homework: Homework, cases: list[Case]) -> Iterator[Case]:
    """With one array's signs or scale changed, wherever the model answer still returns."""
    for case in cases:
        for name, value in (case.arguments or {}).items():
            for factor in (
                (-1, 50, 0) if isinstance(value, np.ndarray) and value.dtype.kind == "f" else ()
            ):
                arguments = {**(case.arguments or {}), name: factor * value}
                other = replace(case, arguments=arguments, expected=Acceptance())
                outcome = model(homework.answers).observe(other).outcome
                if outcome.returned and (expected := _as_expected(outcome.value)) is not None:
                    yield replace(other, expected=expected, tolerance=1e-4)


def _as_expected(value: Any) -> Any:
    if (numbers := as_numbers(value)) is not None:
        return numbers.astype(float) if np.isfinite(numbers).all() else None
    parts = [_as_expected(part) for part in value] if isinstance(value, list) else [None]
    return None if any(p is None for p in parts) else {str(n): p for n, p in enumerate(parts)}


def mutants_of(homework: Homework, question: Question) -> Mutants:
    checks = (check for check in homework.function_checks if check.question == question.id)
    cases, found = [case for check in checks for case in check.cases], Mutants(question.id)
    others = list(_other_cases(homework, cases[:20]))
    for change, source in _mutants(homework.answers.code(question.id)).items():
        found.tried += 1
        with contextlib.suppress(Exception), time_limit(SECONDS):
            program = Program(homework.answers, source)
            if not any(program.observe(case).fault for case in cases):
                is_wrong = any(program.observe(case).fault for case in others)
                (found.missed if is_wrong else found.undecided).append(change)
    return found
