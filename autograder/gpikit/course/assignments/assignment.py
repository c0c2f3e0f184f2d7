"""What an assignment is made of, once its files have been read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from gpikit_assignments.coursekit.cases import Check

from ...common.unique import unique
from ...questions.draws import Draws
from ...questions.examples import Tier
from ..files.experiment_file import ExperimentFile
from ..files.function_checks import checks_of
from ..files.function_file import FunctionFile
from ..files.given import HIDDEN, Given
from ..files.problem_file import ProblemFile
from ..files.tests import checks_from_tests
from ..files.written_file import Worked
from .answers import ModelAnswers
from .imported import Original, read_original
from .question import Defaults, Dimension, Question


@dataclass(frozen=True, eq=False)
class Assignment:
    """All the questions of an assignment, before a course's settings pick among them."""

    name: str
    title: str = ""
    folders: tuple[Path, ...] = ()  # that it was read from. A later one's file counts.
    questions: tuple[Question, ...] = ()
    answers: ModelAnswers = field(default_factory=ModelAnswers)
    kits_functions: Mapping[str, FunctionFile] = field(default_factory=dict)
    own_functions: Mapping[str, FunctionFile] = field(default_factory=dict)
    experiments: Mapping[str, ExperimentFile] = field(default_factory=dict)
    worked: Mapping[str, Worked] = field(default_factory=dict)  # by written question
    kits_problem: ProblemFile | None = None
    own_problem: ProblemFile | None = None
    # The checks on the instructor's functions as a build stored them, by the name of their tier.
    frozen: Mapping[str, list[Check]] | None = None
    # The rest is from assignment.toml, which docs/development.md describes.
    defaults: Mapping[int, Defaults] = field(default_factory=dict)  # by course.toml's format
    dimensions: Mapping[str, Dimension] = field(default_factory=dict)
    shared_draws: Sequence[str] = ()
    flat_variants: bool = False

    @property
    def functions(self) -> list[str]:
        """Return the ids of the graded functions."""
        return self.ids_of_kind("function")

    def ids_of_kind(self, *kinds: str) -> list[str]:
        """Return the ids of the questions of these kinds, in their order."""
        return [question.id for question in self.questions if question.kind in kinds]

    @property
    def given(self) -> Given:
        """Return the files that lie beside the notebook."""
        return self.answers.given

    @cached_property
    def hidden(self) -> Given:
        """Return the files that only tests on the judge's side get."""
        return Given(self.folders, HIDDEN)

    @cached_property
    def original(self) -> Original | None:
        """Return the record of the master that it was imported from, if it was."""
        return read_original(self.folders[-1]) if self.folders else None

    def defaults_for(self, format: int) -> Defaults:
        """Return what a course of this format sets. Format 3 is like 2, unless it is listed."""
        if format in self.defaults:
            return self.defaults[format]
        return self.defaults.get(min(format, 2), Defaults())

    def file(self, name: str) -> Path | None:
        """Return the file of this name that counts, if any folder has one."""
        for folder in reversed(self.folders):
            if (folder / name).is_file():
                return folder / name
        return None

    def function_checks(self, source: Draws, tier: Tier) -> list[Check]:
        """Return one tier's checks on every function, and the tests of every experiment."""
        checks = []
        # Each id once, in the order of its first mention.
        ids = unique([*self.shared_draws, *self.kits_functions, *self.own_functions])
        for id in ids:
            draws = source if id in self.shared_draws else Draws(source.seed, id, "draws")
            if id in self.own_functions and self.frozen is None:
                checks += checks_of(self.own_functions[id], draws.copy(), source.seed, tier)
            if id in self.kits_functions:
                # Even one that is replaced is drawn, so that the later ones keep their cases.
                kits_checks = checks_of(self.kits_functions[id], draws, source.seed, tier)
                if id not in self.own_functions:
                    checks += kits_checks
        if self.frozen:
            return checks + self.frozen[tier.name]
        for file in self.experiments.values():
            checks += checks_from_tests(file, source.seed, tier)
        return checks
