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
    """An export with the totals in it, and what there is to tell about it."""

    system: str
    title: str  # of the column
    data: bytes = b""
    count: int = 0
    untouched: dict[str, list[str]] = field(default_factory=dict)  # students, by the reason
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Wishes:
    """What the instructor has asked for on the command line."""

    column: str | None = None
    scale: bool = False
    cutoffs: Sequence[float] = ()  # in per cent, for each word of a scale but the lowest


def fill_gradebook(path: Path, grades: Grades, wishes: Wishes) -> Filled:
    """Return the export with the totals in it. The grades must know of it as a roster."""
    table, system = read_class_table(path)
    book = system.gradebook(table)
    chosen_before = [choice.title for choice in column_choices(grades, system.name)]
    column = _column(table, book, grades.homework, wishes.column, chosen_before)
    title = table.header[column.at]
    target = _Target(column, _has_decimal_commas(table, book), grades.homework, wishes)
    target.require_fit(title)

    filled = Filled(system.name, title)
    if book.advice:
        filled.notes.append(book.advice)
    filled_rows = []
    listed = set()
    for number, person in system.people(table).items():
        standing = grades.by_student[grades.register.by_person[person]]
        listed.add(standing)
        row = table.rows[number - 1]
        who = f"{person.name} ({person.id})".strip()
        total = standing.total or 0
        reason = book.closed.get(number) or _obstacle(cell(row, column.at), standing)
        if not reason and target.is_exceeded_by(total):
            if book.skips_excess:
                reason = f"over the maximum of {target.out_of:g}, which {system.name} would skip"
            else:
                filled.notes.append(f"{who} is over the maximum, and may be capped on import.")
        if reason:
            filled.untouched.setdefault(reason, []).append(who)
        else:
            _pad(row, column.at + 1)
            row[column.at] = target.text_for(total)
            filled_rows.append(number)

    absent = _graded_but_not_in(listed, grades)
    if absent:
        filled.untouched["graded, but not in the gradebook"] = absent
    filled.data = table.to_bytes(_rows_to_import(table, book, column, filled_rows))
    filled.count = len(filled_rows)
    return filled


def column_choices(grades: Grades, system: str) -> list[ColumnChoice]:
    """Return the choices of a column that are in force for this system's gradebook."""
    return [choice for choice in grades.log.decisions(ColumnChoice) if choice.system == system]


def _pad(row: Row, length: int) -> None:
    """Add empty cells to a row that is shorter than this."""
    row += [""] * (length - len(row))


def _graded_but_not_in(listed: set[Standing], grades: Grades) -> list[str]:
    absent = []
    for standing in grades.standings:
        if standing.attempts and standing not in listed:
            absent.append(str(standing.student))
    return absent


def _rows_to_import(table: Table, book: Gradebook, column: Column, filled: list[int]) -> list[Row]:
    """Return the table, cut down to what was filled in if the system takes a part of it."""
    if book.identity is None:
        return table.rows
    # A row or column that is not there cannot undo what someone has entered since the export.
    columns = sorted({*book.identity, column.at})
    rows = []
    for number in (table.header_at + 1, *book.head_rows, *filled):
        row = list(table.rows[number - 1])
        _pad(row, columns[-1] + 1)
        rows.append([row[at] for at in columns])
    return rows


def _has_decimal_commas(table: Table, book: Gradebook) -> bool:
    """Return whether marks are written as 84,5 here. A number such as 1,150 shows nothing."""
    written = [column.out_of for column in book.columns]
    for _, row in table.body():
        written += [cell(row, column.at) for column in book.columns]
    for text in written:
        match = DECIMAL.fullmatch(text.strip())
        if match:
            return match[1] == ","
    return table.separator == ";"


def _obstacle(present: str, standing: Standing) -> str:
    """Return why a total is not written over the text that is `present`, or nothing."""
    if present.upper() in ("EX", "EXCUSED", "N/A"):
        return "excused, or not assigned"
    if standing.dropped:
        return "dropped"
    if standing.holds:
        return in_words(standing.holds[0], standing)
    if standing.total is None and standing.attempts:
        return f"no score ({standing.verdict.status})"
    if standing.total is None:
        return "no submission"
    if standing.unmarked:
        return "answers still to mark"
    return ""


def _column(
    table: Table, book: Gradebook, homework: Homework, asked: str | None, chosen_before: list[str]
) -> Column:
    """Return the column to fill: the one asked for, chosen before, or named like the homework.

    A title that only resembles the homework's is not taken, as it may be another assignment's.
    """
    if book.is_ours:
        return book.columns[0]  # it has no other, whatever the assignment is called
    if asked:
        found = _columns_titled([asked], table, book)
        problem = f'has {len(found)} columns "{asked}"'
    else:
        found = _columns_headed(chosen_before, table, book)
        if not found:
            found = _columns_titled([homework.name, homework.assignment.title], table, book)
        problem = "does not show which column is ours"
    if len(found) != 1:
        choices = ", ".join(f'"{table.header[column.at]}"' for column in book.columns)
        raise KitError(
            f"{table.path} {problem}. Name it with --column: {choices or 'there is none'}."
        )
    return found[0]


def _columns_headed(titles: list[str], table: Table, book: Gradebook) -> list[Column]:
    """Return the columns whose heading is exactly one of these."""
    return [column for column in book.columns if table.header[column.at] in titles]


def _columns_titled(titles: list[str], table: Table, book: Gradebook) -> list[Column]:
    """Return the columns with exactly these titles, or else with another spelling of them."""
    exact = _columns_headed(titles, table, book)
    if exact:
        return exact
    wanted = set(map(key, titles))
    found = []
    for column in book.columns:
        if key(column.title) in wanted or key(table.header[column.at]) in wanted:
            found.append(column)
    return found


@dataclass(frozen=True)
class _Target:
    """The column that the totals go into, and how they are written there."""

    column: Column
    has_decimal_commas: bool
    homework: Homework
    wishes: Wishes

    @property
    def out_of(self) -> float | None:
        """Return the column's maximum, if the export gives one."""
        thousands = "." if self.has_decimal_commas else ","
        before_three_digits = rf"[{thousands}\s](?=\d{{3}}(?!\d))"
        return number_in(re.sub(before_three_digits, "", self.column.out_of))

    def require_fit(self, title: str) -> None:
        """Raise KitError unless the totals can go into the column as they are asked to."""
        scale = self.column.scale
        points = self.homework.total_points
        if scale and len(self.wishes.cutoffs) != len(scale) - 1:
            raise KitError(
                f'"{title}" takes the scale {", ".join(scale)}, not a number. For each '
                "word but the first, give the per cent at which it begins, with --cutoff."
            )
        is_scaled = self.wishes.scale and points != 0
        if self.out_of not in (None, points) and not is_scaled:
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
        if self.has_decimal_commas:
            return shown(total).replace(".", ",")
        return shown(total)
