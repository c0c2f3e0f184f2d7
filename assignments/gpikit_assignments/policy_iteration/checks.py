"""The checks on the six functions. One recipe makes the public checks and their hidden siblings."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gpikit_reference import solvers
from gpikit_reference.draws import Draws, require
from gpikit_reference.margins import require_clear_run, require_clear_ties
from gpikit_reference.mdps import MDP, chain, random_mdp, study

from .. import models
from ..coursekit.cases import Acceptance, Case, Check, Refusal, Rounds
from ..models import BROKEN, CORRECTNESS, SIGNS, SIZES, STARTS, TIES
from ..spec import Plan, Tier, planned
from . import broken

# Makes the case for one function from a label, an MDP and a policy.
OnPolicy = Callable[[str, MDP, np.ndarray], Case]
REPEATS = 3


def function_checks(draws: Draws, tier: Tier) -> list[Check]:
    recipes = Recipes(draws, tier)
    plans = {
        "check_transitions": recipes.check_transitions(),
        "evaluate_policy": recipes.evaluate_policy(),
        "q_from_v": recipes.lookahead(q_case),
        "improve_policy": recipes.improve_policy(),
        "policy_iteration": recipes.policy_iteration(),
        "modified_policy_iteration": recipes.modified_policy_iteration(),
    }
    return planned(plans, tier)


def _case(label: str, name: str, mdp: MDP, expected: Any, **more: Any) -> Case:
    letters = "CH" if label.startswith("the study") else ""
    return Case(label, name, {**mdp._asdict(), **more}, expected, letters=letters)


def _spelled(label: str, policy: np.ndarray) -> str:
    letters = label.startswith("the study")
    return " ".join("CH"[a] if letters else str(a) for a in policy)


def evaluate_case(label: str, mdp: MDP, policy: np.ndarray) -> Case:
    label = f"{label}, under the policy {_spelled(label, policy)}"
    return _case(label, "evaluate_policy", mdp, solvers.values(mdp, policy), policy=policy)


def q_case(label: str, mdp: MDP, V: np.ndarray) -> Case:
    return _case(label, "q_from_v", mdp, solvers.action_values(mdp, V), V=V)


def improve_case(label: str, mdp: MDP, V: np.ndarray) -> Case:
    require_clear_ties(solvers.action_values(mdp, V))
    return _case(label, "improve_policy", mdp, solvers.greedy(mdp, V), V=V)


def _run_case(label: str, name: str, mdp: MDP, run: solvers.Run, **more: Any) -> Case:
    start = run.history[0][0]
    label += f", starting from {_spelled(label, start) if start.any() or mdp.S < 9 else 'action 0'}"
    policies, values = map(np.array, zip(*run.history, strict=True))
    expected = {
        "policy": run.policy,
        "V": run.V,
        "history": Rounds({"policy": policies, "V": values}),
    }
    return _case(label, name, mdp, expected, initial_policy=start, **more)


def iteration_case(label: str, mdp: MDP, start: np.ndarray) -> Case:
    run = solvers.iterate(mdp, start)
    require_clear_run(mdp, run)
    return _run_case(label, "policy_iteration", mdp, run)


def modified_case(label: str, mdp: MDP, start: np.ndarray, m: int, tol: float | None) -> Case:
    """Without `tol`, the call leaves it to the student's default."""
    run = solvers.iterate_modified(mdp, start, m, tol or 1e-8)
    require_clear_run(mdp, run, tol or 1e-8)
    more = {"m": m, "tol": tol} if tol else {"m": m}
    label += "".join(f", {name} = {value:g}" for name, value in more.items())
    return _run_case(label, "modified_policy_iteration", mdp, run, **more)


def final_answer(case: Case) -> Case:
    """The same call, with any history accepted, so that a slip in it does not cost every check."""
    return replace(case, expected={**case.expected, "history": Acceptance()})


def _valid(label: str, P: np.ndarray) -> Case:
    return Case(label, "check_transitions", {"P": P}, Acceptance())


def _invalid(arrays: Iterable[broken.Labelled]) -> Iterator[Case]:
    return (Case(label, "check_transitions", {"P": P}, Refusal()) for label, P in arrays)


