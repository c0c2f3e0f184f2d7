"""`gpikit marks`: its options, and which assignment its sheets are for."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from .. import DEFAULT_ASSIGNMENT
from ..common.errors import KitError
from .options import Assignment, Grades, updating


def marks(
    sheets: Annotated[
        list[Path] | None, Argument(metavar="[SHEET]...", help="Other markers' sheets.")
    ] = None,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Merge grades/marks.csv and any other sheets of marks, without grading again."""
    from ..ledger.sheets.lines import read_sheet
    from ..ledger.sheets.quiz_rows import is_quiz_sheet

    sheets = sheets or []
    for path in sheets:
        if is_quiz_sheet(path):
            raise KitError(f"{path} holds a quiz's marks. Pass it to `gpikit quiz --marks`.")
    if assignment == DEFAULT_ASSIGNMENT:
        # Sheets that agree on their assignment need no --assignment.
        stated: set[str] = set()
        for path in sheets:
            stated.update(read_sheet(path).assignments)
        if len(stated) == 1:
            assignment = stated.pop()
    with updating(assignment, out, sheets):
        pass  # every update takes in the sheets, so there is no more to do
