"""Finding the facts in a sheet that the ledger does not hold. Nothing is stored here.

A sheet erases nothing unless it says so. A row that nobody has edited says nothing new, however old
the copy, unless it carries a mark that this ledger has never had.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..grades import Grades
from ..marks.marking import heads_of, marking_of
from ..standing import Standing
from ..storage.facts import ADJUSTMENT, OWN_SHEET, QUIZ, Mark
from ..students.directory import plain
from .checks import (
    require_known_question,
    require_no_copied_adjustment,
    require_one_meaning,
    require_sound_mark,
    require_this_assignment,
)
from .entries import Entry
from .lines import Sheet, SheetLine
from .moved import ask_about_lost_quiz_marks, ask_about_moved_adjustments, ask_about_moved_marks
from .reading import Reading, SheetFindings, belongs_to
from .replacing import Authority, added_by, going_back
from .side_by_side import shown_apart
from .whose import UnplacedError, sitter_of, students_of
from .work_cell import WorkCell, checksum


class _Undone(NamedTuple):
    """A row states or carries this mark, which was undone."""

    line: SheetLine
    standing: Standing | None
    mark: Mark


class SheetReader:
    """This reads sheets one after another, each as if the earlier ones had been stored."""

    def __init__(self, grades: Grades, course_id: str) -> None:
        self.grades = grades
        self.course_id = course_id
        self.reading = Reading(grades)

    def findings_in(self, sheet: Sheet, authority: Authority) -> SheetFindings:
        """Return what is new in a sheet. Raises KitError for a row that cannot be taken."""
        require_this_assignment(sheet, self.grades.homework)
        require_no_copied_adjustment(sheet)
        findings = SheetFindings()
        withheld: list[_Undone] = []
        for line in sheet.lines:
            if line.work:
                withheld += self._take_carried(line, line.work, sheet, findings)
        entries = list(self._entries(sheet, authority, findings))
        for its_entries in _by_subject(entries, sheet):
            withheld += self._take(its_entries, authority, findings)
        if authority.said_before:
            self._take_rows_changed_back(sheet, authority, findings)
            ask_about_moved_adjustments(self.reading, sheet, entries, authority, findings)
        if authority.gave_before:
            ask_about_lost_quiz_marks(self.reading, entries, authority, findings)
        ask_about_moved_marks(self.reading, sheet, entries, authority, findings)
        if sheet.name != OWN_SHEET:
            self._restore(withheld, sheet, findings)
        self._take_side_by_side(sheet, entries, findings)
        return findings

    def _take_carried(
        self, line: SheetLine, work: WorkCell, sheet: Sheet, findings: SheetFindings
    ) -> Iterator[_Undone]:
        """Add the marks that a work cell brings from another copy, and yield any undone ones."""
        if work.course_id != checksum(self.course_id):
            problem = "its work cell is from another course or assignment. Is this the right sheet?"
            raise sheet.complaint(line, problem)
        if not work.carried:
            return
        standing = self.reading.student_of(line, sheet)
        for mark in work.carried:
            mark = replace(mark, source=sheet.source)
            if mark.id in self.reading.undone:
                yield _Undone(line, standing, mark)
            else:
                self.reading.add(standing, mark, findings)
        if not line.text or line.is_edited:
            return
        if not self.reading.is_set(line.question):
            findings.unset.append(line)
        elif standing and sheet.name != OWN_SHEET and self._was_replaced(work, line, standing):
            findings.outdated.append(line)

    def _was_replaced(self, work: WorkCell, line: SheetLine, standing: Standing) -> bool:
        """Return whether another number now stands in place of the one that the kit wrote."""
        given = self.reading.given(standing, work.attempt, line.question)
        heads = heads_of([mark for mark in given if mark.on == work.on])
        shown = {mark.says for mark in work.carried if mark.decides}
        return bool(heads) and shown.isdisjoint(mark.says for mark in heads)

    def _entries(
        self, sheet: Sheet, authority: Authority, findings: SheetFindings
    ) -> Iterator[Entry]:
        """Yield what each edited row is about, once its mark has been checked."""
        cells = {}
        for line in sheet.lines:
            if line.work:
                cells[plain(line.name), line.question] = line.work
        for whole_line in sheet.lines:
            if not whole_line.is_edited:
                continue
            line = _only_what_was_edited(whole_line)
            if not self.reading.is_set(line.question):
                require_known_question(line, sheet, self.grades.homework)
                findings.unset.append(line)
                continue
            require_sound_mark(line, sheet, self.grades.schemes.get(line.question))
            # A row that is typed under the sheet's own row for that answer rests on the same marks.
            if not line.work and line.question != ADJUSTMENT:
                line = replace(line, work=cells.get((plain(line.name), line.question)))
            try:
                students = self._students(line, sheet)
            except UnplacedError as error:
                findings.unplaced.append((line, str(error)))
                continue
            for standing in students:
                yield self.reading.entry(line, standing, sheet, authority)

    def _students(self, line: SheetLine, sheet: Sheet) -> Sequence[Standing | None]:
        """Return those for whom a row says something. None is a student who is not here."""
        if sheet.is_a_quizs:
            return [sitter_of(line, self.grades)]
        students = students_of(line, sheet, self.grades)
        if line.question == QUIZ and len(students) != 1:
            raise UnplacedError(f"no one student is called {line.name}")
        if not students:
            return [None]
        # A group's work is marked once, but each member has their own adjustments.
        return students if line.question == ADJUSTMENT else students[:1]

    def _take(
        self, entries: Sequence[Entry], authority: Authority, findings: SheetFindings
    ) -> Iterator[_Undone]:
        """Add what the rows on one thing say, and yield any of the page's that were undone."""
        first = entries[0]
        standing = first.standing
        given = self.reading.given(standing, first.attempt, first.line.question)
        added = added_by(entries, given, authority)
        findings.outdated += added.outdated
        is_by_name = not first.line.work and not first.sheet.is_a_quizs
        if is_by_name and standing not in self.reading.called(first.line.name) and not added.marks:
            findings.outdated.append(first.line)
        for mark in added.marks:
            if mark.id in self.reading.undone and mark.at:
                yield _Undone(first.line, standing, mark)
            else:
                self.reading.add(standing, mark, findings)
                findings.stated[mark.id] = first.version

    def _take_rows_changed_back(
        self, sheet: Sheet, authority: Authority, findings: SheetFindings
    ) -> None:
        """Add a mark for each row that this sheet had edited, and that is as the kit wrote it."""
        for line in sheet.lines:
            if (
                not line.work
                or not line.text
                or line.is_edited
                or not self.reading.is_set(line.question)
            ):
                continue
            standing = self.reading.student_of(line, sheet)
            if not standing:
                continue
            entry = self.reading.entry(line, standing, sheet, authority)
            given = self.reading.given(standing, entry.attempt, line.question)
            heads = heads_of(entry.on_its_answer(given))
            was_edited = any(head.decides for head in authority.from_the_same_row(entry, heads))
            if was_edited and all(head.says != entry.says for head in heads):
                mark = going_back(entry, given, heads)
                if mark.id not in self.reading.undone:
                    self.reading.add(standing, mark, findings)
                    findings.stated[mark.id] = entry.version

    def _restore(self, withheld: Sequence[_Undone], sheet: Sheet, findings: SheetFindings) -> None:
        """Bring back undone marks if this is the very sheet that was undone.

        There is no other reason to merge it again. A later sheet only repeats its rows.
        """
        its_own = set()
        if withheld:
            its_own = {
                mark.id for mark in self.grades.log.ever(Mark) if mark.source == sheet.source
            }
        for line, standing, mark in withheld:
            if mark.id in its_own:
                self.reading.add(standing, mark, findings)
            elif line.text:
                findings.outdated.append(line)

    def _take_side_by_side(
        self, sheet: Sheet, entries: Sequence[Entry], findings: SheetFindings
    ) -> None:
        for standing, its_rows in self.reading.rows_of_adjustments(sheet, entries).items():
            given = self.reading.given(standing, "", ADJUSTMENT)
            for reply in shown_apart(its_rows, given, self.grades.replies, self.reading.undone):
                if reply.id not in self.reading.in_force:
                    self.reading.in_force.add(reply.id)
                    findings.replies.append(reply)


def _by_subject(entries: Sequence[Entry], sheet: Sheet) -> Iterator[list[Entry]]:
    """Yield the entries on each thing. Raises KitError if two contradict each other."""
    subjects = defaultdict(list)
    for entry in entries:
        subjects[belongs_to(entry.standing, entry.attempt, entry.line.question), entry.on].append(
            entry
        )
    for first, *more in subjects.values():
        by_meaning = {first.says: first}
        for entry in more:
            require_one_meaning(first.line, entry.line, sheet)
            by_meaning.setdefault(entry.says, entry)
        shares = tuple(sorted(share for _, share in by_meaning if share is not None))
        distinct_entries = []
        for entry in by_meaning.values():
            is_pending = entry.line.is_pending
            distinct_entries.append(replace(entry, listed_with=shares) if is_pending else entry)
        yield distinct_entries


def _only_what_was_edited(line: SheetLine) -> SheetLine:
    """Return the row without its number, if that is the kit's and only the rest is new."""
    if not line.work or not line.text or line.at or line.question == ADJUSTMENT:
        return line
    if line.is_as_written(marking_of(line.work.carried).comment):
        return replace(line, text="")
    return line
