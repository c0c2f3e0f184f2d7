"""What a stand-in must know of the staff's function, and of the student's own."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.cases import Acceptance
from gpikit_assignments.coursekit.diagnose import Observation
from gpikit_assignments.coursekit.outcome import Foreign

from ..course.assignments.known_mistakes import model, parameters
from ..course.homework import Homework
from ..sandbox import wire
from ..sandbox.members import constants_of, members_of
from ..sandbox.messages import Borrow

ANY_NUMBER = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def loan_of(homework: Homework, name: str, seen: Sequence[Observation]) -> Borrow:
    """Return the request for a stand-in. `seen` is what the student's version did in public."""
    staff_parameters = parameters(homework.answers, name)
    arrays = []
    for place, parameter in enumerate(staff_parameters.values()):
        if _is_an_array(homework, name, parameter):
            arrays.append(place)
    kinds = {parameter.kind for parameter in staff_parameters.values()}
    returned = [observation for observation in seen if observation.outcome.returned]
    always_returned = bool(seen) and len(returned) == len(seen)
    # What `call` returns says nothing of the function's own habits.
    plainly = [observation for observation in returned if not observation.case.call]
    loan = Borrow(
        name=name,
        parameters=list(staff_parameters),
        takes_any_number=not kinds.isdisjoint(ANY_NUMBER),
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
        if check.question != function:
            continue
        for case in check.cases:
            if case.arguments and isinstance(case.arguments.get(parameter.name), np.ndarray):
                return True
    return False
