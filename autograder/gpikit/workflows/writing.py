"""The last stage of a command on a grades folder: writing all that is derived. It adds no fact."""

import contextlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ..common.errors import KitError
from ..common.files import write_whole
from ..common.names import name_of
from ..common.unique import unique
from ..course.builds.as_built import unbuilt_edits
from ..course.settings.schema import TERM
from ..ledger.folder import own_sheet_in
from ..ledger.grades import Grades
from ..ledger.questions import questions_in
from ..ledger.sheets.reader import SheetReader
from ..ledger.sheets.replacing import Authority
from ..ledger.shown import changes_between, note_shown, shown_of
from ..ledger.storage.facts import OWN_SHEET, QUIZ, Mark
from ..reports.marking.sheet import marks_sheet
from ..reports.publish import publish
from ..reports.staff import term_report
from ..term.folders import is_the_terms_folder_taken
from ..term.overview import lines_of, note_overview, overview_of
from .keys import notes_on_keys
from .sheets import OwnSheet, read_marks, take_in_own_sheet
from .summary import Place, Summary, statements_of
from .update import Update, held

STATEMENTS = ".statements"  # a digest of what the folder's files say of the class
GRADEBOOK = "gradebook.csv"
FEEDBACK = "feedback.zip"
BY_HAND = "feedback-by-hand"
DRY_RUN = ".dry-run"  # lies beside feedback that holds only the public checks
EXPORTS = {"gradebook": [GRADEBOOK], "feedback": [FEEDBACK, BY_HAND]}  # by their command


def run(place: Place, take_in: Callable[[Update], object] = lambda update: None) -> Summary:
    """Go through the three stages of a command whose only work is to take something in."""
    with held(place) as update:
        own_sheet = take_in_own_sheet(update)
        take_in(update)
        return write(update, update.replay(), own_sheet)


def write(
    update: Update,
    grades: Grades,
    own_sheet: OwnSheet,
    exporting: str = "",
    other_sheets: Sequence[Path] = (),
) -> Summary:
    """Write all that is derived, and return what there is to tell.

    `exporting` is the command whose export is about to be written anew. `other_sheets` may hold
    marks that nobody has merged.
    """
    place = update.place
    ledger = update.ledger
    summary = update.summary
    sheet_taken_in = _write_own_sheet(update, grades, own_sheet)
    publish(grades, ledger.fetch, ledger.course_id, place.out, place.commands)
    summary.removed += _remove_outdated_exports(place, grades, exporting)
    shown = shown_of(grades)
    is_built = grades.homework.build and update.released
    edits = unbuilt_edits(grades.homework, update.released[-1]) if is_built else []
    lines = lines_of(grades)
    overview = overview_of(grades, lines, update.sources_of(lines, sheet_taken_in), edits)
    with ledger.transaction():
        note_shown(ledger, shown)
        note_overview(ledger, overview)

    summary.outdated = unique(summary.outdated)  # a sheet may be read twice
    summary.changes = changes_between(update.shown_before, shown)
    summary.questions = questions_in(grades)
    summary.has_new_questions = not set(shown.questions) <= set(update.shown_before.questions)
    for standing in grades.standings:
        summary.attention[standing.id] = [flag for flag in standing.flags if not flag.holds]
    summary.notes += notes_on_keys(grades, update.released, edits, place.commands)
    # A synced drive sets sheets aside too.
    summary.notes += _on_other_sheets(
        [*sorted(place.out.glob("marks?*.csv")), *other_sheets], update
    )
    summary.notes += _on_unowned_marks(grades)
    summary.to_mark = grades.to_mark
    summary.unexamined = grades.unexamined
    return summary


def _write_own_sheet(update: Update, grades: Grades, taken_in: OwnSheet) -> bytes | None:
    """Write marks.csv, and return the last version of it whose marks the ledger holds."""
    out = update.place.out
    data = marks_sheet(grades, update.ledger.course_id, taken_in.sheet)
    on_disk = own_sheet_in(out)
    if on_disk != taken_in.data:
        note = (
            f"{out / OWN_SHEET} was saved meanwhile. Run `{update.place.commands.line('marks')}`."
        )
        update.summary.notes.append(note)
        return taken_in.data
    if on_disk != data:
        write_whole((out / OWN_SHEET).resolve(), data)
    return data


def _remove_outdated_exports(place: Place, grades: Grades, exporting: str) -> list[str]:
    """Remove what was written for uploading if a mark has changed since, and return notes on it.

    A new build or a restored ledger can have changed one before this command began.
    """
    record = place.out / STATEMENTS
    digest = name_of(statements_of(grades)).encode()
    if record.exists() and record.read_bytes() == digest:
        return []
    notes = []
    for command, names in EXPORTS.items():
        paths = [place.out / name for name in names if (place.out / name).exists()]
        for path in paths:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
        if paths and command != exporting:
            again = place.commands.line(command, *(["EXPORT.csv"] if GRADEBOOK in names else []))
            notes.append(f"{paths[0]} was out of date, and is removed. Run `{again}` again.")
    notes += _remove_the_terms_files(place)
    write_whole(record, digest)
    return notes


def _remove_the_terms_files(place: Place) -> list[str]:
    """Remove the files that hold several homeworks' totals, and return a note on an export."""
    folder = place.homework.folder / TERM
    if is_the_terms_folder_taken(place.homework.folder):
        return []
    notes = []
    if (folder / GRADEBOOK).exists():
        notes.append(f"{TERM}/{GRADEBOOK} was out of date, and is removed.")
    for name in (GRADEBOOK, term_report.TABLE, term_report.PAGE):
        (folder / name).unlink(missing_ok=True)
    return notes


def _on_other_sheets(paths: Sequence[Path], update: Update) -> Iterator[str]:
    grades = update.replay()
    for path in paths:
        with contextlib.suppress(KitError):
            sheet = read_marks(path, OWN_SHEET, grades, update.ledger)
            if SheetReader(grades, update.ledger.course_id).findings_in(sheet, Authority()).marks:
                command = update.place.commands.line("marks", str(path))
                yield f"{path} has marks that are not merged. Run `{command}`."


def _on_unowned_marks(grades: Grades) -> Iterator[str]:
    """Yield notes on marks that the ledger keeps, but that are no student's now."""
    on_other_work = set()
    of_quizzes = set()
    replaced: set[str] = set()
    for mark in grades.log.facts(Mark) if grades.unowned_marks else ():
        replaced.update(mark.replaces)
    for mark in grades.unowned_marks:
        if mark.question == QUIZ and mark.person and not mark.erases and mark.id not in replaced:
            of_quizzes.add(mark.person.id)
        elif mark.student and mark.attempt and mark.attempt not in grades.all_attempts:
            on_other_work.add(mark.student)
    if on_other_work:
        yield (
            f"Marks are kept for work that this ledger does not hold: "
            f"{', '.join(sorted(on_other_work))}. They count once you grade that work, or "
            "`gpikit merge` the ledger that has it."
        )
    if of_quizzes:
        yield (
            f"Quiz marks are kept under ids that fit no one student now: "
            f"{', '.join(sorted(of_quizzes))}. Add a roster that has them, or pass the marks again "
            "under today's ids."
        )
