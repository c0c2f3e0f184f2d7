"""A verdict in Gradescope's results.json format."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..course.homework import Homework
from ..course.spec import Question
from ..grading.verdict import CheckResult, QuestionResult, Status, Verdict
from .reasons import arithmetic, reasons

Test = dict[str, Any]
UPLOAD = "Upload your notebook (the .ipynb file), or the zip that its last cell makes."
UNCONFIRMED = "This public check does not count, as your code fails it with other numbers."


def why_no_score(verdict: Verdict) -> str:
    if verdict.status == Status.UNREADABLE:
        return f"Your submission could not be read: {verdict.cause}. {UPLOAD}"
    if verdict.status == Status.GRADER_ERROR:
        return "The grader failed, so there is no score. That is not your fault: tell the staff."
    return "Nothing was handed in."


def check_output(question: QuestionResult, check: CheckResult) -> str:
    parts = [check.text, "" if check.passed else question.hint]
    return "\n\n".join(filter(None, parts))


def _test(
    question: str, title: str, score: float, most: float, visibility: str, **extra: Any
) -> Test:
    return {
        "name": f"{question}: {title}" if title else question,
        "score": round(score, 2),
        "max_score": most,
        "visibility": visibility,
        "extra_data": {"question": question, **extra},
    }


def _said(passed: bool, output: str) -> Test:
    return {"status": "passed" if passed else "failed", "output": output}


def _checked(question: Question, result: QuestionResult, hidden: str) -> Iterator[Test]:
    """What a visible test shows does not depend on anything that is learnt later."""
    checks = list(zip(result.checks, result.shares(question.points), strict=True))
    for index, (check, share) in enumerate(checks):
        named = {"mistake": result.mistake} if result.mistake and not check.passed else {}
        title = f"{check.title} (hidden)" if check.hidden else check.title
        visibility = hidden if check.hidden else "visible"
        output = "\n\n".join([check_output(result, check), *([] if index else result.notes)])
        test = _test(question.id, title, share if check.passed else 0, share, visibility, **named)
        yield test | _said(check.passed, output.strip())
    for check, share in checks:
        if check.unconfirmed:
            title = f"{check.title}, with other numbers (hidden)"
            yield _test(question.id, title, -share, 0, hidden) | _said(False, UNCONFIRMED)
    if why := "\n".join([*reasons(result, question), arithmetic(result, question)]).strip():
        ids = [fault.mistake for fault in result.faults if fault.mistake]
        found: dict[str, Any] = {"mistake": ids[0]} if ids else {}
        if result.places:
            found["places"] = [{k: v for k, v in vars(p).items() if v} for p in result.places]
        mark, title = result.mark(question), "how the mark came about (hidden)"
        test = _test(question.id, title, mark - result.score(question.points), 0, hidden, **found)
        yield test | _said(mark == question.points, why)


def results(
    homework: Homework,
    verdict: Verdict,
    marks: Mapping[str, float | None] = {},
    added: float = 0,
    quiz: float = 0,
) -> dict[str, Any]:
    """`marks` are the final ones, where people have had a hand in them."""
    about = {"status": verdict.status, "flags": verdict.flags, "variant": verdict.variant}
    common = {"output_format": "text", "extra_data": about}
    if not verdict.scored:
        return {"output": why_no_score(verdict), "tests": [], **common}
    tests, hidden = list[Test](), homework.hidden_visibility
    for number, question in enumerate(homework.questions, start=1):
        result, mark = verdict.questions.get(question.id), marks.get(question.id)
        own = list(_checked(question, result, hidden)) if result else []
        score, most = (result.mark(question), 0) if result else (0, question.points)
        if mark is not None and (mark != score or not result):
            own.append(_test(question.id, "marked by the staff", mark - score, most, hidden))
        tests += [
            {**test, "number": f"{number}.{index:02}", "output_format": "text"}
            for index, test in enumerate(own, start=1)
        ]
    if quiz:
        tests.append(_test("quiz", "", quiz, homework.quiz.points, hidden))
    if added:
        tests.append(_test("adjustment", "", added, 0, hidden))
    return {
        "score": round(sum(test["score"] for test in tests), 2),
        "output": "\n\n".join(verdict.remarks),
        "stdout_visibility": "hidden",
        "tests": tests,
        **common,
    }
