"""
So far the model was given. Now you build one. `my_grid` is your own map of 5 by 5 cells, as five
strings from the top row down. `G` is the goal, `X` is a pit, and `.` is free.

- The cell in row $i$ and column $j$, both counted from 0, is state $5i + j$.
- The actions are up (0), right (1), down (2) and left (3).
- From a free cell you move one cell as you meant to with chance `1 - slip`. With chance `slip / 2`
  each, you move at a right angle to that. A move that would leave the grid leaves you where you
  are.
- In the goal or in a pit you stay for ever, whatever you do.
- Every action earns 1 in the goal, $-1$ in a pit, and 0 in a free cell. The discount is 0.9.

In calm weather `slip` is 0.02, and in the wind 0.4. Set `windy_P` to the transitions in the wind,
of shape `(4, 25, 25)`. Set `calm_policy` and `windy_policy` to the two optimal policies, and
`windy_values` to $V^*$ in the wind. No free cell has a tie. In the goal and the pits all actions
tie, so the tie rule gives 0. Before you look at the picture, guess which arrows the wind will turn:
it shows them in orange.
"""

from gpikit.questions import Answer
from gpikit_reference import grids
from gpikit_solutions.story import Numbers, with_public_shapes

TITLE = "A windy gridworld"
POINTS = 9
MINUTES = 40
ORDER = 16


SOLUTION = """
def grid_model(slip):
    ways = [(-1, 0), (0, 1), (1, 0), (0, -1)]
    grid_P, grid_r = np.zeros((4, 25, 25)), np.zeros((25, 4))
    for s, sign in enumerate("".join(my_grid)):
        grid_r[s] = {"G": 1, "X": -1, ".": 0}[sign]
        for a in range(4):
            for way, chance in ((a, 1 - slip), (a - 1, slip / 2), (a - 3, slip / 2)):
                row, column = s // 5 + ways[way][0], s % 5 + ways[way][1]
                moves = sign == "." and 0 <= row < 5 and 0 <= column < 5
                grid_P[a, s, 5 * row + column if moves else s] += chance
    return grid_P, grid_r


always_up = np.zeros(25, dtype=int)
windy_P, grid_r = grid_model(0.4)
calm_policy = policy_iteration(*grid_model(0.02), 0.9, always_up)[0]
windy_policy, windy_values, _ = policy_iteration(windy_P, grid_r, 0.9, always_up)
"""


def answers(problem: Numbers) -> dict[str, Answer]:
    grid = tuple(problem["grid"])
    calm, windy = grids.solved(grid, grids.CALM), grids.solved(grid, grids.WINDY)
    values = {
        "windy_P": grids.grid_mdp(grid, grids.WINDY).P,
        "calm_policy": calm.policy,
        "windy_policy": windy.policy,
        "windy_values": windy.V,
    }
    return with_public_shapes(values)
