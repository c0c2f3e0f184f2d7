"""The checks on the functions. One recipe makes the public checks and their hidden siblings."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gpikit_reference import generalized, learning, solvers
from gpikit_reference.draws import Draws, require
from gpikit_reference.margins import require_clear_choices, require_clear_stop, require_clear_ties
from gpikit_reference.mdps import MDP, chain, random_mdp, two_states

from .. import models
from ..coursekit.cases import Case, Check, Shape
from ..models import CORRECTNESS, SIGNS, SIZES, TIES
from ..spec import Plan, Tier, planned

OnMDP = Callable[[str, MDP], Case]
OnTable = Callable[[str, np.ndarray], Case]
OnStep = Callable[[str, np.ndarray, learning.Step, float, float], Case]


def function_checks(draws: Draws, tier: Tier) -> list[Check]:
    recipes = Recipes(draws, tier)
    plans = {
        "greedy_policy": recipes.on_tables(greedy_case),
        "evaluate_random_policy": recipes.on_policies(partial(recipes.policy_case, False)),
        "advantages": recipes.on_policies(partial(recipes.policy_case, True)),
        "asynchronous_value_iteration": recipes.asynchronous(),
        "value_iteration": recipes.value_iteration(),
        "generalized_policy_iteration": recipes.generalized_policy_iteration(),
        "epsilon_greedy": recipes.on_tables(recipes.epsilon_case),
        "sarsa_update": recipes.on_steps(recipes.sarsa_case),
        "q_learning_update": recipes.on_steps(q_learning_case),
        "actor_critic_update": recipes.actor_critic_update(),
        "q_learning": recipes.q_learning(),
    }
    return planned(plans, tier)


def greedy_case(label: str, Q: np.ndarray) -> Case:
    require_clear_ties(Q)
    return Case(label, "greedy_policy", {"Q": Q}, solvers.first_best(Q))


def q_learning_case(
    label: str, Q: np.ndarray, step: learning.Step, alpha: float, gamma: float
) -> Case:
    arguments = {"Q": Q, **step._asdict(), "alpha": alpha, "gamma": gamma}
    expected = learning.towards(Q, step, Q[step.s_next].max(), alpha, gamma)
    return Case(label, "q_learning_update", arguments, expected)


def _traced(
    label: str, name: str, mdp: MDP, trace: generalized.Trace, given: dict[str, Any], **counts: int
) -> Case:
    require_clear_choices(mdp, trace.values)
    require_clear_stop(trace.changes, given.get("tol", 1e-7))
    expected = {"policy": trace.policies[-1], "V": trace.values[-1]}
    expected |= {part: np.array(count) for part, count in counts.items()}
    label += "".join(f", {key} = {value:g}" for key, value in given.items())
    return Case(label, name, {**mdp._asdict(), **given}, expected)


def value_case(label: str, mdp: MDP, **given: float) -> Case:
    """Without `tol`, the call leaves it to the student's default."""
    trace = generalized.iterate_values(mdp, given.get("tol", 1e-7))
    return _traced(label, "value_iteration", mdp, trace, given, sweeps=len(trace.changes))


def gpi_case(label: str, mdp: MDP, sweeps: int, **given: float) -> Case:
    trace = generalized.interleave(mdp, sweeps, given.get("tol", 1e-7))
    counts = {"total_sweeps": len(trace.changes), "action_changes": trace.action_changes}
    return _traced(
        label, "generalized_policy_iteration", mdp, trace, {"sweeps": sweeps, **given}, **counts
    )


def uncounted(case: Case) -> Case:
    """Any counts are accepted, so that a slip in counting does not cost every check."""
    parts = {name: part if part.ndim else Shape(()) for name, part in case.expected.items()}
    return replace(case, expected=parts)


