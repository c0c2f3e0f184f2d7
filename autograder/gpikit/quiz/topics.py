"""Finding the functions `quiz_TOPIC`, in the question files and in the instructor's quiz.py."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..common.errors import KitError
from ..common.unique import unique
from ..course.assignments.known_mistakes import model
from ..course.builds.records import QUIZ_FILE
from ..course.files.python_file import PythonFile, read_by
from ..course.files.running import blaming, called_with, complaint, run
from ..course.homework import Homework
from ..questions.draws import Draws, UnfitError, redraw
from ..questions.quiz_items import QuizItem

TOPIC = re.compile(r"quiz_(\w+)", re.ASCII)
MOST_TEXT = 10_000  # characters


@dataclass(frozen=True)
class Topic:
    """A function that draws one item of the quiz, with other numbers each time."""

    id: str
    title: str
    function: str  # the graded one that it is about
    path: Path
    line: int
    generator: Callable[..., Any]

    def draw(self, draws: Draws) -> QuizItem:
        """Return one item. Raises UnfitError if its numbers must be drawn again."""
        with blaming(self.path, self.line):
            item = called_with(self.generator, {"rng": draws.generator(), "draws": draws})
            if not isinstance(item, QuizItem):
                raise ValueError(f"quiz_{self.id} must return a QuizItem, not {item!r:.30}")
            if not isinstance(item.arguments, tuple):
                raise ValueError("the arguments of a QuizItem must be a tuple, such as (x,)")
            if not isinstance(item.text, str) or not 0 < len(item.text.strip()) <= MOST_TEXT:
                raise ValueError(f"the text of a QuizItem must have 1 to {MOST_TEXT} characters")
        return item

    def sample(self) -> QuizItem:
        """Return an item that shows what all of this topic's have in common."""
        draws = Draws(self.id, "sample")
        try:
            return redraw(lambda: self.draw(draws))
        except UnfitError as error:
            raise self.complaint(str(error)) from None

    def complaint(self, cause: str) -> KitError:
        """Return the error for something that is wrong with it."""
        return complaint(self.path, self.line, f"in quiz_{self.id}, {cause}")


def all_topics(homework: Homework) -> list[Topic]:
    """Return the topics on the functions that are set, in the order of those."""
    assignment = homework.assignment
    files = {**assignment.kits_functions, **assignment.own_functions}
    topics: dict[str, Topic] = {}
    for function in homework.functions:
        file = files[function]
        for topic in _topics_in(file.source, file.namespace, function):
            if topic.id in topics:
                raise topic.complaint(f"the name is taken by {topics[topic.id].function}")
            topics[topic.id] = topic
    for topic in _instructors_topics(homework):
        topics[topic.id] = topic  # it may replace one of the kit's
    return list(topics.values())


def topics_to_set(homework: Homework) -> list[Topic]:
    """Return the topics that course.toml picks, or else all of them."""
    topics = {topic.id: topic for topic in all_topics(homework)}
    wanted = list(topics) if homework.quiz.items is None else homework.quiz.items
    for id in wanted:
        if id not in topics:
            raise KitError(
                f'course.toml: {homework.name}.quiz.items has "{id}", which is no item on a '
                f"function that is set. Choose from: {', '.join(topics)}."
            )
    if not wanted:
        raise KitError(
            f"The quiz of {homework.name} has no items. Add a function quiz_TOPIC to a question "
            'file, as "A quiz item" in docs/quiz.md shows.'
        )
    return [topics[id] for id in unique(wanted)]


def _instructors_topics(homework: Homework) -> Iterator[Topic]:
    path = homework.folder / homework.name / QUIZ_FILE
    if not path.is_file():
        return
    models = model(homework.answers).namespace
    graded = {name: models[name] for name in homework.answers.functions}
    namespace = run(path, graded, homework.assignment.given)
    for topic in _topics_in(PythonFile(path), namespace, function=""):
        with homework.assignment.given.at_hand():
            function = topic.sample().function
        if function not in homework.functions:
            names = ", ".join(homework.functions)
            raise topic.complaint(f'the QuizItem needs function="NAME", with one of {names}')
        yield replace(topic, function=function)


def _topics_in(source: PythonFile, namespace: Mapping[str, Any], function: str) -> Iterator[Topic]:
    # A function that the file itself calls is a helper, whatever its name.
    helpers = {function}
    for definition in source.definitions.values():
        helpers |= read_by(definition)
    for name, definition in source.definitions.items():
        match = TOPIC.fullmatch(name)
        if match and name not in helpers:
            title = ast.get_docstring(definition) or match[1].replace("_", " ").capitalize()
            yield Topic(
                id=match[1],
                title=" ".join(title.partition("\n\n")[0].split()),
                function=function,
                path=source.path,
                line=definition.lineno,
                generator=namespace[name],
            )
