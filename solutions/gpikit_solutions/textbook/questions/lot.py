r"""
A lot has room for `room` cars. Its day goes like this:

1. The number of requests is Poisson with mean `requests`. Each is met while there are cars, and
   earns `price`. The others are lost.
2. Then a number of cars come back, which is Poisson with mean `returns`. They cannot be rented
   today.
3. Cars that the lot has no room for leave the problem.

A Poisson count is $k$ with chance $e^{-\lambda} \lambda^k / k!$, and has no upper limit. Keep its
tail: *at least* as many requests as there are cars all empty the lot.

**The rule.** Return `(T, income)`. `T[m, n]` is the chance that a day which begins with `m` cars
ends with `n`, and `income[m]` is what such a day earns on average. Both counts run from 0 to
`room`, which is between 1 and 20. The means are positive, at most 12, and may be
integers.
"""

import math
from collections.abc import Iterator

import numpy as np

from gpikit.questions import (
    Draws,
    Example,
    before,
    misunderstanding,
    require,
    rule,
    slip,
)
from gpikit_reference import rentals

TITLE = "One lot's day"
POINTS = 12
MINUTES = 20
ORDER = 6
USES: list[str] = []
TOLERANCE = 1e-6


def capped_poisson(mean: float, most: int) -> np.ndarray:
    below = [math.exp(-mean) * mean**k / math.factorial(k) for k in range(most)]
    return np.array([*below, 1 - sum(below)])


def lot(room: int, requests: float, returns: float, price: float) -> tuple[np.ndarray, np.ndarray]:
    """(T, income), of shapes (room + 1, room + 1) and (room + 1,)."""
    T, income = np.zeros((room + 1, room + 1)), np.zeros(room + 1)
    for cars in range(room + 1):
        for rented, chance in enumerate(capped_poisson(requests, cars)):
            income[cars] += chance * rented * price
            left = cars - rented
            T[cars, left:] += chance * capped_poisson(returns, room - left)
    return T, income


def expected(room: int, requests: float, returns: float, price: float) -> rentals.Lot:
    return rentals.lot(room, requests, returns, price)


def example(draws: Draws, room: int, least: int, most: int) -> Example:
    """Return a lot whose two means differ, and lie between these."""
    requests, returns = (draws.integer(10 * least + 1, 10 * most) / 10 for _ in range(2))
    require(abs(requests - returns) > 0.25, "the means are alike")
    price = draws.integer(11, 19)
    return Example(room, requests, returns, price, label=f"room for {room}")


def cases_small(draws: Draws) -> Iterator[Example]:
    """correctness: small lots, where the tails matter most"""
    for room in (1, 2, 4):
        yield example(draws, room, 0, 3)


def cases_large(draws: Draws) -> Iterator[Example]:
    """correctness: large lots, and large means"""
    yield example(draws, 20, 1, 4)
    yield example(draws, 12, 9, 12)
    yield Example(20, 12, draws.integer(2, 5), 10, label="room for 20, and means that are integers")


def cases_income(draws: Draws) -> Iterator[Example]:
    """correctness: the income alone"""
    for room in (3, 7):
        yield example(draws, room, 1, 5).ignoring("T")


TAIL, EARNS = "[*below, 1 - sum(below)]", "chance * rented * price"
LAST = "math.exp(-mean) * mean**most / math.factorial(most)"
BACK = "capped_poisson(returns, room - left)"
EXACTLY = "capped_poisson({}, {} + 1)[:-1]"

SUMS = """
    def lot(room, requests, returns, price):
        def chances(mean):
            return np.exp(-mean) * np.cumprod([1, *(mean / np.arange(1, {0}))])

        T, income = np.zeros((room + 1, room + 1)), np.zeros(room + 1)
        for cars in range(room + 1):
            for asked, p in enumerate(chances(requests)):
                income[cars] += p * price * min(asked, cars)
                evening = np.minimum(max(cars - asked, 0) + np.arange({0}), room)
                np.add.at(T[cars], evening, p * chances(returns))
        return T, income
"""

# The three places where the model answer needs the chances of a count, and which of them a
# mistake in those chances may reach.
IN_INCOME = {"income[cars] += chance": "income[cars] += counts(requests, cars)[rented]"}
IN_REQUESTS = {"left:] += chance": "left:] += counts(requests, cars)[rented]"}
IN_RETURNS = {BACK: "counts(returns, room - left)"}
EVERYWHERE = IN_INCOME | IN_REQUESTS | IN_RETURNS
PLACES = [
    EVERYWHERE,
    IN_INCOME | IN_REQUESTS,
    IN_RETURNS,
    IN_REQUESTS | IN_RETURNS,
    IN_REQUESTS,
    IN_INCOME,
]
CUT_OFFS = (8, 9, 10, 11, 12, 13, 15, 16, 20, 21, 25, 26, 30)  # numbers of terms
USUAL_CUT_OFFS = (10, 11, 12, 20, 21)


