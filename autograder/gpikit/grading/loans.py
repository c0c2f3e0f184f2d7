"""What a stand-in must know of the staff's function, and of the student's own."""

import inspect
from collections.abc import Sequence

import numpy as np

from gpikit_assignments.coursekit.cases import Acceptance
from gpikit_assignments.coursekit.diagnose import Observation

from ..course.homework import Homework
from ..course.known_mistakes import model, parameters
from ..sandbox import wire
from ..sandbox.members import constants_of, members_of
from ..sandbox.messages import Borrow

ANY_NUMBER = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def loan_of(homework: Homework, name: str, seen: Sequence[Observation]) -> Borrow:
    """Return the request for a stand-in. `seen` is what the student's version did in public."""
    staffs, own = model(homework.answers).namespace[name], parameters(homework.answers, name)
    # What `call` returns says nothing of the function's own habits.
    returned = [o for o in seen if o.outcome.returned and not o.case.call]
    usual = [o.outcome.value for o in returned if isinstance(o.case.expected, Acceptance)]
    gives_nothing = bool(usual) and len(usual) == len(returned)
    is_a_class = isinstance(staffs, type)
    return Borrow(
        name=name,
        parameters=list(own),
        takes_any_number=any(parameter.kind in ANY_NUMBER for parameter in own.values()),
        arrays=[n for n, p in enumerate(own.values()) if _is_an_array(homework, name, p)],
        container=returned[0].outcome.container if returned else "",
        usual=wire.encode(usual[0] if gives_nothing else None),
        members={m.name: m.kind for m in members_of(staffs)} if is_a_class else None,
        constants=constants_of(staffs) if is_a_class else {},
        given=homework.assignment.given.modules,
    )


def _is_an_array(homework: Homework, function: str, parameter: inspect.Parameter) -> bool:
    """Return whether the staff's function is written for an array in this place."""
    if parameter.annotation is np.ndarray:
        return True
    for check in homework.siblings:
        for case in check.cases if check.question == function else ():
            if isinstance((case.arguments or {}).get(parameter.name), np.ndarray):
                return True
    return False
