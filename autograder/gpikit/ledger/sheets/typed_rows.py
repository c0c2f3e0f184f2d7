"""Which work, or which adjustment, a row that a person has added is about.

Such a row has no work cell to say so. It is about what counts now, unless it has been seen before.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from ...common.names import name_of
from ..grades import Grades
from ..marks.marking import distinct, heads_of
from ..standing import Standing
from ..storage.facts import ADJUSTMENT, OWN_SHEET, Mark
from ..students.directory import plain
from .lines import Sheet, SheetLine


class TypedRows:
    """This recognises typed rows by the marks that the ledger already has from them."""

    def __init__(self, grades: Grades) -> None:
        self.grades = grades
        self._by_row: dict[tuple[str, str], list[Mark]] = defaultdict(list)
        in_force = {mark.id for mark in grades.log.facts(Mark)}
        for mark in distinct(grades.log.ever(Mark)):
            # Undoing a mark does not change which work its marker saw.
            is_kept = mark.id in in_force or mark.question != ADJUSTMENT
            if mark.typed and mark.attempt and is_kept:
                self._by_row[plain(mark.student), mark.question].append(mark)

    def mark_on_other_work(self, line: SheetLine, standing: Standing, sheet: Sheet) -> Mark | None:
        """Return the mark that this typed row gave when it was merged before, on other work.

        The student may have resubmitted since, or the work may have turned out to be another's. The
        row is still about the work that its marker saw, even if its comment has been edited.
        """
        from_such_rows = self._by_row[plain(line.name), line.question]
        earlier = [mark for mark in from_such_rows if _came_from(mark, line)]
        if not earlier:
            is_a_number = line.text or line.rubric
            if is_a_number and line.question != ADJUSTMENT and sheet.name != OWN_SHEET:
                self._require_the_same_work(line, from_such_rows, standing, sheet)
            return None
        if any(_is_on_todays_work(mark, standing) for mark in earlier):
            return None
        return earlier[0]

    def _require_the_same_work(
        self, line: SheetLine, earlier: Sequence[Mark], standing: Standing, sheet: Sheet
    ) -> None:
        """Refuse another number if the row's name has come to stand for other people's work."""
        if any(standing.own_attempt(mark.attempt) for mark in earlier):
            return
        for mark in earlier:
            owners = self.grades.owners_of(mark.attempt)
            if owners:
                problem = (
                    f"such a row was on work that is now {owners[0].id}'s, so it is not clear "
                    f"which work this mark is for. Delete it, and give the mark in {OWN_SHEET}."
                )
                raise sheet.complaint(line, problem)


def _came_from(mark: Mark, line: SheetLine) -> bool:
    if line.question == ADJUSTMENT:
        return _is_the_adjustment(mark, line)
    if line.text:
        return (mark.word, mark.mark) == (line.word, line.mark)
    return bool(line.rubric and mark.ticks)


def _is_on_todays_work(mark: Mark, standing: Standing) -> bool:
    if mark.question == ADJUSTMENT:
        return mark in standing.marked.ever(ADJUSTMENT)
    return standing.is_current(mark)


def _is_the_adjustment(mark: Mark, line: SheetLine) -> bool:
    return (mark.mark, mark.comment, mark.by) == (line.mark, line.comment, line.by)


def adjustment_meant(
    line: SheetLine,
    neighbours: Sequence[SheetLine],
    given: Sequence[Mark],
    said_before: Collection[str],
    sheet: Sheet,
) -> str:
    """Return the identity of an adjustment that was typed in. Its contents give it one.

    `neighbours` are the sheet's other rows of adjustments for the same student.
    """
    if line.erases:
        return _adjustment_to_erase(line, given, sheet)
    held = [mark for mark in given if not mark.erases and _is_the_adjustment(mark, line)]
    for other in neighbours:
        if not other.work:
            continue
        has_its_comment = line.comment and line.comment == other.comment
        if has_its_comment or any(mark.on == other.work.on for mark in held):
            problem = (
                f"row {other.number} has an adjustment like this one. To correct it, or to give it "
                "again, edit that row. To add a second, give this one a comment of its own."
            )
            raise sheet.complaint(line, problem)
    if held:
        return held[0].on

    # The folder's own sheet may have stayed open, so that a row typed into it is still a typed row.
    for mark in heads_of(given):
        has_a_row = any(_is_its_row(mark, other) for other in neighbours)
        if mark.id in said_before and mark.comment == line.comment and not has_a_row:
            return mark.on
    return name_of(ADJUSTMENT, line.mark, line.comment, line.by)


def _is_its_row(mark: Mark, line: SheetLine) -> bool:
    return line.work.on == mark.on if line.work else _is_the_adjustment(mark, line)


def _adjustment_to_erase(line: SheetLine, given: Sequence[Mark], sheet: Sheet) -> str:
    with_its_comment = {
        mark.on for mark in given if mark.comment == line.comment and not mark.erases
    }
    if len(with_its_comment) != 1:
        problem = f"it is not clear which adjustment to erase. Use its row in {OWN_SHEET}."
        raise sheet.complaint(line, problem)
    return with_its_comment.pop()
