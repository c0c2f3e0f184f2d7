"""The public checks on the student's own machine, with the grader's limits."""

import contextlib
import functools
import json
import re
import textwrap
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import Any

from .cases import Case, Check
from .cells import Interpreter, inert_modules, read_cells
from .codec import decoded, encoded
from .diagnose import Observation, Sketch, Suspect, diagnose, smallest_failure
from .outcome import GLANCE, Outcome, TimeUp, failure, observe
from .patience import quiet, time_limit
from .problems import stored_problem

Namespace = Mapping[str, Any]
Seen = dict[Check, list[Observation]]
FORM_ONLY = "The answer has the right form. Whether it is right is not shown here."


@functools.cache
def handout_data() -> dict[str, Any]:
    text = Path(__file__).with_name("checks.json").read_text("utf-8")
    data: dict[str, Any] = decoded(json.loads(text))
    return data


def public_data() -> dict[str, Any]:
    """By question: its public `checks`, the functions that it `uses`, and its `suspects`."""
    return dict(handout_data()["questions"])


def _observe(check: Check, namespace: Namespace, seconds: float) -> list[Observation]:
    seen, made = list[Observation](), dict[str, Case]()
    for case in check.cases:
        # Stored repeats of one call are separate objects; diagnosis needs them to be one.
        case = made.setdefault(repr([case.label, encoded(case.arguments)]), case)
        try:
            with time_limit(seconds):
                outcome = observe(namespace, case.name, case.values, case.call)
        except TimeUp as error:
            outcome = failure(error)
        seen.append(Observation(case, outcome))
        if outcome.ends_series:
            break
    return seen


def run_checks(question: str, namespace: Namespace) -> Seen:
    """As the grader does: after a time-out the other checks get a glance, and later their time."""
    limits, start = handout_data()["limits"], time.process_time()
    full, hurried, seen = limits["call_seconds"], list[Check](), Seen()
    with quiet():
        for check in public_data()[question]["checks"]:
            is_hurried = any(each[-1].outcome.stopped for each in seen.values())
            seen[check] = _observe(check, namespace, GLANCE * full if is_hurried else full)
            hurried += [check] if is_hurried and seen[check][-1].outcome.stopped else []
        came_back = any(not o.outcome.stopped for each in seen.values() for o in each)
        for check in hurried if came_back else ():
            if time.process_time() - start < limits["question_seconds"]:
                seen[check] = _observe(check, namespace, full)
    return seen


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
            return f"{self.question}: {textwrap.fill(self.advice, 90) or first}"
        lines = [f"{'FAILS ' if text else 'passes'}  {t}" for t, text in self.failures.items()]
        parts = ["\n".join(lines), first, textwrap.fill(self.advice, 90)] if first else []
        return "\n\n".join(filter(None, [f"{self.question}: {self.summary}", *parts]))


def _helper_trouble(question: str, namespace: Namespace) -> str:
    called = reached_from(question, namespace)
    for helper in (name for name in public_data()[question]["uses"] if name in called):
        if helper not in namespace:
            return f"This calls {helper}, which is not defined. Run its cell first."
        if wrong := [o for each in run_checks(helper, namespace).values() for o in each if o.fault]:
            state = (
                "is not written yet" if wrong[0].outcome.is_unwritten else "fails its own checks"
            )
            return (
                f"This calls {helper}, which {state}. Mend that first. "
                "The grader uses its own version here, so it will not charge that twice."
            )
    return ""


def feedback(question: str, namespace: Namespace) -> Result:
    seen = run_checks(question, namespace)
    result = Result(question, {check.title: smallest_failure(check, seen[check]) for check in seen})
    if result.passed_all:
        return result
    observations = [o for check in seen for o in seen[check]]
    result.advice = _helper_trouble(question, namespace)
    result.is_blank = all(o.outcome.is_unwritten for o in observations)
    if not result.advice and (mistake := diagnose(observations, _suspects(question))):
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


def run_notebook(path: Path, seconds: float) -> tuple[dict[str, Any], list[Outcome]]:
    """The namespace that the saved notebook leaves from a clean start, and what failed in it."""
    interpreter, outcomes = Interpreter(), []

    def own_problem(student: object, key: str) -> dict[str, Any]:
        variables, _, warning = stored_problem(student, key)
        outcomes.extend([failure(UserWarning(warning))] if warning else [])
        return variables

    with inert_modules(own_problem), quiet():
        for number, cell in enumerate(read_cells(path.read_bytes()), start=1):
            if cell.get("cell_type") != "code":
                continue
            try:
                statements = interpreter.parse(number, cell["source"])
            except SyntaxError as error:
                outcomes.append(failure(error)._replace(where=f"cell {number}"))
                continue
            for statement in statements:
                with contextlib.suppress(TimeUp), time_limit(seconds):
                    outcomes.append(interpreter.run(number, statement))
    return interpreter.namespace, [o for o in outcomes if not o.returned and not o.is_unwritten]


def trouble_text(outcome: Outcome) -> str:
    what = "A statement ran out of time" if outcome.timed_out else outcome.message
    named = outcome.error not in ("UserWarning", "TimeUp")
    return " ".join(
        filter(
            None,
            [f"{outcome.error}:" if named else "", what, outcome.where and f"({outcome.where})"],
        )
    )
