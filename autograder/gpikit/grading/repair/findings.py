"""What the repairs show: where each fault lies, and that it is charged only once."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from gpikit_assignments.coursekit.cases import Case, Check
from gpikit_assignments.coursekit.diagnose import Suspect

from ...common.unique import unique
from ...course.assignments.known_mistakes import cost, forms_of
from ...submissions.notebook import Work
from ..credit.evidence import evidence_for
from ..credit.naming import named_faults, recognised
from ..notebook import Notebook
from ..policy import Trial
from ..verdict import IN_AN_EXPRESSION, UNNAMED, Fault, QuestionResult
from .definitions import Definition, Definitions, place_in, with_definition
from .experiments import definitions_of
from .search import Change, Cure, Search
from .shared_helpers import as_call_of, helpers_run, made_helpers
from .trees import parameters_of

MOST_DEFINITIONS = 12  # that are searched for one question
MOST_HELPERS = 3  # faulty private helpers, for each of which the notebook is graded once more

Units = Mapping[str, list[Definition]]  # each graded function, with the helpers that it needs


class Findings:
    """Adds what the repair search finds to the `results`. It changes no check's verdict or text."""

    def __init__(
        self, trial: Trial, results: Mapping[str, QuestionResult], settled: Iterable[str] = ()
    ) -> None:
        """The questions that are `settled` already are not searched."""
        self.homework = trial.homework
        self.results = results
        self.handed_in = trial.notebook.work
        self.checks: list[Check] = trial.all_checks
        self.graded = self.homework.functions
        self.searched: set[tuple[str, ...]] = set()  # a question, and the code that it had then
        self.settled = set(settled)
        self.cleared = set(settled)  # no helper of the student's is at fault in these

    def look_into(self, trial: Trial, helpers_mended: int = 0) -> None:
        """Search for a cure of each failing question, and note what it shows in the results."""
        self._look_into_functions(trial, helpers_mended)
        if not helpers_mended:
            self._look_into_experiments(trial)

    def _look_into_experiments(self, trial: Trial) -> None:
        """Search the functions and classes that an experiment's tests try."""
        for id in self.homework.placed:
            question = self.homework.question(id)
            if id in self.settled or not trial.has_failed(id) or trial.unwritten(id):
                continue
            result = self.results[id]
            is_too_slow_to_search = bool(question.seconds)
            if result.obstacle or result.charged_to or is_too_slow_to_search:
                continue
            tests = [check for check in trial.checks[id] if check.test]
            search = Search(
                run=trial.run_for(id),
                cases=[check.cases[0] for check in tests],
                suspects=[],
                functions={},
                starter_code=question.stub,
            )
            unit = definitions_of(trial, question)[:MOST_DEFINITIONS]
            cure = search.cure(unit, trial.seen(id), two=False)
            if cure and len(tests) == len(trial.checks[id]):
                self._record(trial, id, cure)

    def _look_into_functions(self, trial: Trial, helpers_mended: int) -> None:
        failing = [id for id in self.graded if trial.has_failed(id) and not trial.unwritten(id)]
        if self.settled.issuperset(failing):
            return
        self._charge_unseen_faults_once(trial, failing)
        definitions = Definitions(trial.notebook.work)
        units = {id: definitions.needed_by(id, self.graded) for id in self.graded}

        for id in failing:
            sources = [definition.source for definition in units[id]]
            key = (id, *sources)
            if id in self.settled or key in self.searched or self.results[id].obstacle:
                continue
            self.searched.add(key)
            unit = _likeliest_first(units[id][:MOST_DEFINITIONS], units, failing)
            cure = self._common_cure(trial, id, units, failing, definitions)
            if cure is None:
                search = self._search(trial, id, definitions)
                cure = search.cure(unit, trial.seen(id), two=not self.results[id].faults)
            if cure is None:
                continue
            self._record(trial, id, cure)
            if helpers_mended < MOST_HELPERS and self._may_mend_others(trial, id, cure):
                trial.close()
                self._grade_again(trial.notebook, id, cure, helpers_mended + 1)
                return
            if self._clears_the_helpers(trial, id, unit, cure):
                self.cleared.add(id)
        self._charge_helpers_once(trial, failing, helpers_mended)

    def _charge_unseen_faults_once(self, trial: Trial, failing: list[str]) -> None:
        """Let one caller pay for a fault of a graded function that passes its own checks."""
        for helper in self.graded:
            callers = [self.homework.question(id) for id in failing if id not in self.settled]
            callers = [question for question in callers if helper in question.uses]
            if len(callers) < 2 or helper not in trial.checks or trial.has_failed(helper):
                continue
            cured = [each.id for each in callers[:-1] if trial.passes_with(each, helper)]
            # Each try runs the notebook again, and one cured caller alone would change nothing.
            if cured and trial.passes_with(callers[-1], helper):
                cured.append(callers[-1].id)
            for id in cured[1:]:
                _carry_whole(self.results[id], charged=cured[0])
            if len(cured) > 1:
                self.results[cured[0]].pays_for = helper
                self.settled.update(cured)
                self.cleared.update(cured)

    def _common_cure(
        self, trial: Trial, id: str, units: Units, failing: list[str], definitions: Definitions
    ) -> Cure | None:
        """Return a cure in a helper that explains another question's failures too, if one does."""
        others = [other for other in failing if other != id and other not in self.settled]
        unit = units[id][:MOST_DEFINITIONS]
        shared = [each for each in unit[1:] if any(each in units[other] for other in others)]
        if not shared:
            return None
        change = self._search(trial, id, definitions).change_in(shared, unit, trial.seen(id))
        if change is None:
            return None
        for other in others:
            if change.definition in units[other]:
                search = self._search(trial, other, definitions)
                if search.is_helped_by(change, units[other], trial.seen(other)):
                    return Cure([change])
        return None

    def _search(self, trial: Trial, id: str, definitions: Definitions) -> Search:
        answers = self.homework.answers
        question = self.homework.question(id)
        cases: list[Case] = []
        for check in trial.checks[id]:
            cases += check.cases
        distinct_cases = unique(cases)
        callable_functions = {}
        for name in question.uses:
            if name in definitions:
                callable_functions[name] = parameters_of(definitions[name].tree)
        return Search(
            run=trial.run_for(id),
            cases=sorted(distinct_cases, key=lambda case: cost(answers, case)),
            suspects=[form.suspect for form in forms_of(answers, id)],
            functions=callable_functions,
            starter_code=question.stub if question.has_starter_code else "",
        )

    def _record(self, trial: Trial, id: str, cure: Cure) -> None:
        """Note in a question's result where its cure lies, and which faults that shows."""
        self.settled.add(id)
        result = self.results[id]
        work = trial.notebook.work
        for change in cure.changes:
            place = place_in(self.handed_in, work, change.definition, change.line)
            if place not in result.places:
                result.places.append(place)
            work = with_definition(work, change.definition, change.source)
        for other_change in cure.others:
            definition, line = other_change.definition, other_change.line
            result.other_places = [place_in(self.handed_in, trial.notebook.work, definition, line)]
        result.is_mended = cure.is_whole

        if cure.is_whole:
            # Another question may have been mended by another patch of the same line of a helper.
            for other, earlier in self.results.items():
                if other != id and set(result.places) <= set(earlier.places):
                    _carry_whole(result, charged=other)
                    return

        # A patch that only calls the staff's function shows nothing of the student's method.
        is_a_slip = cure.changes[0].mends_a_slip and not _calls_a_stand_in(cure, self.graded)
        mended = IN_AN_EXPRESSION if is_a_slip else UNNAMED
        if cure.between:
            result.faults = [mended, self._fault_of(id, cure.between)]
        elif len(cure.changes) > 1:
            result.faults = [mended, IN_AN_EXPRESSION if cure.changes[1].mends_a_slip else UNNAMED]
        else:
            # One change is enough, so there is one fault, and the rest of the method is there.
            form = recognised(trial, id)
            has_one_name = len(result.faults) == 1 and result.faults[0].mistake
            if not has_one_name:
                result.faults = [Fault.of(form) if form else mended]

    def _fault_of(self, id: str, suspect: Suspect) -> Fault:
        forms = {form.suspect: form for form in forms_of(self.homework.answers, id)}
        return Fault.of(forms[suspect])

    def _may_mend_others(self, trial: Trial, id: str, cure: Cure) -> bool:
        """Return whether the cure mends a helper, through which other questions may have failed."""
        if not cure.is_whole or not _patches_a_helper(cure, id):
            return False
        if _calls_a_stand_in(cure, self.graded):
            return False
        return any(trial.has_failed(other) for other in trial.checks if other != id)

    def _clears_the_helpers(
        self, trial: Trial, id: str, unit: list[Definition], cure: Cure
    ) -> bool:
        """Return whether the cure shows that the fault is the function's own."""
        if _patches_a_helper(cure, id) or _calls_a_stand_in(cure, self.graded):
            return False
        called = [definition.name for definition in unit]
        called += made_helpers(trial.notebook.work, unit)
        return not any(_is_at_a_call(change, called) for change in cure.changes)

    def _grade_again(
        self, notebook: Notebook, charged: str, cure: Cure, helpers_mended: int
    ) -> None:
        """Grade the other questions again, with this fault mended, and search on from there."""
        work = notebook.work
        for change in cure.changes:
            # An earlier change may have moved it.
            current = Definitions(work).get(change.definition.name, change.definition)
            work = with_definition(work, current, change.source)
        with contextlib.closing(self._trial_of(work, notebook)) as mended:
            mended.run(self.checks)
            for id in self.results:
                if id not in self.settled:
                    self._carry_gains(mended, id, charged)
            self.look_into(mended, helpers_mended)

    def _carry_gains(self, mended: Trial, id: str, charged: str) -> None:
        """Note the checks that a question gains in the mended trial, and the faults left there."""
        result = self.results[id]
        for check, verdict in zip(mended.checks[id], result.checks, strict=True):
            counts_now = check in mended.earned and check not in mended.unconfirmed
            if counts_now and not verdict.counts:
                verdict.carried = True
                if not result.charged_to:
                    result.charged_to = charged
        if id not in self.graded:
            return
        faults = named_faults(mended, id)
        if faults or result.charged_to:
            result.faults = faults
        if not mended.has_failed(id):
            result.evidence = []
            result.answers_instead = ""
            return
        evidence = evidence_for(mended, id)
        if evidence and not result.answers_instead:
            result.evidence = evidence

    def _charge_helpers_once(self, trial: Trial, failing: list[str], helpers_mended: int) -> None:
        """Let the first question pay for a helper that no patch mends, and the others wait."""
        in_doubt = [id for id in failing if id not in self.cleared]
        users_of = helpers_run(trial, in_doubt)
        most_used_first = sorted(users_of, key=lambda helper: -len(users_of[helper]))
        for helper in most_used_first:
            first, *others = users_of[helper]
            if helpers_mended < MOST_HELPERS:
                self._lend_in_place_of(trial, helper, first, others)
            for id in others:
                result = self.results[id]
                is_shown_right = all(check.counts or check.carried for check in result.checks)
                if not is_shown_right and not result.shared_helper:
                    result.shared_helper = helper
                    result.charged_to = first

    def _lend_in_place_of(self, trial: Trial, helper: str, charged: str, others: list[str]) -> None:
        """Carry those of the `others` that pass with a stand-in in place of the helper.

        The helper may do the job of the `charged` question, whose staff version can then stand in.
        """
        definition = Definitions(trial.notebook.work).get(helper)
        if definition is None:
            return
        source = as_call_of(definition, charged, trial)
        can_borrow = any(charged in self.homework.question(id).uses for id in others)
        if not source or not can_borrow:
            return
        trial.close()
        work = with_definition(trial.notebook.work, definition, source)
        with contextlib.closing(self._trial_of(work, trial.notebook)) as again:
            again.run([check for check in self.checks if check.question in self.graded])
            for id in others:
                if all(check in again.earned for check in again.checks[id]):
                    _carry_whole(self.results[id], charged)

    def _trial_of(self, work: Work, notebook: Notebook) -> Trial:
        """Return a new trial of the notebook, with this work in place of its own."""
        return Trial(self.homework, replace(notebook, work=work, stopped=set(), bytes_read=0))


