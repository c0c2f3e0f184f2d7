"""
Someone typed in `my_faulty_P`, saw that each action's entries add up to the number of states, and
declared it sound. Set `bad_rows` to the pairs `[a, s]` whose row is not a distribution, sorted by
`a` and then by `s`. Set `bad_sums` to what those rows sum to, in the same order.
"""

from typing import Any

import numpy as np

from gpikit.questions import Answer, Shape
from gpikit_solutions.story import Numbers

TITLE = "Find the fault"
POINTS = 3
MINUTES = 15
ORDER = 14


SOLUTION = """
row_sums = my_faulty_P.sum(axis=2)
bad_rows = np.argwhere(np.abs(row_sums - 1) > 1e-6)
bad_sums = [row_sums[a, s] for a, s in bad_rows]
"""


def answers(problem: Numbers) -> dict[str, Any]:
    sums = problem["faulty_P"].sum(axis=2)
    is_bad = abs(sums - 1) > 1e-6
    return {"bad_rows": Answer(np.argwhere(is_bad), form=Shape((-1, 2))), "bad_sums": sums[is_bad]}
