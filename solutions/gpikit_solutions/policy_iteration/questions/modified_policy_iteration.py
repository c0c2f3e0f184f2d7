r"""
Evaluating exactly is wasteful when the policy is about to be replaced. The modified algorithm
applies $T^\pi$ only $m$ times a round. Each application is a **sweep**, as it updates every state
once. With $m = 1$ this is **value iteration**, which maximises over all actions after every sweep.
A larger $m$ maximises less often, and in the limit it is policy iteration. Since $V$ is now an
estimate, a policy that repeats proves nothing. A small **Bellman residual**
$\lVert TV - V \rVert_\infty$ does, where $\lVert x \rVert_\infty$ is the largest $|x(s)|$, because

$$\lVert V - V^* \rVert_\infty \le \frac{\lVert TV - V \rVert_\infty}{1 - \gamma},
\qquad \lVert TV - V \rVert_\infty = \max_s \Big| \max_a Q(s, a) - V(s) \Big|.$$

**The rule.** `V` starts at zero and is carried from round to round. Start from `initial_policy`.
A round has four steps:

1. Make `m` synchronous sweeps under the current policy. In a sweep, every new value is computed
   from the old vector.
2. Append the pair `(policy, V)` to `history`.
3. Improve the policy, by the tie rule above. This leaves `V` as it is.
4. Stop if the Bellman residual of `V` is less than `tol`.

Return `(policy, V, history)`, with the *improved* policy and that same `V`. `m` is at least 1.
There is no cap on rounds (the longest run that is checked has fewer than 1,200), and `tol` is
`1e-8` unless it is given. Raise `ValueError` if `P` is broken anywhere.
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
from gpikit_reference import solvers
from gpikit_reference.margins import require_clear_run
from gpikit_reference.mdps import MDP, random_mdp
from gpikit_solutions import models
from gpikit_solutions.policy_iteration import examples as shared
from gpikit_solutions.policy_iteration.mistakes import (
    CHECK,
    RECORD,
    RETURN,
    START,
    loop_mistakes,
    validation_mistakes,
)
from gpikit_solutions.policy_iteration.questions.check_transitions import check_transitions
from gpikit_solutions.policy_iteration.questions.improve_policy import improve_policy
from gpikit_solutions.policy_iteration.questions.q_from_v import q_from_v

TITLE = "Modified policy iteration"
POINTS = 11
MINUTES = 40
ORDER = 6
USES = ["check_transitions", "evaluate_policy", "q_from_v", "improve_policy"]
TOLERANCE = 1e-6
FUEL = 300  # turns of a loop after which a mistake counts as endless


def modified_policy_iteration(
    P: np.ndarray,
    r: np.ndarray,
    gamma: float,
    initial_policy: np.ndarray,
    m: int,
    tol: float = 1e-8,
) -> tuple[np.ndarray, np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
    """(policy, V, history), with m sweeps and one (policy, V) pair for each round."""
    check_transitions(P)
    states = np.arange(len(r))
    policy = np.array(initial_policy, dtype=int)
    V = np.zeros(len(r))
    history = []
    while True:
        P_pi, r_pi = P[policy, states], r[states, policy]
        for _ in range(m):
            V = r_pi + gamma * P_pi @ V
        history.append((policy, V))
        policy = improve_policy(P, r, gamma, V)
        change = q_from_v(P, r, gamma, V).max(axis=1) - V
        if np.abs(change).max() < tol:
            break
    return policy, V, history


def expected(
    P: np.ndarray, r: np.ndarray, gamma: float, start: np.ndarray, m: int, tol: float = 1e-8
) -> Parts:
    mdp = MDP(P, r, gamma)
    run = solvers.iterate_modified(mdp, start, m, tol)
    require_clear_run(mdp, run, tol)
    return shared.result_of(run)


def whole_run(label: str, mdp: MDP, start: np.ndarray, m: int, tol: float | None = None) -> Example:
    """Return a call. Without `tol`, it leaves that to the student's default."""
    if tol is None:
        return shared.example(shared.from_start(f"{label}, m = {m}", start), mdp, start, m)
    label = shared.from_start(f"{label}, m = {m}, tol = {tol:g}", start)
    return shared.example(label, mdp, start, m, tol)


def brief_run(label: str, mdp: MDP, start: np.ndarray) -> Example:
    return whole_run(label, mdp, start, 6 if mdp.gamma >= 0.9 else 3, 0.02)


def final_answer(label: str, mdp: MDP, start: np.ndarray) -> Example:
    """Return a run with any history accepted, so that a slip in that does not cost every check."""
    return whole_run(label, mdp, start, 8).ignoring("history")


