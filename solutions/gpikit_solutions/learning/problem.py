"""Eight walks, a hand of blackjack and ten gains for each student."""

import statistics
from typing import Any

import numpy as np

from gpikit.questions import Draws, redraw, require
from gpikit_reference import blackjack
from gpikit_solutions.learning.questions import claim, logged

Numbers = dict[str, Any]
TELLING = ("gains",)
APART = 0.25  # So far are a hand's two values from each other, which is twice what luck can do.


def problem(draws: Draws) -> Numbers:
    """Return three sets of data, in none of which rounding or a guess decides an answer."""
    walks = redraw(lambda: draw_walks(draws))
    hand = redraw(lambda: draw_hand(draws))
    return walks | hand | redraw(lambda: draw_gains(draws))


def draw_walk(draws: Draws) -> list[Any]:
    """Return an episode of the random walk, as `Playback` takes it."""
    walk: list[Any] = [2]
    state = 2
    while True:
        step = draws.choice([-1, 1])
        if not 0 <= state + step < 5:
            return [*walk, [int(step > 0), state]]
        state += step
        walk.append([0, state])


def draw_walks(draws: Draws) -> Numbers:
    walks = [draw_walk(draws) for _ in range(8)]
    require(3 <= sum(walk[-1][0] for walk in walks) <= 5, "the walks lean to one side")
    require(sum(map(len, walks)) <= 80, "the walks are too long to print")
    values = logged.answers({"walks": walks})
    require(values["td_values"].min() > 0.005, "TD(0) has learnt nothing of a state")
    return {"walks": walks}


def draw_hand(draws: Draws) -> Numbers:
    total, has_an_ace, shown = (
        draws.integer(12, 19),
        draws.choice([False, True]),
        draws.integer(1, 10),
    )
    threshold = draws.integer(13, 19)
    bold, careful = (
        blackjack.value_of_a_hand(total, has_an_ace, shown, n) for n in (20, threshold)
    )
    require(careful - bold > APART, "luck could hide which policy is better")
    return {"total": total, "usable_ace": has_an_ace, "shown": shown, "threshold": threshold}


def draw_gains(draws: Draws) -> Numbers:
    gains = draws.decimals(-20, 28, 10).tolist()
    mean, deviation = statistics.mean(gains), statistics.stdev(gains)
    require(mean > 0, "the new method is worse")
    runs = (2 * deviation / mean) ** 2
    require(14 < runs < 300 and 0.2 < runs % 1 < 0.8, "the number of runs is not clear")
    return {"gains": gains}


def story(problem: Numbers) -> str:
    """Return one student's data in words."""
    ace = "with" if problem["usable_ace"] else "without"
    prizes = sum(walk[-1][0] for walk in problem["walks"])
    return f"""| Data | Yours |
| --- | --- |
| Walks | eight, of which {prizes} leave at the right |
| Hand | {problem["total"]} {ace} a usable ace, against a {problem["shown"]} |
| Threshold | {problem["threshold"]} |
| Gains | {", ".join(f"{gain:g}" for gain in problem["gains"])} |"""


def sheets(problem: Numbers) -> dict[str, str]:
    """Return the answers in short, for a TA."""
    hand = problem["total"], problem["usable_ace"], problem["shown"]
    lines = []
    for name, value in (logged.answers(problem) | claim.answers(problem)).items():
        lines.append(f"- `{name}` is {np.round(value, 3).tolist()}.")
    for threshold in (20, problem["threshold"]):
        value = blackjack.value_of_a_hand(*hand, threshold)
        lines.append(f"- Sticking on {threshold}, the hand is worth exactly {value:.4f}.")
    return {"solution": story(problem) + "\n\n" + "\n".join(lines)}
