"""A student's own problem, and the answers that the experiments must find on it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from gpikit_reference import grids, solvers
from gpikit_reference.draws import Draws, redraw, require
from gpikit_reference.margins import (
    require_clear_choices,
    require_clear_of_the_tolerance,
    require_clear_run,
    require_clear_stop,
)
from gpikit_reference.mdps import MDP

from ..answers import Answer, answer_checks, supplied_draws
from ..coursekit.cases import Case, Check, Property, Shape
from ..own_mdp import adopted, require_agreement, require_brief
from ..spec import Lab, Size
from ..story import StudyProblem, draw_study_problem, summary_sheets
from .sheets import detour, sheets

# The lesson states each of these.
MOST_STARTS, FEW_STARTS, MANY_STATES = 32, 4, 30
SWEEPS = (1, 2, 5, 10)
SWEEPS_TOL = 1e-3
NOISE_LEVELS = (0.3, 1, 3, 10)
NOISE_TRIALS = 25
TIE_STEPS = 30
BACKUP_TOL = 1e-3

ON_THE_MDP = ("starts", "shift", "ties", "sweeps", "residuals", "noise")


@dataclass(frozen=True)
class LabProblem(StudyProblem):
    """With the further models that experiments use."""

    big_P: list[list[list[float]]]
    big_r: list[list[float]]
    faulty_P: list[list[list[float]]]
    grid: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def big(self) -> MDP:
        return MDP(np.array(self.big_P), np.array(self.big_r), self.gamma)


class Experiments(Lab[LabProblem]):
    problem_type = LabProblem
    telling = ("starts", "residuals", "noise")

    def draw(self, draws: Draws, size: Size) -> LabProblem:
        problem = _with_more_models(draw_study_problem(draws, size), draws)
        mdp = problem.mdp
        run = solvers.optimum(mdp)
        require_clear_choices(mdp, [V for each in _from_each_start(mdp) for _, V in each.history])
        require(_smallest_shift(mdp) < 19, "the shift is outside the range that the lesson names")
        for each in _with_each_m(mdp):
            require_clear_run(mdp, each, SWEEPS_TOL)
        require_clear_choices(mdp, np.concatenate(_estimates(run, problem.seed)))
        require(_flips(mdp, run, problem.seed)[-1], "even the loudest noise changes nothing")
        _backups(problem.big)
        return problem

    def adopt(self, given: Mapping[str, Any], about: str, draws: Draws) -> LabProblem:
        return _with_more_models(adopted(given, about, draws), draws)

    def completed(self, problem: LabProblem, experiments: Collection[str]) -> LabProblem:
        if problem.grid or "grid" not in experiments:
            return problem
        return replace(problem, grid=grids.grid_of(problem.seed))

    def certify(self, problem: LabProblem, experiment: str) -> None:
        mdp = problem.mdp
        if experiment == "sweeps":
            require_brief(mdp, SWEEPS_TOL)
            for run in _with_each_m(mdp):
                Vs = np.array([V for _, V in run.history])
                Qs = solvers.each_action_values(mdp, Vs)
                require_clear_of_the_tolerance(Qs)
                require_clear_stop(abs(Qs.max(axis=-1) - Vs).max(axis=-1), SWEEPS_TOL, 1e-6)
        elif experiment == "backups":
            require_brief(problem.big, BACKUP_TOL)
            require_clear_run(problem.big, solvers.optimum(problem.big))
            _backups(problem.big, 1e-6)
        elif experiment in ON_THE_MDP:
            require_agreement(mdp, partial(answers, problem, experiment))
        if experiment == "shift":
            require(_smallest_shift(mdp) > 0.02, "the last action is optimal with next to no shift")

    def checks(self, problem: LabProblem, experiments: Collection[str]) -> list[Check]:
        mdp = problem.mdp
        return answer_checks(a for id in experiments for a in answers(problem, id, mdp))

    def probe(self, problem: LabProblem) -> Case:
        """The optimum: its values are the first answer, and most others build on them."""
        mdp = problem.mdp
        run = solvers.optimum(mdp)
        expected = {"policy": run.policy, "V": run.V, "history": Shape((-1, 2, mdp.S))}
        arguments = {**mdp._asdict(), "initial_policy": mdp.first_actions()}
        return Case("the optimum", "policy_iteration", arguments, expected, tolerance=0.01)

    def worked(self, problem: LabProblem, question: str) -> str:
        return detour(problem.grid) if question == "detour" else ""

    def sheets(self, problem: LabProblem) -> dict[str, str]:
        return sheets(problem) if problem.is_small else summary_sheets(problem)


def _with_more_models(study: StudyProblem, draws: Draws) -> LabProblem:
    big = redraw(lambda: _big_mdp(draws))
    faulty = big.P.copy()
    # Two slips that cancel, so that no total over an action gives them away.
    a, slip = draws.integer(0, 2), draws.integer(1, 3) / 20
    # If a were one of the states, the answer could be its own transpose.
    s = draws.choice([state for state in range(5) if state != a])
    t = draws.choice([state for state in range(5) if state not in (a, s)])
    faulty[a, s, faulty[a, s].argmin()] += slip
    faulty[a, t, faulty[a, t].argmax()] -= slip
    return LabProblem(
        **vars(study), big_P=big.P.tolist(), big_r=big.r.tolist(), faulty_P=faulty.round(2).tolist()
    )


def _big_mdp(draws: Draws) -> MDP:
    mdp = MDP(draws.distributions(20, 3, 5, 5), draws.integers(0, 9, 5, 3).astype(float), 0.9)
    require_clear_run(mdp, solvers.optimum(mdp))
    return mdp


def answers(problem: LabProblem, experiment: str, mdp: MDP) -> list[Answer]:
    answer = partial(Answer, experiment)
    match experiment:
        case "starts":
            runs = _from_each_start(mdp)
            rounds = [len(run.history) for run in runs]
            return [answer("rounds_by_start", rounds), answer("optimal_values", runs[0].V)]
        case "shift":
            return [answer("smallest_shift", _smallest_shift(mdp), tolerance=0.01)]
        case "ties":
            return [answer("policy_changes", _policy_changes(mdp, problem.seed))]
        case "sweeps":
            return [answer("rounds_by_m", [len(run.history) for run in _with_each_m(mdp)])]
        case "residuals":
            residuals = [solvers.residual(mdp, V) for _, V in solvers.optimum(mdp).history]
            return [answer("residual_by_round", residuals, form=Shape((-1,)))]
        case "noise":
            run = solvers.optimum(mdp)
            gaps, flips = solvers.action_gaps(mdp, run.V), _flips(mdp, run, problem.seed)
            return [answer("action_gaps", gaps), answer("flips_by_level", flips)]
        case "backups":
            return [answer("backups_needed", _backups(problem.big, 0))]
        case "fault":
            sums = np.array(problem.faulty_P).sum(axis=2)
            bad = abs(sums - 1) > 1e-6
            rows = answer("bad_rows", np.argwhere(bad), form=Shape((-1, 2)))
            return [rows, answer("bad_sums", sums[bad], form=Shape((-1,)))]
        case "construct":
            small = {"P": Shape((2, 2, 2)), "r": Shape((2, 2)), "gamma": Shape(())}
            patient, tied = Property(small, _not_patient), Property(small, _not_tied)
            return [answer("patient_mdp", patient), answer("tied_mdp", tied)]
    grid = problem.grid
    calm, windy = grids.solved(grid, grids.CALM), grids.solved(grid, grids.WINDY)
    return [
        answer("windy_P", grids.grid_mdp(grid, grids.WINDY).P),
        answer("calm_policy", calm.policy),
        answer("windy_policy", windy.policy),
        answer("windy_values", windy.V),
    ]


def _from_each_start(mdp: MDP) -> list[solvers.Run]:
    starts = mdp.policies(MOST_STARTS if mdp.S <= MANY_STATES else FEW_STARTS)
    return [solvers.iterate(mdp, start) for start in starts]


def _smallest_shift(mdp: MDP) -> float:
    """Under always-the-last-action, a shift lowers each other action's advantage by as much."""
    V = solvers.values(mdp, np.full(mdp.S, mdp.A - 1))
    return float((solvers.action_values(mdp, V) - V[:, None]).max())


