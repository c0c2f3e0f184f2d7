"""What an earlier release last showed of the class, so that whatever moves now can be listed."""

import contextlib
from pathlib import Path

from ...common.errors import KitError
from ...common.tables import cell, number_in, read_table
from ..shown import Shown, ShownClass

NO_QUESTIONS = ("student", "status", "total", "flags", "name", "adjustment", "quiz points")


def shown_in(folder: Path) -> ShownClass | None:
    """Return the marks in the folder's grades.csv, if it still has that file."""
    with contextlib.suppress(KitError):
        table = read_table(folder / "grades.csv", lambda row, _: "total" in row, "totals")
        students = {}
        for _, row in table.body():
            cells = {title: cell(row, column) for column, title in enumerate(table.header)}
            marks = {title: number_in(text) for title, text in cells.items()}
            students[cells.get("student", "").removeprefix("'")] = Shown(
                total=marks["total"],
                marks={title: mark for title, mark in marks.items() if title not in NO_QUESTIONS},
                added=marks.get("adjustment") or 0,
                quiz=marks.get("quiz points") or 0,
            )
        return ShownClass(students)
    return None
