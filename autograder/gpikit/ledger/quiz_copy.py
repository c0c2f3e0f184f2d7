"""What one copy of a ledger remembers of the quiz's sheets, in itself and in a file beside it.

From that file an older ledger gets its quiz marks back, as it gets the others from marks.csv.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ..common.files import write_if_changed
from ..common.unique import unique
from .database import Ledger
from .facts import QuizMark

FILE = ".quiz-marks.json"


@dataclass
class _Copy:
    marks: list[QuizMark]
    taken: dict[str, list[str]]  # see `taken_from`


def taken_from(ledger: Ledger, sheet: str) -> list[str]:
    """Return the ids of the marks that this copy of the ledger has taken from a sheet.

    They are in a note, which is copied with the course folder as the sheet is, and never merged.
    """
    return ledger.note(f"quiz marks from {sheet}").split()


def note_taken(ledger: Ledger, sheet: str, ids: Iterable[str]) -> None:
    """Remember that these marks, too, came from the sheet."""
    taken = unique([*taken_from(ledger, sheet), *ids])
    ledger.add_note(f"quiz marks from {sheet}", " ".join(taken))


def write_copy(folder: Path, ledger: Ledger) -> None:
    """Write the quiz marks that are in force."""
    marks = ledger.log.facts(QuizMark)
    if marks or (folder / FILE).exists():
        sheets = unique(mark.sheet for mark in marks)
        taken = {sheet: taken_from(ledger, sheet) for sheet in sheets}
        write_if_changed(folder / FILE, TypeAdapter(_Copy).dump_json(_Copy(marks, taken)))


def take_back(folder: Path, ledger: Ledger) -> None:
    """Store the marks in the file that this ledger has never held."""
    try:
        data = (folder / FILE).read_bytes()
        copy = TypeAdapter(_Copy).validate_json(data)
    except (FileNotFoundError, ValidationError):
        return
    held = {mark.id for mark in ledger.log.ever(QuizMark)}
    lost = [mark for mark in copy.marks if mark.id not in held]
    if lost:
        with ledger.transaction():
            ledger.record("quiz marks that this ledger lacked", lost)
            for sheet, ids in copy.taken.items():
                note_taken(ledger, sheet, ids)
