r"""
One number spans the family: how many sweeps of evaluation come before each improvement.

**The rule.** Start from $V = 0$ and the policy that takes action 0 everywhere. `V` is carried from
round to round. A round has three steps:

1. Make up to `sweeps` (at least 1) synchronous sweeps $V(s) \leftarrow Q(s, \pi(s))$. End them
   early once a sweep's change is less than `tol`, which is `1e-7` unless it is given.
2. Make the policy greedy for the lookahead from `V`.
3. Stop if the policy did not change *and* the last sweep's change was less than `tol`.

Return `(policy, V, total_sweeps, action_changes)`. The first count is of all sweeps made. The
second grows by one for each state whose action changes, in each round.

In the two-state MDP with one sweep a round, `V` goes $(1, 0)$, $(3, 2)$, $(4, 3)$, $(4.5, 3.5)$,
$(4.75, 3.75)$. With `sweeps` of 1, 3 and 100, the runs take 27, 28 and 50 sweeps, each with 2
changes of action.
"""

from collections.abc import Iterator

import numpy as np

from gpikit.questions import (
    Draws,
    Example,
    Parts,
    Tier,
    before,
    misunderstanding,
    require,
    rule,
    slip,
)
from gpikit_reference import generalized, solvers
from gpikit_reference.mdps import MDP, random_mdp
from gpikit_solutions.gpi import examples as shared
from gpikit_solutions.gpi.mistakes import sweep_mistakes
from gpikit_solutions.gpi.questions.greedy_policy import greedy_policy

TITLE = "Any grain"
POINTS = 10
MINUTES = 35
ORDER = 6
USES = ["greedy_policy"]
TOLERANCE = 1e-6
FUEL = 1500  # turns of a loop after which a mistake counts as endless


def generalized_policy_iteration(
    P: np.ndarray, r: np.ndarray, gamma: float, sweeps: int, tol: float = 1e-7
) -> tuple[np.ndarray, np.ndarray, int, int]:
    """(policy, V, total_sweeps, action_changes)."""
    states = np.arange(len(r))
    policy, V = np.zeros(len(r), dtype=int), np.zeros(len(r))
    total_sweeps = action_changes = 0
    while True:
        for _ in range(sweeps):
            new = r[states, policy] + gamma * P[policy, states] @ V
            change = np.abs(new - V).max()
            V = new
            total_sweeps += 1
            if change < tol:
                break
        improved = np.asarray(greedy_policy(r + gamma * (P @ V).T), dtype=int)
        switched = np.count_nonzero(improved != policy)
        action_changes += int(switched)
        policy = improved
        if switched == 0 and change < tol:
            return policy, V, total_sweeps, action_changes


def expected(P: np.ndarray, r: np.ndarray, gamma: float, sweeps: int, tol: float = 1e-7) -> Parts:
    mdp = MDP(P, r, gamma)
    trace = generalized.interleave(mdp, sweeps, tol)
    counts = {"total_sweeps": len(trace.changes), "action_changes": trace.action_changes}
    return shared.result_of(mdp, trace, tol, **counts)


def whole_run(label: str, mdp: MDP, tol: float | None, sweeps: int = 3) -> Example:
    """Return a call. Without `tol`, it leaves that to the student's default."""
    if tol is None:
        return Example(*mdp, sweeps, label=f"{label}, sweeps = {sweeps}")
    return Example(*mdp, sweeps, tol, label=f"{label}, sweeps = {sweeps}, tol = {tol:g}")


def uncounted(label: str, mdp: MDP, tol: float | None) -> Example:
    """Return a run with any counts accepted, so that a slip in those does not cost every check."""
    return whole_run(label, mdp, tol).ignoring("total_sweeps", "action_changes")


def cases_two_states(draws: Draws, tier: Tier) -> Iterator[Example]:
    """correctness: the two-state MDP"""
    for tol in (1.5, 0.75, 0.3):
        yield whole_run(*shared.two_state_mdp(draws, tier), tol, sweeps=1)
    for sweeps in (1, 3, 100):
        yield whole_run(*shared.two_state_mdp(draws, tier), 1e-7, sweeps)


