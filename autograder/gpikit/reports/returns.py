"""Feedback in the form in which each system takes it back."""

import contextlib
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from ..common.errors import KitError, UnreadableError
from ..common.files import folder_name, zipped
from ..course.lesson import Cell, notebook_bytes
from ..ledger.grades import Grades
from ..ledger.ordering import latest
from ..ledger.standing import Standing
from ..lms import brightspace, canvas, moodle
from ..lms.people import Kind
from ..submissions.candidates import Fetch
from ..submissions.notebook import is_notebook, is_script, read_work
from ..submissions.written import FEEDBACK, heading_of
from .answers import stored_reading
from .feedback import Feedback

Files = dict[str, Callable[[], bytes]]  # made one at a time, as a class's may be large


@dataclass
class Returns:
    system: str
    zipped: Files = field(default_factory=dict)
    by_hand: Files = field(default_factory=dict)  # for those whom the system cannot reach
    withheld: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)  # their results do not have today's keys
    unfinished: int = 0
    unsure_of_groups: bool = False


def returns(grades: Grades, fetch: Fetch, public: bool) -> Returns:
    standings = [s for s in grades.standings if s.attempts or s.total is not None]
    systems = Counter(a.upload.system for s in standings for a in s.attempts if a.upload.system)
    found = Returns(max(systems, key=systems.__getitem__, default=""))
    if found.system == moodle.SYSTEM.name and not any(
        s.student.person.unnamed_as or s.student.rows for s in standings
    ):
        _require_people(standings)
        found.unsure_of_groups = True
    for standing in standings:
        if any(attempt.doubt for attempt in standing.attempts):
            found.withheld.append(standing.id)
            continue
        if standing.stale:
            found.stale.append(standing.id)
            continue
        found.unfinished += not public and not standing.is_final
        make = partial(_feedback, fetch, standing, public)
        if addressed := dict(_addressed(fetch, standing, found.system, make)):
            found.zipped |= addressed
        else:
            reachable = found.system in (canvas.SYSTEM.name, moodle.SYSTEM.name)
            name = folder_name(f"{standing.name} ({standing.id})" if standing.name else standing.id)
            (found.by_hand if reachable else found.zipped)[f"{name}.html"] = partial(_page, make)
    return found


def _require_people(standings: list[Standing]) -> None:
    """A group's number may be some participant's, who would get the group's feedback."""
    names = [standing.name for standing in standings if standing.name]
    if names and not any(re.fullmatch(r"\D+ \D+", name) for name in names):
        raise KitError(
            f"Is {names[0]} a student or a group? Moodle's grading worksheet says which: "
            "run `gpikit grade --roster WORKSHEET` first."
        )


def _feedback(fetch: Fetch, standing: Standing, public: bool, personal: bool = True) -> Feedback:
    return Feedback(standing, stored_reading(fetch, standing.verdict.answers), public, personal)


def _page(make: Callable[..., Feedback]) -> bytes:
    return make().page()


def _addressed(
    fetch: Fetch, standing: Standing, system: str, make: Callable[..., Feedback]
) -> Iterator[tuple[str, Callable[[], bytes]]]:
    if system == moodle.SYSTEM.name:
        for id in [id for id in standing.student.ids if id.kind is Kind.MOODLE][:1]:
            yield moodle.feedback_name(standing.name, id.value), partial(_page, make)
    # A file goes back to the upload that the system holds now, whichever attempt counts.
    own = [
        a
        for a in standing.attempts
        if a.upload.system == system and a.upload.names and not a.is_assigned
    ]
    if not own:
        return
    newest = standing.attempt if standing.attempt in latest(own) else latest(own)[0]
    assert newest
    names = sorted(newest.upload.names, key=lambda name: (not is_notebook(name), name))
    if system == brightspace.SYSTEM.name:
        yield brightspace.feedback_name(names[0]), partial(_page, make)
    elif system == canvas.SYSTEM.name:
        alone = len(newest.owners) == 1
        kinds = [name for name in names if re.search(r"(?i)\.(ipynb|zip|py|html)$", name)]
        for name in [name for name in map(canvas.feedback_name, kinds) if name][:1]:
            yield name, partial(_of_the_same_type, fetch, partial(make, alone), name)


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
