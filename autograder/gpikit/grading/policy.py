"""Which checks a notebook earns. docs/marking.md states this policy in words.

A check is tried with one set of stand-ins after another, in the order of `Trial.ways`, and is
earned if it passes with any. A question has a budget for its first way, and one for the rest.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.diagnose import Observation
from gpikit_assignments.coursekit.outcome import Ending, Outcome
from gpikit_assignments.coursekit.places import END, is_within
from gpikit_assignments.coursekit.rules import Budget, Try

from ..course.assignments.question import Question
from ..course.homework import Homework
from ..sandbox.messages import Borrow
from .loans import loan_of
from .notebook import Notebook, Task
from .notebook_run import NotebookRun, Section
from .untouched import is_untouched, names_set_between

UNTOUCHED = Outcome(Ending.MISSING, message="is still the starter code")
StandIns = frozenset[str]  # a "way": the questions whose staff versions stand in
OWN: StandIns = frozenset()  # the way with no stand-in


class Trial:
    """Tries checks on one notebook, and keeps all that it saw."""

    def __init__(self, homework: Homework, notebook: Notebook) -> None:
        self.homework = homework
        self.notebook = notebook
        self.limits = homework.limits
        self.own = NotebookRun(notebook)
        self.untouched = {q.id for q in homework.autograded if is_untouched(q, notebook, homework)}
        self.runs = {(OWN, False): self.own}  # by way, and whether it is run afresh
        self.checks: dict[str, list[Check]] = {}  # by question
        self.tries: dict[Check, dict[StandIns, Try]] = {}
        self.earned: dict[Check, StandIns] = {}
        self.unconfirmed: set[Check] = set()  # public, and earned with the published numbers only
        self.budgets: dict[tuple[str, bool], Budget] = {}  # by question, and if for its first way
        # What a student may read before release is fixed before their code sees a hidden case.
        self.shown: dict[Check, list[Observation]] = {}
        self.troubles: dict[Task, Outcome] = {}

    def run(self, checks: Sequence[Check]) -> None:
        """Try these checks, the public ones first."""
        for check in checks:
            self.checks.setdefault(check.question, []).append(check)
        public = [check for check in checks if not check.hidden]
        hidden = [check for check in checks if check.hidden]
        self._round(public)
        self.own.run_as_far_as([check for check in checks if check.question not in self.untouched])
        self.shown = {check: self._to_show(check) for check in public}
        self.troubles = dict(self.own.troubles)
        self._round(hidden)
        self._round(public, patient=True)
        self._round(hidden, patient=True)
        self._confirm_public_checks()

    def _to_show(self, check: Check) -> list[Observation]:
        """Return what a student may read before release. A lent variable would be a key."""
        placed = self.homework.placed
        has_lent_cells = any(not way.isdisjoint(placed) for way in self.tries[check])
        if has_lent_cells and check not in self.earned and OWN in self.tries[check]:
            return self.tries[check][OWN].seen
        return self.evidence(check)

    def _confirm_public_checks(self) -> None:
        """Note the public checks that pass with the published numbers only.

        A table of the public cases would pass them all, so each needs a second witness. That is
        its hidden sibling or, if that fails, its echo.
        """
        echoes = {}
        for check, sibling in self.homework.siblings.items():
            if check in self.earned and sibling not in self.earned:
                echoes[check] = self.homework.echoes[check]
        for check, echo in self.homework.echoes_of_tests.items():
            if check in self.earned and self.has_failed(check.question):
                echoes[check] = echo
        self._round(list(echoes.values()))
        self._round(list(echoes.values()), patient=True)
        self.unconfirmed = {check for check, echo in echoes.items() if echo not in self.earned}

    def ways(self, question: Question, check: Check) -> Iterator[StandIns]:
        """Yield the sets of stand-ins to try. The later ones depend on how the earlier went."""
        faulty = self.faulty(question)
        if question.is_placed or not faulty.isdisjoint(self.homework.placed):
            # Each way costs a run of the whole notebook, so only these two are tried.
            yield OWN
            if self._has_own_code(question, faulty):
                yield faulty
            return
        yield faulty
        if not self.unwritten(question.id):
            # Try again with the student's own helpers, since a caller may have been written to
            # suit a helper's odd result. It cannot suit a helper that never comes back.
            quirky = {name for name in faulty if self._always_comes_back(name)}
            yield faulty - quirky
            for name in sorted(quirky):
                yield faulty - {name}
        if self._may_need_all(check):
            yield frozenset(question.uses).intersection(self.homework.functions)

    def _has_own_code(self, question: Question, lent: StandIns) -> bool:
        """Return whether a question's checks would try anything but the stand-ins."""
        if question.id in self.untouched:
            return False
        if not question.is_placed:
            return True
        if not question.has_starter_code:
            return False
        places = self.notebook.places
        for other in lent.intersection(self.homework.placed):
            if set(question.sets).isdisjoint(self._names_to_lend(other)):
                continue
            # The staff's answer to the other sets a name that this one asks for.
            start, end = places.get(other, END), places.get(question.id, END)
            if set(question.sets).isdisjoint(names_set_between(self.notebook.work, start, end)):
                return False
        return True

    def _always_comes_back(self, function: str) -> bool:
        return not any(failure.outcome.ends_series for failure in self.failures(function))

    def _may_need_all(self, check: Check) -> bool:
        """Return whether stand-ins may help even in place of helpers that are right.

        Those may be too slow, or be defined only further down.
        """
        case = check.cases[0]
        last = self.evidence(check)[-1].outcome
        if case.arguments is not None:
            return last.timed_out
        if self.notebook.stopped or self._met_an_undefined_name(check.question):
            return True
        is_undefined = last.kind is Ending.MISSING and not last.message
        return is_undefined and case.name in self.notebook.work.all_code

    def _met_an_undefined_name(self, question: str) -> bool:
        """Return whether a statement in this question's section ended in a NameError."""
        span = self.notebook.spans.get(question)
        for task, outcome in self.own.troubles.items():
            if outcome.error == "NameError" and is_within(self.own.positions.get(task, END), span):
                return True
        return False

    def _round(self, checks: Sequence[Check], patient: bool = False) -> None:
        """Try those of the checks that are not yet earned, one question after another.

        After a stop, a question's checks get a glance each. A patient round makes up for it.
        """
        checks = [check for check in checks if check not in self.earned]
        for question in self.homework.autograded:
            own_checks = [check for check in checks if check.question == question.id]
            self._try_every_way(question, own_checks, patient)

    def _try_every_way(self, question: Question, checks: list[Check], patient: bool) -> None:
        """Try each check in its first way, then those that failed in their second, and so on."""
        ways_left = {check: self.ways(question, check) for check in checks}
        is_first_way = True
        while ways_left:
            budget = self._budget(question, is_first_way)
            for check in list(ways_left):
                way = next(ways_left[check], None)
                if way is None:
                    del ways_left[check]
                    continue
                tries = self.tries.setdefault(check, {})
                if way not in tries:
                    self._try(check, way, budget, patient=False)
                if patient and is_first_way:
                    if budget.owes_more_time(tries[way], self.seen(question.id)):
                        self._try(check, way, budget, patient=True)
                if check in self.earned:
                    del ways_left[check]
            is_first_way = False

    def _budget(self, question: Question, is_first_way: bool) -> Budget:
        limits = self.homework.limits_of(question)
        fresh = Budget(limits.question_seconds, limits.call_seconds)
        return self.budgets.setdefault((question.id, is_first_way), fresh)

    def _try(self, check: Check, way: StandIns, budget: Budget, patient: bool) -> None:
        if check.question in self.untouched:
            self.tries[check][way] = Try([Observation(check.cases[0], UNTOUCHED)], cut_short=False)
            return
        needs_statements = check.is_of_a_variable or check.question in self.homework.placed
        run = self.run_with(way, for_variable=needs_statements)
        if check.hidden and check.test and check.test.is_placed:
            self._go_through_public_tests(run, check.question)
        self.tries[check][way] = budget.attempt(check, run.observe, patient)
        if self.tries[check][way].earns(check):
            self.earned[check] = way

    def _go_through_public_tests(self, run: NotebookRun, question: str) -> None:
        """Let a hidden test find what the public ones leave behind, as it would in a notebook."""
        public = [check for check in self.checks[question] if check.test and not check.hidden]
        ending = [c for c in public if not any(each.outcome.stopped for each in self.evidence(c))]
        run.go_through(
            ending, self.homework.limits_of(self.homework.question(question)).call_seconds
        )

    def passes_with(self, question: Question, helper: str) -> bool:
        """Return whether a stand-in for this helper too would earn all of a question's checks."""
        limits = self.homework.limits_of(question)
        budget = Budget(limits.question_seconds, limits.call_seconds)
        run = self.run_with(self.faulty(question) | {helper})
        lost = [check for check in self.checks[question.id] if check not in self.earned]
        return all(budget.attempt(check, run.observe, False).earns(check) for check in lost)

    def run_with(self, way: StandIns, for_variable: bool = False) -> NotebookRun:
        """Return the run of the notebook that has these stand-ins."""
        # Only a variable can need a statement that was stopped, and only a stand-in can cure one.
        afresh = for_variable and bool(way) and bool(self.notebook.stopped)
        if (way, afresh) not in self.runs:
            loans = [self._loan(name) for name in sorted(way)]
            self.runs[way, afresh] = NotebookRun(self.notebook, loans, afresh)
        run = self.runs[way, afresh]
        if way:
            run.calls_stand_ins_freely = all(self.has_failed(name) for name in way)
            # At most two are alive at once, which bounds the memory that a notebook can hold.
            for other in self.runs.values():
                if other not in (self.own, run):
                    other.close()
        return run

    def run_for(self, function: str) -> NotebookRun:
        """Return the run that shows a function's own faults, with stand-ins for faulty helpers."""
        return self.run_with(self.faulty(self.homework.question(function)))

    def _loan(self, name: str) -> Borrow | Section:
        if name in self.homework.placed:
            return Section(name, self._names_to_lend(name))
        seen_in_public = []
        for check in self.checks.get(name, ()):
            if not check.hidden:
                seen_in_public += self.evidence(check)
        return loan_of(self.homework, name, seen_in_public)

    def _names_to_lend(self, question: str) -> list[str]:
        """Return what the staff's answer sets, and the earlier names that the student's spoils."""
        notebook = self.notebook
        if not notebook.solution:
            return []
        names = set(notebook.solution.names[question])
        if question in notebook.spans:
            start, _ = notebook.spans[question]
            earlier = set(names_set_between(notebook.work, (0, 0), start))
            end = notebook.places.get(question, start)
            names |= earlier.intersection(names_set_between(notebook.work, start, end))
        return sorted(names)

    def close(self) -> None:
        """End every worker. A run that is asked for more starts a new one."""
        for run in self.runs.values():
            run.close()

    @property
    def all_checks(self) -> list[Check]:
        """Return the checks of every question."""
        return list(itertools.chain.from_iterable(self.checks.values()))

    def faulty(self, question: Question) -> StandIns:
        """Return the functions that a question uses and that have failed a check so far."""
        return frozenset(name for name in question.uses if self.has_failed(name))

    def has_failed(self, question: str) -> bool:
        """Return whether any case has failed in a check that the question has not earned."""
        return any(self.failures(question))

    def failures(self, question: str) -> Iterator[Observation]:
        """Yield the failing cases of the checks that a question has not earned."""
        for check in self.checks.get(question, ()):
            if check not in self.earned:
                yield from mismatches(self.evidence(check))

    def evidence(self, check: Check) -> list[Observation]:
        """Return what was seen in the try that passed, or else in that with most stand-ins.

        That one shows the function's own faults.
        """
        tries = self.tries.get(check)
        if not tries:
            return []
        if check in self.earned:
            return tries[self.earned[check]].seen
        return tries[max(tries, key=len)].seen

    def seen(self, question: str) -> list[Observation]:
        """Return the evidence on all checks of a question."""
        seen = []
        for check in self.checks[question]:
            seen += self.evidence(check)
        return seen

    def lost(self) -> dict[Check, list[Observation]]:
        """Return the evidence on each check that is not earned."""
        lost = [check for check in self.all_checks if check not in self.earned]
        return {check: self.evidence(check) for check in lost}

    @property
    def saw_a_stop(self) -> bool:
        """Return whether any statement or call had to be stopped."""
        if self.notebook.stopped:
            return True
        return any(budget.saw_stop for budget in self.budgets.values())

    def unwritten(self, question: str) -> bool:
        """Return whether all that was seen of a question shows that it has no answer."""
        return all(observation.outcome.is_unwritten for observation in self.seen(question))


def mismatches(seen: Iterable[Observation]) -> list[Observation]:
    """Return the observations whose results differ from what is expected."""
    return [observation for observation in seen if observation.mismatch]
