r"""
For a policy that ends, the values are the one solution of

$$V(s) = \sum_a \pi(a \mid s) \Big[ r(s, a) + \sum_{t} P(t \mid s, a) \, V(t) \Big]$$

in the states that are not terminal, with $V = 0$ in those that are. Written for all states at once,
as it is with a discount, the system is singular. So solve it for the other states alone, or sweep.

**The rule.** Return $V^\pi$, of shape `(S,)`, within `1e-6`. If you sweep, going on until no value
changes by `1e-9` is close enough. If the episode cannot end from some state, raise `ValueError`
yourself: a solver does not always notice.
"""

from collections.abc import Iterator

import numpy as np

from gpikit.questions import (
    Draws,
    Example,
    QuizItem,
    Tier,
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
from gpikit_solutions.textbook.questions.can_end import can_end

TITLE = "Values without a discount"
POINTS = 10
MINUTES = 15
ORDER = 2
TOLERANCE = 1e-6
FUEL = 3000


def episodic_values(
    P: np.ndarray, r: np.ndarray, terminal: np.ndarray, pi: np.ndarray
) -> np.ndarray:
    """V, of shape (S,), under the chances pi."""
    if not np.all(can_end(P, terminal, pi)):
        raise ValueError("this policy can go on for ever")
    P_pi = np.einsum("sa,ast->st", pi, P)
    r_pi = (pi * r).sum(axis=1)
    going = ~terminal
    V = np.zeros(len(r))
    V[going] = np.linalg.solve(np.eye(going.sum()) - P_pi[going][:, going], r_pi[going])
    return V


def expected(P: np.ndarray, r: np.ndarray, terminal: np.ndarray, pi: np.ndarray) -> np.ndarray:
    task = Episodic(P, r, pi >= 0, terminal)
    if not episodes.reaches_an_end(task, pi).all():
        raise ValueError("the policy does not end")
    return episodes.values(task, pi)


def example(label: str, task: Episodic, pi: np.ndarray) -> Example:
    return Example(task.P, task.r, task.terminal, pi, label=label)


def cases_grids(draws: Draws, tier: Tier) -> Iterator[Example]:
    """correctness: walks in a grid"""
    exits = [0, 15] if tier is Tier.PUBLIC else [draws.integer(1, 6), draws.integer(9, 14)]
    grid = episodes.gridworld(4, 4, exits)
    yield example(f"the uniform policy, with exits {exits}", grid, grid.uniform_policy)
    grid = episodes.gridworld(2, 3, [draws.integer(1, 4)])
    pi = 0.15 + 0.4 * draws.distributions(4, 6, 4)
    yield example("a leaning walk in a 2 by 3 grid", grid, pi)


def cases_sizes(draws: Draws) -> Iterator[Example]:
    """correctness: other sizes, signs and dtypes"""
    yield example(AT_REST, coming_to_rest(draws), draws.distributions(10, 4, 2))
    for S, A, ends, low, high in (
        (2, 1, 1, 1, 9),
        (3, 3, 1, -9, 9),
        (5, 2, 2, -9, -1),
        (7, 3, 3, 1, 9),
    ):
        task = episodes.random_episodic(draws, S, A, ends, low, high)
        yield example(f"S = {S}, A = {A}", task, draws.distributions(10, S, A))
    task = episodes.random_episodic(draws, 4, 2, 1, 0, 1)._replace(r=draws.integers(1, 9, 4, 2))
    yield example("integer r and pi", task, np.eye(2, dtype=int)[draws.integers(0, 1, 4)])


def cases_refusals(draws: Draws) -> Iterator[Example]:
    """endless policies: only those are refused"""
    grid = episodes.gridworld(2, 3, [0])
    grid = grid._replace(r=-draws.decimals(1, 3, 6, 4))
    yield example("a policy that ends", grid, np.eye(4)[[0, 3, 3, 0, 0, 0]])
    yield example("always up", grid, np.eye(4)[[0] * 6])
    yield example("two cells that lead to each other", grid, np.eye(4)[[0, 3, 2, 0, 3, 0]])
    # Rounding keeps this system from being singular, and its sweeps settle at once.
    P = np.zeros((1, 4, 4))
    P[0, :, 1:] = [0.1, 0.2, 0.7], [0.1, 0.2, 0.7], [0.7, 0.2, 0.1], [0.3, 0.6, 0.1]
    loop = Episodic(P, np.zeros((4, 1)), np.ones((4, 1), bool), np.arange(4) == 0)
    yield example("a loop that pays nothing", loop, np.ones((4, 1)))


REFUSES = "not np.all(can_end(P, terminal, pi))"
FLOW, MIXED = "P_pi[going][:, going]", 'P_pi = np.einsum("sa,ast->st", pi, P)'
SOLVE = f"V[going] = np.linalg.solve(np.eye(going.sum()) - {FLOW}, r_pi[going])"
SWEEPS = (
    "while True:\n    V, old = going * (r_pi + P_pi @ V), V\n    if abs(V - old).max() < {}: break"
)
SWEEPS_OF_EVERY_STATE = SWEEPS.format(1e-9).replace("going * ", "")

MISTAKES = [
    rule(
        "episodic-no-refusal",
        "An endless policy gets no ValueError from your code. "
        "Is one raised if any state cannot end?",
        {REFUSES: "False"},
    ),
    slip(
        "episodic-refuses-rarely",
        "You refuse a policy only if it can end from no state at all. How many must it end from?",
        {REFUSES: "not np.any(can_end(P, terminal, pi)[~terminal])"},
    ),
    misunderstanding(
        "episodic-discounted",
        "Your values are those of a discount below 1. What makes the sum finite here?",
        *({FLOW: f"{gamma} * {FLOW}"} for gamma in (0.9, 0.99, 0.999, 0.9999, 0.95)),
    ),
    rule(
        "episodic-terminal-pays",
        "Your terminal states earn their reward once. Is an action taken there?",
        {SOLVE: "V = np.linalg.solve(np.eye(len(r)) - going[:, None] * P_pi, r_pi)"},
        before("return V", "V[terminal] = r_pi[terminal]"),
    ),
    rule(
        "episodic-forgets-terminals",
        "Your sweeps update the terminal states like any other, so on most tasks the values never "
        "settle. What must a terminal state be worth after each sweep?",
        {SOLVE: SWEEPS_OF_EVERY_STATE},
        {SOLVE: SWEEPS_OF_EVERY_STATE, "return V": "return going * V"},
    ),
    rule(
        "episodic-corners",
        "Your code is right only if the first and the last state are the terminal ones. "
        "What says which they are?",
        {"~terminal": "~np.isin(np.arange(len(r)), (0, len(r) - 1))"},
    ),
    slip(
        "episodic-transposed",
        "Your chain runs backwards. Which index of P is the state that you leave?",
        {FLOW: f"{FLOW}.T"},
    ),
    misunderstanding(
        "episodic-uniform",
        "You average over the actions with equal weights. Whose chances should count?",
        before(MIXED, "pi = np.full(r.shape, 1 / r.shape[1])"),
        {MIXED: "P_pi = P.mean(axis=0)"},
        {"(pi * r).sum(axis=1)": "r.mean(axis=1)"},
    ),
    rule(
        "episodic-counts-steps",
        "Your values take every reward to be -1. Where is r used?",
        {"(pi * r).sum(axis=1)": "-np.ones(len(r))"},
    ),
    slip(
        "episodic-without-terminals",
        "Your vector leaves the terminal states out. Which shape is asked for?",
        {"return V": "return V[going]"},
    ),
    slip(
        "episodic-integer-dtype",
        "Your values lose their fractions when r holds integers. Which dtype does your V inherit?",
        {"np.zeros(len(r))": "np.zeros_like(r_pi)"},
    ),
    rule(
        "episodic-stops-early",
        "Your values are close, but not within 1e-6. Do you round them, or stop too soon?",
        *({SOLVE: SWEEPS.format(change)} for change in (1e-4, 1e-6)),
        sign="close",
    ),
    misunderstanding(
        "episodic-likeliest-action",
        "You evaluate only the policy's likeliest action. What does a row of pi hold?",
        before(MIXED, "pi = np.eye(len(P))[pi.argmax(axis=1)]"),
    ),
    slip(
        "episodic-rewards-not-weighted",
        "Each state earns the rewards of all its actions together. How often is each one taken?",
        {"(pi * r).sum(axis=1)": "r.sum(axis=1)"},
    ),
    misunderstanding(
        "episodic-last-step-free",
        "The step into a terminal state earns nothing in your code. In which state is it taken?",
        {"(pi * r).sum(axis=1)": "(pi * r * (P @ ~terminal).T).sum(axis=1)"},
    ),
    slip(
        "episodic-sign",
        "A sign is wrong in the system that you solve. What is left when all of V is on one side?",
        {f"- {FLOW}": f"+ {FLOW}"},
        {"r_pi[going])": "-r_pi[going])"},
    ),
    slip(
        "episodic-no-absolute",
        "You stop at once when values are falling. What sign can a change have?",
        {SOLVE: SWEEPS.format(1e-9).replace("abs(V - old)", "(V - old)")},
    ),
    rule(
        "episodic-capped",
        "Your run is cut off after a fixed number of sweeps. What should end the loop?",
        *({SOLVE: f"for _ in range({cap}): V = going * (r_pi + P_pi @ V)"} for cap in (10, 50)),
    ),
    slip(
        "episodic-one-sweep",
        "You always stop after one sweep. Is V compared with itself, or the `return` too early?",
        {SOLVE: SWEEPS.format("np.inf")},
        {
            SOLVE: "while True:\n"
            "    for s in np.flatnonzero(going): V[s] = r_pi[s] + P_pi[s] @ V\n    break"
        },
    ),
    slip(
        "episodic-wrong-exception",
        "You find an endless policy, but signal it with another exception. Which one is asked for?",
        {"raise ValueError": "raise RuntimeError"},
    ),
]

STYLES = {
    "evaluation by sweeps": {SOLVE: SWEEPS.format(1e-9)},
    "sweeps in place": {
        SOLVE: "change = 1\nwhile change >= 1e-9:\n    old = V.copy()\n"
        "    for s in np.flatnonzero(going): V[s] = r_pi[s] + P_pi[s] @ V\n"
        "    change = abs(V - old).max()"
    },
    "terminal rows set to zero": {
        SOLVE: "V = np.linalg.solve(np.eye(len(r)) - going[:, None] * P_pi, going * r_pi)"
    },
    "least squares": {
        "np.linalg.solve(": "np.linalg.lstsq(",
        "r_pi[going])": "r_pi[going], None)[0]",
    },
    "the inverse": {SOLVE: f"V[going] = np.linalg.inv(np.eye(going.sum()) - {FLOW}) @ r_pi[going]"},
    "pure Python with lists": {"return V": "return V.tolist()"},
}


def quiz_episode(draws: Draws) -> QuizItem:
    """The value of an episode"""
    going_on = quiz.different(draws, (2, 4, 6, 8), 2) / 10
    pi = np.array([[p, 1 - p] for p in (*going_on, 1)]).round(1)
    P, terminal = np.identity(3)[[[1, 0, 2], [2, 2, 2]]], np.arange(3) == 2
    # The values are drawn first, so that solving for them gives whole numbers.
    V = quiz.different(draws, range(2, 25), 2)
    r = np.zeros((3, 2))
    for s in (0, 1):
        for reward in draws.shuffled(range(-6, 0)):
            r[s] = reward, (V[s] - pi[s, 0] * (reward + V[1 - s])) / pi[s, 1]
            if np.isclose(r[s, 1], round(r[s, 1])):
                break
    require(np.allclose(r, r.round()) and abs(r).max() < 40, "a reward is no small whole number")
    titles = ["reward, go on", "reward, quit", "chance of going on"]
    rows = quiz.by_state(titles, np.column_stack([r[:2], going_on]))
    x, y = map(printed, (pi * r).sum(axis=1)[:2])
    return QuizItem(
        text="In X and in Y you can go on to the other state, or quit, which ends the episode. "
        f"A policy chooses at random.{rows}With no discount, what is its value in X?",
        arguments=(P, r.round(), terminal, pi),
        ask=lambda function, *arguments: function(*arguments)[0],
        working=f"X = {x} + {going_on[0]} Y and Y = {y} + {going_on[1]} X, so "
        f"X = {printed(V[0])} and Y = {printed(V[1])}.",
        mistakes=["episodic-uniform", "episodic-transposed", "episodic-counts-steps"],
        minutes=4,
    )
