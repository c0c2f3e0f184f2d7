r"""
Now alternate the two steps. Why must that end? Let $\pi'$ be the improved policy. Values never
fall, so one of two things happens.

- $V^{\pi'} > V^\pi$ in some state. Then $\pi$ can never come back, and as there are only $A^S$
  policies, this happens only finitely often.
- $V^{\pi'} = V^\pi$. Then $\pi'$ differs from $\pi$ at most in how it breaks ties, and an
  arbitrary choice among tied actions could go on changing for ever. The tie rule cannot: it gives
  the same policy for the same values, so the next round finds $\pi'$ again, and stops.

The last policy is greedy for its own values, which says that $V^\pi = T V^\pi$ for the optimality
operator $(TV)(s) = \max_a Q(s, a)$. That operator's only fixed point is $V^*$.

**The rule.** Start from `initial_policy`. A round has three steps:

1. Evaluate the policy.
2. Append the pair `(policy, V)` to `history`.
3. Improve the policy, by the tie rule above. Stop if it did not change.

Return `(policy, V, history)`: the last policy, its values, and a list with one pair for each round,
the last round included. There is no cap on rounds: the longest run that is checked has 102. Raise
`ValueError` if `P` is broken anywhere. No check has a tie that depends on how accurate your `V` is.
"""

from collections.abc import Callable, Iterator
from typing import Any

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
from gpikit_reference import solvers
from gpikit_reference.margins import require_clear_run
from gpikit_reference.mdps import MDP, chain
from gpikit_solutions import quiz_numbers as quiz
from gpikit_solutions.policy_iteration import examples as shared
from gpikit_solutions.policy_iteration.mistakes import (
    RETURN,
    START,
    loop_mistakes,
    validation_mistakes,
)
from gpikit_solutions.policy_iteration.questions.evaluate_policy import evaluate_policy
from gpikit_solutions.policy_iteration.questions.improve_policy import improve_policy

TITLE = "Policy iteration"
POINTS = 10
MINUTES = 30
ORDER = 5
USES = ["check_transitions", "evaluate_policy", "q_from_v", "improve_policy"]
TOLERANCE = 1e-6
FUEL = 300  # turns of a loop after which a mistake counts as endless


