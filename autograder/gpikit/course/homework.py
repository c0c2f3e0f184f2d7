"""An assignment as one course sets it: its questions, points, secret and checks."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.codec import encoded

from ..common.names import digest_of_bytes, name_of
from ..questions.draws import Draws, UnfitError
from ..questions.examples import Tier
from ..sandbox.limits import Limits
from .assignments.answers import ModelAnswers
from .assignments.assignment import Assignment
from .assignments.loading import KIT, assignment_names, question_ids
from .assignments.question import Question, Size
from .assignments.requirements import packages_in
from .builds.handouts import Release, releases_in
from .builds.records import Build
from .builds.wording import Wording, wording_of
from .files.running import complaint, text_of
from .settings.late_rule import LateRule
from .settings.quiz_rule import NO_QUIZ, QuizRule
from .variants.problem import Problem


@lru_cache(maxsize=8)
def _public_checks(assignment: Assignment) -> list[Check]:
    return assignment.function_checks(Draws(assignment.name, "public"), Tier.PUBLIC)


def digest_of_checks(checks: Iterable[Check]) -> str:
    """Return a name for these checks that does not depend on a machine's last digits."""
    text = json.dumps(encoded(list(checks)))
    return name_of(json.loads(text, parse_float=_rounded, parse_constant=str))


def _rounded(number: str) -> str:
    """Return a number with nine digits at most. Adding 0.0 turns -0.0 into 0.0."""
    return f"{round(float(number), 9) + 0.0:.9g}"


