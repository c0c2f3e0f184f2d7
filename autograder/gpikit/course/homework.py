"""An assignment as one course sets it: its questions, points, secret and checks."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.spec import (
    Assignment,
    Problem,
    Question,
    Size,
    Tier,
    assignment_names,
    load_assignment,
)
from gpikit_reference.draws import Draws
from gpikit_solutions.catalogue import Answers

from ..sandbox.limits import Limits
from .lateness import LateRule


@cache
def _public_checks(name: str) -> list[Check]:
    return load_assignment(name).function_checks(Draws(name, "public"), Tier.PUBLIC)


@dataclass(frozen=True)
class Homework:
    folder: Path
    assignment: Assignment[Any]
    secret: str
    limits: Limits
    hidden_visibility: str
    questions: tuple[Question, ...]
    size: Size  # of each problem
    late: LateRule | None = None

    @property
    def name(self) -> str:
        return self.assignment.name

    @property
    def release(self) -> Path:
        return self.folder / "release" / self.name

    @property
    def points(self) -> float:
        return round(sum(question.points for question in self.questions), 2)

    def question(self, id: str) -> Question:
        return next(question for question in self.questions if question.id == id)

    def of_kind(self, *kinds: str) -> list[Question]:
        return [question for question in self.questions if question.kind in kinds]

    @property
    def autograded(self) -> list[Question]:
        return self.of_kind("function", "experiment")

    @cached_property
    def all_functions(self) -> dict[str, list[str]]:
        """Those of each assignment in the course, by which a notebook shows whose it is."""
        return {name: load_assignment(name).functions for name in assignment_names()}

    @cached_property
    def answers(self) -> Answers:
        return Answers(self.assignment.module)

    @cached_property
    def siblings(self) -> dict[Check, Check]:
        """Each public check on a function, with its hidden sibling."""
        return self._paired(Draws(self.secret, self.name), Tier.HIDDEN)

    @cached_property
    def echoes(self) -> dict[Check, Check]:
        """Each public check on a function, with the same check on secret numbers."""
        return self._paired(Draws(self.secret, self.name, "echo"), Tier.ECHO)

    def _paired(self, draws: Draws, tier: Tier) -> dict[Check, Check]:
        secret = self.assignment.function_checks(draws, tier)
        return dict(zip(_public_checks(self.name), secret, strict=True))

    @property
    def function_checks(self) -> list[Check]:
        return [*self.siblings, *self.siblings.values()]

    def experiment_checks(self, problem: Problem) -> list[Check]:
        picked = [question.id for question in self.of_kind("experiment")]
        return self.assignment.experiment_checks(problem, picked)