class Recipes:
    def __init__(self, draws: Draws, tier: Tier) -> None:
        self.draws, self.tier = draws, tier
        self.hidden = tier is Tier.HIDDEN

    def study(self, usual_gamma: float) -> tuple[str, MDP]:
        """In a secret check the rewards are nudged, so that remembered answers earn nothing."""
        mdp = study(usual_gamma)
        label = f"the study-planning MDP at gamma = {usual_gamma}"
        if self.tier is not Tier.PUBLIC:
            return f"{label} with other rewards", mdp._replace(
                r=(mdp.r + self.draws.integers(-9, 9, 3, 2) / 100).round(2)
            )
        return label, mdp

    def others(self, recipes: Iterable[models.Recipe]) -> list[tuple[str, MDP]]:
        return [models.build(self.draws, recipe) for recipe in recipes]

    def whole_numbers(self) -> list[tuple[str, MDP]]:
        mdp = models.with_integers(self.draws, random_mdp(self.draws, 4, 2, 0.7))
        return [
            ("integer r", mdp),
            ("integer P and r", models.deterministic(self.draws, 3, 2, 0.6)),
        ]

    def on_policies(self, make: OnPolicy, mdps: Iterable[tuple[str, MDP]]) -> Iterator[Case]:
        return (make(label, mdp, models.mixed_policy(self.draws, mdp)) for label, mdp in mdps)

    def check_transitions(self) -> list[Plan]:
        draws = self.draws

        def sums() -> Iterator[Case]:
            P = broken.twin(draws, 3, 2)
            yield _valid("valid", P)
            yield from _invalid(broken.wrong_sums(P, draws.integer(0, 1), draws.integer(0, 2)))
            yield from (_valid(label, near) for label, near in broken.rounded(P))

        def entries() -> Iterator[Case]:
            P = broken.twin(draws, 4, 3)
            yield _valid("valid", P)
            yield from _invalid(broken.wrong_entries(P, 1, draws.integer(1, 2)))
            certain = models.deterministic(draws, 3, 2, 0).P
            yield _valid("valid: integer zeros and ones", certain)
            yield _valid("valid: negative zeros", np.where(certain, 1.0, -0.0))

        def shapes() -> Iterator[Case]:
            for label, mdp in self.others(SIZES):
                yield _valid(f"valid: {label.split(' (')[0]}", mdp.P)
            yield from _invalid(broken.wrong_shapes(draws))

        def anywhere() -> Iterator[Case]:
            P = broken.twin(draws, *((4, 3) if self.hidden else (2, 3)))
            yield _valid("valid", P)
            yield from _invalid(broken.one_bad_row(P))
            if self.hidden:
                # Errors that are added up over rows, or averaged, show only where there are many.
                P = np.tile(broken.twin(draws, 2, 1), (650, 1, 1))
                yield _valid("valid: 1300 rows that sum to 1 + 8e-10", P * (1 + 8e-10))
                off = broken.with_row(P, 0, 1, 1.00015 * P[0, 1])
                yield from _invalid([("one row in 1300 sums to 1.00015", off)])

        return [
            (BROKEN, "row sums", sums),
            (BROKEN, "negative and non-finite entries", entries),
            (BROKEN, "shapes", shapes),
            (BROKEN, "one bad row anywhere", anywhere),
        ]

    def refusals(self, make: OnPolicy) -> Iterator[Case]:
        """A valid twin and its broken copies. Action 2 is so poor that no policy ever takes it."""
        mdp = MDP(broken.twin(self.draws, 3, 3), self.draws.decimals(1, 5, 3, 3), 0.5)
        mdp.r[:, 2] -= 50
        policy, s = np.array([1, 0, 1]), self.draws.choice((0, 2))
        valid = make("the valid twin", mdp, policy)
        rounded = make("valid: rows sum to 1 + 8e-10", mdp._replace(P=mdp.P * (1 + 8e-10)), policy)
        # Whether the answer is right is for the other checks to say.
        yield from (replace(case, expected=Acceptance(worked=True)) for case in (valid, rounded))
        unused = broken.with_row(mdp.P, 2, s, 0.9 * mdp.P[2, s])
        arrays = [
            *broken.wrong_sums(mdp.P, 1, s),
            (f"P[2, {s}] sums to 0.9, under an action that is never taken", unused),
            *broken.wrong_entries(mdp.P, 1, s),
        ]
        for index, (label, P) in enumerate(arrays):
            arguments = {**(valid.arguments or {}), "P": P}
            # On the first, mild, error a repaired P and an unchecked P give different values.
            yield Case(label, valid.name, arguments, Refusal(telling=index == 0))

    def evaluate_policy(self) -> list[Plan]:
        def on_study() -> Iterator[Case]:
            label, mdp = self.study(0.9)
            yield from (evaluate_case(label, mdp, policy) for policy in mdp.policies())

        def sizes() -> Iterator[Case]:
            return self.on_policies(evaluate_case, self.others(SIZES) + self.whole_numbers())

        def discounts() -> Iterator[Case]:
            mdps = self.others(SIGNS)
            for label, state in (("last", -1), ("first", 0)):
                mdp = models.absorbing(random_mdp(self.draws, 4, 2, 0.8, 1, 9), state)
                mdps.append((f"an absorbing {label} state", mdp))
            mdps += self.others([("a distant horizon", 3, 2, 0.99, 3, 9)])
            return self.on_policies(evaluate_case, mdps)

        return [
            (CORRECTNESS, "the study-planning MDP", on_study),
            (CORRECTNESS, "other sizes and dtypes", sizes),
            (CORRECTNESS, "other discounts and signs", discounts),
            (BROKEN, "only a broken P is refused", partial(self.refusals, evaluate_case)),
        ]

    def lookahead(self, make: OnPolicy) -> list[Plan]:
        """Checks for the two functions that take any V."""
        draws = self.draws

        def on_study() -> Iterator[Case]:
            for gamma in (0.9, 0.5):
                label, mdp = self.study(gamma)
                for policy in mdp.policies()[::3]:
                    V = solvers.values(mdp, policy).round(3)
                    yield make(f"{label}, with the values of {_spelled(label, policy)}", mdp, V)

        def sizes() -> Iterator[Case]:
            for label, mdp in self.others((*SIZES, ("many states", 16, 3, 0.6, -5, 5))):
                yield make(label, mdp, draws.decimals(-20, 20, mdp.S))
            for label, mdp in self.whole_numbers():
                yield make(f"{label}, and integer V", mdp, draws.integers(-9, 9, mdp.S))
            mdp = random_mdp(draws, 8, 3, 0.2, 0, 1)
            mdp = mdp._replace(r=np.ones((8, 3), dtype=np.int64))
            yield make("integer r and V; Q differs by fractions", mdp, draws.integers(0, 4, 8))

        def signs() -> Iterator[Case]:
            for label, mdp in self.others(SIGNS):
                yield make(label, mdp, draws.decimals(1, 20, mdp.S) * np.sign(mdp.r.sum()))
            mdp = random_mdp(draws, 5, 3, 0.99, -2000, -1000)
            yield make("every Q far below zero", mdp, draws.decimals(-9999, -9000, 5))
            mdp = random_mdp(draws, 5, 3, 0.5, -9, 9)
            yield make(
                "small rewards", mdp._replace(r=mdp.r / 1000), draws.decimals(-1, 1, 5) / 100
            )

        return [
            (CORRECTNESS, "the study-planning MDP", on_study),
            (CORRECTNESS, "other sizes and dtypes", sizes),
            (CORRECTNESS, "other discounts and signs", signs),
        ]

    def improve_policy(self) -> list[Plan]:
        draws = self.draws

        def staged(label: str, level: float, gaps: Iterable[float]) -> list[Case]:
            """In each state a later action leads an earlier one by a gap. Two are far off."""
            rows = []
            for gap in gaps:
                early = draws.integer(1, 2)
                rows.append(level - draws.decimals(1, 3, 4))
                rows[-1][[early, draws.integer(early + 1, 3)]] = level - gap / 2, level + gap / 2
            S = len(rows)
            mdp = MDP(np.stack([draws.distributions(20, S, S)] * 4), np.array(rows), 0.5)
            return [improve_case(label, mdp, np.zeros(S))] * 2

        def exact() -> Iterator[Case]:
            yield from staged("two best actions, neither of them action 0", 2, [0] * 4)
            mdp = models.doubled(random_mdp(draws, 5, 2, 0.7))
            yield from [improve_case("every action twice", mdp, draws.decimals(-9, 9, 5))] * REPEATS
            flat = MDP(draws.distributions(4, 3, 4, 4), np.ones((4, 3)), 0.5)
            yield from [improve_case("all actions tie", flat, np.full(4, 2.0))] * REPEATS

        def rounding() -> Iterator[Case]:
            yield from staged("a lead below 1e-11 is a tie", 3, [1e-13, 1e-12, 8e-12])
            yield from staged("ties at Q near 0", 0, [1e-13, 1e-12, 8e-12])
            # Rounding Q to some number of decimals splits a tie that lies across a half.
            for digits in (6, 7, 8, 9, 10):
                yield from staged(
                    f"ties across decimal {digits}", 1 + 0.5 * 10**-digits, [4e-12] * 2
                )
            yield from staged("a lead of 2e-6 or more is real", 3, [2e-6, 2e-5, 2e-3])
            yield from staged("a lead of 2e-6 is real where Q is near 0", 0, [2e-6] * 2)
            yield from staged("a lead of 2e-6 is real even where Q is large", 50_000, [2e-6] * 2)

        return [
            *self.lookahead(improve_case),
            (TIES, "exact ties, on repeated calls", exact),
            (TIES, "rounding ties and small real gaps", rounding),
        ]

    def iteration(self, make: OnPolicy, finish: OnPolicy, larger: Callable[[], MDP]) -> list[Plan]:
        """Checks that the two iterations share. Cases from `finish` ask only for the optimum."""
        draws = self.draws

        def others() -> Iterator[Case]:
            mdps = self.others(SIZES + SIGNS) + self.whole_numbers()
            return self.on_policies(finish, mdps)

        def ties() -> Iterator[Case]:
            mdp = random_mdp(draws, 4, 2, 0.4)
            best = solvers.optimum(mdp).policy
            require(best.any(), "action 0 is optimal everywhere")
            twice = make("every action twice", models.doubled(mdp), best + 2)
            yield from [twice] * 2
            yield from [make("copies better by 1e-12", models.doubled(mdp, 1e-12), 1 - best)] * 2
            yield from [make("copies better by 2e-6", models.doubled(mdp, 2e-6), best)] * 2

        def starts() -> Iterator[Case]:
            label, mdp = ("a larger MDP", larger()) if self.hidden else self.study(0.9)
            return (make(label, mdp, start) for start in mdp.policies())

        return [
            (CORRECTNESS, "the optimum at other sizes, discounts and signs", others),
            (TIES, "tied actions, on repeated calls", ties),
            (STARTS, "a larger MDP" if self.hidden else "the study-planning MDP", starts),
            (BROKEN, "only a broken P is refused", partial(self.refusals, finish)),
        ]

    def winding(self, gamma: float) -> MDP:
        """An MDP in which some start needs at least three rounds."""
        mdp = random_mdp(self.draws, 4, 2, gamma, -2, 2)
        rounds = [len(solvers.iterate(mdp, start).history) for start in mdp.policies()]
        require(max(rounds) >= 3, "every start is too near the optimum")
        return mdp

    def policy_iteration(self) -> list[Plan]:
        def on_study() -> Iterator[Case]:
            for gamma in (0.5, 0.9, 0.99):
                label, mdp = self.study(gamma)
                yield iteration_case(label, mdp, mdp.first_actions())

        def long() -> Iterator[Case]:
            mdp = chain(102 if self.hidden else 31, self.draws.integer(50, 150))
            yield finish(f"a chain of {mdp.S} states", mdp, mdp.first_actions())

        def finish(label: str, mdp: MDP, start: np.ndarray) -> Case:
            return final_answer(iteration_case(label, mdp, start))

        return [
            (CORRECTNESS, "the study-planning MDP", on_study),
            *self.iteration(iteration_case, finish, partial(self.winding, 0.8)),
            (CORRECTNESS, "as many rounds as it takes", long),
        ]

    def modified_policy_iteration(self) -> list[Plan]:
        def on_study() -> Iterator[Case]:
            label, mdp = self.study(0.5)
            # Many sweeps and a loose tol: even code that forgets V between rounds gets to return.
            yield modified_case(label, mdp, np.array([1, 0, 0]), 8, 0.2)
            yield modified_case(label, mdp, mdp.first_actions(), 2, None)
            label, mdp = self.study(0.9)
            yield modified_case(label, mdp, mdp.first_actions(), 5 if self.hidden else 10, None)
            if not self.hidden:
                # Over 1000 rounds, which no usual cap allows. It is too costly to run twice.
                yield final_answer(modified_case(*self.study(0.99), mdp.first_actions(), 1, 1e-4))

        def stopping() -> Iterator[Case]:
            label, mdp = models.build(self.draws, ("falling values", 4, 3, 0.6, -9, -1))
            start = models.mixed_policy(self.draws, mdp)
            for m, tol in ((1, 1e-3), (2, 1e-2), (3, 1e-5), (4, 0.1)):
                yield modified_case(label, mdp, start, m, tol)
            early = modified_case("a stop in the first round", mdp, start, 2, 100.0)
            require((early.expected["policy"] != start).any(), "the start is already greedy")
            yield early
            for label, state, rewards in (("last", -1, (1, 9)), ("first", 0, (-9, -1))):
                mdp = models.absorbing(random_mdp(self.draws, 3, 2, 0.6, *rewards), state)
                yield modified_case(
                    f"an absorbing {label} state", mdp, mdp.first_actions(), 2, 1e-3
                )

        def brief(label: str, mdp: MDP, start: np.ndarray) -> Case:
            return modified_case(label, mdp, start, 6 if mdp.gamma >= 0.9 else 3, 0.02)

        def finish(label: str, mdp: MDP, start: np.ndarray) -> Case:
            return final_answer(modified_case(label, mdp, start, 8, None))

        return [
            (CORRECTNESS, "the study-planning MDP", on_study),
            (CORRECTNESS, "the stopping rule", stopping),
            *self.iteration(brief, finish, partial(self.winding, 0.6)),
        ]
