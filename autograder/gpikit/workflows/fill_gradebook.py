"""`gpikit gradebook`: the totals go into a copy of the export, which also counts as a roster."""

from pathlib import Path

from ..common.errors import KitError
from ..common.files import write_whole
from ..course.homework import Homework
from ..ledger.facts import ColumnChoice, Fact, named
from ..ledger.grades import Grades
from ..reports.gradebook import Filled, Wishes, column_choices, fill_gradebook
from . import intake
from .summary import Summary
from .update import GRADEBOOK, updating


def write_gradebook(
    homework: Homework, out: Path, export: Path, wishes: Wishes
) -> tuple[Filled, Summary]:
    """Write a copy of the export with the totals in it."""
    if export.resolve() == (out / GRADEBOOK).resolve():
        raise KitError(
            f"{out / GRADEBOOK} is where the filled copy goes. Move your export elsewhere."
        )
    with updating(homework, out) as update:
        update.exporting = "gradebook"
        # The export is evidence too: it may show that a file's name fits two students, or a group.
        roster = intake.roster_in(export, update.grades)
        is_held = roster in update.grades.rosters
        informed = update.grades if is_held else update.supposing([roster])
        intake.refuse_foreign_worksheets(informed)
        if intake.is_contradicted(roster, informed):
            # The export that is being filled in is the likeliest to be the newest.
            if_newest = update.supposing([intake.as_the_latest(roster, informed)])
            if _totals(if_newest) != _totals(informed):
                advice = intake.on_a_contradicted_roster(export)
                raise KitError(f"{advice} Otherwise export it anew.")
        filled = fill_gradebook(export, informed, wishes)
        facts: list[Fact] = []
        # If it changes a total, every other page must agree with the gradebook.
        if _outcomes(informed) != _outcomes(update.grades):
            facts.append(roster)
        if wishes.column:
            facts += _column_choice(informed, filled)
        if facts:
            # A column alone changes no total, so it is no step that `undo` should take back.
            command = f"gradebook {export}" if roster in facts else ""
            update.record(command, facts)
    write_whole(out / GRADEBOOK, filled.data)
    return filled, update.summary


def _outcomes(grades: Grades) -> list[str]:
    """Return who has which attempts and what comes of them, without anybody's id."""
    outcomes = []
    for standing in grades.everyone:
        if standing.attempts:
            attempts = sorted(attempt.id for attempt in standing.attempts)
            holds = sorted(flag.kind.name for flag in standing.holds)
            stated = standing.lateness.stated if standing.lateness.waits else None
            outcomes.append(repr((attempts, standing.total, holds, stated)))
    return sorted(outcomes)


def _totals(grades: Grades) -> dict[str, tuple[float | None, bool]]:
    """Return each student's total, and whether it waits."""
    return {standing.id: (standing.total, bool(standing.holds)) for standing in grades.standings}


def _column_choice(grades: Grades, filled: Filled) -> list[ColumnChoice]:
    """Return the fact that this column was chosen, unless the ledger says so already."""
    earlier = column_choices(grades, filled.system)
    if [choice.title for choice in earlier] == [filled.title]:
        return []
    replaces = tuple(choice.id for choice in earlier)
    return [named(ColumnChoice(system=filled.system, title=filled.title, replaces=replaces))]
