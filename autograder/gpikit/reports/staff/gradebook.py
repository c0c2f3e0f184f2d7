"""The totals in the form that the instructor's own system imports."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...common.errors import KitError
from ...common.tables import Row, Table, cell
from ...course.homework import Homework
from ...ledger.grades import Grades
from ...ledger.standing import Standing
from ...ledger.storage.facts import ColumnChoice
from ...lms.columns import Numbers, column_titled, columns_called, columns_headed
from ...lms.roster import RosterFile, read_class_table
from ...lms.system import Column, Gradebook


@dataclass
class Filled:
    """The totals for one column of an export, and what there is to tell about them."""

    system: str
    title: str  # of the column
    column: Column
    wishes: "Wishes"  # with what was remembered
    taken_from: tuple[tuple[str, str], ...]  # as in `ColumnChoice`
    cells: dict[int, str] = field(default_factory=dict)  # by the number of their row
    untouched: dict[str, list[str]] = field(default_factory=dict)  # students, by the reason
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Wishes:
    """What the instructor has asked for on the command line."""

    column: str | None = None
    scale: bool = False
    out_of: float | None = None  # of a column whose export does not say
    cutoffs: tuple[float, ...] = ()  # in per cent, for each word of a scale but the lowest
    take_over: bool = False  # the column is this homework's, whoever had it


def fill_gradebook(export: RosterFile, grades: Grades, wishes: Wishes) -> Filled:
    """Return the totals for the export. The grades must know of it as a roster."""
    table, system = read_class_table(*export)
    book = system.gradebook(table)
    chosen_before = [choice for choice in grades.columns if choice.system == system.name]
    column = _column(table, book, grades, wishes.column, chosen_before)
    title = table.header[column.at]
    taken_from: tuple[tuple[str, str], ...] = ()
    if not book.is_ours:
        taken_from = _require_it_is_free(column, table, book, system.name, grades, wishes)
    wishes = _with_what_was_remembered(wishes, title, chosen_before)
    target = _Target(column, Numbers.of(table, book), grades.homework, wishes)
    target.require_fit(title)

    filled = Filled(system.name, title, column, wishes, taken_from)
    if book.advice:
        filled.notes.append(book.advice)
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
            filled.cells[number] = target.text_for(total)

    absent = _graded_but_not_in(listed, grades)
    if absent:
        filled.untouched["graded, but not in the gradebook"] = absent
    return filled


def file_to_import(export: RosterFile, fills: Sequence[Filled]) -> bytes:
    """Return the export with these totals in it."""
    table, system = read_class_table(*export)
    for filled in fills:
        for number, text in filled.cells.items():
            row = table.rows[number - 1]
            _pad(row, filled.column.at + 1)
            row[filled.column.at] = text
    return table.to_bytes(_rows_to_import(table, system.gradebook(table), fills))


def _pad(row: Row, length: int) -> None:
    """Add empty cells to a row that is shorter than this."""
    row += [""] * (length - len(row))


def _graded_but_not_in(listed: set[Standing], grades: Grades) -> list[str]:
    absent = []
    for standing in grades.standings:
        if standing.attempts and standing not in listed:
            absent.append(str(standing.student))
    return absent


def _rows_to_import(table: Table, book: Gradebook, fills: Sequence[Filled]) -> list[Row]:
    """Return the table, cut down to what was filled in if the system takes a part of it."""
    if book.identity is None:
        return table.rows
    # A row or column that is not there cannot undo what someone has entered since the export.
    columns = sorted({*book.identity, *(filled.column.at for filled in fills)})
    numbers: set[int] = set()
    for filled in fills:
        numbers.update(filled.cells)
    rows = []
    for number in (table.header_at + 1, *book.head_rows, *sorted(numbers)):
        row = list(table.rows[number - 1])
        _pad(row, columns[-1] + 1)
        rows.append([row[at] for at in columns])
    return rows


def _obstacle(present: str, standing: Standing) -> str:
    """Return why a total is not written over the text that is `present`, or nothing."""
    if present.upper() in ("EX", "EXCUSED", "N/A"):
        return "excused, or not assigned"
    if standing.dropped:
        return "dropped"
    if standing.holds:
        return "waits for an answer"
    if standing.total is None and standing.attempts:
        return f"no score ({standing.verdict.status})"
    if standing.total is None:
        return "no submission"
    if standing.unmarked:
        return "answers still to mark"
    return ""


def _column(
    table: Table,
    book: Gradebook,
    grades: Grades,
    asked: str | None,
    chosen_before: Sequence[ColumnChoice],
) -> Column:
    """Return the column to fill: the one asked for, chosen before, or named like the homework.

    A title that only resembles the homework's is not taken, as it may be another assignment's.
    """
    if book.is_ours:
        return book.columns[0]  # it has no other, whatever the assignment is called
    if not asked:
        found = columns_headed([choice.title for choice in chosen_before], table, book)
        if not found:
            found = columns_called(_titles_of(grades.homework), table, book)
        if len(found) == 1:
            return found[0]
    return column_titled(asked, table, book, unless="does not show which column is ours")


def _titles_of(homework: Homework) -> list[str]:
    return [homework.name, homework.assignment.title]


def _require_it_is_free(
    column: Column, table: Table, book: Gradebook, system: str, grades: Grades, wishes: Wishes
) -> tuple[tuple[str, str], ...]:
    """Raise KitError if the column is another homework's, or return the choices to take over."""
    title = table.header[column.at]
    claims = [claim for claim in grades.elsewhere.claims if claim.choice.system == system]
    on_it = [(name, choice.id) for name, choice in claims if choice.title == title]
    owners = [name for name, _ in on_it]
    is_ours_already = any(choice.title == title for choice in grades.columns)
    is_asked_by_our_title = wishes.column and column in columns_called(
        _titles_of(grades.homework), table, book
    )
    if not is_ours_already and not is_asked_by_our_title:
        have_chosen = {claim.assignment for claim in claims}
        for name, titles in grades.elsewhere.titles.items():
            if name not in have_chosen and column in columns_called(titles, table, book):
                owners.append(name)
    if owners and not wishes.take_over:
        name = grades.homework.name
        raise KitError(
            f'"{title}" is the column of {owners[0]}, so it is not filled with the totals of '
            f"{name}. Name another with --column. If it is really {name}'s, add --take-over."
        )
    return tuple(on_it)


