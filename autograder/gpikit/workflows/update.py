"""The first two of the three stages of a command on a grades folder: take in, and replay.

The third is in `writing`. Taking in is the only stage that adds to the ledger, and replaying reads
the ledger, the settings and what the other homeworks say, and nothing else.
"""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..common.errors import KitError
from ..course.builds.records import builds_in
from ..ledger.attempts.keys import keys_in_force
from ..ledger.folder import copies_beside, opened, other_copy
from ..ledger.grades import Grades
from ..ledger.replay import replay
from ..ledger.shown import ShownClass, last_shown, shown_of
from ..ledger.storage.database import Ledger
from ..ledger.storage.facts import Fact, evidence_in
from ..ledger.storage.log import Log
from ..term import sources
from ..term.overview import Line, Sources
from ..term.said import class_lists_in
from ..term.term import Term
from .keys import homework_for, unpack_keys
from .summary import Place, Summary

BACKUPS = "format-*/*.sqlite"  # of a ledger as it was before it was converted


class Update:
    """This is one command's hold on a grades folder, with what it has to tell so far."""

    def __init__(self, place: Place, ledger: Ledger) -> None:
        self.place = place
        self.ledger = ledger
        self.summary = Summary(place)
        self.released = builds_in(place.homework.release)
        self._term = Term(place.homework.folder)
        self._elsewhere = self._term.elsewhere_for(place.homework.name)
        self._settings = sources.of_settings(
            place.homework.folder, place.homework.name, self._term.settings
        )
        self._homework = place.homework  # the last that was loaded, which is slow to load again
        self._replayed: Grades | None = None
        self._copies_beside = dict(self._read_copies_beside())
        self.take_in_keys()
        self.shown_before: ShownClass = last_shown(ledger) or shown_of(self.replay())

    def take_in_keys(self) -> None:
        """Bring the files of the build in force under release/, if only the ledger has them."""
        build = keys_in_force(self.ledger.log, self.released).build
        if build:
            unpack_keys(build, self._homework, self.ledger)

    def record(self, command: str, facts: Sequence[Fact]) -> None:
        """Store these facts as one step."""
        with self.ledger.transaction():
            self.ledger.record(command, facts)

    def replay(self) -> Grades:
        """Return the class as it stands. The work is done again only if there are new facts."""
        if self._replayed is None or self._replayed.log is not self.ledger.log:
            self._replayed = self._replay(self.ledger.log)
        return self._replayed

    def supposing(self, facts: Sequence[Fact]) -> Grades:
        """Return the class as it would stand with these facts too."""
        return self._replay(self.ledger.log.supposing(facts))

    def _replay(self, log: Log) -> Grades:
        keys = keys_in_force(log, self.released)
        if keys.build:
            self._homework = homework_for(keys.build, self._homework)
        unmerged = []
        for path, theirs in self._copies_beside.items():
            if theirs is None or not theirs <= _knowledge(log):
                unmerged.append(path)
        return replay(log, self._homework, keys, unmerged, self._elsewhere)

    def sources_of(self, lines: Sequence[Line], own_sheet: bytes | None) -> Sources:
        """Return names for all that the last replay was made from."""
        homework = self.place.homework
        class_lists = self._term.class_lists(but=homework.name) | class_lists_in(self.ledger.log)
        extent = self.ledger.extent
        return Sources(
            own=sources.of_own(self._settings, homework.release, self.place.out, extent, own_sheet),
            students=sources.of_students(class_lists, self._elsewhere),
            days=sources.of_days(self._elsewhere.earlier, lines),
        )

    def _read_copies_beside(self) -> Iterator[tuple[Path, set[str] | None]]:
        """Yield what each other ledger in the folder knows, or None if it cannot be read."""
        for path in copies_beside(self.place.out):
            try:
                with other_copy(path, self._homework) as other:
                    yield path, _knowledge(other.log)
            except KitError:
                yield path, None


def _knowledge(log: Log) -> set[str]:
    """Return a name for each fact and each undo that a command has put into a log."""
    known: set[str] = set()
    for step in log.steps:
        if step.command:
            known.update(map(evidence_in, step.facts))
        if step.undoes:
            known.add(step.id)
    return known


@contextlib.contextmanager
def held(place: Place, create: bool = False) -> Iterator[Update]:
    """Yield the hold on a grades folder, which no other command can have meanwhile."""
    backups = set(place.out.glob(BACKUPS))
    with opened(place.out, place.homework, create) as ledger:
        update = Update(place, ledger)
        update.summary.old_ledgers = sorted(set(place.out.glob(BACKUPS)) - backups)
        yield update
