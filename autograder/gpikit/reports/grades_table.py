"""grades.csv."""

import contextlib
import csv
from collections.abc import Mapping
from pathlib import Path

from ..common.pages import shown
from ..common.tables import as_text, csv_text
from ..ledger.standing import Class

FILE = "grades.csv"


def grades_table(course: Class, attention: Mapping[str, list[str]]) -> bytes:
    questions = [question.id for question in course.homework.questions]
    rows = [["student", "status", *questions, "total", "flags", "name", "adjustment"]]
    for standing in course.standings:
        flags = list(attention.get(standing.id, []))
        if standing.verdict.scored and standing.unmarked:
            flags.append(f"{len(standing.unmarked)} still to mark")
        points = map(shown, [*standing.marks.values(), standing.total])
        added = shown(sum(points for points, _ in standing.extras)) if standing.extras else ""
        words = map(as_text, ["; ".join(flags), standing.name])
        rows.append([as_text(standing.id), standing.verdict.status, *points, *words, added])
    return csv_text(rows).encode(errors="replace")


def changes_since(folder: Path, course: Class) -> list[str]:
    """Whose marks differ from those in the table that was last written."""
    before = {}
    with (
        contextlib.suppress(OSError, ValueError, KeyError, csv.Error),
        (folder / FILE).open(newline="", encoding="utf-8-sig") as file,
    ):
        before = {row["student"]: row for row in csv.DictReader(file)}
    lines = []
    for standing in course.standings:
        if old := before.get(as_text(standing.id)):
            moved = [
                id for id, mark in standing.marks.items() if (old.get(id) or "") != shown(mark)
            ]
            was, now = old.get("total") or "no score", shown(standing.total) or "no score"
            if moved or was != now:
                detail = f" ({', '.join(moved)})" if moved and old.get("total") else ""
                lines.append(f"{standing.id}: {was} -> {now}{detail}")
    return lines
