"""A student's own problem, and the answers that the experiments must find on it."""

from collections.abc import Collection

import numpy as np

from gpikit_reference import generalized, learning, solvers
from gpikit_reference.draws import Draws, require
from gpikit_reference.margins import require_clear_choices, require_clear_stop, require_clear_ties
from gpikit_reference.mdps import MDP

from ..answers import Answer, answer_checks, supplied_draws
from ..coursekit.cases import Case, Check, Shape
from ..spec import Size
from ..story import StudyProblem, draw_study_problem

# The lesson states each of these.
GRAINS, GRAIN_TOL = (1, 3, 10, 1000), 1e-4
STEPS, ALPHA, EPSILON = 400, 0.5, 0.5


def draw_problem(draws: Draws, size: Size) -> StudyProblem:
    problem = draw_study_problem(draws, size)
    answers(problem)  # refuses a problem in which rounding could decide an answer
    return problem


def experiment_checks(problem: StudyProblem, wanted: Collection[str]) -> list[Check]:
    return answer_checks(a for a in answers(problem) if a.question in wanted)


def probe(problem: StudyProblem) -> Case:
    mdp = problem.mdp
    run = solvers.optimum(mdp)
    expected = {"policy": run.policy, "V": run.V, "sweeps": Shape(())}
    return Case("the optimum", "value_iteration", {**mdp._asdict(), "tol": 1e-4}, expected, 0.01)


def answers(problem: StudyProblem) -> list[Answer]:
    mdp = problem.mdp
    V = solvers.optimum(mdp).V
    explored, losses = _learners(mdp, V, problem.seed)
    return [
        Answer("waste", "sweeps_by_k", _sweeps(mdp)),
        Answer("waste", "optimal_values", V),
        Answer("trap", "explored_Q", explored),
        Answer("trap", "losses", losses),
    ]


def _sweeps(mdp: MDP) -> list[int]:
    traces = [generalized.interleave(mdp, k, GRAIN_TOL) for k in GRAINS]
    for trace in traces:
        require_clear_choices(mdp, trace.values)
        require_clear_stop(trace.changes, GRAIN_TOL)
    return [len(trace.changes) for trace in traces]


def _learners(mdp: MDP, V: np.ndarray, seed: int) -> tuple[np.ndarray, list[float]]:
    """No reward is negative, so the learner that does not explore keeps to action 0."""
    Qs = learning.q_learn(mdp, EPSILON, ALPHA, supplied_draws(seed, STEPS, 2))
    require_clear_ties(Qs)
    policies = mdp.first_actions(), solvers.first_best(Qs[-1])
    stuck, exploring = (float((V - solvers.values(mdp, policy)).max()) for policy in policies)
    require(exploring < stuck / 2, "exploring does not clearly pay in this run")
    return Qs[-1], [stuck, exploring]
