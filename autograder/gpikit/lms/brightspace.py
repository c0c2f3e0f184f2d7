"""Brightspace: the download of an assignment, and the export of grades."""

import re
from collections.abc import Sequence

from ..common.tables import Row, Table, number_in
from .dates import moment_in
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

# Names and files can hold " - " too, so the time is known by its year.
FILE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) - (?P<time>(?:(?! - ).)*\b20\d\d\b(?:(?! - ).)*)"
    r"(?: - (?P<filename>.+))?"
)
COLUMN = re.compile(r"(.*) Points Grade(?: <.*?(?:MaxPoints:([\d.,]*\d).*)?>)?")
IDS = {"orgdefinedid": Kind.NUMBER, "username": Kind.LOGIN, "email": Kind.EMAIL}
END = "End-of-Line Indicator"


def download(names: Sequence[str], read: Read) -> dict[str, Sent | None]:
    found: dict[str, Sent | None] = {}
    for name in names:
        if match := FILE.fullmatch(name):
            # Uploads whose times cannot be read are one attempt, of which the best file counts.
            time = moment_in(match["time"])
            sender = Person((Id(Kind.BRIGHTSPACE, match["id"]),), match["name"])
            order = int(re.sub(r"\D", "", time) or 0)
            found[name] = Sent((sender,), time, order, time, filename=match["filename"] or "")
    return found | {"index.html": None} if found else {}


def is_header(row: Row, below: list[Row]) -> bool:
    return has_titles(row, END) or has_titles(row, "orgdefinedid")


def people(table: Table) -> dict[int, Person]:
    return people_in(
        table, table.body(), id_columns(table, IDS) or {0: Kind.NUMBER}, name_columns(table)
    )


def gradebook(table: Table) -> Gradebook:
    titles = {at: COLUMN.fullmatch(title.strip()) for at, title in enumerate(table.header)}
    kept = (table.column(title) for title in ("orgdefinedid", "username", END))
    return Gradebook(
        [Column(at, m[1], number_in(m[2] or "")) for at, m in titles.items() if m],
        [column for column in kept if column is not None],
    )


def feedback_name(downloaded: str) -> str:
    match = FILE.fullmatch(downloaded)
    return f"{downloaded[: match.end('time')] if match else downloaded} - feedback.html"


SYSTEM = System("Brightspace", download, is_header, people, gradebook)
