"""The totals in the form that the instructor's own system imports."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..common.errors import KitError
from ..common.pages import shown
from ..common.tables import Table, cell, key
from ..course.homework import Homework
from ..ledger.facts import ColumnChoice
from ..ledger.grades import Grades
from ..ledger.standing import Standing
from ..lms.roster import read_class_table
from ..lms.system import Column, Gradebook
from .wording import in_words


@dataclass
class Filled:
    data: bytes
    system: str
    title: str  # of the column
    count: int
    untouched: dict[str, list[str]]  # students, by the reason


@dataclass(frozen=True)
class Wishes:
    column: str | None = None
    scale: bool = False
    cutoffs: Sequence[float] = ()  # in per cent, for each word of a scale but the lowest


def fill_gradebook(path: Path, grades: Grades, wishes: Wishes) -> Filled:
    """Return the export with the totals in it. The grades must know of it as a roster."""
    homework = grades.homework
    table, system = read_class_table(path)
    people, book = system.people(table), system.gradebook(table)
    before = [c.title for c in grades.log.decisions(ColumnChoice) if c.system == system.name]
    column = _column(table, book, homework, wishes.column, before)
    _require_fit(table, column, homework, wishes)
    decimals = (
        text for _, row in table.body() for text in row if re.fullmatch(r"\d+[.,]\d+", text)
    )
    comma = "," in next(decimals, "," if table.separator == ";" else "")
    untouched, filled, present = defaultdict(list), [], set()
    for number, person in people.items():
        standing = grades.by_student[grades.register.by_person[person]]
        present.add(standing)
        row = table.rows[number - 1]
        if reason := book.closed.get(number) or _obstacle(cell(row, column.at), standing):
            untouched[reason].append(f"{person.name} ({person.id})".strip())
            continue
        row += [""] * (column.at + 1 - len(row))
        row[column.at] = _mark(standing.total or 0, column, homework, wishes, comma)
        filled.append(number)
    for standing in grades.standings:
        if standing.attempts and standing not in present:
            untouched["graded, but not in the gradebook"].append(str(standing.student))
    rows = table.rows
    if book.identity is not None:
        # A row or column that is not there cannot undo what someone has entered since the export.
        columns = sorted({*book.identity, column.at})
        numbers = [table.header_at + 1, *book.head_rows, *filled]
        rows = [
            [*(rows[n - 1][c] if c < len(rows[n - 1]) else "" for c in columns)] for n in numbers
        ]
    return Filled(
        table.to_bytes(rows), system.name, table.header[column.at], len(filled), untouched
    )


def _obstacle(present: str, standing: Standing) -> str:
    if present.upper() in ("EX", "EXCUSED", "N/A"):
        return "excused, or not assigned"
    if standing.dropped:
        return "dropped"
    if standing.holds:
        return in_words(standing.holds[0], standing)
    if standing.total is None:
        return f"no score ({standing.verdict.status})" if standing.attempts else "no submission"
    return "answers still to mark" if standing.unmarked else ""


def _column(
    table: Table, book: Gradebook, homework: Homework, asked: str | None, before: list[str]
) -> Column:
    """A title that only resembles the homework's may be another assignment's."""

    def titled(*titles: str) -> list[Column]:
        exact = [c for c in book.columns if table.header[c.at] in titles]
        keys = set(map(key, titles))
        return exact or [c for c in book.columns if keys & {key(c.title), key(table.header[c.at])}]

    remembered = [c for c in book.columns if table.header[c.at] in before]
    own = book.columns if book.is_ours else titled(homework.name, homework.assignment.title)
    if len(found := titled(asked) if asked else remembered or own) != 1:
        choices = ", ".join(f'"{table.header[c.at]}"' for c in book.columns) or "there is none"
        problem = (
            f'has {len(found)} columns "{asked}"' if asked else "does not show which column is ours"
        )
        raise KitError(f"{table.path} {problem}. Name it with --column: {choices}.")
    return found[0]


def _require_fit(table: Table, column: Column, homework: Homework, wishes: Wishes) -> None:
    title = table.header[column.at]
    if column.scale and len(wishes.cutoffs) != len(column.scale) - 1:
        raise KitError(
            f'"{title}" takes the scale {", ".join(column.scale)}, not a number. For each '
            "word but the first, give the per cent at which it begins, with --cutoff."
        )
    if column.out_of not in (None, homework.points) and not (wishes.scale and homework.points):
        raise KitError(
            f'"{title}" is out of {column.out_of:g}, and the homework out of '
            f"{homework.points:g}. Make them equal, or pass --scale."
        )


def _mark(total: float, column: Column, homework: Homework, wishes: Wishes, comma: bool) -> str:
    if column.scale:
        return column.scale[
            sum(100 * total >= cutoff * homework.points for cutoff in wishes.cutoffs)
        ]
    mark = shown(
        total * column.out_of / homework.points if wishes.scale and column.out_of else total
    )
    return mark.replace(".", ",") if comma else mark