def cases_study(draws: Draws, tier: Tier) -> Iterator[Example]:
    """correctness: the study-planning MDP"""
    label, mdp = shared.study_mdp(draws, tier, 0.5)
    # Many sweeps and a loose tol: even code that forgets V between rounds gets to return.
    yield whole_run(label, mdp, np.array([1, 0, 0]), 8, 0.2)
    yield whole_run(label, mdp, mdp.first_actions(), 2)
    label, mdp = shared.study_mdp(draws, tier, 0.9)
    yield whole_run(label, mdp, mdp.first_actions(), 5 if tier is Tier.HIDDEN else 10)
    if tier is not Tier.HIDDEN:
        # Over 1000 rounds, which no usual cap allows. It is too costly to run twice.
        label, mdp = shared.study_mdp(draws, tier, 0.99)
        yield whole_run(label, mdp, mdp.first_actions(), 1, 1e-4).ignoring("history")


def cases_stopping(draws: Draws) -> Iterator[Example]:
    """correctness: the stopping rule"""
    label, mdp = models.build(draws, ("falling values", 4, 3, 0.6, -9, -1))
    start = models.mixed_policy(draws, mdp)
    for m, tol in ((1, 1e-3), (2, 1e-2), (3, 1e-5), (4, 0.1)):
        yield whole_run(label, mdp, start, m, tol)
    yield whole_run("a stop in the first round", mdp, start, 2, 100.0)
    improved = solvers.iterate_modified(mdp, start, 2, 100.0).policy
    require((improved != start).any(), "the start is already greedy")
    for label, state, rewards in (("last", -1, (1, 9)), ("first", 0, (-9, -1))):
        mdp = models.absorbing(random_mdp(draws, 3, 2, 0.6, *rewards), state)
        yield whole_run(f"an absorbing {label} state", mdp, mdp.first_actions(), 2, 1e-3)


def cases_others(draws: Draws) -> Iterator[Example]:
    """correctness: the optimum at other sizes, discounts and signs"""
    return shared.runs_on_other_mdps(draws, final_answer)


def cases_ties(draws: Draws) -> Iterator[Example]:
    """tie-breaking: tied actions, on repeated calls"""
    return shared.runs_with_ties(draws, brief_run)


def cases_starts(draws: Draws, tier: Tier) -> Iterator[Example]:
    """convergence from every start: each policy of one MDP"""
    return shared.runs_from_every_start(draws, tier, brief_run, gamma=0.6)


def cases_refusals(draws: Draws) -> Iterator[Example]:
    """broken normalisations: only a broken P is refused"""
    return shared.refusals(draws, final_answer)


# Pieces of the model answer, which the edits below replace.
SWEEP, RESIDUAL = "V = r_pi + gamma * P_pi @ V", "np.abs(change).max() < tol"
CHANGE = "q_from_v(P, r, gamma, V).max(axis=1) - V"
ROWS, ZERO = "P_pi, r_pi = P[policy, states], r[states, policy]", "V = np.zeros(len(r))"