def policy_iteration(
    P: np.ndarray, r: np.ndarray, gamma: float, initial_policy: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
    """(policy, V, history), with one (policy, V) pair for each round."""
    policy = np.array(initial_policy, dtype=int)
    history = []
    while True:
        V = evaluate_policy(P, r, gamma, policy)
        history.append((policy, V))
        improved = improve_policy(P, r, gamma, V)
        if np.array_equal(improved, policy):
            break
        policy = improved
    return policy, V, history


def expected(P: np.ndarray, r: np.ndarray, gamma: float, initial_policy: np.ndarray) -> Parts:
    mdp = MDP(P, r, gamma)
    run = solvers.iterate(mdp, initial_policy)
    require_clear_run(mdp, run)
    return shared.result_of(run)


def whole_run(label: str, mdp: MDP, start: np.ndarray) -> Example:
    return shared.example(shared.from_start(label, start), mdp, start)


def final_answer(label: str, mdp: MDP, start: np.ndarray) -> Example:
    """Return a run with any history accepted, so that a slip in that does not cost every check."""
    return whole_run(label, mdp, start).ignoring("history")


def cases_study(draws: Draws, tier: Tier) -> Iterator[Example]:
    """correctness: the study-planning MDP"""
    for gamma in (0.5, 0.9, 0.99):
        label, mdp = shared.study_mdp(draws, tier, gamma)
        yield whole_run(label, mdp, mdp.first_actions())


def cases_others(draws: Draws) -> Iterator[Example]:
    """correctness: the optimum at other sizes, discounts and signs"""
    return shared.runs_on_other_mdps(draws, final_answer)


def cases_ties(draws: Draws) -> Iterator[Example]:
    """tie-breaking: tied actions, on repeated calls"""
    return shared.runs_with_ties(draws, whole_run)


def cases_starts(draws: Draws, tier: Tier) -> Iterator[Example]:
    """convergence from every start: each policy of one MDP"""
    return shared.runs_from_every_start(draws, tier, whole_run, gamma=0.8)


def cases_refusals(draws: Draws) -> Iterator[Example]:
    """broken normalisations: only a broken P is refused"""
    return shared.refusals(draws, final_answer)


def cases_long(draws: Draws, tier: Tier) -> Iterator[Example]:
    """correctness: as many rounds as it takes"""
    # This is costly, but only a run of over 100 rounds exposes a cap of 100. Without cycles that
    # needs about as many states, and cycles would slow down right code that evaluates by sweeps.
    mdp = chain(102 if tier is Tier.HIDDEN else 31, draws.integer(50, 150))
    yield final_answer(f"a chain of {mdp.S} states", mdp, mdp.first_actions())


# Pieces of the model answer, which the edits below replace.
EVALUATE, STABLE = "V = evaluate_policy(P, r, gamma, policy)", "np.array_equal(improved, policy)"
UNCHECKED = "V = np.linalg.solve(np.eye(len(r)) - gamma * P[policy, s], r[s, policy])"

MISTAKES = [
    *loop_mistakes("iteration", STABLE, (5, 10, 15, 20, 25, 30, 50, 100)),
    *validation_mistakes("iteration", START, {EVALUATE: f"s = np.arange(len(r))\n{UNCHECKED}"}),
    slip(
        "iteration-gamma-fixed",
        "Your results are what comes out when the evaluation uses gamma = 0.9 "
        "whatever it is given. "
        "Which discount reaches evaluate_policy?",
        before(START, "gamma = 0.9"),
        {EVALUATE: "V = evaluate_policy(P, r, 0.9, policy)"},
    ),
    slip(
        "iteration-one-state-stable",
        "You stop while some states still change their action. How many must hold still?",
        *(
            {STABLE: test, **returned}
            for test in (
                "improved[-1] == policy[-1]",
                "improved[0] == policy[0]",
                "(improved == policy).any()",
            )
            for returned in ({}, {RETURN: "return improved, V, history"})
        ),
    ),
    slip(
        "iteration-compares-summaries",
        "You stop when two different policies share a summary, such as `.all()` or a sum. "
        "Are they compared state by state?",
        *(
            {STABLE: f"improved.{summary}() == policy.{summary}()", **returned}
            for summary in ("all", "any", "sum")
            for returned in ({}, {RETURN: "return improved, V, history"})
        ),
    ),
    rule(
        "iteration-stops-on-values",
        "You stop when the values repeat. What does the stopping rule watch?",
        {STABLE: "len(history) > 1 and np.allclose(V, history[-2][1])"},
        {STABLE: "len(history) > 1 and abs(V - history[-2][1]).max() < 1e-9"},
    ),
    misunderstanding(
        "iteration-one-switch",
        "You change one state's action a round. How many does a greedy step change?",
        {
            "policy = improved": "s = (improved != policy).argmax()\npolicy = "
            "policy.copy()\npolicy[s] = improved[s]"
        },
    ),
]

STYLES = {
    "pure Python with lists": """
        def policy_iteration(P, r, gamma, initial_policy):
            policy, previous, history = list(initial_policy), None, []
            while policy != previous:
                V = evaluate_policy(P, r, gamma, policy)
                history.append([policy, V])
                previous, policy = policy, improve_policy(P, r, gamma, V)
            return [policy, V, history]
    """,
    "tuples": {RETURN: "return tuple(policy), tuple(V), tuple(history)"},
    "a named tuple and a deque": {
        RETURN: "from collections import deque, namedtuple\n"
        "return namedtuple('Result', 'policy V history')(policy, V, deque(history))"
    },
    "pandas": {RETURN: "import pandas as pd\nreturn policy, pd.Series(V), history"},
    "recursion and other parameter names": """
        def policy_iteration(T, R, discount, pi, past=()):
            v = evaluate_policy(T, R, discount, pi)
            past, better = [*past, (pi, v)], improve_policy(T, R, discount, v)
            if (better == pi).all():
                return pi, v, past
            return policy_iteration(T, R, discount, better, past)
    """,
}


def quiz_stop(draws: Draws) -> QuizItem:
    """Whether to stop"""
    gamma, Q = 0.5, quiz.different(draws, range(1, 20), 3, 2)
    states, changes = draws.shuffled(range(3)), draws.integer(0, 3)
    Q[states[0]] = draws.integer(1, 19)  # a tie, which is the first to change
    greedy = Q.argmax(axis=1)
    policy = np.where(np.isin(range(3), states[:changes]), 1 - greedy, greedy)
    # Where every action stays put, these rewards give the policy just that Q.
    r = Q - gamma * Q[range(3), policy][:, np.newaxis]
    counts = ["one state changes", "two states change", "all three states change"]
    choices = ["It stops.", *(f"It goes on, and {count}." for count in counts)]

    def what_follows(function: Callable[..., Any], *arguments: Any) -> str:
        *_, history = function(*arguments)
        return choices[(history[1][0] != policy).sum() if len(history) > 1 else 0]

    rows = quiz.by_state(["policy", "Q, action 0", "Q, action 1"], np.column_stack([policy, Q]))
    mistakes = ["iteration-keeps-tied-action" if changes else "improve-last-on-tie"]
    if changes == 3:
        mistakes.append("iteration-one-switch")
    return QuizItem(
        text=f"Policy iteration has just evaluated this policy, and found this Q from its values."
        f"{rows}A tie goes to the lowest index, whatever the policy was. What does it do now?",
        arguments=(np.array([np.identity(3)] * 2), r, gamma, policy),
        ask=what_follows,
        choices=choices,
        working=f"The greedy actions are {quiz.listed(greedy)}, as a tie goes to action 0.",
        mistakes=mistakes,
        minutes=1.5,
    )


def quiz_next_round(draws: Draws) -> QuizItem:
    """The next round"""
    mdp = quiz.stay_or_move(quiz.different(draws, range(-9, 30), 3, 2), gamma=0.5)
    V = 2 * mdp.r[:, 0]
    moving = mdp.r[:, 1] + mdp.gamma * np.roll(V, -1)
    require(list(np.sign(moving - V)) == [1, 1, -1], "X and Y do not change while Z stays")

    def second_value(function: Callable[..., Any], *arguments: Any) -> Any:
        *_, history = function(*arguments)
        _, values = history[min(1, len(history) - 1)]
        return values[0]

    rows = quiz.by_state(["reward, stay", "reward, move"], mdp.r)
    return QuizItem(
        text="In each state you can stay, or move on for certain: from X to Y, Y to Z, or Z to X."
        f"{rows}Policy iteration starts from staying everywhere, with {quiz.GAMMA} = 0.5. "
        "What is the value of X under the second policy that it evaluates?",
        arguments=(*mdp, mdp.first_actions()),
        ask=second_value,
        working=f"First V = {quiz.listed(V)}. Moving is worth {quiz.listed(moving)}, so X and Y "
        f"move. Then V(X) = {printed(mdp.r[0, 1])} + 0.5 &times; {quiz.term(moving[1])}.",
        mistakes=["iteration-one-round", "iteration-one-switch", "improve-rewards-only"],
        minutes=4,
        spare=True,
    )
