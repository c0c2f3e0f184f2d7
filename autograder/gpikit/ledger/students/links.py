"""Students who are known under different ids in different homeworks, as a person has said."""

from collections.abc import Iterable

from ...lms.people import Person, same_name
from ..storage.facts import Reply, Topic
from ..storage.replies import YES


class Links:
    """A link holds in both directions, and through other links."""

    def __init__(self, replies: Iterable[Reply]) -> None:
        self._pairs: list[tuple[Person, Person]] = []
        self._by_line: dict[tuple[str, ...], Person] = {}
        self.namesakes: set[str] = set()  # names of two who were said not to be one
        for reply in replies:
            if reply.topic is not Topic.SAME_STUDENT or not reply.person or not reply.formerly:
                continue
            if reply.says == YES:
                self._pairs.append((reply.formerly, reply.person))
                self._by_line[reply.about[:2]] = reply.person
            elif same_name(reply.formerly.name, reply.person.name):
                self.namesakes.add(reply.person.name)

    def all_of(self, person: Person) -> list[Person]:
        """Return this person, and each other way in which they are known."""
        found = [person]
        for known in found:  # the list grows as it is read
            for pair in self._pairs:
                if any(_are_one(known, each) for each in pair):
                    found += [each for each in pair if each.id and each not in found]
        return found

    def of_line(self, assignment: str, id: str, person: Person) -> list[Person]:
        """Return the same for a student of one homework, whose `person` may be a blank."""
        return self.all_of(person if person.id else self._by_line.get((assignment, id), person))

    def latest_of(self, assignment: str, id: str, person: Person) -> Person:
        """Return the one way to show them, which is the same whichever of theirs is given."""
        known = self.of_line(assignment, id, person)
        later = [each for _, each in self._pairs if each in known]
        return min(later, key=repr, default=person)


def _are_one(one: Person, other: Person) -> bool:
    if not one.ids and not other.ids:
        return same_name(one.name, other.name)
    ours = {(id.kind, id.value.casefold()) for id in one.ids}
    return any((id.kind, id.value.casefold()) in ours for id in other.ids)
