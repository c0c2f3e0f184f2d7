"""What every command on a grades folder does, in this order: take in facts, replay them, write."""

import contextlib
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..common.errors import KitError
from ..common.files import write_whole
from ..common.names import name_of
from ..common.unique import unique
from ..course.builds import builds_in
from ..course.homework import Homework
from ..ledger import quiz_copy
from ..ledger.database import Ledger
from ..ledger.facts import OWN_SHEET, Fact, Mark, evidence_in
from ..ledger.flags import Flag, FlagKind, flag
from ..ledger.grades import Grades
from ..ledger.grades_folder import copies_beside, opened, other_copy
from ..ledger.keying import keying_of
from ..ledger.log import Log
from ..ledger.migrations.format_2_sheets import upgraded
from ..ledger.replay import replay
from ..ledger.sheets.lines import Sheet, read_sheet
from ..ledger.sheets.news import SheetReader
from ..reports.class_report import count_unmarked
from ..reports.marks_sheet import marks_sheet
from ..reports.publish import publish
from ..reports.wording import attention_in, not_graded
from .keys import homework_for, notes_on_keys
from .summary import Summary, changes_between, on_terms, statements_of, terms_of

TERMS = "terms"  # the topic of a ledger's note
STATEMENTS = ".statements"  # a digest of what the folder's files say of the class
GRADEBOOK = "gradebook.csv"
FEEDBACK = "feedback.zip"
BY_HAND = "feedback-by-hand"
EXPORTS = {"gradebook": [GRADEBOOK], "feedback": [FEEDBACK, BY_HAND]}  # by their command


