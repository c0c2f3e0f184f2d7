"""Running the catalogued mistakes, which are the staff's own code, to learn what each one does."""

import ast
import contextlib
import functools
import inspect
import warnings
from collections.abc import Iterator, Mapping, Sequence
from types import CodeType
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.cases import Case
from gpikit_assignments.coursekit.diagnose import Observation, Sketch, Suspect, is_trivial
from gpikit_assignments.coursekit.outcome import CELL_PREFIX, TimeUp, observe

from ..questions.mistakes import FUEL, Edit, Mistake
from .answers import ModelAnswers, edited


@functools.cache
def _fuelled(source: str) -> CodeType:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.While):
            burn = ast.Expr(ast.Call(ast.Name("_burn", ast.Load()), [], []))
            node.body.insert(0, burn)
    return compile(ast.fix_missing_locations(tree), f"{CELL_PREFIX}0>", "exec")


class Program:
    """The model answers, with one function perhaps replaced."""

    def __init__(self, answers: ModelAnswers, source: str = "") -> None:
        self.fuel, self.given = FUEL, answers.given
        self.namespace: dict[str, Any] = {"_burn": self._burn, "__name__": __name__}
        with self.given.at_hand():
            for part in (answers.script(), source):
                exec(_fuelled(part), self.namespace)

    def _burn(self) -> None:
        self.fuel -= 1
        if self.fuel < 0:
            raise TimeUp

    @contextlib.contextmanager
    def running(self, fuel: int = FUEL) -> Iterator[None]:
        """Let its functions be called. They raise TimeUp after this many turns of their loops."""
        self.fuel = fuel
        with (
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
            self.given.at_hand(),
        ):
            yield

    def observe(self, case: Case, fuel: int = FUEL) -> Observation:
        """Return what it does on a case."""
        with self.running(fuel):
            return Observation(case, observe(self.namespace, case.name, case.values, case.call))

    def fuel_for(self, case: Case) -> int:
        self.observe(case, 200 * FUEL)
        return 200 * FUEL - self.fuel


class MistakeForm:
    """One way of making a mistake. It is compiled and run only as far as a diagnosis needs."""

    def __init__(self, answers: ModelAnswers, mistake: Mistake, edit: Edit | str) -> None:
        self.answers, self.mistake, self.edit = answers, mistake, edit
        self.sketches: dict[Case, Sketch] = {}
        self.traits: dict[tuple[Case, ...], tuple[bool, bool]] = {}
        self.suspect = Suspect(mistake.id, mistake.hint, mistake.sign, self.sketch)

    @property
    def source(self) -> str:
        return self.answers.edited(self.mistake.question, self.edit)

    @functools.cached_property
    def program(self) -> Program:
        return Program(self.answers, self.source)

    def observe(self, case: Case) -> Observation:
        return self.program.observe(case, self._fuel(case))

    def _fuel(self, case: Case) -> int:
        return max(self.mistake.fuel, _ample_fuel(self.answers, case))

    def sketch(self, case: Case) -> Sketch:
        if case not in self.sketches:
            self.sketches[case] = self.observe(case).sketch
        return self.sketches[case]

    def then(self, other: "MistakeForm") -> "MistakeForm | None":
        """Return both mistakes as one form, unless they need the same piece of the model answer."""
        try:
            source = edited(self.source, other.edit)
            _fuelled(source)
        except (ValueError, SyntaxError):
            return None
        return MistakeForm(self.answers, self.mistake, source)

    def is_like_a_stub(self, cases: Sequence[Case]) -> bool:
        """Return whether a function that does nothing could give its results."""
        return self._traits(tuple(cases))[0]

    def stops_after_one_turn(self, cases: Sequence[Case]) -> bool:
        """Return whether it has a `while` loop that never comes round again."""
        return self._traits(tuple(cases))[1]

    def _traits(self, cases: tuple[Case, ...]) -> tuple[bool, bool]:
        if cases not in self.traits:
            seen, most_turns = [], 0
            for case in cases:
                seen.append(self.program.observe(case, self._fuel(case)))
                most_turns = max(most_turns, self._fuel(case) - self.program.fuel)
                if most_turns > 1 and not is_trivial(seen):
                    break
            self.traits[cases] = is_trivial(seen), most_turns == 1
        return self.traits[cases]


@functools.cache
def forms(answers: ModelAnswers) -> list[MistakeForm]:
    return [
        MistakeForm(answers, mistake, edit)
        for mistake in answers.mistakes
        for edit in mistake.forms
    ]


def forms_of(answers: ModelAnswers, question: str) -> list[MistakeForm]:
    return [form for form in forms(answers) if form.mistake.question == question]


def first_form(answers: ModelAnswers, id: str) -> MistakeForm:
    return next(form for form in forms(answers) if form.mistake.id == id)


@functools.cache
def model(answers: ModelAnswers) -> Program:
    return Program(answers)


@functools.lru_cache(maxsize=4096)
def _ample_fuel(answers: ModelAnswers, case: Case) -> int:
    return 2 * model(answers).fuel_for(case)


@functools.cache
def parameters(answers: ModelAnswers, function: str) -> Mapping[str, inspect.Parameter]:
    """Return the parameters of a model function, or of a model class."""
    return inspect.signature(model(answers).namespace[function]).parameters


def cost(answers: ModelAnswers, case: Case) -> tuple[int, int]:
    """To order cases by, with no clock."""
    return _ample_fuel(answers, case), case.size
