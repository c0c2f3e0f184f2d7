"""An environment that notes what a student's code does with it.

Only the actions are noted. All else follows from them and the seed, so the judge can go through
the same experience again, and none can be made up.
"""

import contextlib
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

RESET = -1  # in a record, between two episodes
MOST_STEPS = 200_000
MOST_SHOWN = 12  # steps. A run that is no longer is shown in the feedback.
GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
EPISODES_APART = 1_000_003  # so that no episode's seed is another case's, or that of an `rng`


class Recorded:
    """An environment with Gymnasium's interface, whose luck is fixed for each episode."""

    def __init__(self, env: Any, seed: int) -> None:
        self._env = env
        self._seed = (int(seed) + 1) * EPISODES_APART
        self._actions: list[int] = []  # with RESET between episodes
        self._shown: list[str] = []
        self._episodes = 0  # in which a step was taken
        self._steps = 0  # of the present one
        self._state: Any = None
        self._is_begun = False
        self._is_over = False
        # Code may draw from the environment's generator, which must not change its luck.
        self.np_random = np.random.default_rng(self._seed - 1)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in ("unwrapped", "env"):
            return self
        is_further_in = not hasattr(self._env, name) and hasattr(self._env, "unwrapped")
        value = getattr(self._env.unwrapped if is_further_in else self._env, name)
        return self._own_generator(value) if isinstance(value, GENERATORS) else value

    def _own_generator(self, like: Any) -> Any:
        """Return a generator of this kind, from which code may draw without changing any luck."""
        if isinstance(like, np.random.Generator):
            return self.np_random
        return type(like)(int(self.np_random.integers(2**32)))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """The environment's own class, since Gymnasium's wrappers take nothing else."""
        return type(getattr(self._env, "unwrapped", self._env))

    def reset(self, *_: Any, **__: Any) -> Any:
        """Begin an episode. To do so twice in a row changes nothing."""
        begun = self._env.reset(seed=self._seed + self._episodes)
        self._state = begun[0]
        self._steps, self._is_begun, self._is_over = 0, True, False
        return begun

    def step(self, action: Any) -> Any:
        """Take an action, and return what came of it."""
        if not self._is_begun:
            self.reset()
        if self._is_over:
            raise RuntimeError("This episode is over. Call env.reset() before the next step.")
        if len(self._actions) >= MOST_STEPS:
            raise RuntimeError(f"That is over {MOST_STEPS:,} steps. Does a loop never end?")
        number = action if type(action) is int else _as_an_action(action)
        self._before_a_step(number)
        outcome = self._env.step(number)
        if not self._steps:
            self._actions += [RESET] if self._episodes else []
            self._episodes += 1
        self._actions.append(number)
        self._steps += 1
        self._is_over = bool(outcome[2] or outcome[3])
        if len(self._shown) <= MOST_SHOWN:
            self._show(number, *outcome[:4])
        return outcome

    def _before_a_step(self, action: int) -> None:
        if action < 0:
            raise ValueError(f"{action} is no action.")

    def _show(self, action: int, state: Any, reward: Any, terminated: bool, cut: bool) -> None:
        line = f"in {self._state}, action {action} paid {float(reward):g} and led to {state}"
        endings = ["terminated"] * bool(terminated) + ["truncated"] * bool(cut)
        self._shown.append(f"{line}: {' and '.join(endings)}" if endings else line)
        self._state = state


def _as_an_action(action: Any) -> int:
    if isinstance(action, np.integer):
        return int(action)
    numbers = np.ravel(action)
    if numbers.size != 1 or numbers.dtype.kind not in "biuf" or numbers[0] != int(numbers[0]):
        raise TypeError(f"An action is one whole number, not {action!r:.40}.")
    return int(numbers[0])


class Recording:
    """What stands behind `recorded` during one call."""

    def __init__(self, make: Callable[[Any, int], Recorded]) -> None:
        self.make = make
        self.env: Recorded | None = None

    @property
    def record(self) -> list[Any]:
        """The actions, and the steps in words if they are few. It is empty with no environment."""
        if self.env is None:
            return []
        shown = self.env._shown if len(self.env._shown) <= MOST_SHOWN else []
        return [list(self.env._actions), list(shown)]


_recordings: list[Recording] = []


@contextlib.contextmanager
def recording(make: Callable[[Any, int], Recorded] = Recorded) -> Iterator[Recording]:
    """Have `recorded` give what `make` makes of its environment, during this block."""
    _recordings.append(Recording(make))
    try:
        yield _recordings[-1]
    finally:
        _recordings.pop()


def recorded(env: Any, seed: int) -> Any:
    """Return the environment that a function `call` passes to the student's code."""
    if not _recordings:
        return Recorded(env, seed)
    present = _recordings[-1]
    if present.env is not None:
        raise RuntimeError("one case can have only one recorded environment")
    present.env = present.make(env, seed)
    return present.env