def _policy_changes(mdp: MDP, seed: int) -> list[int]:
    """With every action listed twice, under the fixed rule and under the supplied coins."""
    counts = []
    for picks in (np.zeros((TIE_STEPS, mdp.S)), supplied_draws(seed, TIE_STEPS, mdp.S) >= 0.5):
        policies = [mdp.first_actions()]
        for second in picks:
            best = solvers.greedy(mdp, solvers.values(mdp, policies[-1] % mdp.A))
            policies.append(best + mdp.A * second.astype(int))
        counts.append(int(np.diff(policies, axis=0).any(axis=1).sum()))
    return counts


def _with_each_m(mdp: MDP) -> list[solvers.Run]:
    return [solvers.iterate_modified(mdp, mdp.first_actions(), m, SWEEPS_TOL) for m in SWEEPS]


def _estimates(run: solvers.Run, seed: int) -> np.ndarray:
    """By level, trial and state."""
    noise = 2 * supplied_draws(seed, NOISE_TRIALS, len(run.V)) - 1
    estimates: np.ndarray = run.V + np.multiply.outer(NOISE_LEVELS, noise)
    return estimates


def _flips(mdp: MDP, run: solvers.Run, seed: int) -> list[int]:
    policies = solvers.first_best(solvers.each_action_values(mdp, _estimates(run, seed)))
    return [int(count) for count in (policies != run.policy).any(axis=-1).sum(axis=-1)]


