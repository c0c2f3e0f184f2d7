"""The checks on an instructor's function. What is expected is what the model answer gives."""

import copy
import dis
import itertools
import pickle
from collections.abc import Iterator
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.cases import Acceptance, Case, Check, Refusal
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


def _largest(expected: Any) -> float:
    if isinstance(expected, dict):
        return max(map(_largest, expected.values()), default=0)
    return float(np.abs(expected).max(initial=0))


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
        return Case(label, self.id, named, expected, max(1e-6, 1e-9 * _largest(expected)))

    def __call__(self, draws: Draws, tier: Tier) -> list[Check]:
        """The public cases decide how all are grouped, so that each check has its sibling."""
        public, own = list(self.cases(Draws("public"))), list(self.cases(draws))
        own = public if tier is Tier.PUBLIC else own
        if all(isinstance(case.expected, Acceptance) for case in public):
            raise slip(self.file.path, self.file.model.lineno, "the model answer returns nothing")
        if all(isinstance(case.expected, Refusal) for case in public):
            raise slip(
                self.file.path, self.file.model.lineno, "the model answer refuses every case"
            )
        valid = [case for case in public if not isinstance(case.expected, Refusal)]
        # A constant must earn no check. So cases are apart only if their results all differ.
        apart = len({pickle.dumps(case.expected) for case in valid}) == len(valid) and all(
            not isinstance(case.expected, Acceptance) and not _is_whole(case.expected)
            for case in valid
        )
        count = min(len(valid), MOST_CHECKS) if apart else 1
        ours = [case for case in own if not isinstance(case.expected, Refusal)] or own
        refused = [case for case in own if case not in ours]
        groups = {
            f"group {n + 1} of {count}" if count > 1 else "the cases": ours[n::count] or ours
            for n in range(count)
        }
        if len(valid) == len(public) or not apart:
            groups[next(iter(groups))] += refused
        else:
            groups["only bad input is refused"] = [ours[0], *refused]
        hidden = tier is not Tier.PUBLIC
        return [Check(self.id, "correctness", t, hidden, cases) for t, cases in groups.items()]


def _is_whole(expected: Any) -> bool:
    """Such a result could be hit by chance."""
    if isinstance(expected, dict):
        return all(map(_is_whole, expected.values()))
    return bool((expected == expected.round()).all())


def _is_raised_on_purpose(error: BaseException) -> bool:
    """NumPy's complaints about shapes are ValueErrors too."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    assert last
    code = last.tb_frame.f_code
    in_library = "site-packages" in code.co_filename and "gpikit" not in code.co_filename
    return dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS" and not in_library
