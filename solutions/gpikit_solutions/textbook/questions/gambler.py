r"""
The states are the capitals $0, 1, \dots, \text{goal}$, and action $a$ is a stake of $a$, from 0 to
`goal // 2`. With capital $s$, the legal stakes run from 1 to $\min(s, \text{goal} - s)$. A stake of
0 is never legal: it would tie with the best one, and never end. Reaching the goal pays 1, and
nothing else pays anything. So a value is a chance of winning.

**The rule.** Return `(P, r, legal)`, where `heads` is the chance of heads and `r` is the *expected*
reward. Put zeros in `P` and `r` wherever an action is not legal. The goal is at least 2, and may be
odd.

Make `legal` with `dtype=bool`. Zeros and ones pass the checks too, but NumPy takes them for
numbers: `~legal` is then $-1$ or $-2$, and `Q[legal]` picks rows 0 and 1.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gpikit.questions import (
    Draws,
    Example,
    Parts,
    QuizItem,
    before,
    misunderstanding,
    rule,
    slip,
)
from gpikit_reference import episodes
from gpikit_solutions import quiz_numbers as quiz

TITLE = "Build the gambler's model"
POINTS = 10
MINUTES = 15
ORDER = 3
USES: list[str] = []


def gambler(goal: int, heads: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(P, r, legal), with goal + 1 states and goal // 2 + 1 actions."""
    S, A = goal + 1, goal // 2 + 1
    P, r, legal = np.zeros((A, S, S)), np.zeros((S, A)), np.zeros((S, A), dtype=bool)
    for capital in range(1, goal):
        for stake in range(1, min(capital, goal - capital) + 1):
            legal[capital, stake] = True
            P[stake, capital, capital + stake] += heads
            P[stake, capital, capital - stake] += 1 - heads
            if capital + stake == goal:
                r[capital, stake] = heads
    return P, r, legal


def expected(goal: int, heads: float) -> Parts:
    task = episodes.gambler(goal, heads)
    return Parts(P=task.P, r=task.r, legal=task.legal)


def example(goal: int, heads: float) -> Example:
    return Example(goal, heads, label=f"a goal of {goal}, with heads at {heads}")


def cases_even(draws: Draws) -> Iterator[Example]:
    """correctness: even goals"""
    for goal in (2, 4, 2 * draws.integer(4, 8)):
        yield example(goal, draws.integer(21, 39) / 100)


def cases_odd(draws: Draws) -> Iterator[Example]:
    """correctness: odd goals"""
    for goal in (3, 2 * draws.integer(3, 7) + 1):
        yield example(goal, draws.integer(55, 79) / 100)


def cases_legal(draws: Draws) -> Iterator[Example]:
    """legal actions: which stakes are allowed"""
    for goal in (draws.integer(5, 9), draws.integer(10, 14)):
        yield example(goal, 0.4).ignoring("P", "r")


STAKES = "range(1, min(capital, goal - capital) + 1)"
PAYS, WINS = "r[capital, stake] = heads", "capital + stake] += heads"

