"""Which problem a notebook carries, and whether its answers belong to another one."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from gpikit_assignments.coursekit.compare import as_numbers
from gpikit_assignments.coursekit.diagnose import Observation
from gpikit_assignments.coursekit.outcome import Outcome

from ..common.errors import GraderError
from ..course.problems import SHARED, Store, Variant, fingerprint

CODE = "VARIANT"  # the variable that holds a problem's code


def _whose(variant: Variant) -> str:
    return (
        "the shared problem" if variant.student == SHARED else f"the variant of {variant.student}"
    )


def identify(
    store: Store, names: Sequence[str], read: Callable[[str], Outcome], answered: bool
) -> tuple[Variant, list[str]]:
    """The problem to grade against, and flags for the instructor. `names` are the student's."""
    own = [variant for variant in map(store.current, names) if variant]
    code = read(CODE).value
    code = code if isinstance(code, str) else ""
    numbers = [as_numbers(read(name).value) for name in store.shared.problem.telling]
    # The numbers come first: they are what the student's answers were computed from.
    whole = numbers and all(array is not None for array in numbers)
    carried = (store.by_sign.get(fingerprint(numbers)) if whole else None) or store.by_sign.get(
        code
    )
    if carried is None:
        if code and answered and not own:
            raise GraderError(
                f"the notebook carries the problem {code[:20]}, which this course has not stored. "
                "Grade in the folder that made the handouts, or upload its newest autograder.zip"
            )
        return (own or [store.shared])[0], [
            "carries an unknown problem"
        ] if code and answered else []
    # Numbered variants belong to nobody in particular. The report finds those that come in twice.
    if own and carried.student not in {variant.student for variant in own}:
        return carried, [f"carries {_whose(carried)}"]
    if own and carried.code not in {variant.code for variant in own}:
        return carried, ["carries a variant that has since been replaced"]
    return carried, []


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
        for other in store.everything:
            theirs = other.telltales.get(name, [np.inf])
            # Most of the class is ruled out by one number, without NumPy's overhead.
            if other.student == carried.student or (
                isinstance(theirs[0], float) and abs(theirs[0] - first) > 2e-3
            ):
                continue
            if np.shape(theirs) == given.shape and np.allclose(theirs, given, rtol=0, atol=2e-3):
                flags[other.code] = f"{name} is the answer to {_whose(other)}"
    return list(flags.values())
