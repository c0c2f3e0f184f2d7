"""Feedback in the form in which each system takes it back."""

import contextlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from ..common.errors import UnreadableError
from ..common.files import folder_name, zipped
from ..course.lesson import Cell, notebook_bytes
from ..ledger.grades import Grades
from ..ledger.standing import Standing
from ..lms import brightspace, canvas, moodle
from ..submissions.candidates import Fetch
from ..submissions.notebook import is_notebook, is_script, read_work
from ..submissions.written import FEEDBACK, heading_of
from .addresses import Address, addresses
from .answers import stored_reading
from .feedback import Feedback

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
            files[_free_name(standing, files)] = partial(_page, make)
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
            found.zipped[address.name] = partial(_page, make)
        for standing in fitting:
            has_more_to_hear = standing.extras != first.penalty and not is_personal and not public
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


def _page(make: Callable[[], Feedback]) -> bytes:
    return make().page()


def _of_the_same_type(fetch: Fetch, make: Callable[[], Feedback], name: str) -> bytes:
    """Canvas shows the file under the name of the student's own."""
    feedback = make()
    if is_notebook(name):
        return _notebook(fetch, feedback)
    if is_script(name):
        text = "\n\n".join(map(feedback.markdown, [None, *feedback.sections]))
        code = [listing.source for listing in feedback.reading.code if not listing.file]
        return "\n".join(
            [*(f"# {line}".rstrip() for line in text.splitlines()), "", *code]
        ).encode()
    return zipped({"feedback.html": feedback.page()}) if name.endswith(".zip") else feedback.page()


def _notebook(fetch: Fetch, feedback: Feedback) -> bytes:
    """The student's own, with the feedback on each question at the end of its section."""
    standing, cells = feedback.standing, list[Cell]()
    for file in standing.attempt.upload.files if standing.attempt else ():
        if file.path == standing.verdict.source:
            with contextlib.suppress(UnreadableError):
                cells = read_work(file.path, fetch(file.digest)).cells

    def note(text: str) -> Cell:
        return {"cell_type": "markdown", "source": f"{FEEDBACK}\n{text}"}

    waiting = {
        section.question.id: note(feedback.markdown(section)) for section in feedback.sections
    }
    heading, merged, current = heading_of(standing.homework), list[Cell](), ""
    for cell in cells:
        if cell.get("cell_type") == "markdown" and (match := heading.match(cell["source"])):
            merged += [waiting.pop(current)] if current in waiting else []
            current = match[1]
        if not cell["source"].startswith(FEEDBACK):
            merged.append(cell)
    merged += [waiting.pop(current)] if current in waiting else []
    # Questions without a heading go last, so that cell numbers in the feedback stay near the truth.
    whole = [note(feedback.markdown()), *merged, *waiting.values()]
    return notebook_bytes([_valid(cell, number) for number, cell in enumerate(whole)])


def _valid(cell: Cell, number: int) -> Cell:
    """In the current format, whichever it came in."""
    kind = cell.get("cell_type") if cell.get("cell_type") in ("code", "raw") else "markdown"
    valid = {"cell_type": kind, "id": f"cell-{number}", "metadata": {}, "source": cell["source"]}
    if kind == "code":
        outputs = cell.get("outputs") if "execution_count" in cell else None
        valid |= {"execution_count": None, "outputs": outputs if isinstance(outputs, list) else []}
    elif isinstance(cell.get("attachments"), dict):
        valid["attachments"] = cell["attachments"]
    return valid