class Update:
    """One command's work on a grades folder."""

    def __init__(self, homework: Homework, out: Path, ledger: Ledger) -> None:
        self.out = out
        self.ledger = ledger
        self.summary = Summary()
        self.released = builds_in(homework.release)
        self.exporting = ""  # the command whose export is being written anew
        # Sheets that may hold marks which nobody has merged. A synced drive sets sheets aside too.
        self.other_sheets = sorted(out.glob("marks?*.csv"))
        self._homework = homework  # the last that was loaded. `grades` has the one that counts.
        self._grades: Grades | None = None
        self._sheet_path = out / OWN_SHEET
        self._sheet: Sheet | None = None  # the folder's own, as it was taken in
        self._sheet_bytes: bytes | None = None
        self._logs_beside = dict(self._read_copies_beside())
        self._before = self._as_last_shown()

    @property
    def grades(self) -> Grades:
        """Return the class as it stands. The facts are replayed only if there are new ones."""
        if self._grades is None or self._grades.log is not self.ledger.log:
            self._grades = self._replayed(self.ledger.log)
        return self._grades

    def supposing(self, facts: Sequence[Fact]) -> Grades:
        """Return the class as it would stand with these facts too."""
        return self._replayed(self.ledger.log.supposing(facts))

    def _replayed(self, log: Log) -> Grades:
        keying = keying_of(log, self.released)
        if keying.build:
            self._homework = homework_for(keying.build, self._homework, self.ledger)
        return replay(log, self._homework, keying, list(self._unmerged_copies(log)))

    def _as_last_shown(self) -> Grades:
        """Return the class under the settings that the last command used."""
        grades = self.grades
        homework = on_terms(grades.homework, self.ledger.note(TERMS))
        if homework is grades.homework:
            return grades
        return replay(grades.log, homework, grades.keying)

    def _read_copies_beside(self) -> Iterator[tuple[Path, set[str] | None]]:
        """Yield what each other ledger in the folder knows, or None if it cannot be read."""
        for path in copies_beside(self.out):
            try:
                with other_copy(path, self._homework) as other:
                    yield path, _knowledge(other.log)
            except KitError:
                yield path, None

    def _unmerged_copies(self, log: Log) -> Iterator[Flag]:
        for path, theirs in self._logs_beside.items():
            if theirs is None or not theirs <= _knowledge(log):
                yield flag(FlagKind.UNMERGED_COPY, path=path)

    def record(self, command: str, facts: Sequence[Fact]) -> None:
        """Store these facts as one step."""
        with self.ledger.transaction():
            self.ledger.record(command, facts)

    def take_in_sheets(self, others: Sequence[Path] = ()) -> None:
        """Store the marks that the folder's sheet and these others add. One bad row stores none."""
        quiz_copy.take_back(self.out, self.ledger)
        own_bytes = self._sheet_on_disk()
        is_broken_link = own_bytes is None and self._sheet_path.is_symlink()
        is_changed = own_bytes != self._sheet_bytes or is_broken_link
        others = [path for path in others if path.resolve() != self._sheet_path.resolve()]
        if not is_changed and not others:
            return
        reader = SheetReader(self.grades, self.ledger.course_id)
        own: list[Mark] = []
        if is_changed:
            if own_bytes is None and not is_broken_link:
                self._sheet = None
            else:
                self._sheet = self._read(self._sheet_path, OWN_SHEET)
                own = self._news(reader, self._sheet)
        sheets = [self._read(path, self.name_of_sheet(path)) for path in others]
        theirs: list[Mark] = []
        for sheet in sheets:
            theirs += self._news(reader, sheet)
        with self.ledger.transaction():
            if own:
                self.ledger.record(f"marks {OWN_SHEET}", own)
            if theirs:
                names = " ".join(sheet.name for sheet in sheets)
                self.ledger.record(f"marks {names}", theirs)
        self._sheet_bytes = own_bytes

    def _sheet_on_disk(self) -> bytes | None:
        return self._sheet_path.read_bytes() if self._sheet_path.exists() else None

    def _read(self, path: Path, name: str) -> Sheet:
        ids = [question.id for question in self.grades.homework.assignment.questions]
        return upgraded(read_sheet(path, name, ids), self.grades, self.ledger.course_id)

    def name_of_sheet(self, path: Path) -> str:
        """Return a name for a sheet that stays the same if the course folder is moved."""
        course_folder = self._homework.folder
        path = path.resolve()
        if path.is_relative_to(course_folder):
            path = path.relative_to(course_folder)
        name = str(path)
        if name == OWN_SHEET:
            return f"./{name}"  # the bare name means the sheet in the grades folder
        return name.encode(errors="replace").decode()

    def _news(self, reader: SheetReader, sheet: Sheet) -> list[Mark]:
        """Return the marks that a sheet adds, and note in the summary what became of its rows."""
        news = reader.news_in(sheet)
        summary = self.summary
        for line in news.outdated:
            summary.outdated.append(
                f"{sheet.name}, row {line.number} ({line.name}, {line.question})"
            )
        for line in news.unset:
            summary.unset.append(f"{sheet.name}, row {line.number} ({line.question})")
        if news.marks or sheet.name != OWN_SHEET:
            summary.merged[sheet.name] = summary.merged.get(sheet.name, 0) + len(news.marks)
        return news.marks

    def finish(self) -> Summary:
        """Write all that is derived, and return what there is to tell."""
        self.take_in_sheets()  # someone may have saved the sheet meanwhile
        grades = self.grades
        with self.ledger.transaction():
            self.ledger.add_note(TERMS, terms_of(grades.homework))
        self._write_sheet(grades)
        quiz_copy.write_copy(self.out, self.ledger)
        publish(grades, self.ledger.fetch, self.ledger.course_id, self.out)
        if self._have_statements_changed(grades):
            self._remove_outdated_exports()
        write_whole(self.out / STATEMENTS, name_of(statements_of(grades)).encode())
        self._sum_up(grades)
        return self.summary

    def _have_statements_changed(self, grades: Grades) -> bool:
        """Return whether the class stands otherwise than when this folder was last written.

        A new build or a restored ledger can have changed that before this command began.
        """
        path = self.out / STATEMENTS
        if not path.exists():
            return statements_of(self._before) != statements_of(grades)
        return path.read_bytes() != name_of(statements_of(grades)).encode()

    def _remove_outdated_exports(self) -> None:
        """Remove what was written for uploading, so that nobody uploads an earlier mark."""
        for command, names in EXPORTS.items():
            paths = [self.out / name for name in names if (self.out / name).exists()]
            if not paths or command == self.exporting:
                continue
            for path in paths:
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()
            note = f"{paths[0]} was out of date, and is removed. Run `gpikit {command}` again."
            self.summary.notes.append(note)

    def _write_sheet(self, grades: Grades) -> None:
        data = marks_sheet(grades, self.ledger.course_id, self._sheet)
        on_disk = self._sheet_on_disk()
        # A sheet that was saved a moment ago is left for the next command to take in.
        if on_disk == self._sheet_bytes and on_disk != data:
            write_whole(self._sheet_path.resolve(), data)

    def _sum_up(self, grades: Grades) -> None:
        summary = self.summary
        summary.outdated = unique(summary.outdated)  # a sheet may be read twice
        summary.changes = changes_between(self._before, grades)
        summary.attention = attention_in(grades)
        summary.not_graded = not_graded(grades)
        summary.notes += notes_on_keys(grades, self.released)
        summary.notes += self._on_other_sheets(grades)
        summary.notes += _on_work_not_held(grades)
        summary.notes += _on_unowned_quiz_marks(grades)
        scored = [standing for standing in grades.standings if standing.verdict.scored]
        summary.to_mark = count_unmarked(scored)
        summary.unexamined = grades.unexamined

    def _on_other_sheets(self, grades: Grades) -> Iterator[str]:
        for path in self.other_sheets:
            with contextlib.suppress(KitError):
                sheet = self._read(path, OWN_SHEET)
                if SheetReader(grades, self.ledger.course_id).news_in(sheet).marks:
                    yield f"{path} has marks that are not merged. Pass it to `gpikit marks`."


def _on_unowned_quiz_marks(grades: Grades) -> Iterator[str]:
    names = ", ".join(sorted({mark.person.id for mark in grades.unowned_quiz_marks}))
    if names:
        yield (
            f"Quiz marks are kept under ids that fit no one student now: {names}. Add a roster "
            "that has them, or pass the marks again under today's ids."
        )


def _on_work_not_held(grades: Grades) -> Iterator[str]:
    """Yield a note if there are marks on work that the ledger does not hold."""
    students = set()
    for mark in grades.unowned_marks:
        if mark.student and mark.attempt and mark.attempt not in grades.all_attempts:
            students.add(mark.student)
    if students:
        names = ", ".join(sorted(students))
        yield (
            f"Marks are kept for work that this ledger does not hold: {names}. They count "
            "once you grade that work, or `gpikit merge` the ledger that has it."
        )


def _knowledge(log: Log) -> set[str]:
    """Return a name for each fact and each undo in a log."""
    known: set[str] = set()
    for step in log.steps:
        known.update(map(evidence_in, step.facts))
        if step.undoes:
            known.add(step.id)
    return known


@contextlib.contextmanager
def updating(homework: Homework, out: Path, others: Sequence[Path] = ()) -> Iterator[Update]:
    """Take in the sheets, let the caller add facts, and write all that is derived.

    The sheets come first, since a typed row is about the class as its author last saw it.
    """
    with opened(out, homework) as ledger:
        update = Update(homework, out, ledger)
        update.take_in_sheets(others)
        yield update
        update.finish()
