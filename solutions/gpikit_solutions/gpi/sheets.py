"""A variant as a blackboard problem, and its solution round by round."""

import numpy as np

from gpikit_reference import solvers
from gpikit_solutions.story import Study, lookahead_table, named

ROUNDS, SWEEPS = 3, 2


def blackboard_sheets(problem: Study) -> dict[str, str]:
    """Return the problem and its solution, in Markdown."""
    mdp = problem.mdp
    tasks = f"""{problem.story}

1. Start from *V* = 0 and the policy that always picks {problem.actions[0]}.
   Make {ROUNDS} rounds, each of {SWEEPS} synchronous evaluation sweeps and then one greedy step.
2. Evaluate the last policy exactly. Is it optimal? How far are your last values from its own?
"""
    parts, policy, V = [problem.story], mdp.first_actions(), np.zeros(mdp.S)
    for number in range(1, ROUNDS + 1):
        parts.append(f"## Round {number}: {named(problem, policy)}")
        for count in range(1, SWEEPS + 1):
            V = solvers.sweep(mdp, policy, V)
            parts.append(f"Sweep {count} gives V = ({', '.join(f'{v:.4f}' for v in V)}).")
        parts.append(lookahead_table(problem, V))
        policy = solvers.greedy(mdp, V)
    exact, best = solvers.values(mdp, policy), solvers.optimum(mdp).policy
    verdict = "It is greedy for its own values, so it is optimal."
    if (policy != best).any():
        verdict = f"It is not greedy for its own values. The optimum is {named(problem, best)}."
    parts += [f"## Exact evaluation of {named(problem, policy)}", lookahead_table(problem, exact)]
    parts.append(f"{verdict} The swept values are still off by up to {abs(exact - V).max():.4f}.")
    return {"problem": tasks, "solution": "\n\n".join(parts)}
