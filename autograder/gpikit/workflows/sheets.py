"""Taking in sheets of marks: the folder's own, other markers', and a quiz's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..common.errors import KitError
from ..course.homework import Homework
from ..ledger.elsewhere import TakenColumn
from ..ledger.folder import own_sheet_in
from ..ledger.grades import Grades
from ..ledger.migrations import format_2_sheets, format_3_sheets
from ..ledger.sheets.lines import Sheet, read_sheet
from ..ledger.sheets.quiz_lines import is_typed, read_quiz_column, read_quiz_sheet
from ..ledger.sheets.reader import SheetReader
from ..ledger.sheets.reading import SheetFindings
from ..ledger.sheets.replacing import Authority
from ..ledger.storage.database import Ledger, login, note_on_sheet, now
from ..ledger.storage.facts import OWN_SHEET, Fact, Mark
from ..lms.columns import column_titled
from ..lms.roster import read_class_table
from ..quiz import marks_sheet
from .update import Update


@dataclass(frozen=True)
class OwnSheet:
    """This is the folder's own sheet, as a command has taken it in."""

    data: bytes | None = None  # None if there is no such file
    sheet: Sheet | None = None


def take_in_own_sheet(update: Update, as_last_taken: OwnSheet | None = None) -> OwnSheet:
    """Store what marks.csv adds. Each command does that first.

    A typed row is about the class as its author last saw it, and not as the command leaves it.
    """
    path = update.place.out / OWN_SHEET
    data = own_sheet_in(update.place.out)
    if as_last_taken and as_last_taken.data == data:
        return as_last_taken
    if not update.ledger.format or (data is None and not path.is_symlink()):
        return OwnSheet()
    sheet = read_marks(path, OWN_SHEET, update.replay(), update.ledger)
    _take_in(update, [sheet], own=[OWN_SHEET], command=f"marks {OWN_SHEET}", is_latest=False)
    return OwnSheet(data, sheet)


def take_in_sheets(update: Update, paths: Sequence[Path], is_latest: bool) -> None:
    """Store what other markers' sheets add. One bad row stores none."""
    own_path = (update.place.out / OWN_SHEET).resolve()
    grades = update.replay()
    sheets = []
    for path in paths:
        if path.resolve() != own_path:
            sheets.append(read_marks(path, _name_of(path, grades.homework), grades, update.ledger))
    command = " ".join(["marks", *(sheet.name for sheet in sheets)])
    _take_in(update, sheets, own=[], command=command, is_latest=is_latest)


def take_in_quiz(
    update: Update, paths: Sequence[Path], column: str | None, is_latest: bool
) -> None:
    """Store what a quiz's sheets or exports add. `column` is that of a gradebook's export."""
    grades = update.replay()
    homework = grades.homework
    sheets = []
    own = []
    for path in paths:
        name = _name_of(path, homework)
        if column:
            _refuse_the_homeworks_column(path, column, grades)
            sheets.append(read_quiz_column(path, name, column))
        else:
            sheets.append(read_quiz_sheet(path, name))
        is_in_the_quizs_folder = path.resolve().is_relative_to(homework.release.resolve() / "quiz")
        if is_in_the_quizs_folder and path.name == marks_sheet.FILE:
            own.append(name)
    command = " ".join(["quiz --marks", *(sheet.name for sheet in sheets)])
    _take_in(update, sheets, own, command, is_latest)

    notes = update.summary.notes
    if not homework.quiz.points:
        notes.append(
            "The quiz adds nothing to the totals. To make it count, set "
            f"`quiz = {{ points = 20 }}` under [{homework.name}] in course.toml."
        )
    elif any(line.person for sheet in sheets for line in sheet.lines):
        notes.append(
            "The totals now include the quiz. See that its own column in your LMS does not count "
            "towards the final grade, or it counts twice."
        )
    far_below = sum(standing.quiz_is_far_below for standing in update.replay().standings)
    if far_below:
        notes.append(f"Quizzes far below the homework: {far_below}. The report lists them.")


