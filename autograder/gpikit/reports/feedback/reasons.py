"""How a mark came about, and where the fault lies. This is for after the deadline."""

from collections.abc import Iterator

from ...common.pages import shown
from ...course.assignments.question import KINDS, Question
from ...grading.verdict import QuestionResult


def reasons(result: QuestionResult, question: Question) -> Iterator[str]:
    """Yield the sentences that explain a mark.

    A repair shows that a change is enough, not that the line is wrong. The change is never shown.
    """
    where = " and ".join(map(str, result.places))
    if result.is_mended:
        count = "One change" if len(result.faults) < 2 else "Two changes"
        yield f"{count} in {where} would be enough to pass every check."
        for place in result.other_places:
            yield f"So would one in {place}."
    elif where:
        yield f"A change in {where} passes more checks, but not all."
    yield from _findings(result, question)
    if result.pays_for:
        yield (
            f"The fault is in your {result.pays_for}, though that passes its own checks. "
            "It costs you once, here."
        )
    if result.shared_helper:
        yield (
            f"The calls that fail here run your helper {result.shared_helper}, as do those of "
            f"{result.charged_to}. A fault in it costs you once, so a person marks this question."
        )
    elif result.charged_to:
        carried = sum(check.carried for check in result.checks)
        yield (
            f"{carried} checks fail here only through the fault in your own helper that is charged "
            f"to {result.charged_to}. They count as passed."
        )


def _findings(result: QuestionResult, question: Question) -> list[str]:
    """Return what is known of the faults, beyond the hint that the result has already."""
    faults = [*result.faults, *result.deductions(question)]
    of_format = [fault for fault in result.evidence if fault.kind == "format"]
    if of_format:
        others = [fault for fault in faults if fault.kind != "format"]
        faults = of_format + others
    findings = []
    for fault in faults:
        if fault.hint in ("", result.hint):
            continue
        finding = fault.hint
        if fault.mistake and len(result.faults) > 1:
            # A hint was written for its mistake alone, and may say that all else is right.
            finding = f'One of the mistakes, if made alone, looks like this: "{fault.hint}"'
        if finding not in findings:
            findings.append(finding)
    return findings


def arithmetic(result: QuestionResult, question: Question) -> str:
    """Return how deductions lead to the grader's mark, if they leave more than the checks give."""
    checks = result.by_checks(question.points)
    mark = result.mark(question)
    if result.is_perfect:
        return ""
    if mark < checks:
        return (
            f"Your results are just those of {result.answers_instead}, which has its own marks. "
            f"So the checks' {shown(checks)} are cut to the {shown(mark)} that a wrong idea leaves."
        )
    if mark == checks:
        by_parts = any(fault.kind == "partly" for fault in result.deductions(question))
        return (
            f"The checks that pass give no less, {shown(checks)}, so that counts."
            if by_parts
            else ""
        )
    costs: list[str] = []
    faults = result.deductions(question)
    for fault in faults:
        rest = " of the rest" if costs else ""
        costs.append(f"{100 * fault.share(question):.3g}%{rest} for {KINDS[fault.kind]}")
    is_a_floor = [each.size < each.share(question) for each in faults if each.kind == "partly"]
    floor = (
        " However right its parts are, code that fails loses at least that much."
        if any(is_a_floor)
        else ""
    )
    return (
        f"The checks alone would give {shown(checks)} of {shown(question.points)}. Instead, the "
        f"grader takes off {', and '.join(costs)}, which leaves {shown(mark)}.{floor}"
    )
