r"""
Each of your lots has room for 20 cars, and a rental earns 10. The first has the means
`my_requests[0]` and `my_returns[0]`, and the second the other two. Up to 5 cars can be moved, at 2
each, and the discount is 0.9.

Run policy iteration from the policy that moves no cars. A policy is a 21 by 21 table of moves $k$,
and the supplied `rental_values(first, second, moves, cost, gamma)` evaluates one exactly. No two
moves tie. Set `policies_met` to the number of different policies that you evaluate, the first
included. Set `rental_moves` to the last of them, and `rental_V` to its values, within `0.01`.

To test your loop: with requests of 3 and 4 and returns of 3 and 2, it meets 5 policies, and ends
with a value of 421.41 for no cars, and of 636.99 for two full lots.
"""

from typing import Any

from gpikit.questions import (
    Answer,
    Shape,
)
from gpikit_reference import rentals

TITLE = "Run your own car rental"
POINTS = 8
MINUTES = 20
ORDER = 10
TOLERANCE = 0.01

SOLUTION = """
lots = [lot(20, my_requests[i], my_returns[i], 10) for i in (0, 1)]
rental_moves, policies_met = np.zeros((21, 21), dtype=int), 1
while True:
    rental_V = rental_values(*lots, rental_moves, 2, 0.9)
    improved = np.argmax(rental_q(*lots, rental_V, 5, 2, 0.9), axis=2) - 5
    if np.array_equal(improved, rental_moves):
        break
    rental_moves, policies_met = improved, policies_met + 1
"""


def answers(problem: dict[str, Any]) -> dict[str, Any]:
    met, V = rentals.policies(rentals.of_the_usual_size(problem["requests"], problem["returns"]))
    return {
        "policies_met": len(met),
        "rental_moves": Answer(met[-1], form=Shape((21, 21))),
        "rental_V": Answer(V, form=Shape((21, 21))),
    }
