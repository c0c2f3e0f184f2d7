"""Episodes that can be worked by hand, for the items of the quiz."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from gpikit.questions import Draws, table
from gpikit_assignments.learning.given.environments import Playback
from gpikit_solutions import quiz_numbers as quiz

Episode = list[Any]  # as `Playback` takes it


class Scripted:
    """Stands for `rng`, and gives the numbers that it was made with."""

    def __init__(self, numbers: Iterable[float]) -> None:
        self.numbers = iter(numbers)

    def random(self) -> float:
        """Return the next number."""
        return next(self.numbers)


def episode_through(draws: Draws, states: Sequence[int]) -> Episode:
    """Return an episode that takes a step from each of these states, and then terminates."""
    rewards = quiz.different(draws, [-8, -4, 4, 8, 12, 16, 20, 24], len(states))
    return [states[0], *zip(rewards.tolist(), [*states[1:], 0], strict=True)]


def steps_table(episode: Episode, actions: Sequence[int] = ()) -> str:
    """Return a table with a row for each step."""
    states = [quiz.STATES[episode[0]]] + [quiz.STATES[state] for _, state in episode[1:-1]]
    rows = []
    for step, (reward, _) in enumerate(episode[1:]):
        following = states[step + 1] if step + 1 < len(states) else "the end"
        rows.append([states[step], *actions[step : step + 1], reward, following])
    return table(["state", *(["action"] if actions else []), "reward", "leads to"], rows)


def learnt_by(function: Callable[..., Any], episode: Episode, actions: Sequence[int]) -> Any:
    """Return the table that a method of control makes of one episode with these actions."""
    numbers = []
    for action in [*actions, 0]:
        numbers += [0, (action + 0.5) / 2]  # the first says to explore, and the second how
    return function(Playback(2, [episode], actions=2), 1, 0.5, 0.5, 1, Scripted(numbers))
