"""quiz-marks.csv, into which the papers' marks are typed."""

from collections.abc import Sequence
from pathlib import Path

from ..common.files import write_whole
from ..common.tables import BOM, Row, Table, as_text, cell, csv_text, key, read_table
from ..ledger.sheets.quiz_lines import TITLES
from ..ledger.students.directory import plain
from .papers import Paper

FILE = "quiz-marks.csv"


def add_rows(path: Path, papers: Sequence[Paper], assignment: str) -> list[str]:
    """Give each paper a row. No row is removed, and none that has a mark is changed.

    If a student's new paper is out of another number, nothing says which of the two they will
    sit. That cell is emptied, and these students are returned.
    """
    if not path.exists():
        write_whole(path, (BOM + csv_text([TITLES])).encode())
    wanted = set(map(key, TITLES))
    table = read_table(path, lambda row, _: wanted <= set(map(key, row)), ", ".join(TITLES))
    before = table.to_bytes(table.rows)
    student, name, mark, out_of = map(table.column, ("student", "name", "mark", "out of"))
    rows = {}
    for _, row in table.body():
        rows[plain(cell(row, student))] = rows[plain(cell(row, name))] = row
    in_doubt = []
    for paper in papers:
        who = paper.student or paper.name
        row = rows.get(plain(who), [])
        if not row:
            table.rows.append(_new_row(table, paper, assignment))
        elif not cell(row, mark) and cell(row, out_of) not in ("", str(paper.out_of)):
            row[out_of or 0] = ""
            in_doubt.append(who)
    after = table.to_bytes(table.rows)
    if after != before:
        write_whole(path, after)
    return in_doubt


def _new_row(table: Table, paper: Paper, assignment: str) -> Row:
    """Return a row in the order of the sheet's own columns, which a TA may have changed."""
    values = [as_text(paper.student), as_text(paper.name), "", str(paper.out_of), assignment]
    cells = dict(zip(map(key, TITLES), values, strict=True))
    return [cells.get(key(title), "") for title in table.header]
