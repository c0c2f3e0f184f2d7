"""A bank is many exercises of one topic, of which Moodle or Canvas gives each student one."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..questions.draws import Draws
from ..questions.quiz_items import printed
from .blind import MOST_GAIN, Gains, best_strategy, gains_on
from .exercise import OUT_OF, Exercise, Value
from .setter import Setter

OPTIONS = 4
TRIES_FOR_OPTIONS = 150
TRIES_FOR_A_VARIANT = 40


@dataclass(frozen=True)
class Banked:
    exercise: Exercise
    options: tuple[Value, ...] = ()  # for a system that must list answers to comment on them


def bank_of(setter: Setter, seed: str, size: int) -> list[Banked]:
    """Return up to `size` different exercises, on which no blind strategy gains much.

    Either each has options, or none has.
    """
    bank = _filled(setter, seed, size, with_options=True)
    # Options can give away a number that would be safe if it were typed.
    if len(bank) < size or not _is_fair([gains_on(e.exercise, e.options) for e in bank], size):
        bank = _filled(setter, seed, size, with_options=False)
    gains = [gains_on(entry.exercise) for entry in bank]
    # If the item has too few variants to fill the bank, each one weighs more.
    while not _is_fair(gains, len(bank)):
        strategy, _ = best_strategy(gains)
        rewards = [each.get(strategy, 0) for each in gains]
        worst = rewards.index(max(rewards))
        del bank[worst], gains[worst]
    return [replace(entry, exercise=setter.with_pictures(entry.exercise)) for entry in bank]


def _filled(setter: Setter, seed: str, size: int, with_options: bool) -> list[Banked]:
    """Return a variant for each turn that has a new one which keeps the bank fair."""
    bank: list[Banked] = []
    gains: list[Gains] = []
    wordings = set()
    for turn in range(size):
        draws = Draws(seed, "bank", setter.topic.id, turn)
        for _ in range(TRIES_FOR_A_VARIANT):
            entry = _entry(setter.sifted(draws, turn), turn, with_options)
            if entry is None:
                return []
            wording = entry.exercise.text, *entry.exercise.choices
            its_gains = gains_on(entry.exercise)
            if wording not in wordings and _is_fair([*gains, its_gains], size):
                bank.append(entry)
                gains.append(its_gains)
                wordings.add(wording)
                break
    return bank


def _is_fair(gains: list[Gains], size: int) -> bool:
    """Return whether no strategy gains more on these variants than a bank of this size allows."""
    _, mean_gain = best_strategy(gains)
    # However small a bank is, some constant is the answer to one of its variants.
    return round(mean_gain * len(gains), 9) <= max(MOST_GAIN * size, OUT_OF)


def _entry(exercises: Iterator[Exercise], turn: int, with_options: bool) -> Banked | None:
    """Return the next variant, or None if options are wanted and none can be found."""
    for exercise in itertools.islice(exercises, TRIES_FOR_OPTIONS):
        if exercise.choices or not with_options:
            return Banked(exercise, exercise.choices)
        if len(exercise.wrong) < OPTIONS - 1:
            break
        if options := _options(exercise, place=turn % OPTIONS):
            return Banked(exercise, options)
    return None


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
