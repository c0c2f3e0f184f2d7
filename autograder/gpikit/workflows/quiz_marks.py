"""`gpikit quiz --marks`: a quiz's marks go into the ledger."""

from collections.abc import Sequence
from pathlib import Path

from ..ledger.database import login
from ..ledger.quiz_copy import note_taken, taken_from
from ..ledger.sheets.quiz_news import QuizSheet, quiz_news
from ..ledger.sheets.quiz_rows import read_quiz_rows
from ..reports.wording import on_rival_quiz_marks
from . import intake
from .update import Update


def take_in_quiz_marks(
    update: Update, paths: Sequence[Path], roster: Path | None, is_latest: bool
) -> list[str]:
    """Store what these sheets add, and return the rows that fit no one student."""
    homework, summary = update.grades.homework, update.summary
    # All are read first, so that one bad row stores nothing.
    sheets = {update.name_of_sheet(path): read_quiz_rows(path, homework.name) for path in paths}
    unplaced = []
    with update.ledger.transaction():
        if roster:
            update.ledger.record(
                f"quiz --roster {roster}", [intake.roster_in(roster, update.grades)]
            )
            intake.refuse_foreign_worksheets(update.grades)
        for name, rows in sheets.items():
            said_before = set(taken_from(update.ledger, name))
            news = quiz_news(QuizSheet(name, rows, said_before, is_latest, login()), update.grades)
            if news.marks:
                update.ledger.record(f"quiz --marks {name}", news.marks)
                note_taken(update.ledger, name, [mark.id for mark in news.marks])
            summary.merged[name] = len(news.marks)
            unplaced += [f"{name}, {row}" for row in news.unplaced]
    _note_what_no_flag_says(update)
    return unplaced


def _note_what_no_flag_says(update: Update) -> None:
    homework, standings = update.grades.homework, update.grades.standings
    notes = update.summary.notes
    if not homework.quiz.points:
        notes.append(
            "The quiz adds nothing to the totals. To make it count, set "
            f"`quiz = {{ points = 20 }}` under [{homework.name}] in course.toml."
        )
    for standing in standings:
        if standing.quiz.rivals and (not homework.quiz.points or standing.total is None):
            notes.append(f"{standing.id}: {on_rival_quiz_marks(standing.quiz.rivals)}")
    far_below = sum(standing.quiz_is_far_below for standing in standings)
    if far_below:
        notes.append(f"Quizzes far below the homework: {far_below}. The report lists them.")
