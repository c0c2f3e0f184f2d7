"""Canvas: the download of submissions, and the gradebook's export and import."""

import re
from collections import Counter
from collections.abc import Sequence

from ..common.tables import Row, Table, cell, key, number_in
from .people import Id, Kind, Person
from .system import (
    Column,
    Gradebook,
    Read,
    Sent,
    System,
    has_titles,
    id_columns,
    name_columns,
    people_in,
)

# An attachment's id has three digits or more, which tells it from a day in a file's name.
FILE = re.compile(
    r"(?:(?P<early>LATE_)?anon_(?P<anon>[A-Za-z0-9]+)|(?P<name>\w*?)(?P<late>_LATE|_late)?_(?P<id>\d+))"
    r"_(?:(?P<attachment>\d{3,30})_|(?=(?:text|link)\.html$))(?P<filename>.+)"
)
DATE = re.compile(r"20[2-9]\d[01]\d[0-3]\d")
IDS = {
    "id": Kind.CANVAS,
    "canvas user id": Kind.CANVAS,  # in the export of a set of groups, as are the last two
    "sis user id": Kind.NUMBER,
    "sis login id": Kind.LOGIN,
    "user id": Kind.NUMBER,
    "login id": Kind.LOGIN,
    "email": Kind.EMAIL,
}
IDENTITY = (
    *("student", "last name", "first name", "id", "sis user id", "sis login id"),
    *("integration id", "root account", "section"),
)
ASSIGNMENT = re.compile(r"(.*) \(\d+\)")


def download(names: Sequence[str], read: Read) -> dict[str, Sent]:
    matches = {name: match for name in names if (match := FILE.fullmatch(name))}
    attachments = [match["attachment"] for match in matches.values() if match["attachment"]]
    # math_301_2026_ann and hw_3_20260114_bob only look like Canvas's, whose ids never repeat.
    repeated = {number for number, count in Counter(attachments).items() if count > 1}
    if attachments and all(map(DATE.fullmatch, attachments)):
        return {}
    return {name: _sent(m) for name, m in matches.items() if m["attachment"] not in repeated}


def _sent(match: re.Match[str]) -> Sent:
    id = Id(Kind.CANVAS, match["id"]) if match["id"] else Id(Kind.ANONYMOUS, match["anon"])
    return Sent(
        (Person((id,), match["name"] or ""),),
        order=int(match["attachment"] or 0),
        late=bool(match["late"] or match["early"]),
        # Canvas adds -1, -2 to a name that a student has used before, in any assignment.
        filename=re.sub(r"-\d+(?=\.py$)", "", match["filename"]),
    )


def is_header(row: Row, below: list[Row]) -> bool:
    signs = ("sis login id", "sis user id")
    ours = any(has_titles(row, "id", sign) for sign in signs) or any(map(ASSIGNMENT.fullmatch, row))
    return (ours and has_titles(row, "id")) or has_titles(row, "canvas user id")


def _is_head(table: Table, row: Row) -> bool:
    """The rows of posting policies and of points, which have no id."""
    return not cell(row, table.column("id", "canvas user id")) and (
        "pointspossible" in map(key, row)
        or all(key(text).startswith(("manualposting", "muted")) for text in row if text.strip())
    )


def people(table: Table) -> dict[int, Person]:
    rows = [(number, row) for number, row in table.body() if not _is_head(table, row)]
    found = people_in(table, rows, id_columns(table, IDS), name_columns(table))
    return {n: p for n, p in found.items() if key(p.name) not in ("studenttest", "teststudent")}


def gradebook(table: Table) -> Gradebook:
    """Canvas takes every cell of an import for a change, so ours has no other assignment's."""
    heads = {number: row for number, row in table.body() if _is_head(table, row)}
    points = next((row for row in heads.values() if "pointspossible" in map(key, row)), [])
    titles = {at: ASSIGNMENT.fullmatch(title.strip()) for at, title in enumerate(table.header)}
    return Gradebook(
        [
            Column(at, match[1], number_in(cell(points, at)))
            for at, match in titles.items()
            if match
        ],
        [column for title in IDENTITY if (column := table.column(title)) is not None],
        list(heads),
    )


def feedback_name(downloaded: str) -> str:
    """Nothing, for a text entry: only an uploaded file can be answered."""
    if not (match := FILE.fullmatch(downloaded)) or not match["attachment"]:
        return ""
    # Canvas takes the first two pieces that are numbers for the ids.
    name = re.sub(r"[\d_]", "", match["name"] or "")
    who = f"anon_{match['anon']}" if match["anon"] else f"{name or 'student'}_{match['id']}"
    return f"{who}_{match['attachment']}_feedback.{downloaded.rpartition('.')[2].lower()}"


SYSTEM = System("Canvas", download, is_header, people, gradebook)
