"""The public checks on the student's own machine, with the grader's limits."""

import dis
import functools
import json
import re
import textwrap
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from types import CodeType
from typing import Any

from .cases import Case, Check, Followed
from .codec import decoded, encoded
from .diagnose import OPEN, Observation, Sketch, Suspect, diagnose, smallest_failure
from .outcome import GLANCE, Outcome, TimeUp, failure, observe
from .patience import quiet, time_limit
from .rules import Budget, Try, answer_that_counts, one_after_another
from .testing import observe_case
from .written import heading_pattern

Namespace = Mapping[str, Any]
FORM_ONLY = "The answer has the right form. Whether it is right is not shown here."
TO_DEBUG = """To debug it:  case = grader.failing_cases("{question}")[0]
Then look at case.arguments and case.expected, or call case.run()."""
SAFE_SHARE = 0.25  # of a question's time. The hidden checks need the rest, and have longer cases.


@functools.cache
def handout_data() -> dict[str, Any]:
    """Return what the build put into the handout for these checks."""
    text = Path(__file__).with_name("checks.json").read_text("utf-8")
    data: dict[str, Any] = decoded(json.loads(text))
    return data


def public_data() -> dict[str, Any]:
    """Return, by question, its public `checks`, the functions that it `uses`, its `suspects`."""
    return dict(handout_data()["questions"])


def variables_of(question: str) -> list[str]:
    """Return the variables that an experiment asks for. A function has none."""
    names = []
    for check in public_data()[question]["checks"]:
        if check.is_of_a_variable:
            names += [case.name for case in check.cases]
    return names


def names_set_by(question: str) -> list[str]:
    """Return the function or the variables that answer a question."""
    data = public_data()[question]
    names = [check.cases[0].name for check in data["checks"]] + list(data["sets"])
    return list(dict.fromkeys(names))


def is_a_function(question: str) -> bool:
    """Return whether it asks for one function or class, and is no experiment."""
    return question not in handout_data()["experiments"]


def headings() -> re.Pattern[str]:
    """Return the pattern of the lesson's headings."""
    return heading_pattern([*public_data(), *handout_data()["written"]])


def is_placed(question: str) -> bool:
    """Return whether it is an experiment with public tests, which run where it is checked."""
    checks = public_data()[question]["checks"]
    return any(check.test and check.test.is_placed for check in checks)


class Checking:
    """One run of a question's public checks."""

    def __init__(
        self, question: str, namespace: Namespace, in_own_section: Mapping[str, Outcome] = {}
    ) -> None:
        self.namespace, self.in_own_section = namespace, in_own_section
        self.limits = handout_data()["limits"] | public_data()[question]["limits"]
        self.printed: dict[Case, list[str]] = {}
        self.budget = Budget(self.limits["question_seconds"], self.limits["call_seconds"])
        self.tries: dict[Check, Try] = {}
        for check in public_data()[question]["checks"]:
            self.tries[check] = self.budget.attempt(check, self._observe)
        for check, tried in self.tries.items():
            if self.budget.owes_more_time(tried, self.seen):
                self.tries[check] = self.budget.attempt(check, self._observe, patient=True)

    @property
    def seen(self) -> list[Observation]:
        """What all the cases did."""
        seen = []
        for tried in self.tries.values():
            seen += tried.seen
        return seen

    @property
    def seconds(self) -> float:
        """The time that the checks took."""
        return float(self.limits["question_seconds"] - self.budget.seconds)

    def _observe(self, check: Check, each: float, in_all: float) -> tuple[list[Observation], float]:
        if check.is_of_a_variable:
            return [self._read(case) for case in check.cases], 0
        # Stored repeats of one call are separate objects; diagnosis needs them to be one.
        made: dict[str, Case] = {}
        cases = []
        for case in check.cases:
            content = repr([case.label, encoded(case.arguments)])
            cases.append(made.setdefault(content, case))
        glance = GLANCE * self.limits["call_seconds"]
        start = time.process_time()

        def has_time() -> bool:
            return time.process_time() - start <= in_all

        seen = one_after_another(replace(check, cases=cases), self._call, each, glance, has_time)
        return list(seen), time.process_time() - start

    def _read(self, case: Case) -> Observation:
        final = observe(self.namespace, case.name, None)
        return answer_that_counts(case, final, self.in_own_section.get(case.name))

    def _call(self, case: Case, seconds: float) -> Outcome:
        with quiet() as self.printed[case]:
            try:
                with time_limit(seconds):
                    return observe_case(self.namespace, case)
            except TimeUp as error:
                return failure(error)

    def printed_on_the_first_failure(self) -> str:
        """Return what the code printed on the case that the student is shown."""
        for tried in self.tries.values():
            failed = [observation.asked for observation in tried.seen if observation.mismatch]
            if failed:
                lines = self.printed.get(min(failed, key=lambda case: case.size), [])
                return "\n  ".join(["On that case your code printed:", *lines]) if lines else ""
        return ""


def reached_from(name: str, namespace: Namespace, only_globals: bool = False) -> list[str]:
    """Return the names that a function mentions, itself or through the notebook's other ones.

    These include attributes, as in `helpers.lookahead`, unless `only_globals` is set.
    """
    names = [name]
    for each in names:  # the list grows as it is read
        for code in _code_of(namespace.get(each)):
            for other in _global_names(code) if only_globals else code.co_names:
                if other not in names:
                    names.append(other)
    return names


