"""The one judge. Every route, from `gpikit grade` to Gradescope, ends in `Judge.grade`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from gpikit_assignments.answers import FORM
from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.compare import as_numbers, find_fault
from gpikit_assignments.coursekit.diagnose import Observation, Suspect, diagnose, smallest_failure
from gpikit_assignments.spec import Question

from ..errors import GraderError, KitError, UnreadableError
from ..homework import Homework
from ..problems import Store, Variant
from ..record import (
    GRADED,
    GRADER_ERROR,
    NOT_ATTEMPTED,
    UNREADABLE,
    CheckResult,
    QuestionResult,
    Record,
)
from ..release.lesson import Lesson
from ..submissions.choose import choose
from ..submissions.discover import Submission
from ..submissions.notebook import Work
from ..submissions.written import written_answers
from ..worker.confine import Mode
from . import remarks
from .identity import MARKS, borrowed_answers, identify
from .nursery import Nursery
from .session import Session, Shared
from .suspects import forms, suspects
from .trial import Trial
from .worker import Clock

PUBLIC_WEIGHT, HIDDEN_WEIGHT = 1, 2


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
        record.flags += submission.flags
        return record, work

    def grade(self, work: Work, student: str, aliases: Sequence[str] = ()) -> Record:
        homework = self.homework
        record = Record(student, homework.name, GRADED, confined=self.nursery.mode != "none")
        record.answered = list(written_answers(work, homework))
        trial = Trial(homework, self._shared(work))
        try:
            variant, checks = self._problem(trial.session(), record, [student, *aliases])
            with np.errstate(all="ignore"):
                trial.run([*homework.function_checks, *checks])
                mistakes = {q.id: self._diagnose(trial, q) for q in homework.of_kind("function")}
                for question in homework.autograded:
                    result = self._result(trial, question, mistakes.get(question.id))
                    record.questions[question.id] = result
                self._follow_through(trial, record, variant, mistakes)
                wrong = [o for q in homework.of_kind("experiment") for o in trial.failures(q.id)]
                record.flags += borrowed_answers(self.store, variant, wrong)
        finally:
            trial.close()
        record.remarks = remarks.on_notebook(trial)
        record.flags += remarks.for_staff(trial, record)
        tried = any(o.error == "SyntaxError" for o in trial.troubles.values()) or record.answered
        if not tried and all(trial.unwritten(q.id) for q in homework.autograded):
            record.status = NOT_ATTEMPTED
        return record

    def _shared(self, work: Work) -> Shared:
        clock = Clock(self.homework.limits.submission_seconds)
        variables = [*MARKS, *self.variables]
        return Shared(self.nursery, work, variables, self.homework.answers.script(), clock)

    def _problem(
        self, session: Session, record: Record, names: list[str]
    ) -> tuple[Variant, list[Check]]:
        answered = any(session.read(name).kind != "missing" for name in self.variables)
        variant, record.flags = identify(self.store, names, session.read, answered)
        record.variant = variant.student
        if variant.code == self.store.shared.code:
            return variant, self.shared_checks
        return variant, self.homework.experiment_checks(variant.problem)

    def _diagnose(self, trial: Trial, question: Question) -> Suspect | None:
        checks = trial.checks[question.id]
        if all(check in trial.earned for check in checks):
            return None
        seen = [o for check in checks for o in trial.evidence(check)]
        return diagnose(seen, suspects(self.homework.answers, question.id))

    def _result(self, trial: Trial, question: Question, mistake: Suspect | None) -> QuestionResult:
        checks, charged = [], set()
        for check in trial.checks[question.id]:
            weight = 0 if check.family == FORM else HIDDEN_WEIGHT if check.hidden else PUBLIC_WEIGHT
            passed = check in trial.earned
            seen = trial.shown.get(check, trial.evidence(check))
            text = "" if passed else smallest_failure(check, seen)
            # Right results with a changed argument cost one public and one hidden check, not all.
            if not passed and trial.only_changes_arguments(check):
                if passed := check.hidden in charged:
                    text = (
                        "The results are right. The changed argument is charged in another check."
                    )
                charged.add(check.hidden)
            checks.append(CheckResult(check.title, check.hidden, weight, passed, text))
        id, hint = (mistake.id, mistake.hint) if mistake else ("", "")
        return QuestionResult(checks, id, hint, remarks.on_question(trial, question))

    def _follow_through(
        self, trial: Trial, record: Record, variant: Variant, mistakes: dict[str, Suspect | None]
    ) -> None:
        """A number that was typed in cannot be computed again with stand-ins. It is accepted if it
        is what the model experiment gives with the very mistakes that were already charged."""
        typed = {
            check: seen[0]
            for question in self.homework.of_kind("experiment")
            for check in trial.checks[question.id]
            if check not in trial.earned and (seen := trial.evidence(check)) and _is_off(seen[0])
        }
        made = [form for form in forms(self.homework.answers) if form.suspect in mistakes.values()]
        if not typed or not made:
            return
        sources = {form.mistake.question: form.source for form in made}
        cells = Lesson(self.homework, variant).solved(sources)
        shared = self._shared(Work(cells))
        shared.clock.left = min(trial.shared.clock.left, self.homework.limits.statement_seconds)
        session = Session(shared, {})
        try:
            for check, observation in typed.items():
                theirs = as_numbers(session.read(observation.case.name).value)
                case = replace(observation.case, expected=theirs)
                if theirs is not None and theirs.size and not find_fault(case, observation.outcome):
                    result = record.questions[check.question]
                    verdict = result.checks[trial.checks[check.question].index(check)]
                    verdict.passed, verdict.text = (
                        True,
                        remarks.followed_through(case.name, sources),
                    )
        finally:
            session.close()


def _is_off(observation: Observation) -> bool:
    numeric = isinstance(observation.case.expected, np.ndarray)
    return (
        numeric and observation.fault is not None and observation.fault.kind in ("value", "shape")
    )
