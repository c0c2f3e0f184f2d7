"""How code is run and timed. The grader and the student's own checks both decide with these."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .cases import Case, Check, Kind, Shape
from .compare import Flaw
from .diagnose import Observation
from .outcome import GLANCE, TIMED_OUT, Outcome

# It takes a check, the seconds for each call and those for all, and returns the seconds used too.
Observe = Callable[[Check, float, float], tuple[list[Observation], float]]


MOST_FILES, MOST_BYTES = 200, 20 * 2**20  # that are put beside a notebook
LONGEST_PATH = 199  # bytes


def with_room_beside_a_notebook(sizes: Mapping[str, int]) -> list[str]:
    """Return those of a student's files that their code gets: scripts, and then the smallest."""
    chosen: list[str] = []
    total = 0
    for name in sorted(sizes, key=lambda name: (not name.endswith(".py"), sizes[name], name)):
        has_room = total + sizes[name] <= MOST_BYTES and len(chosen) < MOST_FILES
        if has_room and len(name.encode()) <= LONGEST_PATH:
            chosen.append(name)
            total += sizes[name]
    return chosen


class Try(NamedTuple):
    """What one check did."""

    seen: list[Observation]
    cut_short: bool  # it had only a glance, and needed more

    def earns(self, check: Check) -> bool:
        """Return whether every case was run, and passed."""
        return len(self.seen) == len(check.cases) and not any(o.mismatch for o in self.seen)


@dataclass
class Budget:
    """The time that one question has left. After a stop, its other checks get only a glance."""

    seconds: float
    call_seconds: float
    saw_stop: bool = False

    def attempt(self, check: Check, observe: Observe, patient: bool = False) -> Try:
        """Run a check. A `patient` try has the full time, even after a stop."""
        glance = GLANCE * self.call_seconds
        hurried = (self.saw_stop and not patient) or self.seconds <= 0
        each = glance if hurried else self.call_seconds
        seen, seconds = observe(check, each, max(self.seconds, glance))
        self.seconds -= seconds
        self.saw_stop |= seen[-1].outcome.stopped
        return Try(seen, hurried and seen[-1].outcome.timed_out)

    def owes_more_time(self, tried: Try, of_the_question: Iterable[Observation]) -> bool:
        """Return whether to try again. A function that has never come back is not waited for."""
        has_come_back = not all(seen.outcome.stopped for seen in of_the_question)
        return self.seconds > 0 and tried.cut_short and has_come_back


def one_after_another(
    check: Check,
    call: Callable[[Case, float], Outcome],
    seconds_each: float,
    glance: float,
    has_time: Callable[[], bool],
) -> Iterator[Observation]:
    """Yield what the cases do, until more calls would only waste time."""
    is_lost = False
    for case in check.cases:
        # Once the check is lost, its other cases serve only the diagnosis.
        seconds = glance if is_lost else seconds_each
        outcome = call(case, seconds) if has_time() else TIMED_OUT
        if not (is_lost and outcome.timed_out):
            seen = Observation(case, outcome)
            is_lost |= seen.mismatch is not None and seen.mismatch.kind is not Flaw.CHANGED
            yield seen
        if outcome.ends_series:
            return


def seconds_for_a_statement(
    statement_seconds: float, notebook_seconds: float, used: float
) -> float:
    """Return the time of the next statement, when the notebook has used so much."""
    return statement_seconds if used < notebook_seconds else GLANCE * statement_seconds


def answer_that_counts(case: Case, final: Outcome, in_own_section: Outcome | None) -> Observation:
    """Return the verdict on a variable, which later cells may have used for something else.

    It is right if it is so where its section ends, or where the notebook does. An answer that could
    be guessed gets only one chance.
    """
    at_the_end = Observation(case, final)
    if in_own_section is None or not in_own_section.returned:
        return at_the_end
    own = Observation(case, in_own_section)
    if own.mismatch and not at_the_end.mismatch and not _could_be_guessed(case.expected):
        return at_the_end
    return own


def _could_be_guessed(expected: Any) -> bool:
    if isinstance(expected, np.ndarray):
        return expected.dtype.kind != "f" and expected.size <= 2
    return not isinstance(expected, Shape | Kind)  # these ask only for a form


def unshadow(
    namespace: MutableMapping[str, Any], defined: Mapping[str, Any], functions: Collection[str]
) -> None:
    """Bring back each graded function whose name was later given to a mere value."""
    for name in defined.keys() & functions:
        if not callable(namespace.get(name, callable)):
            namespace[name] = defined[name]


def stopped_in_section(outcome: Outcome, seconds: float) -> str:
    """Return what to tell a student whose experiment had a statement stopped."""
    return (
        f"A statement of this experiment {outcome.message}, at {outcome.where}. One statement may "
        f"take {seconds:g} seconds. "
        "The grader stops it there, so the answer may be left unfinished."
    )


def changed_in_words(name: str) -> str:
    """Return what to tell a student whose code has changed a variable of their problem."""
    return f"{name} is not as it was handed out when your notebook ends. Later answers may suffer."
