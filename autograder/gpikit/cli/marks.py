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

    for path in sheets or []:
        if is_quiz_sheet(path):
            raise KitError(f"{path} holds a quiz's marks. Pass it to `gpikit quiz --marks`.")
    if assignment == DEFAULT_ASSIGNMENT:
        stated = {name for path in sheets or [] for name in read_sheet(path).assignments}
        assignment = stated.pop() if len(stated) == 1 else assignment
    with updating(assignment, out, sheets or []):
        pass
