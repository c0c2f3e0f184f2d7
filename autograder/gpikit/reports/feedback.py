"""One student's feedback."""

from ..common.pages import page
from ..ledger.standing import Class, Standing
from .results import why_no_score


def feedback_page(course: Class, standing: Standing) -> bytes:
    no_score = "" if standing.verdict.scored else why_no_score(standing.verdict)
    return page("feedback", homework=course.homework, standing=standing, no_score=no_score)
