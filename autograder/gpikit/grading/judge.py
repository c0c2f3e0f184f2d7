"""The one judge. Every route, from `gpikit grade` to Gradescope, ends in `Judge.grade`."""

import contextlib
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.diagnose import Observation
from gpikit_assignments.coursekit.outcome import Ending, Outcome
from gpikit_assignments.coursekit.places import places_of, spans_of

from ..common.errors import GraderError, KitError
from ..course.builds.keys import unknown_stamp
from ..course.homework import Homework
from ..course.lessons.notebook import Lesson
from ..course.variants.store import Store, Variant
from ..sandbox.fork_server import ForkServer
from ..sandbox.messages import Mode
from ..sandbox.selftest import confine
from ..submissions.candidates import Fetch, candidates
from ..submissions.notebook import Work
from ..submissions.pictures import picture_digests
from ..submissions.upload import Upload
from ..submissions.written import (
    answer_digest,
    cells_with_landmarks,
    heading_of,
    not_handed_out,
    written_answers,
)
from . import best_file, remarks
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
from .libraries import listed_libraries
from .notebook import Notebook, Solution
from .notebook_run import NotebookRun
from .policy import Trial
from .repair.findings import Findings
from .results import question_results
from .untouched import names_set_between, past_a_correction, past_late_answers
from .verdict import NOT_HANDED_OUT, QuestionResult, Status, Verdict
from .wrong_keys import WrongKeys


class Earlier(NamedTuple):
    """A verdict on the same attempt, and the questions whose keys have changed since."""

    verdict: Verdict
    stale: Collection[str]
    keys: Mapping[str, str]  # that the verdict was made with

    @property
    def passed(self) -> dict[str, QuestionResult]:
        """Return the results that had full marks without a wrong key's help, by their keys."""
        passed = {}
        for id, result in self.verdict.questions.items():
            if result.is_perfect and not result.notes:
                passed[self.keys[id]] = result
        return passed


