"""Refusing a build whose handout or autograder would not work, or would give a key away."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

from gpikit_assignments.coursekit.cases import Judged

from ..common.errors import KitError
from ..common.files import Files
from ..course.files.given import GIVEN
from ..course.files.running import complaint
from ..course.homework import Homework
from ..course.lesson import Cell
from ..course.problem import Problem

LINKS = re.compile(r"""\]\(<([^>]+)>|\]\(([^)\s]+)|\b(?:src|href)=["']([^"']+)""")
NOT_TEXT = re.compile(r"(?s)```.*?```|`[^`\n]*`|\$\$.*?\$\$|\$[^$\n]+\$")
MISSING = re.compile(r"(ModuleNotFoundError|FileNotFoundError): .*")


def require_hidden_keys(homework: Homework) -> None:
    """Raise KitError for a function with no arguments. Its public check would print its key."""
    for question in homework.of_kind("function"):
        cases = [
            c for check in homework.siblings if check.question == question.id for c in check.cases
        ]
        if not question.file or any(case.arguments or case.call for case in cases):
            continue
        if not all(isinstance(c.expected, Judged) and c.expected.expected is None for c in cases):
            why = f"{question.id} takes no arguments, so `grader.check` would show students its key"
            advice = "Ask for a variable instead, with a function answers(problem)"
            raise complaint(Path(question.file), None, f"{why}. {advice}")


def require_own_variables(homework: Homework, problem: Problem) -> None:
    """Raise KitError if two questions ask for one name. A notebook has only one value for it."""
    owners = {id: id for id in homework.functions}
    for id in homework.experiments:
        file = homework.assignment.experiments[id]
        for name in file.variables(problem):
            if owners.setdefault(name, id) != id:
                raise complaint(file.path, None, f"{owners[name]} has a {name} too. Rename one")


def require_linked_files(homework: Homework, cells: Sequence[Cell], handout: Files) -> None:
    """Raise KitError if the notebook shows a picture or links to a file that students lack."""
    for cell in cells:
        text = NOT_TEXT.sub("", cell["source"]) if cell["cell_type"] == "markdown" else ""
        for match in LINKS.finditer(text):
            name = unquote(re.split("[#?]", match[1] or match[2] or match[3])[0]).removeprefix("./")
            is_a_file = re.search(r"\.\w{1,8}$", name) and not re.match(r"\w{2,}:|/|www\.", name)
            if is_a_file and name not in handout:
                raise _lacking(homework, f"The notebook links to {name}")


def require_no_missing_file(homework: Homework, errors: Iterable[str]) -> None:
    """Raise KitError if running the solution beside the handout's files failed for lack of one."""
    for error in errors:
        if missing := MISSING.search(error):
            raise _lacking(homework, f"The solution stops with {missing[0].rstrip('.')}")


def _lacking(homework: Homework, what: str) -> KitError:
    return KitError(
        f"{what}. The handout would lack it, so nothing was written. Put the file into "
        f"{homework.name}/{GIVEN}/, and name it as if it lay beside the notebook."
    )
