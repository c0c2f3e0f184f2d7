"""How surely the mistakes in a random algorithm are caught, whatever the luck is."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gpikit_assignments.coursekit.cases import Case, Chances, Replayed, Within

from ..course.assignments.known_mistakes import forms, model
from ..course.homework import Homework

SECRETS = 20


class Sureness(NamedTuple):
    """On how many other secrets the hidden checks caught a mistake, in its worst form."""

    mistake: str
    caught: int


class Luck(NamedTuple):
    """What chance does to the questions that leave something to it."""

    mistakes: Sequence[Sureness] = ()
    model_failures: int = 0  # secrets on which a model answer failed
    is_random: bool = False


def luck_of(homework: Homework, every_form: bool, only: str = "") -> Luck:
    """Try the model answers and the mistakes with other secrets, which give other luck."""
    random = set()
    for check in homework.function_checks:
        if any(isinstance(case.expected, Replayed | Chances | Within) for case in check.cases):
            random.add(check.question)
    if only:
        random &= {only}
    if not random:
        return Luck()
    tried = [form for form in forms(homework.answers) if form.mistake.question in random]
    tried = [form for form in tried if every_form or form.edit is form.mistake.forms[0]]

    caught = dict.fromkeys(tried, 0)
    model_failures = 0
    for number in range(SECRETS):
        cases = _hidden_cases(replace(homework, secret=f"{homework.secret} {number}"), random)
        right = model(homework.answers)
        every = [case for own in cases.values() for case in own]
        model_failures += any(right.observe(case, 10**7).mismatch for case in every)
        for form in tried:
            caught[form] += any(
                form.observe(case).mismatch for case in cases[form.mistake.question]
            )

    worst: dict[str, int] = {}
    for form, count in caught.items():
        worst[form.mistake.id] = min(count, worst.get(form.mistake.id, SECRETS))
    return Luck([Sureness(*pair) for pair in worst.items()], model_failures, is_random=True)


def _hidden_cases(homework: Homework, questions: set[str]) -> dict[str, list[Case]]:
    cases: dict[str, list[Case]] = {id: [] for id in questions}
    for check in homework.function_checks:
        if check.hidden and check.question in questions:
            cases[check.question] += check.cases
    return cases
