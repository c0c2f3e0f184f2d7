"""What a person decides about attempts and students. Each decision is a step that can be undone.

A decision names those that it replaces. So where two copies of the ledger decide one matter
differently, neither replaces the other, and the total waits.
"""

from collections.abc import Sequence

from ..common.errors import KitError
from ..ledger.attempts.attempt import Attempt
from ..ledger.flags.on_attempts import choosing
from ..ledger.flags.on_owners import dropping, owner_named, ownership
from ..ledger.grades import Grades
from ..ledger.storage.database import Ledger
from ..ledger.storage.facts import Drop, named
from ..ledger.storage.log import Step
from ..ledger.students.directory import plain
from ..lms.people import Person
from .merge import was_just_merged
from .sheets import take_in_own_sheet
from .summary import Place, Summary
from .update import Update, held
from .writing import write


def choose(update: Update, student: str, number: int) -> None:
    """Make one of a student's attempts the one that counts."""
    grades = update.replay()
    standing = grades.the(student)
    attempt = grades.numbered(number)
    if attempt not in standing.attempts:
        own = ", ".join(str(attempt.number) for attempt in standing.attempts) or "none"
        raise KitError(f"Attempt {number} is not {standing.id}'s, who has: {own}.")
    chosen = [own for own in (*standing.attempts, *standing.withdrawn) if own.choices]
    if chosen != [attempt]:
        update.record(f"choose {student} {number}", [choosing(attempt, standing)])


def assign(update: Update, number: int, students: Sequence[str], new: bool) -> None:
    """Say whose an attempt is. With `new`, these are students whom nothing has named yet."""
    grades = update.replay()
    attempt = grades.numbered(number)
    if new:
        owners = _new_owners(grades, attempt, students)
    else:
        owners = tuple(_owner(grades, attempt, name) for name in students)
    if [earlier.owners for earlier in attempt.ownerships] != [owners]:
        update.record(f"assign {number} {' '.join(students)}", [ownership(attempt, owners, new)])


def _new_owners(grades: Grades, attempt: Attempt, names: Sequence[str]) -> tuple[Person, ...]:
    for name in names:
        if any(
            attempt not in standing.attempts
            for standing in grades.of(grades.directory.now_called(name))
        ):
            raise KitError(f"There is a student {name} already.")
    return tuple(Person.labelled(name) for name in names)


def _owner(grades: Grades, attempt: Attempt, name: str) -> Person:
    """Return the known person whom this name means, as an owner for the attempt."""
    if not grades.directory.now_called(name):
        # Someone whose only attempt has been assigned away is still a student.
        sender = _sender_of_assigned_work(grades, name)
        if sender is not None:
            return sender
    return owner_named(name, attempt, grades.directory)


def _sender_of_assigned_work(grades: Grades, name: str) -> Person | None:
    for attempt in grades.attempts.values():
        if attempt.is_assigned:
            for sender in attempt.upload.senders:
                if plain(sender.id) == plain(name):
                    return sender
    return None


def drop_student(update: Update, student: str) -> None:
    """Leave a student out of all results."""
    standing = update.replay().the(student)
    if standing.dropped:
        return
    # One who is known only by a file's name is nothing but their attempts.
    attempts = [] if standing.person else standing.attempts
    ids = tuple(attempt.id for attempt in attempts)
    choices: list[str] = []
    for attempt in attempts:
        choices += attempt.choices
    drop = Drop(attempts=ids, person=standing.person, replaces=tuple(choices))
    update.record(f"drop {student}", [named(drop)])


def drop_from_the_course(update: Update, student: str) -> None:
    """Leave a student out of the results of every homework."""
    grades = update.replay()
    standing = grades.the(student)
    person = standing.student.in_the_course
    if person.place or grades.directory.owners.from_elsewhere(person) is not standing.student:
        raise KitError(
            f"Nothing tells {student} from their namesake in the other homeworks. Add a roster "
            "with `gpikit grade --roster FILE`, or drop them from each homework."
        )
    drop = Drop(person=person, from_the_course=True)
    update.record(f"drop {student} --course", [named(drop)])
    number = update.ledger.log.numbers[update.ledger.log.step_with(named(drop).id).id]
    undo = update.place.commands.line("undo", str(number))
    update.summary.notes.append(
        f"{standing.student} is left out of every homework. `{undo}` takes that back."
    )


def drop_attempt(update: Update, number: int) -> None:
    """Leave one attempt out of all results."""
    for known in update.replay().all_attempts.values():
        if known.number == number and known.was_dropped:
            return
    attempt = update.replay().numbered(number)
    update.record(f"drop --attempt {number}", [dropping(attempt)])


def undo(place: Place, number: int | None) -> tuple[int, Step, Summary]:
    """Take back a step, or else the last that is in force. Undoing an undo restores its step."""
    with held(place) as update:
        ledger = update.ledger
        step = _last_step(ledger) if number is None else _numbered_step(ledger, number)
        number = ledger.log.numbers[step.id]
        own_sheet = take_in_own_sheet(update)
        if step.id not in ledger.log.undone:
            with ledger.transaction():
                ledger.add_step(ledger.new_step("undo", undoes=(step.id,)))
            update.take_in_keys()
        return number, step, write(update, update.replay(), own_sheet)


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
