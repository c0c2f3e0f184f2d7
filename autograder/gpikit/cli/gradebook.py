"""`gpikit gradebook`: its options, and what it prints."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import DEFAULT_ASSIGNMENT
from .options import Assignment, Grades, homework_and_grades
from .output import print_list, print_unexamined, say


def gradebook(
    export: Annotated[Path, Argument(help="Your gradebook's export, or Moodle's worksheet.")],
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
    column: Annotated[
        str | None, Option(metavar="TITLE", help="The column to fill. It is remembered.")
    ] = None,
    scale: Annotated[
        bool, Option("--scale", help="Scale the marks to the column's points.")
    ] = False,
    cutoff: Annotated[
        list[float] | None,
        Option(metavar="PERCENT", help="Where the next word of a Moodle scale begins."),
    ] = None,
) -> None:
    """Write the totals in a file that your gradebook imports."""
    from ..reports.gradebook import Wishes
    from ..workflows.fill_gradebook import write_gradebook
    from ..workflows.update import GRADEBOOK

    homework, out = homework_and_grades(assignment, out)
    wishes = Wishes(column=column, scale=scale, cutoffs=cutoff or [])
    filled, summary = write_gradebook(homework, out, export, wishes)
    say(f'Marks filled in under "{filled.title}": {filled.count}. Import {out / GRADEBOOK}.')
    print_list("Marks that changed", summary.changes, most=None)
    untouched = [f"{why}: {'; '.join(who)}" for why, who in filled.untouched.items()]
    print_list("Left as they were", untouched, most=None)
    print_list("Note", [*filled.notes, *summary.notes])
    print_unexamined(summary.unexamined, out)
