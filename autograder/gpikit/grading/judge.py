"""The one judge. Every route, from `gpikit grade` to Gradescope, ends in `Judge.grade`."""

import contextlib
import re
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.outcome import Ending
from gpikit_assignments.coursekit.places import spans_of

from ..common.errors import GraderError, KitError
from ..course.homework import Homework
from ..course.keys import unknown_stamp
from ..course.lesson import Lesson
from ..course.problems import Store, Variant
from ..sandbox.fork_server import ForkServer
from ..sandbox.messages import Mode
from ..sandbox.selftest import confine
from ..submissions.candidates import Fetch, candidates
from ..submissions.notebook import Work
from ..submissions.pictures import picture_digests
from ..submissions.upload import Upload
from ..submissions.written import (
    answer_digest,
    heading_of,
    lost_headings,
    not_handed_out,
    written_answers,
)
from . import remarks
from .carried_problem import (
    CODE,
    as_supplied,
    borrowed_answers,
    changed_problem,
    identify,
    loads_by_owner,
    to_supply,
    typed_id,
)
from .notebook_run import Notebook, NotebookRun
from .policy import Trial
from .repair.findings import Findings
from .results import question_results
from .verdict import QuestionResult, Status, Verdict
from .wrong_keys import WrongKeys

DOCUMENT = re.compile(r"\.(pdf|html|docx)$", re.IGNORECASE)


class Earlier(NamedTuple):
    """A verdict on the same attempt, and the questions whose keys have changed since."""

    verdict: Verdict
    stale: Collection[str]
    keys: Mapping[str, str]  # that the verdict was made with

    @property
    def passed(self) -> dict[str, QuestionResult]:
        """The results that had full marks without the help of a wrong key, by their keys."""
        results = self.verdict.questions.items()
        return {self.keys[id]: r for id, r in results if r.is_perfect and not r.notes}


