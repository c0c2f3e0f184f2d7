"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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


def grades_folder(assignment: str) -> Path:
    """grades/, unless it holds another assignment's."""
    from ..ledger.staging import assignment_in

    own = Path(f"grades-{assignment}")
    taken = assignment_in(Path("grades")) not in (None, assignment)
    return own if own.exists() or taken else Path("grades")


def processes(asked: int | None) -> int:
    from ..common.processes import usable_cores

    return asked or usable_cores()