def _with_what_was_remembered(
    wishes: Wishes, title: str, chosen_before: Sequence[ColumnChoice]
) -> Wishes:
    """Return the wishes, or the scale that was last asked for if they ask for nothing."""
    if wishes == Wishes():
        for choice in chosen_before:
            if choice.title == title:
                return Wishes(scale=choice.scale, out_of=choice.out_of, cutoffs=choice.cutoffs)
    return wishes


@dataclass(frozen=True)
class _Target:
    """The column that the totals go into, and how they are written there."""

    column: Column
    numbers: Numbers
    homework: Homework
    wishes: Wishes

    @property
    def out_of(self) -> float | None:
        """Return the column's maximum, if the export or the instructor gives one."""
        return self.numbers.read(self.column.out_of) or self.wishes.out_of

    def require_fit(self, title: str) -> None:
        """Raise KitError unless the totals can go into the column as they are asked to."""
        scale = self.column.scale
        points = self.homework.total_points
        if scale and len(self.wishes.cutoffs) != len(scale) - 1:
            raise KitError(
                f'"{title}" takes the scale {", ".join(scale)}, not a number. For each '
                "word but the first, give the per cent at which it begins, with --cutoff."
            )
        if self.wishes.scale and not scale and not self.out_of:
            raise KitError(
                f'The file does not say what "{title}" is out of, so there is nothing to scale '
                "to. Give that with --out-of POINTS."
            )
        if self.wishes.out_of and self.wishes.out_of != self.out_of:
            raise KitError(f'The file says that "{title}" is out of {self.out_of:g}.')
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
        return self.numbers.written(total)
