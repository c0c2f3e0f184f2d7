"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .. import DEFAULT_ASSIGNMENT
from ..common.errors import KitError

if TYPE_CHECKING:
    from ..lms.roster import RosterFile
    from ..workflows.summary import Place

Named = Annotated[str, Argument(help="The assignment's name.")]
Assignment = Annotated[str, Option(metavar="NAME", help="The assignment's name.")]
Grades = Annotated[Path | None, Option("--out", metavar="DIR", help="The grades folder: grades/.")]
Jobs = Annotated[
    int | None, Option(min=1, metavar="N", help="Processes at once: one for each core.")
]
Roster = Annotated[
    Path | None, Option(metavar="FILE", help="A CSV file with an id or email column.")
]
IdColumn = Annotated[
    str | None,
    Option(metavar="TITLE", help="The column of ids, if the kit does not know its title."),
]
Unconfined = Annotated[
    bool, Option("--unconfined", help="Run student code with all of your rights.")
]


def place_of(assignment: str, out: Path | None) -> "Place":
    """Return the built homework and its grades folder, which is grades/ unless that is taken."""
    from ..course.built import built_homework
    from ..ledger.folder import assignment_in
    from ..reports.commands import Commands
    from ..workflows.summary import Place

    homework = built_homework(Path(), assignment)
    options = [] if assignment == DEFAULT_ASSIGNMENT else ["--assignment", assignment]
    if out:
        return Place(homework, out, Commands([*options, "--out", str(out)]))
    usual = Path("grades")
    own = Path(f"grades-{assignment}")
    is_taken = assignment_in(usual) not in (None, assignment)
    return Place(homework, own if own.exists() or is_taken else usual, Commands(options))


def roster_file(path: Path | None, id_column: str | None) -> "RosterFile | None":
    """Return the roster that the options name, if they name one."""
    from ..lms.roster import RosterFile

    if id_column and not path:
        raise KitError("--id-column goes with --roster FILE.")
    return RosterFile(path, id_column) if path else None


def processes(asked: int | None) -> int:
    """Return how many processes to run: as many as were asked for, or one for each core."""
    from ..common.processes import usable_cores

    return asked or usable_cores()