def counting(chances: str, place: dict[str, str]) -> dict[str, str]:
    """Return the edit that uses these chances there. `p` holds those of exactly 0 to `most`."""
    counts = (
        "def counts(mean, most):\n"
        "    p = np.exp(-mean) * np.cumprod([1, *(mean / np.arange(1, most + 1))])\n"
        f"    return np.array({chances})"
    )
    return place | before("T, income = ", counts)


def summing(
    terms: int | str = 60,
    *,
    weights: str = "np.outer(p, q)",
    rented: str = "np.minimum(asked, cars)",
    evening: str = "cars - rented + back",
    earned: str = "(chance * rented).sum()",
) -> str:
    """Return an answer that sums over all pairs of counts. With the defaults, it is right."""
    return f"""
        def lot(room, requests, returns, price):
            asked, back = np.indices(({terms}, {terms}))
            p, q = (
                np.exp(-mean) * np.cumprod([1, *(mean / np.arange(1, {terms}))])
                for mean in (requests, returns)
            )
            chance = {weights}
            T, income = np.zeros((room + 1, room + 1)), np.zeros(room + 1)
            for cars in range(room + 1):
                rented = {rented}
                evening = np.clip({evening}, 0, room)
                T[cars] = np.bincount(evening.ravel(), chance.ravel(), room + 1)
                income[cars] = price * {earned}
            return T, income
    """


BY_REQUESTS = "p @ rented[:, 0]"  # an income that is summed apart from the returns
RESCALED = "np.outer(p / p.sum(), q / q.sum())"
LUMPED = "np.outer([*p[:-1], 1 - p[:-1].sum()], [*q[:-1], 1 - q[:-1].sum()])"
REFILLED = "np.minimum(cars + back, room)"

