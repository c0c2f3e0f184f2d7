"""marks.csv, brought up to date with the ledger. People's own columns and order are kept."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from ..common.errors import KitError
from ..common.pages import shown
from ..common.tables import BOM, Row, as_text, csv_text, key
from ..grading.verdict import Status
from ..ledger.facts import ADJUSTMENT
from ..ledger.marks import Entry
from ..ledger.sheets import FILE, Merge, offered, read_sheet, token_for
from ..ledger.standing import Class, Standing

HEADER = ["student", "question", "out_of", "mark", "comment", "work", "note"]
Place = tuple[object, str, str]  # whose, the question, and which adjustment


def _place(standing: Standing, question: str, slot: str = "") -> Place:
    """A group's work has one row. Adjustments are each member's own."""
    if question == ADJUSTMENT:
        return standing, question, slot
    return standing.attempt or standing, question, ""


def _cells(standing: Standing, question: str, entry: Entry, on: str, points: float | None) -> Row:
    by = ", ".join(dict.fromkeys(given.who for given in entry.heads))
    blocked = standing.blocked.get(question)
    note = entry.waits or (blocked and f"could not be run here ({blocked})") or (by and f"by {by}")
    token = str(token_for(standing, question, entry, on))
    mark = shown(offered(entry))
    return [
        as_text(standing.id),
        question,
        shown(points),
        mark,
        as_text(entry.comment),
        token,
        note,
    ]


def _rows(course: Class) -> Iterator[tuple[Place, Row]]:
    for question in course.homework.questions:
        for standing in course.standings:
            entry = standing.entries[question.id]
            written = question.kind == "written" and standing.verdict.status is Status.GRADED
            if written or entry.heads or question.id in standing.blocked:
                on = standing.on(question.id)[0]
                row = _cells(standing, question.id, entry, on, question.points)
                yield _place(standing, question.id), row
    for standing in course.standings:
        for slot, entry in standing.adjustments.items():
            if entry.mark is not None or entry.comment or entry.waits:
                row = _cells(standing, ADJUSTMENT, entry, slot, None)
                yield _place(standing, ADJUSTMENT, slot), row


def marks_sheet(course: Class, path: Path) -> bytes:
    """The sheet at `path`, if there is one, must have been merged."""
    fresh: dict[Place, Row] = {}
    for place, row in _rows(course):
        fresh.setdefault(place, row)
    if not path.exists():
        text = csv_text([HEADER, *fresh.values()])
        # Without the mark, Excel misreads accented names.
        return (text if text.isascii() else BOM + text).encode(errors="replace")
    table, lines = read_sheet(path)
    header = [*table.header, *(title for title in HEADER if table.column(title) is None)]
    columns = [[*map(key, header)].index(key(title)) for title in HEADER]

    def filled(old: Row, cells: Row) -> Row:
        row = old + [""] * (len(header) - len(old))
        for column, title, text in zip(columns, HEADER, cells, strict=True):
            decimal = table.separator == ";" and title in ("mark", "out_of")
            row[column] = text.replace(".", ",") if decimal else text
        return row

    merge, rows = Merge(course, table, FILE), [*table.rows[: table.header_at], header]
    for line in lines:
        old = table.rows[line.number - 1]
        if line.question not in merge.points and line.question != ADJUSTMENT:
            rows += [old] if line.text or line.comment else []  # not set at present
            continue
        with contextlib.suppress(KitError):  # an empty row for a student who is unknown
            for standing in merge.owners(line)[:1]:
                slot = line.token.on if line.token else ""
                if cells := fresh.pop(_place(standing, line.question, slot), None):
                    rows.append(filled(old, cells))
    return table.to_bytes([*rows, *(filled([], cells) for cells in fresh.values())])
