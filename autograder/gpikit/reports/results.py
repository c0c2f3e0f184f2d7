"""A verdict in Gradescope's results.json format."""

from collections.abc import Mapping
from typing import Any

from ..course.homework import Homework
from ..grading.verdict import CheckResult, QuestionResult, Status, Verdict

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


def results(
    homework: Homework, verdict: Verdict, marks: Mapping[str, float | None] = {}, added: float = 0
) -> dict[str, Any]:
    """`marks` are the final ones, where people have had a hand in them."""
    about = {"status": verdict.status, "flags": verdict.flags, "variant": verdict.variant}
    if not verdict.scored:
        return {
            "output": why_no_score(verdict),
            "output_format": "text",
            "tests": [],
            "extra_data": about,
        }
    tests: list[dict[str, Any]] = []
    for number, question in enumerate(homework.questions, start=1):
        own: list[dict[str, Any]] = []
        score, withdrawn = 0.0, []
        if result := verdict.questions.get(question.id):
            score = result.score(question.points)
            for check, share in zip(result.checks, result.shares(question.points), strict=True):
                named = {"mistake": result.mistake} if result.mistake and not check.passed else {}
                notes = result.notes if not own else []
                own.append(
                    {
                        "name": f"{question.id}: {check.title}" + " (hidden)" * check.hidden,
                        "score": share if check.passed else 0.0,
                        "max_score": share,
                        "status": "passed" if check.passed else "failed",
                        "output": "\n\n".join([check_output(result, check), *notes]).strip(),
                        "visibility": homework.hidden_visibility if check.hidden else "visible",
                        "extra_data": {"question": question.id, **named},
                    }
                )
                if check.unconfirmed:
                    withdrawn.append(
                        {
                            "name": f"{question.id}: {check.title}, with other numbers (hidden)",
                            "score": -share,
                            "max_score": 0.0,
                            "status": "failed",
                            "output": UNCONFIRMED,
                            "visibility": homework.hidden_visibility,
                            "extra_data": {"question": question.id},
                        }
                    )
        own += withdrawn
        mark = marks.get(question.id)
        if mark is not None and (mark != score or not result):
            own.append(
                {
                    "name": f"{question.id}: marked by the staff",
                    "score": round(mark - score, 2),
                    "max_score": 0.0 if result else question.points,
                    "visibility": homework.hidden_visibility,
                    "extra_data": {"question": question.id},
                }
            )
        tests += [
            {**test, "number": f"{number}.{index:02}", "output_format": "text"}
            for index, test in enumerate(own, start=1)
        ]
    if added:
        extra = {"question": "adjustment"}
        visibility = homework.hidden_visibility
        tests.append(
            {
                "name": "adjustment",
                "score": added,
                "max_score": 0.0,
                "visibility": visibility,
                "extra_data": extra,
            }
        )
    return {
        "score": round(sum(test["score"] for test in tests), 2),
        "output": "\n\n".join(verdict.remarks),
        "output_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
        "extra_data": about,
    }
