r"""
Suppose that $V(s')$ is what the future is worth from $s'$ on. Taking action $a$ now is then worth
its reward, plus the discounted average of what comes next:

$$Q(s, a) = r(s, a) + \gamma \sum_{s'} P(s' \mid s, a) \, V(s').$$

This is the **lookahead** from $V$.

**The rule.** Return $Q$, of shape `(S, A)`. `V` is any vector of length `S`, and need not belong
to a policy. `P` is valid. `r` and `V` may hold integers even where $Q$ does not.
"""

from collections.abc import Iterator

import numpy as np

from gpikit.questions import (
    Draws,
    Example,
    QuizItem,
    Tier,
    misunderstanding,
    printed,
    require,
    slip,
)
from gpikit_reference import solvers
from gpikit_reference.mdps import MDP
from gpikit_solutions import quiz_numbers as quiz
from gpikit_solutions.policy_iteration import examples as shared
from gpikit_solutions.policy_iteration.mistakes import model_mistakes

TITLE = "Look one step ahead"
POINTS = 4
MINUTES = 15
ORDER = 2
USES = ["check_transitions"]
TOLERANCE = 1e-6


def q_from_v(P: np.ndarray, r: np.ndarray, gamma: float, V: np.ndarray) -> np.ndarray:
    """Q, of shape (S, A), from V, of shape (S,)."""
    next_value = (P @ V).T
    Q: np.ndarray = r + gamma * next_value
    return Q


def expected(P: np.ndarray, r: np.ndarray, gamma: float, V: np.ndarray) -> np.ndarray:
    return solvers.action_values(MDP(P, r, gamma), V)


def cases_study(draws: Draws, tier: Tier) -> Iterator[Example]:
    """correctness: the study-planning MDP"""
    return shared.lookaheads_on_the_study_mdp(draws, tier)


def cases_sizes(draws: Draws) -> Iterator[Example]:
    """correctness: other sizes and dtypes"""
    return shared.lookaheads_of_other_sizes(draws)


def cases_signs(draws: Draws) -> Iterator[Example]:
    """correctness: other discounts and signs"""
    return shared.lookaheads_of_other_signs(draws)


# Pieces of the model answer, which the edits below replace.
NEXT, BACKUP = "next_value = (P @ V).T", "r + gamma * next_value"

