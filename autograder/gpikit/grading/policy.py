"""Which checks a notebook earns. docs/marking.md states this policy in words.

A check is tried with one set of stand-ins after another, in the order of `Trial.ways`, and is
earned if it passes with any. A question has a budget for its first way, and one for the rest.
"""

from collections.abc import Iterator, Sequence

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.diagnose import Observation
from gpikit_assignments.coursekit.outcome import Ending, Outcome
from gpikit_assignments.coursekit.rules import Budget, Try

from ..course.homework import Homework
from ..course.spec import Question
from ..sandbox.messages import Borrow
from .loans import loan_of
from .notebook_run import Notebook, NotebookRun, Step

StandIns = frozenset[str]
OWN: StandIns = frozenset()


class Trial:
    def __init__(self, homework: Homework, notebook: Notebook) -> None:
        self.homework, self.notebook, self.limits = homework, notebook, homework.limits
        self.own = NotebookRun(notebook)
        self.runs = {(OWN, False): self.own}
        self.checks: dict[str, list[Check]] = {}
        self.tries: dict[Check, dict[StandIns, Try]] = {}
        self.earned: dict[Check, StandIns] = {}
        self.unconfirmed: set[Check] = set()  # public, and earned with the published numbers only
        self.budgets: dict[tuple[str, bool], Budget] = {}
        # What a student may read before release is fixed before their code sees a hidden case.
        self.shown: dict[Check, list[Observation]] = {}
        self.troubles: dict[Step, Outcome] = {}

    def run(self, checks: Sequence[Check]) -> None:
        for check in checks:
            self.checks.setdefault(check.question, []).append(check)
        public, hidden = ([c for c in checks if c.hidden is flag] for flag in (False, True))
        self._round(public)
        self.shown = {check: self.evidence(check) for check in public}
        self.troubles = dict(self.own.troubles)
        self._round(hidden)
        self._round(public, patient=True)
        self._round(hidden, patient=True)
        # A table of the public cases would pass them all. So each needs a second witness.
        siblings = self.homework.siblings.items()
        doubtful = [c for c, sibling in siblings if c in self.earned and sibling not in self.earned]
        echoes = {check: self.homework.echoes[check] for check in doubtful}
        self._round(list(echoes.values()))
        self._round(list(echoes.values()), patient=True)
        self.unconfirmed = {check for check, echo in echoes.items() if echo not in self.earned}

    def ways(self, question: Question, check: Check) -> Iterator[StandIns]:
        faulty = self.faulty(question)
        yield faulty
        if not self.unwritten(question.id):
            # Code may allow for its own helper's quirk, but not for one that never comes back.
            quirky = {n for n in faulty if not any(o.outcome.ends_series for o in self.failures(n))}
            yield faulty - quirky
            yield from (faulty - {name} for name in sorted(quirky))
        if self._may_need_all(check):
            yield frozenset(question.uses)

    def _may_need_all(self, check: Check) -> bool:
        """Helpers that are right may still be too slow, or be defined only further down."""
        case, last = check.cases[0], self.evidence(check)[-1].outcome
        if case.arguments is not None:
            return last.timed_out
        undefined = last.kind is Ending.MISSING and case.name in self.notebook.work.all_code
        return bool(self.notebook.stopped) or (undefined and not last.message)

    def _round(self, checks: Sequence[Check], patient: bool = False) -> None:
        """After a stop, a question's checks get a glance each. A patient round makes up for it."""
        checks = [check for check in checks if check not in self.earned]
        for question in self.homework.autograded:
            ways = {c: self.ways(question, c) for c in checks if c.question == question.id}
            first = True
            while ways := {c: rest for c, rest in ways.items() if c not in self.earned}:
                fresh = Budget(self.limits.question_seconds, self.limits.call_seconds)
                budget = self.budgets.setdefault((question.id, first), fresh)
                for check in list(ways):
                    way = next(ways[check], None)
                    if way is None:
                        del ways[check]
                        continue
                    tries = self.tries.setdefault(check, {})
                    if way not in tries:
                        self._try(check, way, budget, patient=False)
                    if (
                        patient
                        and first
                        and budget.owes_more_time(tries[way], self.seen(question.id))
                    ):
                        self._try(check, way, budget, patient=True)
                first = False

    def _try(self, check: Check, way: StandIns, budget: Budget, patient: bool) -> None:
        run = self.run_with(way, for_variable=check.is_of_a_variable)
        self.tries[check][way] = budget.attempt(check, run.observe, patient)
        if self.tries[check][way].earns(check):
            self.earned[check] = way

    def run_with(self, way: StandIns, for_variable: bool = False) -> NotebookRun:
        # Only a variable can need a statement that was stopped, and only a stand-in can cure one.
        afresh = for_variable and bool(way and self.notebook.stopped)
        if (key := (way, afresh)) not in self.runs:
            self.runs[key] = NotebookRun(self.notebook, [*map(self._loan, sorted(way))], afresh)
        # At most two are alive at once, which bounds the memory that a notebook can hold.
        for other in self.runs.values():
            if way and other not in (self.own, self.runs[key]):
                other.close()
        return self.runs[key]

    def _loan(self, name: str) -> Borrow:
        public = [check for check in self.checks.get(name, ()) if not check.hidden]
        return loan_of(self.homework, name, [o for check in public for o in self.evidence(check)])

    def close(self) -> None:
        for run in self.runs.values():
            run.close()

    def faulty(self, question: Question) -> StandIns:
        """The functions that it uses which have failed a check so far."""
        return frozenset(name for name in question.uses if any(self.failures(name)))

    def failures(self, question: str) -> Iterator[Observation]:
        for check in self.checks.get(question, ()):
            if check not in self.earned:
                yield from (o for o in self.evidence(check) if o.mismatch)

    def evidence(self, check: Check) -> list[Observation]:
        """From the try that passed, or else from that with most stand-ins: it shows own faults."""
        tries = self.tries.get(check)
        return tries[self.earned.get(check, max(tries, key=len))].seen if tries else []

    def seen(self, question: str) -> list[Observation]:
        """Return the evidence on all checks of a question."""
        return [o for check in self.checks[question] for o in self.evidence(check)]

    def lost(self) -> dict[Check, list[Observation]]:
        """The evidence on each check that is not earned."""
        checks = (check for own in self.checks.values() for check in own)
        return {check: self.evidence(check) for check in checks if check not in self.earned}

    @property
    def saw_a_stop(self) -> bool:
        """Whether any statement or call had to be stopped."""
        return bool(self.notebook.stopped) or any(b.saw_stop for b in self.budgets.values())

    def unwritten(self, question: str) -> bool:
        return all(o.outcome.is_unwritten for o in self.seen(question))
