"""What a command on a grades folder has to tell the person who ran it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..course.homework import Homework
from ..ledger.flags.flag import Flag
from ..ledger.grades import Grades
from ..ledger.marks.quiz import share_of
from ..ledger.questions import Question
from ..ledger.standing import Standing
from ..reports.staff.commands import Commands


@dataclass(frozen=True)
class Place:
    """A homework, and the folder that holds its grades."""

    homework: Homework
    out: Path
    commands: Commands


@dataclass
class Summary:
    """What one command did, and what is left for a person to do."""

    place: Place
    statuses: Counter[str] = field(default_factory=Counter)  # of what this run graded
    up_to_date: int = 0  # attempts that needed no grading
    failures: list[str] = field(default_factory=list)  # attempts that the grader could not grade
    merged: dict[str, int] = field(default_factory=dict)  # new marks, by sheet
    outdated: list[str] = field(default_factory=list)
    unset: list[str] = field(default_factory=list)  # rows for questions that are not set
    unplaced: list[str] = field(default_factory=list)  # a quiz's rows that fit no one student
    changes: list[str] = field(default_factory=list)
    questions: Sequence[Question] = ()
    old_ledgers: list[Path] = field(default_factory=list)  # that this command has converted
    has_new_questions: bool = False
    attention: dict[str, list[Flag]] = field(default_factory=dict)  # flags that only inform
    open_doors: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)  # exports that were out of date
    notes: list[str] = field(default_factory=list)
    to_mark: int = 0
    unexamined: int = 0  # functions that a person may want to look at


def statements_of(grades: Grades) -> list[str]:
    """Return all that the gradebook and the feedback say of each student, to compare it."""
    statements = [repr(scheme) for scheme in grades.schemes.values() if scheme.added]
    for standing in grades.standings:
        if standing.attempt or standing.total is not None:
            statements.append(_statement_on(standing, grades.homework.quiz.points))
    return sorted(statements)


def _statement_on(standing: Standing, quiz_points: float) -> str:
    comments = []
    for marking in standing.markings.values():
        comments.append((marking.comment, marking.ticks, marking.line))
    attempt = standing.attempt.id if standing.attempt else ""
    statement = repr((attempt, standing.marks, standing.extras, comments, bool(standing.holds)))
    if standing.spending.before:
        statement += f"{standing.spending.spent} of {standing.spending.before} free days"
    if quiz_points:
        statement += f"{quiz_points} {standing.quiz.word} {share_of(standing.quiz)}"
        statement += standing.quiz.comment
    return statement
