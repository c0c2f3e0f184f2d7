"""A bank is many exercises of one topic, of which Moodle or Canvas gives each student one."""

import itertools
from dataclasses import dataclass, replace

from ..questions.draws import Draws
from ..questions.quiz_items import printed
from .exercises import Exercise, Setter, Value

OPTIONS = 4
TRIES_FOR_OPTIONS = 150
TRIES_FOR_A_NEW_TEXT = 20


@dataclass(frozen=True)
class Banked:
    exercise: Exercise
    options: tuple[Value, ...] = ()  # for a system that must list answers to comment on them


def bank_of(setter: Setter, seed: str, size: int) -> list[Banked]:
    """Return up to `size` different exercises. Either each has options, or none has."""
    entries: dict[tuple[str, ...], Banked] = {}
    can_have_options = True
    for turn in range(size):
        draws = Draws(seed, "bank", setter.topic.id, turn)
        for _ in range(TRIES_FOR_A_NEW_TEXT):
            entry = _entry(setter, draws, turn, can_have_options)
            can_have_options = bool(entry.options)
            wording = entry.exercise.text, *entry.exercise.choices
            if wording not in entries:
                entries[wording] = entry
                break
    if can_have_options:
        return list(entries.values())
    return [replace(entry, options=()) for entry in entries.values()]


def _entry(setter: Setter, draws: Draws, turn: int, wants_options: bool) -> Banked:
    first = setter.exercise(draws, turn)
    if first.choices:
        return Banked(first, first.choices)
    if wants_options and len(first.wrong) >= OPTIONS - 1:
        for _ in range(TRIES_FOR_OPTIONS):
            exercise = setter.exercise(draws, turn)
            if options := _options(exercise, place=turn % OPTIONS):
                return Banked(exercise, options)
    return Banked(first)


def _options(exercise: Exercise, place: int) -> tuple[float, ...]:
    """Return numbers in rising order with the right one at this place, if there are such.

    So the right one is as often the smallest as the largest. All have equally many decimals, or it
    would stand out as the round one.
    """
    right = float(exercise.right)
    values = [float(answer.value) for answer in exercise.wrong]
    alike = [value for value in values if _decimals(value) == _decimals(right)]
    for wrong in itertools.combinations(alike, OPTIONS - 1):
        options = sorted([right, *wrong])
        if options.index(right) == place:
            return tuple(options)
    return ()


def _decimals(value: float) -> int:
    return len(printed(value).partition(".")[2])
