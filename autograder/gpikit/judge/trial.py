"""Putting one submission through its checks, so that each fault costs marks once.

A question is first tried with the staff's versions of those functions that it uses and that have
failed. What it has not earned by then is tried in other ways, since code may rightly allow for
its own helper's quirks. A check that passes in any way is earned.
"""

import itertools
import time
from collections import Counter
from collections.abc import Iterator, Sequence

from gpikit_assignments.coursekit.cases import Acceptance, Check
from gpikit_assignments.coursekit.diagnose import Observation
from gpikit_assignments.coursekit.outcome import TIMED_OUT, Outcome
from gpikit_assignments.spec import Question

from ..homework import Homework
from .session import Loan, Session, Shared
from .suspects import parameters

StandIns = frozenset[str]
NONE: StandIns = frozenset()
HEAVY_GROWTH, HEAVY_SECONDS = 8, 0.5
PATIENCE = 3  # checks in a row that run out of time before the rest are not tried


class Trial:
    def __init__(self, homework: Homework, shared: Shared) -> None:
        self.homework, self.shared = homework, shared
        self.sessions: dict[tuple[StandIns, bool], Session] = {}
        self.checks: dict[str, list[Check]] = {}
        self.tries: dict[Check, dict[StandIns, list[Observation]]] = {}
        self.earned: dict[Check, StandIns] = {}
        self.time_outs: Counter[tuple[str, StandIns]] = Counter()
        self.in_a_row: Counter[tuple[str, StandIns]] = Counter()
        self.seconds: dict[tuple[str, StandIns], float] = {}
        self.passed_in: dict[tuple[str, str], tuple[int, float]] = {}  # size and wall time
        # What a student may read before release is fixed before their code sees a hidden case.
        self.shown: dict[Check, list[Observation]] = {}
        self.troubles: dict[tuple[int, int], Outcome] = {}

    def session(self, stand_ins: StandIns = NONE, for_variables: bool = False) -> Session:
        # Only a variable can need a statement that was stopped, and only a stand-in can cure one.
        retries = for_variables and bool(stand_ins and self.shared.stops)
        if (key := (stand_ins, retries)) not in self.sessions:
            loans = {name: self._loan(name) for name in sorted(stand_ins)}
            self.sessions[key] = Session(self.shared, loans, retries)
        # At most two are alive at once, which bounds the memory that a submission can hold.
        for other, session in self.sessions.items():
            if stand_ins and other not in ((NONE, False), key):
                session.close()
        return self.sessions[key]

    def close(self) -> None:
        for session in self.sessions.values():
            session.close()

    def run(self, checks: Sequence[Check]) -> None:
        for check in checks:
            self.checks.setdefault(check.question, []).append(check)
            self.tries[check] = {}
        self._first_tries(hidden=False)
        self.shown = {check: self.evidence(check) for check in checks if not check.hidden}
        self.troubles = dict(self.session().troubles)
        self._first_tries(hidden=True)
        for hidden, question in itertools.product((False, True), self.homework.autograded):
            if any(check not in self.earned for check in self.checks[question.id]):
                for stand_ins in self._other_ways(question):
                    self._try(question, hidden, stand_ins)

    def _first_tries(self, hidden: bool) -> None:
        for question in self.homework.autograded:
            for check in filter(self._is_heavy, self.checks[question.id] if question.uses else ()):
                self._observe(question, check, frozenset(question.uses))
            self._try(question, hidden, self.faulty(question), hurry=True)
            if self._slow(question):
                self._try(question, hidden, frozenset(question.uses))

    def faulty(self, question: Question) -> StandIns:
        """The functions that it uses which have failed a check so far."""
        return frozenset(name for name in question.uses if any(self.failures(name)))

    def failures(self, question: str) -> Iterator[Observation]:
        for check in self.checks[question]:
            if check not in self.earned:
                yield from (o for o in self.evidence(check) if o.fault)

    def evidence(self, check: Check) -> list[Observation]:
        """From the try with the most stand-ins, where only the question's own faults show."""
        tries = self.tries[check]
        return tries[max(tries, key=len)] if tries else []

    def lost(self) -> dict[Check, list[Observation]]:
        """The evidence on each check that is not earned."""
        return {check: self.evidence(check) for check in self.tries if check not in self.earned}

    def unwritten(self, question: str) -> bool:
        outcomes = [o.outcome for check in self.checks[question] for o in self.evidence(check)]
        return all(o.is_unwritten for o in outcomes)

    def _slow(self, question: Question) -> bool:
        """Whether helpers that are right, but slow, may be what stands in the way."""
        if question.kind == "experiment":
            return bool(self.session().time_outs)
        key = question.id, self.faulty(question)
        long = self.seconds.get(key, 0) > self.homework.limits.call_seconds
        return bool(question.uses) and (long or self.time_outs[key] > 0)

    def _other_ways(self, question: Question) -> Iterator[StandIns]:
        faulty = self.faulty(question)
        yield faulty
        # No code can allow for a helper that never returns, or that is not there.
        needed = {name for name in faulty if self.unwritten(name) or self._hangs(name)}
        if not any(map(self._hangs, faulty)):
            yield NONE
        # A variable is undefined, too, where the statement that sets it has failed.
        absent = (
            o.case.name
            for o in self.failures(question.id)
            if o.outcome.kind == "missing" and not o.outcome.message
        )
        undefined = question.kind == "experiment" and any(
            name in self.shared.work.all_code for name in absent
        )
        if undefined or not self.unwritten(question.id):
            yield frozenset(needed)
            yield from (faulty - {name} for name in sorted(faulty - needed))
        if undefined:
            yield frozenset(question.uses)  # a function may be defined only further down

    def _hangs(self, name: str) -> bool:
        return any(o.outcome.message == TIMED_OUT for o in self.failures(name))

    def _try(
        self, question: Question, hidden: bool, stand_ins: StandIns, hurry: bool = False
    ) -> None:
        is_function = question.kind == "function"
        for check in self.checks[question.id]:
            if check.hidden != hidden or check in self.earned or stand_ins in self.tries[check]:
                continue
            if hurry and is_function and stand_ins != set(question.uses) and self._slow(question):
                return
            if not self._is_hopeless(question, check, stand_ins):
                self._observe(question, check, stand_ins)

    def _observe(self, question: Question, check: Check, stand_ins: StandIns) -> None:
        key, session = (
            (question.id, stand_ins),
            self.session(stand_ins, question.kind != "function"),
        )
        before, start = self.shared.clock.left, time.monotonic()
        time_outs = sum(n for (id, _), n in self.time_outs.items() if id == question.id)
        self.tries[check][stand_ins] = seen = session.observe(check, time_outs)
        self.seconds[key] = self.seconds.get(key, 0) + before - self.shared.clock.left
        timed_out = seen[-1].outcome.message == TIMED_OUT
        self.time_outs[key] += timed_out
        self.in_a_row[key] = self.in_a_row[key] + 1 if timed_out else 0
        if len(seen) == len(check.cases) and not any(o.fault for o in seen):
            self.earned[check] = stand_ins
            self.passed_in[check.question, check.title] = check.size, time.monotonic() - start

    def _is_heavy(self, check: Check) -> bool:
        """Whether a check is so much larger than its public sibling, which passed, that helpers
        written as plain loops would take seconds. The staff's then save the class that time."""
        size, seconds = self.passed_in.get((check.question, check.title), (check.size, 0))
        growth = check.size / max(1, size)
        return growth > HEAVY_GROWTH and seconds * growth**1.5 > HEAVY_SECONDS

    def _is_hopeless(self, question: Question, check: Check, stand_ins: StandIns) -> bool:
        """What hangs with the staff's helpers would hang with the student's sound ones too."""
        sound = stand_ins == self.faulty(question)
        ways = {stand_ins, frozenset(question.uses) if sound else stand_ins}
        earlier = [o for way in ways for o in self.tries[check].get(way, [])]
        given_up = any(self.in_a_row[question.id, way] >= PATIENCE for way in ways)
        return given_up or any(o.outcome.message == TIMED_OUT for o in earlier)

    def _loan(self, name: str) -> Loan:
        public = [
            o for check in self.checks[name] if not check.hidden for o in self.evidence(check)
        ]
        returned = [o for o in public if o.outcome.kind == "returned"]
        usual = [o.outcome.value for o in returned if isinstance(o.case.expected, Acceptance)]
        container = returned[0].outcome.container if returned else ""
        return Loan(parameters(self.homework.answers, name), container, next(iter(usual), None))
