"""A study-planning MDP for each student, with the further models that the experiments use."""

from collections.abc import Collection

import numpy as np

from gpikit.questions import Draws, Example, Parts, Shape, redraw, require
from gpikit_reference import grids, solvers
from gpikit_reference.margins import require_clear_choices, require_clear_run
from gpikit_reference.mdps import MDP
from gpikit_solutions.own_mdp import adopted
from gpikit_solutions.policy_iteration.questions import backups, noise, shift, starts, sweeps
from gpikit_solutions.policy_iteration.sheets import blackboard_sheets
from gpikit_solutions.story import Numbers, Study, draw_study, mdp_of, summary_sheets

KEYS = ("states", "actions", "P", "r", "gamma", "seed", "big_P", "big_r", "faulty_P")
TELLING = ("P", "r")


def problem(draws: Draws, states: int, actions: int) -> Numbers:
    """Return a problem on which no experiment lies near a boundary."""
    numbers = with_more_models(draw_study(draws, states, actions), draws)
    mdp, seed = mdp_of(numbers), numbers["seed"]
    best = solvers.optimum(mdp)
    visited = [V for run in starts.from_each_start(mdp) for _, V in run.history]
    require_clear_choices(mdp, visited)
    require(shift.smallest(mdp) < 19, "the shift is outside the range that the question names")
    for run in sweeps.with_each_m(mdp):
        require_clear_run(mdp, run, sweeps.TOL)
    require_clear_choices(mdp, np.concatenate(noise.estimates(best.V, seed)))
    require(noise.flips(mdp, best, seed)[-1], "even the loudest noise changes nothing")
    backups.counted(backups.big_mdp(numbers), margin=1e-3)
    return numbers


def with_more_models(study: Numbers, draws: Draws) -> Numbers:
    """Return the problem with a larger MDP, and with a copy of that one's P that has two faults."""
    big = redraw(lambda: draw_big_mdp(draws))
    faulty = big.P.copy()
    # Two errors that cancel, so that no total over an action gives them away.
    a, error = draws.integer(0, 2), draws.integer(1, 3) / 20
    # If a were one of the states, the answer could be its own transpose.
    s = draws.choice([state for state in range(5) if state != a])
    t = draws.choice([state for state in range(5) if state not in (a, s)])
    faulty[a, s, faulty[a, s].argmin()] += error
    faulty[a, t, faulty[a, t].argmax()] -= error
    return study | {"big_P": big.P, "big_r": big.r, "faulty_P": faulty.round(2)}


def draw_big_mdp(draws: Draws) -> MDP:
    """Return an MDP with 5 states and 3 actions."""
    mdp = MDP(draws.distributions(20, 3, 5, 5), draws.integers(0, 9, 5, 3).astype(float), 0.9)
    require_clear_run(mdp, solvers.optimum(mdp))
    return mdp


def adopt(given: Numbers, draws: Draws) -> tuple[Numbers, str]:
    """Return an instructor's MDP as a problem of this assignment, and a remark on it."""
    study, remark = adopted(given, draws)
    return with_more_models(study, draws), remark


def completed(problem: Numbers, experiments: Collection[str]) -> Numbers:
    """Return the problem with a gridworld, if that experiment is set."""
    if "grid" in problem or "grid" not in experiments:
        return problem
    return problem | {"grid": list(grids.grid_of(problem["seed"]))}


def probe(problem: Numbers) -> tuple[str, Example, float]:
    """Return a call that each common mistake must get wrong by more than the last number.

    It finds the optimum, whose values are the first answer and the basis of most others.
    """
    mdp = mdp_of(problem)
    run = solvers.optimum(mdp)
    expected = Parts(policy=run.policy, V=run.V, history=Shape((-1, 2, mdp.S)))
    return "policy_iteration", Example(*mdp, mdp.first_actions(), expected=expected), 0.01


def size(problem: Numbers) -> dict[str, int]:
    """Return how large it is, in the words of course.toml."""
    return {"states": len(problem["states"]), "actions": len(problem["actions"])}


def story(problem: Numbers, about: str) -> str:
    """Return what students are told of it. `about` is the story of an adopted problem."""
    return Study.of(problem, about).story


def sheets(problem: Numbers, about: str) -> dict[str, str]:
    """Return it as a problem for a blackboard, with its solution."""
    study = Study.of(problem, about)
    return blackboard_sheets(study) if study.is_small else summary_sheets(study)
