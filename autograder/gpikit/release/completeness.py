"""Refusing a build whose handout or autograder would not work, or would give a key away."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from gpikit_assignments.coursekit.cases import Case, Judged

from ..common.errors import KitError
from ..common.files import Files
from ..course.files.given import GIVEN
from ..course.files.running import complaint
from ..course.homework import Homework
from ..course.lesson import Cell
from ..course.problem import Problem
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
        for name in _linked_files(cell["source"]):
            if name not in handout:
                raise _lacking(homework, f"The notebook links to {name}")


def _linked_files(markdown: str) -> Iterator[str]:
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
    return _lacking(homework, f"The solution stops with {error_name}: {first_line}")


def _lacking(homework: Homework, what: str) -> KitError:
    return KitError(
        f"{what}. The handout would lack it, so nothing was written. Put the file into "
        f"{homework.name}/{GIVEN}/, and name it as if it lay beside the notebook."
    )