def _code_of(found: Any) -> Iterator[CodeType]:
    """Yield the code of a function, or of a class's methods, with all that is nested in it."""
    functions = vars(found).values() if isinstance(found, type) else [found]
    for function in functions:
        code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
        if isinstance(code, CodeType):
            yield from _with_nested(code)


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _global_names(code: CodeType) -> list[str]:
    return [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]


@dataclass(repr=False)
class Result:
    """What one question's public checks show. A notebook prints it as the cell's output."""

    question: str
    failures: dict[str, str]  # by check, its smallest failure or nothing
    advice: str = ""
    is_blank: bool = False
    doubt: str = ""  # why the grader may decide otherwise
    printed: str = ""
    offers_its_cases: bool = False  # it is shown in a notebook, which has `grader`

    @property
    def passed_all(self) -> bool:
        """Whether every public check passes."""
        return not any(self.failures.values())

    @property
    def summary(self) -> str:
        """How many checks pass, in a sentence."""
        if self.passed_all:
            checks = public_data()[self.question]["checks"]
            if not checks:
                return "All of this question's checks are hidden."
            return FORM_ONLY if checks[-1].is_of_a_variable else "All test cases passed."
        passed = sum(not text for text in self.failures.values())
        return f"{passed} of {len(self.failures)} public checks pass."

    def __repr__(self) -> str:
        first = next(filter(None, self.failures.values()), "")
        if self.is_blank:
            return f"{self.question}: {first}"
        parts = [f"{self.question}: {self.summary}"]
        if first:
            parts += [self._list_of_checks(), first, self.printed]
        if first and self.offers_its_cases and is_a_function(self.question):
            parts.append(TO_DEBUG.format(question=self.question))
        parts += [textwrap.fill(self.advice, 90), textwrap.fill(self.doubt, 90)]
        return "\n\n".join(filter(None, parts))

    def _list_of_checks(self) -> str:
        lines = []
        for title, failure_in_words in self.failures.items():
            verdict = "FAILS " if failure_in_words else "passes"
            lines.append(f"{verdict}  {title}")
        return "\n".join(lines)


def helper_trouble(question: str, called: Collection[str], namespace: Namespace) -> str:
    """Return a doubt if the question uses one of the `called` functions, and that one fails."""
    for helper in public_data()[question]["uses"]:
        if helper not in called or not is_a_function(helper):
            continue
        if helper not in namespace:
            return f"This calls {helper}, which is not defined. Run its cell first."
        wrong = [seen for seen in Checking(helper, namespace).seen if seen.mismatch]
        if wrong:
            is_unwritten = wrong[0].outcome.is_unwritten
            state = "is not written yet" if is_unwritten else "fails its own checks"
            return (
                f"This calls {helper}, which {state}. Mend that first. "
                "The grader uses its own version here, so it will not charge that twice."
            )
    return ""


def feedback(
    question: str, namespace: Namespace, in_own_section: Mapping[str, Outcome] = {}
) -> Result:
    """Return the verdict of a question's public checks."""
    checking = Checking(question, namespace, in_own_section)
    result = Result(question, failures={})
    for check, tried in checking.tries.items():
        result.failures[check.title] = smallest_failure(check, tried.seen)
    if result.passed_all:
        most = checking.limits["question_seconds"]
        if checking.seconds > SAFE_SHARE * most:
            result.doubt = (
                f"The public checks pass, but took {checking.seconds:.0f} of the {most:g} seconds "
                "that must serve the hidden ones too. Make your code faster."
            )
        return result
    result.is_blank = all(observation.outcome.is_unwritten for observation in checking.seen)
    result.printed = checking.printed_on_the_first_failure()
    if is_a_function(question):
        result.doubt = helper_trouble(question, reached_from(question, namespace), namespace)
    if result.doubt:
        result.is_blank = False
        return result
    mistake = diagnose(checking.seen, _suspects(question))
    if mistake:
        result.advice = mistake.hint
    return result


def _suspects(question: str) -> Iterator[Suspect]:
    data = public_data()[question]
    cases = []
    for check in data["checks"]:
        cases += check.cases
    for id, hint, sign, indices in data["suspects"]:
        by_case = dict(zip(cases, indices, strict=False))
        yield Suspect(id, hint, sign, functools.partial(_sketch_on, by_case, data["sketches"]))


def _sketch_on(indices: Mapping[Case, Any], sketches: list[Any], case: Case) -> Sketch:
    """Return what a mistake gives on a case. With a table, it has an index for each row too."""
    index = indices[case.asked if isinstance(case, Followed) else case]
    if isinstance(index, list):
        on_its_own, *by_row = index
        index = on_its_own
        if isinstance(case, Followed):
            records = [tuple(record) for record, _ in case.asked.expected.rows]
            if case.record not in records:
                return OPEN
            index = by_row[records.index(case.record)]
    kind, numbers, others = sketches[index]
    return Sketch(kind, numbers, [Sketch(*other) for other in others])


def check(question: str, namespace: Namespace) -> None:
    """Raise AssertionError unless the public checks pass. This is the body of an Otter test."""
    result = feedback(question, namespace)
    if not result.passed_all:
        # Otter puts the message into a page as it is.
        raise AssertionError(re.sub(r"<(?=\S)", "< ", repr(result)))
