"""Which student a row of a sheet is about."""

import re

from ...common.unique import unique
from ...lms.people import IdKind, Person
from ...submissions.identity import Student
from ..grades import Grades
from ..standing import Standing
from ..storage.facts import ADJUSTMENT, OWN_SHEET, QUIZ
from ..students.directory import plain
from ..students.owners import is_label
from .lines import Sheet, SheetLine
from .work_cell import checksum

ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d+")
# The kinds of id that a column with an unknown title may hold.
UNIVERSITYS = (IdKind.NUMBER, IdKind.LOGIN, IdKind.PLAIN)


def students_of(line: SheetLine, sheet: Sheet, grades: Grades) -> list[Standing]:
    """Return whom a row is about. That is nobody, if it is on work that no student here has.

    Raises KitError if that cannot be told.
    """
    if line.question == QUIZ and line.work:
        return _by_its_quiz_marks(line, sheet, grades)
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
            if standing not in owners and line.work.on in standing.marked.adjustments:
                agreeing.append(standing)
    if agreeing:
        return agreeing
    is_as_written = line.work.student == checksum(plain(line.name))
    if named and not is_as_written:
        problem = (
            f"its work cell is not {line.name}'s. Was the row copied? Then empty that cell. To "
            "move a mark, put `erase` in its own student's row, and give it in another row."
        )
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
    formerly = grades.of(grades.directory.formerly_called(line.name, unless_assigned=True))
    is_the_kits_own = line.work and line.work.student == checksum(plain(line.name))
    if set(formerly).isdisjoint(named) and not is_the_kits_own:
        # A sheet that is older than the roster can mean someone else by the same id.
        candidates = named + formerly
    if len({standing.attempt or standing for standing in candidates}) > 1:
        either = " or ".join(str(standing.student) for standing in candidates)
        problem = f'"{line.name}" could be {either}. Use their row in {OWN_SHEET}, or their email.'
        raise sheet.complaint(line, problem)
    return named


def _by_its_quiz_marks(line: SheetLine, sheet: Sheet, grades: Grades) -> list[Standing]:
    """Return whom a quiz's row is about that the kit wrote. Its marks say so, and no attempt."""
    assert line.work
    if line.work.student != checksum(plain(line.name)) and grades.called(line.name):
        problem = f"its work cell is not {line.name}'s. Was the row copied? Empty that cell."
        raise sheet.complaint(line, problem)
    found = []
    for mark in line.work.carried:
        if mark.person:
            found += grades.concerned(mark.person)
    return unique(found)[:1]


class UnplacedError(Exception):
    """It is not certain whose quiz a row is about. The other rows are taken in all the same."""


def sitter_of(line: SheetLine, grades: Grades) -> Standing:
    """Return whose mark a row of a quiz's own sheet or export gives."""
    who = line.name or line.full_name
    if line.person and line.person.ids:
        who = f"{line.full_name} ({line.name})"
    if line.person:
        found = _with_these_ids(line.person, grades) or _with_this_name(line.person, grades)
    else:
        found = grades.directory.called(line.name)
    if not found:
        raise UnplacedError(f"no roster or submission has {who}")
    if len(found) > 1:
        raise UnplacedError(f"{who} could be {' or '.join(s.id for s in grades.of(found))}")
    (standing,) = grades.of(found)
    # A column that was sorted by itself would give everyone another's mark. Any other name may be
    # one that they go by.
    namesakes = grades.register.named(line.full_name)
    if namesakes and not standing.student.answers_to(line.full_name):
        raise UnplacedError(f"{who} is {standing.name}, and not {line.full_name}")
    if any(attempt.doubt for attempt in standing.attempts) and not standing.student.listed:
        raise UnplacedError(f"it is still in doubt who {who} is")
    return standing


def _with_these_ids(person: Person, grades: Grades) -> list[Student]:
    """Return the students who have any of an export's ids, even if only as a file's name."""
    found = []
    for id in person.ids:
        found += grades.register.holders_of(id)
    if not found:
        for id in person.ids:
            by_label = grades.directory.now_called(id.value)
            found += [student for student in by_label if is_label(student.person)]
    return unique(found)


def _with_this_name(person: Person, grades: Grades) -> list[Student]:
    """Return the students of this name whom none of the row's ids shows to be someone else."""
    found = []
    for student in grades.register.named(person.name):
        has_an_id_of_unknown_kind = any(id.kind is IdKind.PLAIN for id in person.ids)
        kinds = {id.kind for id in student.ids}
        may_have_another = has_an_id_of_unknown_kind and not kinds.isdisjoint(UNIVERSITYS)
        has_an_unknown_id = (
            any(id.kind in UNIVERSITYS for id in person.ids) and IdKind.PLAIN in kinds
        )
        if not student.contradicts(person) and not may_have_another and not has_an_unknown_id:
            found.append(student)
    return found