def _backups(mdp: MDP, margin: float = 1e-3) -> list[int]:
    def sweeps(P: np.ndarray, r: np.ndarray) -> int:
        """From zero until a sweep changes no value by as much as the tolerance."""
        V, changes = np.zeros(mdp.S), [np.inf]
        while changes[-1] >= BACKUP_TOL:
            V, old = (r + mdp.gamma * P @ V).max(axis=0), V
            changes.append(abs(V - old).max())
        require_clear_stop(changes, BACKUP_TOL, margin)
        return len(changes) - 1

    states = np.arange(mdp.S)
    policies = [policy for policy, _ in solvers.optimum(mdp).history]
    evaluation = sum(sweeps(mdp.P[p, states][None], mdp.r[states, p][None]) for p in policies)
    pairs = mdp.S * mdp.A
    return [evaluation * mdp.S + len(policies) * pairs, sweeps(mdp.P, mdp.r.T) * pairs]


def _unsound(P: np.ndarray, r: np.ndarray, gamma: np.ndarray) -> str | None:
    if not solvers.is_stochastic(P):
        return "Its P is not a valid transition array."
    if not 0 <= gamma <= 0.999 or abs(r).max() > 1000:
        return "It needs 0 <= gamma <= 0.999 and rewards between -1000 and 1000."
    return None


def _optimal_shortfalls(P: np.ndarray, r: np.ndarray, gamma: np.ndarray) -> np.ndarray:
    """By brute force, which cannot cycle on a student's ties."""
    mdp = MDP(P, r, float(gamma))
    V = np.max([solvers.values(mdp, policy) for policy in mdp.policies()], axis=0)
    return solvers.shortfalls(solvers.action_values(mdp, V))


def _not_patient(P: np.ndarray, r: np.ndarray, gamma: np.ndarray) -> str | None:
    if objection := _unsound(P, r, gamma):
        return objection
    tempting = r > r[:, ::-1]
    if (tempting & (_optimal_shortfalls(P, r, gamma) > 1e-7)).any():
        return None
    return "In no state does the action with the strictly larger reward fail to be optimal."


def _not_tied(P: np.ndarray, r: np.ndarray, gamma: np.ndarray) -> str | None:
    if objection := _unsound(P, r, gamma):
        return objection
    both_optimal = _optimal_shortfalls(P, r, gamma).max(axis=1) <= 1e-6
    if (both_optimal & (abs(r[:, 0] - r[:, 1]) >= 0.01 - 1e-9)).any():
        return None
    return "In no state are both actions optimal while their rewards differ by 0.01 or more."
