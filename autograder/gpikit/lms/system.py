"""What the module of each system provides, and what they share."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from ..common.errors import KitError
from ..common.tables import Row, Table, cell, id_in, key
from .people import Id, IdKind, Person

MAX_ID = 100
NAMES = ("name", "full name", "student", "student name")
NAME_PARTS = ("first name", "given name", "last name", "surname", "family name")
GROUPS = ("group", "groups", "group name", "team")
ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d+")  # as a spreadsheet shows a long number


class Listing(NamedTuple):
    """The names in one folder, which may be a download."""

    names: Sequence[str]
    read: Callable[[str], bytes]  # a file, by its name
    is_known: Callable[[Person], bool] = lambda person: False  # from a roster, or an attempt

    def matching(self, pattern: re.Pattern[str]) -> dict[str, re.Match[str]]:
        """Return the match of each name that the pattern fits as a whole."""
        matches = {}
        for name in self.names:
            match = pattern.fullmatch(name)
            if match:
                matches[name] = match
        return matches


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
    """A column of a gradebook that can take marks."""

    at: int
    title: str  # without ids and points
    out_of: str = ""  # as it is written
    scale: Sequence[str] = ()  # words in place of numbers, from the lowest


@dataclass
class Gradebook:
    """Where a system's table takes marks, and what the file to import must hold."""

    columns: list[Column]
    # The other columns of the file to import. None keeps the whole file.
    identity: list[int] | None = None
    head_rows: list[int] = field(default_factory=list)  # to keep under the header, by number
    closed: dict[int, str] = field(default_factory=dict)  # why a row takes no mark, by number
    is_ours: bool = False  # its one column is surely this homework's
    skips_excess: bool = False  # it passes over a mark above the maximum, and does not say so
    advice: str = ""  # on importing the file


class Progress(NamedTuple):
    """What a row of a worksheet says of a submission. Its times are on the worksheet's clock."""

    changed: datetime | None = None  # when the student last changed it
    due: datetime | None = None  # if the worksheet has a column of due dates
    extension: datetime | None = None
    is_submitted: bool = False  # False too where the words are not known
    is_draft: bool = False
    is_reopened: bool = False
    is_late: bool = False  # or overdue, if nothing was handed in
    late_by: tuple[timedelta, timedelta] | None = None  # the least and the most, as it is rounded


@dataclass(frozen=True)
class Worksheets:
    """How to read a table in which a system states each student's progress on one assignment."""

    progress: Callable[[Person], Progress]
    folder_of_group: Callable[[str], str]  # what a download makes of a group's name
    # Whether a worksheet's rows and a download's senders are those of different assignments.
    disagree: Callable[[Sequence[Person], Sequence[Person]], bool]


class QuizAttempt(NamedTuple):
    """One row of a quiz's export says this."""

    person: Person
    mark: float | None  # None while it is unfinished, or still to be graded
    out_of: float


@dataclass(frozen=True)
class QuizExport:
    """How to read the table in which a system lists the attempts at a quiz."""

    is_header: Callable[[Row, list[Row]], bool]
    attempts: Callable[[Table], dict[int, QuizAttempt]]  # by row number


@dataclass(frozen=True)
class Returning:
    """How a system takes feedback back."""

    # From a sender, and the names of their files in the download. It is empty if none would do.
    file_name: Callable[[Person, Sequence[str]], str]
    button: str  # that uploads the zip
    keeps_the_students_name: bool = False  # so the feedback must be a file of the same type
    reaches_anyone_by: IdKind | None = None  # even if they have handed nothing in


