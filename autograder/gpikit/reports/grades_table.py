"""grades.csv, which has each student's marks and total for a spreadsheet."""

from collections.abc import Mapping

from ..common.pages import shown
from ..common.tables import as_text, csv_text
from ..ledger.grades import Grades
from ..ledger.standing import Standing

FILE = "grades.csv"


def grades_table(grades: Grades, attention: Mapping[str, list[str]]) -> bytes:
    """Return the table, with a row for each student."""
    questions = [question.id for question in grades.homework.questions]
    quiz_counts = grades.homework.quiz.points > 0
    header = ["student", "status", *questions, "total", "flags", "name", "adjustment"]
    if quiz_counts:
        header.append("quiz points")
    rows = [header]
    for standing in grades.standings:
        row = _row(standing, attention.get(standing.id, []))
        if quiz_counts:
            row.append(shown(standing.from_the_quiz) if standing.quiz.is_settled else "")
        rows.append(row)
    return csv_text(rows).encode(errors="replace")


def _row(standing: Standing, flags: list[str]) -> list[str]:
    if standing.verdict.scored and standing.unmarked:
        flags = [*flags, f"{len(standing.unmarked)} still to mark"]
    adjustment = None
    if standing.extras:
        adjustment = sum(points for points, _ in standing.extras)
    return [
        as_text(standing.id),
        standing.verdict.status,
        *map(shown, standing.marks.values()),
        shown(standing.total),
        as_text("; ".join(flags)),
        as_text(standing.name),
        shown(adjustment),
    ]
