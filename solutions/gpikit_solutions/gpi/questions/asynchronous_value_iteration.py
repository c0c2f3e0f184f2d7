r"""
The finest grain that a model allows is one **backup**, $V(s) \leftarrow \max_a Q(s, a)$: improve
one state, and evaluate it for one step. Backups in any order lead to $V^*$, so long as no state is
given up.

**The rule.** Starting from `V`, back up each state in `order`, one after another. Each backup sees
the results of those before it. `order` holds integers, and may skip states and repeat them. Return
the new vector, and leave `V` as it was.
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
    rule,
    slip,
)
from gpikit_reference import generalized
from gpikit_reference.mdps import MDP, random_mdp
from gpikit_solutions import quiz_numbers as quiz
from gpikit_solutions.gpi import examples as shared
from gpikit_solutions.gpi.mistakes import copy_mistakes, gamma_fixed, lookahead_mistakes

TITLE = "One state at a time"
POINTS = 6
MINUTES = 15
ORDER = 4
USES: list[str] = []
TOLERANCE = 1e-6


def asynchronous_value_iteration(
    P: np.ndarray, r: np.ndarray, gamma: float, V: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """The values, of shape (S,), after one backup for each entry of order."""
    V = np.array(V, dtype=float)
    for s in order:
        V[s] = (r[s] + gamma * P[:, s] @ V).max()
    return V


def expected(
    P: np.ndarray, r: np.ndarray, gamma: float, V: np.ndarray, order: np.ndarray
) -> np.ndarray:
    return generalized.back_up(MDP(P, r, gamma), V, order)


def cases_in_turn(draws: Draws, tier: Tier) -> Iterator[Example]:
    """correctness: each state in turn"""
    for label, mdp in (shared.two_state_mdp(draws, tier), *shared.other_mdps(draws)):
        yield Example(*mdp, draws.decimals(-9, 9, mdp.S), np.arange(mdp.S), label=label)


def cases_orders(draws: Draws) -> Iterator[Example]:
    """correctness: any order"""
    mdp, V = random_mdp(draws, 4, 2, 0.8), draws.decimals(-9, 9, 4)
    yield Example(*mdp, V, np.array([2]), label="one backup")
    yield Example(*mdp, V, np.array([3, 2, 1, 0]), label="backwards")
    yield Example(*mdp, V, np.array([1, 3, 1, 1, 0, 3]), label="repeats and gaps")


def cases_integers(draws: Draws) -> Iterator[Example]:
    """correctness: integer values"""
    mdp = random_mdp(draws, 3, 2, 0.7)
    yield Example(*mdp, draws.integers(-9, 9, 3), np.arange(3), label="integer V")


# Pieces of the model answer, which the edits below replace.
COPY = "V = np.array(V, dtype=float)"

MISTAKES = [
    *gamma_fixed("async", COPY),
    *lookahead_mistakes("async", COPY),
    slip(
        "async-floor",
        "Where every Q is negative your values stay too high. What does your best-so-far start at?",
        *({".max()": f".max(initial={floor})"} for floor in (0, -1)),
    ),
    slip(
        "async-no-discount",
        "Your backups count the future at full worth. Where is gamma?",
        {"gamma * P": "P"},
    ),
    misunderstanding(
        "async-not-a-maximum",
        "Your backups do not take the best action's value. Which number should V(s) become?",
        *({".max()": f".{other}()"} for other in ("mean", "sum", "min", "argmax")),
    ),
    *copy_mistakes("async", {COPY: "V = np.asarray(V, dtype=float)"}, {COPY: "V = V.copy()"}),
    rule(
        "async-synchronous",
        "Your backups all read the V that you were given. What should a later backup see?",
        {COPY: "V, old = np.array(V, dtype=float), V", "@ V": "@ old"},
    ),
    rule(
        "async-order-ignored",
        "You do not follow `order` as it is given. "
        "May it skip states, repeat them, or go backwards?",
        *(
            {"in order": f"in {states}"}
            for states in (
                "range(len(V))",
                "sorted(order)",
                "sorted(set(order))",
                "dict.fromkeys(order)",
            )
        ),
    ),
    rule(
        "async-starts-at-zero",
        "Your backups start from zero. Where is the V that you were given?",
        {COPY: "V = np.zeros(len(V))"},
    ),
]


def quiz_backups(draws: Draws) -> QuizItem:
    """Two backups"""
    mdp = MDP(quiz.chances(draws, 5, 2, 2, 2), quiz.different(draws, range(-2, 7), 2, 2), 0.5)
    V = quiz.different(draws, (-20, -10, 10, 20, 30), 2)
    first, second = draws.shuffled([0, 1])
    Q_first = mdp.r[first] + mdp.gamma * mdp.P[:, first] @ V
    after = np.where(np.arange(2) == first, Q_first.max(), V)
    Q_second = mdp.r[second] + mdp.gamma * mdp.P[:, second] @ after
    require(Q_second.argmax() != mdp.r[second].argmax(), "the larger reward wins the backup")
    require(Q_second[0] != Q_second[1], "the actions tie")
    one, other = quiz.STATES[first], quiz.STATES[second]
    return QuizItem(
        text=f"V(X) = {printed(V[0])}, V(Y) = {printed(V[1])} and {quiz.GAMMA} = 0.5."
        f"{quiz.mdp_table(mdp)}Asynchronous value iteration backs up {one}, and then {other}. "
        f"What is V({other}) afterwards?",
        arguments=(*mdp, V, np.array([first, second])),
        ask=lambda function, *arguments: function(*arguments)[second],
        working=f"V({one}) = max({quiz.listed(Q_first)}). With that, "
        f"V({other}) = max({quiz.listed(Q_second)}).",
        mistakes=[
            "async-synchronous",
            "async-not-a-maximum",
            "async-current-value",
            "async-no-discount",
            "async-discounts-reward",
        ],
        minutes=3,
    )