@dataclass(frozen=True)
class System:
    """How to read one system's files, and all that is particular to it.

    A part that it lacks finds nothing.
    """

    name: str
    # By name in one folder of a download. None is a file of the system's own.
    download: Callable[[Listing], Mapping[str, Sent | None]] = lambda listing: {}
    is_header: Callable[[Row, list[Row]], bool] = lambda row, below: False
    people: Callable[[Table], dict[int, Person]] = lambda table: {}  # by row number
    gradebook: Callable[[Table], Gradebook] = lambda table: Gradebook([])
    worksheets: Worksheets | None = None  # with these, its files are dated on the site's own clock
    quiz_export: QuizExport | None = None
    returning: Returning | None = None
    names_late_work: bool = False  # it gives no times, but says of each upload whether it is late
    may_deduct: bool = False  # for lateness, from the mark that is imported
    lets_students_go_back: bool = False  # to an earlier submission
    sends_groups_under_a_member: bool = False  # and not always under the same one


def order_of(time: str) -> int:
    """Return a time's digits as one number, which is larger for a later time, and 0 for none."""
    return int(re.sub(r"\D", "", time) or 0)


def has_titles(row: Row, *titles: str) -> bool:
    """Return whether the row has all of these titles, however they are spelt."""
    return set(map(key, titles)) <= set(map(key, row))


def columns_titled(table: Table, titles: Iterable[str]) -> list[int]:
    """Return the column of each of these titles that the table has, in the order of the titles."""
    columns = [table.column(title) for title in titles]
    return [column for column in columns if column is not None]


def id_columns(table: Table, titles: Mapping[str, IdKind]) -> dict[int, IdKind]:
    """Return, by column, the kind of id under each of these titles that the table has."""
    kinds = {}
    for title, kind in titles.items():
        column = table.column(title)
        if column is not None:
            kinds[column] = kind
    return kinds


def name_columns(table: Table) -> list[int]:
    """Return the column of full names, or else the columns of their parts."""
    whole = table.column(*NAMES)
    if whole is not None:
        return [whole]
    return columns_titled(table, NAME_PARTS)


def people_in(
    table: Table,
    rows: Iterable[tuple[int, Row]],
    ids: Mapping[int, IdKind],
    names: Sequence[int],
    group: int | None = None,
) -> dict[int, Person]:
    """Return the people in these rows, by row number.

    `ids`, `names` and `group` are columns. The ids are in order of preference.
    """
    if group is None:
        group = table.column(*GROUPS)
    found: dict[int, Person] = {}
    first_seen: dict[str, int] = {}  # the row of each leading id
    for number, row in rows:
        own = _ids_in(table, number, row, ids)
        leading = own[0].value
        earlier = first_seen.setdefault(leading.casefold(), number)
        if earlier != number:
            raise table.complaint(number, f"the id {leading} is already in row {earlier}.")
        name_parts = [cell(row, column) for column in names]
        name = " ".join(part for part in name_parts if part)
        found[number] = Person(own, name, _groups_in(cell(row, group)))
    if not found:
        raise KitError(f"{table.path} lists no students.")
    return found


def _ids_in(table: Table, number: int, row: Row, columns: Mapping[int, IdKind]) -> tuple[Id, ...]:
    """Return a row's distinct ids. Raise KitError if it has none, or one that is spoilt."""
    ids = []
    for column, kind in columns.items():
        value = id_in(cell(row, column)).removeprefix("#")
        if not value:
            continue
        if len(value) > MAX_ID or not value.isprintable():
            problem = f"an id is over {MAX_ID} characters, or not one line of text."
            raise table.complaint(number, problem)
        if ROUNDED.fullmatch(value):
            problem = f"a spreadsheet has rounded an id to {value}. Export the file again."
            raise table.complaint(number, problem)
        id = Id.of(value, unless_an_email=kind)
        if id not in ids:
            ids.append(id)
    if not ids:
        title = table.header[next(iter(columns))].strip()
        problem = f'the column "{title}" is empty. Fill it in, or delete the row.'
        raise table.complaint(number, problem)
    return tuple(ids)


def _groups_in(text: str) -> tuple[str, ...]:
    """Return the groups that a cell may name. A comma may part two names, or be part of one."""
    groups = []
    for name in (text, *text.split(", ")):
        if name and name not in groups:
            groups.append(name)
    return tuple(groups)
