"""What one homework's ledger says that the whole course goes by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..common.names import name_of
from ..ledger.elsewhere import ClassList, Identity
from ..ledger.folder import read_only
from ..ledger.lateness.clocks import COURSE
from ..ledger.storage.database import FORMAT, Ledger
from ..ledger.storage.facts import ColumnChoice, Drop, Ownership, Reply, Roster, Topic
from ..ledger.storage.log import Log
from ..lms.people import Person
from ..submissions.upload import Upload
from .overview import TOPIC, Overview, overview_in


@dataclass(frozen=True)
class Said:
    """A ledger of an earlier format says nothing until it has been opened once."""

    extent: str = ""  # of the ledger. It is empty if that has an earlier format.
    class_lists: Mapping[str, ClassList] = field(default_factory=dict)  # by a name for their rows
    identities: Sequence[Identity] = ()
    leavers: Sequence[Person] = ()
    replies: Sequence[Reply] = ()
    columns: Sequence[ColumnChoice] = ()
    columns_taken: Sequence[tuple[str, str]] = ()  # as in `ColumnChoice.taken_from`
    overview_note: str = ""

    @property
    def overview(self) -> Overview | None:
        """Return the overview that the ledger has noted, which may be out of date."""
        return overview_in(self.overview_note)


def said_in(folder: Path, assignment: str) -> Said:
    """Return what the ledger in this folder says. Nothing there is changed."""
    with read_only(folder) as ledger:
        if ledger is None or ledger.format != FORMAT:
            return Said()
        log = ledger.log_of(Roster, Ownership, Drop, Reply, ColumnChoice)
        taken: list[tuple[str, str]] = []
        for choice in log.facts(ColumnChoice):
            taken += choice.taken_from
        drops = [drop for drop in log.facts(Drop) if drop.from_the_course]
        return Said(
            extent=ledger.extent,
            class_lists=class_lists_in(log),
            identities=_identities(ledger, log, assignment),
            leavers=[drop.person for drop in drops if drop.person],
            replies=[reply for reply in log.decisions(Reply) if _is_for_the_course(reply)],
            columns=log.decisions(ColumnChoice),
            columns_taken=taken,
            overview_note=ledger.note(TOPIC),
        )


_class_lists: dict[str, tuple[str, ClassList]] = {}  # by the roster's id, which names its rows


def class_lists_in(log: Log) -> dict[str, ClassList]:
    """Return the rosters as class lists. Worksheets of one class all give the same one."""
    found = {}
    for roster in log.facts(Roster):
        if roster.id not in _class_lists:
            _class_lists[roster.id] = _class_list_of(roster)
        name, people = _class_lists[roster.id]
        if people:
            found[name] = people
    return found


def _class_list_of(roster: Roster) -> tuple[str, ClassList]:
    people = [person.in_the_course for person in roster.people]
    with_ids = sorted((person for person in people if person.ids), key=lambda person: person.ids)
    return name_of([(person.ids, person.name) for person in with_ids]), tuple(with_ids)


def _identities(ledger: Ledger, log: Log, assignment: str) -> list[Identity]:
    """Return who was said to be behind each attempt that has one sender and one owner."""
    ownerships = log.decisions(Ownership)
    senders = {}
    for upload in ledger.uploads_of([ownership.attempt for ownership in ownerships]):
        if len(upload.senders) == 1 and not upload.senders[0].place:
            senders[upload.id] = upload.senders[0].in_the_course
    identities = []
    for ownership in sorted(ownerships, key=lambda ownership: ownership.id):
        sender = senders.get(ownership.attempt)
        if sender and sender.id and len(ownership.owners) == 1 and not ownership.new:
            identities.append(Identity(sender, ownership.owners[0].in_the_course, assignment))
    return identities


def _is_for_the_course(reply: Reply) -> bool:
    is_the_courses_zone = (reply.topic, reply.about) == (Topic.ZONE, (COURSE,))
    names_a_student = reply.topic is Topic.SAME_STUDENT and reply.person is not None
    return is_the_courses_zone or names_a_student or reply.topic in (Topic.DEDUCTS, Topic.TRIAL)


def attempts_in(folder: Path) -> set[str]:
    """Return the ids of the attempts that a folder's ledger holds."""
    with read_only(folder) as ledger:
        if ledger is None or ledger.format != FORMAT:
            return set()
        return {upload.id for upload in ledger.log_of(Upload).facts(Upload)}
