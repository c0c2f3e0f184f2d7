"""An assignment as one course sets it: its questions, points, secret and checks."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.spec import Assignment, Problem, Question, load_assignment
from gpikit_reference.draws import Draws
from gpikit_solutions.catalogue import Answers

from .limits import Limits


@cache
def _public_checks(name: str) -> list[Check]:
    return load_assignment(name).function_checks(Draws(name, "public"), False)


@dataclass(frozen=True)
class Homework:
    folder: Path
    assignment: Assignment
    secret: str
    limits: Limits
    hidden_visibility: str
    questions: tuple[Question, ...]
    states: int
    actions: int

    @property
    def name(self) -> str:
        return self.assignment.name

    @property
    def release(self) -> Path:
        return self.folder / "release" / self.name

    @property
    def points(self) -> float:
        return round(sum(question.points for question in self.questions), 2)

    def of_kind(self, *kinds: str) -> list[Question]:
        return [question for question in self.questions if question.kind in kinds]

    @property
    def autograded(self) -> list[Question]:
        return self.of_kind("function", "experiment")

    @cached_property
    def answers(self) -> Answers:
        return Answers(self.assignment.module)

    @cached_property
    def function_checks(self) -> list[Check]:
        hidden = self.assignment.function_checks(Draws(self.secret, self.name), True)
        return _public_checks(self.name) + hidden

    def experiment_checks(self, problem: Problem) -> list[Check]:
        picked = [question.id for question in self.of_kind("experiment")]
        return self.assignment.experiment_checks(problem, picked)
