"""The checks on an instructor's function. What is expected is what the model answer gives."""

import copy
import dis
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.cases import Acceptance, Case, Check, Refusal
from gpikit_assignments.coursekit.compare import agree, as_numbers
from gpikit_assignments.coursekit.outcome import MAX_ITEMS, failure, is_same
from gpikit_assignments.spec import Tier
from gpikit_reference.draws import Draws

from .function_file import FunctionFile
from .own_files import blaming, slip

MOST_CASES, MOST_CHECKS = 200, 4


def generator(draws: Draws) -> np.random.Generator:
    return np.random.default_rng([draws.integer(0, 2**32 - 1) for _ in range(4)])


def _argument(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if type(value) in (list, tuple):
        return type(value)(map(_argument, value))
    if type(value) is dict:
        return {_argument(key): _argument(item) for key, item in value.items()}
    if type(value) is np.ndarray and value.dtype.kind in "biuf":
        return value.copy()
    if value is None or type(value) in (bool, int, float, str):
        return value
    kinds = "numbers, strings, None and numeric arrays, or lists, tuples and dicts of them"
    raise ValueError(f"cases yields a {type(value).__name__}, but arguments may only be {kinds}")


def _expected(value: Any) -> Any:
    if isinstance(value, tuple):
        names = getattr(value, "_fields", [f"part {n + 1}" for n in range(len(value))])
        return dict(zip(names, map(_expected, value), strict=True))
    numbers = np.asarray(value)
    if numbers.dtype.kind not in "biuf":
        kinds = "a number, an array or a tuple of them"
        raise ValueError(f"the model answer returns {value!r:.40}, which is not {kinds}")
    if not np.isfinite(numbers).all() or numbers.size > MAX_ITEMS // 4:
        raise ValueError("the model answer's result is not finite, or is too large to compare")
    return numbers.astype(float)


class Recipe:
    def __init__(self, file: FunctionFile) -> None:
        self.file, self.id = file, file.id

    def cases(self, draws: Draws) -> Iterator[Case]:
        path, line = self.file.path, self.file.functions["cases"].lineno
        with blaming(path, line):
            rng = generator(Draws(draws.seed, self.id))
            given = itertools.islice(self.file.namespace["cases"](rng) or (), MOST_CASES + 1)
            listed = [_argument(each if isinstance(each, tuple) else (each,)) for each in given]
            if not 0 < len(listed) <= MOST_CASES:
                raise ValueError(f"cases must yield from 1 to {MOST_CASES} tuples of arguments")
        for number, arguments in enumerate(listed, start=1):
            with blaming(path, line, f"in case {number}, "):
                self.file.signature.bind(*arguments)
            with blaming(path, self.file.model.lineno, f"in case {number}, "):
                yield self._case(f"case {number}", arguments)

    def _case(self, label: str, arguments: tuple[Any, ...]) -> Case:
        names = [*self.file.signature.parameters, *map(str, range(len(arguments)))]
        named, copies = dict(zip(names, arguments, strict=False)), copy.deepcopy(arguments)
        try:
            value = self.file.namespace[self.id](*copies)
        except ValueError as error:
            if not (failure(error).refused and _is_raised_on_purpose(error)):
                raise
            return Case(label, self.id, named, Refusal())
        if not all(map(is_same, arguments, copies)):
            raise ValueError("the model answer changes an argument, which students may not do")
        if value is None:
            return Case(label, self.id, named, Acceptance())
        expected = _expected(value)
        largest = max((float(abs(part).max(initial=0)) for part in _parts(expected)), default=0)
        return Case(label, self.id, named, expected, max(1e-6, 1e-9 * largest))

    def __call__(self, draws: Draws, tier: Tier) -> list[Check]:
        """The public cases decide how all are grouped, so that each check has its sibling."""
        public = list(self.cases(Draws("public")))
        own = public if tier is Tier.PUBLIC else list(self.cases(draws))
        if all(isinstance(case.expected, Acceptance) for case in public):
            raise slip(self.file.path, self.file.model.lineno, "the model answer returns nothing")
        if all(isinstance(case.expected, Refusal) for case in public):
            raise slip(
                self.file.path, self.file.model.lineno, "the model answer refuses every case"
            )
        # A constant must earn no check, so each has a case that no constant could hit.
        count, telling = min(len(_telling(public)), MOST_CHECKS), _telling(own)
        refused = [case for case in own if isinstance(case.expected, Refusal)]
        dealt = [*telling, *(case for case in own if case not in telling + refused)] or own
        groups = {"the cases": own}
        if count > 1:
            groups = {
                f"group {n + 1} of {count}": dealt[n::count] + ([] if telling[n:] else dealt[:1])
                for n in range(count)
            }
            if any(isinstance(case.expected, Refusal) for case in public):
                groups["only bad input is refused"] = [dealt[0], *refused]
            else:
                groups[f"group 1 of {count}"] += refused
        hidden = tier is not Tier.PUBLIC
        return [Check(self.id, "correctness", t, hidden, cases) for t, cases in groups.items()]


def _parts(expected: Any) -> list[np.ndarray]:
    if isinstance(expected, dict):
        return [part for each in expected.values() for part in _parts(each)]
    return [expected] if isinstance(expected, np.ndarray) else []


def _telling(cases: list[Case]) -> list[Case]:
    """Those with a result that is not whole, not an argument, and not an earlier case's too."""
    seen, found = list[np.ndarray](), list[Case]()
    for case in cases:
        given = [as_numbers(a) for a in (case.arguments or {}).values()]
        near = 100 * case.tolerance
        for part in _parts(case.expected):
            guesses = (g for g in (part.round(), *given, *seen) if g is not None)
            if not any(g.shape == part.shape and agree(part, g, near) for g in guesses):
                found += [case] if case not in found else []
        seen += _parts(case.expected)
    return found


def _is_raised_on_purpose(error: BaseException) -> bool:
    """NumPy's complaints about shapes are ValueErrors too."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    assert last
    code = last.tb_frame.f_code
    in_library = "site-packages" in code.co_filename and "gpikit" not in code.co_filename
    return dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS" and not in_library
