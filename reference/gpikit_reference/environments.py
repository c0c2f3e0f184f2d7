"""A Gymnasium environment's table of moves as the arrays that the assignments use."""

from typing import Any

import numpy as np


def model_of(environment: Any) -> dict[str, Any]:
    """Return `P`, `r` and the names of the `states` of a tabular environment, such as Taxi.

    Nothing follows a step that is `terminated`, though the table lists moves from where it lands.
    So such a step leads to one more state, the last, which is never left and pays nothing.
    """
    moves = environment.unwrapped.P
    S, A = len(moves), len(moves[0])
    end = S
    P, r = np.zeros((A, S + 1, S + 1)), np.zeros((S + 1, A))
    P[:, end, end] = 1
    for s in range(S):
        for a in range(A):
            for chance, s_next, reward, terminated in moves[s][a]:
                P[a, s, end if terminated else s_next] += chance
                r[s, a] += chance * reward
    return {"P": P, "r": r, "states": [*map(str, range(S)), "End"]}
