r"""
Your grid is `gridworld(my_rows, my_columns, my_exits)`, and every action is legal in it. Set
`walk_values` to the values of the uniform policy, and `direct_values` to $V^*$. Each is a vector
with an entry for every cell. How many times longer is a walk without a plan?
"""

from typing import Any

from gpikit_reference import episodes

TITLE = "Lost in your own grid"
POINTS = 5
MINUTES = 10
ORDER = 8
TELLING = True

SOLUTION = """
grid_P, grid_r, is_exit = gridworld(my_rows, my_columns, my_exits)
walk_values = episodic_values(grid_P, grid_r, is_exit, np.full(grid_r.shape, 0.25))
direct_values = optimal_values(grid_P, grid_r, np.ones(grid_r.shape, dtype=bool), is_exit)
"""


def answers(problem: dict[str, Any]) -> dict[str, Any]:
    grid = episodes.gridworld(problem["rows"], problem["columns"], problem["exits"])
    walk = episodes.values(grid, grid.uniform_policy)
    return {"walk_values": walk, "direct_values": episodes.optimum(grid)}
