"""Looking up what people have replied, and making the fact for a new reply."""

from collections import defaultdict
from collections.abc import Sequence

from ...lms.people import Person
from .facts import Reply, Topic, named
from .log import Log

YES, NO = "yes", "no"


class Replies:
    """These are the replies that are in force."""

    def __init__(self, log: Log, from_elsewhere: Sequence[Reply] = ()) -> None:
        """A reply that was given in another homework counts where this one has none."""
        self._standing: dict[tuple[Topic, tuple[str, ...]], list[Reply]] = defaultdict(list)
        for reply in log.decisions(Reply):
            self._standing[reply.topic, reply.about].append(reply)
        answered_here = set(self._standing)
        for reply in from_elsewhere:
            if (reply.topic, reply.about) not in answered_here:
                self._standing[reply.topic, reply.about].append(reply)

    def to(self, topic: Topic, *about: str) -> Reply | None:
        """Return the reply. If copies of the ledger differ, the question is open again."""
        replies = self._standing.get((topic, about), [])
        if len({(reply.says, reply.person) for reply in replies}) != 1:
            return None
        return replies[0]

    def said(self, topic: Topic, *about: str) -> str:
        """Return what the reply says, or nothing if there is none."""
        reply = self.to(topic, *about)
        return reply.says if reply else ""

    def on(self, topic: Topic) -> list[Reply]:
        """Return the reply to each question of a topic."""
        found = []
        for its_topic, about in self._standing:
            reply = self.to(topic, *about) if its_topic is topic else None
            if reply:
                found.append(reply)
        return found

    def new(self, topic: Topic, *about: str, says: str, person: Person | None = None) -> Reply:
        """Return the fact for a reply, which replaces all earlier ones to the same question."""
        earlier = tuple(sorted(reply.id for reply in self._standing.get((topic, about), [])))
        return named(Reply(topic=topic, about=about, says=says, person=person, replaces=earlier))
