"""What a command on a grades folder has to tell the person who ran it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pydantic import TypeAdapter

from ..common.pages import shown
from ..course.homework import Homework
from ..course.lateness import LateRule
from ..course.quiz_rule import NO_QUIZ, QuizRule
from ..course.spec import Question
from ..ledger.facts import ADJUSTMENT
from ..ledger.grades import Grades
from ..ledger.standing import Standing


@dataclass
class Summary:
    """What one command did, and what is left for a person to do."""

    statuses: Counter[str] = field(default_factory=Counter)  # of what this run graded
    up_to_date: int = 0  # attempts that needed no grading
    failures: list[str] = field(default_factory=list)  # attempts that the grader could not grade
    merged: dict[str, int] = field(default_factory=dict)  # new marks, by sheet
    outdated: list[str] = field(default_factory=list)
    unset: list[str] = field(default_factory=list)  # rows for questions that are not set
    changes: list[str] = field(default_factory=list)
    attention: Mapping[str, list[str]] = field(default_factory=dict)
    not_graded: list[str] = field(default_factory=list)
    open_doors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    to_mark: int = 0
    unexamined: int = 0  # functions that a person may want to look at


class Terms(NamedTuple):
    """The settings that turn results into totals.

    A ledger notes those that its last command used, to tell whose marks a change of them moves.
    """

    questions: tuple[Question, ...]
    late: LateRule | None
    quiz: QuizRule = NO_QUIZ


_TERMS = TypeAdapter(Terms)


def terms_of(homework: Homework) -> str:
    """Return the homework's terms, as they are noted."""
    questions = tuple(map(_as_a_term, homework.questions))
    return _TERMS.dump_json(Terms(questions, homework.late, homework.quiz)).decode()


def _as_a_term(question: Question) -> Question:
    """Return the question without what has no bearing on a total."""
    return replace(question, minutes=0, prompt="", stub="", file="")


def on_terms(homework: Homework, noted: str) -> Homework:
    """Return the homework as it was when these terms were noted."""
    if not noted or noted == terms_of(homework):
        return homework
    terms = _TERMS.validate_json(noted)
    return replace(homework, questions=terms.questions, late=terms.late, quiz=terms.quiz)


def changes_between(before: Grades, after: Grades) -> list[str]:
    """Return a line for each student whose marks differ."""
    by_id = {standing.id: standing for standing in before.standings}
    still_there = {standing.id for standing in after.standings}
    renamed = [standing for standing in before.standings if standing.id not in still_there]
    by_attempt = {standing.attempt.id: standing for standing in renamed if standing.attempt}
    lines = []
    for standing in after.standings:
        old = by_id.get(standing.id)
        if old is None and standing.attempt:
            old = by_attempt.get(standing.attempt.id)  # a roster has given them another id
        if old is None:
            continue
        line = _change(old, standing)
        if line:
            lines.append(line)
    return lines


def _change(old: Standing, new: Standing) -> str:
    """Return a line on how a student's marks have changed, or nothing if they have not."""
    moved = [id for id, mark in new.marks.items() if old.marks.get(id) != mark]
    if _amounts_added(old) != _amounts_added(new):
        moved.append(ADJUSTMENT)
    if old.from_the_quiz != new.from_the_quiz:
        moved.append("quiz")
    if old.total == new.total and (not moved or new.total is None):
        return ""
    line = f"{new.id}: {shown(old.total) or 'no score'} -> {shown(new.total) or 'no score'}"
    if moved and old.total is not None:
        line += f" ({', '.join(moved)})"
    return line


def _amounts_added(standing: Standing) -> list[float]:
    return sorted(points for points, _ in standing.extras)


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
    if quiz_points:
        statement += f"{quiz_points} {standing.quiz.word} {standing.quiz.share}"
    return statement
