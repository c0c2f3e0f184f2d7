"""Refusing a build whose handout or autograder would not work, or would give a key away."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from gpikit_assignments.coursekit.cases import (
    Acceptance,
    Asserted,
    Case,
    Chances,
    Judged,
    Labelled,
    Near,
    Parts,
    Replayed,
    Within,
)
from gpikit_assignments.coursekit.compare import find_mismatch
from gpikit_assignments.coursekit.expecting import arrays_in
from gpikit_assignments.coursekit.outcome import Ending, Outcome

from ..common.errors import KitError
from ..common.files import Files
from ..course.assignments.known_mistakes import Program, parameters
from ..course.files.given import GIVEN
from ..course.files.running import complaint
from ..course.homework import Homework
from ..course.lessons.notebook import Cell
from ..course.variants.problem import Problem
from .outputs import CellError

# The target of a link or a picture: in Markdown with or without <>, or in HTML.
LINKS = re.compile(r"""\]\(<([^>]+)>|\]\(([^)\s]+)|\b(?:src|href)=["']([^"']+)""")
# Code and mathematics, in which nothing is a link.
NOT_TEXT = re.compile(r"(?s)```.*?```|`[^`\n]*`|\$\$.*?\$\$|\$[^$\n]+\$")
MISSING_FILE_ERRORS = (ModuleNotFoundError.__name__, FileNotFoundError.__name__)


def require_hidden_keys(homework: Homework) -> None:
    """Raise KitError for a function with no arguments. Its public check would print its key."""
    for question in homework.of_kind("function"):
        cases = _public_cases(homework, question.id)
        takes_arguments = any(case.arguments or case.call for case in cases)
        if question.file and not takes_arguments and any(map(_holds_a_key, cases)):
            why = f"{question.id} takes no arguments, so `grader.check` would show students its key"
            advice = "Ask for a variable instead, with a function answers(problem)"
            raise complaint(Path(question.file), None, f"{why}. {advice}")


def require_no_winning_constant(homework: Homework, problem: Problem) -> None:
    """Raise KitError for an instructor's question in which a constant would pass every check."""
    checks = homework.function_checks + homework.experiment_checks(problem)
    for question in homework.autograded:
        every: list[Case] = []
        hidden: list[Case] = []
        for check in checks:
            if check.question == question.id:
                every += check.cases
                hidden += check.cases if check.hidden else ()
        if any(isinstance(case.expected, Asserted) for case in every):
            _require_no_constant_passes(homework, question.id, every)
        elif any(isinstance(case.expected, Replayed | Chances) for case in hidden):
            continue  # no constant is the result of any experience, or of many draws
        elif (
            question.file and hidden and not any(isinstance(c.expected, Acceptance) for c in hidden)
        ):
            why = _why_a_constant_wins(hidden, _public_cases(homework, question.id))
            if why:
                raise complaint(Path(question.file), None, why)


def _require_no_constant_passes(homework: Homework, function: str, cases: list[Case]) -> None:
    """Raise KitError if tests pass a function that returns the same whatever it is given."""
    if not parameters(homework.answers, function):
        return  # it is meant to return a constant
    for constant in (0.0, None, True):
        program = Program(homework.answers, f"def {function}(*given, **named): return {constant}")
        if not any(program.observe(case).mismatch for case in cases):
            why = f"`return {constant}` passes all of its checks. Is a tolerance too wide?"
            raise complaint(Path(homework.question(function).file), None, why)


def _why_a_constant_wins(hidden: list[Case], public: list[Case]) -> str:
    # The right answer may be 0, and a question may ask for it. Here it is not, but 0 would do.
    is_not_zero = any(part.any() for case in hidden for _, part in arrays_in(case.expected))
    if is_not_zero and all(_passes(case, _as_a_result(case.expected, 0)) for case in hidden):
        return (
            "its answers are so small that 0 would get full marks. Set RELATIVE_TOLERANCE = 1e-6, "
            "so that each may be off by that share of itself"
        )
    estimates = [case for case in hidden if isinstance(case.expected, Within)]
    if len(estimates) == len(hidden) and any(case.expected.values.any() for case in estimates):
        if all(_passes(case, _as_a_result(case.expected, 0)) for case in hidden):
            return "its estimates are so rough that 0 would get full marks. Ask for more runs"
    # Under `call`, the result may only say that all went well.
    if public and not public[0].call:
        shown = _as_a_result(public[0].expected, 1)
        if all(_passes(case, shown) for case in (*public, *hidden)):
            return "a function that always returns the same would get full marks. Add other cases"
    return ""


def _as_a_result(expected: Any, factor: int) -> Any:
    """Return a result that has the expected numbers, or with a factor of 0 only zeros."""
    if isinstance(expected, Labelled | Near | Within):
        return _as_a_result(expected.values, factor)
    if isinstance(expected, np.ndarray):
        return expected if factor else np.zeros(expected.shape)
    if isinstance(expected, Parts | list):
        parts = expected.values() if isinstance(expected, Parts) else expected
        return [_as_a_result(part, factor) for part in parts]
    if isinstance(expected, dict):
        return {key: _as_a_result(part, factor) for key, part in expected.items()}
    return expected


def _passes(case: Case, value: Any) -> bool:
    if isinstance(case.expected, Judged):
        return False  # what an objection accepts is not known
    return find_mismatch(case, Outcome(Ending.RETURNED, value)) is None


def _public_cases(homework: Homework, question: str) -> list[Case]:
    cases: list[Case] = []
    for check in homework.siblings:
        if check.question == question:
            cases += check.cases
    return cases


def _holds_a_key(case: Case) -> bool:
    """Return whether a case has an expected value, and not only an objection that judges."""
    return not isinstance(case.expected, Judged) or case.expected.expected is not None


def require_own_variables(homework: Homework, problem: Problem) -> None:
    """Raise KitError if two questions ask for one name. A notebook has only one value for it."""
    owners = {id: id for id in homework.functions}
    for id in homework.experiments:
        file = homework.assignment.experiments[id]
        for name in file.variables(problem):
            owner = owners.setdefault(name, id)
            if owner != id:
                raise complaint(file.path, None, f"{owner} has a {name} too. Rename one")


def require_linked_files(homework: Homework, cells: Sequence[Cell], handout: Files) -> None:
    """Raise KitError if the notebook shows a picture or links to a file that students lack."""
    for cell in cells:
        if cell["cell_type"] != "markdown":
            continue
        for name in linked_files(cell["source"]):
            if name not in handout:
                raise _lacking(homework, f"The notebook links to {name}")


def linked_files(markdown: str) -> Iterator[str]:
    """Yield the names of the files beside the notebook that this text links to."""
    for groups in LINKS.findall(NOT_TEXT.sub("", markdown)):
        target = "".join(groups)  # only one of them has matched
        path = re.split("[#?]", target)[0]
        name = unquote(path).removeprefix("./")
        has_a_suffix = re.search(r"\.\w{1,8}$", name)
        is_elsewhere = re.match(r"\w{2,}:|/|www\.", name)
        if has_a_suffix and not is_elsewhere:
            yield name


def require_no_missing_file(homework: Homework, errors: Iterable[CellError]) -> None:
    """Raise KitError if running the solution beside the handout's files failed for lack of one."""
    for error in errors:
        if error.name in MISSING_FILE_ERRORS:
            raise missing_file(homework, error.name, error.message)


def missing_file(homework: Homework, error_name: str, message: str) -> KitError:
    """Return the error for a solution that stops because it cannot find a file or a module."""
    first_line = message.partition("\n")[0].rstrip(".")
    what = f"The solution stops with {error_name}: {first_line}"
    if error_name == "ModuleNotFoundError" and homework.own_libraries:
        what += f". If it is a library, run `pip install -r {homework.name}/requirements.txt`"
        what += ". Otherwise it is a file of yours"
    return _lacking(homework, what)


def _lacking(homework: Homework, what: str) -> KitError:
    return KitError(
        f"{what}. The handout would lack it, so nothing was written. Put the file into "
        f"{homework.name}/{GIVEN}/, and name it as if it lay beside the notebook."
    )
