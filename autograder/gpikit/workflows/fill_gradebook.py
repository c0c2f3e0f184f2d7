"""`gpikit gradebook`."""

from pathlib import Path

from ..common.errors import KitError
from ..common.files import write_whole
from ..course.homework import Homework
from ..ledger.facts import ColumnChoice
from ..reports.gradebook import Filled, Wishes, fill_gradebook
from .update import updating

FILE = "gradebook.csv"


def write_gradebook(homework: Homework, out: Path, export: Path, wishes: Wishes) -> Filled:
    if export.resolve() == (out / FILE).resolve():
        raise KitError(f"{out / FILE} is where the filled copy goes. Move your export elsewhere.")
    with updating(homework, out) as update:
        filled = fill_gradebook(export, homework, update.ledger, wishes)
        if wishes.column and update.course().facts(ColumnChoice)[-1:] != [filled.column]:
            with update.ledger.transaction(f"gradebook --column {wishes.column}"):
                update.ledger.add(filled.column)
        write_whole(out / FILE, filled.data)
    return filled
