"""Running the catalogued mistakes, which are the staff's own code, to learn what each one does."""

import ast
import contextlib
import functools
import inspect
import warnings
import weakref
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from gpikit_assignments.coursekit.cases import Case, Followed
from gpikit_assignments.coursekit.diagnose import OPEN, Observation, Sketch, Suspect, is_trivial
from gpikit_assignments.coursekit.outcome import CELL_PREFIX, Ending, Outcome, TimeUp, plain
from gpikit_assignments.coursekit.replay import MOST_FOR_A_MISTAKE, possible_replays
from gpikit_assignments.coursekit.testing import observe_case

from ...questions.mistakes import FUEL, Edit, Mistake
from .answers import ModelAnswers, edited

MODELS_FUEL = 200 * FUEL  # for a model answer, whose need is being measured


@functools.cache
def _fuelled(source: str) -> CodeType:
    """Compile code so that each turn of a `while` loop burns one unit of fuel."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.While):
            burn = ast.Expr(ast.Call(ast.Name("_burn", ast.Load()), [], []))
            node.body.insert(0, burn)
    return compile(ast.fix_missing_locations(tree), f"{CELL_PREFIX}0>", "exec")


class Program:
    """The model answers, with one function perhaps replaced."""

    def __init__(self, answers: ModelAnswers, source: str = "") -> None:
        self.fuel = FUEL
        self.given = answers.given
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
            return Observation(case, observe_case(self.namespace, case))

    def fuel_for(self, case: Case) -> int:
        """Return how many turns its `while` loops take on a case."""
        self.observe(case, MODELS_FUEL)
        return MODELS_FUEL - self.fuel


class _Traits(NamedTuple):
    is_like_a_stub: bool
    stops_after_one_turn: bool


class MistakeForm:
    """One way of making a mistake. It is compiled and run only as far as a diagnosis needs."""

    def __init__(self, answers: ModelAnswers, mistake: Mistake, edit: Edit | str) -> None:
        self.answers = answers
        self.mistake = mistake
        self.edit = edit
        self.sketches: dict[Case, Sketch] = {}
        self.replays: MutableMapping[Case, Sketch] = weakref.WeakKeyDictionary()
        self.traits: dict[tuple[Case, ...], _Traits] = {}
        self.suspect = Suspect(mistake.id, mistake.hint, mistake.sign, self.sketch)

    @property
    def source(self) -> str:
        """Return the function's source with the mistake in it."""
        return self.answers.edited(self.mistake.question, self.edit)

    @functools.cached_property
    def program(self) -> Program:
        """Return the model answers with this function in place of the right one."""
        return Program(self.answers, self.source)

    def observe(self, case: Case) -> Observation:
        """Return what the mistake does on a case."""
        return self.program.observe(case, self._fuel(case))

    def _fuel(self, case: Case) -> int:
        return max(self.mistake.fuel, _ample_fuel(self.answers, case))

    def sketch(self, case: Case) -> Sketch:
        """Return the sketch of what the mistake does on a case. Each case is run only once."""
        if isinstance(case, Followed):
            if case not in self.replays:
                self.replays[case] = self._sketch_of_a_replay(case)
            return self.replays[case]
        if case not in self.sketches:
            self.sketches[case] = self.observe(case).sketch
        return self.sketches[case]

    def _sketch_of_a_replay(self, case: Followed) -> Sketch:
        """Return the sketch of what the mistake makes of a student's own experience."""
        program, chances = self.program, self.answers.chances[case.name]
        try:
            with program.running(self.mistake.fuel + (MOST_FOR_A_MISTAKE + 3) * len(case.record)):
                replays = possible_replays(program.namespace, chances, case.asked, case.record)
        except (Exception, TimeUp):
            return Sketch(Ending.RAISED)
        if replays is None:
            return OPEN
        sketches: list[Sketch] = []
        for replay in replays:
            if not replay.objection:
                outcome = Outcome(Ending.RETURNED, plain(replay.result))
                sketch = Observation(case, outcome, is_followed=True).sketch
                sketches += [] if sketch in sketches else [sketch]
        if not sketches:
            return Sketch("would not have acted so")
        return sketches[0]._replace(others=sketches[1:])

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
        return self._traits(tuple(cases)).is_like_a_stub

    def stops_after_one_turn(self, cases: Sequence[Case]) -> bool:
        """Return whether it has a `while` loop that never comes round again."""
        return self._traits(tuple(cases)).stops_after_one_turn

    def _traits(self, cases: tuple[Case, ...]) -> _Traits:
        if cases in self.traits:
            return self.traits[cases]
        seen = []
        most_turns = 0
        for case in cases:
            seen.append(self.observe(case))
            turns = self._fuel(case) - self.program.fuel
            most_turns = max(most_turns, turns)
            if most_turns > 1 and not is_trivial(seen):
                break  # it has neither trait, whatever the other cases show
        traits = _Traits(is_like_a_stub=is_trivial(seen), stops_after_one_turn=most_turns == 1)
        self.traits[cases] = traits
        return traits


@functools.cache
def forms(answers: ModelAnswers) -> list[MistakeForm]:
    """Return every form of every catalogued mistake."""
    found = []
    for mistake in answers.mistakes:
        for edit in mistake.forms:
            found.append(MistakeForm(answers, mistake, edit))
    return found


def forms_of(answers: ModelAnswers, question: str) -> list[MistakeForm]:
    """Return the forms of one question's mistakes."""
    return [form for form in forms(answers) if form.mistake.question == question]


def first_form(answers: ModelAnswers, id: str) -> MistakeForm:
    """Return the first form of the mistake with this id."""
    return next(form for form in forms(answers) if form.mistake.id == id)


@functools.cache
def model(answers: ModelAnswers) -> Program:
    """Return the model answers as a program that can be run."""
    return Program(answers)


@functools.lru_cache(maxsize=4096)
def _ample_fuel(answers: ModelAnswers, case: Case) -> int:
    return 2 * model(answers).fuel_for(case)


@functools.cache
def parameters(answers: ModelAnswers, function: str) -> Mapping[str, inspect.Parameter]:
    """Return the parameters of a model function, or of a model class."""
    return inspect.signature(model(answers).namespace[function]).parameters


def cost(answers: ModelAnswers, case: Case) -> tuple[int, int]:
    """Return a measure of how long a case takes, to order cases by without a clock."""
    return _ample_fuel(answers, case), case.size
