"""Whether a zip or folder that reads like a system's download can be believed to be one.

A student can send a zip whose files are named as a system would name a classmate's. Nothing in such
a zip gives it away, so it is judged by what else the ledger holds.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...common.unique import unique
from ...lms.people import Person, squeezed, words_in
from ...submissions.identity import Register, Student
from ...submissions.upload import Container
from ..attempts.hand_ins import HandIn
from .owners import Whose

A_CLASS = 5  # students. A download of so many is not doubted for the sake of its name.


class Trust(NamedTuple):
    """This says how far what an attempt's system seems to say of it is believed."""

    order_is_believed: bool
    time_is_believed: bool
    whose: Whose  # with a doubt, if its zip is named after another student


def trust_in(whose: Mapping[HandIn, Whose], register: Register) -> dict[HandIn, Trust]:
    """Return the trust that each of these attempts has. Those in force are the evidence."""
    attempts = [attempt for attempt in whose if attempt.in_force]
    senders_by_system: dict[str, set[Person]] = defaultdict(set)
    for attempt in attempts:
        senders_by_system[attempt.upload.system].add(attempt.upload.senders[0])

    believed: set[Container] = set()  # their order of uploads is believed
    timed: set[Container] = set()  # their times are believed
    namesakes: dict[Container, list[Student]] = {}
    for container, inside in _contents(attempts).items():
        senders = {attempt.upload.senders[0] for attempt in inside}
        everyone = senders_by_system[inside[0].upload.system]
        has_several = len(senders) > 1
        has_most = has_several and 2 * len(senders) > len(everyone)
        if not has_most or len(senders) < A_CLASS:
            named = _students_named_in(container.label, register, is_lone=not has_several)
            if named:
                namesakes[container] = named
                continue
        # A student has no copy of what the system got from a classmate.
        is_shared = has_several and _is_any_also_elsewhere(inside, container)
        if has_most or is_shared or not container.could_be_sent:
            believed.add(container)
        if container in believed or has_several or len(inside) == len(attempts):
            timed.add(container)

    trust = {}
    for attempt, owners in whose.items():
        containers = [upload.container for upload in attempt.sightings]
        is_vouched_for = None in containers or not attempt.in_force
        order_is_believed = is_vouched_for or not believed.isdisjoint(containers)
        time_is_believed = is_vouched_for or not timed.isdisjoint(containers)
        if not order_is_believed and not attempt.is_assigned:
            owners = _doubted(attempt, owners, namesakes)
        trust[attempt] = Trust(order_is_believed, time_is_believed, owners)
    return trust


def _contents(attempts: Sequence[HandIn]) -> dict[Container, list[HandIn]]:
    """Return the attempts that were seen in each container."""
    contents = defaultdict(list)
    for attempt in attempts:
        containers = {upload.container for upload in attempt.sightings}
        for container in containers:
            if container:
                contents[container].append(attempt)
    return contents


def _is_any_also_elsewhere(inside: Sequence[HandIn], container: Container) -> bool:
    for attempt in inside:
        if any(upload.container != container for upload in attempt.sightings):
            return True
    return False


def _students_named_in(label: str, register: Register, is_lone: bool) -> list[Student]:
    """Return the students whom a zip's or a folder's name may be meant to name."""
    found = list(register.find(Person.labelled(label)).students)
    without_digits = re.sub(r"\d", " ", label)
    words = tuple(word for word in words_in(without_digits) if len(word) > 1)
    for student in register.students:
        if not _words_for(student).isdisjoint(words):
            found.append(student)
        elif is_lone and " " not in student.name:
            # Canvas runs the words of a name together.
            joined = squeezed(student.name)
            if joined.startswith(words) or joined.endswith(words):
                found.append(student)
    return unique(found)


def _words_for(student: Student) -> set[str]:
    """Return a student's ids, and the words of their names."""
    words = {id.value.casefold() for id in student.ids}
    for name in student.names:
        words.update(words_in(name))
    return words


def _doubted(attempt: HandIn, whose: Whose, namesakes: dict[Container, list[Student]]) -> Whose:
    """Return its owners, with a doubt if it came in a container named after another student."""
    for upload in attempt.sightings:
        if upload.container is None or upload.container not in namesakes:
            continue
        named = namesakes[upload.container]
        if set(named).isdisjoint(whose.owners):
            doubt = (
                f"{upload.container.label} reads like a download, but could be what {named[0]} "
                "sent. If it is a download, grade it again with --layout download"
            )
            whose = Whose(whose.owners, doubt, unique([*whose.suspects, *whose.owners, *named]))
    return whose
