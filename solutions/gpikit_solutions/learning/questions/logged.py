r"""
`my_walks` holds eight episodes of the random walk, and `Playback(5, my_walks)` plays them in order.
It has one action, so the policy is `np.ones((5, 1))`. With $\gamma = 1$, set `mc_values` to what
Monte Carlo makes of the eight episodes. Set `td_values` to what TD(0) makes of them in one pass,
with $\alpha = 0.25$.
"""

from typing import Any

import numpy as np

TITLE = "Two methods, the same walks"
POINTS = 4
MINUTES = 5
ORDER = 8
TELLING = True
USES = ["returns", "mc_prediction", "td_prediction"]

SOLUTION = """
one_action = np.ones((5, 1))
mc_values = mc_prediction(Playback(5, my_walks), one_action, 8, 1.0, rng)
td_values = td_prediction(Playback(5, my_walks), one_action, 8, 0.25, 1.0, rng)
"""


def answers(problem: dict[str, Any]) -> dict[str, Any]:
    # Only the last step pays, so each visit of an episode has the same return.
    prizes: list[list[float]] = [[] for _ in range(5)]
    V = np.zeros(5)
    for first, *steps in problem["walks"]:
        states = [first] + [state for _, state in steps[:-1]]
        prize, _ = steps[-1]
        for state in set(states):
            prizes[state].append(prize)
        for state, following in zip(states, [*states[1:], None], strict=True):
            V[state] = 0.75 * V[state] + 0.25 * (prize if following is None else V[following])
    return {"mc_values": [float(np.mean(each)) for each in prizes], "td_values": V}