def _likeliest_first(unit: list[Definition], units: Units, failing: list[str]) -> list[Definition]:
    """Sort a unit. A helper is likelier if more of its callers fail, and less so if any passes."""

    def suspicion(definition: Definition) -> int:
        callers = {id for id in units if definition in units[id]}
        return len(callers) if callers.issubset(failing) else 0

    return sorted(unit, key=suspicion, reverse=True)


def _carry_whole(result: QuestionResult, charged: str) -> None:
    """Note that a question fails only through a fault which another pays for."""
    result.charged_to = charged
    result.faults = []
    result.evidence = []
    result.places = []
    result.other_places = []
    result.answers_instead = ""
    result.is_mended = False
    for check in result.checks:
        check.carried = not check.counts


def _patches_a_helper(cure: Cure, function: str) -> bool:
    return any(change.definition.name != function for change in cure.changes)


def _calls_a_stand_in(cure: Cure, graded: Sequence[str]) -> bool:
    """Return whether a cure passes only by letting the staff's function do a helper's job."""
    for change in cure.changes:
        before, after = change.definition.source, change.source
        if any(after.count(name) > before.count(name) for name in graded):
            return True
    return False


def _is_at_a_call(change: Change, called: Sequence[str]) -> bool:
    """Return whether a change to a caller may only make up for a fault in its helper."""
    line = change.definition.source.split("\n")[change.line - 1]
    helpers = [name for name in called if name != change.definition.name]
    return any(f"{name}(" in line for name in helpers)
