"""The totals in the form that the instructor's own system imports."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..common.errors import KitError
from ..common.pages import shown
from ..common.tables import Row, Table, cell, key, number_in
from ..course.homework import Homework
from ..ledger.facts import ColumnChoice
from ..ledger.grades import Grades
from ..ledger.standing import Standing
from ..lms.roster import read_class_table
from ..lms.system import Column, Gradebook
from .wording import in_words

# A number whose last separator is surely its decimal mark, since no group of thousands is so long.
DECIMAL = re.compile(r"-?[\d.,\s]*\d([.,])(\d{1,2}|\d{4,})")


@dataclass
class Filled:
    system: str
    title: str  # of the column
    data: bytes = b""
    count: int = 0
    untouched: dict[str, list[str]] = field(default_factory=dict)  # students, by the reason
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Wishes:
    column: str | None = None
    scale: bool = False
    cutoffs: Sequence[float] = ()  # in per cent, for each word of a scale but the lowest


def fill_gradebook(path: Path, grades: Grades, wishes: Wishes) -> Filled:
    """Return the export with the totals in it. The grades must know of it as a roster."""
    homework = grades.homework
    table, system = read_class_table(path)
    book = system.gradebook(table)
    before = [c.title for c in grades.log.decisions(ColumnChoice) if c.system == system.name]
    column = _column(table, book, homework, wishes.column, before)
    target = _Target(column, _has_decimal_commas(table, book), homework, wishes)
    target.require_fit(table.header[column.at])
    filled = Filled(
        system.name, table.header[column.at], notes=[book.advice] if book.advice else []
    )
    numbers, present = [], set()
    for number, person in system.people(table).items():
        standing = grades.by_student[grades.register.by_person[person]]
        present.add(standing)
        row, who = table.rows[number - 1], f"{person.name} ({person.id})".strip()
        reason = book.closed.get(number) or _obstacle(cell(row, column.at), standing)
        if not reason and target.is_exceeded_by(standing.total or 0):
            if book.skips_excess:
                reason = f"over the maximum of {target.out_of:g}, which {system.name} would skip"
            else:
                filled.notes.append(f"{who} is over the maximum, and may be capped on import.")
        if reason:
            filled.untouched.setdefault(reason, []).append(who)
            continue
        row += [""] * (column.at + 1 - len(row))
        row[column.at] = target.text_for(standing.total or 0)
        numbers.append(number)
    absent = [str(s.student) for s in grades.standings if s.attempts and s not in present]
    if absent:
        filled.untouched["graded, but not in the gradebook"] = absent
    filled.data = table.to_bytes(_rows_to_import(table, book, column, numbers))
    filled.count = len(numbers)
    return filled


def _rows_to_import(table: Table, book: Gradebook, column: Column, filled: list[int]) -> list[Row]:
    if book.identity is None:
        return table.rows
    # A row or column that is not there cannot undo what someone has entered since the export.
    columns = sorted({*book.identity, column.at})
    rows = []
    for number in (table.header_at + 1, *book.head_rows, *filled):
        row = table.rows[number - 1]
        rows.append([row[at] if at < len(row) else "" for at in columns])
    return rows


def _has_decimal_commas(table: Table, book: Gradebook) -> bool:
    """Return whether marks are written as 84,5 here. A number such as 1,150 shows nothing."""
    written = [column.out_of for column in book.columns]
    written += [cell(row, column.at) for _, row in table.body() for column in book.columns]
    for text in written:
        if match := DECIMAL.fullmatch(text.strip()):
            return match[1] == ","
    return table.separator == ";"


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

    if book.is_ours:
        return book.columns[0]  # it has no other, whatever the assignment is called
    remembered = [c for c in book.columns if table.header[c.at] in before]
    own = titled(homework.name, homework.assignment.title)
    if len(found := titled(asked) if asked else remembered or own) != 1:
        choices = ", ".join(f'"{table.header[c.at]}"' for c in book.columns) or "there is none"
        problem = (
            f'has {len(found)} columns "{asked}"' if asked else "does not show which column is ours"
        )
        raise KitError(f"{table.path} {problem}. Name it with --column: {choices}.")
    return found[0]


@dataclass(frozen=True)
class _Target:
    """The column that the totals go into, and how they are written there."""

    column: Column
    has_decimal_commas: bool
    homework: Homework
    wishes: Wishes

    @property
    def out_of(self) -> float | None:
        """The column's maximum, if the export gives one."""
        thousands = "." if self.has_decimal_commas else ","
        return number_in(re.sub(rf"[{thousands}\s](?=\d{{3}}(?!\d))", "", self.column.out_of))

    def require_fit(self, title: str) -> None:
        """Raise KitError unless the totals can go into the column as they are asked to."""
        scale, points = self.column.scale, self.homework.total_points
        if scale and len(self.wishes.cutoffs) != len(scale) - 1:
            raise KitError(
                f'"{title}" takes the scale {", ".join(scale)}, not a number. For each '
                "word but the first, give the per cent at which it begins, with --cutoff."
            )
        if self.out_of not in (None, points) and not (self.wishes.scale and points):
            raise KitError(
                f'"{title}" is out of {self.out_of:g}, and the homework out of {points:g}. '
                "Make them equal, or pass --scale."
            )

    def is_exceeded_by(self, total: float) -> bool:
        """Return whether this total comes to more than the column's maximum."""
        return self.out_of is not None and total > self.homework.total_points

    def text_for(self, total: float) -> str:
        """Return the cell for this total."""
        points = self.homework.total_points
        if self.column.scale:
            reached = [cutoff for cutoff in self.wishes.cutoffs if 100 * total >= cutoff * points]
            return self.column.scale[len(reached)]
        if self.wishes.scale and self.out_of:
            total = total * self.out_of / points
        return shown(total).replace(".", ",") if self.has_decimal_commas else shown(total)
