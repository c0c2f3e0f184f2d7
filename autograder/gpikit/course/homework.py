"""An assignment as one course sets it: its questions, points, secret and checks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.spec import Assignment, Problem, Question, Size, Tier
from gpikit_reference.draws import Draws
from gpikit_solutions.catalogue import Answers

from ..sandbox.limits import Limits
from .lateness import LateRule
from .loading import assignment_names, question_ids
from .releases import Release, releases_in


@lru_cache(maxsize=8)
def _public_checks(assignment: Assignment) -> list[Check]:
    draws = Draws(assignment.name, "public")
    return [check for recipe in assignment.recipes for check in recipe(draws, Tier.PUBLIC)]


@dataclass(frozen=True, eq=False)
class Homework:
    folder: Path
    assignment: Assignment
    secret: str
    limits: Limits
    hidden_visibility: str
    questions: tuple[Question, ...]
    size: Size  # of each problem
    late: LateRule | None
    reload: Callable[[Size], "Homework"]

    def __reduce__(self) -> tuple[Any, ...]:
        """An instructor's code cannot be sent to another process, so that reads it again."""
        return self.reload, (self.size,)

    @property
    def name(self) -> str:
        return self.assignment.name

    @property
    def release(self) -> Path:
        return self.folder / "release" / self.name

    @property
    def answers(self) -> Answers:
        return self.assignment.answers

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

    @property
    def functions(self) -> list[str]:
        return [question.id for question in self.of_kind("function")]

    @property
    def experiments(self) -> list[str]:
        return [question.id for question in self.of_kind("experiment")]

    @cached_property
    def releases(self) -> list[Release]:
        return releases_in(self.release)

    @cached_property
    def all_questions(self) -> dict[str, list[str]]:
        """Those of each assignment in the course, by which a notebook shows whose it is."""
        return {name: question_ids(self.folder, name) for name in assignment_names(self.folder)}

    @cached_property
    def siblings(self) -> dict[Check, Check]:
        """Each public check on a function, with its hidden sibling."""
        return self._paired(Draws(self.secret, self.name), Tier.HIDDEN)

    @cached_property
    def echoes(self) -> dict[Check, Check]:
        """Each public check on a function, with the same check on secret numbers."""
        return self._paired(Draws(self.secret, self.name, "echo"), Tier.ECHO)

    def _paired(self, draws: Draws, tier: Tier) -> dict[Check, Check]:
        secret = [check for recipe in self.assignment.recipes for check in recipe(draws, tier)]
        pairs = zip(_public_checks(self.assignment), secret, strict=True)
        return {public: hidden for public, hidden in pairs if public.question in self.functions}

    @property
    def function_checks(self) -> list[Check]:
        return [*self.siblings, *self.siblings.values()]

    def experiment_checks(self, problem: Problem) -> list[Check]:
        return self.assignment.lab.checks(problem, self.experiments)