MISTAKES = [
    rule(
        "gambler-stake-zero",
        "A stake of 0 is legal in your model. Would a gambler who keeps to it ever finish?",
        {STAKES: "range(min(capital, goal - capital) + 1)"},
        {
            STAKES: "range(min(capital, goal - capital) + 1)",
            "+= heads": "= heads",
            "+= 1 -": "= 1 -",
        },
        {STAKES: "range(min(capital, goal - capital) + 1)", "range(1, goal)": "range(S)"},
        before("return P", "legal[1:goal, 0] = True"),
        before("return P", "legal[:, 0] = True"),
    ),
    slip(
        "gambler-largest-stake",
        "The largest stake is missing. Does `range` include its end?",
        {STAKES: "range(1, min(capital, goal - capital))"},
        {STAKES: "range(1, min(capital, goal - capital, A - 2) + 1)"},
    ),
    rule(
        "gambler-overshoots",
        "You allow stakes that could win more than the goal needs. What are the two bounds?",
        {STAKES: "range(1, min(capital, A - 1) + 1)", WINS: "min(goal, capital + stake)] += heads"},
        {
            STAKES: "range(1, min(capital, A - 1) + 1)",
            WINS: "min(goal, capital + stake)] += heads",
            "== goal": ">= goal",
        },
    ),
    rule(
        "gambler-sure-reward",
        "A stake that can reach the goal pays 1 in your model. Is the goal reached for certain?",
        {PAYS: "r[capital, stake] = 1"},
    ),
    misunderstanding(
        "gambler-no-reward",
        "Nothing ever pays in your model, and a terminal state is worth 0. Which step earns the 1?",
        {PAYS: "pass"},
        {PAYS: "r[goal] = 1"},
    ),
    slip(
        "gambler-coin-turned",
        "Your gambler wins with the chance of tails. Which way does heads move the capital?",
        {WINS: "capital + stake] += 1 - heads", "- stake] += 1 - heads": "- stake] += heads"},
        before("S, A = ", "heads = 1 - heads"),
    ),
    slip(
        "gambler-coin-fixed",
        "Your coin is the same whatever you are given. Where is `heads` used?",
        before("S, A = ", "heads = 0.4"),
        before("S, A = ", "heads = 0.5"),
    ),
    rule(
        "gambler-terminal-rows",
        "Your terminal states have moves. Which actions are legal there?",
        before("return P", "P[:, [0, goal], [0, goal]] = 1"),
        before("return P", "P[0, [0, goal], [0, goal]] = 1"),
        before("return P", "P[0, [0, goal], [0, goal]] = legal[[0, goal], 0] = 1"),
        before("return P", "legal[[0, goal], 0] = True"),
    ),
    slip(
        "gambler-axes",
        "Your P begins with the state. Which axis comes first?",
        {"return P,": "return P.transpose(1, 0, 2),"},
    ),
    rule(
        "gambler-illegal-stays",
        "A stake that is not legal leaves the capital as it is in your P. "
        "What should its row hold?",
        before("return P", "P[:, range(S), range(S)] = ~legal.T"),
        before("return P", "P[:, range(1, goal), range(1, goal)] = ~legal[1:goal].T"),
    ),
    misunderstanding(
        "gambler-other-rewards",
        "Something other than reaching the goal has a reward in your model. "
        "What must pay, if a value is to be a chance of winning?",
        {"== goal": "<= goal", PAYS: "r[capital, stake] = (2 * heads - 1) * stake"},
        before("if capital + stake", PAYS),
        before("return P", "r -= P[:, :, 0].T"),
        before("return P", "r[goal] = 1"),
    ),
    slip(
        "gambler-misses-a-capital",
        "A gambler next to ruin or to the goal has no stake in your model. "
        "Which capitals are not terminal?",
        {"range(1, goal)": "range(1, goal - 1)"},
        {"range(1, goal)": "range(2, goal)"},
    ),
    slip(
        "gambler-number-of-actions",
        "Your arrays have another number of actions. From where to where do the stakes run?",
        *({"goal + 1, goal // 2 + 1": f"goal + 1, {A}"} for A in ("goal + 1", "(goal + 3) // 2")),
        {"return P, r, legal": "return P[1:], r[:, 1:], legal[:, 1:]"},
    ),
    slip(
        "gambler-no-tails",
        "The rows of your P do not sum to 1 for a legal stake. What happens on tails?",
        {"+= 1 - heads": "+= 0"},
        {"+= 1 - heads": "+= heads"},
    ),
]

STYLES = {
    "pure Python with lists": {
        "return P, r, legal": "return [P.tolist(), r.tolist(), legal.tolist()]"
    },
    "zeros and ones for booleans": {"dtype=bool": "dtype=int"},
    "the reward read off P": {"return P, r, legal": "return P, P[:, :, goal].T, legal"},
}


def quiz_stake(draws: Draws) -> QuizItem:
    """The gambler's stake"""
    goal, heads = draws.integer(9, 20), draws.choice([0.1, 0.2, 0.3, 0.6, 0.7, 0.8])
    capital = draws.integer(goal // 2 + 1, goal - 2)

    def after_the_largest_stake(function: Callable[..., Any], *arguments: Any) -> Any:
        P, _, legal = function(*arguments)
        stake = np.flatnonzero(legal[capital])[-1]
        return P[stake, capital] @ np.arange(goal + 1)

    stake = goal - capital
    return QuizItem(
        text=f"A gambler has a capital of {capital} and a goal of {goal}, and makes the largest "
        "stake that cannot lead below 0 or above the goal. Heads, which has the chance "
        f"{heads}, wins the stake, and tails loses it. "
        "What is the expected capital after the toss?",
        arguments=(goal, heads),
        ask=after_the_largest_stake,
        working=f"The stake is {stake}: "
        f"{quiz.weighted([heads, 1 - heads], [goal, capital - stake])}.",
        mistakes=["gambler-largest-stake", "gambler-overshoots", "gambler-coin-turned"],
        minutes=1.5,
    )
