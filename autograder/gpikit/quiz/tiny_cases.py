"""Cases of a graded function that are small enough to print, and to follow by hand."""

import contextlib
from dataclasses import replace

from gpikit_assignments.coursekit.cases import Acceptance, Case

from ..common.errors import KitError
from ..common.unique import unique
from ..course.files.function_cases import CaseMaker
from ..course.homework import Homework
from ..questions.draws import Draws, UnfitError
from ..questions.examples import Example
from .topics import Topic

MOST_NUMBERS = 45  # in the arguments
FROM_EACH_TOPIC = 12
MOST_DRAWS = 400


def tiny_cases(homework: Homework, topics: list[Topic], function: str, draws: Draws) -> list[Case]:
    """Return fresh cases from the quiz's items, and then small public ones. None is hidden."""
    cases = []
    with homework.assignment.given.at_hand():
        for topic in topics:
            if topic.function == function:
                cases += _from_a_topic(homework, topic, draws)
    cases += sorted(public_cases(homework, function), key=lambda case: case.size)
    # What a `call` returns is not what the printed code returns.
    return [case for case in cases if case.size <= MOST_NUMBERS and not case.call]


def public_cases(homework: Homework, function: str) -> list[Case]:
    """Return each of a function's public cases once."""
    cases: list[Case] = []
    for check in homework.siblings:
        if check.question == function:
            cases += check.cases
    return unique(cases)


def _from_a_topic(homework: Homework, topic: Topic, draws: Draws) -> list[Case]:
    assignment = homework.assignment
    files = {**assignment.kits_functions, **assignment.own_functions}
    if files[topic.function].has("call"):
        return []  # what that returns is not what the printed code returns
    maker, cases = CaseMaker(files[topic.function]), list[Case]()
    for _ in range(MOST_DRAWS):
        # The topic may have been written for a later version of the function than was built.
        with contextlib.suppress(UnfitError, KitError):
            case = maker.case(Example(*topic.draw(draws).arguments), number=1, line=topic.line)
            # A function that only ever validates may return what it likes.
            cases.append(replace(case, expected=Acceptance()) if case.expected is None else case)
        if len(cases) == FROM_EACH_TOPIC:
            break
    return cases
