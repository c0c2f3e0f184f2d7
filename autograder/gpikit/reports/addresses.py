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
    name: str  # of the file in the zip
    readers: list[Standing]
    may_have_more_readers: bool = False  # no roster shows that its sender is not a group


def addresses(grades: Grades, system: str) -> list[Address]:
    """Return one address for each sender that the system has, and for others that it can reach."""
    uploads: dict[object, list[tuple[Person, Attempt]]] = defaultdict(list)
    for attempt in grades.attempts.values():
        if attempt.upload.system == system and attempt.upload.names and attempt.order_is_believed:
            for sender in attempt.upload.senders:
                if sender.ids:  # Moodle's default group has no number, and cannot be reached
                    uploads[_who(sender, system, grades)].append((sender, attempt))
    found = []
    for own in uploads.values():
        # A file goes back to the upload that the system holds now, whichever attempt counts.
        theirs = [attempt for sender, attempt in own if not _was_moved(sender, attempt, grades)]
        held = latest(theirs or [attempt for _, attempt in own])
        newest = max(held, key=lambda attempt: attempt.id)
        sender = next(sender for sender, attempt in own if attempt is newest)
        readers, name = grades.concerned(sender), _file_name(system, sender, newest)
        if readers and name:
            found.append(Address(name, readers, not readers[0].student.listed))
    if system == moodle.SYSTEM.name:
        found += _participants(grades, found)
    return found


def _was_moved(sender: Person, attempt: Attempt, grades: Grades) -> bool:
    """Return whether a person has said that this attempt is not its seeming sender's."""
    students = {standing.student for standing in grades.concerned(sender)}
    return attempt.is_assigned and students.isdisjoint(attempt.owners)


def _who(sender: Person, system: str, grades: Grades) -> object:
    """Return what a sender is known by. In Canvas, a group comes under any one member's id."""
    members = grades.register.group(sender).students if system == canvas.SYSTEM.name else ()
    return frozenset(members) or sender.ids[0]


def _file_name(system: str, sender: Person, attempt: Attempt) -> str:
    names = sorted(attempt.upload.names, key=lambda name: (not is_notebook(name), name))
    if system == moodle.SYSTEM.name:
        return moodle.feedback_name(sender.name, sender.id)
    if system == brightspace.SYSTEM.name:
        return brightspace.feedback_name(names[0])
    if system == canvas.SYSTEM.name:
        for name in names:
            if re.search(r"(?i)\.(ipynb|zip|py|html)$", name):
                if answer := canvas.feedback_name(name, sender.ids[0]):
                    return answer
    return ""


def _participants(grades: Grades, of_senders: list[Address]) -> Iterator[Address]:
    """Yield the addresses of those who uploaded nothing, unless Moodle's numbers are groups'."""
    senders = [sender for attempt in grades.attempts.values() for sender in attempt.upload.senders]
    rows = [row for roster in grades.rosters for row in roster.people if row.unnamed_as]
    if any(row.groups for row in rows) or any(grades.register.group(s).students for s in senders):
        return
    reached = {reader for address in of_senders for reader in address.readers}
    taken = {sender.ids[0] for sender in senders if sender.ids}
    for standing in grades.standings:
        numbers = [row.ids[0] for row in standing.student.rows if row.ids[0].kind is IdKind.MOODLE]
        if numbers and standing not in reached and numbers[0] not in taken:
            yield Address(moodle.feedback_name(standing.name, numbers[0].value), [standing])