def _refuse_the_homeworks_column(path: Path, title: str, grades: Grades) -> None:
    table, system = read_class_table(path)
    column = column_titled(title, table, system.gradebook(table), unless="")
    own = [TakenColumn(grades.homework.name, choice) for choice in grades.columns]
    for name, choice in (*own, *grades.elsewhere.claims):
        if (choice.system, choice.title) == (system.name, table.header[column.at]):
            raise KitError(
                f'"{choice.title}" takes the totals of {name}, so it cannot be the quiz\'s column.'
            )


def read_marks(path: Path, name: str, grades: Grades, ledger: Ledger) -> Sheet:
    """Return a sheet of marks, of any format, as one of today's."""
    ids = [question.id for question in grades.homework.assignment.questions]
    sheet = format_3_sheets.upgraded(read_sheet(path, name, ids))
    return format_2_sheets.upgraded(sheet, grades, ledger.course_id)


def _name_of(path: Path, homework: Homework) -> str:
    """Return a name for a sheet that stays the same if the course folder is moved."""
    path = path.resolve()
    if path.is_relative_to(homework.folder):
        path = path.relative_to(homework.folder)
    name = str(path)
    if name == OWN_SHEET:
        return f"./{name}"  # the bare name means the sheet in the grades folder
    return name.encode(errors="replace").decode()


def _take_in(
    update: Update, sheets: Sequence[Sheet], own: Sequence[str], command: str, is_latest: bool
) -> None:
    """Store what is new in these sheets as one step. Those in `own` are the folder's own.

    What those and a quiz's typed sheets have said is a note of this copy of the ledger, which is
    copied with the course folder as the sheets are, and never merged.
    """
    ledger = update.ledger
    reader = SheetReader(update.replay(), ledger.course_id)
    facts: list[Fact] = []
    notes = {}
    for sheet in sheets:
        topic = note_on_sheet(sheet.name)
        said_before = _said_in(ledger.note(topic))
        is_a_typed_quizs = sheet.is_a_quizs and is_typed(sheet.table.header)
        authority = Authority(
            said_before=said_before if sheet.name in own else {},
            is_latest=is_latest,
            gave_before=said_before if is_a_typed_quizs else (),
        )
        findings = reader.findings_in(sheet, authority)
        facts += [entered(mark) for mark in findings.marks]
        facts += findings.replies
        if (sheet.name in own or is_a_typed_quizs) and findings.stated:
            said = said_before | findings.stated
            notes[topic] = " ".join(f"{id}:{version}" for id, version in said.items())
        _tell_of(findings, sheet, update)
    if facts:
        with ledger.transaction():
            ledger.record(command + (" --latest" if is_latest else ""), facts)
            for topic, text in notes.items():
                ledger.set_note(topic, text)


def _said_in(note: str) -> dict[str, str]:
    """Return the marks in the note on a sheet. See `Authority`."""
    said = {}
    for word in note.split():
        id, _, version = word.partition(":")
        said[id] = version
    return said


def entered(mark: Mark) -> Mark:
    """Return the mark with who put it into a ledger, and when, unless another copy has said so."""
    return mark if mark.entered else replace(mark, login=login(), entered=now())


def _tell_of(findings: SheetFindings, sheet: Sheet, update: Update) -> None:
    summary = update.summary
    for line in findings.outdated:
        summary.outdated.append(f"{sheet.name}, row {line.number} ({line.name}, {line.question})")
    for line in findings.unset:
        summary.unset.append(f"{sheet.name}, row {line.number} ({line.question})")
    for line, why in findings.unplaced:
        summary.unplaced.append(f"{sheet.name}, row {line.number}: {why}")
    if findings.marks or sheet.name != OWN_SHEET:
        summary.merged[sheet.name] = summary.merged.get(sheet.name, 0) + len(findings.marks)
