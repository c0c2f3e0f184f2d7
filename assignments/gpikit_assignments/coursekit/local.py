"""The public checks on the student's own machine, with the grader's limits."""

import functools
import json
import re
import textwrap
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from types import CodeType
from typing import Any

from .cases import Case, Check
from .codec import decoded, encoded
from .diagnose import Observation, Sketch, Suspect, diagnose, smallest_failure
from .outcome import GLANCE, Outcome, TimeUp, failure, observe
from .patience import quiet, time_limit
from .rules import Budget, Try, answer_that_counts, one_after_another

Namespace = Mapping[str, Any]
FORM_ONLY = "The answer has the right form. Whether it is right is not shown here."
SAFE_SHARE = 0.25  # of a question's time. The hidden checks need the rest, and have longer cases.


@functools.cache
def handout_data() -> dict[str, Any]:
    text = Path(__file__).with_name("checks.json").read_text("utf-8")
    data: dict[str, Any] = decoded(json.loads(text))
    return data


def public_data() -> dict[str, Any]:
    """By question: its public `checks`, the functions that it `uses`, and its `suspects`."""
    return dict(handout_data()["questions"])


def variables_of(question: str) -> list[str]:
    """Return the variables that an experiment asks for. A function has none."""
    checks = public_data()[question]["checks"]
    return [case.name for check in checks if check.is_of_a_variable for case in check.cases]


class Checking:
    """One run of a question's public checks."""

    def __init__(
        self, question: str, namespace: Namespace, in_own_section: Mapping[str, Outcome] = {}
    ) -> None:
        self.namespace, self.in_own_section = namespace, in_own_section
        self.limits = handout_data()["limits"]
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
        return [observation for tried in self.tries.values() for observation in tried.seen]

    @property
    def seconds(self) -> float:
        return float(self.limits["question_seconds"] - self.budget.seconds)

    def _observe(self, check: Check, each: float, in_all: float) -> tuple[list[Observation], float]:
        if check.is_of_a_variable:
            return [self._read(case) for case in check.cases], 0
        # Stored repeats of one call are separate objects; diagnosis needs them to be one.
        made: dict[str, Case] = {}
        cases = [made.setdefault(repr([c.label, encoded(c.arguments)]), c) for c in check.cases]
        start, glance = time.process_time(), GLANCE * self.limits["call_seconds"]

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
                    return observe(self.namespace, case.name, case.values, case.call)
            except TimeUp as error:
                return failure(error)

    def printed_on_the_first_failure(self) -> str:
        """Return what the code printed on the case that the student is shown."""
        for tried in self.tries.values():
            if failed := [observation.case for observation in tried.seen if observation.mismatch]:
                lines = self.printed.get(min(failed, key=lambda case: case.size), [])
                return "\n  ".join(["On that case your code printed:", *lines]) if lines else ""
        return ""


def reached_from(name: str, namespace: Namespace) -> list[str]:
    """The global names that a function mentions, itself or through the notebook's other ones."""

    def mentioned(code: CodeType) -> Iterator[str]:
        yield from code.co_names
        for inner in code.co_consts:
            yield from mentioned(inner) if isinstance(inner, CodeType) else ()

    names = [name]
    for each in names:
        found = namespace.get(each)
        for function in vars(found).values() if isinstance(found, type) else [found]:
            if code := getattr(getattr(function, "__wrapped__", function), "__code__", None):
                names += [other for other in dict.fromkeys(mentioned(code)) if other not in names]
    return names


@dataclass(repr=False)
class Result:
    question: str
    failures: dict[str, str]  # by check, its smallest failure or nothing
    advice: str = ""
    is_blank: bool = False
    doubt: str = ""  # why the grader may decide otherwise
    printed: str = ""

    @property
    def passed_all(self) -> bool:
        return not any(self.failures.values())

    @property
    def summary(self) -> str:
        if self.passed_all:
            form = public_data()[self.question]["checks"][0].is_of_a_variable
            return FORM_ONLY if form else "All test cases passed."
        passed = sum(not text for text in self.failures.values())
        return f"{passed} of {len(self.failures)} public checks pass."

    def __repr__(self) -> str:
        first = next(filter(None, self.failures.values()), "")
        if self.is_blank:
            return f"{self.question}: {first}"
        lines = [f"{'FAILS ' if text else 'passes'}  {t}" for t, text in self.failures.items()]
        parts = ["\n".join(lines), first, self.printed] if first else []
        parts += [textwrap.fill(text, 90) for text in (self.advice, self.doubt)]
        return "\n\n".join(filter(None, [f"{self.question}: {self.summary}", *parts]))


def _helper_trouble(question: str, namespace: Namespace) -> str:
    called = reached_from(question, namespace)
    for helper in (name for name in public_data()[question]["uses"] if name in called):
        if helper not in namespace:
            return f"This calls {helper}, which is not defined. Run its cell first."
        if wrong := [o for o in Checking(helper, namespace).seen if o.mismatch]:
            state = (
                "is not written yet" if wrong[0].outcome.is_unwritten else "fails its own checks"
            )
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
    tries = checking.tries.items()
    result = Result(question, {check.title: smallest_failure(check, t.seen) for check, t in tries})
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
    if trouble := _helper_trouble(question, namespace):
        result.doubt, result.is_blank = trouble, False
    elif mistake := diagnose(checking.seen, _suspects(question)):
        result.advice = mistake.hint
    return result


def _suspects(question: str) -> Iterator[Suspect]:
    data = public_data()[question]
    cases = [case for check in data["checks"] for case in check.cases]
    for id, hint, sign, indices in data["suspects"]:
        sketches = {c: Sketch(*data["sketches"][i]) for c, i in zip(cases, indices, strict=False)}
        yield Suspect(id, hint, sign, sketches.__getitem__)


def check(question: str, namespace: Namespace) -> None:
    """The body of an Otter test. Otter puts the message into a page as it is."""
    if not (result := feedback(question, namespace)).passed_all:
        raise AssertionError(re.sub(r"<(?=\S)", "< ", repr(result)))
