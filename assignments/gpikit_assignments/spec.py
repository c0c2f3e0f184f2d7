"""What an assignment's folder must provide: a module-level ASSIGNMENT."""

import importlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

from gpikit_reference.draws import Draws, redraw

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

    dimensions: ClassVar[Mapping[str, Dimension]] = {}
    telling: ClassVar[tuple[str, ...]] = ()  # the variables that tell it from all others

    @property
    def variables(self) -> dict[str, Any]:
        """As the notebook names them."""
        return {f"my_{key}": value for key, value in vars(self).items()}

    @property
    def size(self) -> Size:
        return {}

    @property
    def story(self) -> str:
        """In Markdown."""
        return ""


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
    # By kind, and by the id of any mistake that has a share of its own.
    deductions: Mapping[str, float] = field(default_factory=DEDUCTIONS.copy, hash=False)


@dataclass(frozen=True)
class Assignment(Generic[P]):
    name: str
    title: str
    questions: tuple[Question, ...]
    # By track, the experiments and written questions that it sets. One is named "default".
    tracks: Mapping[str, tuple[str, ...]]
    function_checks: Callable[[Draws, Tier], list[Check]]
    problem_type: type[P]
    # Raises UnfitError to be called again.
    draw_problem: Callable[[Draws, Size], P]
    # Takes the ids of the experiments that are wanted.
    experiment_checks: Callable[[P, Collection[str]], list[Check]]
    # A call on the problem that each common mistake must get wrong.
    probe: Callable[[P], Case]
    # Markdown: the problem for a blackboard, and its worked solution.
    sheets: Callable[[P], tuple[str, str]]

    @property
    def module(self) -> str:
        return self.name.replace("-", "_")

    @property
    def folder(self) -> Path:
        return Path(__file__).parent / self.module

    @property
    def functions(self) -> list[str]:
        return [question.id for question in self.questions if question.kind == "function"]


def planned(plans: Mapping[str, Iterable[Plan]], tier: Tier) -> list[Check]:
    """Each generator is run again, with fresh draws, until all of its cases are fit for grading."""

    def listed(cases: Callable[[], Iterable[Case]]) -> list[Case]:
        return list(cases())

    return [
        Check(question, family, topic, tier is not Tier.PUBLIC, redraw(partial(listed, cases)))
        for question, checks in plans.items()
        for family, topic, cases in checks
    ]


def assignment_names() -> list[str]:
    lessons = Path(__file__).parent.glob("*/lesson.md")
    return sorted(lesson.parent.name.replace("_", "-") for lesson in lessons)


def load_assignment(name: str) -> Assignment[Any]:
    module = importlib.import_module(f"{__package__}.{name.replace('-', '_')}")
    assignment: Assignment[Any] = module.ASSIGNMENT
    return assignment
