"""`gpikit gradebook`: its options, and what it prints."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..common.errors import KitError
from .acting import (
    acting_on,
    place_in_use,
    this_term,
)
from .options import Assignment, Grades, IdColumn
from .output import print_changes, print_list, print_unexamined, say
from .settle import offer_to_ask

if TYPE_CHECKING:
    from ..lms.roster import RosterFile
    from ..reports.staff.gradebook import Filled, Wishes
    from ..term.term import Term
    from ..workflows.summary import Place


def gradebook(
    export: Annotated[Path, Argument(help="Your gradebook's export, or Moodle's worksheet.")],
    assignment: Assignment = None,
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
    take_over: Annotated[
        bool, Option("--take-over", help="The column is this homework's, whoever had it.")
    ] = False,
) -> None:
    """Write the totals in a file that your gradebook imports."""
    from ..lms.roster import RosterFile
    from ..reports.staff.gradebook import Wishes
    from ..term.evidence import by_export

    if take_over and not column:
        raise KitError("--take-over goes with --column TITLE.")
    file = RosterFile(export, id_column)
    wishes = Wishes(column, scale or bool(out_of), out_of, tuple(cutoff or []), take_over)
    term = this_term()
    is_about_one = assignment or out or column or out_of or cutoff
    if not is_about_one and len(term.in_use) > 1 and not _is_a_worksheet(file):
        known = [name for name in by_export(term, file, None) if name in term.graded]
        if known:
            _fill_all(term, known, file, wishes)
            return
    place = place_in_use(assignment, out, lambda term: by_export(term, file, column))
    _refuse_anothers_worksheet(term, place.homework.name, file)
    with acting_on(place):
        _fill(place, file, wishes, is_the_file_to_import=True)


def _is_a_worksheet(export: "RosterFile") -> bool:
    """Return whether this export is about one homework, and has only that one's column."""
    from ..lms.roster import read_class_table

    table, system = read_class_table(*export)
    return system.gradebook(table).is_ours


def _refuse_anothers_worksheet(term: "Term", name: str, export: "RosterFile") -> None:
    from ..term.evidence import by_export

    if len(term.in_use) > 1 and _is_a_worksheet(export):
        owners = by_export(term, export, None)
        if owners and name not in owners:
            raise KitError(
                f"{export.path} numbers its students as {owners[0]} does, and not {name}."
            )


def _fill_all(term: "Term", names: list[str], export: "RosterFile", wishes: "Wishes") -> None:
    """Fill the column of each of these homeworks, in one file."""
    from ..common.files import write_whole
    from ..course.settings.schema import TERM
    from ..reports.staff.commands import Commands
    from ..reports.staff.gradebook import file_to_import
    from ..term.folders import require_the_terms_folder
    from ..workflows.term import place_of_graded
    from ..workflows.writing import GRADEBOOK

    path = Path(TERM, GRADEBOOK)
    places = [place_of_graded(term, term.graded[name]) for name in term.by_due_date(names)]
    # The export counts as a roster, so filling a later column may change an earlier one's totals.
    fills: dict[str, Filled] = {}
    while unfilled := [place for place in places if _needs_filling(place, fills)]:
        with acting_on(unfilled[0]) as place:
            fills[place.homework.name] = _fill(place, export, wishes, len(places) == 1)
    for name in sorted(term.graded.keys() - set(names)):
        commands = Commands(term.graded[name].options)
        command = commands.line("gradebook", str(export.path), "--column", "TITLE")
        say(f"{name} has no column yet. Name it once: `{command}`")
    if len(places) > 1:
        require_the_terms_folder(term.folder)
        write_whole(path, file_to_import(export, list(fills.values())))
        print(f"Columns filled in: {len(places)}. Import {path}.")


def _needs_filling(place: "Place", fills: dict[str, "Filled"]) -> bool:
    """Return whether its column is still to fill. A copy that is out of date has been removed."""
    from ..workflows.writing import GRADEBOOK

    return place.homework.name not in fills or not (place.out / GRADEBOOK).exists()


def _fill(
    place: "Place", export: "RosterFile", wishes: "Wishes", is_the_file_to_import: bool
) -> "Filled":
    from ..workflows.fill_gradebook import write_gradebook
    from ..workflows.writing import GRADEBOOK

    filled, summary = write_gradebook(place, export, wishes)
    advice = f" Import {place.out / GRADEBOOK}." if is_the_file_to_import else ""
    say(f'Marks filled in under "{filled.title}": {len(filled.cells)}.{advice}')
    untouched = [f"{why}: {'; '.join(who)}" for why, who in filled.untouched.items()]
    print_list("Left as they were", untouched, most=None)
    summary.notes[:0] = filled.notes
    print_changes(summary)
    print_unexamined(summary.unexamined, place.out)
    if offer_to_ask(summary) and is_the_file_to_import:
        print("Run the command again to fill in the totals that no longer wait.")
    return filled
