"""Where each system takes feedback back, and who will read what is put there."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..ledger.attempts import Attempt
from ..ledger.grades import Grades
from ..ledger.ordering import latest
from ..ledger.standing import Standing
from ..lms import brightspace, canvas, moodle
from ..lms.people import IdKind, Person
from ..submissions.notebook import is_notebook


class Address(NamedTuple):
    """A file's name by which a system knows whom to show it to."""

    name: str  # of the file in the zip
    readers: list[Standing]
    may_have_more_readers: bool = False  # no roster shows that its sender is not a group


class _Sent(NamedTuple):
    """An attempt, and one of those from whom the system says that it came."""

    sender: Person
    attempt: Attempt


def addresses(grades: Grades, system: str) -> list[Address]:
    """Return one address for each sender that the system has, and for others that it can reach."""
    found = []
    for sent in _by_sender(grades, system).values():
        sender, attempt = _held_by_the_system(sent, grades)
        readers = grades.concerned(sender)
        name = _file_name(system, sender, attempt)
        if readers and name:
            is_listed = readers[0].student.listed
            found.append(Address(name, readers, may_have_more_readers=not is_listed))
    if system == moodle.SYSTEM.name:
        found += _participants(grades, found)
    return found


def _by_sender(grades: Grades, system: str) -> dict[object, list[_Sent]]:
    """Return all that came through this system, by what its sender is known by."""
    by_sender: dict[object, list[_Sent]] = defaultdict(list)
    for attempt in grades.attempts.values():
        upload = attempt.upload
        if upload.system == system and upload.names and attempt.order_is_believed:
            for sender in upload.senders:
                if sender.ids:  # Moodle's default group has no number, and cannot be reached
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


def _who(sender: Person, system: str, grades: Grades) -> object:
    """Return what a sender is known by. In Canvas, a group comes under any one member's id."""
    if system == canvas.SYSTEM.name:
        members = grades.register.group(sender).students
        if members:
            return frozenset(members)
    return sender.ids[0]


def _file_name(system: str, sender: Person, attempt: Attempt) -> str:
    """Return the name that feedback on this attempt must have, or nothing if none would do."""
    notebooks_first = sorted(attempt.upload.names, key=lambda name: (not is_notebook(name), name))
    if system == moodle.SYSTEM.name:
        return moodle.feedback_name(sender.name, sender.id)
    if system == brightspace.SYSTEM.name:
        return brightspace.feedback_name(notebooks_first[0])
    if system == canvas.SYSTEM.name:
        for name in notebooks_first:
            if re.search(r"(?i)\.(ipynb|zip|py|html)$", name):
                feedback_name = canvas.feedback_name(name, sender.ids[0])
                if feedback_name:
                    return feedback_name
    return ""


def _participants(grades: Grades, of_senders: list[Address]) -> Iterator[Address]:
    """Yield the addresses of those who uploaded nothing, unless Moodle's numbers are groups'."""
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
        numbers = [row.ids[0] for row in standing.student.rows if row.ids[0].kind is IdKind.MOODLE]
        if numbers and standing not in reached and numbers[0] not in taken:
            yield Address(moodle.feedback_name(standing.name, numbers[0].value), [standing])


def _is_group_work(grades: Grades, senders: list[Person]) -> bool:
    """Return whether a worksheet or an upload shows that work was handed in by groups."""
    for roster in grades.rosters:
        for row in roster.people:
            if row.unnamed_as and row.groups:
                return True
    return any(grades.register.group(sender).students for sender in senders)
