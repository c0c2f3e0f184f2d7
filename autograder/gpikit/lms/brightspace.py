"""Brightspace: the download of an assignment, and the export of grades."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..common.tables import Row, Table, cell
from .dates import moment_in
from .people import Id, IdKind, Person
from .system import (
    Column,
    Gradebook,
    Listing,
    Returning,
    Sent,
    System,
    columns_titled,
    has_titles,
    id_columns,
    name_columns,
    order_of,
    people_in,
)

START = re.compile(r"(?P<id>\d+)-\d+ - ")  # Brightspace's ids of the student and the assignment
HYPHEN = re.compile(r" ?- |\Z")  # ends a part. Some sites have no space before the date's.
YEAR = re.compile(r"20\d\d")
STUDENT_NUMBER = re.compile(r"[A-Za-z]{0,3}-?\d[\w.-]*")  # N0123456, but not Team1
COLUMN = re.compile(r"(.*) Points Grade(?: <.*?(?:MaxPoints:([\d.,]*\d).*)?>)?")
TRANSLATED_COLUMN = re.compile(r"(.*) <[^:>]*: ?([\d.,]*\d).*>")  # the maximum comes first
IDS = {"orgdefinedid": IdKind.NUMBER, "username": IdKind.LOGIN, "email": IdKind.EMAIL}
END = "End-of-Line Indicator"


class _Name(NamedTuple):
    """The parts of a name such as `1-2 - N0123456 - Jo Doe- Oct 5, 2026 914 PM - hw.ipynb`."""

    sender: Person
    time: str
    written: int  # how many characters Brightspace wrote
    filename: str  # empty for a folder


def _read_name(name: str) -> _Name | None:
    """Return the parts of a file's or a folder's name, if Brightspace made it.

    People's names can hold hyphens too, so the time is the first part that looks like one. All
    that follows it is the student's choice, and is not looked at.
    """
    start = START.match(name)
    if not start:
        return None
    hyphens = HYPHEN.finditer(name, start.end())
    for before, after in itertools.pairwise(hyphens):
        part = name[before.end() : after.start()]
        if _looks_like_a_time(part):
            sender = _sender(start["id"], who=name[start.end() : before.start()])
            return _Name(sender, time=part, written=after.start(), filename=name[after.end() :])
    return None


def _looks_like_a_time(part: str) -> bool:
    """Return whether this has a year and other numbers, which a name like "Class 2026" has not."""
    numbers = re.findall(r"\d+", part)
    return len(numbers) > 1 and any(YEAR.fullmatch(number) for number in numbers)


def _sender(brightspace_id: str, who: str) -> Person:
    """Return the sender. `who` is their name, which some sites put the student number before."""
    own_id = Id(IdKind.BRIGHTSPACE, brightspace_id)  # comes first, as attempts are named by it
    number, _, name = who.partition(" - ")
    if name and STUDENT_NUMBER.fullmatch(number):
        return Person((own_id, Id(IdKind.NUMBER, number)), name)
    return Person((own_id,), who)


def download(listing: Listing) -> dict[str, Sent | None]:
    """Return what the names in a download of Brightspace's say."""
    found: dict[str, Sent | None] = {}
    for name in listing.names:
        parts = _read_name(name)
        if not parts:
            continue
        # Uploads whose times cannot be read are one attempt, of which the best file counts.
        time = moment_in(parts.time)
        found[name] = Sent(
            senders=(parts.sender,),
            written=parts.written,
            attempt=time,
            order=order_of(time),
            time=time,
            filename=parts.filename,
        )
    if found:
        found["index.html"] = None
    return found


def is_header(row: Row, below: list[Row]) -> bool:
    """Return whether this is the header of an export. In any language, its rows end in "#"."""
    if has_titles(row, END) or has_titles(row, "orgdefinedid"):
        return True
    if not below or len(row) <= 2 or row[-1].strip() in ("", "#"):
        return False
    last = len(row) - 1
    return all(each[last:] == ["#"] for each in below)


def _hashed(table: Table) -> list[int]:
    """Return the columns of ids, which an export writes with a "#" before them."""
    rows = [row for _, row in table.body()]
    if not rows:
        return []
    columns = []
    for at in range(len(table.header) - 1):
        if all(cell(row, at).startswith("#") for row in rows):
            columns.append(at)
    return columns


def people(table: Table) -> dict[int, Person]:
    """Return the students of an export, by row number."""
    ids = id_columns(table, IDS)
    names = name_columns(table)
    hashed = _hashed(table) or [0]
    if not any(at in ids for at in hashed):  # the titles are translated
        kinds = [IdKind.NUMBER, IdKind.LOGIN] if len(hashed) > 1 else [IdKind.PLAIN]
        ids = dict(zip(hashed, kinds, strict=False)) | ids
    if not names and not has_titles(table.header, END):
        # The last name and the first follow the ids.
        following = range(hashed[-1] + 1, min(hashed[-1] + 3, len(table.header) - 1))
        names = [at for at in following if "<" not in table.header[at] and at not in ids]
        names.reverse()
    return people_in(table, table.body(), ids, names)


def gradebook(table: Table) -> Gradebook:
    """Return where an export takes its marks. Its names and addresses must be left out."""
    columns = []
    for at, title in enumerate(table.header):
        match = COLUMN.fullmatch(title.strip()) or TRANSLATED_COLUMN.fullmatch(title.strip())
        if match:
            columns.append(Column(at, title=match[1], out_of=match[2] or ""))
    kept = columns_titled(table, ("orgdefinedid", "username", END))
    if not has_titles(table.header, END) and _hashed(table):
        kept += [*_hashed(table), len(table.header) - 1]
    return Gradebook(columns, identity=kept)


def feedback_name(downloaded: str) -> str:
    """Return the name under which Brightspace takes the feedback on this file or folder."""
    parts = _read_name(downloaded)
    systems_part = downloaded[: parts.written] if parts else downloaded
    return f"{systems_part} - feedback.html"


def _feedback_name_for(sender: Person, downloaded: Sequence[str]) -> str:
    return feedback_name(downloaded[0])


SYSTEM = System(
    "Brightspace",
    download,
    is_header,
    people,
    gradebook,
    returning=Returning(_feedback_name_for, "Add Feedback Files"),
)
