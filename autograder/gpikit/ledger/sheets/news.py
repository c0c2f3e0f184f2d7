"""Finding the marks in a sheet that the ledger does not hold. Nothing is stored here.

A sheet erases nothing unless it says so. A row that nobody has edited says nothing new, however old
the copy, unless it carries a mark that this ledger has never had.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...common.errors import KitError
from ...common.names import name_of
from ..adjustments import gist
from ..database import login, now
from ..facts import ADJUSTMENT, NO_WORK, OWN_SHEET, Mark
from ..grades import Grades, plain
from ..marks import distinct, heads_of, marking_of
from ..standing import Standing
from .claims import Claim
from .lines import Sheet, SheetLine
from .whose import students_of
from .work_cell import WorkCell, checksum, looks_of

MAX_ADJUSTMENT = 100_000


@dataclass
class News:
    """What one sheet has to say."""

    marks: list[Mark] = field(default_factory=list)
    outdated: list[SheetLine] = field(default_factory=list)  # since replaced, undone or moved
    unset: list[SheetLine] = field(default_factory=list)  # their question is not set


class _Undone(NamedTuple):
    """A mark that a row states or carries, and that was undone."""

    line: SheetLine
    standing: Standing | None
    mark: Mark


class SheetReader:
    """Reads sheets one after another, each as if the earlier ones had been stored."""

    def __init__(self, grades: Grades, course_id: str) -> None:
        self.grades, self.course_id = grades, course_id
        self.points = {question.id: question.points for question in grades.homework.questions}
        self.in_force = {mark.id for mark in grades.log.facts(Mark)}
        self.undone = {mark.id for mark in grades.log.ever(Mark)} - self.in_force
        self.added: dict[tuple[object, str], list[Mark]] = defaultdict(list)
        self.by_row: dict[tuple[str, str], list[Mark]] = defaultdict(list)
        for mark in distinct(grades.log.ever(Mark)):
            # Undoing a mark does not change which work its marker saw.
            if mark.id in self.in_force or mark.question != ADJUSTMENT:
                self.by_row[plain(mark.student), mark.question].append(mark)

    def news_in(self, sheet: Sheet) -> News:
        """Return a sheet's news. Raises KitError for a row that cannot be taken as it is."""
        for other in sorted(sheet.assignments - {self.grades.homework.name}):
            raise KitError(
                f"{sheet.name} is a sheet of {other}, not of {self.grades.homework.name}. Merge it "
                f"by itself, with `gpikit marks --assignment {other}`."
            )
        news, withheld = News(), list[_Undone]()
        for line in sheet.lines:
            if line.work:
                self._take_carried(line, line.work, sheet, news, withheld)
        edited = [_only_what_was_edited(line) for line in sheet.lines if line.is_edited]
        claims = self._statements([e for e in edited if self._is_set(e, sheet, news)], sheet)
        beside = self._adjustments_in(sheet, claims)
        for claim in claims:
            self._take(claim, beside[claim.standing], news, withheld)
        if sheet.name != OWN_SHEET:
            self._restore(withheld, sheet, news)
        return news

    def _restore(self, withheld: Sequence[_Undone], sheet: Sheet, news: News) -> None:
        """Bring back undone marks if this is the very sheet that was undone.

        There is no other reason to merge it again. A later sheet only repeats its rows.
        """
        its_own: set[str] = set()
        for step in self.grades.log.steps:
            if not news.marks and f" {sheet.name} " in f"{step.command} ":
                its_own.update(fact.id for fact in step.facts)
        for line, standing, mark in withheld:
            if mark.id in its_own:
                self._add(standing, mark, news)
            elif line.text:
                news.outdated.append(line)

    def _add(self, standing: Standing | None, mark: Mark, news: News) -> None:
        news.marks.append(mark)
        self.in_force.add(mark.id)
        self.added[_whose(standing, mark.attempt, mark.question)].append(mark)

    def _given(self, standing: Standing | None, attempt: str, question: str) -> list[Mark]:
        held = standing.given[question] if standing else self.grades.unowned_marks
        if not standing:
            held = [mark for mark in held if (mark.attempt, mark.question) == (attempt, question)]
        return distinct([*held, *self.added[_whose(standing, attempt, question)]])

    def _take_carried(
        self,
        line: SheetLine,
        work: WorkCell,
        sheet: Sheet,
        news: News,
        withheld: list[_Undone],
    ) -> None:
        if work.course_id != checksum(self.course_id):
            problem = "its work cell is from another course or assignment. Is this the right sheet?"
            raise sheet.complaint(line, problem)
        if not work.carried:
            return
        is_for_known_student = work.attempt or self.grades.called(line.name)
        students = students_of(line, sheet, self.grades) if is_for_known_student else []
        standing = students[0] if students else None
        for mark in work.carried:
            if mark.id in self.in_force:
                continue
            if mark.id in self.undone:
                withheld.append(_Undone(line, standing, mark))
            else:
                self._add(standing, mark, news)
        if line.text and not line.is_edited:
            if line.question != ADJUSTMENT and line.question not in self.points:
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
            if sheet.name.rpartition("/")[2] == OWN_SHEET:
                news.outdated.append(line)  # anyone's older copy has this name
                continue
            mark = self._claim(line, standing, sheet).as_rival_of(head)
            if mark.id not in self.in_force | self.undone:
                self._add(standing, replace(mark, login=login(), entered=now()), news)

    def _is_set(self, line: SheetLine, sheet: Sheet, news: News) -> bool:
        """Return whether the row's question counts in this course, and check its mark."""
        if line.question != ADJUSTMENT and line.question not in self.points:
            in_bank = [question.id for question in self.grades.homework.assignment.questions]
            if line.question not in in_bank and not line.work:
                raise sheet.complaint(line, f'there is no question "{line.question}".')
            if not line.work and sheet.name != OWN_SHEET:
                raise sheet.complaint(line, f"this course does not set {line.question}.")
            news.unset.append(line)
            return False
        if line.text and not line.erases:
            self._require_in_range(line, sheet)
        return True

    def _require_in_range(self, line: SheetLine, sheet: Sheet) -> None:
        if line.question == ADJUSTMENT:
            if line.mark is None or abs(line.mark) > MAX_ADJUSTMENT:
                raise sheet.complaint(line, f'"{line.text}" is not a number.')
            return
        # A mark from the page is carried over to other points, or else waits.
        most = (line.at and line.out_of) or self.points[line.question]
        if line.mark is None or not 0 <= line.mark <= most:
            raise sheet.complaint(line, f'"{line.text}" is not a mark from 0 to {most:g}.')
        if line.out_of not in (None, most):
            problem = f"the mark is out of {line.out_of:g}, but {line.question} is now worth"
            raise sheet.complaint(line, f"{problem} {most:g}. Change both cells.")

    def _statements(self, edited: Sequence[SheetLine], sheet: Sheet) -> list[Claim]:
        # A row that is typed under the sheet's own row for that answer rests on the same marks.
        cells = {(plain(line.name), line.question): line.work for line in sheet.lines if line.work}
        first_rows: dict[object, SheetLine] = {}
        claims = []
        for line in edited:
            if not line.work and line.question != ADJUSTMENT:
                line = replace(line, work=cells.get((plain(line.name), line.question)))
            students: list[Standing | None] = [*students_of(line, sheet, self.grades)] or [None]
            # A group's work is marked once, but each member has their own adjustments.
            for standing in students if line.question == ADJUSTMENT else students[:1]:
                claim = self._claim(line, standing, sheet)
                place = _whose(standing, claim.attempt, line.question), claim.on
                first = first_rows.setdefault(place, line)
                if first is not line:
                    _require_one_meaning(first, line, sheet)
                claims.append(claim)
        return claims

    def _claim(self, line: SheetLine, standing: Standing | None, sheet: Sheet) -> Claim:
        attempt = standing.attempt.id if standing and standing.attempt else ""
        attempt = line.work.attempt if line.work else attempt
        first = None if line.work else self._same_row_before(line, standing, sheet)
        if first:
            attempt = first.attempt
            standing = next(iter(self.grades.owners_of(attempt)), None)
        given = self._given(standing, attempt, line.question)
        if line.work:
            on = line.work.on
        elif first:
            on = first.on
        elif line.question == ADJUSTMENT:
            on = self._adjustment_meant(line, standing, given, sheet)
        else:
            on = standing.answer_to(line.question) if standing else NO_WORK
        scheme = self.grades.schemes.get(line.question)
        return Claim(line, sheet.name, sheet.saved, standing, attempt, on, scheme, given)

    def _same_row_before(
        self, line: SheetLine, standing: Standing | None, sheet: Sheet
    ) -> Mark | None:
        """Return the mark that this typed row gave when it was merged before, on other work.

        The student may have resubmitted since, or the work may have turned out to be another's. The
        row is still about the work that its marker saw, even if its comment has been edited.
        """
        earlier = []
        for mark in self.by_row[plain(line.name), line.question]:
            same_row = mark.comment == line.comment or (mark.sheet, mark.by) == (
                sheet.name,
                line.by,
            )
            if mark.attempt and line.text and mark.mark == line.mark and same_row:
                earlier.append(mark)
        for mark in earlier:
            if standing and standing.own_attempt(mark.attempt):
                if line.question == ADJUSTMENT or standing.is_current(mark):
                    return None
        if not earlier and standing and line.question != ADJUSTMENT and sheet.name != OWN_SHEET:
            self._require_the_same_work(line, standing, sheet)
        return earlier[0] if earlier else None

    def _require_the_same_work(self, line: SheetLine, standing: Standing, sheet: Sheet) -> None:
        """Refuse a corrected number if the row's name has come to stand for other people's work."""
        attempts = []
        for mark in self.by_row[plain(line.name), line.question]:
            if mark.typed and mark.attempt and mark.sheet == sheet.name:
                attempts.append(mark.attempt)
        if not line.text or any(standing.own_attempt(attempt) for attempt in attempts):
            return
        owners = [owner.id for attempt in attempts for owner in self.grades.owners_of(attempt)]
        if owners:
            problem = (
                f"it was on work that is now {owners[0]}'s, so it is not clear which work the new "
                f"mark is for. Delete the row, and give the mark in {OWN_SHEET}."
            )
            raise sheet.complaint(line, problem)

    def _adjustment_meant(
        self, line: SheetLine, standing: Standing | None, given: Sequence[Mark], sheet: Sheet
    ) -> str:
        """Return the identity of an adjustment that was typed in. Its comment gives it one."""
        same = [
            mark for mark in given if gist(mark.comment) == gist(line.comment) and not mark.erases
        ]
        if not line.comment and not line.erases:
            same = [mark for mark in same if mark.mark == line.mark and _may_be_by(mark, line)]
        shown = self._adjustment_rows(sheet, standing)
        standing_now = [mark for mark in heads_of(given) if mark in same]
        for mark in standing_now:
            if mark.on in shown:
                problem = (
                    f"row {shown[mark.on].number} has an adjustment like this one. To correct it, "
                    "edit that row. To add a second, give this one a comment of its own."
                )
                raise sheet.complaint(line, problem)
        if line.erases and len({mark.on for mark in standing_now}) != 1:
            problem = f"it is not clear which adjustment to erase. Use its row in {OWN_SHEET}."
            raise sheet.complaint(line, problem)
        earlier = standing_now or [mark for mark in same if mark.on not in shown]
        if earlier:
            return earlier[0].on
        # With the rows around it, since it is none of those, whatever they once said.
        taken = sorted(mark.on for mark in same)
        return name_of(ADJUSTMENT, gist(line.comment) or [line.mark, line.by.casefold()], taken)

    def _adjustment_rows(self, sheet: Sheet, standing: Standing | None) -> dict[str, SheetLine]:
        """Return the rows that the kit wrote for this student's adjustments, by their identity."""
        rows = {}
        for line in sheet.lines:
            if line.question == ADJUSTMENT and line.work:
                if standing in self.grades.called(line.name):
                    rows[line.work.on] = line
        return rows

    def _adjustments_in(
        self, sheet: Sheet, claims: Sequence[Claim]
    ) -> dict[Standing | None, set[str]]:
        """Return the adjustments that a sheet with typed ones has a row for, by student."""
        found = defaultdict(set)
        for claim in claims:
            if claim.line.question == ADJUSTMENT and not claim.line.work:
                found[claim.standing].add(claim.on)
                found[claim.standing].update(self._adjustment_rows(sheet, claim.standing))
        return found

    def _take(
        self,
        claim: Claim,
        adjustments: set[str],
        news: News,
        withheld: list[_Undone],
    ) -> None:
        line, standing = claim.line, claim.standing
        given = self._given(standing, claim.attempt, line.question)
        claim = replace(claim, given=given)
        beside: tuple[str, ...] = ()
        if line.question == ADJUSTMENT and not line.work:
            beside = tuple(sorted(adjustments - {claim.on}))
        mark: Mark | None = claim.mark()
        assert mark
        repeats = claim.repeats() or [held for held in given if held.id == mark.id]
        if repeats:
            known = {other.on for other in given if claim.on in other.beside}
            if not known.union(repeats[0].beside).issuperset(beside):
                self._add(standing, replace(repeats[0], beside=beside), news)
            mark = claim.going_back(repeats)
            is_replaced = set(heads_of(given)).isdisjoint(repeats)
            has_moved = not line.work and standing not in self.grades.called(line.name)
            if (is_replaced or has_moved) and not mark and not line.at:
                news.outdated.append(line)
        if not mark:
            return
        mark = replace(mark, beside=beside, login=login(), entered=now())
        if mark.id in self.undone and line.at:
            withheld.append(_Undone(line, standing, mark))
        else:
            self._add(standing, mark, news)


