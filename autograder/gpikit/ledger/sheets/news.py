"""Finding the marks in a sheet that the ledger does not hold. Nothing is stored here.

A sheet erases nothing unless it says so. A row that nobody has edited says nothing new, however old
the copy, unless it carries a mark that this ledger has never had.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..database import login, now
from ..facts import ADJUSTMENT, NO_WORK, OWN_SHEET, Mark
from ..grades import Grades, plain
from ..marks import distinct, heads_of, marking_of
from ..standing import Standing
from .checks import (
    require_in_range,
    require_known_question,
    require_one_meaning,
    require_this_assignment,
)
from .claims import Claim
from .lines import Sheet, SheetLine, is_named_like_own_sheet
from .typed_rows import TypedRows
from .whose import students_of
from .work_cell import WorkCell, checksum, looks_of


@dataclass
class News:
    """News is what one sheet has to say."""

    marks: list[Mark] = field(default_factory=list)
    outdated: list[SheetLine] = field(default_factory=list)  # since replaced, undone or moved
    unset: list[SheetLine] = field(default_factory=list)  # their question is not set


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
        self.points = {question.id: question.points for question in grades.homework.questions}
        self.in_force = {mark.id for mark in grades.log.facts(Mark)}
        self.undone = {mark.id for mark in grades.log.ever(Mark)} - self.in_force
        self.added: dict[tuple[object, str], list[Mark]] = defaultdict(list)  # see `_whose`
        self.typed_rows = TypedRows(grades)

    def news_in(self, sheet: Sheet) -> News:
        """Return a sheet's news. Raises KitError for a row that cannot be taken as it is."""
        require_this_assignment(sheet, self.grades.homework)
        news = News()
        withheld: list[_Undone] = []
        for line in sheet.lines:
            if line.work:
                self._take_carried(line, line.work, sheet, news, withheld)
        edited = self._edited_rows(sheet, news)
        claims = self._claims(edited, sheet)
        adjustments = self._adjustments_in(sheet, claims)
        for claim in claims:
            self._take(claim, adjustments[claim.standing], news, withheld)
        if sheet.name != OWN_SHEET:
            self._restore(withheld, sheet, news)
        return news

    def _add(self, standing: Standing | None, mark: Mark, news: News) -> None:
        news.marks.append(mark)
        self.in_force.add(mark.id)
        self.added[_whose(standing, mark.attempt, mark.question)].append(mark)

    def _given(self, standing: Standing | None, attempt: str, question: str) -> list[Mark]:
        """Return the marks on one question, with those that were read but are not stored yet."""
        if standing:
            held = standing.given[question]
        else:
            held = []
            for mark in self.grades.unowned_marks:
                if mark.attempt == attempt and mark.question == question:
                    held.append(mark)
        added = self.added[_whose(standing, attempt, question)]
        return distinct([*held, *added])

    def _is_set(self, question: str) -> bool:
        return question == ADJUSTMENT or question in self.points

    def _take_carried(
        self,
        line: SheetLine,
        work: WorkCell,
        sheet: Sheet,
        news: News,
        withheld: list[_Undone],
    ) -> None:
        """Add the marks that a row's work cell brings from another copy of the ledger."""
        if work.course_id != checksum(self.course_id):
            problem = "its work cell is from another course or assignment. Is this the right sheet?"
            raise sheet.complaint(line, problem)
        if not work.carried:
            return
        students = []
        if work.attempt or self.grades.called(line.name):
            students = students_of(line, sheet, self.grades)
        standing = students[0] if students else None
        for mark in work.carried:
            if mark.id in self.in_force:
                continue
            if mark.id in self.undone:
                withheld.append(_Undone(line, standing, mark))
            else:
                self._add(standing, mark, news)
        if line.text and not line.is_edited:
            if not self._is_set(line.question):
                news.unset.append(line)
            elif standing:
                self._take_change_back(line, work, standing, sheet, news)

    def _take_change_back(
        self, line: SheetLine, work: WorkCell, standing: Standing, sheet: Sheet, news: News
    ) -> None:
        """Notice a row that this sheet had edited, and that is as the kit wrote it again."""
        for head in heads_of(self._given(standing, work.attempt, line.question)):
            was_this_row = (head.sheet, head.seen, head.on) == (sheet.name, work.seen, work.on)
            if not was_this_row or head.mark in (None, line.mark):
                continue
            if is_named_like_own_sheet(sheet.name):
                news.outdated.append(line)  # anyone's older copy has this name
                continue
            mark = self._claim(line, standing, sheet).as_rival_of(head)
            if mark.id not in self.in_force and mark.id not in self.undone:
                self._add(standing, _entered_now(mark), news)

    def _edited_rows(self, sheet: Sheet, news: News) -> list[SheetLine]:
        """Return the edited rows whose question is set, once their marks have been checked."""
        edited = []
        for whole_line in sheet.lines:
            if not whole_line.is_edited:
                continue
            line = _only_what_was_edited(whole_line)
            if not self._is_set(line.question):
                require_known_question(line, sheet, self.grades.homework)
                news.unset.append(line)
                continue
            if line.text and not line.erases:
                require_in_range(line, sheet, self.points)
            edited.append(line)
        return edited

    def _claims(self, edited: Sequence[SheetLine], sheet: Sheet) -> list[Claim]:
        """Return what the edited rows claim. Raises KitError if two contradict each other."""
        cells = {}
        for line in sheet.lines:
            if line.work:
                cells[plain(line.name), line.question] = line.work
        first_rows: dict[object, SheetLine] = {}
        claims = []
        for line in edited:
            # A row that is typed under the sheet's own row for that answer rests on the same marks.
            if not line.work and line.question != ADJUSTMENT:
                line = replace(line, work=cells.get((plain(line.name), line.question)))
            for standing in self._claimants(line, sheet):
                claim = self._claim(line, standing, sheet)
                subject = _whose(standing, claim.attempt, line.question), claim.on
                first = first_rows.setdefault(subject, line)
                if first is not line:
                    require_one_meaning(first, line, sheet)
                claims.append(claim)
        return claims

    def _claimants(self, line: SheetLine, sheet: Sheet) -> Sequence[Standing | None]:
        """Return those for whom a row makes a claim. None stands for a student who is not here."""
        students = students_of(line, sheet, self.grades)
        if not students:
            return [None]
        # A group's work is marked once, but each member has their own adjustments.
        if line.question == ADJUSTMENT:
            return students
        return students[:1]

    def _claim(self, line: SheetLine, standing: Standing | None, sheet: Sheet) -> Claim:
        """Return the row with the student, the attempt and the answer that it is about."""
        if line.work:
            attempt, on = line.work.attempt, line.work.on
        else:
            standing, attempt, on = self._subject_of_typed_row(line, standing, sheet)
        return Claim(
            line=line,
            sheet=sheet.name,
            saved=sheet.saved,
            standing=standing,
            attempt=attempt,
            on=on,
            scheme=self.grades.schemes.get(line.question),
            given=self._given(standing, attempt, line.question),
        )

    def _subject_of_typed_row(
        self, line: SheetLine, standing: Standing | None, sheet: Sheet
    ) -> tuple[Standing | None, str, str]:
        """Return the student, the attempt and the `on` for a row that has no work cell."""
        earlier = self.typed_rows.mark_on_other_work(line, standing, sheet)
        if earlier:
            owners = self.grades.owners_of(earlier.attempt)
            owner = owners[0] if owners else None
            return owner, earlier.attempt, earlier.on
        attempt = ""
        if standing and standing.attempt:
            attempt = standing.attempt.id
        if line.question == ADJUSTMENT:
            given = self._given(standing, attempt, ADJUSTMENT)
            on = self.typed_rows.adjustment_meant(line, standing, given, sheet)
        elif standing:
            on = standing.answer_to(line.question)
        else:
            on = NO_WORK
        return standing, attempt, on

    def _adjustments_in(
        self, sheet: Sheet, claims: Sequence[Claim]
    ) -> dict[Standing | None, set[str]]:
        """Return all the adjustments that the sheet has a row for, by student with a typed one."""
        found = defaultdict(set)
        for claim in claims:
            if _is_typed_adjustment(claim.line):
                found[claim.standing].add(claim.on)
                found[claim.standing].update(self.typed_rows.adjustment_rows(sheet, claim.standing))
        return found

    def _take(
        self, claim: Claim, adjustments: set[str], news: News, withheld: list[_Undone]
    ) -> None:
        """Add a claim's mark, if it is new. `adjustments` are its student's in the same sheet."""
        line = claim.line
        # The rows above it may have added marks since the claim was made.
        claim = replace(claim, given=self._given(claim.standing, claim.attempt, line.question))
        beside: tuple[str, ...] = ()
        if _is_typed_adjustment(line):
            beside = tuple(sorted(adjustments - {claim.on}))
        mark = claim.mark()
        repeats = claim.repeats()
        if not repeats:
            repeats = [held for held in claim.given if held.id == mark.id]
        if repeats:
            self._note_beside(claim, repeats[0], beside, news)
            rival = claim.going_back(repeats)
            if not rival:
                if self._is_outdated(claim, repeats):
                    news.outdated.append(line)
                return
            mark = rival
        mark = _entered_now(replace(mark, beside=beside))
        if mark.id in self.undone and line.at:
            withheld.append(_Undone(line, claim.standing, mark))
        else:
            self._add(claim.standing, mark, news)

    def _note_beside(self, claim: Claim, held: Mark, beside: tuple[str, ...], news: News) -> None:
        """Add a held adjustment again if the sheet shows it beside others for the first time."""
        known = set(held.beside)
        for other in claim.given:
            if claim.on in other.beside:
                known.add(other.on)
        if not known.issuperset(beside):
            self._add(claim.standing, replace(held, beside=beside), news)

    def _is_outdated(self, claim: Claim, repeats: Sequence[Mark]) -> bool:
        """Return whether the marks that a row repeats were replaced, or are now another's."""
        line = claim.line
        if line.at:
            return False
        is_replaced = set(heads_of(claim.given)).isdisjoint(repeats)
        has_moved = not line.work and claim.standing not in self.grades.called(line.name)
        return is_replaced or has_moved

    def _restore(self, withheld: Sequence[_Undone], sheet: Sheet, news: News) -> None:
        """Bring back undone marks if this is the very sheet that was undone.

        There is no other reason to merge it again. A later sheet only repeats its rows.
        """
        its_own: set[str] = set()
        if not news.marks:
            for step in self.grades.log.steps:
                if f" {sheet.name} " in f"{step.command} ":
                    its_own.update(fact.id for fact in step.facts)
        for line, standing, mark in withheld:
            if mark.id in its_own:
                self._add(standing, mark, news)
            elif line.text:
                news.outdated.append(line)


def _is_typed_adjustment(line: SheetLine) -> bool:
    return line.question == ADJUSTMENT and not line.work


def _entered_now(mark: Mark) -> Mark:
    return replace(mark, login=login(), entered=now())


def _only_what_was_edited(line: SheetLine) -> SheetLine:
    """Return the row without its mark, if that is the kit's and only the comment is new."""
    if not line.work or line.mark is None or line.question == ADJUSTMENT:
        return line
    if line.at or line.rubric:  # the marker has stated the mark anew
        return line
    shown = marking_of(line.work.carried, is_current=lambda _: True)
    if line.work.looks == looks_of(line.mark, shown.comment):
        return replace(line, text="")
    return line


def _whose(standing: Standing | None, attempt: str, question: str) -> tuple[object, str]:
    """Return what a mark belongs to, with its question: a group's work, or one student."""
    if standing is None:
        return attempt, question
    if question == ADJUSTMENT or standing.attempt is None:
        return standing, question
    return standing.attempt, question
