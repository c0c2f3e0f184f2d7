"""Moodle's export of a quiz's grades or responses, in any language."""

import re

from ..common.tables import Row, Table, cell, key, number_in
from .people import EMAIL, Id, IdKind, Person
from .system import QuizAttempt, QuizExport

# In any language, the total is titled like Grade/10.00. The questions' columns come later.
TOTAL = re.compile(r"[^/\d]+/\s*(\d+(?:[.,]\d+)?)")
BEFORE_THE_TOTAL = 4  # columns: the state, the start, the end and the time taken
IDS = {"idnumber": IdKind.NUMBER, "username": IdKind.LOGIN}
NO_IDS = ("institution", "department", "phone", "mobilephone", "citytown", "country")
ABANDONED = "never submitted"  # such an attempt will never have a grade


def is_header(row: Row, below: list[Row]) -> bool:
    """Return whether this row is the header of such an export."""
    return len(row) > 3 and _total_in(row) is not None


def _total_in(header: Row) -> int | None:
    for column, title in enumerate(header):
        if column > 1 and TOTAL.fullmatch(title.strip()):
            return column
    return None


def attempts(table: Table) -> dict[int, QuizAttempt]:
    """Return the attempts, by row number."""
    total = _total_in(table.header)
    assert total is not None
    out_of = number_in(table.header[total].rpartition("/")[2]) or 0
    found = {}
    for number, row in table.body():
        person = _person(table, row, total)
        is_an_average = not person.ids and not cell(row, _first_names(table))
        is_abandoned = any(text.strip().casefold() == ABANDONED for text in row[:total])
        mark = number_in(cell(row, total))
        if not is_an_average and not (is_abandoned and mark is None):
            found[number] = QuizAttempt(person, mark, out_of)
    return found


def _person(table: Table, row: Row, total: int) -> Person:
    """Return whose row it is. The cells after the total may hold anything that they typed."""
    first_name = _first_names(table)
    last_name = table.column("last name", "surname") or 0
    ids = []
    for column in range(total):
        text = cell(row, column)
        title = key(table.header[column])
        if not text or column in (first_name, last_name) or title in NO_IDS:
            continue
        if EMAIL.fullmatch(text):
            ids.append(Id(IdKind.EMAIL, text))
        elif title in IDS:
            ids.append(Id(IDS[title], text))
        elif column < total - BEFORE_THE_TOTAL and re.fullmatch(r"\S*\d\S*", text):
            # The site's identity fields have translated titles, so this may be any kind of id.
            ids.append(Id(IdKind.PLAIN, text))
    return Person(tuple(ids), f"{cell(row, first_name)} {cell(row, last_name)}".strip())


def _first_names(table: Table) -> int:
    """Return the column of first names. In any language, Moodle puts it second."""
    column = table.column("first name")
    return 1 if column is None else column


EXPORT = QuizExport(is_header, attempts)
