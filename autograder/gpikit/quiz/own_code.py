"""The question on a student's own code: their real fault, or else one that is planted."""

import itertools
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpikit_assignments.coursekit.cases import Acceptance, Case, Refusal
from gpikit_assignments.coursekit.describe import arguments_of, what_happened
from gpikit_assignments.coursekit.diagnose import Observation

from ..course.assignments.known_mistakes import forms_of
from ..course.homework import Homework
from ..grading.repair.definitions import Definitions
from ..grading.verdict import Verdict
from ..questions.draws import Draws
from ..questions.quiz_items import printed
from ..sandbox.fork_server import ForkServer
from ..submissions.notebook import Work
from .bench import Bench, bench_for
from .by_hand import has_short_numbers
from .listing import (
    Code,
    Plant,
    Printed,
    in_their_own_hand,
    likely_patches,
    lines_of,
    printed_form,
    replaced,
)
from .mends import Mend, mend_at
from .tiny_cases import public_cases, tiny_cases
from .topics import Topic

MINUTES = 4
FEWEST_LINES, MOST_LINES, WIDEST_LINE = 4, 36, 200
MOST_PLANTS = 40  # that are tried
CASES_FOR_A_PLANT = 3
LONGEST_RESULT, LONGEST_IN_A_KEY = 400, 140  # characters


@dataclass(frozen=True)
class FollowUp:
    question: str
    answer: str


@dataclass(frozen=True)
class CodeQuestion:
    function: str
    lines: tuple[str, ...]
    is_planted: bool
    arguments: tuple[str, ...]
    outcome: tuple[str, ...]  # what comes back, beside what should
    # The rest is for the key.
    mends: dict[int, str]  # by line, from 1: its statement as it should be. Any one will do.
    hint: str
    follow_ups: tuple[FollowUp, ...]


@dataclass(frozen=True)
class Planted:
    """A confirmed fault in one line."""

    line: int
    code: Code
    seen: Observation


@dataclass
class CodeSetter:
    """Finds the question for one student. Their code runs only in a confined worker."""

    homework: Homework
    topics: list[Topic]
    server: ForkServer
    work: Work
    verdict: Verdict
    draws: Draws

    def question(self) -> CodeQuestion | None:
        """Return the question, unless no function of theirs lends itself to one."""
        for function in self._candidates():
            code = self._code_of(function)
            cases = tiny_cases(self.homework, self.topics, function, self.draws) if code else []
            if not cases:
                continue
            result = self.verdict.questions[function]
            with bench_for(function, self.work, self.verdict, self.homework, self.server) as bench:
                if result.is_perfect:
                    found = self._planted(function, code, cases, bench)
                else:
                    found = self._real(function, code, cases, bench)
            if found:
                return found
        return None

    def _candidates(self) -> list[str]:
        """Return the functions to try: those whose fault has a place, and then the right ones."""
        placed, right = [], []
        for function in self.draws.shuffled(self.homework.functions):
            result = self.verdict.questions.get(function)
            if result is None or result.charged_to or result.needs_a_person:
                continue
            if result.is_perfect:
                right.append(function)
            elif result.is_mended and len(result.places) == 1:
                placed.append(function)
        return placed + sorted(right, key=self._drawbacks)

    def _drawbacks(self, function: str) -> tuple[bool, bool, bool]:
        """Return what speaks against planting a fault in this function, the worst first."""
        leaves_few_lines_to_pick = len(lines_of(self._code_of(function))) < FEWEST_LINES
        has_no_easy_case = all(topic.function != function for topic in self.topics)
        expected = [case.expected for case in public_cases(self.homework, function)]
        only_validates = all(isinstance(each, Refusal | Acceptance) for each in expected)
        return leaves_few_lines_to_pick, has_no_easy_case, only_validates

    @cached_property
    def _definitions(self) -> Definitions:
        return Definitions(self.work)

    def _code_of(self, function: str) -> Code:
        """Return the function with its private helpers, if they fit on a page."""
        needed = self._definitions.needed_by(function, self.homework.functions)
        code = [printed_form(definition) for definition in reversed(needed)]
        lines = lines_of(code)
        fits = len(lines) <= MOST_LINES and all(len(line) <= WIDEST_LINE for line in lines)
        return code if fits else []

    def _planted(
        self, function: str, code: Code, cases: list[Case], bench: Bench
    ) -> CodeQuestion | None:
        easy = (case for case in cases if _passes_by_hand(code, case, bench))
        passed = list(itertools.islice(easy, CASES_FOR_A_PLANT))
        change = next(self._changes(code, passed, bench), None)
        if change is None:
            return None
        return CodeQuestion(
            function=function,
            lines=tuple(lines_of(change.code)),
            is_planted=True,
            arguments=tuple(arguments_of(change.seen.case)),
            outcome=tuple(_outcome(change.seen)),
            mends={change.line: lines_of(code)[change.line - 1].strip()},
            hint="",
            follow_ups=self._follow_ups(function, code, change.seen, change.line, bench),
        )

    def _changes(self, code: Code, cases: Sequence[Case], bench: Bench) -> Iterator[Planted]:
        """Yield faults of one line that end in a wrong result, and the same one by hand."""
        plants = self._plants(code) if cases else []
        for holder, plant in itertools.islice(plants, MOST_PLANTS):
            changed = replaced(code, holder, plant.source)
            for case in cases:
                seen = bench.observe(changed, case)
                if _fails_quietly(seen) and _can_be_followed(changed, seen, bench):
                    yield Planted(_lines_before(code, holder) + plant.line, changed, seen)
                    break

    def _plants(self, code: Code) -> Iterator[tuple[Printed, Plant]]:
        """Yield changes that look like the student's own, each with its definition."""
        patches = []
        for holder in code:
            patches += [(holder, patch) for patch in likely_patches(holder.definition)]
        for holder, patch in self.draws.shuffled(patches):
            plant = in_their_own_hand(holder.definition.source, patch)
            if plant:
                yield holder, plant

    def _real(
        self, function: str, code: Code, cases: list[Case], bench: Bench
    ) -> CodeQuestion | None:
        mends = self._mends(function, code, cases, bench)
        if not mends:
            return None
        right = mends[0].code
        easy = (case for case in cases if _passes_by_hand(right, case, bench))
        seen = _first_failure(code, easy, bench)
        if seen is None:
            return None
        return CodeQuestion(
            function=function,
            lines=tuple(lines_of(code)),
            is_planted=False,
            arguments=tuple(arguments_of(seen.case)),
            outcome=tuple(_outcome(seen)),
            mends={mend.line: mend.text for mend in mends},
            hint=self.verdict.questions[function].hint,
            follow_ups=self._follow_ups(function, right, seen, mends[0].line, bench),
        )

    def _mends(self, function: str, code: Code, cases: list[Case], bench: Bench) -> list[Mend]:
        """Return a mend for each line at which the grader found one, or else none at all."""
        result = self.verdict.questions[function]
        tests = [*cases, *public_cases(self.homework, function)]
        mends = []
        for place in [*result.places, *result.other_places]:
            mend = mend_at(place, self.work.is_script, code, tests, bench)
            if mend is None:
                return []  # the key would lack the line that may be the wrong one
            mends.append(mend)
        return mends

    def _follow_ups(
        self, function: str, right: Code, asked: Observation, line: int, bench: Bench
    ) -> tuple[FollowUp, ...]:
        """Return two questions to ask aloud. `right` is the student's code without the fault."""
        found = []
        # Each follow-up has a result of its own, or the one would give the other away.
        results = [_result(asked), _result(bench.observe(right, asked.case))]
        for change in self._changes(right, [asked.case], bench):
            if change.line != line and _result(change.seen) not in results:
                results.append(_result(change.seen))
                text = lines_of(change.code)[change.line - 1].strip()
                question = f"With that mended, what if line {change.line} were “{text}”?"
                found.append(FollowUp(question, f"On this case it gives {_result(change.seen)}."))
                break
        for form in self.draws.shuffled(forms_of(self.homework.answers, function)):
            if len(found) < 2 and form.mistake.sign == "outputs":
                seen = form.observe(asked.case)
                is_new = form.mistake.hint not in [each.answer for each in found]
                is_easy = _fails_quietly(seen) and has_short_numbers(_outcome(seen))
                if is_easy and is_new and _result(seen) not in results:
                    results.append(_result(seen))
                    question = (
                        f"Other code gives {_result(seen)} on this case. What could be wrong?"
                    )
                    found.append(FollowUp(question, form.mistake.hint))
        return (*found, *GENERAL_FOLLOW_UPS)[:2]


