"""Finding the facts in a sheet that the ledger does not hold. Nothing is stored here.

A sheet erases nothing unless it says so. A row that nobody has edited says nothing new, however old
the copy, unless it carries a mark that this ledger has never had.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from ..grades import Grades
from ..marks.marking import distinct, heads_of, marking_of
from ..standing import Standing
from ..storage.facts import ADJUSTMENT, ON_THE_QUIZ, OWN_SHEET, QUIZ, Mark, Reply
from ..students.directory import plain
from .checks import (
    require_known_question,
    require_no_copied_adjustment,
    require_one_meaning,
    require_sound_mark,
    require_this_assignment,
)
from .entries import Entry
from .lines import ERASE, Sheet, SheetLine
from .moved import moved_from_an_earlier_version, with_a_like
from .replacing import Authority, added_by, going_back, moved_away
from .side_by_side import shown_apart
from .typed_rows import TypedRows, adjustment_meant
from .whose import UnplacedError, sitter_of, students_of
from .work_cell import WorkCell, checksum


@dataclass
class SheetFindings:
    """This is what one sheet has to say."""

    marks: list[Mark] = field(default_factory=list)
    # For those that it states, and does not only carry: by their ids, the versions of their rows.
    stated: dict[str, str] = field(default_factory=dict)
    replies: list[Reply] = field(default_factory=list)
    outdated: list[SheetLine] = field(default_factory=list)  # since replaced, undone or moved
    unset: list[SheetLine] = field(default_factory=list)  # their question is not set
    unplaced: list[tuple[SheetLine, str]] = field(default_factory=list)  # with the reason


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
        log = grades.log
        self._in_force = {fact.id for step in log.in_force for fact in step.facts}
        self._undone = {fact.id for step in log.steps for fact in step.facts} - self._in_force
        self._added: dict[object, list[Mark]] = defaultdict(list)  # see `_whose`
        self._typed_rows = TypedRows(grades)
        self._called = cache(grades.called)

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
            self._take_moved_adjustments(sheet, entries, authority, findings)
        if authority.gave_before:
            self._take_lost_quiz_marks(entries, authority, findings)
        self._take_moved_marks(sheet, entries, authority, findings)
        if sheet.name != OWN_SHEET:
            self._restore(withheld, sheet, findings)
        self._take_side_by_side(sheet, entries, findings)
        return findings

    def _add(self, standing: Standing | None, mark: Mark, findings: SheetFindings) -> None:
        if mark.id not in self._in_force:
            findings.marks.append(mark)
            self._in_force.add(mark.id)
            self._added[_whose(standing, mark.attempt, mark.question)].append(mark)

    def _given(self, standing: Standing | None, attempt: str, question: str) -> list[Mark]:
        """Return the marks on one question, with those that were read but are not stored yet."""
        if standing:
            held = list(standing.marked.given.get(question, ()))
        else:
            held = []
            for mark in self.grades.unowned_marks:
                if mark.attempt == attempt and mark.question == question:
                    held.append(mark)
        return distinct([*held, *self._added[_whose(standing, attempt, question)]])

    def _is_set(self, question: str) -> bool:
        return question in (ADJUSTMENT, QUIZ) or question in self.grades.schemes

    def _student_of(self, line: SheetLine, sheet: Sheet) -> Standing | None:
        """Return whom a row that the kit wrote is about, if this ledger has them."""
        assert line.work
        if not line.work.attempt and line.question != QUIZ and not self.grades.called(line.name):
            return None
        students = students_of(line, sheet, self.grades)
        return students[0] if students else None

    def _take_carried(
        self, line: SheetLine, work: WorkCell, sheet: Sheet, findings: SheetFindings
    ) -> Iterator[_Undone]:
        """Add the marks that a work cell brings from another copy, and yield any undone ones."""
        if work.course_id != checksum(self.course_id):
            problem = "its work cell is from another course or assignment. Is this the right sheet?"
            raise sheet.complaint(line, problem)
        if not work.carried:
            return
        standing = self._student_of(line, sheet)
        for mark in work.carried:
            mark = replace(mark, source=sheet.source)
            if mark.id in self._undone:
                yield _Undone(line, standing, mark)
            else:
                self._add(standing, mark, findings)
        if not line.text or line.is_edited:
            return
        if not self._is_set(line.question):
            findings.unset.append(line)
        elif standing and sheet.name != OWN_SHEET and self._was_replaced(work, line, standing):
            findings.outdated.append(line)

    def _was_replaced(self, work: WorkCell, line: SheetLine, standing: Standing) -> bool:
        """Return whether another number now stands in place of the one that the kit wrote."""
        given = self._given(standing, work.attempt, line.question)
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
            if not self._is_set(line.question):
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
                yield self._entry(line, standing, sheet, authority)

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

    def _entry(
        self, line: SheetLine, standing: Standing | None, sheet: Sheet, authority: Authority
    ) -> Entry:
        """Return the row with the student, the attempt and the answer that it is about."""
        scheme = self.grades.schemes.get(line.question)
        if line.question == QUIZ:
            if sheet.is_a_quizs and self._has_lost_its_comment(line, standing, authority):
                line = replace(line, comment=ERASE)
            return Entry(line, sheet, standing, attempt="", on=ON_THE_QUIZ, scheme=None)
        if line.work:
            return Entry(line, sheet, standing, line.work.attempt, line.work.on, scheme)
        assert standing
        earlier = self._typed_rows.mark_on_other_work(line, standing, sheet)
        if earlier:
            owners = self.grades.owners_of(earlier.attempt)
            owner = owners[0] if owners else None
            return Entry(line, sheet, owner, earlier.attempt, earlier.on, scheme)
        attempt = standing.attempt.id if standing.attempt else ""
        if scheme:
            return Entry(line, sheet, standing, attempt, standing.answer_to(line.question), scheme)
        neighbours = []
        for other in sheet.adjustments:
            if other.number != line.number and standing in self._called(other.name):
                neighbours.append(other)
        given = self._given(standing, attempt, ADJUSTMENT)
        on = adjustment_meant(line, neighbours, given, authority.said_before, sheet)
        return Entry(line, sheet, standing, attempt, on, scheme=None)

    def _has_lost_its_comment(
        self, line: SheetLine, standing: Standing | None, authority: Authority
    ) -> bool:
        """Return whether the quiz's own sheet gave the comment that stands, and no longer does.

        Two papers may have had each other's ids.
        """
        speaking = [head for head in heads_of(self._given(standing, "", QUIZ)) if head.comment]
        is_its_own = all(head.id in authority.said_before for head in speaking)
        return bool(speaking) and is_its_own and not line.comment

    def _take(
        self, entries: Sequence[Entry], authority: Authority, findings: SheetFindings
    ) -> Iterator[_Undone]:
        """Add what the rows on one thing say, and yield any of the page's that were undone."""
        first = entries[0]
        standing = first.standing
        given = self._given(standing, first.attempt, first.line.question)
        added = added_by(entries, given, authority)
        findings.outdated += added.outdated
        is_by_name = not first.line.work and not first.sheet.is_a_quizs
        if is_by_name and standing not in self._called(first.line.name) and not added.marks:
            findings.outdated.append(first.line)
        for mark in added.marks:
            if mark.id in self._undone and mark.at:
                yield _Undone(first.line, standing, mark)
            else:
                self._add(standing, mark, findings)
                findings.stated[mark.id] = first.version

    def _take_rows_changed_back(
        self, sheet: Sheet, authority: Authority, findings: SheetFindings
    ) -> None:
        """Add a mark for each row that this sheet had edited, and that is as the kit wrote it."""
        for line in sheet.lines:
            if not line.work or not line.text or line.is_edited or not self._is_set(line.question):
                continue
            standing = self._student_of(line, sheet)
            if not standing:
                continue
            entry = self._entry(line, standing, sheet, authority)
            given = self._given(standing, entry.attempt, line.question)
            heads = heads_of(entry.on_its_answer(given))
            was_edited = any(head.decides for head in authority.from_the_same_row(entry, heads))
            if was_edited and all(head.says != entry.says for head in heads):
                mark = going_back(entry, given, heads)
                if mark.id not in self._undone:
                    self._add(standing, mark, findings)
                    findings.stated[mark.id] = entry.version

    def _take_moved_adjustments(
        self, sheet: Sheet, entries: Sequence[Entry], authority: Authority, findings: SheetFindings
    ) -> None:
        """Ask about an adjustment whose row this sheet has lost, while gaining its like.

        The student's id may have been corrected. An erasure that names nothing raises the question.
        """
        new = [mark for mark in findings.marks if mark.question == ADJUSTMENT and mark.typed]
        gained = {(mark.mark, mark.comment) for mark in new}
        if not gained:
            return
        rows = self._rows_of_adjustments(sheet, entries)
        for standing in self.grades.standings:
            for on, marking in standing.marked.adjustments.items():
                head = marking.heads[0]
                is_lost = head.id in authority.said_before and on not in rows.get(standing, {})
                if is_lost and not marking.waits and (head.mark, head.comment) in gained:
                    self._add(standing, moved_away(head, "gives it to another student"), findings)

    def _take_moved_marks(
        self, sheet: Sheet, entries: Sequence[Entry], authority: Authority, findings: SheetFindings
    ) -> None:
        """Ask about a mark whose cell has been emptied, while this sheet gives another its like."""
        if any(line.at or line.person for line in sheet.lines):
            return  # the marking page says what it erases, and nobody types an export
        gained = []
        for mark in findings.marks:
            if mark.id in findings.stated and mark.mark is not None and mark.question != ADJUSTMENT:
                gained.append(mark)
        if not gained:
            return

        owners: dict[str, Standing] = {}  # by the id of each mark
        emptied, lacking = [], []
        for standing, head, was_here in self._not_in(sheet, entries, authority):
            owners[head.id] = standing
            if was_here:
                emptied.append(head)
            elif head.mark is not None and head.id not in findings.stated:
                lacking.append(head)
        moved = with_a_like(emptied, gained)
        if sheet.name != OWN_SHEET:
            repeated = self._sheets_repeated_by(entries, findings)
            moved += moved_from_an_earlier_version(lacking, gained, sheet.name, repeated)
        for head in moved:
            self._add(owners[head.id], moved_away(head, "gives it to another student"), findings)
        on_the_same_work = {(mark.attempt, mark.says) for mark in gained if mark.attempt}
        for head in emptied:
            if (head.attempt, head.says) in on_the_same_work:
                erasure = moved_away(head, "gives it to another question")
                self._add(owners[head.id], erasure, findings)

    def _not_in(
        self, sheet: Sheet, entries: Sequence[Entry], authority: Authority
    ) -> Iterator[tuple[Standing, Mark, bool]]:
        """Yield each mark for which the sheet has no number, and whether its row surely had it."""
        if sheet.is_a_quizs:
            in_the_sheet = {entry.standing for entry in entries}
            for sitter in self.grades.standings:
                if sitter not in in_the_sheet:
                    for head in heads_of(self._given(sitter, "", QUIZ)):
                        yield sitter, head, False
            return
        for line in sheet.lines:
            if not line.work or line.text or line.rubric or not self._is_set(line.question):
                continue
            standing = self._student_of(line, sheet)
            if not standing or line.question == ADJUSTMENT:
                continue
            entry = self._entry(line, standing, sheet, authority)
            given = self._given(standing, entry.attempt, line.question)
            heads = heads_of(entry.on_its_answer(given))
            carried = line.work.carried
            was_empty = line.is_as_written("") or line.is_as_written(marking_of(carried).comment)
            shown = [] if was_empty else carried
            were_here = {mark.id for mark in [*shown, *authority.from_the_same_row(entry, heads)]}
            for head in heads:
                yield standing, head, head.id in were_here

    def _sheets_repeated_by(self, entries: Sequence[Entry], findings: SheetFindings) -> set[str]:
        """Return the names of the sheets that first gave the marks which these rows say again."""
        new = {mark.id for mark in findings.marks}
        names: set[str] = set()
        for entry in entries:
            given = self._given(entry.standing, entry.attempt, entry.line.question)
            names.update(mark.sheet for mark in entry.with_its_number(given) if mark.id not in new)
        return names

    def _take_lost_quiz_marks(
        self, entries: Sequence[Entry], authority: Authority, findings: SheetFindings
    ) -> None:
        """Ask about a quiz mark that this sheet gave and has lost.

        It may have stood under a mistyped id, or in the wrong row.
        """
        in_the_sheet = {entry.standing for entry in entries}
        for standing in self.grades.standings:
            if standing in in_the_sheet:
                continue
            for head in heads_of(self._given(standing, "", QUIZ)):
                if head.id in authority.gave_before and not head.erases:
                    erasure = moved_away(head, "has no mark for this student")
                    self._add(standing, erasure, findings)
                    findings.stated[erasure.id] = authority.said_before.get(head.id, "")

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
                self._add(standing, mark, findings)
            elif line.text:
                findings.outdated.append(line)

    def _rows_of_adjustments(
        self, sheet: Sheet, entries: Sequence[Entry]
    ) -> dict[Standing, dict[str, SheetLine]]:
        """Return each student's rows of adjustments, by their identity."""
        rows: dict[Standing, dict[str, SheetLine]] = defaultdict(dict)
        for line in sheet.adjustments:
            standing = self._student_of(line, sheet) if line.work else None
            if standing and line.work:
                rows[standing][line.work.on] = line
        for entry in entries:
            if entry.standing and entry.line.question == ADJUSTMENT:
                rows[entry.standing][entry.on] = entry.line
        return rows

    def _take_side_by_side(
        self, sheet: Sheet, entries: Sequence[Entry], findings: SheetFindings
    ) -> None:
        for standing, its_rows in self._rows_of_adjustments(sheet, entries).items():
            given = self._given(standing, "", ADJUSTMENT)
            for reply in shown_apart(its_rows, given, self.grades.replies, self._undone):
                if reply.id not in self._in_force:
                    self._in_force.add(reply.id)
                    findings.replies.append(reply)


def _by_subject(entries: Sequence[Entry], sheet: Sheet) -> Iterator[list[Entry]]:
    """Yield the entries on each thing. Raises KitError if two contradict each other."""
    subjects = defaultdict(list)
    for entry in entries:
        subjects[_whose(entry.standing, entry.attempt, entry.line.question), entry.on].append(entry)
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


def _whose(standing: Standing | None, attempt: str, question: str) -> tuple[object, str]:
    """Return what a mark belongs to, with its question: a group's work, or one student."""
    if standing is None:
        return attempt, question
    if question in (ADJUSTMENT, QUIZ) or standing.attempt is None:
        return standing, question
    return standing.attempt, question