MISTAKES = [
    rule(
        "lot-sums-cut-short",
        "Your sums stop at a fixed number of events, so with large means your rows sum to less "
        "than 1. Where does the rest of the chance belong?",
        *(SUMS.format(terms) for terms in CUT_OFFS),
        *(summing(terms) for terms in CUT_OFFS),
        *(summing(weights=f"np.outer(p, q) * (asked < {terms})") for terms in USUAL_CUT_OFFS),
        *(
            summing(weights=f"np.outer(p, q) * (back < {terms})", earned=BY_REQUESTS)
            for terms in USUAL_CUT_OFFS
        ),
    ),
    slip(
        "lot-integer-overflow",
        "Your chances go wrong when a mean is an integer. How large is 12**20, and an int64?",
        {"mean**k": "mean ** np.int64(k)"},
    ),
    rule(
        "lot-tails-dropped",
        "Chance leaks out of your model. What happens on a day with more events than you count?",
        {TAIL: f"[*below, {LAST}]"},
        {BACK: EXACTLY.format("returns", "room - left")},
        {"capped_poisson(requests, cars)": EXACTLY.format("requests", "cars")},
        *(counting("p", place) for place in PLACES[3:]),
        *(counting("p if most else [1]", place) for place in PLACES[:3]),
        *(counting("[*p[:-1], 0]", place) for place in PLACES[:3]),
        *(SUMS.format(terms) for terms in ("room + 1", "room + 2", "2 * room + 1", "room + 10")),
        *(summing(terms) for terms in ("room + 1", "2 * room + 1")),
    ),
    rule(
        "lot-tails-rescaled",
        "You spread each tail's chance over all smaller counts. Which outcome does it belong to?",
        {f"np.array({TAIL})": f"np.array([*below, {LAST}]) / (sum(below) + {LAST})"},
        *(counting("p / p.sum()", place) for place in PLACES[1:4]),
        summing("room + 1", weights=RESCALED),
        summing("room + 1", weights=RESCALED, earned=BY_REQUESTS),
        {
            TAIL: f"[*below, {LAST}]",
            "return T, income": "return T / T.sum(axis=1)[:, None], income",
        },
    ),
    slip(
        "lot-means-swapped",
        "Your requests have the mean of the returns. In which order are they given?",
        before("T, income = ", "requests, returns = returns, requests"),
    ),
    misunderstanding(
        "lot-mean-income",
        "Your income is that of a day with the mean number of requests. "
        "Is the mean of a minimum the minimum of the means?",
        {"return T, income": "return T, price * np.minimum(np.arange(room + 1), requests)"},
    ),
    misunderstanding(
        "lot-unmet-requests-pay",
        "Every request earns the price in your model. Can a car that is not there be rented?",
        {"return T, income": "return T, np.full(room + 1, price * requests)"},
        *(summing(terms, earned="p @ asked[:, 0]") for terms in (11, 21)),
    ),
    slip(
        "lot-price",
        "Your income does not follow the price that you are given. What does one rental earn?",
        {EARNS: "chance * rented"},
        {EARNS: "chance * rented * 10"},
    ),
    misunderstanding(
        "lot-fixed-returns",
        "The same number of cars comes back every day in your model. Is that number random?",
        {f"left:] += chance * {BACK}": "min(room, left + round(returns))] += chance"},
        {f"left:] += chance * {BACK}": "min(room, left + int(returns))] += chance"},
    ),
    slip(
        "lot-overwrites",
        "Several ways lead to one number of cars, and you keep only the last. Is it `=` or `+=`?",
        {"left:] +=": "left:] ="},
    ),
    slip(
        "lot-transposed",
        "The columns of your T sum to 1, not its rows. Which index is the morning?",
        {"return T, income": "return T.T, income"},
    ),
    slip(
        "lot-tail-off-by-one",
        "Your tails begin one count away from where they should. "
        "Which counts does *at least* take in, and which does your tail?",
        *(counting("[*p[:-1], 1 - p.sum()]", place) for place in PLACES),
        *(counting("[*p[:-1], 1 - p.sum() if most else 1]", place) for place in PLACES[:5]),
        *(counting("[*p[:-1], 1 - p[:-2].sum()]", place) for place in PLACES),
    ),
    rule(
        "lot-sums-rescaled",
        "You stop at a fixed number of events, and scale up what is left. "
        "With a mean of 12, how much chance lies beyond, and which outcome does it belong to?",
        *(summing(terms, weights=RESCALED) for terms in CUT_OFFS[:-1]),
        *(
            summing(terms, weights=RESCALED, earned=BY_REQUESTS)
            for terms in (8, 9, *USUAL_CUT_OFFS)
        ),
    ),
    rule(
        "lot-tail-at-fixed-count",
        "Your tails begin at a fixed count, whatever the lot. How many cars can a day move?",
        *(summing(terms, weights=LUMPED) for terms in (8, 9, 10, 11, 12, 13, 15, 16)),
    ),
    rule(
        "lot-returns-first",
        "Cars that come back meet the same day's requests in your model. "
        "In which order does a day go?",
        *(
            form
            for stock in (REFILLED, "cars + back")
            for form in (
                summing(rented=f"np.minimum(asked, {stock})", evening=f"{stock} - rented"),
                summing(evening=f"{stock} - asked"),
                summing(earned=f"(chance * np.minimum(asked, {stock})).sum()"),
            )
        ),
    ),
    rule(
        "lot-room-of-the-morning",
        "Your lot turns returns away as if no car had left that day. "
        "How much room is there when they arrive?",
        summing(evening=f"{REFILLED} - rented"),
    ),
    slip(
        "lot-misses-a-count",
        "An empty or a full lot is left out of your model. From where to where do the counts run?",
        {"cars in range(room + 1)": "cars in range(room)"},
        {"cars in range(room + 1)": "cars in range(1, room + 1)"},
        summing(evening="np.minimum(cars - rented + back, room - 1)"),
    ),
    slip(
        "lot-income-of-other-cars",
        "Your income counts other cars than those that go out. Which ones earn the price?",
        {EARNS: "chance * (cars - rented) * price"},
        {EARNS: "chance * cars * price"},
        summing(earned="(chance * np.maximum(cars - evening, 0)).sum()"),
    ),
    slip(
        "lot-income-not-averaged",
        "Your income is not an average over all days. How does each number of rentals enter it?",
        {EARNS: "rented * price"},
        {"income[cars] +=": "income[cars] ="},
    ),
    slip(
        "lot-one-mean",
        "Your requests and your returns have the same mean. Are both means used?",
        before("T, income = ", "returns = requests"),
        before("T, income = ", "requests = returns"),
    ),
]

STYLES = {
    "SciPy's Poisson": {
        f"return np.array({TAIL})": "from scipy.special import pdtrc\n"
        "return np.array([*below, pdtrc(most - 1, mean) if most else 1])"
    },
    "long sums in place of tails": SUMS.format(60),
    "a table of all pairs of counts": summing(),
    "pure Python with lists": {"return T, income": "return [T.tolist(), income.tolist()]"},
}
