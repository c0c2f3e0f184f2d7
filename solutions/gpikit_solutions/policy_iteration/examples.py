"""Cases that several of this assignment's functions share. Each takes its own kind of example."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from gpikit.questions import EVERYTHING, Draws, Example, Parts, Refusal, Rounds, Tier, require
from gpikit_reference import solvers
from gpikit_reference.mdps import MDP, random_mdp, study
from gpikit_solutions import models
from gpikit_solutions.models import SIGNS, SIZES, Labelled
from gpikit_solutions.policy_iteration import broken

# Makes one function's example from a label, an MDP, and a policy or a vector of values.
Make = Callable[[str, MDP, np.ndarray], Example]
STUDY = "the study-planning MDP"


def example(label: str, mdp: MDP, *more: Any) -> Example:
    """Return a call on this MDP. The study-planning MDP's actions are shown as C and H."""
    return Example(*mdp, *more, label=label, letters="CH" if label.startswith(STUDY) else "")


def spelled(label: str, policy: np.ndarray) -> str:
    """Return a policy as the feedback on this MDP shows it."""
    return " ".join("CH"[a] if label.startswith(STUDY) else str(a) for a in policy)


def from_start(label: str, start: np.ndarray) -> str:
    """Return the label of a run that begins with this policy."""
    is_worth_spelling = start.any() or len(start) < 9
    return f"{label}, starting from {spelled(label, start) if is_worth_spelling else 'action 0'}"


def result_of(run: solvers.Run) -> Parts:
    """Return what both iterations must give."""
    policies = np.array([policy for policy, _ in run.history])
    values = np.array([V for _, V in run.history])
    return Parts(policy=run.policy, V=run.V, history=Rounds({"policy": policies, "V": values}))


def study_mdp(draws: Draws, tier: Tier, gamma: float) -> Labelled:
    """Return the lesson's MDP. In a secret check its rewards are nudged, to foil a good memory."""
    mdp, label = study(gamma), f"{STUDY} at gamma = {gamma}"
    if tier is Tier.PUBLIC:
        return label, mdp
    r = (mdp.r + draws.integers(-9, 9, 3, 2) / 100).round(2)
    return f"{label} with other rewards", mdp._replace(r=r)


def whole_numbers(draws: Draws) -> list[Labelled]:
    """Return MDPs whose arrays have an integer dtype."""
    mdp = models.with_integers(draws, random_mdp(draws, 4, 2, 0.7))
    return [("integer r", mdp), ("integer P and r", models.deterministic(draws, 3, 2, 0.6))]


def on_policies(draws: Draws, make: Make, mdps: Iterable[Labelled]) -> Iterator[Example]:
    """Yield an example on each MDP, with a policy that mixes its actions."""
    for label, mdp in mdps:
        yield make(label, mdp, models.mixed_policy(draws, mdp))


def refusals(draws: Draws, make: Make) -> Iterator[Example]:
    """Yield a valid twin and its broken copies. Action 2 is so poor that no policy takes it."""
    mdp = MDP(broken.twin(draws, 3, 3), draws.decimals(1, 5, 3, 3), 0.5)
    mdp.r[:, 2] -= 50
    policy, s = np.array([1, 0, 1]), draws.choice((0, 2))
    valid = make("the valid twin", mdp, policy)
    rounded = make("valid: rows sum to 1 + 8e-10", mdp._replace(P=mdp.P * (1 + 8e-10)), policy)
    # Whether the answer is right is for the other checks to say.
    yield valid.ignoring(EVERYTHING)
    yield rounded.ignoring(EVERYTHING)
    unused = broken.with_row(mdp.P, 2, s, 0.9 * mdp.P[2, s])
    arrays = [
        *broken.wrong_sums(mdp.P, 1, s),
        (f"P[2, {s}] sums to 0.9, under an action that is never taken", unused),
        *broken.wrong_entries(mdp.P, 1, s),
    ]
    for index, (label, P) in enumerate(arrays):
        # On the first, mild, error a repaired P and an unchecked P give different values.
        yield Example(P, *valid.arguments[1:], label=label, expected=Refusal(telling=index == 0))


def lookaheads_on_the_study_mdp(draws: Draws, tier: Tier) -> Iterator[Example]:
    """Yield the values of some of its policies, for the functions that take any V."""
    for gamma in (0.9, 0.5):
        label, mdp = study_mdp(draws, tier, gamma)
        for policy in mdp.policies()[::3]:
            V = solvers.values(mdp, policy).round(3)
            yield example(f"{label}, with the values of {spelled(label, policy)}", mdp, V)


def lookaheads_of_other_sizes(draws: Draws) -> Iterator[Example]:
    """Yield any V on MDPs of other shapes and dtypes."""
    for label, mdp in models.built(draws, (*SIZES, ("many states", 16, 3, 0.6, -5, 5))):
        yield example(label, mdp, draws.decimals(-20, 20, mdp.S))
    for label, mdp in whole_numbers(draws):
        yield example(f"{label}, and integer V", mdp, draws.integers(-9, 9, mdp.S))
    mdp = random_mdp(draws, 8, 3, 0.2, 0, 1)._replace(r=np.ones((8, 3), dtype=np.int64))
    yield example("integer r and V; Q differs by fractions", mdp, draws.integers(0, 4, 8))


def lookaheads_of_other_signs(draws: Draws) -> Iterator[Example]:
    """Yield any V on MDPs of other discounts, signs and scales."""
    for label, mdp in models.built(draws, SIGNS):
        yield example(label, mdp, draws.decimals(1, 20, mdp.S) * np.sign(mdp.r.sum()))
    mdp = random_mdp(draws, 5, 3, 0.99, -2000, -1000)
    yield example("every Q far below zero", mdp, draws.decimals(-9999, -9000, 5))
    mdp = random_mdp(draws, 5, 3, 0.5, -9, 9)
    yield example("small rewards", mdp._replace(r=mdp.r / 1000), draws.decimals(-1, 1, 5) / 100)


def runs_on_other_mdps(draws: Draws, make: Make) -> Iterator[Example]:
    """Yield runs at other sizes, discounts and signs."""
    mdps = models.built(draws, SIZES + SIGNS) + whole_numbers(draws)
    return on_policies(draws, make, mdps)


def runs_with_ties(draws: Draws, make: Make) -> Iterator[Example]:
    """Yield runs in which each action has a copy. Each is made twice, to show a random choice."""
    mdp = random_mdp(draws, 4, 2, 0.4)
    best = solvers.optimum(mdp).policy
    require(best.any(), "action 0 is optimal everywhere")
    yield from [make("every action twice", models.doubled(mdp), best + 2)] * 2
    yield from [make("copies better by 1e-12", models.doubled(mdp, 1e-12), 1 - best)] * 2
    yield from [make("copies better by 2e-6", models.doubled(mdp, 2e-6), best)] * 2


def runs_from_every_start(draws: Draws, tier: Tier, make: Make, gamma: float) -> Iterator[Example]:
    """Yield a run from each policy. The hidden MDP is larger, and has this discount."""
    if tier is Tier.HIDDEN:
        label, mdp = "a larger MDP", random_mdp(draws, 4, 2, gamma, -2, 2)
        rounds = [len(solvers.iterate(mdp, start).history) for start in mdp.policies()]
        require(max(rounds) >= 3, "every start is too near the optimum")
    else:
        label, mdp = study_mdp(draws, tier, 0.9)
    for start in mdp.policies():
        yield make(label, mdp, start)
