"""The one judge. Every route, from `gpikit grade` to Gradescope, ends in `Judge.grade`."""

import contextlib
import re
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.outcome import Ending

from ..common.errors import GraderError, KitError
from ..course.homework import Homework
from ..course.lesson import Lesson
from ..course.problems import Store, Variant
from ..sandbox.fork_server import ForkServer
from ..sandbox.messages import Mode
from ..sandbox.selftest import confine
from ..submissions.candidates import Fetch, candidates
from ..submissions.notebook import Work
from ..submissions.upload import Upload
from ..submissions.written import answer_digest, lost_headings, not_handed_out, written_answers
from . import remarks
from .carried_problem import (
    CODE,
    as_supplied,
    borrowed_answers,
    changed_problem,
    identify,
    to_supply,
    typed_id,
)
from .notebook_run import Notebook, NotebookRun
from .policy import Trial
from .repair.findings import Findings
from .results import question_results
from .verdict import Status, Verdict

DOCUMENT = re.compile(r"\.(pdf|html|docx)$", re.IGNORECASE)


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

    @cached_property
    def handout(self) -> str:
        return Lesson(self.homework, self.store.shared).text

    def prepare(self, strict: bool = sys.platform == "linux") -> list[str]:
        """Make the checks, before processes are forked, and prove the guards. See `confine`."""
        _ = self.homework.siblings, self.variables, self.store.filed, self.handout
        return [] if self.server.mode == "none" else confine(self.server, strict)

    def grade_upload(
        self, upload: Upload, fetch: Fetch, names: Sequence[str]
    ) -> tuple[Verdict, Work | None]:
        """That of its best file. Whatever goes wrong with one upload ends in its verdict."""
        try:
            works, causes, _ = candidates(upload, fetch, self.homework)
            graded = {file.path: (self.grade(work, names), work) for file, work in works.items()}
        except Exception as error:
            cause = str(error) if isinstance(error, GraderError | KitError) else repr(error)
            return Verdict(Status.GRADER_ERROR, cause), None
        paths = [file.path for file in upload.files]
        best = max(graded, key=lambda path: self._worth(graded[path][0]), default=None)
        if best is None or (causes and graded[best][0].status is Status.NOT_ATTEMPTED):
            found = f"no notebook or script was found, only {_few(paths) or 'nothing'}"
            return Verdict(Status.UNREADABLE, causes[0] if causes else found), None
        verdict, work = graded.pop(best)
        verdict.source = best
        notes = {
            f"graded {best}, the best of its files, and not": list(graded),
            "not graded:": causes,
            "also handed in": [path for path in paths if DOCUMENT.search(path)],
        }
        verdict.flags += [f"{what} {_few(items)}" for what, items in notes.items() if items]
        return verdict, work

    def _worth(self, verdict: Verdict) -> tuple[bool, float]:
        """The most that a file could earn, once a person has looked at it."""
        open_to_people = {
            *verdict.answered,
            *(id for id, q in verdict.questions.items() if q.obstacle),
        }
        questions = self.homework.questions
        most = sum(q.points for q in questions if q.id in open_to_people)
        sure = verdict.score(q for q in questions if q.id not in open_to_people)
        return verdict.status is Status.GRADED, round(most + sure, 2)

    def grade(self, work: Work, names: Sequence[str] = (), repair: bool = True) -> Verdict:
        """`names` are those under which the student may have a variant."""
        homework, answers = self.homework, written_answers(work, self.homework)
        verdict = Verdict(Status.GRADED, digest=work.digest, confined=self.server.mode != "none")
        verdict.answered, code = list(answers), work.code_digest
        verdict.digests = {
            q.id: answer_digest(answers.get(q.id, [])) if q.kind == "written" else code
            for q in homework.questions
        }
        variables = [CODE, *self.store.shared.problem.telling, *self.variables]
        supplied = to_supply(self.store, names, work.all_code)
        problem = as_supplied(supplied) if supplied else {}
        functions, staffs = homework.functions, homework.answers.script()
        trial = Trial(homework, Notebook(self.server, work, variables, functions, staffs, problem))
        with contextlib.closing(trial), np.errstate(all="ignore"):
            variant, checks = self._problem(trial.own, verdict, names)
            trial.run([*homework.function_checks, *checks])
            verdict.questions = question_results(trial, variant)
            wrong = [o for q in homework.of_kind("experiment") for o in trial.failures(q.id)]
            changed = changed_problem(variant, trial.own.read) if wrong else []
            if repair:
                Findings(trial, verdict.questions).look_into(trial)
        verdict.flags += borrowed_answers(self.store, variant, wrong)
        verdict.remarks = remarks.on_notebook(trial) + changed
        later = not_handed_out(work, homework)
        if headless := [id for id in lost_headings(work, homework) if id not in later]:
            verdict.flags.append(
                f"has lost the heading of {', '.join(headless)}: look in the notebook"
            )
        verdict.flags += remarks.for_staff(trial, verdict)
        broken = any(o.error == "SyntaxError" for o in trial.troubles.values())
        tried = broken or verdict.answered or any(q.obstacle for q in verdict.questions.values())
        if not tried and all(trial.unwritten(q.id) for q in homework.autograded):
            verdict.status = Status.NOT_ATTEMPTED
        elif later:
            verdict.flags.append(f"has an earlier handout, without {', '.join(later)}")
            for id in (id for id in later if id in verdict.questions and trial.unwritten(id)):
                verdict.questions[id].obstacle = "this notebook's handout did not have it"
        return verdict

    def _problem(
        self, run: NotebookRun, verdict: Verdict, names: Sequence[str]
    ) -> tuple[Variant, list[Check]]:
        answered = any(run.read(name).kind is not Ending.MISSING for name in self.variables)
        typed = typed_id(run.notebook.work.all_code)
        variant, verdict.flags = identify(self.store, names, run.read, answered, typed)
        verdict.variant, verdict.problem = variant.student, variant.code
        if variant.code == self.store.shared.code:
            return variant, self.shared_checks
        return variant, self.homework.experiment_checks(variant.problem)


def _few(texts: list[str]) -> str:
    return ", ".join(texts[:4]) + (f" and {len(texts) - 4} more" if texts[4:] else "")
