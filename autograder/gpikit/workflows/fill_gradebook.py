"""`gpikit gradebook`."""

from pathlib import Path

from ..common.errors import KitError
from ..common.files import write_whole
from ..course.homework import Homework
from ..ledger.facts import ColumnChoice, Roster
from ..ledger.standing import Class
from ..lms import moodle
from ..lms.roster import read_roster
from ..reports.gradebook import Filled, Wishes, fill_gradebook
from .update import Summary, Update, updating

FILE = "gradebook.csv"


def write_gradebook(
    homework: Homework, out: Path, export: Path, wishes: Wishes
) -> tuple[Filled, Summary]:
    if export.resolve() == (out / FILE).resolve():
        raise KitError(f"{out / FILE} is where the filled copy goes. Move your export elsewhere.")
    with updating(homework, out) as update:
        _learn_from(update, export)
        filled = fill_gradebook(export, homework, update.ledger, wishes)
        if wishes.column and update.course().facts(ColumnChoice)[-1:] != [filled.column]:
            with update.ledger.transaction(f"gradebook --column {wishes.column}"):
                update.ledger.add(filled.column)
        write_whole(out / FILE, filled.data)
    return filled, update.summary


def _learn_from(update: Update, export: Path) -> None:
    """If the export changes whose work counts, or when it came, all else must agree with it."""
    roster, course = Roster(tuple(read_roster(export)), str(export)), update.course()

    def who_has_what(course: Class) -> list[list[str]]:
        owned = (s.attempts for s in course.everyone if s.attempts)
        return sorted([f"{a.key} {bool(a.doubt)}" for a in attempts] for attempts in owned)

    informed = Class(update.homework, update.ledger, roster.people)
    senders = [sender for attempt in course.attempts.values() for sender in attempt.senders]
    dates = roster.people[0].unnamed_as and course.homework.late
    foreign = moodle.is_another_assignments(roster.people, senders)
    if dates or foreign or who_has_what(informed) != who_has_what(course):
        with update.ledger.transaction(f"gradebook {export}"):
            course.add_roster(roster)
            update.course().refuse_foreign_worksheets()
