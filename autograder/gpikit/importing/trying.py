"""Trying each test on the master's own solution, to find the safest way that it can be carried."""

import contextlib
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.diagnose import smallest_failure

from ..common.files import write_tree
from ..course.homework import Homework
from ..course.lessons.notebook import Lesson
from ..course.settings.reading import load_homework
from ..course.settings.schema import COURSE_FILE, FORMAT
from ..grading.judge import Judge
from ..grading.policy import Trial
from ..release.other_draws import seeded_checks
from ..release.timing import seconds_to_state, slowest_by_question
from ..sandbox.limits import Limits
from ..submissions.notebook import Work
from .folder import Folder
from .master import Question, Test
from .question_files import Decisions, function_names
from .translation import Candidate

# Wide enough for any solution that a class could be graded on.
COURSE = f"""format = {FORMAT}
secret = "only for trying a master"
[limits]
statement_seconds = 120
notebook_seconds = 600
call_seconds = 30
question_seconds = 600
"""
SLOW = 5  # seconds. A test that takes longer may spend them going between two processes.
MOST_TROUBLES = 5


class Trying:
    """Decides how each test is carried, and adds what it finds to the master's notes."""

    def __init__(self, folder: Folder, candidates: dict[Test, list[Candidate]]) -> None:
        self.folder = folder
        self.master = folder.master
        self.left = {test: list(each) for test, each in candidates.items() if each}
        self.decisions = Decisions({test: each[0] for test, each in self.left.items()})
        self.failures: dict[Test, str] = {}  # of the tests that are left out
        self.seconds: dict[str, float] = {}  # the slowest call or statement, by question

    def decide(self) -> None:
        """Try the tests until the solution passes all that are left."""
        doubtful = [
            question for question in self.master.questions if self.decisions.tests_of(question)
        ]
        is_first = True
        changed: list[Question] = []
        while doubtful:
            with self._judge() as judge:
                solution = Lesson(judge.homework, judge.store.shared).solved()
                trial = _tried(judge, Work(solution), doubtful)
                if is_first:
                    self._note_troubles(trial)
                self.seconds |= slowest_by_question(trial)
                changed = [question for question in doubtful if self._moves_on(trial, question)]
                doubtful = [question for question in changed if self.decisions.tests_of(question)]
                if not changed:
                    self._find_seeded_tests(judge)
            is_first = False
        if changed and self.decisions.carried:  # the last judge had tests that are now left out
            with self._judge() as judge:
                self._find_seeded_tests(judge)
        for question in self.master.questions:
            seconds = seconds_to_state(self.seconds.get(question.id, 0), Limits().call_seconds)
            if seconds:
                self.decisions.seconds[question] = seconds

    @contextlib.contextmanager
    def _judge(self) -> Iterator[Judge]:
        """Yield a judge of the assignment as it is decided so far, in a course of its own."""
        with tempfile.TemporaryDirectory() as scratch:
            course = Path(scratch)
            texts = {
                name: text.encode() for name, text in self.folder.texts(self.decisions).items()
            }
            write_tree(course / self.folder.name, texts | self.folder.copies)
            (course / COURSE_FILE).write_text(COURSE)
            # As in a build, only the staff's own code runs.
            with Judge(load_homework(course, self.folder.name), confined=False) as judge:
                yield judge

    def _checks_of(self, homework: Homework, question: Question) -> dict[Test, Check]:
        by_function = {}
        for check in homework.experiment_tests:
            if check.question == question.id and check.test:
                by_function[check.test.function] = check
        names = function_names(question)
        return {test: by_function[names[test]] for test in self.decisions.tests_of(question)}

    def _moves_on(self, trial: Trial, question: Question) -> bool:
        """Take the next candidate for each test that failed. Return whether any did."""
        has_moved = False
        for test, check in self._checks_of(trial.homework, question).items():
            has_another = len(self.left[test]) > 1
            is_slow = has_another and trial.notebook.slowest.get(check, 0) > SLOW
            if check in trial.earned and not is_slow:
                continue
            has_moved = True
            self.left[test].pop(0)
            if has_another:
                self.decisions.carried[test] = self.left[test][0]
            else:
                del self.decisions.carried[test]
                self.failures[test] = smallest_failure(check, trial.evidence(check))
        return has_moved

    def _note_troubles(self, trial: Trial) -> None:
        for outcome in list(trial.troubles.values())[:MOST_TROUBLES]:
            _, _, line = outcome.where.partition(": ")
            cells = [each.cell for each in self.master.pieces if line and line in each.source]
            cause = f"{outcome.error}: {outcome.message}" if outcome.error else outcome.message
            what = f"The solution stops at `{line}` with {cause.rstrip('.')}."
            self.master.note(cells[0] if cells else 0, what, "Mend the master, and import again.")

    def _find_seeded_tests(self, judge: Judge) -> None:
        """Try the solution with each question's random numbers drawn in another, right, way."""
        seeded = seeded_checks(judge, judge.homework.placed)
        for drawing in self.master.questions:
            for question in self.master.questions:
                for test, check in self._checks_of(judge.homework, question).items():
                    if check in seeded.get(drawing.id, ()):
                        self._note_seeded(test, drawing)

    def _note_seeded(self, test: Test, drawing: Question) -> None:
        self.decisions.prescribed.add(drawing)
        what = (
            f"This test fails right code that draws its random numbers otherwise than {drawing.id}."
        )
        advice = (
            "The handout now says that the draws are prescribed. Describe them in the question, or "
            'see "Grade a random algorithm" in the manual.'
        )
        self.master.note(test.cell, what, advice)


def _tried(judge: Judge, work: Work, questions: Collection[Question]) -> Trial:
    ids = [question.id for question in questions if question.id in judge.homework.placed]
    _, trial = judge.examine(work, names=(), questions=ids, repair=False)
    return trial
