"""Proving a handout before it is written: the model answer passes, and the blank fails."""

from typing import NamedTuple

from ..common.errors import KitError
from ..grading.judge import Judge
from ..grading.policy import Trial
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
    homework = judge.homework
    questions = [question.id for question in homework.autograded]
    work = read_work(f"{proof.name}.ipynb", notebook)
    verdict, trial = judge.examine(work, names=(), questions=questions, repair=False)
    for id, result in verdict.questions.items():
        for check in result.checks:
            if check.passed != proof.must_pass:
                _require_no_missing_file(trial)
                raise _disproved(trial, proof, id, check, verdict)


def _disproved(
    trial: Trial, proof: Proof, question: str, check: CheckResult, verdict: Verdict
) -> KitError:
    file = trial.homework.question(question).file
    subject = f"{file}: the {proof.name}" if file else f"The {proof.name}"
    verb = "passes" if check.passed else "fails"
    hint = ""
    if trial.saw_a_stop:
        hint = (
            f"Does it need more time or memory? See [{trial.homework.name}.limits] in course.toml."
        )
    elif check.title.startswith("test: "):
        hint = "A test gets copies of plain data, and no arithmetic on other objects."
    elif file:
        hint = "Is its result the same on every call?"
    details = "\n".join([check.text, *verdict.remarks[:2]]).strip()
    return KitError(
        f"{subject} {verb} a check of {question} ({check.title}), so nothing was written. "
        f"{hint}\n{details}"
    )


def _require_no_missing_file(trial: Trial) -> None:
    for outcome in trial.troubles.values():
        if outcome.error in MISSING_FILE_ERRORS:
            raise missing_file(trial.homework, outcome.error, outcome.message)
