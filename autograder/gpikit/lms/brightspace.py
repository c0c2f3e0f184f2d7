"""Brightspace: the download of an assignment, and the export of grades."""

import re
from collections.abc import Sequence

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

# Names and files can hold " - " too, so the time is known by its year.
FILE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) - (?P<time>(?:(?! - ).)*\b20\d\d\b(?:(?! - ).)*)"
    r"(?: - (?P<filename>.+))?"
)
COLUMN = re.compile(r"(.*) Points Grade(?: <.*?(?:MaxPoints:([\d.,]*\d).*)?>)?")
TRANSLATED_COLUMN = re.compile(r"(.*) <[^:>]*: ?([\d.,]*\d).*>")  # the maximum comes first
IDS = {"orgdefinedid": IdKind.NUMBER, "username": IdKind.LOGIN, "email": IdKind.EMAIL}
END = "End-of-Line Indicator"


def download(listing: Listing) -> dict[str, Sent | None]:
    """Return what the names in a download of Brightspace's say."""
    found: dict[str, Sent | None] = {}
    for name, match in listing.matching(FILE).items():
        # Uploads whose times cannot be read are one attempt, of which the best file counts.
        time = moment_in(match["time"])
        found[name] = Sent(
            senders=(Person((Id(IdKind.BRIGHTSPACE, match["id"]),), match["name"]),),
            written=match.end("time"),
            attempt=time,
            order=order_of(time),
            time=time,
            filename=match["filename"] or "",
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
    match = FILE.fullmatch(downloaded)
    systems_part = downloaded[: match.end("time")] if match else downloaded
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
