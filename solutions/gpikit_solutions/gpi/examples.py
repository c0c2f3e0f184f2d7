"""Cases that several of this assignment's functions share. Each takes its own kind of example."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from gpikit.questions import Draws, Example, Parts, Tier, printed
from gpikit_reference.generalized import Trace
from gpikit_reference.learning import Step
from gpikit_reference.margins import require_clear_choices, require_clear_stop
from gpikit_reference.mdps import MDP, chain, random_mdp, two_states
from gpikit_solutions import models
from gpikit_solutions import quiz_numbers as quiz
from gpikit_solutions.models import SIGNS, SIZES, Labelled

OnTable = Callable[[str, np.ndarray], Example]
OnMDP = Callable[[str, MDP, float | None], Example]  # with a tolerance, or with the default
OnStep = Callable[[str, np.ndarray, Step, float, float], Example]  # with alpha and gamma


def two_state_mdp(draws: Draws, tier: Tier) -> Labelled:
    """Return the lesson's MDP. In a secret check its rewards are nudged, to foil a good memory."""
    mdp = two_states()
    if tier is Tier.PUBLIC:
        return "the two-state MDP", mdp
    r = (mdp.r + draws.integers(-30, 30, 2, 2) / 100).round(2)
    return "the two-state MDP with other rewards", mdp._replace(r=r)


def other_mdps(draws: Draws) -> list[Labelled]:
    """Return MDPs of other sizes, discounts, signs and dtypes."""
    mdps = models.built(draws, SIZES + SIGNS)
    return [*mdps, ("integer P and r", models.deterministic(draws, 3, 2, 0.6))]


def distant_mdp(draws: Draws) -> Labelled:
    """Return an MDP whose discount is near 1."""
    return models.build(draws, ("a distant horizon", 3, 2, 0.99, 3, 9))


def with_a_random_policy(draws: Draws, label: str, mdp: MDP) -> Example:
    """Return a call on this MDP, with the chances of a randomised policy."""
    return Example(*mdp, draws.distributions(20, mdp.S, mdp.A), label=label)


def tables_of_all_sizes(draws: Draws, make: OnTable) -> Iterator[Example]:
    """Yield tables of other shapes, signs and dtypes."""
    for S, A in ((2, 2), (1, 3), (3, 1), (4, 3), (2, 5)):
        yield make(f"S = {S}, A = {A}", draws.decimals(-9, 9, S, A))
    yield make("every Q negative", -1 - abs(draws.decimals(-9, 9, 12, 3)))
    yield make("integer Q", draws.integers(0, 9, 3, 4) * 4 + np.arange(4))


def tables_with_ties(draws: Draws, make: OnTable) -> Iterator[Example]:
    """Yield tables with ties and small gaps. Each comes again, to show a random choice."""
    for label, level, gap in (
        ("exact ties", 2, 0),
        ("a lead below 1e-11 is a tie", 3, 5e-12),
        ("a lead of 2e-6 is real", 0, 2e-6),
        ("a lead of 2e-6 is real even where Q is large", 50_000, 2e-6),
    ):
        Q = level - draws.decimals(1, 3, 4, 4)
        Q[:, 1], Q[np.arange(4), draws.integers(2, 3, 4)] = level, level + gap
        yield from [make(label, Q)] * 3
    # Rounding Q to some number of decimals splits a tie that lies across a half.
    halves = 1 + 0.5 * 10.0 ** -np.arange(6, 11)
    yield from [make("ties across a decimal", halves[:, None] + [-2e-12, 2e-12])] * 2


def result_of(mdp: MDP, trace: Trace, tol: float, **counts: int) -> Parts:
    """Return what a method that sweeps must give, if rounding decides none of it."""
    require_clear_choices(mdp, trace.values)
    require_clear_stop(trace.changes, tol)
    return Parts(policy=trace.policies[-1], V=trace.values[-1], **counts)


def runs_to_the_optimum(draws: Draws, tier: Tier, make: OnMDP) -> Iterator[Example]:
    """Yield runs on other MDPs. A hidden one takes over 1000 sweeps, which no usual cap allows."""
    for label, mdp in other_mdps(draws):
        yield make(label, mdp, 1e-9)
    if tier is Tier.HIDDEN:
        yield make("a distant horizon", random_mdp(draws, 2, 2, 0.99, 3, 9), 1e-4)