class Judge:
    """Grades attempts at one homework. As a context manager, it keeps its fork server up."""

    def __init__(self, homework: Homework, confined: bool, private: Iterable[Path] = ()) -> None:
        """Student code is kept from the course folder, and from the `private` paths."""
        self.homework = homework
        self.store = Store(homework)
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
        """Return the experiments' checks on the shared problem."""
        return self.homework.experiment_checks(self.store.shared.problem)

    @cached_property
    def variables(self) -> dict[str, str]:
        """Return the question of each variable that the experiments ask for."""
        questions = {}
        for check in self.shared_checks:
            for case in check.cases:
                questions[case.name] = check.question
        return questions

    @cached_property
    def handout(self) -> str:
        """Return the text of the handout with the shared problem."""
        return Lesson(self.homework, self.store.shared).text

    def prepare(self, strict: bool = sys.platform == "linux") -> list[str]:
        """Make the checks, before processes are forked, and prove the guards. See `confine`."""
        _ = self.homework.siblings, self.variables, self.store.filed, self.handout
        if self.server.mode == "none":
            return []
        return confine(self.server, strict)

    def grade_upload(
        self, upload: Upload, fetch: Fetch, names: Sequence[str], earlier: Earlier | None = None
    ) -> tuple[Verdict, Work | None]:
        """Return the verdict on an upload's best file. Whatever goes wrong ends in the verdict."""
        try:
            works, causes, _ = candidates(upload, fetch, self.homework)
            if len(works) != 1:
                earlier = None  # it may be the verdict on another of the files
            graded = {}
            for file, work in works.items():
                graded[file.path] = self._grade_or_amend(work, names, earlier), work
        except Exception as error:
            cause = str(error) if isinstance(error, GraderError | KitError) else repr(error)
            return Verdict(Status.GRADER_ERROR, cause), None

        paths = [file.path for file in upload.files]
        if not graded:
            return best_file.unreadable(causes, paths), None
        best = max(graded, key=lambda path: best_file.worth(*graded[path], self.homework))
        verdict, work = graded.pop(best)
        if causes and verdict.status is Status.NOT_ATTEMPTED:
            # The real work may be in the file that cannot be read.
            return best_file.unreadable(causes, paths), None
        verdict.source = best
        best_file.flag_other_files(verdict, worse=list(graded), causes=causes, paths=paths)
        verdict.pictures = picture_digests(work, self.homework, upload.files, verdict.problem)
        return verdict, work

    def _grade_or_amend(self, work: Work, names: Sequence[str], earlier: Earlier | None) -> Verdict:
        if earlier:
            amended = self._amended(work, names, earlier)
            if amended:
                return amended
        return self.grade(work, names)

    def grade(self, work: Work, names: Sequence[str] = (), repair: bool = True) -> Verdict:
        """Return the verdict on one file. The student may have a variant under any of `names`."""
        everything = [question.id for question in self.homework.autograded]
        verdict, trial = self.examine(work, names, everything, repair)
        if _shows_an_effort(verdict, trial, everything):
            self._note_another_handout(work, verdict, trial)
        else:
            verdict.status = Status.NOT_ATTEMPTED
        return verdict

    def _amended(self, work: Work, names: Sequence[str], earlier: Earlier) -> Verdict | None:
        """Return the verdict after trying only the stale questions, where that is enough.

        It is enough where they and the other questions cannot have affected each other. That is
        so if either these or those pass every check, since then no fault is carried from one
        to the other.
        """
        if not self._may_amend(earlier):
            return None
        old = earlier.verdict
        autograded = [question.id for question in self.homework.autograded]
        stale = [id for id in autograded if id in earlier.stale]
        kept = {id: result for id, result in old.questions.items() if id not in stale}
        rest_is_perfect = all(result.is_perfect for result in kept.values())
        # A faulty helper gets a stand-in only once it has been seen to fail.
        used = {helper for id in stale for helper in self.homework.question(id).uses}
        faulty = [id for id in kept if id in used and not kept[id].is_perfect]
        new, trial = self.examine(work, names, stale + faulty, rest_is_perfect, earlier.passed)
        new.questions = {id: new.questions[id] for id in stale}
        if (trial.saw_a_stop and rest_is_perfect) or any(trial.unwritten(id) for id in stale):
            return None
        merged = kept | new.questions
        results = {id: merged[id] for id in autograded}
        if rest_is_perfect:
            self._note_another_handout(work, new, trial)
            return replace(new, questions=results)

        is_perfect = all(result.is_perfect for result in new.questions.values())
        was_perfect = all(old.questions[id].is_perfect for id in stale)
        paid_for_others = any(result.charged_to in stale for result in kept.values())
        flags_may_be_stale = bool(old.flags) and not was_perfect
        if not is_perfect or paid_for_others or flags_may_be_stale:
            return None
        self._note_another_handout(work, new, trial)
        return replace(old, questions=results, answered=new.answered, digests=new.digests)

    def _may_amend(self, earlier: Earlier) -> bool:
        """Return whether the earlier verdict is whole, and only question files have changed."""
        ids = {question.id for question in self.homework.questions}
        if earlier.verdict.status is not Status.GRADED or earlier.verdict.digests.keys() != ids:
            return False
        for question in self.homework.autograded:
            if question.id in earlier.stale and not question.file:
                return False  # the kit's own questions change together
        return True

    def examine(
        self,
        work: Work,
        names: Sequence[str],
        questions: Collection[str],
        repair: bool,
        passed: Mapping[str, QuestionResult] = {},
    ) -> tuple[Verdict, Trial]:
        """Run the notebook, and return the verdict on these questions with its evidence."""
        notebook = self._notebook(work, names)
        verdict, trial = self._examined(work, notebook, names, questions, repair, passed)
        for id in notebook.places:
            if id not in verdict.questions or verdict.questions[id].passed:
                continue
            question = self.homework.question(id)
            later = past_a_correction(question, notebook, self.homework)
            if later:
                again = self._notebook(work, names)
                again.places = {**again.places, id: later}
                tried = [each for each in questions if each == id or each in question.uses]
                corrected, _ = self._examined(work, again, names, tried, repair, passed)
                self._keep_the_better(verdict, [(id, corrected.questions[id])])
        return verdict, trial

    def _examined(
        self,
        work: Work,
        notebook: Notebook,
        names: Sequence[str],
        questions: Collection[str],
        repair: bool,
        passed: Mapping[str, QuestionResult],
    ) -> tuple[Verdict, Trial]:
        """Return the verdict with its evidence, with the tests run at this notebook's places."""
        verdict = self._read(work)
        trial = Trial(self.homework, notebook)
        with contextlib.closing(trial), np.errstate(all="ignore"), notebook.given.at_hand():
            variant = self._problem(trial.own, verdict, names)
            notebook.solution = self._solution(variant)
            trial.run(self._checks(variant, questions))
            verdict.questions = question_results(trial, variant)
            wrong_answers: list[Observation] = []
            for id in self.homework.experiments:
                wrong_answers += [
                    each for each in trial.failures(id) if each.case.arguments is None
                ]
            changed = changed_problem(variant, trial.own.read) if wrong_answers else []
            by_wrong_keys = list(
                self.wrong_keys.results(trial, variant, verdict.questions, repair, passed)
            )
            if repair:
                # No search can improve on full marks under an earlier key.
                settled = {id for id, result in by_wrong_keys if result.is_perfect}
                Findings(trial, verdict.questions, settled).look_into(trial)
            by_todays_keys = dict(verdict.questions)
            self._keep_the_better(verdict, by_wrong_keys)
            # An earlier key may have other checks than this trial, whose evidence is looked at.
            for id, result in by_wrong_keys:
                if result.passed:
                    by_todays_keys.pop(id, None)
            staff_flags = remarks.for_staff(trial, by_todays_keys)

        verdict.remarks = remarks.on_notebook(trial) + changed
        verdict.remarks += remarks.on_given_files(work, self.homework)
        verdict.flags += borrowed_answers(self.store, variant, wrong_answers)
        verdict.flag_work_elsewhere(remarks.on_lost_headings(work, self.homework))
        verdict.flags += staff_flags
        return verdict, trial

    def _notebook(self, work: Work, names: Sequence[str]) -> Notebook:
        """Return the work ready to be run, with its problem and the staff's given files."""
        homework = self.homework
        variables = [CODE, *self.store.shared.problem.telling, *self.variables]
        supplied = to_supply(self.store, names, work.all_code)
        given = homework.assignment.given
        own_files = {name: data for name, data in work.files.items() if name not in given.files}
        notebook = Notebook(
            server=self.server,
            work=replace(work, files=own_files),
            variables=variables,
            functions=homework.functions,
            staff_source=homework.answers.script(),
            problem=as_supplied(supplied) if supplied else {},
            given=given,
            tests=homework.test_sources,
            hidden_files=homework.assignment.hidden.files,
            libraries=listed_libraries(homework),
        )
        if homework.experiments:
            cells = cells_with_landmarks(work, homework)
            notebook.spans = spans_of(cells, heading_of(homework), work.is_script)
            notebook.places = places_of(homework.placed, cells, notebook.spans)
            notebook.places = past_late_answers(notebook, homework)
            notebook.asked_by = self.variables
        return notebook

    def _solution(self, variant: Variant) -> Solution | None:
        """Return the staff's notebook on this problem, if any experiment's answers may be lent."""
        homework = self.homework
        if not homework.placed:
            return None
        cells = Lesson(homework, variant).solved()
        spans = spans_of(cells, heading_of(homework))
        places = places_of(homework.placed, cells, spans)
        work = Work(cells)
        names = {id: names_set_between(work, spans[id][0], places[id]) for id in places}
        return Solution(work.code_cells, places, names, as_supplied(variant))

    def fails(self, work: Work, check: Check) -> bool:
        """Return whether the work fails a test, which may be one of an earlier handout's."""
        notebook = replace(self._notebook(work, names=()), tests=[check.cases[0].call])
        with contextlib.closing(Trial(self.homework, notebook)) as trial:
            trial.run([check])
        return check not in trial.earned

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
        """Return the checks of these questions, for a notebook that carries this problem."""
        checks = list(self.homework.function_checks)
        if variant.code == self.store.shared.code:
            checks += self.shared_checks
        elif any(id in questions for id in self.homework.experiments):
            checks += self.homework.experiment_checks(variant.problem)
        checks += self.homework.experiment_tests
        return [check for check in checks if check.question in questions]

    def _keep_the_better(self, verdict: Verdict, others: list[tuple[str, QuestionResult]]) -> None:
        """Put each of the other results into the verdict, if it earns more."""
        for id, result in others:
            question = self.homework.question(id)
            if result.mark(question) > verdict.questions[id].mark(question):
                verdict.questions[id] = result

    def _note_another_handout(self, work: Work, verdict: Verdict, trial: Trial) -> None:
        """Note where the notebook came from another handout than the present one."""
        build = self.homework.build
        stamp = unknown_stamp(build, work.text) if build else ""
        if stamp:
            # Its public checks may be newer than these keys, or may have been wrong.
            for id, result in verdict.questions.items():
                if self.homework.question(id).file:
                    result.obstacle = f"its handout, {stamp}, was not built in this course folder"
        later = not_handed_out(work, self.homework)
        if later:
            verdict.flag_work_elsewhere([f"has an earlier handout, without {', '.join(later)}"])
        for id in later:
            if id not in verdict.questions:
                continue
            result = verdict.questions[id]
            if trial.unwritten(id) or self._may_rest_on_other_work(id, result):
                result.obstacle = NOT_HANDED_OUT

    def _may_rest_on_other_work(self, id: str, result: QuestionResult) -> bool:
        """Return whether an experiment's tests may have read values from other questions' cells.

        That is ruled out only if they all pass, on names that no other question sets.
        """
        question = self.homework.question(id)
        if not question.is_placed:
            return False
        others = [other for other in self.homework.questions if other.id != id]
        shares_a_name = any(set(question.sets) & set(other.sets) for other in others)
        return shares_a_name or not result.is_perfect

    def _problem(self, run: NotebookRun, verdict: Verdict, names: Sequence[str]) -> Variant:
        """Return the problem to grade against, and note it in the verdict."""
        code = run.notebook.work.all_code
        answered = any(run.read(name).kind is not Ending.MISSING for name in self.variables)
        # With nothing to read, the notebook need not be run to its end before it is tested.
        has_none = not self.variables and not self.store.shared.problem.variables
        read = (lambda _: Outcome(Ending.MISSING)) if has_none else run.read
        found = identify(self.store, names, read, answered, typed_id(code))
        verdict.flags = found.flags
        verdict.variant = found.variant.student
        verdict.problem = found.variant.code
        verdict.by_owner = found.by_owner or (answered and loads_by_owner(code))
        return found.variant


def _shows_an_effort(verdict: Verdict, trial: Trial, questions: Iterable[str]) -> bool:
    """Return whether the student has written anything, even if it cannot be run."""
    if verdict.answered or any(result.obstacle for result in verdict.questions.values()):
        return True
    if any(outcome.error == "SyntaxError" for outcome in trial.troubles.values()):
        return True
    return not all(trial.unwritten(id) for id in questions)
