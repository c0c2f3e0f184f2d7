"""`gpikit gradebook`: the totals go into a copy of the export, which also counts as a roster."""

from dataclasses import replace

from ..common.errors import KitError
from ..common.files import write_whole
from ..course.settings.schema import TERM
from ..ledger.grades import Grades
from ..ledger.storage.facts import ColumnChoice, Fact, named
from ..lms.roster import RosterFile
from ..reports.staff.gradebook import Filled, Wishes, file_to_import, fill_gradebook
from . import intake
from .sheets import take_in_own_sheet
from .summary import Place, Summary
from .update import Update, held
from .writing import GRADEBOOK, write


def write_gradebook(place: Place, export: RosterFile, wishes: Wishes) -> tuple[Filled, Summary]:
    """Write a copy of the export with the totals in it."""
    path = place.out / GRADEBOOK
    for filled_copy in (path, place.homework.folder / TERM / GRADEBOOK):
        if export.path.resolve() == filled_copy.resolve():
            raise KitError(
                f"{export.path} is where the filled copy goes. Move your export elsewhere."
            )
    with held(place) as update:
        own_sheet = take_in_own_sheet(update)
        filled = _take_in_and_fill(update, export, wishes)
        summary = write(update, update.replay(), own_sheet, exporting="gradebook")
        write_whole(path, file_to_import(export, [filled]))
    return filled, summary


def _take_in_and_fill(update: Update, export: RosterFile, wishes: Wishes) -> Filled:
    """Return the filled export, and store what it adds once it is known that it can be filled."""
    grades = update.replay()
    # The export is evidence too: it may show that a file's name fits two students, or a group.
    roster = intake.roster_in(export, grades)
    informed = grades if roster in grades.rosters.oldest_first else update.supposing([roster])
    intake.refuse_foreign_worksheets(informed)
    if roster in grades.rosters.oldest_first and intake.is_contradicted(roster, informed):
        # The export that is being filled in is the likeliest to be the newest.
        if _totals(update.supposing(intake.as_the_latest(roster, informed))) != _totals(informed):
            raise KitError(intake.on_a_contradicted_roster(export.path, update.place.commands))
    filled = fill_gradebook(export, informed, wishes)
    facts: list[Fact] = []
    # If it changes a total, every other page must agree with the gradebook.
    if _outcomes(informed) != _outcomes(grades):
        facts.append(roster)
    if wishes != Wishes():
        facts += _column_choice(informed, filled)
    if facts:
        # A column alone changes no total, so it is no step that `undo` should take back.
        update.record(f"gradebook {export.path}" if roster in facts else "", facts)
    return filled


def _outcomes(grades: Grades) -> list[str]:
    """Return who has which attempts and what comes of them, without anybody's id."""
    outcomes = []
    for standing in grades.everyone:
        if standing.attempts or standing.total is not None:
            attempts = sorted(attempt.id for attempt in standing.attempts)
            holds = sorted(flag.id for flag in standing.holds)
            # Days that free days cover change no total here, but do in later homeworks.
            outcomes.append(repr((attempts, standing.total, standing.lateness.days, holds)))
    return sorted(outcomes)


def _totals(grades: Grades) -> dict[str, tuple[float | None, int, bool]]:
    """Return each student's total, the free days that it spends, and whether it waits."""
    totals = {}
    for standing in grades.standings:
        totals[standing.id] = standing.total, standing.spending.spent, bool(standing.holds)
    return totals


def _column_choice(grades: Grades, filled: Filled) -> list[ColumnChoice]:
    """Return the fact that this column was chosen, unless the ledger says so already."""
    wishes = filled.wishes
    choice = ColumnChoice(
        system=filled.system,
        title=filled.title,
        scale=wishes.scale,
        out_of=wishes.out_of,
        cutoffs=wishes.cutoffs,
    )
    standing = [each for each in grades.columns if each.system == filled.system]
    as_chosen = [replace(each, id="", replaces=(), taken_from=()) for each in standing]
    if as_chosen == [choice] and not filled.taken_from:
        return []
    earlier = [each for each in grades.log.decisions(ColumnChoice) if each.system == filled.system]
    replaces = tuple(each.id for each in earlier)
    return [named(replace(choice, taken_from=filled.taken_from, replaces=replaces))]
