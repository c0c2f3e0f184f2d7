"""What a person decides about attempts and students. Each decision is a step that can be undone."""

from collections.abc import Sequence
from pathlib import Path

from ..common.errors import KitError
from ..course.homework import Homework
from ..ledger.database import Step
from ..ledger.facts import Choice, Drop, Fact, Ownership
from ..ledger.grades_folder import BACKUP, MIGRATION, opened
from ..ledger.standing import Class
from ..lms.people import Person
from .update import Summary, Update


def _decide(course: Class, command: str, fact: Fact) -> None:
    with course.ledger.transaction(command):
        course.ledger.add(fact)


def choose(course: Class, student: str, number: int) -> None:
    standing, attempt = course.the(student), course.numbered(number)
    if attempt not in standing.attempts:
        own = ", ".join(str(attempt.number) for attempt in standing.attempts) or "none"
        raise KitError(f"Attempt {number} is not {standing.id}'s, who has: {own}.")
    if not (attempt.chosen and attempt is standing.attempt):
        _decide(course, f"choose {student} {number}", Choice(attempt.key))


def assign(course: Class, number: int, students: Sequence[str], new: bool) -> None:
    attempt = course.numbered(number)
    if new:
        for name in students:
            if any(attempt not in standing.attempts for standing in course.called(name)):
                raise KitError(f"There is a student {name} already.")
        owners = [Person.labelled(name, "assigned") for name in students]
    else:
        for name in students:
            if not course.called(name):
                raise KitError(f'There is no student "{name}". To add one, pass --new.')
        standings = [course.the(name) for name in students]
        owners = [standing.student.person for standing in standings]
        if attempt.doubt and any(standing.student in attempt.owners for standing in standings):
            suspects = ", ".join(course.by_student[student].id for student in attempt.suspects)
            raise KitError(f"Name its owner by their own id ({suspects}?), or add them with --new.")
    if not attempt.settled or list(attempt.senders) != owners:
        command = f"assign {number} {' '.join(students)}"
        _decide(course, command, Ownership(attempt.key, tuple(owners), new))


def drop_student(course: Class, student: str) -> None:
    if not (standing := course.the(student)).dropped:
        attempts = () if standing.person else tuple(attempt.key for attempt in standing.attempts)
        _decide(course, f"drop {student}", Drop(attempts, standing.person))


def drop_attempt(course: Class, number: int) -> None:
    _decide(course, f"drop --attempt {number}", Drop((course.numbered(number).key,)))


def undo(homework: Homework, out: Path, number: int | None) -> tuple[Step, Summary]:
    """Without a number, the last step that still stands. Undoing an undo restores its step."""
    with opened(out, homework) as ledger:
        undone = ledger.undone()
        steps = {id: step for id, step in ledger.steps().items() if step.command}
        standing = [id for id, step in steps.items() if id not in undone and not step.undoes]
        if (number := number or max(standing, default=0)) not in steps:
            raise KitError("There is no such step. `gpikit history` lists them.")
        if steps[number].command == MIGRATION:
            raise KitError(f"The migration cannot be undone. The old files are in {out / BACKUP}.")
        update = Update(homework, out, ledger)
        update.merge_sheets()
        if number not in undone:
            with ledger.transaction(f"undo {number}"):
                ledger.begin_step(undoes=number)
        return steps[number], update.publish()
