r"""
Your gambler has the goal `my_goal`, and a coin that shows heads with chance `my_heads`. With a
capital of `my_capital`, set `chance_to_win` to $V^*$, and `best_stakes` to the list of all stakes
that are within `1e-5` of the best, from the smallest up. The terminal states are the capitals 0 and
`my_goal`. Is the boldest stake among the best?
"""

from typing import Any

import numpy as np

from gpikit_reference import episodes

TITLE = "Your own gambler"
POINTS = 5
MINUTES = 10
ORDER = 9

SOLUTION = """
coin_P, coin_r, allowed = map(np.asarray, gambler(my_goal, my_heads))
is_over = np.isin(np.arange(my_goal + 1), [0, my_goal])
chances = np.asarray(optimal_values(coin_P, coin_r, allowed > 0, is_over))
chance_to_win = chances[my_capital]
best_stakes = np.flatnonzero(best_actions(coin_P, coin_r, allowed > 0, chances, 1e-5)[my_capital])
"""


def answers(problem: dict[str, Any]) -> dict[str, Any]:
    task, capital = episodes.gambler(problem["goal"], problem["heads"]), problem["capital"]
    V = episodes.optimum(task)
    is_best = episodes.shortfalls(task, V)[capital] < 1e-5
    return {"chance_to_win": V[capital], "best_stakes": np.flatnonzero(is_best)}