@dataclass(frozen=True, eq=False)
class Homework:
    """An assignment together with a course's settings for it."""

    folder: Path  # the course folder
    assignment: Assignment
    secret: str
    limits: Limits
    hidden_visibility: str
    questions: tuple[Question, ...]
    size: Size  # of each problem
    late: LateRule | None
    reload: Callable[[Size], "Homework"]
    settings: dict[str, Any]  # course.toml, as it was read
    new_key_only: tuple[str, ...] = ()  # questions on which a handout's wrong key earns nothing
    quiz: QuizRule = NO_QUIZ
    build: Build | None = None  # that it was loaded from
    # Today's points of written questions count, and go with other points that are not built.
    has_mixed_points: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Have another process load the homework again, as an instructor's code cannot be sent."""
        return self.reload, (self.size,)

    @property
    def name(self) -> str:
        """Return the assignment's name."""
        return self.assignment.name

    @property
    def release(self) -> Path:
        """Return the folder that this assignment is built into."""
        return self.folder / "release" / self.name

    @property
    def answers(self) -> ModelAnswers:
        """Return the model answers and the catalogued mistakes."""
        return self.assignment.answers

    @property
    def points(self) -> float:
        """Return what the questions are worth together."""
        return round(sum(question.points for question in self.questions), 2)

    @property
    def total_points(self) -> float:
        """Return what a total is out of: the questions and the quiz."""
        return round(self.points + self.quiz.points, 2)

    def question(self, id: str) -> Question:
        """Return the question with this id, which must be one that is set."""
        return next(question for question in self.questions if question.id == id)

    def of_kind(self, *kinds: str) -> list[Question]:
        """Return the questions of these kinds that are set."""
        return [question for question in self.questions if question.kind in kinds]

    @property
    def autograded(self) -> list[Question]:
        """Return the questions that the judge grades."""
        return self.of_kind("function", "experiment")

    @property
    def functions(self) -> list[str]:
        """Return the ids of the functions that are set."""
        return [question.id for question in self.of_kind("function")]

    @property
    def experiments(self) -> list[str]:
        """Return the ids of the experiments that are set."""
        return [question.id for question in self.of_kind("experiment")]

    @property
    def placed(self) -> list[str]:
        """Return the ids of the experiments that have tests."""
        return [question.id for question in self.questions if question.is_placed]

    def limits_of(self, question: Question) -> Limits:
        """Return the limits, with the time that a question states for its calls."""
        factor = max(1, question.seconds / self.limits.call_seconds)
        return self.limits._replace(
            call_seconds=factor * self.limits.call_seconds,
            question_seconds=factor * self.limits.question_seconds,
        )

    @cached_property
    def own_libraries(self) -> list[str]:
        """Return the packages in the assignment's requirements.txt."""
        path = self.assignment.file("requirements.txt")
        return packages_in(text_of(path)) if path else []

    @property
    def added_experiments(self) -> list[str]:
        """Return the ids of the experiments that the instructor added to the kit's."""
        return [question.id for question in self.of_kind("experiment") if question.is_added]

    @cached_property
    def releases(self) -> list[Release]:
        """Return what each build handed out, the oldest first."""
        return releases_in(self.release)

    @cached_property
    def all_questions(self) -> dict[str, list[str]]:
        """Return the question ids of each assignment, by which a notebook shows whose it is."""
        ids = {name: question_ids(self.folder, name) for name in assignment_names(self.folder)}
        ids[self.name] = [question.id for question in self.assignment.questions]
        return ids

    @cached_property
    def all_wordings(self) -> dict[str, Wording]:
        """Return the words of each assignment's handouts, for where the ids do not show that."""
        return {name: wording_of(self.folder, name) for name in self.all_questions}

    @cached_property
    def instructors_checks(self) -> dict[str, list[Check]]:
        """Return the checks on the instructor's functions, and all tests, by their tier's name."""
        own = [*self.assignment.own_functions, *self.placed]
        own_and_set = set(own).intersection(question.id for question in self.autograded)
        by_tier = {}
        for tier in Tier:
            if self.assignment.frozen is not None:
                checks = self.assignment.frozen[tier.name]
            elif own:
                checks = self._checks(tier)
            else:
                checks = []
            by_tier[tier.name] = [check for check in checks if check.question in own_and_set]
        return by_tier

    @cached_property
    def stamp(self) -> str:
        """Return what tells this handout's questions and given files from a corrected one's."""
        public = self.instructors_checks[Tier.PUBLIC.name]
        given = {name: digest_of_bytes(data) for name, data in self.own_given_files.items()}
        if not public and not given and not self.asked:
            return ""
        return name_of(digest_of_checks(public), given, self.asked)[:8]

    @property
    def asked(self) -> dict[str, str]:
        """Return a name for the text and starter code of each of the instructor's questions."""
        tested = [question for question in self.autograded if question.file]
        return {each.id: name_of(each.prompt.split(), each.stub.split()) for each in tested}

    @property
    def own_given_files(self) -> dict[str, bytes]:
        """Return the files beside the notebook that are the instructor's, and not the kit's."""
        given = self.assignment.given
        files = {}
        for name, path in given.paths.items():
            if not path.is_relative_to(KIT):
                files[name] = given.files[name]
        return files

    @cached_property
    def siblings(self) -> dict[Check, Check]:
        """Return each public check on a function, with its hidden sibling."""
        return self._paired(Tier.HIDDEN)

    @cached_property
    def echoes(self) -> dict[Check, Check]:
        """Return each public check on a function, with the same check on secret numbers."""
        return self._paired(Tier.ECHO)

    @cached_property
    def _drawn(self) -> dict[Tier, list[Check]]:
        """Return the tiers that have been drawn so far. `_checks` fills it."""
        return {}

    def _checks(self, tier: Tier) -> list[Check]:
        if tier is Tier.PUBLIC:
            # Checks are told apart by their identity, so these must outlast the shared cache.
            return self._drawn.setdefault(tier, _public_checks(self.assignment))
        if tier not in self._drawn:
            seeds = [self.secret, self.name]
            if tier is Tier.ECHO:
                seeds.append("echo")
            self._drawn[tier] = self.assignment.function_checks(Draws(*seeds), tier)
        return self._drawn[tier]

    def _paired(self, tier: Tier) -> dict[Check, Check]:
        publics = [check for check in self._checks(Tier.PUBLIC) if not check.test]
        secrets = [check for check in self._checks(tier) if not check.test]
        pairs = zip(publics, secrets, strict=True)
        return {public: hidden for public, hidden in pairs if public.question in self.functions}

    def _tests(self, tier: Tier) -> list[Check]:
        ids = {question.id for question in self.autograded}
        return [check for check in self._checks(tier) if check.test and check.question in ids]

    @cached_property
    def echoes_of_tests(self) -> dict[Check, Check]:
        """Return each public test that draws its numbers, with the same test on secret ones."""
        echoes = {(echo.question, echo.title): echo for echo in self._tests(Tier.ECHO)}
        found = {}
        for check in self._tests(Tier.PUBLIC):
            if (check.question, check.title) in echoes:
                found[check] = echoes[check.question, check.title]
        return found

    @cached_property
    def test_sources(self) -> list[str]:
        """Return the source of each test that runs on the judge's side."""
        tests = [*self._tests(Tier.PUBLIC), *self._tests(Tier.HIDDEN)]
        return [each.cases[0].call for each in tests if each.test and not each.test.in_notebook]

    @property
    def function_checks(self) -> list[Check]:
        """Return the public checks on the functions that are set, and then the hidden ones."""
        public = [*self.siblings, *self._tests(Tier.PUBLIC)]
        checks = [*public, *self.siblings.values(), *self._tests(Tier.HIDDEN)]
        functions = self.functions
        return [check for check in checks if check.question in functions]

    @property
    def experiment_tests(self) -> list[Check]:
        """Return the tests of the experiments that are set. They are the same for any problem."""
        tests = [*self._tests(Tier.PUBLIC), *self._tests(Tier.HIDDEN)]
        return [check for check in tests if check.test and check.test.is_placed]

    def experiment_checks(self, problem: Problem, ids: Iterable[str] | None = None) -> list[Check]:
        """Return the checks on the variables of these experiments, or of all that are set."""
        if ids is None:
            ids = self.experiments
        checks = []
        for id in ids:
            file = self.assignment.experiments[id]
            try:
                checks += file.checks(problem)
            except UnfitError as error:
                why = f"it cannot be marked on the problem {problem.code}, as {error}"
                raise complaint(file.path, None, why) from None
        return checks

    def worked(self, question: str, problem: Problem) -> str:
        """Return what a written question's model answer comes to on this problem, in Markdown."""
        worked = self.assignment.worked.get(question)
        return worked(problem) if worked else ""