class Judge:
    def __init__(self, homework: Homework, confined: bool, private: Iterable[Path] = ()) -> None:
        """Student code is kept from the course folder, and from the `private` paths."""
        self.homework, self.store = homework, Store(homework)
        mode: Mode = "sandbox" if confined else "none"
        self.server = ForkServer(mode, homework.limits, [homework.folder, *private])
        self.wrong_keys = WrongKeys(homework)

    def __enter__(self) -> Self:
        self.server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.server.close()

    @cached_property
    def shared_checks(self) -> list[Check]:
        return self.homework.experiment_checks(self.store.shared.problem)

    @cached_property
    def variables(self) -> dict[str, str]:
        """The question of each variable that the experiments ask for."""
        return {case.name: check.question for check in self.shared_checks for case in check.cases}

    @cached_property
    def handout(self) -> str:
        return Lesson(self.homework, self.store.shared).text

    def prepare(self, strict: bool = sys.platform == "linux") -> list[str]:
        """Make the checks, before processes are forked, and prove the guards. See `confine`."""
        _ = self.homework.siblings, self.variables, self.store.filed, self.handout
        return [] if self.server.mode == "none" else confine(self.server, strict)

    def grade_upload(
        self, upload: Upload, fetch: Fetch, names: Sequence[str], earlier: Earlier | None = None
    ) -> tuple[Verdict, Work | None]:
        """Return the verdict on an upload's best file. Whatever goes wrong ends in the verdict."""
        try:
            works, causes, _ = candidates(upload, fetch, self.homework)
            graded = {}
            for file, work in works.items():
                amended = None
                if earlier and len(works) == 1:
                    amended = self._amended(work, names, earlier)
                graded[file.path] = amended or self.grade(work, names), work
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
        flags = [f"{what} {_few(items)}" for what, items in notes.items() if items]
        verdict.flags = list(dict.fromkeys([*verdict.flags, *flags]))
        verdict.pictures = picture_digests(work, self.homework, upload.files, verdict.problem)
        return verdict, work

    def _worth(self, verdict: Verdict) -> tuple[bool, float]:
        """The most that a file could earn, once a person has looked at it."""
        open_to_people = {
            *verdict.answered,
            *(id for id, q in verdict.questions.items() if q.needs_a_person),
        }
        questions = self.homework.questions
        most = sum(q.points for q in questions if q.id in open_to_people)
        sure = verdict.score(q for q in questions if q.id not in open_to_people)
        return verdict.status is Status.GRADED, round(most + sure, 2)

    def grade(self, work: Work, names: Sequence[str] = (), repair: bool = True) -> Verdict:
        """Return the verdict on one file. The student may have a variant under any of `names`."""
        everything = [question.id for question in self.homework.autograded]
        verdict, trial = self._examine(work, names, everything, repair)
        broken = any(outcome.error == "SyntaxError" for outcome in trial.troubles.values())
        tried = broken or verdict.answered or any(q.obstacle for q in verdict.questions.values())
        if not tried and all(trial.unwritten(id) for id in everything):
            verdict.status = Status.NOT_ATTEMPTED
        else:
            self._note_another_handout(work, verdict, trial)
        return verdict

    def _amended(self, work: Work, names: Sequence[str], earlier: Earlier) -> Verdict | None:
        """Return the verdict after trying only the stale questions, where that is enough.

        It is enough where they and the other questions cannot have affected each other. That is
        so if either these or those pass every check, since then no stand-in is needed, and no
        fault is carried from one to the other.
        """
        old, homework = earlier.verdict, self.homework
        stale = [question for question in homework.autograded if question.id in earlier.stale]
        same_questions = old.digests.keys() == {question.id for question in homework.questions}
        if old.status is not Status.GRADED or not same_questions:
            return None
        if not all(question.file for question in stale):
            return None  # the kit's own questions change together
        ids = [question.id for question in stale]
        kept = {id: result for id, result in old.questions.items() if id not in ids}
        rest_is_perfect = all(result.is_perfect for result in kept.values())
        new, trial = self._examine(work, names, ids, rest_is_perfect, earlier.passed)
        if trial.saw_a_stop or any(trial.unwritten(id) for id in ids):
            return None
        results = {q.id: (kept | new.questions)[q.id] for q in homework.autograded}
        if rest_is_perfect:
            self._note_another_handout(work, new, trial)
            return replace(new, questions=results)
        is_perfect = all(result.is_perfect for result in new.questions.values())
        was_perfect = all(old.questions[id].is_perfect for id in ids)
        paid_for_others = any(result.charged_to in ids for result in kept.values())
        if not is_perfect or paid_for_others or (old.flags and not was_perfect):
            return None
        self._note_another_handout(work, new, trial)
        return replace(old, questions=results, answered=new.answered, digests=new.digests)

    def _examine(
        self,
        work: Work,
        names: Sequence[str],
        questions: Collection[str],
        repair: bool,
        passed: Mapping[str, QuestionResult] = {},
    ) -> tuple[Verdict, Trial]:
        """Run the notebook, and return the verdict on these questions with its evidence."""
        homework, verdict = self.homework, self._read(work)
        variables = [CODE, *self.store.shared.problem.telling, *self.variables]
        supplied = to_supply(self.store, names, work.all_code)
        problem = as_supplied(supplied) if supplied else {}
        functions, staffs = homework.functions, homework.answers.script()
        given = homework.assignment.given
        altered = [name for name, data in given.files.items() if work.files.get(name, data) != data]
        own = replace(work, files={n: d for n, d in work.files.items() if n not in given.files})
        notebook = Notebook(self.server, own, variables, functions, staffs, problem, given)
        if homework.experiments:
            notebook.spans = spans_of(work.cells, heading_of(homework), work.is_script)
            notebook.asked_by = self.variables
        trial = Trial(homework, notebook)
        with contextlib.closing(trial), np.errstate(all="ignore"), given.at_hand():
            variant = self._problem(trial.own, verdict, names)
            trial.run(self._checks(variant, questions))
            verdict.questions = question_results(trial, variant)
            wrong = [o for id in homework.experiments for o in trial.failures(id)]
            changed = changed_problem(variant, trial.own.read) if wrong else []
            others = list(
                self.wrong_keys.results(trial, variant, verdict.questions, repair, passed)
            )
            if repair:
                # No search can improve on full marks under an earlier key.
                settled = {id for id, result in others if result.is_perfect}
                Findings(trial, verdict.questions, settled).look_into(trial)
            self._keep_the_better(verdict, others)
            staff_flags = remarks.for_staff(trial, verdict)
        verdict.flags += borrowed_answers(self.store, variant, wrong)
        verdict.remarks = remarks.on_notebook(trial) + changed
        for name in altered:
            verdict.remarks.append(f"Your {name} differs from the one handed out, which was used.")
        later = not_handed_out(work, homework)
        if headless := [id for id in lost_headings(work, homework) if id not in later]:
            verdict.flags.append(
                f"has lost the heading of {', '.join(headless)}: look in the notebook"
            )
        verdict.flags += staff_flags
        return verdict, trial

    def _read(self, work: Work) -> Verdict:
        """Return a verdict with all that can be told without running the notebook."""
        answers = written_answers(work, self.homework)
        verdict = Verdict(Status.GRADED, digest=work.digest, confined=self.server.mode != "none")
        verdict.answered = list(answers)
        code = work.code_digest
        for question in self.homework.questions:
            if question.kind == "written":
                verdict.digests[question.id] = answer_digest(answers.get(question.id, []))
            else:
                verdict.digests[question.id] = code
        return verdict

    def _checks(self, variant: Variant, questions: Collection[str]) -> list[Check]:
        checks = list(self.homework.function_checks)
        if variant.code == self.store.shared.code:
            checks += self.shared_checks
        elif any(id in questions for id in self.homework.experiments):
            checks += self.homework.experiment_checks(variant.problem)
        return [check for check in checks if check.question in questions]

    def _keep_the_better(self, verdict: Verdict, others: list[tuple[str, QuestionResult]]) -> None:
        for id, result in others:
            question = self.homework.question(id)
            if result.mark(question) > verdict.questions[id].mark(question):
                verdict.questions[id] = result

    def _note_another_handout(self, work: Work, verdict: Verdict, trial: Trial) -> None:
        build = self.homework.build
        if build and (stamp := unknown_stamp(build, work.text)):
            # Its public checks may be newer than these keys, or may have been wrong.
            for id, result in verdict.questions.items():
                if self.homework.question(id).file:
                    result.obstacle = f"its handout, {stamp}, was not built in this course folder"
        later = not_handed_out(work, self.homework)
        if later:
            verdict.flags.append(f"has an earlier handout, without {', '.join(later)}")
        for id in later:
            if id in verdict.questions and trial.unwritten(id):
                verdict.questions[id].obstacle = "this notebook's handout did not have it"

    def _problem(self, run: NotebookRun, verdict: Verdict, names: Sequence[str]) -> Variant:
        """Return the problem to grade against, and note it in the verdict."""
        code = run.notebook.work.all_code
        answered = any(run.read(name).kind is not Ending.MISSING for name in self.variables)
        found = identify(self.store, names, run.read, answered, typed_id(code))
        verdict.flags = found.flags
        verdict.variant, verdict.problem = found.variant.student, found.variant.code
        verdict.by_owner = found.by_owner or (answered and loads_by_owner(code))
        return found.variant


def _few(texts: list[str]) -> str:
    return ", ".join(texts[:4]) + (f" and {len(texts) - 4} more" if texts[4:] else "")
