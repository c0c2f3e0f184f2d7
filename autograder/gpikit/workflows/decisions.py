"""What a person decides about attempts and students. Each decision is a step that can be undone.

A decision names those that it replaces. So where two copies of the ledger decide one matter
differently, neither replaces the other, and the total waits.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..common.errors import KitError
from ..course.homework import Homework
from ..ledger.attempts import Attempt
from ..ledger.database import Ledger
from ..ledger.facts import Choice, Drop, Ownership, named
from ..ledger.grades import Grades, plain
from ..ledger.grades_folder import opened
from ..ledger.log import Step
from ..lms.people import Person
from .merge import was_just_merged
from .summary import Summary
from .update import Update


def choose(update: Update, student: str, number: int) -> None:
    """Make one of a student's attempts the one that counts."""
    standing = update.grades.the(student)
    attempt = update.grades.numbered(number)
    if attempt not in standing.attempts:
        own = ", ".join(str(attempt.number) for attempt in standing.attempts) or "none"
        raise KitError(f"Attempt {number} is not {standing.id}'s, who has: {own}.")
    chosen = [own for own in standing.attempts + standing.withdrawn if own.choices]
    if chosen != [attempt]:
        choice = Choice(attempt=attempt.id, replaces=_choices_of(chosen))
        update.record(f"choose {student} {number}", [named(choice)])


def _choices_of(attempts: Iterable[Attempt]) -> tuple[str, ...]:
    """Return the ids of the decisions that chose any of these attempts."""
    ids: list[str] = []
    for attempt in attempts:
        ids += attempt.choices
    return tuple(ids)


def assign(update: Update, number: int, students: Sequence[str], new: bool) -> None:
    """Say whose an attempt is. With `new`, these are students whom nothing has named yet."""
    grades = update.grades
    attempt = grades.numbered(number)
    if new:
        owners = _new_owners(grades, attempt, students)
    else:
        owners = tuple(_owner(grades, attempt, name) for name in students)
    earlier = [each for each in grades.log.decisions(Ownership) if each.attempt == attempt.id]
    if [each.owners for each in earlier] != [owners]:
        replaces = tuple(each.id for each in earlier)
        ownership = Ownership(attempt=attempt.id, owners=owners, new=new, replaces=replaces)
        update.record(f"assign {number} {' '.join(students)}", [named(ownership)])


def _new_owners(grades: Grades, attempt: Attempt, names: Sequence[str]) -> tuple[Person, ...]:
    for name in names:
        if any(attempt not in standing.attempts for standing in grades.now_called(name)):
            raise KitError(f"There is a student {name} already.")
    return tuple(Person.labelled(name) for name in names)


def _owner(grades: Grades, attempt: Attempt, name: str) -> Person:
    """Return the known person whom this name means, as an owner for the attempt."""
    if not grades.now_called(name):
        # Someone whose only attempt has been assigned away is still a student.
        sender = _sender_of_assigned_work(grades, name)
        if sender is not None:
            return sender
    if not grades.called(name):
        raise KitError(f'There is no student "{name}". To add one, pass --new.')
    student = grades.the(name).student
    # Work whose owner is in doubt has a row of its own, which is nobody.
    if attempt.suspects and student in attempt.owners and student not in attempt.suspects:
        suspects = ", ".join(grades.by_student[suspect].id for suspect in attempt.suspects)
        raise KitError(f"Name its owner by their own id ({suspects}?), or add them with --new.")
    return student.person


def _sender_of_assigned_work(grades: Grades, name: str) -> Person | None:
    for attempt in grades.attempts.values():
        if attempt.is_assigned:
            for sender in attempt.upload.senders:
                if plain(sender.id) == plain(name):
                    return sender
    return None


def drop_student(update: Update, student: str) -> None:
    """Leave a student out of all results."""
    standing = update.grades.the(student)
    if standing.dropped:
        return
    # One who is known only by a file's name is nothing but their attempts.
    attempts = [] if standing.person else standing.attempts
    ids = tuple(attempt.id for attempt in attempts)
    drop = Drop(attempts=ids, person=standing.person, replaces=_choices_of(attempts))
    update.record(f"drop {student}", [named(drop)])


def drop_attempt(update: Update, number: int) -> None:
    """Leave one attempt out of all results."""
    for known in update.grades.all_attempts.values():
        if known.number == number and known.was_dropped:
            return
    attempt = update.grades.numbered(number)
    drop = Drop(attempts=(attempt.id,), replaces=_choices_of([attempt]))
    update.record(f"drop --attempt {number}", [named(drop)])


def undo(homework: Homework, out: Path, number: int | None) -> tuple[int, Step, Summary]:
    """Take back a step, or else the last that is in force. Undoing an undo restores its step."""
    with opened(out, homework) as ledger:
        step = _last_step(ledger) if number is None else _numbered_step(ledger, number)
        number = ledger.log.numbers[step.id]
        update = Update(homework, out, ledger)
        update.take_in_sheets()
        if step.id not in ledger.log.undone:
            with ledger.transaction():
                ledger.add_step(ledger.new_step("undo", undoes=(step.id,)))
        return number, step, update.finish()


def _last_step(ledger: Ledger) -> Step:
    """Return the step that a bare `gpikit undo` takes back."""
    if was_just_merged(ledger):
        raise KitError(
            "A merge is not undone as a whole, since its steps are other people's work. "
            "Name the step to take back: `gpikit history` lists them."
        )
    for step in reversed(ledger.log.in_force):
        if step.command and (step.is_repeat or not step.undoes):
            return step
    raise KitError("There is no step to undo. `gpikit history` lists them.")


def _numbered_step(ledger: Ledger, number: int) -> Step:
    for step in ledger.log.steps:
        if ledger.log.numbers.get(step.id) == number:
            return step
    raise KitError("There is no such step. `gpikit history` lists them.")
