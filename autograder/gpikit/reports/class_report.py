"""report.html."""

import statistics
from collections import defaultdict

from ..common.pages import page
from ..ledger.grades import Grades
from .history import attempt_line, mark_lines
from .similarity import Likeness
from .statement import quiz_in_words, statement_of
from .wording import in_words, not_graded

BINS = 10


def class_report(grades: Grades, alike: list[Likeness]) -> bytes:
    """Return the page."""
    homework = grades.homework
    scored = [standing for standing in grades.standings if standing.total is not None]
    waiting = sum(len(s.unmarked) for s in {s.attempt: s for s in scored}.values())
    totals = [standing.total or 0 for standing in scored]
    out_of = homework.total_points or 1
    places = [min(BINS - 1, int(BINS * total / out_of + 1e-9)) for total in totals]
    by_question = []
    for question in homework.questions:
        given = [mark for s in scored if (mark := s.marks[question.id]) is not None]
        mean = statistics.fmean(given) if given else None
        by_question.append((question, mean, given.count(question.points)))
    made = defaultdict(list)
    for standing in scored:
        for id, result in standing.verdict.questions.items():
            named = {fault.mistake: fault.hint for fault in result.faults}
            named |= {} if result.charged_to else {result.mistake: result.hint}
            for mistake in filter(None, named):
                made[id, mistake, named[mistake]].append(standing)
    return page(
        "report",
        ["report.js"],
        alike=alike,
        far_below=[s for s in grades.standings if s.quiz_is_far_below],
        quiz_in_words=quiz_in_words,
        history=lambda s: [*(attempt_line(a, s) for a in s.attempts), *mark_lines(s)],
        unknown_extensions=grades.unknown_extensions,
        homework=homework,
        standings=grades.standings,
        in_words=in_words,
        statement_of=statement_of,
        unexamined=grades.unexamined,
        not_graded=not_graded(grades),
        scored=len(scored),
        waiting=waiting,
        median=statistics.median(totals) if totals else None,
        bins=[places.count(place) for place in range(BINS)],
        by_question=by_question,
        mistakes=sorted(made.items(), key=lambda item: (-len(item[1]), item[0])),
        unconfined=sum(not standing.verdict.confined for standing in grades.standings),
    )
