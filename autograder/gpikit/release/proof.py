"""Proving a handout before it is written: the model answer passes, and the blank fails."""

from typing import NamedTuple

from gpikit_assignments.coursekit.outcome import OUT_OF_MEMORY, TIMED_OUT

from ..common.errors import KitError
from ..course.homework import Homework
from ..grading.judge import Judge
from ..grading.verdict import CheckResult, Verdict
from ..submissions.notebook import read_work
from .completeness import MISSING_FILE_ERRORS, missing_file


class Proof(NamedTuple):
    """What one of the staff's notebooks must do on every check."""

    name: str
    must_pass: bool


MODEL_PASSES = Proof("model answer", must_pass=True)
BLANK_FAILS = Proof("blank handout", must_pass=False)


def prove(judge: Judge, proof: Proof, notebook: bytes) -> None:
    """Grade the notebook, and raise KitError for the first check on which the proof fails."""
    verdict = judge.grade(read_work(f"{proof.name}.ipynb", notebook), repair=False)
    for id, result in verdict.questions.items():
        for check in result.checks:
            if check.passed != proof.must_pass:
                _require_no_missing_file(judge.homework, verdict)
                raise _disproved(judge.homework, proof, id, check, verdict)


def _disproved(
    homework: Homework, proof: Proof, question: str, check: CheckResult, verdict: Verdict
) -> KitError:
    file = homework.question(question).file
    subject = f"{file}: the {proof.name}" if file else f"The {proof.name}"
    verb = "passes" if check.passed else "fails"
    hint = ""
    if _met_a_limit(check, verdict):
        hint = "Are the limits in course.toml too tight?"
    elif file:
        hint = "Is its result the same on every call?"
    details = "\n".join([check.text, *verdict.remarks[:2]]).strip()
    return KitError(
        f"{subject} {verb} a check of {question} ({check.title}), so nothing was written. "
        f"{hint}\n{details}"
    )


# A verdict keeps no `Outcome`, only its feedback. So these two look there for the outcomes' own
# messages and the errors' own names, and do not depend on the wording around those.


def _met_a_limit(check: CheckResult, verdict: Verdict) -> bool:
    feedback = "\n".join([check.text, *verdict.remarks])
    return TIMED_OUT.message in feedback or OUT_OF_MEMORY.message in feedback


def _require_no_missing_file(homework: Homework, verdict: Verdict) -> None:
    for line in "\n".join(verdict.remarks).split("\n"):
        for name in MISSING_FILE_ERRORS:
            _, found, message = line.partition(f"{name}: ")
            if found:
                raise missing_file(homework, name, message)
