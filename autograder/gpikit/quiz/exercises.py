"""An exercise is an item with its right answer, and the wrong ones that the mistakes lead to."""

import contextlib
import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from gpikit_assignments.coursekit.outcome import TimeUp

from ..course.assignments.known_mistakes import MistakeForm, Program, forms, model
from ..course.files.running import blaming
from ..course.homework import Homework
from ..grading.verdict import Fault
from ..questions.draws import Draws, UnfitError, require
from ..questions.quiz_items import QuizItem, printed
from .topics import Topic, all_topics

OUT_OF = 4  # marks for each question, so that a quarter is a whole mark
TOLERANCE = 0.01  # answers are asked for to two decimals
GAP = 2.5 * TOLERANCE  # between two answers, so that no number counts as both
MOST_WRONG = 8  # with more, a guess could hit one, and the key is slow to read
MOST_DRAWS = 3000
DRAWS_TO_COMPARE = 10  # for an item that does not say which mistakes it must show
Value = float | str


@dataclass(frozen=True)
class WrongAnswer:
    value: Value
    mistake: str
    hint: str
    marks: int


@dataclass(frozen=True)
class Exercise:
    topic: str
    title: str
    text: str
    working: str
    right: Value
    wrong: tuple[WrongAnswer, ...]
    choices: tuple[str, ...]
    minutes: float
    spare: bool

    def label(self, value: Value) -> str:
        """Return an answer as a student writes it on paper: a number, or a choice's letter."""
        if isinstance(value, str):
            return chr(ord("a") + self.choices.index(value))
        return printed(value)