def cases_grains(draws: Draws) -> Iterator[Example]:
    """correctness: from one sweep a round to many"""
    mdp = random_mdp(draws, 6, 3, 0.8, -2, 2)
    require(len(solvers.optimum(mdp).history) >= 3, "the start is too near the optimum")
    trace = generalized.interleave(mdp, 1, 1e-3)
    require(trace.action_changes > np.count_nonzero(trace.policies[-1]), "no action turns back")
    for sweeps in (1, 2, 5, 1000):
        yield whole_run("a larger MDP", mdp, 1e-3, sweeps)


def cases_others(draws: Draws, tier: Tier) -> Iterator[Example]:
    """correctness: the optimum at other sizes, discounts and signs"""
    return shared.runs_to_the_optimum(draws, tier, uncounted)


def cases_stopping(draws: Draws) -> Iterator[Example]:
    """correctness: the stopping rule and the counts"""
    return shared.runs_that_stop(draws, whole_run)


def cases_ties(draws: Draws) -> Iterator[Example]:
    """tie-breaking: tied actions"""
    return shared.runs_with_ties(draws, uncounted)


# Pieces of the model answer, which the edits below replace.
OPTIMAL = "new = (r + gamma * (P @ V).T).max(axis=1)"
STOP, FOLLOW = (
    "switched == 0 and change < tol",
    "new = r[states, policy] + gamma * P[policy, states] @ V",
)

MISTAKES = [
    *sweep_mistakes(
        "gpi",
        "states = np.arange(len(r))",
        {
            FOLLOW: "new = V.copy()\n"
            "for s in states: new[s] = r[s, policy[s]] + gamma * P[policy[s], s] @ new"
        },
        "V, total_sweeps,",
    ),
    rule(
        "gpi-stops-on-policy",
        "You stop as soon as the policy holds. After so few sweeps, has V settled too?",
        {STOP: "switched == 0"},
    ),
    rule(
        "gpi-stops-on-values",
        "You stop as soon as V has settled. Settled for which policy?",
        {STOP: "change < tol"},
    ),
    rule(
        "gpi-no-early-end",
        "Your rounds always make all of their sweeps. When may a round end early?",
        {"    break": "    pass"},
    ),
    rule(
        "gpi-counts-rounds",
        "You count the rounds in which the policy changed. What is one change of action?",
        {"int(switched)": "int(switched > 0)"},
    ),
    rule(
        "gpi-counts-net-changes",
        "You count the states that end on another action than they began. "
        "Can a state change twice?",
        {"total_sweeps, action_changes": "total_sweeps, np.count_nonzero(policy)"},
    ),
    rule(
        "gpi-change-of-round",
        "You stop on how far V moved in a whole round. Whose change does the rule look at?",
        {
            **before("for _ in range(sweeps):", "old = V"),
            STOP: "switched == 0 and abs(V - old).max() < tol",
        },
    ),
    misunderstanding(
        "gpi-maximises",
        "Your sweeps take the best action. Whose actions should they follow?",
        {FOLLOW: OPTIMAL},
    ),
    slip(
        "gpi-sweep-count",
        "Your rounds do not make up to `sweeps` sweeps. Count them for 3.",
        {"range(sweeps)": "range(sweeps + 1)"},
        {"range(sweeps)": "range(1)"},
    ),
    slip(
        "gpi-order",
        "Your two counts are right, but swapped. In which order are they asked for?",
        {"total_sweeps, action_changes": "action_changes, total_sweeps"},
    ),
]

STYLES = {
    "float policies and counts": {"action_changes = 0": "action_changes = 0.0"},
    "prints and extra parameters": {
        "tol: float = 1e-7": "tol: float = 1e-7, verbose=True",
        "policy = improved": "policy = improved\nif verbose: print(policy, V)",
    },
}
