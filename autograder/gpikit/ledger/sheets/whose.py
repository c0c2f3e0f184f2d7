"""Which student a row of a sheet is about."""

import re

from ..facts import ADJUSTMENT, OWN_SHEET
from ..grades import Grades, plain
from ..standing import Standing
from .lines import Sheet, SheetLine
from .work_cell import checksum

ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d+")


def students_of(line: SheetLine, sheet: Sheet, grades: Grades) -> list[Standing]:
    """Return whom a row is about. That is nobody, if it is on work that no student here has.

    Raises KitError if that cannot be told.
    """
    if line.work and line.work.attempt:
        return _by_work_cell(line, sheet, grades)
    return _by_name(line, sheet, grades)


def _by_work_cell(line: SheetLine, sheet: Sheet, grades: Grades) -> list[Standing]:
    """Return whom the row's work cell is about.

    The cell is believed over the name, since the student may have been given another id since.
    """
    assert line.work
    named = grades.called(line.name)
    owners = grades.owners_of(line.work.attempt)
    agreeing = [standing for standing in named if standing in owners]
    if line.question == ADJUSTMENT:
        # An adjustment is a person's own, even if they have left the group since.
        for standing in named:
            if standing not in owners and line.work.on in standing.adjustments:
                agreeing.append(standing)
    if agreeing:
        return agreeing
    is_as_written = line.work.student == checksum(plain(line.name))
    if named and not is_as_written:
        problem = f"its work cell is not {line.name}'s. Was the row copied? Empty that cell."
        raise sheet.complaint(line, problem)
    if line.work.attempt not in grades.all_attempts and len(named) == 1:
        return named
    return owners


def _by_name(line: SheetLine, sheet: Sheet, grades: Grades) -> list[Standing]:
    """Return whom the row's name stands for: one student, or the members of one group."""
    if ROUNDED.fullmatch(line.name):
        raise sheet.complaint(line, f"a spreadsheet has rounded the id to {line.name}.")
    named = grades.called(line.name)
    if not named:
        raise sheet.complaint(line, f'there is no student "{line.name}".')
    candidates = named
    formerly = grades.formerly_called(line.name, unless_assigned=True)
    is_the_kits_own = line.work and line.work.student == checksum(plain(line.name))
    if set(formerly).isdisjoint(named) and not is_the_kits_own:
        # A sheet that is older than the roster can mean someone else by the same id.
        candidates = named + formerly
    if len({standing.attempt or standing for standing in candidates}) > 1:
        either = " or ".join(str(standing.student) for standing in candidates)
        problem = f'"{line.name}" could be {either}. Use their row in {OWN_SHEET}, or their email.'
        raise sheet.complaint(line, problem)
    return named