class Setter:
    """Draws the exercises of one topic."""

    def __init__(self, homework: Homework, topic: Topic) -> None:
        self.homework, self.topic = homework, topic
        self.forms: dict[str, list[MistakeForm]] = {}
        for form in forms(homework.answers):
            self.forms.setdefault(form.mistake.id, []).append(form)
        self.places = self._places_of_the_right_choice()

    def __reduce__(self) -> tuple[Any, ...]:
        """An instructor's code cannot be sent to another process, so that reads it again."""
        return _setter_for, (self.homework, self.topic.id)

    def exercise(self, draws: Draws, turn: int) -> Exercise:
        """Return a fit exercise. As `turn` counts up, the right choice takes each place in turn."""
        candidates = self.exercises(draws)
        if not self.places:
            return next(candidates)
        place = self.places[turn % len(self.places)]
        return next(each for each in candidates if each.choices.index(str(each.right)) == place)

    def exercises(self, draws: Draws) -> Iterator[Exercise]:
        """Yield fit exercises, one after another. Raises KitError if there are too few."""
        reason, rivals = "", []
        for _ in range(MOST_DRAWS):
            try:
                with self.homework.assignment.given.at_hand():
                    item = self.topic.draw(draws)
                    rivals.append(self._exercise_of(item))
            except UnfitError as error:
                reason = str(error)
                continue
            if self._needed_mistakes(item) or len(rivals) == DRAWS_TO_COMPARE:
                yield max(rivals, key=lambda exercise: len(exercise.wrong))
                rivals = []
        raise self.topic.complaint(
            f"too few of {MOST_DRAWS:,} draws were fit, and in the last {reason}"
        )

    def _places_of_the_right_choice(self) -> list[int]:
        """Return where among the choices the right one can be. A typed number has no place."""
        places = set()
        exercises = self.exercises(Draws(self.topic.id, "places"))
        first = next(exercises)
        for _ in range(8 * len(first.choices)):
            exercise = next(exercises)
            places.add(exercise.choices.index(str(exercise.right)))
        return sorted(places)

    def _exercise_of(self, item: QuizItem) -> Exercise:
        right = self._right_answer(item)
        return Exercise(
            topic=self.topic.id,
            title=self.topic.title,
            text=item.text.strip(),
            working=str(item.working).strip(),
            right=right,
            wrong=tuple(self._wrong_answers(item, right)),
            choices=tuple(map(str, item.choices)),
            minutes=item.minutes,
            spare=item.spare,
        )

    def _right_answer(self, item: QuizItem) -> Value:
        with blaming(self.topic.path, self.topic.line, f"in quiz_{self.topic.id}, "):
            try:
                result = self._asked_of(model(self.homework.answers), item)
            except TimeUp:
                raise ValueError("the model answer runs too long to follow by hand") from None
            right = _as_an_answer(result, item.choices)
            if right is None:
                wanted = "one of the choices" if item.choices else "one number"
                raise ValueError(f"the answer must be {wanted}, not {result!r:.40}. Use `ask`")
        require(right != 0 or abs(result) < 1e-9, "the answer is too small for two decimals")
        return right

    def _asked_of(self, program: Program, item: QuizItem) -> Any:
        arguments = copy.deepcopy(item.arguments)  # a mistake may write into them
        function = program.namespace[self.topic.function]
        with program.running():
            return item.ask(function, *arguments) if item.ask else function(*arguments)

    def _own_mistakes(self) -> list[str]:
        """Return the ids of the function's mistakes that always give the same results."""
        ids = []
        for id, (form, *_) in self.forms.items():
            if form.mistake.question == self.topic.function and form.mistake.sign == "outputs":
                ids.append(id)
        return ids

    def _needed_mistakes(self, item: QuizItem) -> Sequence[str]:
        """Return the ids of the mistakes that must each lead to an answer of its own."""
        for id in item.mistakes:
            if id not in self.forms:
                known = ", ".join(self._own_mistakes()) or "there is none"
                raise self.topic.complaint(f"no mistake has the id {id!r}. Known: {known}")
        common = [id for id in self._own_mistakes() if self.forms[id][0].mistake.common]
        return item.mistakes or common

    def _wrong_answers(self, item: QuizItem, right: Value) -> list[WrongAnswer]:
        wrong: list[WrongAnswer] = []
        needed = self._needed_mistakes(item)
        for id in needed:
            answer = self._wrong_answer(self.forms[id][0], item)
            taken = [right, *(other.value for other in wrong)]
            if answer is None or _is_among(answer.value, taken):
                raise UnfitError(f"the mistake {id} leads to no answer of its own")
            wrong.append(answer)
        # Other ways to go wrong are welcome, where nothing else leads to the same answer.
        others = []
        for id in item.mistakes or self._own_mistakes():
            for form in self.forms[id][1:] if id in needed else self.forms[id]:
                if answer := self._wrong_answer(form, item):
                    others.append(answer)
        for answer in others:
            rivals = [other.value for other in others if other.mistake != answer.mistake]
            if not _is_among(answer.value, [right, *rivals, *(other.value for other in wrong)]):
                wrong.append(answer)
        return wrong[: max(MOST_WRONG, len(needed))]

    def _wrong_answer(self, form: MistakeForm, item: QuizItem) -> WrongAnswer | None:
        value = None
        with contextlib.suppress(Exception, TimeUp):  # a mistake may crash, or never end
            value = _as_an_answer(self._asked_of(form.program, item), item.choices)
        if value is None:
            return None
        share = Fault.of(form).share(self.homework.question(self.topic.function))
        marks = math.floor(OUT_OF * (1 - share) + 1e-9)
        if item.choices:
            marks //= 2  # a guess could hit it
        return WrongAnswer(value, form.mistake.id, form.mistake.hint, marks)


def _setter_for(homework: Homework, id: str) -> Setter:
    (topic,) = (topic for topic in all_topics(homework) if topic.id == id)
    return Setter(homework, topic)


def _as_an_answer(result: Any, choices: Sequence[str]) -> Value | None:
    """Return a result as a choice or as a number with two decimals, if it is one."""
    if choices:
        return str(result) if str(result) in map(str, choices) else None
    if getattr(result, "shape", None) == ():
        result = result.item()
    if isinstance(result, bool) or not isinstance(result, Real) or not abs(float(result)) < 1e9:
        return None
    return round(float(result), 2) + 0.0


def _is_among(value: Value, others: Sequence[Value]) -> bool:
    if isinstance(value, str):
        return value in others
    return any(abs(value - float(other)) < GAP for other in others)
