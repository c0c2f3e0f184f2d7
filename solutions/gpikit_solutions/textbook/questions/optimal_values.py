r"""
Value iteration works without a discount too. A sweep sets

$$V(s) \leftarrow \max_{\text{legal } a} \Big[ r(s, a) + \sum_{t} P(t \mid s, a) \, V(t) \Big]$$

in each state that is not terminal. The sweeps lead to $V^*$, the largest value that any policy has
in each state. A terminal state must keep its 0 in *every* sweep. If it has no legal action, its
maximum may come out as `-np.inf`. The next sweep then makes NaN of `0 * -np.inf`, and no NaN ever
counts as a small change.

**The rule.** Return $V^*$, of shape `(S,)`, within `1e-6`. In every check, starting from zero and
sweeping until no value changes by `1e-9` is close enough. That can take several hundred sweeps. A
terminal state may have legal actions, or none. Later you will need it for a gambler with a goal of
100, so let NumPy do the sum over next states.
Values can be as low as $-200{,}000$.
"""

from collections.abc import Iterator

import numpy as np

from gpikit.questions import (
    Draws,
    Example,
    QuizItem,
    before,
    misunderstanding,
    printed,
    require,
    rule,
    slip,
)
from gpikit_reference import episodes
from gpikit_reference.episodes import Episodic
from gpikit_solutions import quiz_numbers as quiz
from gpikit_solutions.textbook.examples import AT_REST, coming_to_rest

TITLE = "The best that can be done"
POINTS = 10
MINUTES = 15
ORDER = 4
TOLERANCE = 1e-6
FUEL = 1000


def optimal_values(
    P: np.ndarray, r: np.ndarray, legal: np.ndarray, terminal: np.ndarray
) -> np.ndarray:
    """V*, of shape (S,)."""
    V = np.zeros(len(r))
    while True:
        Q = np.where(legal, r + (P @ V).T, -np.inf)
        new = np.where(terminal, 0, Q.max(axis=1))
        change = np.abs(new - V).max()
        V = new
        if change < 1e-9:
            return V


def expected(P: np.ndarray, r: np.ndarray, legal: np.ndarray, terminal: np.ndarray) -> np.ndarray:
    return episodes.optimum(Episodic(P, r, legal, terminal))


def cases_gamblers(draws: Draws) -> Iterator[Example]:
    """correctness: gamblers"""
    for goal, heads in (
        (4, draws.integer(21, 45)),
        (11, draws.integer(21, 45)),
        (16, draws.integer(52, 56)),
    ):
        task = episodes.gambler(goal, heads / 100)
        label = f"a goal of {goal}, with heads at {heads / 100}"
        yield Example(*task, label=f"{label}. Its terminal states have no legal action")


def cases_tempting(draws: Draws) -> Iterator[Example]:
    """legal actions: the others pay more"""
    for S, A, low, high in (
        (3, 2, 1, 9),
        (3, 3, -9, 9),
        (5, 3, -9, -1),
        (6, 4, 1, 9),
        (4, 2, -30_000, -20_000),
    ):
        task = episodes.random_episodic(draws, S, A, 1, low, high)
        require(not task.legal[~task.terminal].all(), "every action is legal")
        yield Example(*task, label=f"S = {S}, A = {A}, rewards from {low} to {high}")


def cases_terminal(draws: Draws) -> Iterator[Example]:
    """terminal states: anywhere, and whatever their rows hold"""
    yield Example(*coming_to_rest(draws), label=AT_REST)
    exits = [draws.integer(1, 4), draws.integer(7, 10)]
    yield Example(*episodes.gridworld(3, 4, exits), label=f"a 3 by 4 grid with exits {exits}")
    task = episodes.random_episodic(draws, 6, 2, 3, -9, 9)
    yield Example(*task, label="three terminal states")
    task = episodes.random_episodic(draws, 4, 2, 1, 0, 1)._replace(r=draws.integers(1, 9, 4, 2))
    yield Example(*task, label="integer r")


MASK, ENDS = "np.where(legal, r + (P @ V).T, -np.inf)", "np.where(terminal, 0, Q.max(axis=1))"
# Sweeps that use each new value at once, and so stop elsewhere when they stop too soon.
IN_PLACE = {
    f"Q = {MASK}": "new = V.copy()",
    f"new = {ENDS}": "for s in np.flatnonzero(~terminal):\n"
    "    new[s] = (r[s] + P[:, s] @ new)[legal[s]].max()",
}