def runs_that_stop(draws: Draws, make: OnMDP) -> Iterator[Example]:
    """Yield runs that end at other times under other stopping rules."""
    label, mdp = models.build(draws, ("falling values", 4, 3, 0.6, -9, -1))
    for tol in (0.3, 1e-2, 1e-4, None):
        yield make(label, mdp, tol)
    mdp = models.absorbing(random_mdp(draws, 4, 2, 0.7, 1, 9), -1)
    yield make("an absorbing last state", mdp, 1e-3)
    mdp = models.absorbing(random_mdp(draws, 4, 2, 0.7, -9, -1), 0)
    yield make("an absorbing first state", mdp, 1e-3)
    mdp = chain(4, draws.integer(5, 9))
    for tol in (0.5, 100.0):
        yield make("a chain of 4 states", mdp, tol)


def runs_with_ties(draws: Draws, make: OnMDP) -> Iterator[Example]:
    """Yield runs in which each action has a copy."""
    for bonus in (0, 1e-12, 2e-6):
        mdp = models.doubled(random_mdp(draws, 3, 2, 0.4), bonus)
        yield make(f"copies of the actions, better by {bonus:g}", mdp, 1e-9)


def step_in(draws: Draws, Q: np.ndarray, s: int, s_next: int) -> Step:
    """Return a transition. Its action is not the best one in the next state, if there is a choice.

    Of many it is not the worst either, or to follow it would look like taking the minimum.
    """
    worst_first = Q[s_next].argsort(kind="stable")
    action = worst_first[1 if len(worst_first) > 4 else 0]
    return Step(s, int(action), draws.integer(-500, 500) / 100, s_next)


def usual_steps(draws: Draws, make: OnStep) -> Iterator[Example]:
    """Yield one transition each in tables of several shapes."""
    for S, A, s, s_next in ((2, 2, 0, 1), (4, 3, 3, 1), (3, 5, 1, 2), (5, 4, 2, 0)):
        Q = draws.decimals(-9, 9, S, A)
        alpha, gamma = draws.integer(1, 4) / 10, draws.integer(6, 8) / 10
        yield make(f"S = {S}, A = {A}", Q, step_in(draws, Q, s, s_next), alpha, gamma)


def edge_steps(draws: Draws, make: OnStep) -> Iterator[Example]:
    """Yield transitions in which entries coincide, or a rate is at its limit."""
    for label, shape, highest, s, s_next, alpha, gamma in (
        ("the next state is the same state", (3, 3), 9, 1, 1, 0.3, 0.8),
        ("one action", (2, 1), 9, 1, 0, 0.3, 0.8),
        ("the next pair is the same pair", (2, 1), 9, 1, 1, 0.3, 0.8),
        ("alpha = 1", (3, 2), 9, 0, 2, 1.0, 0.8),
        ("gamma = 0", (3, 2), 9, 2, 0, 0.3, 0.0),
        ("every entry negative", (3, 3), -1, 0, 1, 0.3, 0.8),
    ):
        Q = draws.decimals(-9, highest, *shape)
        yield make(label, Q, step_in(draws, Q, s, s_next), alpha, gamma)


def integer_steps(draws: Draws, make: OnStep) -> Iterator[Example]:
    """Yield transitions in tables with an integer dtype."""
    for A in (2, 3):
        Q = draws.integers(-9, 9, 3, A)
        yield make("integer tables", Q, step_in(draws, Q, 0, 1), 0.3, 0.8)


class QuizStep(NamedTuple):
    """One step of experience with a table Q, in numbers that can be worked by hand."""

    Q: np.ndarray
    s: int
    a: int
    reward: float
    s_next: int
    a_next: int
    alpha: float
    gamma: float

    def question(self, method: str) -> str:
        """Return the question on what this method makes of the step."""
        here, there = quiz.STATES[self.s], quiz.STATES[self.s_next]
        return (
            f"An agent has this table.{quiz.q_table(self.Q)}In {here} it takes action {self.a}, "
            f"earns {printed(self.reward)} and reaches {there}, where it takes action "
            f"{self.a_next}. With &alpha; = {self.alpha} and {quiz.GAMMA} = {self.gamma}, what is "
            f"Q({here}, {self.a}) after one update of {method}?"
        )

    def working(self, next_value: float) -> str:
        """Return the update, written out."""
        old = self.Q[self.s, self.a]
        target = f"{printed(self.reward)} + {self.gamma} &times; {quiz.term(next_value)}"
        return f"{printed(old)} + {self.alpha} &times; ({target} &minus; {quiz.term(old)})"


def quiz_step(draws: Draws) -> QuizStep:
    """Return a step in which the next action is neither the best nor the same again."""
    Q = quiz.different(draws, range(-10, 42, 2), 2, 3)
    s, s_next = draws.shuffled([0, 1])
    a, a_next = draws.shuffled(int(a) for a in np.argsort(Q[s_next])[:2])
    reward, alpha = float(draws.integer(1, 9)), draws.choice([0.1, 0.2, 0.4])
    return QuizStep(Q, s, a, reward, s_next, a_next, alpha, gamma=0.5)
