"""Whether a zip or folder that reads like a system's download can be believed to be one.

A student can send a zip whose files are named as a system would name a classmate's. Nothing in such
a zip gives it away, so it is judged by what else the ledger holds.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from ..lms.people import Person, squeezed, words_in
from ..submissions.identity import Register, Student
from ..submissions.upload import Container
from .attempts import Attempt

A_CLASS = 5  # students. A download of so many is not doubted for the sake of its name.


def weigh_containers(attempts: Sequence[Attempt], register: Register) -> None:
    """Note in each attempt how far what its system seems to say is believed."""
    contents: dict[Container, list[Attempt]] = defaultdict(list)
    everyone: dict[str, set[Person]] = defaultdict(set)
    for attempt in attempts:
        everyone[attempt.upload.system].add(attempt.upload.senders[0])
        for container in {upload.container for upload in attempt.sightings}:
            if container:
                contents[container].append(attempt)
    believed: set[Container] = set()
    timed: set[Container] = set()
    namesakes: dict[Container, list[Student]] = {}
    for container, inside in contents.items():
        senders = {attempt.upload.senders[0] for attempt in inside}
        is_most = len(senders) > 1 and 2 * len(senders) > len(everyone[inside[0].upload.system])
        if not is_most or len(senders) < A_CLASS:
            namesakes[container] = _students_named_in(container.label, register, len(senders) == 1)
        if namesakes.get(container):
            continue
        # A student has no copy of what the system got from a classmate.
        is_shared = len(senders) > 1 and any(_is_also_elsewhere(a, container) for a in inside)
        if is_most or is_shared or not container.could_be_sent:
            believed.add(container)
        if container in believed or len(senders) > 1 or len(inside) == len(attempts):
            timed.add(container)
    for attempt in attempts:
        containers = [upload.container for upload in attempt.sightings]
        is_vouched_for = None in containers
        attempt.order_is_believed = is_vouched_for or not believed.isdisjoint(containers)
        attempt.time_is_believed = is_vouched_for or not timed.isdisjoint(containers)
        if not attempt.order_is_believed and not attempt.is_assigned:
            _doubt_its_owner(attempt, namesakes)


def _is_also_elsewhere(attempt: Attempt, container: Container) -> bool:
    return any(upload.container != container for upload in attempt.sightings)


def _students_named_in(label: str, register: Register, is_lone: bool) -> list[Student]:
    """Return the students whom a zip's or a folder's name may be meant to name."""
    found = list(register.find(Person.labelled(label)).students)
    words = {word for word in words_in(re.sub(r"\d", " ", label)) if len(word) > 1}
    for student in register.students:
        own = {word for name in student.names for word in words_in(name)}
        own |= {id.value.casefold() for id in student.ids}
        # Canvas runs the words of a name together.
        joined = squeezed(student.name) if is_lone and " " not in student.name else ""
        if any(word in own or joined.startswith(word) or joined.endswith(word) for word in words):
            found.append(student)
    return list(dict.fromkeys(found))


def _doubt_its_owner(attempt: Attempt, namesakes: dict[Container, list[Student]]) -> None:
    for upload in attempt.sightings:
        named = namesakes.get(upload.container, []) if upload.container else []
        if upload.container and named and set(named).isdisjoint(attempt.owners):
            attempt.suspects = list(dict.fromkeys([*attempt.suspects, *attempt.owners, *named]))
            attempt.doubt = (
                f"{upload.container.label} reads like a download, but could be what {named[0]} "
                "sent. If it is a download, grade it again with --layout download"
            )
