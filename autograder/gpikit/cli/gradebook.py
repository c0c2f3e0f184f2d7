"""`gpikit gradebook`: its options, and what it prints."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import DEFAULT_ASSIGNMENT
from .options import Assignment, Grades, IdColumn, place_of
from .output import print_changes, print_list, print_unexamined, say
from .settle import offer_to_ask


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
    out_of: Annotated[
        float | None,
        Option(min=0.01, max=1e6, metavar="POINTS", help="Scale to these, if the file has none."),
    ] = None,
    id_column: IdColumn = None,
    cutoff: Annotated[
        list[float] | None,
        Option(metavar="PERCENT", help="Where the next word of a Moodle scale begins."),
    ] = None,
) -> None:
    """Write the totals in a file that your gradebook imports."""
    from ..lms.roster import RosterFile
    from ..reports.gradebook import Wishes
    from ..workflows.fill_gradebook import write_gradebook
    from ..workflows.writing import GRADEBOOK

    place = place_of(assignment, out)
    wishes = Wishes(column=column, scale=scale or bool(out_of), out_of=out_of, cutoffs=cutoff or [])
    filled, summary = write_gradebook(place, RosterFile(export, id_column), wishes)
    say(f'Marks filled in under "{filled.title}": {filled.count}. Import {place.out / GRADEBOOK}.')
    untouched = [f"{why}: {'; '.join(who)}" for why, who in filled.untouched.items()]
    print_list("Left as they were", untouched, most=None)
    summary.notes[:0] = filled.notes
    print_changes(summary)
    print_unexamined(summary.unexamined, place.out)
    if offer_to_ask(summary):
        print("Run the command again to fill in the totals that no longer wait.")
