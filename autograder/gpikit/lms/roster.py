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
    **dict.fromkeys(
        ("student id", "sid", "student number", "id number", "sis user id"), IdKind.NUMBER
    ),
    "user id": IdKind.PLAIN,
    **dict.fromkeys(("sis login id", "login id", "netid", "username", "login"), IdKind.LOGIN),
    **dict.fromkeys(("email", "email address", "mail"), IdKind.EMAIL),
}
EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")


def _email_column(header: Row, below: list[Row]) -> int | None:
    """Whatever its title, as in Moodle's list of participants in another language."""
    rows = [row for row in below if any(row)]
    if not rows or any(EMAIL.search(title) for title in header):
        return None
    columns = (at for at, title in enumerate(header) if title.strip())
    return next((at for at in columns if all(EMAIL.fullmatch(cell(r, at)) for r in rows)), None)


def _is_header(row: Row, below: list[Row]) -> bool:
    return bool(set(map(key, row)) & set(map(key, IDS))) or _email_column(row, below) is not None


def _people(table: Table) -> dict[int, Person]:
    ids, names, group = id_columns(table, IDS), name_columns(table), table.column(*GROUPS)
    email = _email_column(table.header, [row for _, row in table.body()])
    if email is not None and email not in ids:
        ids[email] = IdKind.EMAIL
        if not names and email >= 2 and not {0, 1} & ids.keys():  # Moodle's order
            names, group = [0, 1], email + 1
    return people_in(table, table.body(), ids or {0: IdKind.PLAIN}, names, group)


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
    def is_header(row: Row, below: list[Row]) -> bool:
        return any(system.is_header(row, below) for system in SYSTEMS)

    table = read_table(path, is_header, "an id or an email column")
    return table, next(system for system in SYSTEMS if system.is_header(table.header, table.sample))


def read_roster(path: Path) -> list[Person]:
    table, system = read_class_table(path)
    return list(system.people(table).values())
