"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..common.errors import KitError

if TYPE_CHECKING:
    from ..lms.roster import RosterFile

Named = Annotated[str | None, Argument(help="The assignment's name.")]
Assignment = Annotated[
    str | None, Option(metavar="NAME", help="Which one, if the course has several.")
]
Grades = Annotated[Path | None, Option("--out", metavar="DIR", help="The grades folder: grades/.")]
Jobs = Annotated[
    int | None, Option(min=1, metavar="N", help="Processes at once: one for each core.")
]
Roster = Annotated[
    list[Path] | None, Option(metavar="FILE", help="A CSV file with an id or email column.")
]
IdColumn = Annotated[
    str | None,
    Option(metavar="TITLE", help="The column of ids, if the kit does not know its title."),
]
Unconfined = Annotated[
    bool, Option("--unconfined", help="Run student code with all of your rights.")
]


def roster_file(paths: list[Path] | None, id_column: str | None) -> "RosterFile | None":
    """Return the roster that the options name, if they name one."""
    from ..lms.roster import RosterFile

    if paths and len(paths) > 1:
        raise KitError("Give one --roster at a time. Rosters add up, so run the command for each.")
    if id_column and not paths:
        raise KitError("--id-column goes with --roster FILE.")
    return RosterFile(paths[0], id_column) if paths else None


def processes(asked: int | None) -> int:
    """Return how many processes to run: as many as were asked for, or one for each core."""
    from ..common.processes import usable_cores

    return asked or usable_cores()
