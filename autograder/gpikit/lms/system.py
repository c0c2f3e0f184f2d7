"""What the module of each system provides, and what they share."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..common.errors import KitError
from ..common.tables import Row, Table, cell, id_in, key
from .people import Id, IdKind, Person

MAX_ID = 100
NAMES = ("name", "full name", "student", "student name")
NAME_PARTS = ("first name", "given name", "last name", "surname", "family name")
GROUPS = ("group", "groups", "group name", "team")


class Listing(NamedTuple):
    """The names in one folder, which may be a download."""

    names: Sequence[str]
    read: Callable[[str], bytes]  # a file, by its name
    is_known: Callable[[Person], bool] = lambda person: False  # from a roster, or an attempt


@dataclass(frozen=True)
class Sent:
    """What the name of one file or folder in a download says."""

    senders: tuple[Person, ...]
    written: int  # how many characters of the name the system wrote. The student chose the rest.
    attempt: str = ""  # tells apart one student's attempts, where a download has several
    order: int = 0  # later is larger; 0 where the system does not say
    time: str = ""  # in ISO 8601, with a zone if it is known
    zone: str = ""  # such as BST, where that does not settle the offset
    late: bool = False
    filename: str = ""  # as the student named it, if it is not a folder
    team: str = ""  # where each member gets a copy of the team's files
    is_dated_by_the_zip: bool = False  # its time is that of its entry in the download


class Column(NamedTuple):
    """One that can take marks."""

    at: int
    title: str  # without ids and points
    out_of: str = ""  # as it is written
    scale: Sequence[str] = ()  # words in place of numbers, from the lowest


@dataclass
class Gradebook:
    columns: list[Column]
    # The other columns of the file to import. None keeps the whole file.
    identity: list[int] | None = None
    head_rows: list[int] = field(default_factory=list)  # to keep under the header, by number
    closed: dict[int, str] = field(default_factory=dict)  # why a row takes no mark, by number
    is_ours: bool = False  # its one column is surely this homework's
    skips_excess: bool = False  # it passes over a mark above the maximum, and does not say so
    advice: str = ""  # on importing the file


@dataclass(frozen=True)
class System:
    name: str
    # By name in one folder of a download. None is a file of the system's own.
    download: Callable[[Listing], Mapping[str, Sent | None]] = lambda listing: {}
    is_header: Callable[[Row, list[Row]], bool] = lambda row, below: False
    people: Callable[[Table], dict[int, Person]] = lambda table: {}  # by row number
    gradebook: Callable[[Table], Gradebook] = lambda table: Gradebook([])


def has_titles(row: Row, *titles: str) -> bool:
    return set(map(key, titles)) <= set(map(key, row))


def id_columns(table: Table, titles: Mapping[str, IdKind]) -> dict[int, IdKind]:
    found = ((table.column(title), kind) for title, kind in titles.items())
    return {column: kind for column, kind in found if column is not None}


def name_columns(table: Table) -> list[int]:
    if (whole := table.column(*NAMES)) is not None:
        return [whole]
    return [column for part in NAME_PARTS if (column := table.column(part)) is not None]


def people_in(
    table: Table,
    rows: Iterable[tuple[int, Row]],
    ids: Mapping[int, IdKind],
    names: Sequence[int],
    group: int | None = None,
) -> dict[int, Person]:
    """By row number. `ids` are in order of preference."""
    found: dict[int, Person] = {}
    first_seen: dict[str, int] = {}
    group = table.column(*GROUPS) if group is None else group
    for number, row in rows:
        values = (
            (kind, id_in(cell(row, column)).removeprefix("#")) for column, kind in ids.items()
        )
        own = [Id(IdKind.EMAIL if "@" in value else kind, value) for kind, value in values if value]
        if not own:
            title = table.header[next(iter(ids))].strip()
            problem = f'the column "{title}" is empty. Fill it in, or delete the row.'
            raise table.complaint(number, problem)
        for _, value in own:
            if len(value) > MAX_ID or not value.isprintable():
                problem = f"an id is over {MAX_ID} characters, or not one line of text."
                raise table.complaint(number, problem)
            if re.fullmatch(r"\d([.,]\d+)?[Ee]\+\d+", value):
                problem = f"a spreadsheet has rounded an id to {value}. Export the file again."
                raise table.complaint(number, problem)
        if (earlier := first_seen.setdefault(own[0].value.casefold(), number)) != number:
            raise table.complaint(number, f"the id {own[0].value} is already in row {earlier}.")
        name = " ".join(filter(None, (cell(row, column) for column in names)))
        teams = cell(row, group)
        groups = dict.fromkeys(filter(None, [teams, *teams.split(", ")]))
        found[number] = Person(tuple(dict.fromkeys(own)), name, tuple(groups))
    if not found:
        raise KitError(f"{table.path} lists no students.")
    return found