def _only_what_was_edited(line: SheetLine) -> SheetLine:
    """Return the row without its mark, if that is the kit's and only the comment is new."""
    if not line.work or line.at or line.rubric or line.question == ADJUSTMENT or line.mark is None:
        return line
    shown = marking_of(line.work.carried, lambda _: True).comment
    return replace(line, text="") if line.work.looks == looks_of(line.mark, shown) else line


def _whose(standing: Standing | None, attempt: str, question: str) -> tuple[object, str]:
    """Return what a mark belongs to: a group's work, or one student."""
    if standing is None:
        return attempt, question
    if question == ADJUSTMENT:
        return standing, question
    return standing.attempt or standing, question


def _may_be_by(mark: Mark, line: SheetLine) -> bool:
    """Return whether the row's marker may be the one who gave this mark."""
    return not mark.by or not line.by or mark.by.casefold() == line.by.casefold()


def _require_one_meaning(first: SheetLine, second: SheetLine, sheet: Sheet) -> None:
    if second.question == ADJUSTMENT and not second.work:
        problem = (
            f"row {first.number} has an adjustment like this one. Delete one of them, or give "
            "each a comment of its own."
        )
        raise sheet.complaint(second, problem)
    if (first.text, first.comment) != (second.text, second.comment):
        problem = f"{second.name} has {second.question} in row {first.number} too."
        raise sheet.complaint(second, problem)
