"""A public case that fails, in a form that a student can look into and run again."""

import copy
from typing import Any

import numpy as np

from . import local
from .cases import Asserted
from .diagnose import Observation
from .experience import recording
from .outcome import defined_by
from .testing import Student, defined_in


class FailingCase:
    """`arguments` holds what your code is given, by name. `run()` calls it again on them."""

    def __init__(self, seen: Observation, namespace: local.Namespace) -> None:
        self._case = seen.asked
        self._namespace = namespace
        self._text = seen.text
        self.arguments: dict[str, Any] = copy.deepcopy(seen.asked.arguments or {})
        self.expected = copy.deepcopy(seen.case.expected)
        self.source = seen.asked.call  # of the test, or of the way in which your code is called

    def run(self) -> Any:
        """Return what your code gives now. Nothing is caught, so `%debug` can follow an error."""
        case = self._case
        if isinstance(case.expected, Asserted):
            test = defined_in(case.call, {})[case.expected.function]
            student = Student(self._namespace)
            if case.expected.seed is None:
                return test(student)
            return test(student, rng=np.random.default_rng(case.expected.seed))
        found = self._namespace[case.name]
        if case.arguments is None:
            return found
        given = copy.deepcopy(list(self.arguments.values()))
        if not case.call:
            return found(*given)
        with recording():
            return defined_by(case.call, "call")(found, *given)

    def __repr__(self) -> str:
        return self._text


def failing_cases(question: str, namespace: local.Namespace) -> list[FailingCase]:
    """Return them check by check, the smallest of each first. So the first is the one shown."""
    cases = []
    for tried in local.Checking(question, namespace).tries.values():
        failed = [seen for seen in tried.seen if seen.mismatch]
        failed.sort(key=lambda seen: seen.case.size)
        cases += [FailingCase(seen, namespace) for seen in failed]
    return cases
