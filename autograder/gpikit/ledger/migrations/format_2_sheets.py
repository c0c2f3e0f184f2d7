"""Sheets whose `work` cells are of format 2. Markers may still hold them.

Such a cell named its attempt by a key that depended on a path, and the marks that it had shown by
the row number of the newest one.
"""

import re
from dataclasses import replace
from itertools import permutations

from ...common.pages import shown as in_words
from ...common.unique import unique
from ..grades import Grades
from ..marks.marking import Marking, marking_of
from ..sheets.lines import Sheet, SheetLine
from ..sheets.work_cell import WorkCell, checksum, checksum_of_row
from ..standing import Standing
from ..storage.facts import ADJUSTMENT, FormerNames, Mark
from ..students.directory import plain

PATTERN = re.compile(r"w(\w*)\.(\w+)\.(\d{1,18})\.(\w{4})(\w{6})")


def upgraded(sheet: Sheet, grades: Grades, course_id: str) -> Sheet:
    """Return the sheet with any such cells in today's form."""
    if not any(_has_an_unread_cell(line) for line in sheet.lines):
        return sheet
    upgrade = _Upgrade(sheet, grades, course_id)
    lines = []
    for line in sheet.lines:
        if _has_an_unread_cell(line):
            line = upgrade.line(line)
        lines.append(line)
    return replace(sheet, lines=lines)


def _has_an_unread_cell(line: SheetLine) -> bool:
    """Return whether the row has a work cell that is not of today's format."""
    return bool(line.work_text) and not line.work


class _Upgrade:
    """This reads the old cells of one sheet by the names that the migration recorded."""

    def __init__(self, sheet: Sheet, grades: Grades, course_id: str) -> None:
        self.sheet = sheet
        self.grades = grades
        self.course_id = course_id
        self.attempts: dict[str, str] = {}  # today's id, by the former key
        self.rows: dict[str, list[int]] = {}  # by a mark's id, the rows that it had
        for names in grades.log.facts(FormerNames):
            self.attempts |= names.attempts
            for row, id in names.marks.items():
                self.rows.setdefault(id, []).append(int(row))

    def line(self, line: SheetLine) -> SheetLine:
        """Return the row with its work cell in today's form. Raises KitError if it has none."""
        match = PATTERN.fullmatch(line.work_text)
        if not match:
            raise self.sheet.complaint(line, "its work cell is damaged. Empty that cell.")
        key, on, newest, question, sums = match.groups()
        if question != checksum(line.question):
            return replace(line, work_text="")  # the row was copied from another question's
        attempt = self._attempt(line, key, on) if key else ""
        if key and not attempt:
            if not line.text and not line.comment:
                return replace(line, work_text="")
            problem = "its work cell is from another grades folder. `gpikit merge` that one first."
            raise self.sheet.complaint(line, problem)
        on = self.attempts.get(on, on)  # a mark on unreadable work is on the attempt
        owners = self.grades.owners_of(attempt)
        standing = self._student(line, on, owners)
        shown = []
        if standing:
            shown = self._marks_shown(standing, line.question, int(newest))
        if sums not in _possible_sums(shown, on):
            # It was written by a copy of the ledger with other marks, so what it shows is new.
            shown = []
            sums = ""
        was_their_id = not set(owners).isdisjoint(
            self.grades.of(self.grades.directory.formerly_called(line.name))
        )
        student = ""
        if was_their_id or not owners:
            student = checksum(plain(line.name))
        work = WorkCell(
            attempt=attempt,
            on=on,
            course_id=checksum(self.course_id),
            student=student,
            question=question,
            shown=sums,
            seen=tuple(sorted(mark.id for mark in shown)),
        )
        return replace(line, work=work)

    def _student(self, line: SheetLine, on: str, owners: list[Standing]) -> Standing | None:
        """Return the student whose marks the row showed, by its name and its attempt's owners."""
        named = self.grades.called(line.name)
        if line.question == ADJUSTMENT:
            for standing in named:
                if on in standing.marked.adjustments:
                    return standing
        for standing in named:
            if standing in owners:
                return standing
        candidates = owners or named
        return candidates[0] if candidates else None

    def _attempt(self, line: SheetLine, key: str, on: str) -> str:
        """Return today's id. A copy that read the work from another path gave it another key."""
        if key in self.attempts:
            return self.attempts[key]
        found = []
        for standing in self.grades.called(line.name):
            for attempt in standing.attempts:
                if line.question == ADJUSTMENT or attempt.verdict.digests.get(line.question) == on:
                    found.append(attempt.id)
        return found[0] if len(found) == 1 else ""

    def _marks_shown(self, standing: Standing, question: str, newest: int) -> list[Mark]:
        """Return the marks up to the row `newest`, or none if that row is not one of them."""
        shown = []
        has_the_newest = False
        for mark in standing.marked.ever(question):
            rows = self.rows.get(mark.id, [])
            if any(row <= newest for row in rows):
                shown.append(mark)
            if newest in rows:
                has_the_newest = True
        return shown if has_the_newest else []


def _possible_sums(marks: list[Mark], on: str) -> set[str]:
    """Return how a row can have looked that stood for these marks."""
    together = marking_of(marks, is_current=lambda mark: mark.on == on)
    candidates: list[Marking | Mark] = [together, *marks]
    sums = {checksum_of_row("", "", "")}
    for order in permutations(together.heads[:4]):
        # That format joined the comments of marks that stood side by side, in the order of arrival.
        candidates.append(
            replace(together, comments=unique(mark.comment for mark in order if mark.comment))
        )
    for shown in candidates:
        sums.add(checksum_of_row(in_words(shown.mark), "", shown.comment))
        sums.add(checksum_of_row("", "", shown.comment))
    return sums
