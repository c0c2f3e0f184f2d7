"""A class list: any system's export, or any table with an id or an email column."""

import re
from pathlib import Path

from ..common.tables import Row, Table, cell, key, read_table
from . import blackboard, brightspace, canvas, gradescope, moodle
from .people import IdKind, Person
from .system import GROUPS, Column, Gradebook, System, id_columns, name_columns, people_in

# In order of preference.
IDS = {
    "id": IdKind.PLAIN,
    "student id": IdKind.NUMBER,
    "sid": IdKind.NUMBER,
    "student number": IdKind.NUMBER,
    "id number": IdKind.NUMBER,
    "sis user id": IdKind.NUMBER,
    "user id": IdKind.PLAIN,
    "sis login id": IdKind.LOGIN,
    "login id": IdKind.LOGIN,
    "netid": IdKind.LOGIN,
    "username": IdKind.LOGIN,
    "login": IdKind.LOGIN,
    "email": IdKind.EMAIL,
    "email address": IdKind.EMAIL,
    "mail": IdKind.EMAIL,
}
EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")


def _email_column(header: Row, below: list[Row]) -> int | None:
    """Return the column of email addresses, whatever its title.

    Moodle's list of participants has its titles in the teacher's language.
    """
    rows = [row for row in below if any(row)]
    if not rows or any(EMAIL.search(title) for title in header):
        return None
    for at, title in enumerate(header):
        if title.strip() and all(EMAIL.fullmatch(cell(row, at)) for row in rows):
            return at
    return None


def _is_header(row: Row, below: list[Row]) -> bool:
    has_an_id = not set(map(key, row)).isdisjoint(map(key, IDS))
    return has_an_id or _email_column(row, below) is not None


def _people(table: Table) -> dict[int, Person]:
    ids = id_columns(table, IDS)
    names = name_columns(table)
    group = table.column(*GROUPS)
    email = _email_column(table.header, [row for _, row in table.body()])
    if email is not None and email not in ids:
        ids[email] = IdKind.EMAIL
        # Moodle's list begins with the two names, and has the groups after the address.
        may_begin_with_names = 0 not in ids and 1 not in ids
        if not names and may_begin_with_names:
            names = [0, 1]
            group = email + 1
    if not ids:
        ids = {0: IdKind.PLAIN}
    return people_in(table, table.body(), ids=ids, names=names, group=group)


def _gradebook(table: Table) -> Gradebook:
    taken = {*id_columns(table, IDS), *name_columns(table)}
    return Gradebook([Column(at, text) for at, text in enumerate(table.header) if at not in taken])


# The more telling signs come first.
SYSTEMS = (
    gradescope.SYSTEM,
    blackboard.SYSTEM,
    brightspace.SYSTEM,
    moodle.SYSTEM,
    canvas.SYSTEM,
    System("table", is_header=_is_header, people=_people, gradebook=_gradebook),
)


def read_class_table(path: Path) -> tuple[Table, System]:
    """Return the table in a file, and the system that it comes from."""

    def is_header(row: Row, below: list[Row]) -> bool:
        return any(system.is_header(row, below) for system in SYSTEMS)

    table = read_table(path, is_header, "an id or an email column")
    fitting = (system for system in SYSTEMS if system.is_header(table.header, table.sample))
    return table, next(fitting)


def read_roster(path: Path) -> list[Person]:
    """Return the people in a class list, in its order."""
    table, system = read_class_table(path)
    return list(system.people(table).values())
