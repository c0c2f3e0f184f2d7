"""Feedback in the form in which each system takes it back."""

import contextlib
import io
import zipfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from ...common.errors import UnreadableError
from ...common.files import folder_name
from ...common.pages import mathjax_bytes
from ...common.zips import add_file
from ...ledger.flags.kinds import FlagKind
from ...ledger.grades import Grades
from ...ledger.standing import Standing
from ...lms.system import System
from ...lms.systems import system_named
from ...submissions.candidates import Fetch
from ...submissions.notebook import Work, is_notebook, is_script, read_work
from ..notebooks.answers import stored_reading
from ..notebooks.pictures import embedding
from ..statement import shared_penalty
from .addresses import Address, addresses
from .annotated import annotated_notebook, annotated_script
from .page import Feedback

WHOSE_WORK = (FlagKind.GROUP_IN_DOUBT, FlagKind.NO_OFFSET, FlagKind.RIVAL_GROUPS)
Files = dict[str, Callable[[], bytes]]  # made one at a time, as a class's may be large


@dataclass
class Returns:
    """A class's feedback, sorted by the way in which it reaches each student."""

    system: System
    zipped: Files = field(default_factory=dict)
    by_hand: Files = field(default_factory=dict)  # for those whom the system cannot reach
    withheld: list[str] = field(default_factory=list)  # it is in doubt whose their work is
    stale: list[str] = field(default_factory=list)  # their results do not have today's keys
    unfinished: int = 0  # totals that are not final


def returns(grades: Grades, fetch: Fetch, public: bool) -> Returns:
    """Return each student's feedback, under the name by which it will reach them alone."""
    standings = list(filter(_has_feedback, grades.standings))
    found = Returns(system_named(_commonest_system(standings)))
    waiting = []
    for standing in standings:
        is_in_doubt = any(flag.kind in WHOSE_WORK for flag in standing.holds)
        if is_in_doubt or any(attempt.doubt for attempt in standing.attempts):
            found.withheld.append(standing.id)
        elif standing.stale:
            found.stale.append(standing.id)
        else:
            waiting.append(standing)
            if not public and not standing.is_final:
                found.unfinished += 1

    writer = _Writer(fetch, public)
    reached = _address_all(addresses(grades, found.system), set(waiting), found, writer)
    files = found.by_hand if found.system.returning else found.zipped
    for standing in waiting:
        if standing not in reached:
            files[_free_name(standing, files)] = partial(writer.page, standing)
    return found


@dataclass
class _Writer:
    """Makes the files of feedback, each when it is asked for."""

    fetch: Fetch
    public: bool

    def page(self, standing: Standing, personal: bool = True) -> bytes:
        """Return a page that is whole by itself."""
        return self._feedback(standing, personal).page(embedding(self.fetch))

    def of_the_same_type(self, name: str, standing: Standing, personal: bool) -> bytes:
        """Return a file of the type that `name` shows."""
        if is_notebook(name):
            feedback = self._feedback(standing, personal)
            return annotated_notebook(_graded_work(self.fetch, standing), feedback)
        if is_script(name):
            feedback = self._feedback(standing, personal)
            return annotated_script(_graded_work(self.fetch, standing), feedback)
        page = self.page(standing, personal)
        if name.endswith(".zip"):
            return _zip_of(page)
        return page

    def _feedback(self, standing: Standing, personal: bool) -> Feedback:
        reading = stored_reading(self.fetch, standing.verdict.answers)
        return Feedback(standing, reading, public=self.public, personal=personal)


def _zip_of(page: bytes) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        add_file(archive, "feedback.html", page, common=mathjax_bytes())
    return buffer.getvalue()


def _has_feedback(standing: Standing) -> bool:
    return bool(standing.attempts) or standing.total is not None


def _commonest_system(standings: list[Standing]) -> str:
    """Return the system that most attempts came from. In a tie, the alphabet decides."""
    counts = Counter[str]()
    for standing in standings:
        for attempt in standing.attempts:
            if attempt.upload.system:
                counts[attempt.upload.system] += 1
    return max(sorted(counts), key=lambda system: counts[system], default="")


def _address_all(
    all_addresses: list[Address], waiting: set[Standing], found: Returns, writer: _Writer
) -> set[Standing]:
    """Add a file for each address that can take one, and return who needs no other."""
    reached = set()
    counts = Counter(address.name.casefold() for address in all_addresses)
    for address in all_addresses:
        # All who read it must own the work that it is about.
        readers = [reader for reader in address.readers if reader in waiting]
        fitting = [reader for reader in readers if _may_all_read(address, reader)]
        is_ambiguous = counts[address.name.casefold()] > 1
        if not fitting or is_ambiguous:
            continue
        first = fitting[0]
        is_personal = len(address.readers) == 1
        if found.system.returning and found.system.returning.keeps_the_students_name:
            make = partial(writer.of_the_same_type, address.name, first, is_personal)
        else:
            make = partial(writer.page, first, is_personal)
        found.zipped[address.name] = make
        for standing in fitting:
            has_more_to_hear = (
                _has_own_lines(standing, first) and not is_personal and not writer.public
            )
            if standing.attempt is first.attempt and not has_more_to_hear:
                if not _may_have_replaced_it(standing, found.system):
                    reached.add(standing)
    return reached


def _may_have_replaced_it(standing: Standing, system: System) -> bool:
    """Return whether the system may hold a newer upload than that which the address names.

    It would then drop the file.
    """
    attempt = standing.attempt
    if not attempt or not system.returning or not system.returning.keeps_the_students_name:
        return False
    return attempt.system is system and not attempt.order_is_believed


def _has_own_lines(standing: Standing, first: Standing) -> bool:
    """Return whether they have more to read than a page for the whole group of `first` says."""
    if standing.homework.quiz.points or standing.spending.spent:
        return True
    return standing.extras != shared_penalty(first)


def _may_all_read(address: Address, standing: Standing) -> bool:
    """Return whether this student's feedback may go to everyone who reads this address."""
    attempt = standing.attempt
    if attempt is None:
        return len(address.readers) == 1 and not address.may_have_more_readers
    if address.may_have_more_readers and (not attempt.upload.system or attempt.is_assigned):
        return False
    return all(reader.student in attempt.owners for reader in address.readers)


def _free_name(standing: Standing, files: Files) -> str:
    """Return a name that no other file has, even where the case of letters does not count."""
    stem = folder_name(f"{standing.name} ({standing.id})" if standing.name else standing.id)
    taken = {name.casefold() for name in files}
    name = f"{stem}.html"
    number = 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem}-{number}.html"
    return name


def _graded_work(fetch: Fetch, standing: Standing) -> Work:
    """Return the work that was graded, or an empty one if it cannot be read."""
    if not standing.attempt:
        return Work([])
    for file in standing.attempt.upload.files:
        if file.path == standing.verdict.source:
            with contextlib.suppress(UnreadableError):
                return read_work(file.path, fetch(file.digest))
    return Work([])
