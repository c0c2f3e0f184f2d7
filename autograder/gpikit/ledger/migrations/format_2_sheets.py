"""Sheets whose `work` cells are of format 2. Markers may still hold them.

Such a cell named its attempt by a key that depended on a path, and the marks that it had shown by
the row number of the newest one.
"""

import re
from dataclasses import replace

from ..facts import ADJUSTMENT, FormerNames, Mark
from ..grades import Grades, plain
from ..marks import marking_of
from ..sheets.lines import Sheet, SheetLine
from ..sheets.work_cell import WorkCell, checksum, looks_of
from ..standing import Standing

PATTERN = re.compile(r"w(\w*)\.(\w+)\.(\d{1,18})\.(\w{4})(\w{6})")


def upgraded(sheet: Sheet, grades: Grades, course_id: str) -> Sheet:
    """Return the sheet with any such cells in today's form."""
    if all(line.work or not line.work_text for line in sheet.lines):
        return sheet
    upgrade = _Upgrade(sheet, grades, course_id)
    lines = [
        upgrade.line(line) if line.work_text and not line.work else line for line in sheet.lines
    ]
    return replace(sheet, lines=lines)


class _Upgrade:
    def __init__(self, sheet: Sheet, grades: Grades, course_id: str) -> None:
        self.sheet, self.grades, self.course_id = sheet, grades, course_id
        self.attempts: dict[str, str] = {}
        self.rows: dict[str, list[int]] = {}  # by a mark's id, the rows that it had
        for names in grades.log.facts(FormerNames):
            self.attempts |= names.attempts
            for row, id in names.marks.items():
                self.rows.setdefault(id, []).append(row)

    def line(self, line: SheetLine) -> SheetLine:
        match = PATTERN.fullmatch(line.work_text)
        if not match:
            raise self.sheet.complaint(line, "its work cell is damaged. Empty that cell.")
        key, on, newest, question, looks = match.groups()
        if question != checksum(line.question):
            return replace(line, work_text="")  # the row was copied from another question's
        attempt = self._attempt(line, key, on) if key else ""
        if key and not attempt:
            if not line.text and not line.comment:
                return replace(line, work_text="")
            problem = "its work cell is from another grades folder. `gpikit merge` that one first."
            raise self.sheet.complaint(line, problem)
        on = self.attempts.get(on, on)  # a mark on unreadable work is on the attempt
        named = self.grades.called(line.name)
        owners = self.grades.owners_of(attempt)
        own = [standing for standing in named if standing in owners] or owners or named
        if line.question == ADJUSTMENT:
            own = [standing for standing in named if on in standing.adjustments] or own
        shown = self._marks_shown(own[0], line.question, int(newest)) if own else []
        if looks not in _possible_looks(shown, on):
            # It was written by a copy of the ledger with other marks, so what it shows is news.
            shown, looks = [], ""
        was_their_id = not set(owners).isdisjoint(self.grades.formerly_called(line.name))
        work = WorkCell(
            attempt=attempt,
            on=on,
            course_id=checksum(self.course_id),
            student=checksum(plain(line.name)) if was_their_id or not owners else "",
            question=question,
            looks=looks,
            seen=tuple(sorted(mark.id for mark in shown)),
        )
        return replace(line, work=work)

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
        marks = [*standing.given[question], *standing.undone[question]]
        if not any(newest in self.rows.get(mark.id, []) for mark in marks):
            return []
        return [mark for mark in marks if any(row <= newest for row in self.rows.get(mark.id, []))]


def _possible_looks(marks: list[Mark], on: str) -> set[str]:
    """Return how a row can have looked that stood for these marks."""
    together = marking_of(marks, lambda mark: mark.on == on)
    said = [(together.mark, together.comment), *((mark.mark, mark.comment) for mark in marks)]
    looks = {looks_of(None, "")}
    for mark, comment in said:
        looks |= {looks_of(mark, comment), looks_of(None, comment)}
    return looks
