"""What the repairs show: where each fault lies, and that it is charged only once."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from gpikit_assignments.coursekit.cases import Check

from ...course.known_mistakes import cost, forms_of
from ...submissions.notebook import Work
from ..credit.evidence import evidence_for
from ..credit.naming import named_faults, recognised
from ..notebook_run import Notebook
from ..policy import Trial
from ..verdict import UNNAMED, Fault, QuestionResult
from .definitions import Definition, Definitions, place_in, with_definition
from .patches import parameters_of
from .search import Change, Cure, Search
from .shared_helpers import as_call_of, helpers_run, made_helpers

MOST_DEFINITIONS = 12
MOST_HELPERS = 3  # faulty private helpers, for each of which the notebook is graded once more


class Findings:
    """Adds to the `results`, and changes no check's verdict or text."""

    def __init__(
        self, trial: Trial, results: Mapping[str, QuestionResult], settled: Iterable[str] = ()
    ) -> None:
        """The questions that are `settled` already are not searched."""
        self.homework, self.results, self.handed_in = trial.homework, results, trial.notebook.work
        self.checks: list[Check] = [check for own in trial.checks.values() for check in own]
        self.graded = self.homework.functions
        self.searched: set[tuple[str, ...]] = set()
        self.settled = set(settled)
        self.cleared = set(settled)  # no helper of the student's is at fault in these

    def look_into(self, trial: Trial, helpers: int = 0) -> None:
        failing = [id for id in self.graded if any(trial.failures(id))]
        failing = [id for id in failing if not trial.unwritten(id)]
        if self.settled.issuperset(failing):
            return
        definitions = Definitions(trial.notebook.work)
        units = {id: definitions.needed_by(id, self.graded) for id in self.graded}

        def suspicion(definition: Definition) -> int:
            """A helper is likelier if more of its callers fail, and less so if any passes."""
            callers = [id for id, unit in units.items() if definition in unit]
            return len(callers) if set(callers) <= set(failing) else 0

        for id in failing:
            key = id, *(definition.source for definition in units[id])
            if id in self.settled or key in self.searched or self.results[id].obstacle:
                continue
            self.searched.add(key)
            unit = sorted(units[id][:MOST_DEFINITIONS], key=suspicion, reverse=True)
            if not (cure := self._search(trial, id, unit, definitions)):
                continue
            self._record(trial, id, cure)
            shared = any(change.definition.name != id for change in cure.changes)
            others = [q for q in trial.checks if q != id and any(trial.failures(q))]
            borrows = any(_calls_a_stand_in(change, self.graded) for change in cure.changes)
            if shared and others and cure.is_whole and helpers < MOST_HELPERS and not borrows:
                trial.close()
                self._carry(trial.notebook, id, cure, helpers + 1)
                return
            called = [d.name for d in unit] + made_helpers(trial.notebook.work, unit)
            at_a_helper = any(_is_at_a_call(change, called) for change in cure.changes)
            if not (shared or borrows or at_a_helper):
                self.cleared.add(id)
        self._charge_helpers_once(trial, failing, helpers)

    def _charge_helpers_once(self, trial: Trial, failing: list[str], helpers: int) -> None:
        """Let the first question pay for a helper that no edit mends, and the others wait."""
        in_doubt = [id for id in failing if id not in self.cleared]
        shared = helpers_run(trial, in_doubt)
        for helper, users in sorted(shared.items(), key=lambda item: -len(item[1])):
            first, *others = users
            # It may do the job of the first question, whose staff version can then stand in.
            definition = Definitions(trial.notebook.work).get(helper)
            source = as_call_of(definition, first, trial) if definition else None
            can_borrow = any(first in self.homework.question(id).uses for id in others)
            if source and can_borrow and helpers < MOST_HELPERS:
                self._lend_in_place_of(trial, helper, source, first, others)
            for id in others:
                result = self.results[id]
                is_shown_right = all(check.counts or check.carried for check in result.checks)
                if not is_shown_right and not result.shared_helper:
                    result.shared_helper, result.charged_to = helper, first

    def _lend_in_place_of(
        self, trial: Trial, helper: str, source: str, charged: str, others: list[str]
    ) -> None:
        """Carry those of the `others` that pass every check with this version of the helper."""
        trial.close()
        work = trial.notebook.work
        work = with_definition(work, Definitions(work)[helper], source)
        notebook = replace(trial.notebook, work=work, stopped=set(), bytes_read=0)
        with contextlib.closing(Trial(self.homework, notebook)) as again:
            again.run([check for check in self.checks if check.question in self.graded])
            for id in others:
                if all(check in again.earned for check in again.checks[id]):
                    _carry_whole(self.results[id], charged)

    def _search(
        self, trial: Trial, id: str, unit: list[Definition], definitions: Definitions
    ) -> Cure | None:
        answers, question = self.homework.answers, self.homework.question(id)
        cases = dict.fromkeys(case for check in trial.checks[id] for case in check.cases)
        search = Search(
            trial.run_with(trial.faulty(question)),
            sorted(cases, key=lambda case: cost(answers, case)),
            [form.suspect for form in forms_of(answers, id)],
            {n: parameters_of(definitions[n].tree) for n in question.uses if n in definitions},
        )
        return search.cure(unit, trial.seen(id), two=not self.results[id].faults)

    def _record(self, trial: Trial, id: str, cure: Cure) -> None:
        result, work = self.results[id], trial.notebook.work
        self.settled.add(id)
        for change in cure.changes:
            place = place_in(self.handed_in, work, change.definition, change.line)
            result.places += [place] if place not in result.places else []
            work = with_definition(work, change.definition, change.source)
        result.is_mended = cure.is_whole
        for other, earlier in self.results.items():
            is_paid_for = other != id and set(result.places) <= set(earlier.places)
            if is_paid_for and cure.is_whole:  # another edit of the same line of a helper
                _carry_whole(result, other)
                return
        if cure.between:
            forms = forms_of(self.homework.answers, id)
            result.faults = [UNNAMED, Fault.of(next(f for f in forms if f.suspect is cure.between))]
        elif len(cure.changes) > 1:
            result.faults = [UNNAMED, UNNAMED]
        else:
            # One change is enough, so there is one fault, and the rest of the method is there.
            form = recognised(trial, id)
            is_one_name = len(result.faults) == 1 and result.faults[0].mistake
            if not is_one_name:
                result.faults = [Fault.of(form) if form else UNNAMED]

    def _carry(self, notebook: Notebook, charged: str, cure: Cure, helpers: int) -> None:
        """Grade the other questions again, with this fault mended."""
        work: Work = notebook.work
        for change in cure.changes:
            current = Definitions(work).get(change.definition.name, change.definition)
            work = with_definition(work, current, change.source)
        mended = Trial(self.homework, replace(notebook, work=work, stopped=set(), bytes_read=0))
        with contextlib.closing(mended):
            mended.run(self.checks)
            for id, result in self.results.items():
                if id in self.settled:
                    continue
                for check, verdict in zip(mended.checks[id], result.checks, strict=True):
                    if not verdict.counts and check in mended.earned.keys() - mended.unconfirmed:
                        verdict.carried, result.charged_to = True, result.charged_to or charged
                if id not in self.graded:
                    continue
                faults = named_faults(mended, id)
                if faults or result.charged_to:
                    result.faults = faults
                is_right = not any(mended.failures(id))
                result.evidence = [] if is_right else evidence_for(mended, id) or result.evidence
            self.look_into(mended, helpers)


def _carry_whole(result: QuestionResult, charged: str) -> None:
    """Note that a question fails only through a fault which another pays for."""
    result.charged_to, result.faults, result.evidence = charged, [], []
    result.places, result.is_mended = [], False
    for check in result.checks:
        check.carried = not check.counts


def _calls_a_stand_in(change: Change, graded: Sequence[str]) -> bool:
    """Return whether an edit passes only by letting the staff's function do a helper's job."""
    before = change.definition.source
    return any(change.source.count(name) > before.count(name) for name in graded)


def _is_at_a_call(change: Change, called: Sequence[str]) -> bool:
    """Return whether an edit of a caller may only make up for a fault in its helper."""
    lines = change.definition.source.split("\n")[change.line - 1 : change.line]
    helpers = [name for name in called if name != change.definition.name]
    return any(f"{name}(" in line for name in helpers for line in lines)
