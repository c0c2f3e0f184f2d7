"""Feedback in the form in which each system takes it back."""

import contextlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from ..common.errors import UnreadableError
from ..common.files import folder_name, zipped
from ..ledger.grades import Grades
from ..ledger.standing import Standing
from ..lms import brightspace, canvas, moodle
from ..submissions.candidates import Fetch
from ..submissions.notebook import Work, is_notebook, is_script, read_work
from .addresses import Address, addresses
from .annotated import annotated_notebook, annotated_script
from .answers import stored_reading
from .feedback import Feedback
from .pictures import embedding

TAKE_FEEDBACK = (canvas.SYSTEM.name, moodle.SYSTEM.name, brightspace.SYSTEM.name)
Files = dict[str, Callable[[], bytes]]  # made one at a time, as a class's may be large


@dataclass
class Returns:
    system: str
    zipped: Files = field(default_factory=dict)
    by_hand: Files = field(default_factory=dict)  # for those whom the system cannot reach
    withheld: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)  # their results do not have today's keys
    unfinished: int = 0


def returns(grades: Grades, fetch: Fetch, public: bool) -> Returns:
    """Return each student's feedback, under the name by which it will reach them alone."""
    standings = [s for s in grades.standings if s.attempts or s.total is not None]
    systems = Counter(a.upload.system for s in standings for a in s.attempts if a.upload.system)
    found = Returns(max(sorted(systems), key=systems.__getitem__, default=""))
    waiting = []
    for standing in standings:
        if any(attempt.doubt for attempt in standing.attempts):
            found.withheld.append(standing.id)
        elif standing.stale:
            found.stale.append(standing.id)
        else:
            waiting.append(standing)
            found.unfinished += not public and not standing.is_final
    reached = _address_all(addresses(grades, found.system), set(waiting), found, fetch, public)
    files = found.by_hand if found.system in TAKE_FEEDBACK else found.zipped
    for standing in waiting:
        if standing not in reached:
            make = partial(_feedback, fetch, standing, public)
            files[_free_name(standing, files)] = partial(_page, fetch, make)
    return found


def _address_all(
    all_addresses: list[Address], waiting: set[Standing], found: Returns, fetch: Fetch, public: bool
) -> set[Standing]:
    """Add a file for each address that can take one, and return whom those tell everything."""
    reached = set()
    counts = Counter(address.name.casefold() for address in all_addresses)
    for address in all_addresses:
        # All who read it must own the work that it is about.
        fitting = [s for s in address.readers if s in waiting and _may_all_read(address, s)]
        if not fitting or counts[address.name.casefold()] > 1:
            continue
        first, is_personal = fitting[0], len(address.readers) == 1
        make = partial(_feedback, fetch, first, public, is_personal)
        if found.system == canvas.SYSTEM.name:
            found.zipped[address.name] = partial(_of_the_same_type, fetch, make, address.name)
        else:
            found.zipped[address.name] = partial(_page, fetch, make)
        for standing in fitting:
            has_own_lines = standing.extras != first.penalty or standing.homework.quiz.points > 0
            has_more_to_hear = has_own_lines and not is_personal and not public
            if standing.attempt is first.attempt and not has_more_to_hear:
                reached.add(standing)
    return reached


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
    name, number = f"{stem}.html", 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem}-{number}.html"
    return name


def _feedback(fetch: Fetch, standing: Standing, public: bool, personal: bool = True) -> Feedback:
    return Feedback(standing, stored_reading(fetch, standing.verdict.answers), public, personal)


def _page(fetch: Fetch, make: Callable[[], Feedback]) -> bytes:
    return make().page(embedding(fetch))


def _of_the_same_type(fetch: Fetch, make: Callable[[], Feedback], name: str) -> bytes:
    """Canvas shows the file under the name of the student's own."""
    feedback = make()
    if is_notebook(name):
        return annotated_notebook(_graded_work(fetch, feedback.standing), feedback)
    if is_script(name):
        return annotated_script(_graded_work(fetch, feedback.standing), feedback)
    page = feedback.page(embedding(fetch))
    return zipped({"feedback.html": page}) if name.endswith(".zip") else page


def _graded_work(fetch: Fetch, standing: Standing) -> Work:
    for file in standing.attempt.upload.files if standing.attempt else ():
        if file.path == standing.verdict.source:
            with contextlib.suppress(UnreadableError):
                return read_work(file.path, fetch(file.digest))
    return Work([])
