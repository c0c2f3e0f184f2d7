"""From what a generator in a question file yields to cases with their expected outcomes."""

import dis
import inspect
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.cases import Acceptance, Case, Chances, Judged, Refusal
from gpikit_assignments.coursekit.chance import as_chances, as_choices
from gpikit_assignments.coursekit.expecting import (
    PLAIN,
    NotPlainError,
    arrays_in,
    as_plain,
    held_against,
    ignoring,
)
from gpikit_assignments.coursekit.outcome import failure, is_same

from ...questions.examples import COMPUTED, EVERYTHING, Example, Tier
from .function_file import FunctionFile
from .recorded_cases import expected_of
from .running import blaming, called_with

FEWEST_DRAWS = 200
MOST_CASES = 200
TOLERANCE = 1e-6
RELATIVE_TOLERANCE = 1e-9
EXHAUSTED = object()  # what a generator gives after its last case


class CaseMaker:
    """Makes the cases of one function, by running the code of its file."""

    def __init__(self, file: FunctionFile) -> None:
        self.file = file
        self.path = file.path
        self.namespace = file.namespace
        self.call = file.shipped("call")
        self.objection = file.shipped("objection")

    def cases(self, generator: str, offered: dict[str, Any]) -> list[Case]:
        """Return all that one generator yields, or raise UnfitError if it must be run again."""
        line = self.file.source.definitions[generator].lineno
        made: dict[Example, Case] = {}
        cases: list[Case] = []
        with blaming(self.path, line):
            yielded = iter(called_with(self.namespace[generator], offered) or ())
        # Each is made before the next is asked for, as a generator may go on to change its arrays.
        for example in self._examples(yielded, generator, line):
            if example not in made:
                made[example] = self.case(example, len(cases) + 1, line, offered["tier"])
            cases.append(made[example])
        return cases

    def _examples(self, yielded: Iterator[Any], generator: str, line: int) -> Iterator[Example]:
        """Yield each of a generator's values as an example, and blame its file for any failure."""
        wrong_count = f"{generator} must yield from 1 to {MOST_CASES} tuples of arguments"
        for count in range(MOST_CASES + 1):
            with blaming(self.path, line):
                value = next(yielded, EXHAUSTED)
                if value is EXHAUSTED and count > 0:
                    return
                if value is EXHAUSTED or count == MOST_CASES:
                    raise ValueError(wrong_count)
            yield _as_example(value)

    def case(self, example: Example, number: int, line: int, tier: Tier = Tier.PUBLIC) -> Case:
        """Return the example with its expected outcome. `line` is blamed for bad arguments."""
        doing = f"in case {number}, "
        with blaming(self.path, line, doing):
            arguments = self._arguments(example)
        label = example.label or f"case {number}"
        case = Case(label, self.file.id, arguments, None, letters=example.letters, call=self.call)
        with blaming(self.path, self.file.model.lineno, doing):
            if self.file.is_recorded and example.expected is COMPUTED:
                case = replace(case, tolerance=self._tolerance_for(None))
                return replace(case, expected=expected_of(self.file, case, tier is Tier.PUBLIC))
            expected = self._expected(example, tuple(arguments.values()))
        return replace(case, expected=expected, tolerance=self._tolerance_for(expected))

    def _tolerance_for(self, expected: Any) -> float:
        """Return the file's tolerance, or else one that grows with the expected numbers."""
        stated = self.file.tolerance
        # A model answer that reads TOLERANCE may mean its own threshold, which can be far tighter.
        if stated is not None and "TOLERANCE" not in self.file.helpers:
            return stated
        return max(TOLERANCE, RELATIVE_TOLERANCE * _largest_finite(expected), stated or 0)

    def _arguments(self, example: Example) -> dict[str, Any]:
        try:
            values = as_plain(example.arguments)
        except NotPlainError as error:
            raise ValueError(
                f"an argument is a {error}, but cases may only yield {PLAIN}. To pass an object, "
                "build it in a function call(function, ...)"
            ) from None
        signature = self.file.signature
        signature.bind(*values)  # raises TypeError for too few or too many
        names = []
        for parameter in signature.parameters.values():
            if parameter.kind is not inspect.Parameter.VAR_POSITIONAL:
                names.append(parameter.name)
        while len(names) < len(values):
            names.append(f"argument {len(names) + 1}")
        return dict(zip(names, values, strict=False))

    def _expected(self, example: Example, arguments: tuple[Any, ...]) -> Any:
        value = example.expected
        if value is COMPUTED:
            try:
                value = self._computed(arguments)
            except ValueError as error:
                if failure(error).refused and _is_raised_on_purpose(error):
                    return Refusal()
                raise
        if isinstance(value, Refusal | Acceptance):
            return value
        if isinstance(value, Chances):
            return self._of_so_many_draws(as_chances(value), arguments)
        if EVERYTHING in example.ignored:
            return Acceptance(worked=True)
        try:
            if self.objection:
                return Judged(self.objection, as_plain(value))
            expected = held_against(value)
        except NotPlainError as error:
            raise ValueError(
                f"the model answer returns a {error}, but a result may only be {PLAIN}. To test an "
                "object, take such data from it in a function call(function, ...)"
            ) from None
        return ignoring(expected, example.ignored) if example.ignored else expected

    def _of_so_many_draws(self, chances: Chances, arguments: tuple[Any, ...]) -> Chances:
        """Return the chances, with the number of draws that the model answer's result holds."""
        draws = chances.draws
        if draws == 1:  # so it is not stated
            draws = len(as_choices(self._by_the_model(arguments)) or ())
        if draws < FEWEST_DRAWS:
            raise ValueError(f"`call` must return a list of at least {FEWEST_DRAWS} draws, from 0")
        stated = [float(each) for each in chances.chances]
        return Chances(stated, list(chances.tied), draws, float(chances.floor))

    def _computed(self, arguments: tuple[Any, ...]) -> Any:
        """Return the result of the file's `expected`, or else that of the model answer."""
        if not self.file.has("expected"):
            return self._by_the_model(arguments)
        # The model answer says what is refused. The kit's own are known to agree with `expected`.
        if not self.file.is_the_kits:
            self._by_the_model(arguments)
        return self.namespace["expected"](*as_plain(arguments))

    def _by_the_model(self, arguments: tuple[Any, ...]) -> Any:
        model = self.namespace[self.file.id]
        copies = as_plain(arguments)
        if self.call:
            return self.namespace["call"](model, *copies)
        value = model(*copies)
        if not all(map(is_same, arguments, copies)):
            raise RuntimeError(
                "the model answer changes an argument. If that is the task, return the argument "
                "from a function call(function, ...)"
            )
        return value


def _as_example(value: Any) -> Example:
    if isinstance(value, Example):
        return value
    if isinstance(value, tuple):
        return Example(*value)
    return Example(value)


def _largest_finite(expected: Any) -> float:
    """Return the largest magnitude among the finite numbers that are expected."""
    largest = 0.0
    for _, part in arrays_in(expected):
        magnitudes = abs(part[np.isfinite(part)] + 0.0)
        largest = max(largest, float(magnitudes.max(initial=0)))
    return largest


def _is_raised_on_purpose(error: BaseException) -> bool:
    """Return whether the staff's code raised it. NumPy's complaints are ValueErrors too."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    assert last
    code = last.tb_frame.f_code
    in_library = "site-packages" in code.co_filename and "gpikit" not in code.co_filename
    is_a_raise_statement = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    return is_a_raise_statement and not in_library
