"""The public checks on the student's own machine, for `grader.check` and for pytest."""

import contextlib
import functools
import io
import json
import signal
import textwrap
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn

from .cases import Case, Check, from_json
from .cells import Interpreter, inert_modules, read_cells
from .diagnose import Observation, Sketch, Suspect, diagnose, smallest_failure
from .outcome import Ending, Outcome, TimeUp, failure, observe

SECONDS = 10


@functools.cache
def public_data() -> dict[str, Any]:
    """By question: its public `checks`, the functions that it `uses`, and its `suspects`."""
    text = Path(__file__).with_name("checks.json").read_text("utf-8")
    questions: dict[str, Any] = json.loads(text, object_hook=from_json)["questions"]
    return questions


@contextlib.contextmanager
def quiet_and_brief() -> Iterator[None]:
    """Hide prints and, where the system has alarms, end an endless loop."""

    def time_up(*_: object) -> NoReturn:
        raise TimeUp

    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        if hasattr(signal, "SIGPROF") and threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGPROF, signal.signal(signal.SIGPROF, time_up))
            stack.callback(signal.setitimer, signal.ITIMER_PROF, 0)
            signal.setitimer(signal.ITIMER_PROF, SECONDS, 0.1)
        yield


def run_checks(question: str, namespace: Mapping[str, Any]) -> dict[Check, list[Observation]]:
    seen: dict[Check, list[Observation]] = {c: [] for c in public_data()[question]["checks"]}
    made: dict[tuple[Check, str], Case] = {}
    for check, observations in seen.items():
        for case in check.cases:
            # Stored repeats of one call are separate objects; diagnosis needs them to be one.
            case = made.setdefault((check, case.label), case)
            arguments = None if case.arguments is None else list(case.arguments.values())
            with quiet_and_brief():
                outcome = observe(namespace, case.name, arguments)
            observations.append(Observation(case, outcome))
            if outcome.stopped:
                return seen
    return seen


def feedback(question: str, namespace: Mapping[str, Any]) -> tuple[dict[str, str], str]:
    """By check, its smallest failure or nothing; and a hint, if one is certain."""
    seen = run_checks(question, namespace)
    failures = {check.title: smallest_failure(check, seen[check]) for check in seen}
    observations = [o for check in seen for o in seen[check]]
    if not any(o.fault and o.outcome.kind is not Ending.MISSING for o in observations):
        return failures, ""
    for helper in public_data()[question]["uses"]:
        if any(o.fault for each in run_checks(helper, namespace).values() for o in each):
            return failures, f"{helper} fails its own checks. If you call it here, fix it first."
    mistake = diagnose(observations, _suspects(question))
    return failures, mistake.hint if mistake else ""


def _suspects(question: str) -> Iterator[Suspect]:
    data = public_data()[question]
    cases = [case for check in data["checks"] for case in check.cases]
    for id, hint, sign, indices in data["suspects"]:
        sketches = {c: Sketch(*data["sketches"][i]) for c, i in zip(cases, indices, strict=False)}
        yield Suspect(id, hint, sign, sketches.__getitem__)


def check(question: str, namespace: Mapping[str, Any]) -> None:
    """The body of an Otter test."""
    failures, hint = feedback(question, namespace)
    if first := next(filter(None, failures.values()), None):
        passed = sum(not text for text in failures.values())
        lines = [f"{'FAILS ' if text else 'passes'}  {title}" for title, text in failures.items()]
        report = "\n\n".join(filter(None, ["\n".join(lines), first, textwrap.fill(hint, 90)]))
        raise AssertionError(f"{passed} of {len(failures)} public checks pass.\n\n{report}")


def run_notebook(path: Path) -> tuple[dict[str, Any], list[Outcome]]:
    """The namespace that the saved notebook leaves from a clean start, and what failed in it."""
    interpreter = Interpreter()
    outcomes = []
    with inert_modules():
        for number, cell in enumerate(read_cells(path.read_bytes()), start=1):
            if cell.get("cell_type") != "code":
                continue
            try:
                statements = interpreter.parse(number, cell["source"])
            except SyntaxError as error:
                outcomes.append(failure(error)._replace(where=f"cell {number}"))
                continue
            for statement in statements:
                with quiet_and_brief():
                    outcomes.append(interpreter.run(number, statement))
    return interpreter.namespace, [o for o in outcomes if not o.returned]
