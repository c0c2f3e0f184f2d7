"""What a stand-in must know of the staff's function, and of the student's own."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.cases import Acceptance
from gpikit_assignments.coursekit.diagnose import Observation
from gpikit_assignments.coursekit.outcome import Foreign

from ..course.homework import Homework
from ..course.known_mistakes import model, parameters
from ..sandbox import wire
from ..sandbox.members import constants_of, members_of
from ..sandbox.messages import Borrow

ANY_NUMBER = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def loan_of(homework: Homework, name: str, seen: Sequence[Observation]) -> Borrow:
    """Return the request for a stand-in. `seen` is what the student's version did in public."""
    own = parameters(homework.answers, name)
    arrays = [
        n for n, parameter in enumerate(own.values()) if _is_an_array(homework, name, parameter)
    ]
    # What `call` returns says nothing of the function's own habits.
    plainly = [o for o in seen if o.outcome.returned and not o.case.call]
    always_returned = bool(seen) and all(o.outcome.returned for o in seen)
    loan = Borrow(
        name=name,
        parameters=list(own),
        takes_any_number=any(parameter.kind in ANY_NUMBER for parameter in own.values()),
        arrays=arrays,
        container=plainly[0].outcome.container if plainly else "",
        usual=wire.encode(_usual_result(plainly)),
        may_return_an_argument=always_returned and not plainly,
        members=None,
        constants={},
        given=homework.assignment.given.modules,
    )
    staffs = model(homework.answers).namespace[name]
    if not isinstance(staffs, type):
        return loan
    members = {member.name: member.kind for member in members_of(staffs)}
    return loan._replace(members=members, constants=constants_of(staffs))


def _usual_result(seen: Sequence[Observation]) -> Any:
    """Return what the student's version gives where no result is asked for, such as True."""
    for observation in seen:
        expected = observation.case.expected
        if isinstance(expected, Acceptance) and not expected.worked:
            value = observation.outcome.value
            return None if isinstance(value, Foreign) else value
    return None


def _is_an_array(homework: Homework, function: str, parameter: inspect.Parameter) -> bool:
    """Return whether the staff's function is written for an array in this place."""
    if parameter.annotation is np.ndarray:
        return True
    for check in homework.siblings:
        for case in check.cases if check.question == function else ():
            if isinstance((case.arguments or {}).get(parameter.name), np.ndarray):
                return True
    return False
