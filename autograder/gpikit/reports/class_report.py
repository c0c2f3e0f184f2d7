"""report.html."""

import statistics
from collections import defaultdict
from collections.abc import Mapping

from ..common.pages import page
from ..ledger.grades import Grades
from .history import attempt_line, mark_lines
from .similarity import Likeness
from .wording import not_graded

BINS = 10


def class_report(
    grades: Grades, attention: Mapping[str, list[str]], alike: list[Likeness]
) -> bytes:
    homework = grades.homework
    scored = [standing for standing in grades.standings if standing.verdict.scored]
    waiting = sum(len(standing.unmarked) for standing in {s.attempt: s for s in scored}.values())
    # Until all are marked, written answers would only blur the picture.
    counted = homework.autograded if waiting else homework.questions
    out_of = sum(question.points for question in counted)
    sums = [sum(standing.marks[q.id] or 0 for q in counted) for standing in scored]
    places = [min(BINS - 1, int(BINS * points / (out_of or 1) + 1e-9)) for points in sums]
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
        history=lambda s: [*(attempt_line(a, s) for a in s.attempts), *mark_lines(s)],
        unknown_extensions=grades.unknown_extensions,
        homework=homework,
        standings=grades.standings,
        attention=attention,
        not_graded=not_graded(grades),
        scored=len(scored),
        waiting=waiting,
        out_of=out_of,
        median=statistics.median(sums) if sums else None,
        bins=[places.count(place) for place in range(BINS)],
        by_question=by_question,
        mistakes=sorted(made.items(), key=lambda item: (-len(item[1]), item[0])),
        unconfined=sum(not standing.verdict.confined for standing in grades.standings),
    )