MISTAKES = [
    *model_mistakes("q", NEXT),
    slip(
        "q-no-discount",
        "Your Q counts the future at full worth. Where is gamma?",
        {BACKUP: "r + next_value"},
    ),
    slip(
        "q-discounts-reward",
        "Your Q discounts the immediate reward. Which part lies in the future?",
        {BACKUP: "gamma * (r + next_value)"},
        {BACKUP: "gamma * r + next_value"},
    ),
    misunderstanding(
        "q-no-reward",
        "Your Q holds only the future. What is earned now?",
        {BACKUP: "gamma * next_value"},
    ),
    misunderstanding(
        "q-no-future", "Your Q is just r. What happens after the first step?", {BACKUP: "r.copy()"}
    ),
    misunderstanding(
        "q-current-value",
        "Your Q uses the value of the state that you leave. Whose value should be averaged?",
        {NEXT: "next_value = V[:, None]"},
        common=True,
    ),
    slip(
        "q-transposed-P",
        "Your Q is what comes out when P's last two axes are swapped. Which one is the next state?",
        {"P @ V": "V @ P"},
    ),
    slip(
        "q-transposed-result",
        "Your numbers are right, but the rows are actions. Which shape is asked for?",
        {"return Q": "return Q.T"},
    ),
    slip(
        "q-reshaped",
        "Your expected values end up under the wrong state and action. Is reshaping a transpose?",
        {"(P @ V).T": "(P @ V).reshape(r.shape)"},
    ),
    slip(
        "q-missing-transpose",
        "Your sum works only when S = A, and then pairs the wrong entries. "
        "Compare the two terms' shapes.",
        {"(P @ V).T": "P @ V"},
    ),
    misunderstanding(
        "q-one-successor",
        "Only one next state counts in your Q. Is the sum over next states really a sum?",
        {"(P @ V).T": "V[P.argmax(axis=2)].T"},
        {"(P @ V).T": "(P.max(axis=2) * V[P.argmax(axis=2)]).T"},
        {"(P @ V).T": "P[:, :, -1].T * V[-1]"},
        {BACKUP: "P[:, :, -1].T * (r + gamma * V[-1])"},
    ),
    slip(
        "q-sum-not-reset",
        "Each entry of your Q also holds the sums made for earlier ones. "
        "Where does your total restart?",
        {"(P @ V).T": "(P @ V).T.cumsum(axis=1)"},
        {"(P @ V).T": "(P @ V).T.cumsum().reshape(r.shape)"},
        {"(P @ V).T": "(P @ V).cumsum(axis=1).T"},
    ),
    slip(
        "q-reward-repeated",
        "The reward is added once for every next state. How often is it earned?",
        {BACKUP: "len(V) * r + gamma * next_value"},
    ),
    slip(
        "q-integer-dtype",
        "Your Q loses its fractions when the input holds integers. "
        "Which dtype does your Q inherit?",
        {"return Q": "return Q.astype(r.dtype)"},
        {"return Q": "return Q.astype(V.dtype)"},
        {BACKUP: "r.copy()\nfor t in range(len(V)): Q[:] = Q + gamma * P[:, :, t].T * V[t]"},
    ),
    slip(
        "q-changes-arguments",
        "An array that you were given is different afterwards. Does `Q = r` make a copy?",
        {"return Q": "r[...] = Q\nreturn Q"},
        sign="changed",
    ),
]

STYLES = {
    "pure Python with lists": """
        def q_from_v(P, r, gamma, V):
            return [
                [r[s][a] + gamma * sum(p * v for p, v in zip(P[a][s], V)) for a in range(len(P))]
                for s in range(len(V))
            ]
    """,
    "einsum": {"(P @ V).T": "np.einsum('ast,t->sa', P, V)"},
    "negative zeros": {"return Q": "return np.where(Q == 0, -0.0, Q)"},
    "pandas": {
        "@ V": "@ np.asarray(V)",
        "return Q": "import pandas as pd\nreturn pd.DataFrame(Q).values",
    },
    "a lambda and a decorator": (
        "q_from_v = lambda P, r, gamma, V: r + gamma * np.tensordot(P, V, 1).T"
    ),
}


def quiz_lookahead(draws: Draws) -> QuizItem:
    """One lookahead"""
    P, gamma = quiz.chances(draws, 10, 1, 3, 3), draws.choice([0.5, 0.8])
    r = quiz.different(draws, range(2, 10), 3, 1)
    V = quiz.different(draws, (-20, -10, 10, 20, 30, 40), 3)
    s = draws.integer(0, 2)
    require(abs(q_from_v(P, r, gamma, V)[s, 0]) > 1, "a guess of 0 would be right or near")
    titles = ["reward", "to X", "to Y", "to Z", "V"]
    rows = quiz.by_state(titles, np.column_stack([r, P[0], V]))
    return QuizItem(
        text=f"Here are the rewards and the chances under action 0, and values V.{rows}"
        f"With {quiz.GAMMA} = {gamma}, what is Q({quiz.STATES[s]}, 0)?",
        arguments=(P, r, gamma, V),
        ask=lambda function, *arguments: function(*arguments)[s, 0],
        working=f"{printed(r[s, 0])} + {gamma} &times; ({quiz.weighted(P[0, s], V)})",
        mistakes=[
            "q-current-value",
            "q-no-discount",
            "q-discounts-reward",
            "q-no-reward",
            "q-transposed-P",
        ],
        minutes=1.5,
    )
