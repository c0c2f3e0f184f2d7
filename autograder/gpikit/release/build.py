"""`gpikit build`: the handout and the staff's files, written only once they have been proved."""

from pathlib import Path

from ..common.errors import KitError
from ..common.files import locked, write_whole, zipped
from ..course.homework import Homework
from ..course.lesson import Lesson, notebook_bytes
from ..grading.judge import Judge
from ..submissions.notebook import read_work
from .bundle import write_bundle
from .handout import support_files, write_handout
from .leaks import LeakSearch


def build(homework: Homework) -> Path | None:
    """Returns where the old handout folder went, if someone had worked in it."""
    # Only the staff's own code runs here, so building needs no confinement.
    with Judge(homework, confined=False) as judge:
        shared = judge.store.shared
        lesson = Lesson(homework, shared)
        blank, solution = notebook_bytes(lesson.filled({})), notebook_bytes(lesson.solved())
        _prove(judge, "model answer", solution, passes=True)
        _prove(judge, "blank handout", blank, passes=False)
    files = {**support_files(homework, shared.problem), f"{homework.name}.ipynb": blank}
    LeakSearch(homework).refuse_leaks(files)
    with locked(homework.folder):
        judge.store.keep(shared)
        staff = homework.release / "staff"
        write_whole(staff / "solution.ipynb", solution)
        write_bundle(homework)
        return write_handout(
            homework.release / "handout", files, zipped(files), staff / "set-aside"
        )


def _prove(judge: Judge, what: str, notebook: bytes, passes: bool) -> None:
    verdict = judge.grade(read_work(f"{what}.ipynb", notebook))
    for id, question in verdict.questions.items():
        for check in question.checks:
            if check.passed != passes:
                verb = "passes" if check.passed else "fails"
                raise KitError(
                    f"The {what} {verb} a check of {id} ({check.title}), so nothing was written. "
                    f"Are the limits in course.toml too tight?\n{check.text}".strip()
                )
