"""A variant told as a study-planning story, for notebooks and for printed sheets."""

from collections.abc import Iterable, Sequence

import numpy as np

from gpikit_reference import solvers
from gpikit_reference.draws import Draws
from gpikit_reference.mdps import MDP

from .spec import Problem

STAGES = (
    *("Review", "Reading", "Examples", "Drills", "Practice"),
    *("Proofs", "Projects", "Mocks", "Teaching", "Mastery"),
)
ACTIVITIES = ("Consolidate", "Challenge", "Discuss", "Quiz", "Rest")


def problem_of(mdp: MDP, draws: Draws) -> Problem:
    # Three states keep the course's own names: Review, Practice, Mastery.
    stages = [STAGES[i * (len(STAGES) - 1) // (mdp.S - 1)] for i in range(mdp.S)]
    return {
        "states": stages,
        "actions": list(ACTIVITIES[: mdp.A]),
        "P": mdp.P.tolist(),
        "r": mdp.r.tolist(),
        "gamma": mdp.gamma,
        "seed": draws.integer(100_000, 999_999),
    }


def mdp_of(problem: Problem) -> MDP:
    return MDP(np.array(problem["P"]), np.array(problem["r"]), problem["gamma"])


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def story(problem: Problem) -> str:
    mdp, states, actions = mdp_of(problem), problem["states"], problem["actions"]
    rows = [
        [states[s], f"{actions[a]} ({a})", f"{mdp.r[s, a]:g}", *(f"{p:.2f}" for p in mdp.P[a, s])]
        for s, a in np.ndindex(mdp.r.shape)
    ]
    return (
        f"Each week a student is at one of {mdp.S} stages and picks one of {mdp.A} ways to study. "
        "The choice earns a reward, and sets the chances of next week's stage. "
        f"The discount is $\\gamma = {mdp.gamma}$.\n\n"
        + table(["Stage", "Action", "Reward", *(f"to {state}" for state in states)], rows)
    )


def lookahead_table(problem: Problem, V: np.ndarray) -> str:
    mdp, actions = mdp_of(problem), problem["actions"]
    Q, best = solvers.action_values(mdp, V), solvers.greedy(mdp, V)
    rows = [
        [state, f"{V[s]:.4f}", *(f"{q:.4f}" for q in Q[s]), actions[best[s]]]
        for s, state in enumerate(problem["states"])
    ]
    return table(["Stage", "V", *(f"Q({action})" for action in actions), "Greedy"], rows)


def named(problem: Problem, policy: np.ndarray) -> str:
    return ", ".join(problem["actions"][a] for a in policy)
