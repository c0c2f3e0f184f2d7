"""Tasks that the cases of several questions share."""

import numpy as np

from gpikit.questions import Draws
from gpikit_reference import episodes
from gpikit_reference.episodes import Episodic

AT_REST = "two terminal states, one of which has rewards in r"


def coming_to_rest(draws: Draws) -> Episodic:
    """Return a task on which sweeps settle even if they overlook the terminal states.

    On most tasks they never do, and a time-out does not show why. Here every path comes to a state
    that stays put and pays nothing. On the way it may pass a terminal state that would pay, so the
    sweeps end with wrong values, by which the mistake can be named.

    A check stops at its first time-out, so this must be the first case of its check.
    """
    task = episodes.random_episodic(draws, 4, 2, 2, 1, 9)
    resting = task.terminal.argmax()  # every action has a chance of leading there
    task.P[:, resting] = np.identity(4)[resting]
    task.r[resting] = 0
    return task
