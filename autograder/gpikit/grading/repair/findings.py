"""What the repairs show: where each fault lies, and that it is charged only once."""

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import replace

from gpikit_assignments.coursekit.cases import Check

from ...course.known_mistakes import cost, forms_of
from ...submissions.notebook import Work
from ..notebook_run import Notebook
from ..policy import Trial
from ..results import named_fault, recognised
from ..verdict import UNNAMED, Fault, QuestionResult
from .definitions import Definition, Definitions, place_in, with_definition
from .edits import parameters_of
from .search import Cure, Search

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
            if shared and others and cure.is_whole and helpers < MOST_HELPERS:
                trial.close()
                self._carry(trial.notebook, id, cure, helpers + 1)
                return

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
        seen = [o for check in trial.checks[id] for o in trial.evidence(check)]
        return search.cure(unit, seen, two=not self.results[id].faults)

    def _record(self, trial: Trial, id: str, cure: Cure) -> None:
        result, work = self.results[id], trial.notebook.work
        self.settled.add(id)
        for change in cure.changes:
            place = place_in(self.handed_in, work, change.definition, change.line)
            result.places += [place] if place not in result.places else []
            work = with_definition(work, change.definition, change.source)
        result.is_mended = cure.is_whole
        if cure.between:
            forms = forms_of(self.homework.answers, id)
            result.faults = [UNNAMED, Fault.of(next(f for f in forms if f.suspect is cure.between))]
        elif len(cure.changes) > 1:
            result.faults = [UNNAMED, UNNAMED]
        elif not result.faults:
            form = recognised(trial, id)  # the cure shows that even a trivial result was an attempt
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
                if id in self.graded and (fault := named_fault(mended, id)):
                    result.faults = [fault]
                elif result.charged_to:
                    result.faults = []
            self.look_into(mended, helpers)