MISTAKES = [
    rule(
        "optimal-illegal-actions",
        "Actions that are not legal take part in your maximum. Where is `legal` used?",
        {MASK: "r + (P @ V).T"},
    ),
    slip(
        "optimal-illegal-is-zero",
        "An action that is not legal is worth 0 in your code. What if all legal ones are worse?",
        {"-np.inf": "0"},
    ),
    slip(
        "optimal-small-penalty",
        "An action that is not legal wins where all legal ones are very poor. "
        "Is its value low enough?",
        *({"-np.inf": penalty} for penalty in ("-999", "-1000", "-9999", "-10_000", "-1", "-100")),
    ),
    rule(
        "optimal-forgets-terminals",
        "Your sweeps update the terminal states like any other, so on most tasks the values never "
        "settle, or turn into -inf and NaN. What must a terminal state be worth after each sweep?",
        {ENDS: "Q.max(axis=1)"},
        {ENDS: "Q.max(axis=1)", "return V": "return np.where(terminal, 0, V)"},
    ),
    rule(
        "optimal-terminal-by-legal",
        "You take a state for terminal only if it has no legal action. What says which are?",
        {"np.where(terminal, 0,": "np.where(~legal.any(axis=1), 0,"},
        sign="verdicts",
    ),
    slip(
        "optimal-floor",
        "No value of yours falls below 0. What does your best-so-far start at?",
        {"Q.max(axis=1)": "Q.max(axis=1, initial=0)"},
    ),
    rule(
        "optimal-terminal-pays",
        "Your terminal states earn their best reward once. Is an action taken there?",
        {ENDS: "np.where(terminal, (legal * r).max(axis=1), Q.max(axis=1))"},
    ),
    misunderstanding(
        "optimal-discounted",
        "Your values are those of a discount below 1. What makes the sum finite here?",
        *({"(P @ V).T": f"{gamma} * (P @ V).T"} for gamma in (0.9, 0.99, 0.999, 0.95, 0.9999)),
    ),
    misunderstanding(
        "optimal-averages",
        "Your sweeps average over the legal actions. Which one should a backup use?",
        {"Q.max(axis=1)": "np.where(legal, Q, 0).sum(axis=1) / np.maximum(legal.sum(axis=1), 1)"},
    ),
    slip(
        "optimal-no-absolute",
        "You stop at once when values are falling. What sign can a change have?",
        {"np.abs(new - V)": "(new - V)"},
        IN_PLACE | {"np.abs(new - V)": "(new - V)"},
        {"np.abs(new - V)": "(V - new)"},
    ),
    rule(
        "optimal-stops-early",
        "Your values are close, but not within 1e-6. Do you round them, or stop too soon?",
        *({"1e-9": change} for change in ("1e-4", "1e-6")),
        sign="close",
    ),
    rule(
        "optimal-capped",
        "Your run is cut off after a fixed number of sweeps. What should end the loop?",
        *(
            {"while True:": f"for sweep in range({cap}):", "change < 1e-9": f"sweep == {cap - 1}"}
            for cap in (20, 50)
        ),
    ),
    slip(
        "optimal-one-sweep",
        "You always stop after one sweep. Is V compared with itself, or the `return` too early?",
        {"change < 1e-9": "True"},
        IN_PLACE | {"change < 1e-9": "True"},
    ),
    slip(
        "optimal-integer-dtype",
        "Your values lose their fractions when r holds integers. Which dtype does your V inherit?",
        {ENDS: f"{ENDS}.astype(r.dtype)"},
    ),
    misunderstanding(
        "optimal-goal-worth-one",
        "Your last state is worth 1 when it is terminal. Is the prize in its value, or in r?",
        before("change = ", "new[-1] += terminal[-1]"),
    ),
    slip(
        "optimal-one-state-decides",
        "You stop as soon as one state has settled. Whose change should count?",
        {"np.abs(new - V).max()": "np.abs(new - V)[~terminal][-1]"},
        IN_PLACE | {"np.abs(new - V).max()": "np.abs(new - V)[~terminal][-1]"},
    ),
]

STYLES = {
    "sweeps in place": """
        def optimal_values(P, r, legal, terminal):
            V, change = np.zeros(len(r)), 1
            while change >= 1e-9:
                change = 0
                for s in np.flatnonzero(~terminal):
                    best = max(r[s, a] + P[a, s] @ V for a in np.flatnonzero(legal[s]))
                    change, V[s] = max(change, abs(best - V[s])), best
            return V
    """,
    "a large penalty for -inf": {"-np.inf": "-1e18"},
    "enough fixed sweeps": {
        "while True:": "for sweep in range(2000):",
        "change < 1e-9": "sweep == 1999",
    },
    "masked arrays": {MASK: "np.ma.array(r + (P @ V).T, mask=~legal).filled(-np.inf)"},
}


def quiz_best_route(draws: Draws) -> QuizItem:
    """Optimal values"""
    names = ["X", "Y", "Z", "End"]
    leads_to = np.array([[1, 2, 3, 3], [2, 3, 3, 3], [3, 3, 3, 3]])  # by action and state
    P, terminal = np.identity(4)[leads_to], np.arange(4) == 3
    r = np.vstack([quiz.different(draws, range(-19, 0), 3, 3), np.zeros(3)])
    legal = np.ones((4, 3), dtype=bool)
    legal[range(3), draws.integers(0, 2, 3)] = legal[3] = False
    rows = []
    for s in range(3):
        moves = []
        for a in range(3):
            move = f"{printed(r[s, a])}, to {names[leads_to[a, s]]}"
            moves.append(move if legal[s, a] else f"({move})")
        rows.append(moves)
    V = optimal_values(P, r, legal, terminal)
    require(V[0] not in r[0], "the best route from X has only one step")
    nearest = np.where(legal[0], r[0], -np.inf).argmax()
    require(r[0, nearest] + V[leads_to[nearest, 0]] < V[0], "the best reward is the best move")
    return QuizItem(
        text="Here is what each action pays, and where it leads for certain. One in brackets is "
        f"not legal, and End is terminal.{quiz.by_state([f'action {a}' for a in range(3)], rows)}"
        "With no discount, what is the optimal value of X?",
        arguments=(P, r, legal, terminal),
        ask=lambda function, *arguments: function(*arguments)[0],
        working=f"Working backwards, Z, Y and X are worth {quiz.listed(V[2::-1])}.",
        mistakes=[
            "optimal-illegal-actions",
            "optimal-illegal-is-zero",
            "optimal-averages",
            "optimal-one-sweep",
        ],
        minutes=3,
    )
