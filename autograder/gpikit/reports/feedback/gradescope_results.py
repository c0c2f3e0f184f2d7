"""A verdict in Gradescope's results.json format."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...course.assignments.question import Question
from ...course.homework import Homework
from ...grading.verdict import CheckResult, Place, QuestionResult, Status, Verdict
from .reasons import arithmetic, reasons

Test = dict[str, Any]
UPLOAD = "Upload your notebook (the .ipynb file), or the zip that its last cell makes."
UNCONFIRMED = "This public check does not count, as your code fails it with other numbers."


def why_no_score(verdict: Verdict) -> str:
    """Return what to tell a student whose work has no score."""
    if verdict.status == Status.UNREADABLE:
        return f"Your submission could not be read: {verdict.cause}. {UPLOAD}"
    if verdict.status == Status.GRADER_ERROR:
        return "The grader failed, so there is no score. That is not your fault: tell the staff."
    return "Nothing was handed in."


def check_output(question: QuestionResult, check: CheckResult) -> str:
    """Return a check's text, followed by the question's hint if the check failed."""
    parts = [check.text]
    if not check.passed:
        parts.append(question.hint)
    return "\n\n".join(filter(None, parts))


def results(
    homework: Homework,
    verdict: Verdict,
    marks: Mapping[str, float | None] = {},
    added: float = 0,
    quiz: float = 0,
) -> dict[str, Any]:
    """Return the contents of results.json.

    `marks` are the final ones, where people have had a hand in them. `added` is the sum of the
    adjustments and of what lateness costs, and `quiz` the points from the quiz.
    """
    about = {"status": verdict.status, "flags": verdict.flags, "variant": verdict.variant}
    common = {"output_format": "text", "extra_data": about}
    has_a_total = verdict.scored or (marks and None not in marks.values())
    if not has_a_total:
        return {"output": why_no_score(verdict), "tests": [], **common}
    hidden = homework.hidden_visibility
    tests: list[Test] = []
    for number, question in enumerate(homework.questions, start=1):
        result = verdict.questions.get(question.id)
        own = _tests_of(question, result, marks.get(question.id), hidden)
        for index, test in enumerate(own, start=1):
            tests.append(test | {"number": f"{number}.{index:02}", "output_format": "text"})
    if quiz:
        tests.append(_test("quiz", score=quiz, most=homework.quiz.points, visibility=hidden))
    if added:
        tests.append(_test("adjustment", score=added, visibility=hidden))
    return {
        "score": round(sum(test["score"] for test in tests), 2),
        "output": "\n\n".join(verdict.remarks),
        "stdout_visibility": "hidden",
        "tests": tests,
        **common,
    }


def _tests_of(
    question: Question, result: QuestionResult | None, mark: float | None, hidden: str
) -> Iterator[Test]:
    """Yield tests that add up to a question's mark. `hidden` is the visibility of hidden ones.

    What a visible test shows does not depend on anything that is learnt later. So whatever
    changes the mark after the checks is a hidden test of its own.
    """
    title = "marked by the staff"
    if not result:
        if mark is not None:
            yield _test(question.id, title, score=mark, most=question.points, visibility=hidden)
        return
    yield from _check_tests(question, result, hidden)
    yield from _unconfirmed_tests(question, result, hidden)
    explanation = _explaining_test(question, result, hidden)
    if explanation:
        yield explanation
    if mark is not None and mark != result.mark(question):
        yield _test(question.id, title, score=mark - result.mark(question), visibility=hidden)


def _check_tests(question: Question, result: QuestionResult, hidden: str) -> Iterator[Test]:
    """Yield a test for each check. The first also shows the question's notes."""
    shares = result.shares(question.points)
    for index, (check, share) in enumerate(zip(result.checks, shares, strict=True)):
        title = check.title
        visibility = "visible"
        if check.hidden:
            title += " (hidden)"
            visibility = hidden
        extra = {}
        if result.mistake and not check.passed:
            extra["mistake"] = result.mistake
        paragraphs = [check_output(result, check)]
        if index == 0:
            paragraphs += result.notes
        score = share if check.passed else 0
        test = _test(
            question.id, title, score=score, most=share, visibility=visibility, extra=extra
        )
        yield test | _outcome(check.passed, "\n\n".join(paragraphs).strip())


def _unconfirmed_tests(question: Question, result: QuestionResult, hidden: str) -> Iterator[Test]:
    """Yield a test that takes back the points of each check that fails with other numbers."""
    for check, share in zip(result.checks, result.shares(question.points), strict=True):
        if check.unconfirmed:
            title = f"{check.title}, with other numbers (hidden)"
            test = _test(question.id, title, score=-share, visibility=hidden)
            yield test | _outcome(passed=False, output=UNCONFIRMED)


def _explaining_test(question: Question, result: QuestionResult, hidden: str) -> Test | None:
    """Return the test that leads from the checks' score to the mark, if it has anything to say."""
    why = "\n".join([*reasons(result, question), arithmetic(result, question)]).strip()
    if not why:
        return None
    extra: dict[str, Any] = {}
    mistakes = [fault.mistake for fault in result.faults if fault.mistake]
    if mistakes:
        extra["mistake"] = mistakes[0]
    if result.places:
        extra["places"] = [_stated_parts(place) for place in result.places]
    mark = result.mark(question)
    test = _test(
        question.id,
        "how the mark came about (hidden)",
        score=mark - result.score(question.points),
        visibility=hidden,
        extra=extra,
    )
    return test | _outcome(mark == question.points, why)


def _stated_parts(place: Place) -> dict[str, Any]:
    return {name: value for name, value in vars(place).items() if value}


def _test(
    question: str,
    title: str = "",
    *,
    score: float,
    most: float = 0,
    visibility: str,
    extra: Mapping[str, Any] = {},
) -> Test:
    return {
        "name": f"{question}: {title}" if title else question,
        "score": round(score, 2),
        "max_score": most,
        "visibility": visibility,
        "extra_data": {"question": question, **extra},
    }


def _outcome(passed: bool, output: str) -> Test:
    return {"status": "passed" if passed else "failed", "output": output}
