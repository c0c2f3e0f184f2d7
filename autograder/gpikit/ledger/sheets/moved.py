"""Noticing a mark that a sheet has moved from one student's row to another's.

An empty cell erases nothing, so both students would have the mark. Two markers' sheets differ in
just that way, though. So a person is asked only where one sheet seems a later version of the other.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from ..marks.marking import heads_of, marking_of
from ..standing import Standing
from ..storage.facts import ADJUSTMENT, OWN_SHEET, QUIZ, Mark
from .entries import Entry
from .lines import Sheet
from .reading import Reading, SheetFindings
from .replacing import Authority, moved_away


def ask_about_moved_adjustments(
    reading: Reading,
    sheet: Sheet,
    entries: Sequence[Entry],
    authority: Authority,
    findings: SheetFindings,
) -> None:
    """Ask about an adjustment whose row this sheet has lost, while gaining its like.

    The student's id may have been corrected. An erasure that names nothing raises the question.
    """
    new = [mark for mark in findings.marks if mark.question == ADJUSTMENT and mark.typed]
    gained = {(mark.mark, mark.comment) for mark in new}
    if not gained:
        return
    rows = reading.rows_of_adjustments(sheet, entries)
    for standing in reading.grades.standings:
        for on, marking in standing.marked.adjustments.items():
            head = marking.heads[0]
            is_lost = head.id in authority.said_before and on not in rows.get(standing, {})
            if is_lost and not marking.waits and (head.mark, head.comment) in gained:
                reading.add(standing, moved_away(head, "gives it to another student"), findings)


def ask_about_moved_marks(
    reading: Reading,
    sheet: Sheet,
    entries: Sequence[Entry],
    authority: Authority,
    findings: SheetFindings,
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
    for standing, head, was_here in _not_in(reading, sheet, entries, authority):
        owners[head.id] = standing
        if was_here:
            emptied.append(head)
        elif head.mark is not None and head.id not in findings.stated:
            lacking.append(head)
    moved = _with_a_like(emptied, gained)
    if sheet.name != OWN_SHEET:
        repeated = _sheets_repeated_by(reading, entries, findings)
        moved += _moved_from_an_earlier_version(lacking, gained, sheet.name, repeated)
    for head in moved:
        reading.add(owners[head.id], moved_away(head, "gives it to another student"), findings)
    on_the_same_work = {(mark.attempt, mark.says) for mark in gained if mark.attempt}
    for head in emptied:
        if (head.attempt, head.says) in on_the_same_work:
            erasure = moved_away(head, "gives it to another question")
            reading.add(owners[head.id], erasure, findings)


def ask_about_lost_quiz_marks(
    reading: Reading, entries: Sequence[Entry], authority: Authority, findings: SheetFindings
) -> None:
    """Ask about a quiz mark that this sheet gave and has lost.

    It may have stood under a mistyped id, or in the wrong row.
    """
    for standing, head in _quiz_marks_without_a_row(reading, entries):
        if head.id in authority.gave_before and not head.erases:
            erasure = moved_away(head, "has no mark for this student")
            reading.add(standing, erasure, findings)
            findings.stated[erasure.id] = authority.said_before.get(head.id, "")


def _quiz_marks_without_a_row(
    reading: Reading, entries: Sequence[Entry]
) -> Iterator[tuple[Standing, Mark]]:
    """Yield the quiz marks of the students whom none of these rows is about."""
    in_the_sheet = {entry.standing for entry in entries}
    for standing in reading.grades.standings:
        if standing not in in_the_sheet:
            for head in heads_of(reading.given(standing, "", QUIZ)):
                yield standing, head


def _not_in(
    reading: Reading, sheet: Sheet, entries: Sequence[Entry], authority: Authority
) -> Iterator[tuple[Standing, Mark, bool]]:
    """Yield each mark for which the sheet has no number, and whether its row surely had it."""
    if sheet.is_a_quizs:
        for sitter, head in _quiz_marks_without_a_row(reading, entries):
            yield sitter, head, False
        return
    for line in sheet.lines:
        if not line.work or line.text or line.rubric or not reading.is_set(line.question):
            continue
        standing = reading.student_of(line, sheet)
        if not standing or line.question == ADJUSTMENT:
            continue
        entry = reading.entry(line, standing, sheet, authority)
        given = reading.given(standing, entry.attempt, line.question)
        heads = heads_of(entry.on_its_answer(given))
        carried = line.work.carried
        was_empty = line.is_as_written("") or line.is_as_written(marking_of(carried).comment)
        shown = [] if was_empty else carried
        were_here = {mark.id for mark in [*shown, *authority.from_the_same_row(entry, heads)]}
        for head in heads:
            yield standing, head, head.id in were_here


def _sheets_repeated_by(
    reading: Reading, entries: Sequence[Entry], findings: SheetFindings
) -> set[str]:
    """Return the names of the sheets that first gave the marks which these rows say again."""
    new = {mark.id for mark in findings.marks}
    names: set[str] = set()
    for entry in entries:
        given = reading.given(entry.standing, entry.attempt, entry.line.question)
        names.update(mark.sheet for mark in entry.with_its_number(given) if mark.id not in new)
    return names


def _moved_from_an_earlier_version(
    lacking: Sequence[Mark], gained: Sequence[Mark], name: str, repeated: Collection[str]
) -> list[Mark]:
    """Return those of the marks that a sheet lacks whose like it now gives to another student.

    `name` is its own, and `repeated` has those of the sheets whose marks it says again.
    """
    by_sheet = defaultdict(list)
    for mark in lacking:
        by_sheet[mark.sheet].append(mark)
    moved = []
    for sheet, marks in by_sheet.items():
        has_moved_them_all = _likes(marks) <= _likes(gained)
        if sheet in repeated or (sheet == name and has_moved_them_all):
            moved += _with_a_like(marks, gained)
    return moved


def _with_a_like(marks: Sequence[Mark], others: Sequence[Mark]) -> list[Mark]:
    """Return the marks whose number, on the same question, is among the others."""
    likes = _likes(others)
    return [mark for mark in marks if (mark.question, mark.says) in likes]


def _likes(marks: Sequence[Mark]) -> Counter[tuple[str, object]]:
    return Counter((mark.question, mark.says) for mark in marks)
