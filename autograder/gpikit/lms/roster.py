"""A class list: Canvas's or Moodle's export, or any table with an id or an email column."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ..common.errors import KitError
from ..common.tables import Row, Table, cell, id_in, key, read_table

# In order of preference. Canvas's own ID comes first, as it is the one in its downloads' names.
IDS = (
    *("id", "student id", "sid", "student number", "id number", "user id", "sis user id"),
    *("sis login id", "login id", "netid", "username", "login", "email", "email address", "mail"),
)
NAMES = ("name", "full name", "student", "student name")
PARTICIPANT = re.compile(r"[^\W\d][^\d@]{5,30}?\s?(\d+)")  # "Participant 4001", in any language
MAX_ID = 100


class Person(NamedTuple):
    id: str
    name: str = ""
    aliases: tuple[str, ...] = ()


def is_worksheet(row: Row, below: list[Row]) -> bool:
    """Moodle translates its titles, so its worksheet is known by what the first column holds."""
    firsts = [r[0].strip() for r in below if any(r)]
    titled = sum(bool(title.strip()) for title in row) >= 5 and not PARTICIPANT.fullmatch(
        row[0].strip()
    )
    matching = sum(bool(PARTICIPANT.fullmatch(first)) for first in firsts)
    foreign = titled and key(row[0]) not in map(key, NAMES) and 2 * matching > len(firsts)
    stamped = any(re.search(r"\d[.,]\d\d$", c) for r in below for c in r)  # the maximum grade
    return bool(row) and ("identifier" in map(key, row) or (foreign and stamped))


def is_header(row: Row, below: list[Row]) -> bool:
    return bool({key(title) for title in row} & set(map(key, IDS))) or is_worksheet(row, below)


def read_class_table(path: Path) -> Table:
    return read_table(path, is_header, "an id or an email column")


def is_moodle(table: Table) -> bool:
    return is_worksheet(table.header, [row for _, row in table.body()][:8])


def people(table: Table) -> dict[int, Person]:
    """By row number."""
    rows = [(number, row) for number, row in table.body() if not _is_canvas_extra(table, row)]
    columns = [column for title in IDS if (column := table.column(title)) is not None]
    columns = [column for column in columns if any(cell(row, column) for _, row in rows)]
    moodle, first = is_moodle(table), table.column("identifier") or 0
    if not rows or not (columns or moodle):
        raise KitError(f"{table.path} lists no students.")
    found: dict[int, Person] = {}
    first_seen: dict[str, int] = {}
    for number, row in rows:
        ids = [id_in(cell(row, column)) for column in columns]
        if moodle:
            match = PARTICIPANT.fullmatch(cell(row, first))
            ids = [
                match[1] if match else cell(row, first),
                *ids,
                *(c.strip() for c in row[:5] if "@" in c),
            ]
        id, title = ids[0], table.header[first if moodle else columns[0]].strip()
        if not id:
            raise table.complaint(
                number, f'the column "{title}" is empty. Fill it in, or delete the row.'
            )
        if len(id) > MAX_ID or not id.isprintable():
            raise table.complaint(
                number, f"the id is over {MAX_ID} characters, or not one line of text."
            )
        if re.fullmatch(r"\d[.,]\d+E\+\d+", id):
            raise table.complaint(
                number, f"a spreadsheet has rounded the id to {id}. Export it again."
            )
        if (earlier := first_seen.setdefault(id.casefold(), number)) != number:
            raise table.complaint(number, f"the id {id} is already in row {earlier}.")
        parts = (cell(row, table.column(t)) for t in ("first name", "last name", "surname"))
        name = cell(row, table.column(*NAMES) if not moodle or first else 1) or " ".join(
            filter(None, parts)
        )
        found[number] = Person(id, name, tuple(dict.fromkeys(filter(None, ids[1:]))))
    return found


def _is_canvas_extra(table: Table, row: Row) -> bool:
    """The rows under Canvas's header that are not students, and its built-in test student."""
    keys = set(map(key, row))
    if key(cell(row, table.column("student"))) in ("studenttest", "teststudent"):
        return table.column("sis login id", "sis user id", "section") is not None
    return "pointspossible" in keys or keys <= {"", "manualposting", "muted", "automaticposting"}


def read_roster(path: Path) -> list[Person]:
    return list(people(read_class_table(path)).values())


def recognise(names: Mapping[str, str], candidates: Iterable[str]) -> str | None:
    """An email address goes first: one system's id may be another's id for someone else."""
    ordered = sorted(candidates, key=lambda name: "@" not in name)
    return next(filter(None, (names.get(name.casefold()) for name in ordered)), None)


def by_any_name(persons: Iterable[Person]) -> dict[str, str]:
    """Each id under every name that only one person has, in lower case."""
    persons = list(persons)
    pairs = {(alias.casefold(), p.id) for p in persons for alias in (*p.aliases, p.name) if alias}
    counts = Counter(alias for alias, _ in pairs)
    unique = {alias: id for alias, id in sorted(pairs) if counts[alias] == 1}
    return unique | {person.id.casefold(): person.id for person in persons}
