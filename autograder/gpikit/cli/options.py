"""Options that several commands share."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .output import summarise

if TYPE_CHECKING:
    from ..course.homework import Homework
    from ..workflows.update import Update

Named = Annotated[str, Argument(help="The assignment's name.")]
Assignment = Annotated[str, Option(metavar="NAME", help="The assignment's name.")]
Grades = Annotated[Path | None, Option("--out", metavar="DIR", help="The grades folder: grades/.")]
Jobs = Annotated[
    int | None, Option(min=1, metavar="N", help="Processes at once: one for each core.")
]
Roster = Annotated[
    Path | None, Option(metavar="FILE", help="A CSV file with an id or email column.")
]
Unconfined = Annotated[
    bool, Option("--unconfined", help="Run student code with all of your rights.")
]


def homework_and_grades(assignment: str, out: Path | None) -> tuple["Homework", Path]:
    """The grades are in grades/, unless that holds another assignment's."""
    from ..course.built import built_homework
    from ..ledger.grades_folder import assignment_in

    homework, own = built_homework(Path(), assignment), Path(f"grades-{assignment}")
    if not out:
        taken = assignment_in(Path("grades")) not in (None, assignment)
        out = own if own.exists() or taken else Path("grades")
    return homework, out


@contextlib.contextmanager
def updating(assignment: str, out: Path | None, sheets: Sequence[Path] = ()) -> Iterator["Update"]:
    from ..workflows import update

    homework, out = homework_and_grades(assignment, out)
    with update.updating(homework, out, sheets) as running:
        yield running
    summarise(running.summary, out)


def processes(asked: int | None) -> int:
    from ..common.processes import usable_cores

    return asked or usable_cores()
