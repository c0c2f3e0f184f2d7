"""The one judge. Every route, from `gpikit grade` to Gradescope, ends in `Judge.grade`."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from gpikit_assignments.coursekit.cases import Check

from ..errors import GraderError, KitError, UnreadableError
from ..homework import Homework
from ..problems import Store, Variant
from ..record import (
    GRADED,
    GRADER_ERROR,
    NOT_ATTEMPTED,
    UNREADABLE,
    Record,
)
from ..submissions.choose import choose
from ..submissions.discover import Submission
from ..submissions.notebook import Work
from ..submissions.written import lost_headings, written_answers
from ..worker.confine import Mode
from . import remarks
from .identity import MARKS, borrowed_answers, changed_problem, identify
from .nursery import Nursery
from .session import Session, Shared
from .trial import Trial
from .verdicts import verdicts
from .worker import Clock


class Judge:
    def __init__(self, homework: Homework, mode: Mode, private: Iterable[Path] = ()) -> None:
        """Student code is kept from the `private` paths even if they lie among the libraries."""
        self.homework, self.store = homework, Store(homework)
        self.nursery = Nursery(mode, homework.limits, [homework.folder, *private])

    def __enter__(self) -> Self:
        self.nursery.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.nursery.close()

    @cached_property
    def shared_checks(self) -> list[Check]:
        return self.homework.experiment_checks(self.store.shared.problem)

    @cached_property
    def variables(self) -> list[str]:
        return list(
            dict.fromkeys(case.name for check in self.shared_checks for case in check.cases)
        )

    def prepare(self) -> None:
        """Make the checks now: while the fork server warms up, and before processes are forked."""
        _ = self.homework.function_checks, self.variables, self.store.by_mark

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
        record = Record(student, homework.name, GRADED, confined=self.nursery.mode != "none")
        record.answered, record.digest = list(written_answers(work, homework)), work.digest
        trial = Trial(homework, self._shared(work))
        try:
            variant, checks = self._problem(trial.session(), record, [student, *aliases])
            with np.errstate(all="ignore"):
                trial.run([*homework.function_checks, *checks])
                record.questions = verdicts(trial, variant)
                wrong = [o for q in homework.of_kind("experiment") for o in trial.failures(q.id)]
                changed = changed_problem(variant, trial.session().read) if wrong else []
                record.flags += borrowed_answers(self.store, variant, wrong)
        finally:
            trial.close()
        record.remarks = remarks.on_notebook(trial) + changed
        if headless := lost_headings(work, homework):
            record.flags.append(
                f"has lost the heading of {', '.join(headless)}: look in the notebook"
            )
        record.flags += remarks.for_staff(trial, record)
        tried = any(o.error == "SyntaxError" for o in trial.troubles.values()) or record.answered
        if not tried and all(trial.unwritten(q.id) for q in homework.autograded):
            record.status = NOT_ATTEMPTED
        return record

    def _shared(self, work: Work) -> Shared:
        homework, variables = self.homework, [*MARKS, *self.variables]
        clock, functions = Clock(homework.limits.submission_seconds), homework.assignment.functions
        return Shared(self.nursery, work, variables, clock, functions, homework.answers.script())

    def _problem(
        self, session: Session, record: Record, names: list[str]
    ) -> tuple[Variant, list[Check]]:
        answered = any(session.read(name).kind != "missing" for name in self.variables)
        variant, record.flags = identify(self.store, names, session.read, answered)
        record.variant = variant.student
        if variant.code == self.store.shared.code:
            return variant, self.shared_checks
        return variant, self.homework.experiment_checks(variant.problem)
