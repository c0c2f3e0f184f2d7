"""`gpikit marks`: its options, and which assignment its sheets are for."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import DEFAULT_ASSIGNMENT
from ..common.errors import KitError
from .options import Assignment, Grades, place_of
from .settle import conclude


def marks(
    sheets: Annotated[
        list[Path] | None, Argument(metavar="[SHEET]...", help="Other markers' sheets.")
    ] = None,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
    latest: Annotated[
        bool, Option("--latest", help="The sheets' new marks replace those that stand.")
    ] = False,
) -> None:
    """Merge grades/marks.csv and any other sheets of marks, without grading again."""
    from ..ledger.sheets.lines import read_sheet
    from ..ledger.sheets.quiz_lines import is_quiz_sheet
    from ..workflows.sheets import take_in_sheets
    from ..workflows.writing import run

    paths = sheets or []
    if latest and len(paths) != 1:
        raise KitError("--latest needs the one sheet that is the latest.")
    for path in paths:
        if is_quiz_sheet(path):
            raise KitError(f"{path} holds a quiz's marks. Pass it to `gpikit quiz --marks`.")
    if assignment == DEFAULT_ASSIGNMENT:
        # Sheets that agree on their assignment need no --assignment.
        stated: set[str] = set()
        for path in paths:
            stated.update(read_sheet(path).assignments)
        if len(stated) == 1:
            assignment = stated.pop()
    conclude(run(place_of(assignment, out), lambda update: take_in_sheets(update, paths, latest)))
