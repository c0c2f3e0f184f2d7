r"""
Value iteration backs up all states at once. Such a sweep is **synchronous**: every new value is
computed from the old vector. Its **change** is $\max_s |V_{\text{new}}(s) - V(s)|$.

**The rule.** Start from $V = 0$. Sweep until a sweep's change is less than `tol`, which is `1e-7`
unless it is given. Return `(policy, V, sweeps)`: the policy that is greedy for the lookahead from
the final `V`, that `V`, and the number of sweeps, the last one included. There is no cap on sweeps:
the longest run that is checked, here or in the next function, has fewer than 2,500.
"""

from collections.abc import Iterator

import numpy as np

from gpikit.questions import (
    Draws,
    Example,
    Parts,
    QuizItem,
    Tier,
    before,
    misunderstanding,
    printed,
    require,
    rule,
    slip,
)
from gpikit_reference import generalized
from gpikit_reference.mdps import MDP
from gpikit_solutions import quiz_numbers as quiz
from gpikit_solutions.gpi import examples as shared
from gpikit_solutions.gpi.mistakes import sweep_mistakes
from gpikit_solutions.gpi.questions.greedy_policy import greedy_policy

TITLE = "Value iteration"
POINTS = 7
MINUTES = 20
ORDER = 5
USES = ["greedy_policy", "asynchronous_value_iteration"]
TOLERANCE = 1e-6
FUEL = 1500  # turns of a loop after which a mistake counts as endless


def value_iteration(
    P: np.ndarray, r: np.ndarray, gamma: float, tol: float = 1e-7
) -> tuple[np.ndarray, np.ndarray, int]:
    """(policy, V, sweeps)."""
    V, sweeps = np.zeros(len(r)), 0
    while True:
        new = (r + gamma * (P @ V).T).max(axis=1)
        change = np.abs(new - V).max()
        V, sweeps = new, sweeps + 1
        if change < tol:
            break
    return greedy_policy(r + gamma * (P @ V).T), V, sweeps


def expected(P: np.ndarray, r: np.ndarray, gamma: float, tol: float = 1e-7) -> Parts:
    mdp = MDP(P, r, gamma)
    trace = generalized.iterate_values(mdp, tol)
    return shared.result_of(mdp, trace, tol, sweeps=len(trace.changes))


def whole_run(label: str, mdp: MDP, tol: float | None) -> Example:
    """Return a call. Without `tol`, it leaves that to the student's default."""
    if tol is None:
        return Example(*mdp, label=label)
    return Example(*mdp, tol, label=f"{label}, tol = {tol:g}")


def uncounted(label: str, mdp: MDP, tol: float | None) -> Example:
    """Return a run with any count accepted, so that a slip in that does not cost every check."""
    return whole_run(label, mdp, tol).ignoring("sweeps")


def cases_two_states(draws: Draws, tier: Tier) -> Iterator[Example]:
    """correctness: the two-state MDP"""
    for tol in (0.3, 1e-7):
        yield whole_run(*shared.two_state_mdp(draws, tier), tol)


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

MISTAKES = [
    *sweep_mistakes(
        "value",
        "V, sweeps = np.zeros(len(r)), 0",
        {
            OPTIMAL: "new = V.copy()\n"
            "for s in range(len(r)): new[s] = (r[s] + gamma * P[:, s] @ new).max()"
        },
        "), V, sweeps",
    ),
    misunderstanding(
        "value-averages",
        "Your sweeps average over actions. Which action should a backup use?",
        {".max(axis=1)": ".mean(axis=1)"},
    ),
    slip(
        "value-floor",
        "Where every Q is negative your values stay too high. What does your best-so-far start at?",
        *({".max(axis=1)": f".max(axis=1, initial={floor})"} for floor in (0, -1)),
    ),
    rule(
        "value-capped",
        "Your run is cut off after a fixed number of sweeps. What should end the loop?",
        *(
            {"change < tol": f"change < tol or sweeps == {cap}"}
            for cap in (50, 100, 200, 500, 1000)
        ),
    ),
    slip(
        "value-transposed",
        "Your sweeps use P with its last two axes swapped. Which is the next state?",
        {OPTIMAL: OPTIMAL.replace("P @ V", "V @ P")},
        before("V, sweeps = np.zeros(len(r)), 0", "P = P.transpose(0, 2, 1)"),
        common=True,
    ),
    slip(
        "value-stale",
        "You return the values from before the last sweep. Is V updated before the loop ends?",
        {"V, sweeps = new,": "V, sweeps = V if change < tol else new,"},
    ),
    slip(
        "value-stale-policy",
        "Your policy is greedy for the values before the last sweep. For which is it asked?",
        {"V, sweeps = new,": "old, V, sweeps = V, new,", "(P @ V).T), V": "(P @ old).T), V"},
    ),
    misunderstanding(
        "value-policy-from-rewards",
        "Your values are right, but your policy takes the best immediate reward. What is V for?",
        {"greedy_policy(r + gamma * (P @ V).T)": "greedy_policy(r)"},
        common=True,
    ),
]

STYLES = {
    "pure Python with lists": """
        def value_iteration(P, r, gamma, tol=1e-7):
            def look(V):
                return [
                    [r[s][a] + gamma * sum(p * v for p, v in zip(P[a][s], V)) for a in actions]
                    for s in range(len(V))
                ]

            actions, Vs = range(len(P)), [[0] * len(r)]
            while len(Vs) < 2 or max(abs(x - y) for x, y in zip(*Vs[-2:])) >= tol:
                Vs.append([max(row) for row in look(Vs[-1])])
            return [greedy_policy(look(Vs[-1])), Vs[-1], len(Vs) - 1]
    """,
    "value iteration as asynchronous backups": {
        "new = (r + gamma * (P @ V).T).max(axis=1)": "backup = asynchronous_value_iteration\n"
        "new = np.array([backup(P, r, gamma, V, [s])[s] for s in range(len(V))])"
    },
}


def quiz_sweeps(draws: Draws) -> QuizItem:
    """When value iteration stops"""
    mdp = quiz.stay_or_move(quiz.different(draws, range(-8, 40, 4), 2, 2), gamma=0.5)
    sweeps = [np.zeros(2)]
    for _ in range(3):
        sweeps.append((mdp.r + mdp.gamma * (mdp.P @ sweeps[-1]).T).max(axis=1))
    changes = np.abs(np.diff(sweeps, axis=0)).max(axis=1)
    tol = float(np.floor(changes[2]) + 1)
    require(tol < changes[1], "the third sweep is not clearly the first that is small enough")
    s = draws.integer(0, 1)
    rows = quiz.by_state(["reward, stay", "reward, move"], mdp.r)
    found = "; ".join(f"({quiz.listed(V)})" for V in sweeps[1:])
    return QuizItem(
        text=f"In each state you can stay, or move to the other for certain.{rows}"
        "A sweep backs up both states from the values of the sweep before. Value iteration returns "
        "the values of the first sweep that changes none by as much as tol. "
        f"Run it from V = 0, with {quiz.GAMMA} = 0.5 and "
        f"tol = {printed(tol)}. Which value does it return for {quiz.STATES[s]}?",
        arguments=(*mdp, tol),
        ask=lambda function, *arguments: function(*arguments)[1][s],
        working=f"The sweeps give {found}, with changes of {quiz.listed(changes)}.",
        mistakes=["value-stale", "value-in-place", "value-averages", "value-discounts-reward"],
        minutes=4,
        spare=True,
    )
