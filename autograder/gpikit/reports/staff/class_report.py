"""report.html, which shows the instructor how the class did and what needs attention."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ...common.pages import page
from ...course.assignments.question import Question
from ...course.homework import Homework
from ...grading.verdict import Status
from ...ledger.flags.flag import Flag
from ...ledger.grades import Grades, count_unmarked
from ...ledger.marks.quiz import share_of
from ...ledger.questions import batches_of, questions_in
from ...ledger.standing import Standing
from ..notebooks.similarity import Likeness
from ..statement import other_losses, quiz_in_words, statement_of
from .commands import Commands
from .history import attempt_line, mark_lines, result_line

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


class MarkerRow(NamedTuple):
    """What one marker gave on a question that several marked."""

    question: Question
    marker: str
    answers: int
    mean: float
    full: int
    zero: int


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
        markers=_marker_rows(grades),
        median=median,
        bins=_histogram(totals, out_of=homework.total_points or 1),
        by_question=_question_rows(homework, scored, with_written=not waiting),
        mistakes=_mistake_rows(scored),
        far_below=far_below,
        alike=alike,
        has_a_quiz=any(standing.quiz.heads for standing in standings),
        # The template calls these.
        commands=commands,
        quiz_in_words=quiz_in_words,
        quiz_percent=_quiz_percent,
        statement_of=statement_of,
        lost_in=_lost_in,
        history=partial(_history, grades),
    )


def _to_know(standings: Sequence[Standing]) -> list[tuple[Flag, list[Standing]]]:
    """Return each flag that holds no total back, with the students who have it."""
    flags = {}
    students = defaultdict(list)
    for standing in standings:
        for flag in standing.flags:
            if not flag.holds:
                key = flag.id if flag.answers else "", flag.text  # an answer is to one flag
                flags[key] = flag
                students[key].append(standing)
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


def _marker_rows(grades: Grades) -> list[MarkerRow]:
    rows = []
    for question in grades.homework.of_kind("written"):
        marks_by = defaultdict(list)
        for standing in grades.standings:
            marking = standing.markings[question.id]
            was_answered = question.id in standing.verdict.answered  # anyone may zero the blanks
            if marking.offered is not None and was_answered:
                for marker in {mark.who for mark in marking.heads if mark.decides}:
                    marks_by[marker].append(marking.offered)
        if len(marks_by) < 2:
            continue
        for marker, marks in sorted(marks_by.items()):
            counts = marks.count(question.points), marks.count(0)
            rows.append(MarkerRow(question, marker, len(marks), statistics.fmean(marks), *counts))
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


def _quiz_percent(standing: Standing) -> str:
    share = share_of(standing.quiz)
    return "" if share is None else f"{100 * share:.0f}"


def _lost_in(standing: Standing) -> list[str]:
    """Return the ids of the questions in which graded work has lost marks, and its other losses."""
    others = [line.words.lower() for line in other_losses(standing)]
    if standing.verdict.status is not Status.GRADED:
        return others
    ids = []
    for question in standing.homework.questions:
        mark = standing.marks[question.id]
        if mark is not None and mark < question.points:
            ids.append(question.id)
    return ids + others


def _history(grades: Grades, standing: Standing) -> list[str]:
    lines = []
    for attempt in standing.attempts:
        lines.append(attempt_line(attempt, standing))
        results = grades.log.results.get(attempt.id, [])
        if len(results) > 1:
            lines += [result_line(result, attempt, grades) for result in results]
    return [*lines, *mark_lines(standing)]
