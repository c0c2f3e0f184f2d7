"""Students whose handout held a wrong key keep the better of two results.

They may have bent right code until `grader.check` passed it, and that was not their fault.
"""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..common.unique import unique
from ..course.builds.as_built import homework_of_edition
from ..course.builds.keys import wrong_keys_for
from ..course.builds.records import ONLY_ITS_FILES
from ..course.files.given import Given
from ..course.homework import Homework
from ..course.variants.store import Variant
from .notebook import Notebook
from .policy import Trial
from .repair.findings import Findings
from .results import question_results
from .verdict import QuestionResult

NOTE = (
    "Your handout led to a result here that has since been corrected. This mark is by that "
    "handout, since it gives you more than the corrected one does."
)


class WrongKeys:
    """Tries a notebook against the keys of the handout that it came from."""

    def __init__(self, homework: Homework) -> None:
        self.homework = homework
        self.earlier: dict[str, Homework] = {}  # by edition

    def results(
        self,
        trial: Trial,
        variant: Variant,
        results: dict[str, QuestionResult],
        repair: bool,
        passed: Mapping[str, QuestionResult],
    ) -> Iterator[tuple[str, QuestionResult]]:
        """Yield the earlier keys' result on each corrected question that has lost marks.

        `passed` has the results of an earlier grading that had full marks, by their keys.
        """
        if not self.homework.build or not self.homework.build.wrong_keys:
            return
        failing = [id for id, result in results.items() if not result.is_perfect]
        for wrong in wrong_keys_for(self.homework.build, trial.notebook.work.text):
            wanted = [id for id in wrong.questions if id in failing and not trial.unwritten(id)]
            passed_before = [id for id in wanted if wrong.questions[id] in passed]
            if passed_before == wanted:
                for id in wanted:
                    yield id, _noted(passed[wrong.questions[id]])
                continue
            # The others that fail are tried too, so that stand-ins can take their place.
            tried = {*failing, *(id for id in wrong.questions if id in results)}
            earlier = self._earlier(wrong.edition)
            given = earlier.assignment.given
            by_todays_tests = [id for id in wanted if wrong.questions[id] == ONLY_ITS_FILES]
            by_its_key = [id for id in wanted if id not in by_todays_tests]
            for homework, ids in [(earlier, by_its_key), (self.homework, by_todays_tests)]:
                if ids:
                    found = _results_under(homework, given, trial.notebook, variant, tried, repair)
                    yield from ((id, _noted(found[id])) for id in ids if id in found)

    def _earlier(self, edition: str) -> Homework:
        if edition not in self.earlier:
            homework = self.homework
            self.earlier[edition] = homework_of_edition(homework.folder, homework.name, edition)
        return self.earlier[edition]


def _noted(result: QuestionResult) -> QuestionResult:
    """Return the result with the note first, and with no note twice."""
    notes = unique([NOTE, *result.notes])
    return replace(result, notes=list(notes))


def _results_under(
    homework: Homework,
    given: Given,
    notebook: Notebook,
    variant: Variant,
    questions: set[str],
    repair: bool,
) -> dict[str, QuestionResult]:
    """Grade these questions of a notebook again, with another edition's keys or given files."""
    experiments = [id for id in homework.experiments if id in questions]
    of_variables = homework.experiment_checks(variant.problem, experiments)
    others = [*homework.function_checks, *homework.experiment_tests]
    others = [check for check in others if check.question in questions]
    its_variables = [check.cases[0].name for check in of_variables]
    again = replace(
        notebook,
        variables=[*notebook.variables, *its_variables],
        functions=homework.functions,
        staff_source=homework.answers.script(),
        given=given,
        tests=homework.test_sources,
        hidden_files=homework.assignment.hidden.files,
        stopped=set(notebook.stopped),
        seconds=0,
        bytes_read=0,
    )
    with contextlib.closing(Trial(homework, again)) as trial, again.given.at_hand():
        trial.run(others + of_variables)
        results = question_results(trial, variant)
        if repair:
            Findings(trial, results).look_into(trial)
    return results
