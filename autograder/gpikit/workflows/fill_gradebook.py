"""`gpikit gradebook`."""

from pathlib import Path

from ..common.errors import KitError
from ..common.files import write_whole
from ..course.homework import Homework
from ..ledger.facts import ColumnChoice, Roster
from ..lms.people import squeezed
from ..lms.roster import read_roster
from ..reports.gradebook import Filled, Wishes, fill_gradebook
from .update import Update, updating

FILE = "gradebook.csv"


def write_gradebook(homework: Homework, out: Path, export: Path, wishes: Wishes) -> Filled:
    if export.resolve() == (out / FILE).resolve():
        raise KitError(f"{out / FILE} is where the filled copy goes. Move your export elsewhere.")
    with updating(homework, out) as update:
        _record_worksheet(update, export)
        filled = fill_gradebook(export, homework, update.ledger, wishes)
        if wishes.column and update.course().facts(ColumnChoice)[-1:] != [filled.column]:
            with update.ledger.transaction(f"gradebook --column {wishes.column}"):
                update.ledger.add(filled.column)
        write_whole(out / FILE, filled.data)
    return filled


def _record_worksheet(update: Update, export: Path) -> None:
    """Only Moodle's worksheet has the groups and the times. The feedback must agree with it."""
    people, course = tuple(read_roster(export)), update.course()
    groups = {squeezed(group) for person in people for group in person.groups}
    senders = {squeezed(s.name) for attempt in course.attempts.values() for s in attempt.senders}
    if (
        people[0].unnamed_as
        and people not in course.rosters
        and (course.homework.late or groups & senders)
    ):
        with update.ledger.transaction(f"gradebook {export}"):
            update.ledger.add(Roster(people, str(export)))
