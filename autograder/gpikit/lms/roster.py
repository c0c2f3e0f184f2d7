"""A class list: any system's export, or any table with an id or an email column."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..common.tables import Row, Table, cell, key, read_table
from .people import EMAIL, IdKind, Person
from .system import (
    GROUPS,
    Column,
    Gradebook,
    System,
    has_titles,
    id_columns,
    name_columns,
    people_in,
)
from .systems import SYSTEMS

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


def _ids(table: Table, id_column: str | None) -> dict[int, IdKind]:
    """Return the kind of id in each column of ids. One that a person has named comes first."""
    known = id_columns(table, IDS)
    if not id_column:
        return known
    return id_columns(table, {id_column: IdKind.PLAIN}) | known


def _people(table: Table, id_column: str | None = None) -> dict[int, Person]:
    ids = _ids(table, id_column)
    names = [column for column in name_columns(table) if column not in ids]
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


def _gradebook(table: Table, id_column: str | None = None) -> Gradebook:
    taken = {*_ids(table, id_column), *name_columns(table)}
    return Gradebook([Column(at, text) for at, text in enumerate(table.header) if at not in taken])


PLAIN_TABLE = System("table", is_header=_is_header, people=_people, gradebook=_gradebook)


def read_class_table(path: Path, id_column: str | None = None) -> tuple[Table, System]:
    """Return the table in a file, and the system that it comes from.

    With `id_column`, it is a plain table whose ids stand under that title.
    """
    if id_column:
        table = read_table(path, lambda row, _: has_titles(row, id_column), f'"{id_column}"')
        return table, replace(
            PLAIN_TABLE,
            people=partial(_people, id_column=id_column),
            gradebook=partial(_gradebook, id_column=id_column),
        )
    systems = (*SYSTEMS, PLAIN_TABLE)

    def is_header(row: Row, below: list[Row]) -> bool:
        return any(system.is_header(row, below) for system in systems)

    wanted = "an id or an email column (--id-column TITLE names one with another title)"
    table = read_table(path, is_header, wanted)
    fitting = (system for system in systems if system.is_header(table.header, table.sample))
    return table, next(fitting)


class RosterFile(NamedTuple):
    """A class list as the command line names it."""

    path: Path
    id_column: str | None = None


def read_roster(path: Path, id_column: str | None = None) -> list[Person]:
    """Return the people in a class list, in its order."""
    table, system = read_class_table(path, id_column)
    return list(system.people(table).values())
