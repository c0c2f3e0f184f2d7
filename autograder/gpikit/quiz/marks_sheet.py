"""quiz-marks.csv, into which the papers' marks are typed."""

from collections.abc import Sequence
from pathlib import Path

from ..common.files import write_whole
from ..common.tables import BOM, as_text, cell, csv_text, key, read_table
from ..ledger.grades import plain
from ..ledger.sheets.quiz_rows import TITLES
from .papers import Paper

FILE = "quiz-marks.csv"


def add_rows(path: Path, papers: Sequence[Paper], assignment: str) -> None:
    """Give each paper a row. No row is removed, and none that has a mark is changed."""
    if not path.exists():
        write_whole(path, (BOM + csv_text([TITLES])).encode())
    wanted = set(map(key, TITLES))
    table = read_table(path, lambda row, _: wanted <= set(map(key, row)), ", ".join(TITLES))
    student, name, mark, out_of, _ = columns = [table.column(title) for title in TITLES]
    assert out_of is not None
    rows = {}
    for _, row in table.body():
        rows[plain(cell(row, student))] = rows[plain(cell(row, name))] = row
    before = table.to_bytes(table.rows)
    for paper in papers:
        row = rows.get(plain(paper.student or paper.name), [])
        if not row:
            row += [""] * len(table.header)
            cells = [as_text(paper.student), as_text(paper.name), "", "", assignment]
            for column, text in zip(columns, cells, strict=True):
                row[column or 0] = text
            table.rows.append(row)
        if not cell(row, mark):
            row += [""] * (len(table.header) - len(row))
            row[out_of] = str(paper.out_of)
    after = table.to_bytes(table.rows)
    if after != before:
        write_whole(path, after)
