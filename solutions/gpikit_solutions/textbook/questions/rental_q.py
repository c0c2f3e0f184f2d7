r"""
In the evening the lots hold $n_1$ and $n_2$ cars. The firm moves $k$ of them from the first lot to
the second, for $k$ from `-most` to `most`: a negative $k$ moves cars the other way. Each car moved
costs `cost`. A move is legal if the lot that it takes from has that many cars. Cars that the other
lot has no room for leave the problem, but are still paid for. If the lots then hold $m_1$ and
$m_2$,

$$Q(n_1, n_2, k) = -\text{cost} \cdot |k| + \text{income}_1(m_1) + \text{income}_2(m_2)
+ \gamma \sum_{i, j} T_1(m_1, i) \, T_2(m_2, j) \, V(i, j).$$

The double sum depends only on $(m_1, m_2)$, and two products of matrices give it for all such
pairs.

**The rule.** `first` and `second` are pairs `(T, income)` of arrays, and their lots may differ in
size. `V[n1, n2]` is any table. Return $Q$, of shape `(*V.shape, 2 * most + 1)`, with the move $k$
at index `k + most`, and with `-np.inf` for each move that is not legal. The largest check has room
for 20 in each lot, and `most = 5`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gpikit.questions import (
    Draws,
    Example,
    before,
    misunderstanding,
    rule,
    slip,
)
from gpikit_reference import rentals

TITLE = "Look ahead without P"
POINTS = 12
MINUTES = 20
ORDER = 7
USES: list[str] = []
TOLERANCE = 1e-6


def rental_q(
    first: tuple[np.ndarray, np.ndarray],
    second: tuple[np.ndarray, np.ndarray],
    V: np.ndarray,
    most: int,
    cost: float,
    gamma: float,
) -> np.ndarray:
    """Q, by the cars in the first lot, the cars in the second, and the move."""
    T1, income1 = map(np.asarray, first)
    T2, income2 = map(np.asarray, second)
    morning = income1[:, None] + income2 + gamma * T1 @ V @ T2.T
    Q = np.full((*morning.shape, 2 * most + 1), -np.inf)
    for n1, n2 in np.ndindex(morning.shape):
        for k in range(-min(most, n2), min(most, n1) + 1):
            m1, m2 = min(n1 - k, len(T1) - 1), min(n2 + k, len(T2) - 1)
            Q[n1, n2, k + most] = morning[m1, m2] - cost * abs(k)
    return Q


def expected(
    first: Any, second: Any, V: np.ndarray, most: int, cost: float, gamma: float
) -> np.ndarray:
    lots = rentals.Lot(*first), rentals.Lot(*second)
    return rentals.action_values(rentals.Rental(*lots, most, cost, gamma), V)


def example(draws: Draws, rooms: tuple[int, int], most: int) -> Example:
    """Return a call with short numbers, which need not be those of real lots."""
    sizes = [room + 1 for room in rooms]
    lots = [(draws.distributions(20, n, n), draws.decimals(0, 30, n)) for n in sizes]
    V, cost, gamma = draws.decimals(-50, 50, *sizes), draws.integer(3, 6), draws.integer(5, 8) / 10
    label = f"room for {rooms[0]} and {rooms[1]}, and most = {most}"
    return Example(*lots, V, most, cost, gamma, label=label)


def cases_alike(draws: Draws) -> Iterator[Example]:
    """correctness: lots of one size"""
    for room, most in ((1, 1), (2, 1), (3, 2)):
        yield example(draws, (room, room), most)


def cases_unlike(draws: Draws) -> Iterator[Example]:
    """correctness: lots of two sizes, and more moves than cars"""
    for rooms, most in (((1, 2), 1), ((4, 2), 2), ((1, 1), 3)):
        yield example(draws, rooms, most)


def cases_no_moves(draws: Draws) -> Iterator[Example]:
    """correctness: a day with no move before it"""
    for rooms in ((2, 2), (3, 1)):
        yield example(draws, rooms, most=0)


def cases_scale(draws: Draws) -> Iterator[Example]:
    """scale: 441 states and 11 actions"""
    yield example(draws, (20, 20), most=5)


MOVES = "range(-min(most, n2), min(most, n1) + 1)"
AFTER = "m1, m2 = min(n1 - k, len(T1) - 1), min(n2 + k, len(T2) - 1)"
FUTURE, PAID = "gamma * T1 @ V @ T2.T", "cost * abs(k)"
INCOME, ALL_MOVES = "income1[:, None] + income2", "range(-most, most + 1)"
# A move that is cut down to the cars that are there.
CUT = f"move, k = k, max(-n2, min(k, n1))\n{AFTER}"
KEPT = "m1, m2 = n1 - fit, n2 + fit"

MISTAKES = [
    rule(
        "rental-illegal-moves",
        "You give a value to moves of cars that are not there. What stands for such a move?",
        {MOVES: ALL_MOVES, "morning[m1, m2]": "morning[max(m1, 0), max(m2, 0)]"},
        {"-np.inf": "0.0"},
        {"-np.inf": "-1e9"},
        *({"-np.inf": value} for value in ("np.nan", "-1e6", "-1e10", "-1e18")),
        {MOVES: ALL_MOVES, AFTER: CUT, "k + most]": "move + most]"},
        {MOVES: ALL_MOVES, AFTER: CUT, "k + most]": "move + most]", PAID: "cost * abs(move)"},
    ),
    rule(
        "rental-full-lot-refuses",
        "You forbid a move that would overfill the other lot. What becomes of the extra cars?",
        before(AFTER, "if n1 - k >= len(T1) or n2 + k >= len(T2): continue"),
    ),
    slip(
        "rental-largest-move",
        "The largest move from the first lot is missing. Does `range` include its end?",
        {MOVES: "range(-min(most, n2), min(most - 1, n1) + 1)"},
        {MOVES: "range(-min(most, n2), min(most, n1))"},
    ),
    slip(
        "rental-direction",
        "A positive move takes cars from your second lot. Which way is it meant to go?",
        {"k + most]": "most - k]"},
    ),
    slip(
        "rental-negative-index",
        "Your moves stand in another order. At which index is the move k?",
        {"k + most]": "k]"},
    ),
    slip(
        "rental-signed-cost",
        "Moving cars to the first lot earns money in your model. What does a negative move cost?",
        {PAID: "cost * k"},
    ),
    slip(
        "rental-cost",
        "Your moves do not cost what you are given for each car. Where is `cost` used?",
        *({PAID: paid} for paid in ("0", "2 * abs(k)", "cost * (k != 0)")),
        {PAID: "abs(k)"},
        {PAID: "cost"},
        {PAID: "cost * max(k, 0)"},
        {PAID: "cost * (k - 1 if k > 0 else -k)"},
    ),
    slip(
        "rental-discount",
        "Your future is not discounted by the gamma that you are given. Where is it used?",
        *({FUTURE: f"{gamma} * T1 @ V @ T2.T"} for gamma in (1, 0.9)),
    ),
    slip(
        "rental-transposed",
        "One of your lots runs its day backwards. Which index of T is the morning?",
        {FUTURE: "gamma * T1 @ V @ T2"},
        {FUTURE: "gamma * T1.T @ V @ T2"},
        {FUTURE: "gamma * T1.T @ V @ T2.T"},
    ),
    misunderstanding(
        "rental-income-before-moving",
        "Your income is that of the cars before they are moved. When are they rented out?",
        {
            "income1[:, None] + income2 + ": "",
            "morning[m1, m2]": "income1[n1] + income2[n2] + morning[m1, m2]",
        },
    ),
    misunderstanding(
        "rental-no-day",
        "You take the value of the morning's cars. What happens before the next evening?",
        {FUTURE: "gamma * V"},
        {FUTURE: "gamma * T1 @ V"},
        {FUTURE: "gamma * V @ T2.T"},
    ),
    slip(
        "rental-last-car-stays",
        "You forbid a move that takes all the cars of a lot. How many must the lot have?",
        before(AFTER, "if k and k in (n1, -n2): continue"),
        before(AFTER, "if k >= n1 or -k >= n2: continue"),
        before(AFTER, "if 0 < k == n1: continue"),
    ),
    slip(
        "rental-one-way",
        "Some moves from the second lot are missing. From where to where does k run?",
        {MOVES: "range(min(most, n1) + 1)"},
        {MOVES: "range(-min(most - 1, n2), min(most, n1) + 1)"},
    ),
    rule(
        "rental-lost-cars-are-free",
        "You charge only for cars that find room in the other lot. Which ones are paid for?",
        {PAID: "cost * (m2 - n2 if k > 0 else m1 - n1)"},
    ),
    rule(
        "rental-extra-cars-stay",
        "Cars that the other lot has no room for stay where they were in your model. "
        "Where do they go?",
        *(
            {AFTER: f"fit = max(n1 + 1 - len(T1), min(k, len(T2) - 1 - n2))\n{KEPT}", PAID: paid}
            for paid in (PAID, "cost * abs(fit)")
        ),
    ),
    slip(
        "rental-capacity",
        "Your lots do not hold the number of cars that they have room for. "
        "What is the largest count in each?",
        {AFTER: "m1, m2 = min(n1 - k, len(T1) - 2), min(n2 + k, len(T2) - 2)"},
        {AFTER: "m1, m2 = np.minimum([n1 - k, n2 + k], min(len(T1), len(T2)) - 1)"},
    ),
    slip(
        "rental-cost-is-earned",
        "Every move earns money in your model. With which sign does a cost enter Q?",
        {f"- {PAID}": f"+ {PAID}"},
    ),
    misunderstanding(
        "rental-discounts-today",
        "You discount a part of what this night and day bring. Which term does gamma multiply?",
        {INCOME: f"gamma * ({INCOME})"},
        {INCOME: f"gamma * ({INCOME})", PAID: f"gamma * {PAID}"},
    ),
    slip(
        "rental-income-missing",
        "The day's income is not all in your Q. How many lots earn?",
        *({INCOME: earned} for earned in ("0", "income1[:, None]", "income2")),
    ),
    misunderstanding(
        "rental-future-before-moving",
        "Your next evening does not depend on the move. With how many cars does the day begin?",
        {
            f" + {FUTURE}": f"\nfuture = {FUTURE}",
            "morning[m1, m2]": "morning[m1, m2] + future[n1, n2]",
        },
        {"morning[m1, m2]": "morning[n1, n2]"},
    ),
    slip(
        "rental-moves-first",
        "Your Q begins with the move. Which shape is asked for?",
        {"return Q": "return Q.transpose(2, 0, 1)"},
    ),
]

STYLES = {
    "a sum for each move": {
        "morning[m1, m2]": "income1[m1] + income2[m2] + gamma * T1[m1] @ V @ T2[m2]"
    },
    "a test of each move": {
        MOVES: ALL_MOVES,
        **before(AFTER, "if k > n1 or -k > n2: continue"),
    },
    "einsum": {FUTURE: "gamma * np.einsum('mi,nj,ij->mn', T1, T2, V)"},
    "a Kronecker product": {FUTURE: "gamma * (np.kron(T1, T2) @ np.ravel(V)).reshape(np.shape(V))"},
    "pure Python with lists": {"return Q": "return Q.tolist()"},
}
