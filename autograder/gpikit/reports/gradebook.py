"""Filling one column of the instructor's own Canvas export or Moodle worksheet."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..common.errors import KitError
from ..common.pages import shown
from ..common.tables import Table, cell, key, number_in
from ..course.homework import Homework
from ..grading.record import Record
from ..ledger.marks import total, unmarked
from ..lms.roster import by_any_name, is_moodle, people, read_class_table, recognise

CANVAS_COLUMN = re.compile(r"(.*) \(\d+\)")


@dataclass
class Filled:
    data: bytes
    column: str
    count: int
    untouched: dict[str, list[str]] = field(default_factory=dict)  # students, by the reason


def fill_gradebook(
    path: Path, homework: Homework, records: Mapping[str, Record], title: str | None, scale: bool
) -> Filled:
    table = read_class_table(path)
    persons = people(table)
    column, most = (_moodle_column if is_moodle(table) else _canvas_column)(table, homework, title)
    out_of = number_in(most)
    if out_of is not None and out_of != homework.points and not (scale and homework.points):
        raise KitError(
            f'"{table.header[column]}" is out of {out_of:g}, and the homework out of '
            f"{homework.points:g}. Make them equal, or pass --scale."
        )
    factor = out_of / homework.points if out_of and scale else 1
    cells = (text for _, row in table.body() for text in row)
    decimal = next((text for text in (most, *cells) if re.fullmatch(r"\d+[.,]\d+", text)), "")
    comma = "," in decimal if decimal else table.separator == ";"
    names, matched = by_any_name(persons.values()), dict[str, list[Record]]()
    untouched: dict[str, list[str]] = {}
    for record in records.values():
        if id := recognise(names, [record.student, *record.aliases]):
            matched.setdefault(id, []).append(record)
        else:
            untouched.setdefault("graded, but not in the gradebook", []).append(record.student)
    count = 0
    for number, person in persons.items():
        row, own = table.rows[number - 1], matched.get(person.id, [])
        own = [record for record in own if total(record) is not None] or own
        if reason := _obstacle(cell(row, column), own):
            untouched.setdefault(reason, []).append(f"{person.name} ({person.id})".strip())
            continue
        mark = shown(factor * (total(own[0]) or 0))
        row += [""] * (column + 1 - len(row))
        row[column] = mark.replace(".", ",") if comma else mark
        count += 1
    return Filled(table.to_bytes(), table.header[column], count, untouched)


def _obstacle(present: str, records: list[Record]) -> str:
    if present.upper() in ("EX", "EXCUSED", "N/A"):
        return "excused, or not assigned"
    if len(records) != 1:
        return "graded under two names" if records else "no submission"
    if total(records[0]) is None:
        return f"no score ({records[0].status})"
    if records[0].held:
        return "marks lost to something that cannot be run here"
    return "answers still to mark" if unmarked(records[0]) else ""


def _titled(table: Table, title: str) -> int:
    bare = [match[1] if (match := CANVAS_COLUMN.fullmatch(t.strip())) else t for t in table.header]
    found = [i for i, t in enumerate(table.header) if key(title) in (key(t), key(bare[i]))]
    if len(found) != 1:
        raise KitError(
            f'{table.path} has {len(found)} columns "{title}". It has: {", ".join(table.header)}.'
        )
    return found[0]


def _canvas_column(table: Table, homework: Homework, title: str | None) -> tuple[int, str]:
    """The column, and its points possible. No column is added: Canvas would make an assignment."""
    body = [row for _, row in table.body()]
    possible = next((row for row in body if "pointspossible" in map(key, row)), [])
    if title:
        return (column := _titled(table, title)), cell(possible, column)
    titles = {
        i: m[1] for i, t in enumerate(table.header) if (m := CANVAS_COLUMN.fullmatch(t.strip()))
    }
    names = key(homework.name), key(homework.assignment.title)
    exact = [i for i, text in titles.items() if key(text) in names]
    unused = [
        i
        for i in titles
        if all(number_in(cell(row, i)) is None for row in body if row is not possible)
    ]
    # A title that only contains the name may be another assignment's, so it must have no marks yet.
    likely = [
        i for i in unused if len(titles) == 1 or any(name in key(titles[i]) for name in names)
    ]
    if len(found := exact or likely) != 1:
        choices = (
            ", ".join(f'"{table.header[i]}"' for i in titles) or "it has no assignment's column"
        )
        raise KitError(
            f"Which column of {table.path} is this homework? Name it with --column: {choices}."
        )
    return found[0], cell(possible, found[0])


def _moodle_column(table: Table, homework: Homework, title: str | None) -> tuple[int, str]:
    """In any language, the grade comes just before the maximum, which all rows share."""
    rows = [row for _, row in table.body()]
    constant = [
        i
        for i in range(2, len(table.header))
        if len({cell(row, i) for row in rows}) == 1 and number_in(cell(rows[0], i))
    ]
    maximum = table.column("maximum grade") or max(constant, default=None)
    column = _titled(table, title) if title else table.column("grade") or (maximum and maximum - 1)
    if not column:
        raise KitError(f"Which column of {table.path} takes the grade? Name it with --column.")
    return column, cell(rows[0], maximum)
