"""The question on a student's own code: their real fault, or else one that is planted."""

import ast
import itertools
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpikit_assignments.coursekit.cases import Acceptance, Case, Refusal
from gpikit_assignments.coursekit.describe import arguments_of, what_happened
from gpikit_assignments.coursekit.diagnose import Observation

from ..common.code_names import parsed
from ..course.assignments.known_mistakes import forms_of
from ..course.homework import Homework
from ..grading.repair.definitions import Definitions
from ..grading.repair.expressions import NP
from ..grading.repair.patches import Patcher
from ..grading.verdict import QuestionResult, Verdict
from ..questions.draws import Draws
from ..questions.quiz_items import printed
from ..sandbox.fork_server import ForkServer
from ..submissions.notebook import Work
from .bench import Bench, bench_for
from .listing import Plant, Printed, in_their_own_hand, likely_patches, printed_form
from .tiny_cases import public_cases, tiny_cases
from .topics import Topic

MINUTES = 4
FEWEST_LINES, MOST_LINES, WIDEST_LINE = 4, 36, 200
MOST_PLANTS, MOST_MENDS = 40, 600  # that are tried
CASES_FOR_A_PLANT = 3
LONGEST_RESULT, LONGEST_IN_A_KEY = 400, 140  # characters
Code = list[Printed]  # a function's helpers, and then the function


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
    line: int  # from 1. It is 0 where the mistake is known, but no one line is.
    mended: str  # that line, as it should be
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
        """Return the functions to try: those whose fault is known, and then the right ones."""
        placed, named, right = [], [], []
        for function in self.draws.shuffled(self.homework.functions):
            result = self.verdict.questions.get(function)
            if result is None or result.charged_to or result.needs_a_person:
                continue
            if result.is_perfect:
                right.append(function)
            elif result.is_mended and len(result.places) == 1:
                placed.append(function)
            elif result.hint:
                named.append(function)
        return placed + named + sorted(right, key=self._drawbacks)

    def _drawbacks(self, function: str) -> tuple[bool, bool, bool]:
        """Return what speaks against planting a fault in this function, the worst first."""
        leaves_few_lines_to_pick = len(_lines(self._code_of(function))) < FEWEST_LINES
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
        lines = _lines(code)
        fits = len(lines) <= MOST_LINES and all(len(line) <= WIDEST_LINE for line in lines)
        return code if fits else []

    def _planted(
        self, function: str, code: Code, cases: list[Case], bench: Bench
    ) -> CodeQuestion | None:
        passed = [
            case for case in cases[:CASES_FOR_A_PLANT] if not bench.observe(code, case).mismatch
        ]
        change = next(self._changes(code, passed, bench), None)
        if change is None:
            return None
        return CodeQuestion(
            function=function,
            lines=tuple(_lines(change.code)),
            is_planted=True,
            arguments=tuple(arguments_of(change.seen.case)),
            outcome=tuple(_outcome(change.seen)),
            line=change.line,
            mended=_lines(code)[change.line - 1].strip(),
            hint="",
            follow_ups=self._follow_ups(function, code, change.seen, change.line, bench),
        )

    def _changes(self, code: Code, cases: Sequence[Case], bench: Bench) -> Iterator[Planted]:
        """Yield faults of one line that end in a wrong result, and the same one each time."""
        plants = self._plants(code) if cases else []
        for holder, plant in itertools.islice(plants, MOST_PLANTS):
            changed = _replaced(code, holder, plant.source)
            for case in cases:
                seen = bench.observe(changed, case)
                if not _fails_quietly(seen):
                    continue
                if _outcome(bench.observe(changed, case)) == _outcome(seen):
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
        result = self.verdict.questions[function]
        seen = _first_failure(code, cases, bench)
        if seen is None:
            return None
        line, mended, mended_code = 0, "", None
        located = _locate(result, code, self.work.is_script)
        if located:
            holder, own_line = located
            line = _lines_before(code, holder) + own_line
            mended_code = _mended(code, holder, own_line, [seen.case, *cases], bench)
            mended = _difference(code, mended_code) if mended_code else ""
        # Without a mend, nothing shows that this case fails for the reason that the key gives.
        if not mended and not result.hint:
            return None
        same_lines = mended_code and len(_lines(mended_code)) == len(_lines(code))
        return CodeQuestion(
            function=function,
            lines=tuple(_lines(code)),
            is_planted=False,
            arguments=tuple(arguments_of(seen.case)),
            outcome=tuple(_outcome(seen)),
            line=line,
            mended=mended,
            hint=result.hint,
            follow_ups=self._follow_ups(
                function, mended_code if same_lines else None, seen, line, bench
            ),
        )

    def _follow_ups(
        self, function: str, right: Code | None, asked: Observation, line: int, bench: Bench
    ) -> tuple[FollowUp, ...]:
        """Return two questions to ask aloud. `right` is the student's code without the fault."""
        found = []
        for change in self._changes(right, [asked.case], bench) if right else ():
            if change.line != line and _result(change.seen) != _result(asked):
                text = _lines(change.code)[change.line - 1].strip()
                question = f"With that mended, what if line {change.line} were `{text}`?"
                found.append(FollowUp(question, f"On this case it gives {_result(change.seen)}."))
                break
        for form in self.draws.shuffled(forms_of(self.homework.answers, function)):
            if len(found) < 2 and form.mistake.sign == "outputs":
                seen = form.observe(asked.case)
                is_new = form.mistake.hint not in [each.answer for each in found]
                if _fails_quietly(seen) and is_new and _result(seen) != _result(asked):
                    question = (
                        f"Other code gives {_result(seen)} on this case. What could be wrong?"
                    )
                    found.append(FollowUp(question, form.mistake.hint))
        return (*found, *GENERAL_FOLLOW_UPS)[:2]


