"""report.html, which shows the instructor how the class did and what needs attention."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..common.pages import page
from ..course.homework import Homework
from ..course.spec import Question
from ..grading.verdict import Status
from ..ledger.flags.flag import Flag
from ..ledger.grades import Grades, count_unmarked
from ..ledger.questions import batches_of, questions_in
from ..ledger.standing import Standing
from .commands import Commands
from .history import attempt_line, mark_lines
from .similarity import Likeness
from .statement import quiz_in_words, statement_of

BINS = 10


class QuestionRow(NamedTuple):
    """How the class did on one question."""

    question: Question
    mean: float
    full: int  # how many have full marks


class MistakeRow(NamedTuple):
    """A catalogued mistake, and the students who made it."""

    question: str
    id: str
    hint: str
    students: list[Standing]


def class_report(grades: Grades, alike: list[Likeness], commands: Commands) -> bytes:
    """Return the page."""
    homework = grades.homework
    standings = grades.standings
    scored = [standing for standing in standings if standing.total is not None]
    totals = [standing.total or 0 for standing in scored]
    median = statistics.median(totals) if totals else None
    waiting = count_unmarked(scored)
    unconfined = sum(not standing.verdict.confined for standing in standings)
    far_below = [standing for standing in standings if standing.quiz_is_far_below]
    return page(
        "report",
        ["report.js"],
        homework=homework,
        standings=standings,
        scored=len(scored),
        waiting=waiting,
        unexamined=grades.unexamined,
        unconfined=unconfined,
        unknown_extensions=grades.unknown_extensions,
        batches=batches_of(questions_in(grades)),
        to_know=_to_know(standings),
        median=median,
        bins=_histogram(totals, out_of=homework.total_points or 1),
        by_question=_question_rows(homework, scored, with_written=not waiting),
        mistakes=_mistake_rows(scored),
        far_below=far_below,
        alike=alike,
        # The template calls these.
        commands=commands,
        quiz_in_words=quiz_in_words,
        statement_of=statement_of,
        lost_in=_lost_in,
        history=_history,
    )


def _to_know(standings: Sequence[Standing]) -> list[tuple[Flag, list[Standing]]]:
    """Return each flag that holds no total back, with the students who have it."""
    flags = {}
    students = defaultdict(list)
    for standing in standings:
        for flag in standing.flags:
            if not flag.holds:
                flags[flag.id, flag.text] = flag
                students[flag.id, flag.text].append(standing)
    return [(flag, students[key]) for key, flag in flags.items()]


def _histogram(totals: Sequence[float], out_of: float) -> list[int]:
    """Return how many totals lie in each bin. The last also has full marks, and any above."""
    # The small addition keeps rounding from putting a total on a boundary into the bin below.
    bins = [min(BINS - 1, int(BINS * total / out_of + 1e-9)) for total in totals]
    return [bins.count(number) for number in range(BINS)]


def _question_rows(
    homework: Homework, scored: Sequence[Standing], with_written: bool
) -> list[QuestionRow]:
    rows = []
    for question in homework.questions:
        if question.kind == "written" and not with_written:
            continue
        marks = [standing.marks[question.id] for standing in scored]
        given = [mark for mark in marks if mark is not None]
        if given:
            mean = statistics.fmean(given)
            rows.append(QuestionRow(question, mean, full=given.count(question.points)))
    return rows


def _mistake_rows(scored: Sequence[Standing]) -> list[MistakeRow]:
    """Return the mistakes that were made, the commonest first."""
    made_by = defaultdict(list)
    for standing in scored:
        for question, result in standing.verdict.questions.items():
            for mistake, hint in result.hints_by_mistake.items():
                made_by[question, mistake, hint].append(standing)
    rows = []
    for (question, mistake, hint), students in made_by.items():
        rows.append(MistakeRow(question, mistake, hint, students))
    return sorted(rows, key=lambda row: (-len(row.students), row.question, row.id, row.hint))


def _lost_in(standing: Standing) -> list[str]:
    """Return the ids of the questions in which graded work has lost marks."""
    if standing.verdict.status is not Status.GRADED:
        return []
    ids = []
    for question in standing.homework.questions:
        mark = standing.marks[question.id]
        if mark is not None and mark < question.points:
            ids.append(question.id)
    return ids


def _history(standing: Standing) -> list[str]:
    attempts = [attempt_line(attempt, standing) for attempt in standing.attempts]
    return [*attempts, *mark_lines(standing)]
