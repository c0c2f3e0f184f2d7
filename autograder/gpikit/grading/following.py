"""Following an error through: a wrong number costs nothing if an earlier fault explains it."""

import ast
import contextlib
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.compare import Flaw, as_numbers, find_mismatch
from gpikit_assignments.coursekit.diagnose import Observation

from ..common.code_names import names_in, parsed
from ..course.assignments.known_mistakes import MistakeForm
from ..course.lessons.notebook import Lesson
from ..course.lessons.text import answer_cells
from ..course.variants.store import Variant
from ..submissions.notebook import Work
from .carried_problem import as_supplied
from .credit.closeness import Closeness, closeness
from .notebook import Notebook
from .notebook_run import NotebookRun
from .policy import Trial

MOST_FOLLOWED = 3  # wrong answers, for each of which the model notebook is run once more


def followed_through(
    trial: Trial, variant: Variant, mistakes: Mapping[str, MistakeForm]
) -> dict[Check, str]:
    """Return excuses for wrong numbers that the model notebook gives too, with the same faults."""
    wrong = {}
    for check, seen in trial.lost().items():
        if seen and _is_wrong_number(seen[0]):
            wrong[check] = seen[0]

    excuses = {}
    if wrong and mistakes:
        # A number that was typed in cannot be computed again with stand-ins.
        sources = {function: form.source for function, form in mistakes.items()}
        cause = f"the mistake in {', '.join(mistakes)}"
        excuses = _explained(trial, variant, sources, wrong, cause)

    cells: dict[str, str] = {}  # of the model's, with the student's wrong answers put in
    followed = 0
    for index, (check, given) in enumerate(wrong.items()):
        later = {each: wrong[each] for each in list(wrong)[index + 1 :] if each not in excuses}
        if later and check not in excuses and followed < MOST_FOLLOWED and _is_an_attempt(given):
            if _put_in(cells, trial, variant, check):
                followed += 1
                cause = f"your {given.case.name}"
                excuses |= _explained(trial, variant, cells, later, cause)
    return excuses


def _is_wrong_number(seen: Observation) -> bool:
    """Return whether it is of a variable that should hold numbers, and holds other ones."""
    is_numeric = seen.case.arguments is None and isinstance(seen.case.expected, np.ndarray)
    if not is_numeric or seen.mismatch is None:
        return False
    return seen.mismatch.kind in (Flaw.VALUE, Flaw.SHAPE)


def _is_an_attempt(given: Observation) -> bool:
    """Return whether it is partly right. From zeros, all later answers would be too easy."""
    numbers = as_numbers(given.outcome.value)
    if numbers is None or not np.isfinite(numbers).all():
        return False
    expected = given.case.expected
    if closeness(expected, numbers, given.case) >= Closeness.PARTLY:
        return True
    # A wrong index puts the right numbers into the wrong places.
    is_a_table = numbers.shape == expected.shape and expected.ndim > 1
    in_order = [np.sort(each, axis=None) for each in (expected, numbers)]
    return is_a_table and closeness(in_order[0], in_order[1], given.case) >= Closeness.PARTLY


def _put_in(cells: dict[str, str], trial: Trial, variant: Variant, check: Check) -> bool:
    """Have the model's cells go on with the student's answer. Return whether they set it at all."""
    given = trial.evidence(check)[0]
    name, numbers = given.case.name, np.asarray(as_numbers(given.outcome.value), dtype=float)
    homework = trial.homework
    solution = homework.assignment.experiments[check.question].solved(variant.problem)
    names = answer_cells(homework.question(check.question))
    for cell, source in reversed(list(zip(names, solution, strict=True))):
        statements = parsed(cells.get(cell, source))
        for index in reversed(range(len(statements))):
            if _sets(statements[index], name):
                lines = [ast.unparse(statement) for statement in statements]
                lines.insert(index + 1, f"{name} = np.array({numbers.tolist()})[()]")
                cells[cell] = "\n".join(["import numpy as np", *lines])
                return True
    return False


def _sets(statement: ast.stmt, name: str) -> bool:
    names = names_in(statement)
    is_a_definition = isinstance(statement, ast.FunctionDef | ast.ClassDef)
    return not is_a_definition and name in (*names.assigned, *names.altered)


def _explained(
    trial: Trial,
    variant: Variant,
    replaced: Mapping[str, str],
    wrong: Mapping[Check, Observation],
    cause: str,
) -> dict[Check, str]:
    """Return an excuse for each wrong number that the model notebook gives with these cells."""
    notebook = Notebook(
        server=trial.notebook.server,
        work=Work(Lesson(trial.homework, variant).solved(replaced)),
        variables=trial.notebook.variables,
        problem=as_supplied(variant),
        given=trial.notebook.given,
        libraries=trial.notebook.libraries,
    )
    excuses = {}
    with contextlib.closing(NotebookRun(notebook)) as run:
        for check, given in wrong.items():
            name = given.case.name
            follows = as_numbers(run.read(name).value)
            if follows is None or find_mismatch(
                replace(given.case, expected=follows), given.outcome
            ):
                continue
            excuses[check] = f"{name} is not right, but follows from {cause}, which costs you once."
    return excuses
