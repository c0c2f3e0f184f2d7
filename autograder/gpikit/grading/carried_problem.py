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
from gpikit_assignments.coursekit.rules import changed_in_words

from ..common.errors import GraderError
from ..common.files import tidy
from ..course.variants.class_table import SPARE
from ..course.variants.store import SHARED, Filed, Store, Variant, fingerprint, numbers_of

CODE = "VARIANT"  # the variable that holds a problem's code
# The call that loads a student's problem, and the line on which they type their id.
LOADS = re.compile(r"""own_problem\([^()]{0,200}?,\s*["'](\w+)["'][\s,]*\)""")
TYPED = re.compile(r"""(?m)^STUDENT *= *(?:(["'])(.{0,200}?)\1|(\d+)) *(?:#.*)?\r?$""")
SAME_ANSWER = 2e-3  # how near an answer must be to another problem's, to be taken for it

Read = Callable[[str], Outcome]  # gives a variable of the notebook


def _whose(variant: Variant | Filed) -> str:
    if variant.student == SHARED:
        return "the shared problem"
    return f"the variant of {variant.student}"


def _not_stored(code: str) -> GraderError:
    return GraderError(
        f"the notebook carries the problem {tidy(code[:20])}, which this course has not stored. "
        "Grade in the folder that made the handouts, or upload its newest autograder.zip"
    )


def typed_id(code: str) -> str | None:
    """Return what stands on the STUDENT line when the problem is loaded, if it is plain to see."""
    call = LOADS.search(code)
    if call is None:
        return None
    lines = TYPED.findall(code[: call.start()])
    if not lines:
        return None
    _, in_quotes, as_a_number = lines[-1]
    typed: str = in_quotes or as_a_number
    return typed.strip()


def loads_by_owner(code: str) -> bool:
    """Return whether only knowing whose notebook this is can tell which problem it loads."""
    if "own_problem" not in code:
        return False
    call = LOADS.search(code)
    if call is None:
        return True
    return "STUDENT" in call[0] and typed_id(code) is None


def to_supply(store: Store, names: Sequence[str], code: str) -> Variant | None:
    """Return the problem that the notebook loaded on the student's machine, if it loads one."""
    if "own_problem" not in code:
        return None
    own = _first_own_or_shared(store, names)
    call = LOADS.search(code)
    if call is None:
        return own
    key = call[1]  # names a problem, or a table of the whole class's problems
    table = store.tables.get(key)
    if table:
        typed = typed_id(code)
        key = own.code if typed is None else look_up(table, typed)[0]
    variant = store.by_code(key)
    if not variant:
        raise _not_stored(key)
    return variant


def _first_own_or_shared(store: Store, names: Sequence[str]) -> Variant:
    for name in names:
        variant = store.current(name)
        if variant:
            return variant
    return store.shared


def as_supplied(variant: Variant) -> dict[str, Any]:
    """Return all of its variables, as an earlier handout may use others than the present one."""
    return {CODE: variant.code, **variant.problem.variables}


def carried_by(store: Store, own: Sequence[Variant], read: Read) -> Variant | None:
    """Return the stored problem that a notebook's numbers or its code show, if they show any."""
    by_code = store.by_code(_code_in(read))
    numbers = [as_numbers(read(name).value) for name in store.shared.problem.telling]
    if not numbers or any(array is None for array in numbers):
        return by_code
    # The numbers come first: they are what the student's answers were computed from.
    sign = fingerprint(numbers)
    for likely in [by_code, *own, store.shared]:
        if likely and numbers_of(likely.problem) == sign:
            return likely
    by_numbers = store.by_code(store.by_numbers.get(sign, ""))
    return by_numbers or by_code


def _code_in(read: Read) -> str:
    code = read(CODE).value
    return code if isinstance(code, str) else ""


class Identified(NamedTuple):
    """Which problem a notebook is taken to carry."""

    variant: Variant  # to grade against
    flags: list[str]  # for the instructor
    by_owner: bool = False  # the notebook did not show it


def identify(
    store: Store, names: Sequence[str], read: Read, answered: bool, typed: str | None
) -> Identified:
    """Return the problem to grade against. `names` are the student's."""
    own = [variant for variant in map(store.current, names) if variant]
    code = _code_in(read)
    carried = carried_by(store, own, read)
    if carried is None:
        flags = []
        if code and answered:
            if not own:
                raise _not_stored(code)
            flags.append("carries an unknown problem")
        owners = own[0] if own else store.shared
        return Identified(owners, flags, by_owner=answered)
    if typed and carried.student.startswith(SPARE):
        return _as_a_spare(carried, typed, names)
    # Numbered variants belong to nobody in particular. The report finds those that come in twice.
    if own and answered:
        if all(carried.student != variant.student for variant in own):
            return Identified(carried, [f"carries {_whose(carried)}"])
        if all(carried.code != variant.code for variant in own):
            return Identified(carried, ["carries a variant that has since been replaced"])
    return Identified(carried, [])


def _as_a_spare(spare: Variant, typed: str, names: Sequence[str]) -> Identified:
    """Return a spare problem under the id that was typed, flagged if that is not the student's."""
    shown = tidy(typed[:60])
    flags = []
    if typed.casefold() not in map(str.casefold, names):
        flags.append(f'has a spare problem, as "{shown}" was not on the roster')
    return Identified(replace(spare, student=shown), flags)


def changed_problem(variant: Variant, read: Read) -> list[str]:
    """Return a remark on each of the problem's variables that the notebook has changed."""
    remarks = []
    for name in variant.problem.telling:
        final = as_numbers(read(name).value)
        if final is not None and not np.array_equal(final, variant.problem.variables[name]):
            remarks.append(changed_in_words(name))
    return remarks


def borrowed_answers(store: Store, carried: Variant, wrong: Iterable[Observation]) -> list[str]:
    """Return a flag for each other student's problem to which a wrong answer is the right one."""
    flags = {}  # by the other problem's code
    for observation in wrong:
        name = observation.case.name
        given = as_numbers(observation.outcome.value)
        if given is None or not given.size or name not in carried.telltales:
            continue
        first = float(given.flat[0])
        for other in store.filed.values():
            if other.code == carried.code or other.student == carried.student:
                continue
            theirs = other.telltales.get(name, [np.inf])
            # Most of the class is ruled out by one number, without NumPy's overhead.
            if isinstance(theirs[0], float) and abs(theirs[0] - first) > SAME_ANSWER:
                continue
            if np.shape(theirs) != given.shape:
                continue
            if np.allclose(theirs, given, rtol=0, atol=SAME_ANSWER):
                flags[other.code] = f"{name} is the answer to {_whose(other)}"
    return list(flags.values())
