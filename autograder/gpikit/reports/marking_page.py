"""written.html."""

import json

from ..common.markup import rendered
from ..common.pages import page
from ..course.lesson import prompts
from ..grading.verdict import Status
from ..ledger.standing import Class


def marking_page(course: Class) -> bytes:
    homework = course.homework
    graded = {s.attempt: s for s in course.standings[::-1] if s.verdict.status is Status.GRADED}
    answers: dict[object, object] = {
        s: json.loads(course.ledger.fetch(s.verdict.answers)) if s.verdict.answers else {}
        for s in reversed(graded.values())
    }
    sections = [
        (
            q,
            rendered(prompts(homework.assignment)[q.id]),
            *map(rendered, homework.answers.written(q.id)),
        )
        for q in homework.of_kind("written")
    ]
    return page("written", homework=homework, sections=sections, answers=answers)
