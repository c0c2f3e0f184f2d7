"""What an assignment's folder must provide: a module-level ASSIGNMENT."""

import importlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from gpikit_reference.draws import Draws, redraw

from .coursekit.cases import Case, Check

# One student's numbers, as JSON holds them. The lesson prints each key K as the variable my_K.
Problem = dict[str, Any]
# A check's family and topic, and the generator of its cases.
Plan = tuple[str, str, Callable[[], Iterable[Case]]]


@dataclass(frozen=True)
class Question:
    id: str
    kind: Literal["function", "experiment", "written"]
    title: str
    points: float
    minutes: int  # the authors' estimate
    uses: tuple[str, ...] = ()  # functions that the staff's versions may stand in for


@dataclass(frozen=True)
class Assignment:
    name: str
    title: str
    questions: tuple[Question, ...]
    # By track, the experiments and written questions that it sets. One is named "default".
    tracks: Mapping[str, tuple[str, ...]]
    # Called twice, with public and with secret draws; the flag is True for the latter.
    function_checks: Callable[[Draws, bool], list[Check]]
    # Takes the numbers of states and actions. Raises UnfitError to be called again.
    draw_problem: Callable[[Draws, int, int], Problem]
    # Takes the ids of the experiments that are wanted.
    experiment_checks: Callable[[Problem, Collection[str]], list[Check]]
    # A call on the problem that each common mistake must get wrong.
    probe: Callable[[Problem], Case]
    # Markdown: the problem for a blackboard, and its worked solution.
    sheets: Callable[[Problem], tuple[str, str]]

    @property
    def module(self) -> str:
        return self.name.replace("-", "_")

    @property
    def folder(self) -> Path:
        return Path(__file__).parent / self.module

    @property
    def functions(self) -> list[str]:
        return [question.id for question in self.questions if question.kind == "function"]


def planned(plans: Mapping[str, Iterable[Plan]], hidden: bool) -> list[Check]:
    """Each generator is run again, with fresh draws, until all of its cases are fit for grading."""

    def listed(cases: Callable[[], Iterable[Case]]) -> list[Case]:
        return list(cases())

    return [
        Check(question, family, topic, hidden, redraw(partial(listed, cases)))
        for question, checks in plans.items()
        for family, topic, cases in checks
    ]


def assignment_names() -> list[str]:
    lessons = Path(__file__).parent.glob("*/lesson.md")
    return sorted(lesson.parent.name.replace("_", "-") for lesson in lessons)


def load_assignment(name: str) -> Assignment:
    module = importlib.import_module(f"{__package__}.{name.replace('-', '_')}")
    assignment: Assignment = module.ASSIGNMENT
    return assignment
