"""A student's own problem, and the answers that the experiments must find on it."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from gpikit_reference import generalized, learning, solvers
from gpikit_reference.draws import Draws, require
from gpikit_reference.margins import (
    require_clear_choices,
    require_clear_of_the_tolerance,
    require_clear_stop,
    require_clear_ties,
)

from ..answers import Answer, answer_checks, supplied_draws
from ..coursekit.cases import Case, Check, Shape
from ..own_mdp import adopted, require_brief
from ..spec import Lab, Size
from ..story import StudyProblem, draw_study_problem, summary_sheets
from .sheets import sheets

# The lesson states each of these.
GRAINS, GRAIN_TOL = (1, 3, 10, 1000), 1e-4
STEPS, ALPHA, EPSILON = 400, 0.5, 0.5


class Experiments(Lab[StudyProblem]):
    problem_type = StudyProblem
    telling = ("waste", "trap")

    def draw(self, draws: Draws, size: Size) -> StudyProblem:
        problem = draw_study_problem(draws, size)
        require_clear_ties(Qs := _learnt(problem, EPSILON))
        stuck, exploring = (_loss(problem, Q) for Q in (Qs[0], Qs[-1]))
        require(exploring < stuck / 2, "exploring does not clearly pay in this run")
        for trace in _traces(problem):
            require_clear_choices(problem.mdp, trace.values)
            require_clear_stop(trace.changes, GRAIN_TOL)
        return problem

    def adopt(self, given: Mapping[str, Any], about: str, draws: Draws) -> StudyProblem:
        return adopted(given, about, draws)

    def certify(self, problem: StudyProblem, experiment: str) -> None:
        mdp = problem.mdp
        require_brief(mdp, 1e-7)  # both take V* from value iteration
        if experiment == "waste":
            for trace in _traces(problem):
                require_clear_of_the_tolerance(
                    solvers.each_action_values(mdp, np.array(trace.values))
                )
                require_clear_stop(trace.changes, GRAIN_TOL, 1e-6)
            return
        require_clear_of_the_tolerance(_learnt(problem, 0))
        require_clear_of_the_tolerance(Qs := _learnt(problem, EPSILON))
        require(
            abs(Qs[-1]).max() > 0.01, f"from state 0 the learner earns nothing in {STEPS} steps"
        )

    def checks(self, problem: StudyProblem, experiments: Collection[str]) -> list[Check]:
        answers = []
        if "waste" in experiments:
            sweeps = [len(trace.changes) for trace in _traces(problem)]
            answers.append(Answer("waste", "sweeps_by_k", sweeps))
            answers.append(Answer("waste", "optimal_values", solvers.optimum(problem.mdp).V))
        if "trap" in experiments:
            tables = [_learnt(problem, epsilon)[-1] for epsilon in (0, EPSILON)]
            answers.append(Answer("trap", "explored_Q", tables[1]))
            answers.append(Answer("trap", "losses", [_loss(problem, Q) for Q in tables]))
        return answer_checks(answers)

    def probe(self, problem: StudyProblem) -> Case:
        run = solvers.optimum(problem.mdp)
        expected = {"policy": run.policy, "V": run.V, "sweeps": Shape(())}
        arguments = {**problem.mdp._asdict(), "tol": 1e-4}
        return Case("the optimum", "value_iteration", arguments, expected, 0.01)

    def sheets(self, problem: StudyProblem) -> dict[str, str]:
        return sheets(problem) if problem.is_small else summary_sheets(problem)


def _traces(problem: StudyProblem) -> list[generalized.Trace]:
    return [generalized.interleave(problem.mdp, k, GRAIN_TOL) for k in GRAINS]


def _learnt(problem: StudyProblem, epsilon: float) -> np.ndarray:
    return learning.q_learn(problem.mdp, epsilon, ALPHA, supplied_draws(problem.seed, STEPS, 2))


def _loss(problem: StudyProblem, Q: np.ndarray) -> float:
    mdp = problem.mdp
    return float((solvers.optimum(mdp).V - solvers.values(mdp, solvers.first_best(Q))).max())
