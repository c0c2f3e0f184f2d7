"""Proving a handout before it is written: the model answer passes, and the blank fails."""

from pathlib import Path
from typing import NamedTuple

from ..common.errors import KitError
from ..course.files.running import complaint
from ..course.lessons.notebook import Lesson, notebook_bytes
from ..course.variants.store import SHARED, draw_variant
from ..grading.judge import Judge
from ..grading.policy import Trial
from ..grading.verdict import CheckResult, Verdict
from ..submissions.notebook import read_work
from .completeness import MISSING_FILE_ERRORS, missing_file
from .other_draws import may_learn_nothing, seeded_checks
from .timing import require_room

WAY_OUT = (
    'A seed does not make that fair: see "Grade a random algorithm" in the manual. If the '
    "question's text prescribes each draw, add the line PRESCRIBES_DRAWS = True"
)


class Proof(NamedTuple):
    """What one of the staff's notebooks must do on every check."""

    name: str
    must_pass: bool


MODEL_PASSES = Proof("model answer", must_pass=True)
BLANK_FAILS = Proof("blank handout", must_pass=False)


def prove(judge: Judge, proof: Proof, notebook: bytes, only: str = "") -> None:
    """Grade the notebook, or `only` one question, and raise KitError where the proof fails."""
    homework = judge.homework
    questions = []
    for question in homework.autograded:
        # Tests of cells that students get whole, or that come earlier, may pass from the start.
        has_nothing_to_write = question.is_placed and not question.has_starter_code
        if only in ("", question.id) and (proof.must_pass or not has_nothing_to_write):
            questions.append(question.id)
    work = read_work(f"{proof.name}.ipynb", notebook)
    verdict, trial = judge.examine(work, names=(), questions=questions, repair=False)
    for id, result in verdict.questions.items():
        for check in result.checks:
            if check.passed != proof.must_pass:
                _require_no_missing_file(trial)
                raise _disproved(trial, proof, id, check, verdict)
    if proof.must_pass:
        require_room(trial)


def prove_one(judge: Judge, question: str) -> None:
    """Raise KitError unless the model answer passes this question's checks."""
    homework = judge.homework
    judge.store.shared = draw_variant(homework, SHARED)  # problem.py may have changed since a build
    lesson = Lesson(homework, judge.store.shared)
    prove(judge, MODEL_PASSES, notebook_bytes(lesson.solved()), only=question)


def prove_any_draws(judge: Judge) -> None:
    """Raise KitError if a key depends on how the model answer uses its random numbers."""
    homework = judge.homework
    free = [each.id for each in homework.autograded if each.file and not each.prescribes_draws]
    for id, (check, *_) in seeded_checks(judge, free).items():
        why = (
            "right code that draws its random numbers in another way fails a check of "
            f"{check.question} ({check.title}), so nothing was written. {WAY_OUT}"
        )
        raise complaint(Path(homework.question(id).file), None, why)
    for id in free:
        if may_learn_nothing(homework, id):
            why = (
                "right code can go through every hidden case and learn nothing, as when it never "
                "finds a reward. Wrong code would then pass too, so nothing was written. Add a "
                "case in which rewards come often, or in which epsilon is 1"
            )
            raise complaint(Path(homework.question(id).file), None, why)


def _disproved(
    trial: Trial, proof: Proof, question: str, check: CheckResult, verdict: Verdict
) -> KitError:
    file = trial.homework.question(question).file
    subject = f"{file}: the {proof.name}" if file else f"The {proof.name}"
    verb = "passes" if check.passed else "fails"
    hint = ""
    if trial.saw_a_stop:
        hint = (
            "Does it need more time? Add a line such as SECONDS = 30. For more memory, see "
            f"[{trial.homework.name}.limits] in course.toml."
        )
    elif check.title.startswith("test: "):
        hint = "A test gets copies of plain data, and proxies of other objects. See `in_notebook`."
    elif file:
        hint = f"Is its result the same on every call? If it is random: {WAY_OUT}."
    details = "\n".join([check.text, *verdict.remarks[:2]]).strip()
    return KitError(
        f"{subject} {verb} a check of {question} ({check.title}), so nothing was written. "
        f"{hint}\n{details}"
    )


def _require_no_missing_file(trial: Trial) -> None:
    for outcome in trial.troubles.values():
        if outcome.error in MISSING_FILE_ERRORS:
            raise missing_file(trial.homework, outcome.error, outcome.message)
