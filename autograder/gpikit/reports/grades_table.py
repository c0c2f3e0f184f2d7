"""grades.csv."""

from collections.abc import Mapping

from ..common.pages import shown
from ..common.tables import as_text, csv_text
from ..ledger.grades import Grades

FILE = "grades.csv"


def grades_table(grades: Grades, attention: Mapping[str, list[str]]) -> bytes:
    """Return the table, with a row for each student."""
    questions = [question.id for question in grades.homework.questions]
    quiz_counts = grades.homework.quiz.points > 0
    rows = [["student", "status", *questions, "total", "flags", "name", "adjustment"]]
    if quiz_counts:
        rows[0].append("quiz points")
    for standing in grades.standings:
        flags = list(attention.get(standing.id, []))
        if standing.verdict.scored and standing.unmarked:
            flags.append(f"{len(standing.unmarked)} still to mark")
        points = map(shown, [*standing.marks.values(), standing.total])
        added = shown(sum(points for points, _ in standing.extras)) if standing.extras else ""
        words = map(as_text, ["; ".join(flags), standing.name])
        row = [as_text(standing.id), standing.verdict.status, *points, *words, added]
        if quiz_counts:
            row.append(shown(standing.from_the_quiz) if standing.quiz.is_settled else "")
        rows.append(row)
    return csv_text(rows).encode(errors="replace")
