"""Which problem a notebook carries, and whether its answers belong to another one."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gpikit_assignments.coursekit.compare import as_numbers
from gpikit_assignments.coursekit.diagnose import Observation
from gpikit_assignments.coursekit.outcome import Outcome
from gpikit_assignments.coursekit.problems import look_up

from ..common.errors import GraderError
from ..common.files import tidy
from ..course.class_table import SPARE
from ..course.problems import SHARED, Filed, Store, Variant, fingerprint, numbers_of

CODE = "VARIANT"  # the variable that holds a problem's code
LOADS = re.compile(r"""own_problem\([^()]{0,200}?,\s*["'](\w+)["'][\s,]*\)""")
TYPED = re.compile(r"""(?m)^STUDENT *= *(?:(["'])(.{0,200}?)\1|(\d+)) *(?:#.*)?\r?$""")


def _whose(variant: Variant | Filed) -> str:
    return (
        "the shared problem" if variant.student == SHARED else f"the variant of {variant.student}"
    )


def _not_stored(code: str) -> GraderError:
    return GraderError(
        f"the notebook carries the problem {tidy(code[:20])}, which this course has not stored. "
        "Grade in the folder that made the handouts, or upload its newest autograder.zip"
    )


def typed_id(code: str) -> str | None:
    """What stands on the STUDENT line when the problem is loaded, if that is plain to see."""
    lines = [*TYPED.finditer(code[: call.start()])] if (call := LOADS.search(code)) else []
    return (lines[-1][2] or lines[-1][3] or "").strip() if lines else None


def loads_by_owner(code: str) -> bool:
    """Return whether only knowing whose notebook this is can tell which problem it loads."""
    if "own_problem" not in code:
        return False
    call = LOADS.search(code)
    return call is None or ("STUDENT" in call[0] and typed_id(code) is None)


def to_supply(store: Store, names: Sequence[str], code: str) -> Variant | None:
    """The problem that the notebook loaded on the student's machine, if it loads one."""
    if "own_problem" not in code:
        return None
    own = next(filter(None, map(store.current, names)), store.shared)
    if not (call := LOADS.search(code)):
        return own
    key, typed = call[1], typed_id(code)
    if table := store.tables.get(key):
        key = own.code if typed is None else look_up(table, typed)[0]
    if not (variant := store.by_code(key)):
        raise _not_stored(key)
    return variant


def as_supplied(variant: Variant) -> dict[str, Any]:
    """All of its variables, as an earlier handout may use others than the present one."""
    return {CODE: variant.code, **variant.problem.variables}


def carried_by(
    store: Store, own: Sequence[Variant], read: Callable[[str], Outcome]
) -> Variant | None:
    """Return the stored problem that a notebook's numbers or its code show, if they show any."""
    carried = store.by_code(_code_in(read))
    numbers = [as_numbers(read(name).value) for name in store.shared.problem.telling]
    # The numbers come first: they are what the student's answers were computed from.
    if numbers and all(array is not None for array in numbers):
        sign, likely = fingerprint(numbers), filter(None, [carried, *own, store.shared])
        same = next((variant for variant in likely if numbers_of(variant.problem) == sign), None)
        carried = same or store.by_code(store.by_numbers.get(sign, "")) or carried
    return carried


def _code_in(read: Callable[[str], Outcome]) -> str:
    code = read(CODE).value
    return code if isinstance(code, str) else ""


class Identified(NamedTuple):
    variant: Variant  # to grade against
    flags: list[str]  # for the instructor
    by_owner: bool = False  # the notebook did not show it


def identify(
    store: Store,
    names: Sequence[str],
    read: Callable[[str], Outcome],
    answered: bool,
    typed: str | None,
) -> Identified:
    """Return the problem to grade against. `names` are the student's."""
    own = [variant for variant in map(store.current, names) if variant]
    code, carried = _code_in(read), carried_by(store, own, read)
    if carried is None:
        if code and answered and not own:
            raise _not_stored(code)
        flags = ["carries an unknown problem"] if code and answered else []
        return Identified(own[0] if own else store.shared, flags, by_owner=answered)
    if typed and carried.student.startswith(SPARE):
        is_theirs = typed.casefold() in map(str.casefold, names)
        typed = tidy(typed[:60])
        flag = f'has a spare problem, as "{typed}" was not on the roster'
        return Identified(replace(carried, student=typed), [] if is_theirs else [flag])
    # Numbered variants belong to nobody in particular. The report finds those that come in twice.
    if own and answered and carried.student not in {variant.student for variant in own}:
        return Identified(carried, [f"carries {_whose(carried)}"])
    if own and answered and carried.code not in {variant.code for variant in own}:
        return Identified(carried, ["carries a variant that has since been replaced"])
    return Identified(carried, [])


def changed_problem(variant: Variant, read: Callable[[str], Outcome]) -> list[str]:
    """Remarks on a likely cause of wrong answers."""
    finals = {name: as_numbers(read(name).value) for name in variant.problem.telling}
    return [
        f"{name} is not as it was handed out when your notebook ends. Later answers may suffer."
        for name, final in finals.items()
        if final is not None and not np.array_equal(final, variant.problem.variables[name])
    ]


def borrowed_answers(store: Store, carried: Variant, wrong: Iterable[Observation]) -> list[str]:
    flags = {}
    for observation in wrong:
        name, given = observation.case.name, as_numbers(observation.outcome.value)
        if given is None or not given.size or name not in carried.telltales:
            continue
        first = float(given.flat[0])
        for other in store.filed.values():
            theirs = other.telltales.get(name, [np.inf])
            # Most of the class is ruled out by one number, without NumPy's overhead.
            if (
                other.code == carried.code
                or other.student == carried.student
                or (isinstance(theirs[0], float) and abs(theirs[0] - first) > 2e-3)
            ):
                continue
            if np.shape(theirs) == given.shape and np.allclose(theirs, given, rtol=0, atol=2e-3):
                flags[other.code] = f"{name} is the answer to {_whose(other)}"
    return list(flags.values())
