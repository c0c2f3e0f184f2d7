"""A variant as a blackboard problem, and its solution round by round."""

import numpy as np

from gpikit_reference import solvers
from gpikit_solutions.story import Study, lookahead_table, named


def blackboard_sheets(problem: Study) -> dict[str, str]:
    """Return the problem and its solution, in Markdown."""
    mdp = problem.mdp
    run = solvers.optimum(mdp)
    tasks = f"""{problem.story}

1. Start from the policy that always picks {problem.actions[0]}. Write down the equations for
   its values, and solve them.
2. Compute *Q*(*s*, *a*) for every state and action, and improve the policy.
3. Repeat until the policy does not change. Give the optimal policy and its values.
4. Where does the optimal policy pass over the larger immediate reward, and why?
"""
    parts = [problem.story]
    for number, (policy, V) in enumerate(run.history, start=1):
        parts += [f"## Round {number}: {named(problem, policy)}", *_equations(problem, policy)]
        parts.append(lookahead_table(problem, V))
    patient = np.flatnonzero(mdp.r[np.arange(mdp.S), run.policy] < mdp.r.max(axis=1))
    gaps = ", ".join(f"{gap:.4f}" for gap in solvers.action_gaps(mdp, run.V))
    parts += [
        "## Conclusion",
        f"The last policy is greedy for its own values, so it is optimal. Action gaps: {gaps}.",
    ]
    for s in patient:
        best, tempting = run.policy[s], mdp.r[s].argmax()
        gain = mdp.gamma * (mdp.P[best, s] - mdp.P[tempting, s]) @ run.V
        parts.append(
            f"At {problem.states[s]}, {problem.actions[best]} gives up "
            f"{mdp.r[s, tempting] - mdp.r[s, best]:g} now against {problem.actions[tempting]}, "
            f"and gains {gain:.4f} in discounted future value."
        )
    return {"problem": tasks, "solution": "\n\n".join(parts)}


def _equations(problem: Study, policy: np.ndarray) -> list[str]:
    mdp = problem.mdp
    # Unicode subscripts keep a sheet quick to make; there are at most ten states.
    names = [f"*V*{'₀₁₂₃₄₅₆₇₈₉'[s]}" for s in range(mdp.S)]
    lines = []
    for s, a in enumerate(policy):
        terms = " + ".join(f"{p:.4g} {v}" for p, v in zip(mdp.P[a, s], names, strict=True) if p)
        lines.append(f"- {problem.states[s]}: {names[s]} = {mdp.r[s, a]:g} + {mdp.gamma} ({terms})")
    return ["\n".join(lines)]
