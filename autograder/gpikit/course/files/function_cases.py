"""From what a generator in a question file yields to cases with their expected outcomes."""

import dis
import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.cases import Acceptance, Case, Judged, Refusal
from gpikit_assignments.coursekit.outcome import failure, is_same

from ...questions.examples import COMPUTED, EVERYTHING, Example
from .expecting import PLAIN, NotPlainError, arrays_in, as_plain, held_against, ignoring
from .function_file import FunctionFile
from .running import blaming, called_with

MOST_CASES = 200
TOLERANCE, RELATIVE_TOLERANCE = 1e-6, 1e-9


class CaseMaker:
    def __init__(self, file: FunctionFile) -> None:
        self.file, self.path, self.namespace = file, file.path, file.namespace
        self.call, self.objection = file.shipped("call"), file.shipped("objection")

    def cases(self, generator: str, offered: dict[str, Any]) -> list[Case]:
        """Return all that one generator yields. Raises UnfitError if it must be run again."""
        line = self.file.source.definitions[generator].lineno
        made: dict[Example, Case] = {}
        cases: list[Case] = []
        with blaming(self.path, line):
            given = iter(called_with(self.namespace[generator], offered) or ())
        # Each is made before the next is asked for, as a generator may go on to change its arrays.
        for example in self._examples(given, generator, line):
            if example not in made:
                made[example] = self.case(example, len(cases) + 1, line)
            cases.append(made[example])
        return cases

    def _examples(self, given: Iterator[Any], generator: str, line: int) -> Iterator[Example]:
        for count in range(MOST_CASES + 1):
            with blaming(self.path, line):
                each = next(given, COMPUTED)
                if each is COMPUTED and count:
                    return
                if each is COMPUTED or count == MOST_CASES:
                    what = f"from 1 to {MOST_CASES} tuples of arguments"
                    raise ValueError(f"{generator} must yield {what}")
            if isinstance(each, Example):
                yield each
            else:
                yield Example(*each) if isinstance(each, tuple) else Example(each)

    def case(self, example: Example, number: int, line: int) -> Case:
        """Return the example with its expected outcome. `line` is blamed for bad arguments."""
        file, doing = self.file, f"in case {number}, "
        with blaming(self.path, line, doing):
            arguments = self._arguments(example)
        with blaming(self.path, file.model.lineno, doing):
            expected = self._expected(example, tuple(arguments.values()))
        tolerance = file.tolerance
        # A model answer that reads TOLERANCE may mean its own threshold, which can be far tighter.
        if tolerance is None or "TOLERANCE" in file.helpers:
            finite = [abs(part[np.isfinite(part)] + 0.0) for _, part in arrays_in(expected)]
            largest = max((float(part.max(initial=0)) for part in finite), default=0)
            tolerance = max(TOLERANCE, RELATIVE_TOLERANCE * largest, tolerance or 0)
        label = example.label or f"case {number}"
        return Case(label, file.id, arguments, expected, tolerance, example.letters, self.call)

    def _arguments(self, example: Example) -> dict[str, Any]:
        try:
            values = as_plain(example.arguments)
        except NotPlainError as error:
            raise ValueError(
                f"an argument is a {error}, but cases may only yield {PLAIN}. To pass an object, "
                "build it in a function call(function, ...)"
            ) from None
        parameters = self.file.signature.parameters.values()
        self.file.signature.bind(*values)
        names = [p.name for p in parameters if p.kind is not inspect.Parameter.VAR_POSITIONAL]
        names = names[: len(values)] + [f"argument {n + 1}" for n in range(len(names), len(values))]
        return dict(zip(names, values, strict=True))

    def _expected(self, example: Example, arguments: tuple[Any, ...]) -> Any:
        value = example.expected
        if value is COMPUTED:
            try:
                value = self._computed(arguments)
            except ValueError as error:
                if not (failure(error).refused and _is_raised_on_purpose(error)):
                    raise
                return Refusal()
        if isinstance(value, Refusal | Acceptance):
            return value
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

    def _computed(self, arguments: tuple[Any, ...]) -> Any:
        file = self.file
        has_expected = file.has("expected")
        # The model answer says what is refused. The kit's own are known to agree with `expected`.
        if not (has_expected and file.is_the_kits):
            value = self._by_the_model(arguments)
        return self.namespace["expected"](*as_plain(arguments)) if has_expected else value

    def _by_the_model(self, arguments: tuple[Any, ...]) -> Any:
        model, copies = self.namespace[self.file.id], as_plain(arguments)
        if self.call:
            return self.namespace["call"](model, *copies)
        value = model(*copies)
        if not all(map(is_same, arguments, copies)):
            raise RuntimeError(
                "the model answer changes an argument. If that is the task, return the argument "
                "from a function call(function, ...)"
            )
        return value


def _is_raised_on_purpose(error: BaseException) -> bool:
    """Return whether the staff's code raised it. NumPy's complaints are ValueErrors too."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    assert last
    code = last.tb_frame.f_code
    in_library = "site-packages" in code.co_filename and "gpikit" not in code.co_filename
    return dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS" and not in_library
