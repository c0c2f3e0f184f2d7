"""Where each system takes feedback back, and who will read what is put there."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...ledger.attempts.attempt import Attempt
from ...ledger.attempts.ordering import latest
from ...ledger.grades import Grades
from ...ledger.standing import Standing
from ...lms.people import IdKind, Person
from ...lms.system import Returning, System
from ...submissions.notebook import is_notebook


class Address(NamedTuple):
    """A file's name by which a system knows whom to show it to."""

    name: str  # of the file in the zip
    readers: list[Standing]
    may_have_more_readers: bool = False  # no roster shows that its sender is not a group


class _Sent(NamedTuple):
    """An attempt, and one of those from whom the system says that it came."""

    sender: Person
    attempt: Attempt


def addresses(grades: Grades, system: System) -> list[Address]:
    """Return one address for each sender that the system has, and for others that it can reach."""
    returning = system.returning
    if returning is None:
        return []
    found = []
    for sent in _by_sender(grades, system).values():
        held = _held_by_the_system(sent, grades)
        sender, attempt = held
        # A group's work that was moved shows that its name was joined to the wrong number.
        if grades.directory.owners.is_a_numbered_group(sender) and _was_moved(held, grades):
            continue
        readers = grades.concerned(sender)
        notebooks_first = sorted(
            attempt.upload.names, key=lambda name: (not is_notebook(name), name)
        )
        name = returning.file_name(sender, notebooks_first)
        if readers and name:
            is_listed = readers[0].student.listed
            found.append(Address(name, readers, may_have_more_readers=not is_listed))
    if returning.reaches_anyone_by:
        found += _participants(grades, found, returning, returning.reaches_anyone_by)
    return found


def _by_sender(grades: Grades, system: System) -> dict[object, list[_Sent]]:
    """Return all that came through this system, by what its sender is known by."""
    by_sender: dict[object, list[_Sent]] = defaultdict(list)
    for attempt in grades.attempts.values():
        upload = attempt.upload
        if attempt.system is system and upload.names and attempt.order_is_believed:
            for sender in upload.senders:
                if sender.ids:  # a group without a number cannot be reached
                    by_sender[_who(sender, system, grades)].append(_Sent(sender, attempt))
    return by_sender


def _held_by_the_system(sent: list[_Sent], grades: Grades) -> _Sent:
    """Return the upload that the system holds now. A file goes back to it, whichever counts."""
    attempts = [each.attempt for each in sent if not _was_moved(each, grades)]
    if not attempts:
        attempts = [each.attempt for each in sent]
    newest = max(latest(attempts), key=lambda attempt: attempt.id)
    return next(each for each in sent if each.attempt is newest)


def _was_moved(sent: _Sent, grades: Grades) -> bool:
    """Return whether a person has said that this attempt is not its seeming sender's."""
    students = {standing.student for standing in grades.concerned(sent.sender)}
    return sent.attempt.is_assigned and students.isdisjoint(sent.attempt.owners)


def _who(sender: Person, system: System, grades: Grades) -> object:
    """Return what a sender is known by."""
    if system.sends_groups_under_a_member:
        members = grades.register.group(sender).students
        if members:
            return frozenset(members)
    return sender.ids[0]


def _participants(
    grades: Grades, of_senders: list[Address], returning: Returning, kind: IdKind
) -> Iterator[Address]:
    """Yield the addresses of those who uploaded nothing, unless the numbers are groups'."""
    senders: list[Person] = []
    for attempt in grades.attempts.values():
        senders += attempt.upload.senders
    if _is_group_work(grades, senders):
        return
    reached = set()
    for address in of_senders:
        reached.update(address.readers)
    taken = {sender.ids[0] for sender in senders if sender.ids}
    for standing in grades.standings:
        numbers = [row.ids[0] for row in standing.student.rows if row.ids[0].kind is kind]
        if numbers and standing not in reached and numbers[0] not in taken:
            participant = Person((numbers[0],), standing.name)
            yield Address(returning.file_name(participant, []), [standing])


def _is_group_work(grades: Grades, senders: list[Person]) -> bool:
    """Return whether a worksheet or an upload shows that work was handed in by groups."""
    for roster in grades.rosters.worksheets:
        for row in roster.people:
            if row.groups:
                return True
    return any(grades.directory.owners.is_a_group(sender) for sender in senders)
