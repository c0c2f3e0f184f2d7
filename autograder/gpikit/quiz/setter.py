"""Drawing the exercises of one topic, with the answers that the model and its mistakes give."""

import collections
import contextlib
import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Real
from typing import Any

from gpikit_assignments.coursekit.outcome import TimeUp

from ..course.assignments.known_mistakes import MistakeForm, Program, forms, model
from ..course.files.running import blaming
from ..course.homework import Homework
from ..grading.verdict import Fault
from ..questions.draws import Draws, UnfitError, require
from ..questions.quiz_items import QuizItem
from .blind import MOST_GAIN, gains_on, reached_blindly
from .exercise import OUT_OF, TOLERANCE, Exercise, Value, WrongAnswer
from .pictures import pictures_in
from .sieve import Sieve, sieve_for
from .topics import Topic, all_topics

GAP = 2.5 * TOLERANCE  # between two answers, so that no number counts as both
MOST_WRONG = 8  # with more, a guess could hit one, and the key is slow to read
MOST_DRAWS = 3000
DRAWS_TO_COMPARE = 10  # for an item that does not say which mistakes it must show
SAMPLE = 80  # variants on which the blind strategies are tried
MOSTLY = 0.75  # of the sample


class Setter:
    """Draws the exercises of one topic."""

    def __init__(self, homework: Homework, topic: Topic) -> None:
        self.homework, self.topic = homework, topic
        self.forms: dict[str, list[MistakeForm]] = {}
        for form in forms(homework.answers):
            self.forms.setdefault(form.mistake.id, []).append(form)

    def __reduce__(self) -> tuple[Any, ...]:
        """An instructor's code cannot be sent to another process, so that reads it again."""
        learnt = {"sieve": self.sieve, "_places": self._places, "_unpaid": self._unpaid}
        return _setter_for, (self.homework, self.topic.id), learnt

    def exercise(self, draws: Draws, turn: int) -> Exercise:
        """Return a fit exercise. As `turn` counts up, the right choice takes each place in turn."""
        return self.with_pictures(next(self.sifted(draws, turn)))

    def sifted(self, draws: Draws, turn: int) -> Iterator[Exercise]:
        """Yield the exercises for this turn that pass the sieve, as yet without their pictures."""
        sieve = self.sieve
        place = self._places[turn % len(self._places)]
        for _ in range(MOST_DRAWS):
            exercise = self._priced(self._drawn(draws))
            if exercise.place != place:
                continue
            if not sieve.steps or draws.uniform() < sieve.chance_to_keep(gains_on(exercise)):
                yield exercise
        raise self.topic.complaint(f"too few of {MOST_DRAWS:,} draws were hard enough to guess")

    @cached_property
    def sieve(self) -> Sieve:
        """What keeps blind strategies near chance. Raises KitError if nothing can."""
        sample = [gains_on(self._priced(exercise)) for exercise in self._sample]
        sieve = sieve_for(sample, [exercise.place for exercise in self._sample])
        if sieve.gain > MOST_GAIN:
            raise self.topic.complaint(
                f"a student who {sieve.best_strategy} earns {sieve.gain:.1f} of {OUT_OF} marks "
                "more than by chance, even on the variants that suit this least. The limit is "
                f"{MOST_GAIN}. Draw from a wider range of numbers, shuffle any choices, or leave "
                "the item out of `quiz.items`"
            )
        return sieve

    def with_pictures(self, exercise: Exercise) -> Exercise:
        """Return it with the data of its pictures. Raises KitError if one would be lost."""
        texts = [exercise.text, exercise.working, *exercise.choices]
        folders = [self.topic.path.parent, *reversed(self.homework.assignment.given.folders)]
        try:
            pictures_in([wrong.hint for wrong in exercise.wrong], folders=[])
            return replace(exercise, pictures=pictures_in(texts, folders))
        except ValueError as error:
            raise self.topic.complaint(str(error)) from None

    @cached_property
    def _sample(self) -> list[Exercise]:
        """Variants that are the same in every course, so that no item is refused by bad luck."""
        draws = Draws(self.topic.id, "sample")
        return [self._drawn(draws) for _ in range(SAMPLE)]

    @cached_property
    def _places(self) -> list[int]:
        """Where among the choices the right one can be."""
        return sorted({exercise.place for exercise in self._sample})

    @cached_property
    def _unpaid(self) -> set[str]:
        """The mistakes whose answer mostly needs no work, and so shows no understanding."""
        without_work = collections.Counter[tuple[str, str]]()  # by mistake, and how it is reached
        for exercise in self._sample:
            without_work.update(reached_blindly(exercise))
        return {id for (id, _), count in without_work.items() if count >= MOSTLY * SAMPLE}

    def _priced(self, exercise: Exercise) -> Exercise:
        """Return it with no marks for the unpaid mistakes. Their hints stay."""
        wrong = []
        for answer in exercise.wrong:
            wrong.append(replace(answer, marks=0) if answer.mistake in self._unpaid else answer)
        return replace(exercise, wrong=tuple(wrong))

    def _drawn(self, draws: Draws) -> Exercise:
        """Return the next fit exercise. Raises KitError if there are too few."""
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
                return max(rivals, key=lambda exercise: len(exercise.wrong))
        raise self.topic.complaint(
            f"too few of {MOST_DRAWS:,} draws were fit, and in the last {reason}"
        )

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
