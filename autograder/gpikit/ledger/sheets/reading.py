"""The marks as they stand while sheets are being read, before anything is stored."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from ..grades import Grades
from ..marks.marking import distinct, heads_of
from ..standing import Standing
from ..storage.facts import ADJUSTMENT, ON_THE_QUIZ, QUIZ, Mark, Reply
from .entries import Entry
from .lines import ERASE, Sheet, SheetLine
from .replacing import Authority
from .typed_rows import TypedRows, adjustment_meant
from .whose import students_of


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


class Reading:
    """This is the ledger, with what the sheets that were read so far would add to it."""

    def __init__(self, grades: Grades) -> None:
        self.grades = grades
        log = grades.log
        self.in_force = {fact.id for step in log.in_force for fact in step.facts}
        self.undone = {fact.id for step in log.steps for fact in step.facts} - self.in_force
        self._added: dict[object, list[Mark]] = defaultdict(list)  # see `belongs_to`
        self._typed_rows = TypedRows(grades)
        self.called = cache(grades.called)

    def add(self, standing: Standing | None, mark: Mark, findings: SheetFindings) -> None:
        """Put a mark among the findings, unless it is in force already."""
        if mark.id not in self.in_force:
            findings.marks.append(mark)
            self.in_force.add(mark.id)
            self._added[belongs_to(standing, mark.attempt, mark.question)].append(mark)

    def given(self, standing: Standing | None, attempt: str, question: str) -> list[Mark]:
        """Return the marks on one question, with those that were read but are not stored yet."""
        if standing:
            held = list(standing.marked.given.get(question, ()))
        else:
            held = []
            for mark in self.grades.unowned_marks:
                if mark.attempt == attempt and mark.question == question:
                    held.append(mark)
        return distinct([*held, *self._added[belongs_to(standing, attempt, question)]])

    def is_set(self, question: str) -> bool:
        """Return whether a mark on this question can count."""
        return question in (ADJUSTMENT, QUIZ) or question in self.grades.schemes

    def student_of(self, line: SheetLine, sheet: Sheet) -> Standing | None:
        """Return whom a row that the kit wrote is about, if this ledger has them."""
        assert line.work
        if not line.work.attempt and line.question != QUIZ and not self.grades.called(line.name):
            return None
        students = students_of(line, sheet, self.grades)
        return students[0] if students else None

    def entry(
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
            if other.number != line.number and standing in self.called(other.name):
                neighbours.append(other)
        given = self.given(standing, attempt, ADJUSTMENT)
        on = adjustment_meant(line, neighbours, given, authority.said_before, sheet)
        return Entry(line, sheet, standing, attempt, on, scheme=None)

    def _has_lost_its_comment(
        self, line: SheetLine, standing: Standing | None, authority: Authority
    ) -> bool:
        """Return whether the quiz's own sheet gave the comment that stands, and no longer does.

        Two papers may have had each other's ids.
        """
        speaking = [head for head in heads_of(self.given(standing, "", QUIZ)) if head.comment]
        is_its_own = all(head.id in authority.said_before for head in speaking)
        return bool(speaking) and is_its_own and not line.comment

    def rows_of_adjustments(
        self, sheet: Sheet, entries: Sequence[Entry]
    ) -> dict[Standing, dict[str, SheetLine]]:
        """Return each student's rows of adjustments, by their identity."""
        rows: dict[Standing, dict[str, SheetLine]] = defaultdict(dict)
        for line in sheet.adjustments:
            standing = self.student_of(line, sheet) if line.work else None
            if standing and line.work:
                rows[standing][line.work.on] = line
        for entry in entries:
            if entry.standing and entry.line.question == ADJUSTMENT:
                rows[entry.standing][entry.on] = entry.line
        return rows


def belongs_to(standing: Standing | None, attempt: str, question: str) -> tuple[object, str]:
    """Return what a mark belongs to, with its question: a group's work, or one student."""
    if standing is None:
        return attempt, question
    if question in (ADJUSTMENT, QUIZ) or standing.attempt is None:
        return standing, question
    return standing.attempt, question
