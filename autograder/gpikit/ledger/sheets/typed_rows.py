"""Which work, or which adjustment, a row that a person has added is about.

Such a row has no work cell to say so, and is recognised by what it says.
"""

from collections import defaultdict
from collections.abc import Sequence

from ...common.names import name_of
from ..adjustments import gist
from ..facts import ADJUSTMENT, OWN_SHEET, Mark
from ..grades import Grades, plain
from ..marks import distinct, heads_of
from ..standing import Standing
from .lines import Sheet, SheetLine


class TypedRows:
    """This recognises typed rows by the marks that the ledger already has from them."""

    def __init__(self, grades: Grades) -> None:
        self.grades = grades
        self.by_row: dict[tuple[str, str], list[Mark]] = defaultdict(list)
        in_force = {mark.id for mark in grades.log.facts(Mark)}
        for mark in distinct(grades.log.ever(Mark)):
            # Undoing a mark does not change which work its marker saw.
            if mark.id in in_force or mark.question != ADJUSTMENT:
                self.by_row[plain(mark.student), mark.question].append(mark)

    def mark_on_other_work(
        self, line: SheetLine, standing: Standing | None, sheet: Sheet
    ) -> Mark | None:
        """Return the mark that this typed row gave when it was merged before, on other work.

        The student may have resubmitted since, or the work may have turned out to be another's. The
        row is still about the work that its marker saw, even if its comment has been edited.
        """
        if not line.text:
            return None
        earlier = [mark for mark in self._marks_for(line) if _came_from(mark, line, sheet)]
        if not earlier:
            if standing and line.question != ADJUSTMENT and sheet.name != OWN_SHEET:
                self._require_the_same_work(line, standing, sheet)
            return None
        if standing and any(_is_on_todays_work(mark, standing) for mark in earlier):
            return None
        return earlier[0]

    def _marks_for(self, line: SheetLine) -> list[Mark]:
        """Return the marks from rows that had this one's student and question."""
        return self.by_row[plain(line.name), line.question]

    def _require_the_same_work(self, line: SheetLine, standing: Standing, sheet: Sheet) -> None:
        """Refuse a corrected number if the row's name has come to stand for other people's work."""
        attempts = []
        for mark in self._marks_for(line):
            if mark.typed and mark.attempt and mark.sheet == sheet.name:
                attempts.append(mark.attempt)
        if any(standing.own_attempt(attempt) for attempt in attempts):
            return
        for attempt in attempts:
            owners = self.grades.owners_of(attempt)
            if owners:
                problem = (
                    f"it was on work that is now {owners[0].id}'s, so it is not clear which work "
                    f"the new mark is for. Delete the row, and give the mark in {OWN_SHEET}."
                )
                raise sheet.complaint(line, problem)

    def adjustment_meant(
        self, line: SheetLine, standing: Standing | None, given: Sequence[Mark], sheet: Sheet
    ) -> str:
        """Return the identity of an adjustment that was typed in. Its comment gives it one."""
        alike = [mark for mark in given if _is_like(mark, line)]
        alike_heads = [mark for mark in heads_of(given) if mark in alike]
        shown = self.adjustment_rows(sheet, standing)
        for mark in alike_heads:
            if mark.on in shown:
                problem = (
                    f"row {shown[mark.on].number} has an adjustment like this one. To correct it, "
                    "edit that row. To add a second, give this one a comment of its own."
                )
                raise sheet.complaint(line, problem)
        if line.erases and len({mark.on for mark in alike_heads}) != 1:
            problem = f"it is not clear which adjustment to erase. Use its row in {OWN_SHEET}."
            raise sheet.complaint(line, problem)
        if alike_heads:
            return alike_heads[0].on
        for mark in alike:
            if mark.on not in shown:
                return mark.on
        # It is named with the rows around it, since it is none of those, whatever they once said.
        taken = sorted(mark.on for mark in alike)
        words = gist(line.comment)
        if words:
            return name_of(ADJUSTMENT, words, taken)
        return name_of(ADJUSTMENT, [line.mark, line.by.casefold()], taken)

    def adjustment_rows(self, sheet: Sheet, standing: Standing | None) -> dict[str, SheetLine]:
        """Return the rows that the kit wrote for this student's adjustments, by their identity."""
        rows = {}
        for line in sheet.lines:
            if line.question == ADJUSTMENT and line.work:
                if standing in self.grades.called(line.name):
                    rows[line.work.on] = line
        return rows


def _came_from(mark: Mark, line: SheetLine, sheet: Sheet) -> bool:
    """Return whether a mark on an attempt has this row's number, and its comment or its source."""
    if not mark.attempt or mark.mark != line.mark:
        return False
    is_same_source = mark.sheet == sheet.name and mark.by == line.by
    return is_same_source or mark.comment == line.comment


def _is_on_todays_work(mark: Mark, standing: Standing) -> bool:
    if not standing.own_attempt(mark.attempt):
        return False
    return mark.question == ADJUSTMENT or standing.is_current(mark)


def _is_like(mark: Mark, line: SheetLine) -> bool:
    """Return whether a typed adjustment may be a version of this one."""
    if mark.erases or gist(mark.comment) != gist(line.comment):
        return False
    if line.comment or line.erases:
        return True
    # Without a comment, only its amount and its marker tell it apart.
    return mark.mark == line.mark and _may_be_by(mark, line)


def _may_be_by(mark: Mark, line: SheetLine) -> bool:
    """Return whether the row's marker may be the one who gave this mark."""
    return not mark.by or not line.by or mark.by.casefold() == line.by.casefold()
