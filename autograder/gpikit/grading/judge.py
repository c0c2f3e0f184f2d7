"""The one judge. Every route, from `gpikit grade` to Gradescope, ends in `Judge.grade`."""

import contextlib
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.outcome import Ending

from ..common.errors import GraderError, KitError, UnreadableError
from ..course.homework import Homework
from ..course.problems import Store, Variant
from ..sandbox.fork_server import ForkServer
from ..sandbox.messages import Mode
from ..sandbox.selftest import confine
from ..submissions.choose import choose
from ..submissions.discover import Submission
from ..submissions.notebook import Work
from ..submissions.written import lost_headings, written_answers
from . import remarks
from .carried_problem import CODE, borrowed_answers, changed_problem, identify
from .notebook_run import Notebook, NotebookRun
from .policy import Trial
from .record import (
    GRADED,
    GRADER_ERROR,
    NOT_ATTEMPTED,
    UNREADABLE,
    Record,
)
from .verdicts import verdicts


class Judge:
    def __init__(self, homework: Homework, confined: bool, private: Iterable[Path] = ()) -> None:
        """Student code is kept from the course folder, and from the `private` paths."""
        self.homework, self.store = homework, Store(homework)
        mode: Mode = "sandbox" if confined else "none"
        self.server = ForkServer(mode, homework.limits, [homework.folder, *private])

    def __enter__(self) -> Self:
        self.server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.server.close()

    @cached_property
    def shared_checks(self) -> list[Check]:
        return self.homework.experiment_checks(self.store.shared.problem)

    @cached_property
    def variables(self) -> list[str]:
        return list(
            dict.fromkeys(case.name for check in self.shared_checks for case in check.cases)
        )

    def prepare(self, strict: bool = sys.platform == "linux") -> list[str]:
        """Make the checks, before processes are forked, and prove the guards. See `confine`."""
        _ = self.homework.siblings, self.variables, self.store.by_sign
        return [] if self.server.mode == "none" else confine(self.server, strict)

    def grade_submission(self, submission: Submission) -> tuple[Record, Work | None]:
        """Whatever goes wrong with one submission ends in its record."""
        student, work = submission.student, None
        try:
            work, source, flags = choose(submission, self.homework.assignment.functions)
            record = self.grade(work, student, submission.aliases)
            record.source, record.flags = source, flags + record.flags
        except UnreadableError as error:
            record = Record(student, self.homework.name, UNREADABLE, cause=str(error))
            record.flags += ["late"] * bool(submission.late)
        except Exception as error:
            cause = str(error) if isinstance(error, GraderError | KitError) else repr(error)
            record = Record(student, self.homework.name, GRADER_ERROR, cause=cause)
        record.name, record.aliases = submission.name, submission.aliases
        record.filed_as, record.origin = submission.filed_as, submission.origin
        record.attempt = submission.attempt
        record.flags += submission.flags
        return record, work

    def grade(self, work: Work, student: str, aliases: Sequence[str] = ()) -> Record:
        homework = self.homework
        record = Record(student, homework.name, GRADED, confined=self.server.mode != "none")
        record.answered, record.digest = list(written_answers(work, homework)), work.digest
        variables = [CODE, *self.store.shared.problem.telling, *self.variables]
        functions, staffs = homework.assignment.functions, homework.answers.script()
        trial = Trial(homework, Notebook(self.server, work, variables, functions, staffs))
        with contextlib.closing(trial), np.errstate(all="ignore"):
            variant, checks = self._problem(trial.own, record, [student, *aliases])
            trial.run([*homework.function_checks, *checks])
            record.questions = verdicts(trial, variant)
            wrong = [o for q in homework.of_kind("experiment") for o in trial.failures(q.id)]
            changed = changed_problem(variant, trial.own.read) if wrong else []
        record.flags += borrowed_answers(self.store, variant, wrong)
        record.remarks = remarks.on_notebook(trial) + changed
        if headless := lost_headings(work, homework):
            record.flags.append(
                f"has lost the heading of {', '.join(headless)}: look in the notebook"
            )
        record.flags += remarks.for_staff(trial, record)
        broken = any(o.error == "SyntaxError" for o in trial.troubles.values())
        tried = broken or record.answered or any(q.obstacle for q in record.questions.values())
        if not tried and all(trial.unwritten(q.id) for q in homework.autograded):
            record.status = NOT_ATTEMPTED
        return record

    def _problem(
        self, run: NotebookRun, record: Record, names: list[str]
    ) -> tuple[Variant, list[Check]]:
        answered = any(run.read(name).kind is not Ending.MISSING for name in self.variables)
        variant, record.flags = identify(self.store, names, run.read, answered)
        record.variant = variant.student
        if variant.code == self.store.shared.code:
            return variant, self.shared_checks
        return variant, self.homework.experiment_checks(variant.problem)
