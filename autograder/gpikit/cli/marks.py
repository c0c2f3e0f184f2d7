"""`gpikit marks`: its options, and which assignment its sheets are for."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..common.errors import KitError
from .acting import acting_on, graded_places, one_of, place_in_use, this_term
from .options import Assignment, Grades
from .settle import conclude

if TYPE_CHECKING:
    from ..workflows.summary import Place


def marks(
    sheets: Annotated[
        list[Path] | None, Argument(metavar="[SHEET]...", help="Other markers' sheets.")
    ] = None,
    assignment: Assignment = None,
    out: Grades = None,
    latest: Annotated[
        bool, Option("--latest", help="The sheets' new marks replace those that stand.")
    ] = False,
) -> None:
    """Merge grades/marks.csv and any other sheets of marks, without grading again."""
    from ..ledger.sheets.quiz_lines import is_quiz_sheet
    from ..workflows.sheets import take_in_sheets
    from ..workflows.writing import run

    paths = sheets or []
    if latest and len(paths) != 1:
        raise KitError("--latest needs the one sheet that is the latest.")
    for path in paths:
        if is_quiz_sheet(path):
            raise KitError(f"{path} holds a quiz's marks. Pass it to `gpikit quiz --marks`.")
    for place, own in _dealt_out(paths, assignment, out):
        with acting_on(place):
            conclude(run(place, partial(take_in_sheets, paths=own, is_latest=latest)))


def _dealt_out(
    paths: list[Path], assignment: str | None, out: Path | None
) -> list[tuple["Place", list[Path]]]:
    """Return each homework that is to take in marks, with the sheets that are for it."""
    from ..ledger.sheets.lines import read_sheet
    from ..term.evidence import by_sheet

    if not paths:
        return [(place, []) for place in graded_places(assignment, out)]
    term = this_term()
    sheets = {path: read_sheet(path) for path in paths}
    for path, sheet in sheets.items():
        typed = {line.assignment for line in sheet.lines}.intersection(term.in_use)
        if len(sheet.assignments | typed) > 1:
            both = " and ".join(sorted(sheet.assignments | typed))
            raise KitError(f"{path} has rows for {both}. Make one sheet for each homework.")
    if assignment or out:
        return [(place_in_use(assignment, out), paths)]
    by_homework = defaultdict(list)
    for path, sheet in sheets.items():
        if len(sheet.assignments) == 1:
            (name,) = sheet.assignments
        else:
            name = one_of(term, term.in_use, partial(by_sheet, sheet=sheet))
        by_homework[name].append(path)
    return [(place_in_use(name, None), own) for name, own in by_homework.items()]
