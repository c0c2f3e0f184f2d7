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
    """Return the built homework and its grades folder, which is grades/ unless that is taken."""
    from ..course.built import built_homework
    from ..ledger.grades_folder import assignment_in

    homework = built_homework(Path(), assignment)
    if out:
        return homework, out
    usual = Path("grades")
    own = Path(f"grades-{assignment}")
    is_taken = assignment_in(usual) not in (None, assignment)
    if own.exists() or is_taken:
        return homework, own
    return homework, usual


@contextlib.contextmanager
def updating(assignment: str, out: Path | None, sheets: Sequence[Path] = ()) -> Iterator["Update"]:
    """Yield an update of the grades folder, and print its summary once it is finished."""
    from ..workflows import update

    homework, out = homework_and_grades(assignment, out)
    with update.updating(homework, out, sheets) as running:
        yield running
    summarise(running.summary, out)


def processes(asked: int | None) -> int:
    """Return how many processes to run: as many as were asked for, or one for each core."""
    from ..common.processes import usable_cores

    return asked or usable_cores()
