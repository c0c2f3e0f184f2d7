"""How a mark came about, and where the fault lies. This is for after the deadline."""

from collections.abc import Iterator
from dataclasses import replace

from ..common.pages import shown
from ..course.spec import Question
from ..grading.verdict import QuestionResult

KINDS = {
    "slip": "a slip",
    "rule": "a missed rule",
    "misunderstanding": "a misunderstanding",
    "unnamed": "a fault that one small change mends",
}


def reasons(result: QuestionResult, question: Question) -> Iterator[str]:
    """A repair shows that a change is enough, not that the line is wrong. It is never shown."""
    hints = [fault.hint for fault in result.faults if fault.hint not in ("", result.hint)]
    where = " and ".join(map(str, result.places))
    if result.is_mended:
        count = "One change" if len(result.faults) < 2 else "Two changes"
        yield f"{count} in {where} would be enough to pass every check."
    elif where:
        yield f"A change in {where} passes more checks, but not all."
    yield from (f"There is a further mistake. {hint}" for hint in hints)
    if result.charged_to:
        carried = sum(check.carried for check in result.checks)
        yield (
            f"{carried} checks fail here only through the fault in your own helper that is charged "
            f"to {result.charged_to}. They count as passed."
        )
    checks, mark = replace(result, faults=[]).mark(question), result.mark(question)
    if result.faults:
        costs = ", and of the rest ".join(
            f"{KINDS[fault.kind]} costs at most {100 * fault.share(question):g}%"
            for fault in result.faults
        )
        end = f"so the mark is {shown(mark)}" if mark > checks else "which would leave no more"
        given = f"{shown(checks)} of {shown(question.points)}"
        yield f"The checks give {given}. By the rubric {costs}, {end}."
