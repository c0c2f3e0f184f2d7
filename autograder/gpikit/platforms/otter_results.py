"""A verdict in Otter's own classes, so that a machine without gpikit can unpickle it."""

from typing import Any

from otter.test_files import ExceptionTestFile, GradingResults, TestCase, TestCaseResult

from ..course.assignments.question import Question
from ..course.homework import Homework
from ..grading.verdict import QuestionResult, Verdict
from ..reports.feedback.gradescope_results import check_output, why_no_score
from ..reports.feedback.reasons import reasons


def otter_results(homework: Homework, verdict: Verdict) -> Any:
    """Return Otter's `GradingResults`, with a test file for each autograded question."""
    if not verdict.scored:
        error = RuntimeError(f"{why_no_score(verdict)} ({verdict.cause})")
        return GradingResults.without_results(error)
    files = []
    for question in homework.autograded:
        files.append(_test_file(question, verdict.questions[question.id]))
    graded = GradingResults(files)
    graded.output = "\n\n".join(verdict.remarks) or None
    graded.set_plugin_data("gpikit", {"flags": verdict.flags, "variant": verdict.variant})
    return graded


def _test_file(question: Question, result: QuestionResult) -> Any:
    """Return a question as Otter's test file, with a test case for each check."""
    cases = []
    outcomes = []
    for check, share in zip(result.checks, result.shares(question.points), strict=True):
        case = TestCase(
            name=check.title,
            body=None,
            hidden=check.hidden,
            points=share,
            success_message=None,
            failure_message=None,
        )
        paragraphs = [check_output(result, check) or "Passed."]
        if check is result.checks[0]:
            paragraphs += result.notes
        if check is result.checks[-1]:  # a hidden one
            paragraphs += reasons(result, question)
        cases.append(case)
        outcomes.append(TestCaseResult(case, "\n\n".join(paragraphs), check.counts))
    file = ExceptionTestFile(question.id, question.id, cases, all_or_nothing=False)
    file.test_case_results = outcomes
    file.update_score(result.mark(question))
    return file