GENERAL_FOLLOW_UPS = (
    FollowUp("Follow the case through the mended code.", "It should end in the expected result."),
    FollowUp("What does each variable hold, and in which shape?", "Compare with the question."),
)


def _lines(code: Code) -> list[str]:
    return [line for each in code for line in each.lines]


def _lines_before(code: Code, holder: Printed) -> int:
    return len(_lines(code[: code.index(holder)]))


def _replaced(code: Code, holder: Printed, source: str) -> Code:
    return [each.with_source(source) if each is holder else each for each in code]


def _first_failure(code: Code, cases: Sequence[Case], bench: Bench) -> Observation | None:
    for case in cases:
        seen = bench.observe(code, case)
        if seen.mismatch and _can_be_shown(seen):
            return seen
    return None


def _locate(result: QuestionResult, code: Code, is_script: bool) -> tuple[Printed, int] | None:
    """Return the definition that holds the faulty line, and that line's number in it."""
    if not result.is_mended or len(result.places) != 1:
        return None
    place = result.places[0]
    for each in code:
        home = (0 if is_script else each.definition.cell, each.definition.file)
        if home == (place.cell, place.file) and place.line in each.original_lines:
            return each, each.original_lines.index(place.line) + 1
    return None


def _mended(
    code: Code, holder: Printed, line: int, cases: Sequence[Case], bench: Bench
) -> Code | None:
    """Return the code after a patch of this line with which it passes all the cases."""
    source = holder.definition.source
    patches = [
        patch for patch in Patcher(source, holder.definition.tree).patches() if patch.line == line
    ]
    for patch in sorted(patches, key=lambda patch: patch.rank)[:MOST_MENDS]:
        changed = _replaced(code, holder, patch.applied(source))
        if not any(bench.observe(changed, case).mismatch for case in cases):
            return changed
    return None


def _difference(code: Code, mended: Code) -> str:
    """Return the lines that the mend changes, without the brackets that a patch comes in."""
    before = _as_python_writes_it(code)
    new = [line.strip() for line in _as_python_writes_it(mended) if line not in before]
    text = "; ".join(new).replace(NP, "np")
    return "(the line moved, or left out)" if text in ("", "pass") else text


def _as_python_writes_it(code: Code) -> list[str]:
    statements = parsed("\n".join(_lines(code)))
    return ast.unparse(ast.Module(statements, [])).split("\n")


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