GENERAL_FOLLOW_UPS = (
    FollowUp("Follow the case through the mended code.", "It should end in the expected result."),
    FollowUp("What does each variable hold, and in which shape?", "Compare with the question."),
)


def _lines_before(code: Code, holder: Printed) -> int:
    return len(lines_of(code[: code.index(holder)]))


def _first_failure(code: Code, cases: Iterable[Case], bench: Bench) -> Observation | None:
    for case in cases:
        seen = bench.observe(code, case)
        if seen.mismatch and _can_be_shown(seen) and _can_be_followed(code, seen, bench):
            return seen
    return None


def _can_be_followed(code: Code, seen: Observation, bench: Bench) -> bool:
    """Return whether a person who follows the case by hand comes to the same end."""
    if not has_short_numbers([*arguments_of(seen.case), *_outcome(seen)]):
        return False
    by_hand = bench.observe_by_hand(code, seen.case)
    return by_hand.outcome.error == seen.outcome.error and _outcome(by_hand) == _outcome(seen)


def _passes_by_hand(code: Code, case: Case, bench: Bench) -> bool:
    seen = bench.observe(code, case)
    return not seen.mismatch and _can_be_followed(code, seen, bench)


def _outcome(seen: Observation) -> list[str]:
    """Return what happened. Where it happened would give the line away."""
    if not seen.mismatch:
        return []
    lines = what_happened(seen.case, seen.outcome._replace(where=""), seen.mismatch)
    for place, name in enumerate(seen.case.arguments or {}):
        if place == seen.outcome.changed:
            lines.append(f"Afterwards the caller's {name} is different.")
    return lines


def _result(seen: Observation) -> str:
    """Return in a few words what came back from a call that ended."""
    if isinstance(seen.case.expected, Refusal):
        return "no error"
    return textwrap.shorten(_in_short(seen.outcome.value), LONGEST_IN_A_KEY, placeholder=" ...")


def _in_short(value: object) -> str:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        parts = ", ".join(map(_in_short, value))
        return f"[{parts}]" if isinstance(value, list) else f"({parts})"
    return printed(value)


def _can_be_shown(seen: Observation) -> bool:
    """Return whether it is short, and is not the doing of the bench, which runs only a part."""
    outcome = seen.outcome
    is_ours = outcome.obstacle or outcome.is_unwritten or outcome.error == "NameError"
    return not is_ours and 0 < len("".join(_outcome(seen))) <= LONGEST_RESULT


def _fails_quietly(seen: Observation) -> bool:
    """Return whether the call ends as if all were well. A crash is found without understanding."""
    return seen.mismatch is not None and seen.outcome.returned and _can_be_shown(seen)
