"""grades.csv, which has each student's marks and total for a spreadsheet."""

from ...common.pages import shown
from ...common.tables import as_text, csv_text
from ...ledger.grades import Grades
from ...ledger.marks.quiz import is_settled
from ...ledger.standing import Standing
from .commands import Commands

FILE = "grades.csv"


def grades_table(grades: Grades, commands: Commands) -> bytes:
    """Return the table, with a row for each student."""
    questions = [question.id for question in grades.homework.questions]
    quiz_counts = grades.homework.quiz.points > 0
    header = ["student", "status", *questions, "total", "flags", "name", "adjustment"]
    if quiz_counts:
        header.append("quiz points")
    rows = [header]
    for standing in grades.standings:
        row = _row(standing, [commands.in_brief(flag) for flag in standing.flags])
        if quiz_counts:
            row.append(shown(standing.from_the_quiz) if is_settled(standing.quiz) else "")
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
