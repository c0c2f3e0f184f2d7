"""What an assignment is made of."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar, cast

import numpy as np

from gpikit_reference.draws import Draws, redraw
from gpikit_solutions.catalogue import Answers

from .coursekit.cases import Case, Check

# A check's family and topic, and the generator of its cases.
Plan = tuple[str, str, Callable[[], Iterable[Case]]]
Size = Mapping[str, int]  # by the name of a dimension


class Tier(Enum):
    """The three sets of checks that one recipe makes."""

    PUBLIC = auto()
    ECHO = auto()  # as hard as the public ones, with secret numbers
    HIDDEN = auto()


class Dimension(NamedTuple):
    usual: int
    allowed: range


@dataclass(frozen=True)
class Problem:
    """One student's numbers. A subclass has a field for each, of a type that JSON can hold."""

    about: str = field(default="", kw_only=True)  # the story of an instructor's own problem
    dimensions: ClassVar[Mapping[str, Dimension]] = {}

    @property
    def stored(self) -> dict[str, Any]:
        """Fields that format 1 lacks are left out where they are empty."""
        added = [each.name for each in fields(self) if each.kw_only]
        return {key: value for key, value in vars(self).items() if key not in added or value}

    @property
    def variables(self) -> dict[str, Any]:
        """As the notebook names them."""
        return {f"my_{key}": value for key, value in self.stored.items() if key != "about"}

    @property
    def telling(self) -> tuple[str, ...]:
        """The variables that tell it from all others."""
        return ()

    @property
    def size(self) -> Size:
        return {}

    @property
    def story(self) -> str:
        """In Markdown."""
        return self.about


@dataclass(frozen=True)
class Numbers(Problem):
    """The problem of an assignment that has no experiments: whatever problem.py gives."""

    numbers: dict[str, Any] = field(default_factory=dict)

    @property
    def variables(self) -> dict[str, Any]:
        return {f"my_{key}": value for key, value in self.numbers.items()}


P = TypeVar("P", bound=Problem)

# The most that a fault of each kind costs, as a share of its question.
DEDUCTIONS = {"slip": 0.25, "rule": 0.5, "misunderstanding": 0.75, "unnamed": 0.5}


@dataclass(frozen=True)
class Question:
    id: str
    kind: Literal["function", "experiment", "written"]
    title: str
    points: float
    minutes: int  # the authors' estimate
    uses: tuple[str, ...] = ()  # functions that the staff's versions may stand in for
    needs: tuple[str, ...] = ()  # questions that it builds on, beyond those that its answer calls
    prompt: str = field(default="", repr=False)  # unless the lesson has it
    stub: str = field(default="", repr=False)
    file: str = ""  # the instructor's, whose being there sets the question
    # By kind, and by the id of any mistake that has a share of its own.
    deductions: Mapping[str, float] = field(default_factory=DEDUCTIONS.copy, hash=False)


@dataclass(frozen=True)
class Edition:
    """What a course sets unless course.toml says otherwise."""

    # By track, the ids of its experiments and written questions, with spaces between them.
    tracks: Mapping[str, str] = field(default_factory=lambda: {"default": ""})
    points: Mapping[str, float] = field(default_factory=dict)
    other_points: float | None = None  # for the kit's other questions, if not their own
    without: Collection[str] = ()  # functions

    def points_of(self, question: Question) -> float:
        usual = self.points.get(question.id, self.other_points)
        return question.points if question.file or usual is None else usual


class Lab(Generic[P]):
    """The problems of an assignment, and the experiments on them. This one has none."""

    problem_type: type[Problem] = Numbers
    telling: Sequence[str] = ()  # experiments whose answers no classmate would hit by chance

    def draw(self, draws: Draws, size: Size) -> P:
        """Raises UnfitError to be called again."""
        return cast(P, Numbers())

    def adopt(self, given: Mapping[str, Any], about: str, draws: Draws) -> P:
        """From what an instructor's problem.py returned. Raises ValueError if that is unsound."""
        numbers = {key: np.asarray(value).tolist() for key, value in given.items()}
        return cast(P, Numbers(numbers, about=about))

    def completed(self, problem: P, experiments: Collection[str]) -> P:
        """With any part that only these experiments need."""
        return problem

    def certify(self, problem: P, experiment: str) -> None:
        """Raises UnfitError if right programs could disagree on this experiment."""

    def checks(self, problem: P, experiments: Collection[str]) -> list[Check]:
        return []

    def probe(self, problem: P) -> Case | None:
        """A call on a drawn problem that each common mistake must get wrong."""
        return None

    def worked(self, problem: P, question: str) -> str:
        """What a written question's model answer comes to for this problem, in Markdown."""
        return ""

    def sheets(self, problem: P) -> dict[str, str]:
        """Markdown: the problem for a blackboard, and its solution."""
        return {}


@dataclass(frozen=True, eq=False)
class Assignment:
    name: str
    title: str = ""
    questions: tuple[Question, ...] = ()
    answers: Answers = field(default_factory=Answers)
    recipes: Sequence[Callable[[Draws, Tier], list[Check]]] = ()  # of the checks on functions
    own_recipes: Sequence[Callable[[Draws, Tier], list[Check]]] = ()  # those of an instructor's
    lab: Lab[Any] = field(default_factory=Lab)
    editions: Mapping[int, Edition] = field(default_factory=dict)  # by the format of course.toml
    own_problem: Path | None = None  # an instructor's problem.py
    folders: tuple[Path, ...] = ()  # that it was read from. A later one's file counts.

    @property
    def functions(self) -> list[str]:
        return [question.id for question in self.questions if question.kind == "function"]

    def file(self, name: str) -> Path | None:
        return next((f / name for f in reversed(self.folders) if (f / name).is_file()), None)


def planned(plans: Mapping[str, Iterable[Plan]], tier: Tier) -> list[Check]:
    """Each generator is run again, with fresh draws, until all of its cases are fit for grading."""

    def listed(cases: Callable[[], Iterable[Case]]) -> list[Case]:
        return list(cases())

    return [
        Check(question, family, topic, tier is not Tier.PUBLIC, redraw(partial(listed, cases)))
        for question, checks in plans.items()
        for family, topic, cases in checks
    ]