class Recipes:
    def __init__(self, draws: Draws, tier: Tier) -> None:
        self.draws, self.tier = draws, tier

    def two_states(self) -> tuple[str, MDP]:
        """In a secret check the rewards are nudged, so that remembered answers earn nothing."""
        mdp = two_states()
        if self.tier is Tier.PUBLIC:
            return "the two-state MDP", mdp
        r = (mdp.r + self.draws.integers(-30, 30, 2, 2) / 100).round(2)
        return "the two-state MDP with other rewards", mdp._replace(r=r)

    def others(self) -> list[tuple[str, MDP]]:
        mdps = [models.build(self.draws, recipe) for recipe in SIZES + SIGNS]
        return [*mdps, ("integer P and r", models.deterministic(self.draws, 3, 2, 0.6))]

    def on_tables(self, make: OnTable) -> list[Plan]:
        draws = self.draws

        def sizes() -> Iterator[Case]:
            for S, A in ((2, 2), (1, 3), (3, 1), (4, 3), (2, 5)):
                yield make(f"S = {S}, A = {A}", draws.decimals(-9, 9, S, A))
            yield make("every Q negative", -1 - abs(draws.decimals(-9, 9, 12, 3)))
            yield make("integer Q", draws.integers(0, 9, 3, 4) * 4 + np.arange(4))

        def ties() -> Iterator[Case]:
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

        return [
            (CORRECTNESS, "sizes, signs and dtypes", sizes),
            (TIES, "ties and small gaps, on repeated calls", ties),
        ]

    def epsilon_case(self, label: str, Q: np.ndarray) -> Case:
        require_clear_ties(Q)
        epsilon = {(1, 3): 1.0, (2, 5): 0.0}.get(Q.shape, self.draws.integer(5, 45) / 100)
        expected = learning.exploring(Q, epsilon)
        return Case(
            f"{label}, epsilon = {epsilon}",
            "epsilon_greedy",
            {"Q": Q, "epsilon": epsilon},
            expected,
        )

    def policy_case(self, advantages: bool, label: str, mdp: MDP) -> Case:
        pi = self.draws.distributions(20, mdp.S, mdp.A)
        V = solvers.mixed_values(mdp, pi)
        if advantages:
            gains = solvers.action_values(mdp, V) - V[:, None]
            return Case(label, "advantages", {**mdp._asdict(), "pi": pi}, gains, tolerance=1e-5)
        return Case(label, "evaluate_random_policy", {**mdp._asdict(), "pi": pi}, V)

    def on_policies(self, make: OnMDP) -> list[Plan]:
        def distant() -> Iterator[Case]:
            yield make(*models.build(self.draws, ("a distant horizon", 3, 2, 0.99, 3, 9)))

        return [
            (CORRECTNESS, "the two-state MDP", lambda: [make(*self.two_states())]),
            (
                CORRECTNESS,
                "other sizes, discounts and signs",
                lambda: [make(*m) for m in self.others()],
            ),
            (CORRECTNESS, "a discount near 1", distant),
        ]

    def asynchronous(self) -> list[Plan]:
        draws = self.draws

        def case(label: str, mdp: MDP, V: np.ndarray, order: Iterable[int]) -> Case:
            arguments = {**mdp._asdict(), "V": V, "order": np.array(list(order))}
            expected = generalized.back_up(mdp, V, arguments["order"])
            return Case(label, "asynchronous_value_iteration", arguments, expected)

        def in_turn() -> Iterator[Case]:
            for label, mdp in (self.two_states(), *self.others()):
                yield case(label, mdp, draws.decimals(-9, 9, mdp.S), range(mdp.S))

        def orders() -> Iterator[Case]:
            mdp, V = random_mdp(draws, 4, 2, 0.8), draws.decimals(-9, 9, 4)
            yield case("one backup", mdp, V, [2])
            yield case("backwards", mdp, V, [3, 2, 1, 0])
            yield case("repeats and gaps", mdp, V, [1, 3, 1, 1, 0, 3])

        def integers() -> Iterator[Case]:
            yield case(
                "integer V", random_mdp(draws, 3, 2, 0.7), draws.integers(-9, 9, 3), range(3)
            )

        return [
            (CORRECTNESS, "each state in turn", in_turn),
            (CORRECTNESS, "any order", orders),
            (CORRECTNESS, "integer values", integers),
        ]

    def sweeping(self, make: Callable[..., Case]) -> list[Plan]:
        """Checks that value iteration and the generalized method share."""
        draws = self.draws

        def optimum() -> Iterator[Case]:
            return (uncounted(make(label, mdp, tol=1e-9)) for label, mdp in self.others())

        def stopping() -> Iterator[Case]:
            label, mdp = models.build(draws, ("falling values", 4, 3, 0.6, -9, -1))
            yield from (make(label, mdp, tol=tol) for tol in (0.3, 1e-2, 1e-4))
            yield make(label, mdp)
            mdp = models.absorbing(random_mdp(draws, 4, 2, 0.7, 1, 9), -1)
            yield make("an absorbing last state", mdp, tol=1e-3)
            mdp = models.absorbing(random_mdp(draws, 4, 2, 0.7, -9, -1), 0)
            yield make("an absorbing first state", mdp, tol=1e-3)
            mdp = chain(4, draws.integer(5, 9))
            yield from (make("a chain of 4 states", mdp, tol=tol) for tol in (0.5, 100.0))

        def ties() -> Iterator[Case]:
            for bonus in (0, 1e-12, 2e-6):
                mdp = models.doubled(random_mdp(draws, 3, 2, 0.4), bonus)
                yield uncounted(make(f"copies of the actions, better by {bonus:g}", mdp, tol=1e-9))

        def long() -> Iterator[Case]:
            """Over 1000 sweeps, which no usual cap allows."""
            mdp = random_mdp(draws, 2, 2, 0.99, 3, 9)
            return iter([uncounted(make("a distant horizon", mdp, tol=1e-4))])

        return [
            (
                CORRECTNESS,
                "the optimum at other sizes, discounts and signs",
                lambda: [*optimum(), *(long() if self.tier is Tier.HIDDEN else ())],
            ),
            (CORRECTNESS, "the stopping rule and the counts", stopping),
            (TIES, "tied actions", ties),
        ]

    def value_iteration(self) -> list[Plan]:
        def example() -> Iterator[Case]:
            return (value_case(*self.two_states(), tol=tol) for tol in (0.3, 1e-7))

        return [(CORRECTNESS, "the two-state MDP", example), *self.sweeping(value_case)]

    def generalized_policy_iteration(self) -> list[Plan]:
        def example() -> Iterator[Case]:
            yield from (gpi_case(*self.two_states(), 1, tol=tol) for tol in (1.5, 0.75, 0.3))
            yield from (gpi_case(*self.two_states(), k, tol=1e-7) for k in (1, 3, 100))

        def grains() -> Iterator[Case]:
            mdp = random_mdp(self.draws, 6, 3, 0.8, -2, 2)
            require(len(solvers.optimum(mdp).history) >= 3, "the start is too near the optimum")
            trace = generalized.interleave(mdp, 1, 1e-3)
            require(trace.action_changes > trace.policies[-1].astype(bool).sum(), "none turns back")
            return (gpi_case("a larger MDP", mdp, k, tol=1e-3) for k in (1, 2, 5, 1000))

        return [
            (CORRECTNESS, "the two-state MDP", example),
            (CORRECTNESS, "from one sweep a round to many", grains),
            *self.sweeping(partial(gpi_case, sweeps=3)),
        ]

    def on_steps(self, make: OnStep) -> list[Plan]:
        draws = self.draws

        def case(
            label: str, Q: np.ndarray, s: int, s_next: int, alpha: float = 0.3, gamma: float = 0.8
        ) -> Case:
            # The action taken is the worst one in the next state, where there is a choice.
            step = learning.Step(s, int(Q[s_next].argmin()), draws.integer(-500, 500) / 100, s_next)
            return make(label, Q, step, alpha, gamma)

        def table(S: int, A: int) -> np.ndarray:
            return draws.decimals(-9, 9, S, A)

        def usual() -> Iterator[Case]:
            for S, A, s, s_next in ((2, 2, 0, 1), (4, 3, 3, 1), (3, 5, 1, 2), (5, 4, 2, 0)):
                yield case(
                    f"S = {S}, A = {A}",
                    table(S, A),
                    s,
                    s_next,
                    draws.integer(1, 4) / 10,
                    draws.integer(6, 8) / 10,
                )

        def edges() -> Iterator[Case]:
            yield case("the next state is the same state", table(3, 3), 1, 1)
            yield case("one action", table(2, 1), 1, 0)
            yield case("the next pair is the same pair", table(2, 1), 1, 1)
            yield case("alpha = 1", table(3, 2), 0, 2, alpha=1.0)
            yield case("gamma = 0", table(3, 2), 2, 0, gamma=0.0)
            yield case("every entry negative", draws.decimals(-9, -1, 3, 3), 0, 1)

        def integers() -> Iterator[Case]:
            return (case("integer tables", draws.integers(-9, 9, 3, n), 0, 1) for n in (2, 3))

        return [
            (CORRECTNESS, "one transition", usual),
            (CORRECTNESS, "edge cases", edges),
            (CORRECTNESS, "integer tables", integers),
        ]

    def sarsa_case(
        self, label: str, Q: np.ndarray, step: learning.Step, alpha: float, gamma: float
    ) -> Case:
        ranked = Q[step.s_next].argsort(kind="stable")
        a_next = int(
            ranked[len(ranked) // 2 if len(ranked) > 2 else 0]
        )  # never the best of several
        arguments = {"Q": Q, **step._asdict(), "a_next": a_next, "alpha": alpha, "gamma": gamma}
        expected = learning.towards(Q, step, Q[step.s_next, a_next], alpha, gamma)
        return Case(label, "sarsa_update", arguments, expected)

    def actor_critic_update(self) -> list[Plan]:
        def case(
            label: str, table: np.ndarray, step: learning.Step, alpha: float, gamma: float
        ) -> Case:
            whole = table.dtype.kind == "i"
            theta = table // 4 if whole else (table / 5).round(3)
            V = (self.draws.integers if whole else self.draws.decimals)(-9, 9, len(table))
            rates = {"alpha": alpha, "beta": self.draws.integer(51, 90) / 100, "gamma": gamma}
            after = dict(
                zip(("theta", "V"), learning.actor_critic(theta, V, step, **rates), strict=True)
            )
            return Case(
                label,
                "actor_critic_update",
                {"theta": theta, "V": V, **step._asdict(), **rates},
                after,
            )

        def large() -> Iterator[Case]:
            table = self.draws.decimals(-9, 9, 2, 3) + 4990
            step = learning.Step(0, 1, 2.0, 1)
            yield case("preferences near 1000", table, step, 0.2, 0.7)
            yield case("preferences far apart", table * [[1, 0, -1], [0, 0, 0]], step, 0.2, 0.7)
            yield case("a row far below another", table * [[-1], [1]], step, 0.2, 0.7)

        return [*self.on_steps(case), (CORRECTNESS, "large preferences", large)]

    def q_learning(self) -> list[Plan]:
        def case(label: str, mdp: MDP, steps: int, epsilon: float, alpha: float = 0.3) -> Case:
            # The last digit keeps each number off every boundary between two choices.
            draws = (self.draws.integers(0, 99, steps, 2) / 100 + 0.0013).round(4)
            require_clear_ties(Qs := learning.q_learn(mdp, epsilon, alpha, draws))
            require(Qs[-1].any(), "nothing is learnt")
            given = {**mdp._asdict(), "epsilon": epsilon, "alpha": alpha, "draws": draws}
            return Case(f"{label}, {steps} steps, epsilon = {epsilon}", "q_learning", given, Qs[-1])

        def example() -> Iterator[Case]:
            return (case(*self.two_states(), steps, 0.8) for steps in (3, 12))

        def others() -> Iterator[Case]:
            return (case(label, mdp, 15, 0.5) for label, mdp in self.others())

        def extremes() -> Iterator[Case]:
            label, mdp = models.build(self.draws, ("negative rewards", 3, 3, 0.8, -9, -1))
            return (case(label, mdp, 30, epsilon, 1.0) for epsilon in (0.0, 1.0))

        return [
            (CORRECTNESS, "the two-state MDP", example),
            (CORRECTNESS, "random transitions, at other sizes and discounts", others),
            (CORRECTNESS, "never exploring, and always", extremes),
        ]
