"""A verdict in Otter's own classes, so that a machine without gpikit can unpickle it."""

from typing import Any

from otter.test_files import ExceptionTestFile, GradingResults, TestCase, TestCaseResult

from ..course.homework import Homework
from ..grading.verdict import Verdict
from ..reports.reasons import reasons
from ..reports.results import check_output, why_no_score


def otter_results(homework: Homework, verdict: Verdict) -> Any:
    if not verdict.scored:
        return GradingResults.without_results(
            RuntimeError(f"{why_no_score(verdict)} ({verdict.cause})")
        )
    files = []
    for question in homework.autograded:
        result = verdict.questions[question.id]
        verdicts: list[Any] = []
        for check, share in zip(result.checks, result.shares(question.points), strict=True):
            case = TestCase(check.title, None, check.hidden, share, None, None)
            notes = [] if verdicts else result.notes
            if check is result.checks[-1]:  # a hidden one
                notes = [*notes, *reasons(result, question)]
            message = "\n\n".join([check_output(result, check) or "Passed.", *notes])
            verdicts.append(TestCaseResult(case, message, check.counts))
        file = ExceptionTestFile(question.id, question.id, [v.test_case for v in verdicts], False)
        file.test_case_results = verdicts
        file.update_score(result.mark(question))
        files.append(file)
    graded = GradingResults(files)
    graded.output = "\n\n".join(verdict.remarks) or None
    graded.set_plugin_data("gpikit", {"flags": verdict.flags, "variant": verdict.variant})
    return graded
