"""Giving the answers that the kit prints, and checking what comes of them."""

import re
import shlex

from gpikit.ledger.questions import Batch, questions_in

from .checks import check
from .model import Export


def ways_to_answer(course, doubt):
    """Return each command that answers a doubt, with what the model says must come of it.

    Where the kit asks several questions about one doubt, these are its commands for all of them.
    """
    questions = []
    for question in questions_in(course.grades):
        asked = {standing.id for standing in question.students}
        if question.flag.kind is doubt.kind and asked & doubt.ids:
            questions.append(question)
    id = questions[0].flag.id if len(questions) == 1 else Batch(questions).id
    printed = course.run("settle", id).rpartition("For all")[2]
    offers = re.findall(r"^      (.*): `gpikit (.*)`$", printed, re.MULTILINE)

    ways = []
    for words, outcome in doubt.answers.items():
        fitting = [command for text, command in offers if re.search(words, text)]
        assert len(fitting) == 1, f"Not just one answer has {words!r}: {offers}"
        ways.append((shlex.split(fitting[0]), outcome))
    assert len(ways) == len(offers), f"The story does not foresee all of {offers}"
    for value, outcome in doubt.typed.items():
        ways.append((["settle", id, value], outcome))
    return ways


def give(course, doubt, command, outcome):
    """Give an answer, check the laws, and check that giving it again changes nothing."""
    course.do(*command)
    if outcome is not None:
        course.model.doubts.remove(doubt)
        for news in outcome:
            if isinstance(news, Export):
                course.export = news.text
            else:
                course.model.learn(news)
    check(course)
    before = course.table(), len(course.grades.log.steps)
    course.run(*command)
    assert (course.table(), len(course.grades.log.steps)) == before, f"{command} was no repeat."


def give_and_take_back(course, doubt, command, outcome):
    """Give an answer, and then return to the open question: by `undo`, if it was to `settle`."""
    if command[0] != "settle" or outcome is None:
        with course.in_a_copy():
            give(course, doubt, command, outcome)
        check(course)
        return
    model, export, table = course.model.copy(), course.export, course.table()
    give(course, doubt, command, outcome)
    course.run("undo")
    course.model, course.export = model, export
    after = course.table()
    assert after == table, f"Undoing {command} gave {after}, and not {table}."


def try_every_answer(course, doubt):
    """Give each answer in turn, and take it back."""
    for place in range(len(doubt.answers) + len(doubt.typed)):
        give_and_take_back(course, doubt, *ways_to_answer(course, doubt)[place])


def settle(course, doubt):
    """Settle a doubt with one of its answers, sometimes after a change of mind."""
    if course.random.random() < 0.25:
        give_and_take_back(course, doubt, *course.random.choice(ways_to_answer(course, doubt)))
    ways = [way for way in ways_to_answer(course, doubt) if way[1] is not None]
    give(course, doubt, *course.random.choice(ways))


def settle_all(course):
    """Settle every doubt, and those that the answers lead to."""
    while course.model.doubts:
        settle(course, course.model.doubts[-1])