MISTAKES = [
    *loop_mistakes("modified", RESIDUAL, (20, 50, 100, 200, 500, 1000)),
    *validation_mistakes("modified", CHECK, {CHECK: "pass"}),
    slip(
        "modified-gamma-fixed",
        "Your results are what comes out when the sweeps use gamma = 0.9 whatever they are given. "
        "Which discount do they use?",
        before(START, "gamma = 0.9"),
    ),
    rule(
        "modified-stops-on-policy",
        "You stop as soon as the policy repeats. After only m sweeps, has V settled too?",
        {RESIDUAL: "np.array_equal(policy, history[-1][0])"},
        {RESIDUAL: f"{RESIDUAL} or np.array_equal(policy, history[-1][0])"},
    ),
    rule(
        "modified-waits-for-policy",
        "You go on after the residual is below tol, until the policy repeats. "
        "What alone ends the loop?",
        {RESIDUAL: f"{RESIDUAL} and np.array_equal(policy, history[-1][0])"},
    ),
    rule(
        "modified-resets-V",
        "Each of your rounds starts its sweeps from zero. What should a round inherit?",
        before(ROWS, ZERO),
        {**before(ROWS, ZERO), "while True:": "for _ in range(100):"},
    ),
    rule(
        "modified-starting-V",
        "Your first sweep does not start from zero. What is V before the first round?",
        {ZERO: "V = np.ones(len(r))"},
        {ZERO: "V = r[states, policy]"},
        {ZERO: "V = evaluate_policy(P, r, gamma, policy)"},
    ),
    slip(
        "modified-sweep-count",
        "Your rounds do not make m sweeps. Count them for m = 2.",
        *({"range(m)": f"range({n})"} for n in ("m + 1", "m - 1", "max(1, m - 1)", "1", "5", "10")),
    ),
    rule(
        "modified-records-sweeps",
        "Your `history` has an entry for every sweep. How many should a round make?",
        {SWEEP: f"{SWEEP}\nhistory += [(policy, V)]", RECORD: "pass"},
    ),
    rule(
        "modified-in-place",
        "Within a sweep, your later states already see the earlier states' new values. "
        "What does synchronous mean?",
        {SWEEP: "V = V.copy()\nfor s in states: V[s] = r_pi[s] + gamma * P_pi[s] @ V"},
    ),
    misunderstanding(
        "modified-solves-exactly",
        "Each of your rounds evaluates the policy exactly. What is m for?",
        {SWEEP: "V = evaluate_policy(P, r, gamma, policy)", "range(m)": "range(1)"},
    ),
    misunderstanding(
        "modified-maximises",
        "Your sweeps take the best action, as value iteration does. "
        "Whose actions should they follow?",
        {SWEEP: "V = q_from_v(P, r, gamma, V).max(axis=1)"},
    ),
    rule(
        "modified-extra-backup",
        "Your improvement step also moves V. Should anything but the m sweeps change it?",
        {"    break": "    break\nV = V + change"},
    ),
    rule(
        "modified-stops-on-change",
        "You stop on how far V moved, or on the current policy's own error. "
        "Which quantity does the rule compare with tol?",
        {CHANGE: "V - (history[-2][1] if history[1:] else 0)"},
        {CHANGE: "V - old", SWEEP: f"old = V\n{SWEEP}"},
        {CHANGE: "r_pi + gamma * P_pi @ V - V"},
    ),
    slip(
        "modified-no-absolute",
        "You stop at once when values are falling. What sign can the residual have?",
        {"np.abs(change).max()": "change.max()"},
        {"np.abs(change).max()": "abs(change.max())"},
    ),
    rule(
        "modified-wrong-norm",
        "You combine the states' residuals in another way than the rule does. Which state decides?",
        *(
            {"np.abs(change).max()": size}
            for size in (
                "np.abs(change).mean()",
                "np.abs(change).sum()",
                "np.abs(change).min()",
                "np.linalg.norm(change)",
                "np.ptp(change)",
                "abs(change[-1])",
            )
        ),
    ),
    slip(
        "modified-tolerance",
        "Your rounds are right, but end as if tol had another value. Is the argument used, "
        "and is its default the one asked for?",
        *({"< tol": f"< 1e-{k}"} for k in (6, 8)),
        *({"= 1e-8": f"= 1e-{k}"} for k in (4, 5, 6, 9, 10)),
    ),
    slip(
        "modified-returns-old-policy",
        "You return the policy that was last evaluated. Which one is asked for?",
        {RETURN: "return history[-1][0], V, history"},
    ),
    rule(
        "modified-returns-other-V",
        "The V that you return has had more work than the last round gave it. "
        "Which V is asked for?",
        {RETURN: "return policy, V + change, history"},
        {RETURN: "return policy, evaluate_policy(P, r, gamma, policy), history"},
    ),
]

STYLES = {
    "pure Python with lists": """
        def modified_policy_iteration(P, r, gamma, initial_policy, m, tol=1e-8):
            check_transitions(P)
            policy, V, history = list(initial_policy), [0] * len(r), []
            while True:
                for _ in range(m):
                    V = [row[a] for row, a in zip(q_from_v(P, r, gamma, V), policy)]
                history.append((policy, V))
                policy = improve_policy(P, r, gamma, V)
                if all(abs(max(q) - v) < tol for q, v in zip(q_from_v(P, r, gamma, V), V)):
                    return policy, V, history
    """,
    "float policies": {
        "P[policy, states], r[states, policy]": (
            "P[np.intp(policy), states], r[states, np.intp(policy)]"
        )
    },
    "prints and extra parameters": {
        "tol: float = 1e-8,": "tol: float = 1e-8, verbose=True, max_rounds=100_000,",
        "while True:": "for k in range(max_rounds):",
        "history.append((policy, V))": "history.append((policy, V))\nif verbose: print(k, V)",
    },
    "copies and updates in place": {
        "V = r_pi + gamma * P_pi @ V": "V[:] = r_pi + gamma * P_pi @ V",
        "history.append((policy, V))": "history.append((policy.copy(), V.copy()))",
        "policy = improve_policy(P, r, gamma, V)": "policy[:] = improve_policy(P, r, gamma, V)",
    },
}
