"""A student's own problem, and the answers that the experiments must find on it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from gpikit_reference import solvers
from gpikit_reference.draws import Draws, redraw, require
from gpikit_reference.margins import require_clear_choices, require_clear_run, require_clear_stop
from gpikit_reference.mdps import MDP

from ..answers import Answer, answer_checks, supplied_draws
from ..coursekit.cases import Case, Check, Property, Shape
from ..spec import Size
from ..story import StudyProblem, draw_study_problem

# The lesson states each of these.
MOST_STARTS = 32
SWEEPS = (1, 2, 5, 10)
SWEEPS_TOL = 1e-3
NOISE_LEVELS = (0.3, 1, 3, 10)
NOISE_TRIALS = 25
TIE_STEPS = 30
BACKUP_TOL = 1e-3

COSTLY = ("ties", "sweeps", "backups")


@dataclass(frozen=True)
class LabProblem(StudyProblem):
    """With the two further models that experiments use."""

    big_P: list[list[list[float]]]
    big_r: list[list[float]]
    faulty_P: list[list[list[float]]]


def draw_problem(draws: Draws, size: Size) -> LabProblem:
    study = draw_study_problem(draws, size)
    big = redraw(lambda: _big_mdp(draws))
    faulty = big.P.copy()
    # Two slips that cancel, so that no total over an action gives them away.
    a, slip = draws.integer(0, 2), draws.integer(1, 3) / 20
    # If a were one of the states, the answer could be its own transpose.
    s = draws.choice([state for state in range(5) if state != a])
    t = draws.choice([state for state in range(5) if state not in (a, s)])
    faulty[a, s, faulty[a, s].argmin()] += slip
    faulty[a, t, faulty[a, t].argmax()] -= slip
    problem = LabProblem(
        **vars(study), big_P=big.P.tolist(), big_r=big.r.tolist(), faulty_P=faulty.round(2).tolist()
    )
    list(answers(problem))  # refuses a problem in which rounding could decide an answer
    return problem


def _big_mdp(draws: Draws) -> MDP:
    mdp = MDP(draws.distributions(20, 3, 5, 5), draws.integers(0, 9, 5, 3).astype(float), 0.9)
    require_clear_run(mdp, solvers.optimum(mdp))
    return mdp


def experiment_checks(problem: LabProblem, wanted: Collection[str]) -> list[Check]:
    return answer_checks(a for a in answers(problem, wanted) if a.question in wanted)


def probe(problem: LabProblem) -> Case:
    """The optimum: its values are the first answer, and most others build on them."""
    mdp = problem.mdp
    run = solvers.optimum(mdp)
    expected = {"policy": run.policy, "V": run.V, "history": Shape((-1, 2, mdp.S))}
    arguments = {**mdp._asdict(), "initial_policy": mdp.first_actions()}
    return Case("the optimum", "policy_iteration", arguments, expected, tolerance=0.01)


def answers(problem: LabProblem, wanted: Collection[str] = COSTLY) -> Iterator[Answer]:
    """The costly answers are worked out only if they are wanted."""
    mdp = problem.mdp
    run = solvers.optimum(mdp)
    yield Answer("starts", "rounds_by_start", _rounds_by_start(mdp))
    yield Answer("starts", "optimal_values", run.V)
    yield Answer("shift", "smallest_shift", _smallest_shift(mdp), tolerance=0.01)
    if "ties" in wanted:
        yield Answer("ties", "policy_changes", _policy_changes(mdp, problem.seed))
    if "sweeps" in wanted:
        yield Answer("sweeps", "rounds_by_m", _rounds_by_m(mdp))
    residuals = [solvers.residual(mdp, V) for _, V in run.history]
    yield Answer("residuals", "residual_by_round", residuals, form=Shape((-1,)))
    yield Answer("noise", "action_gaps", solvers.action_gaps(mdp, run.V))
    yield Answer("noise", "flips_by_level", _flips(mdp, run, problem.seed))
    if "backups" in wanted:
        big = MDP(np.array(problem.big_P), np.array(problem.big_r), mdp.gamma)
        yield Answer("backups", "backups_needed", _backups(big))
    sums = np.array(problem.faulty_P).sum(axis=2)
    yield Answer("fault", "bad_rows", np.argwhere(abs(sums - 1) > 1e-6), form=Shape((-1, 2)))
    yield Answer("fault", "bad_sums", sums[abs(sums - 1) > 1e-6], form=Shape((-1,)))
    small_mdp = {"P": Shape((2, 2, 2)), "r": Shape((2, 2)), "gamma": Shape(())}
    yield Answer("construct", "patient_mdp", Property(small_mdp, _not_patient))
    yield Answer("construct", "tied_mdp", Property(small_mdp, _not_tied))


def _rounds_by_start(mdp: MDP) -> list[int]:
    runs = [solvers.iterate(mdp, start) for start in mdp.policies(MOST_STARTS)]
    require_clear_choices(mdp, [V for run in runs for _, V in run.history])
    return [len(run.history) for run in runs]


def _smallest_shift(mdp: MDP) -> float:
    """Under always-the-last-action, a shift lowers each other action's advantage by as much."""
    V = solvers.values(mdp, np.full(mdp.S, mdp.A - 1))
    shift = float((solvers.action_values(mdp, V) - V[:, None]).max())
    require(shift < 19, "the shift is outside the range that the lesson names")
    return shift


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


def _rounds_by_m(mdp: MDP) -> list[int]:
    runs = [solvers.iterate_modified(mdp, mdp.first_actions(), m, SWEEPS_TOL) for m in SWEEPS]
    for run in runs:
        require_clear_run(mdp, run, SWEEPS_TOL)
    return [len(run.history) for run in runs]


def _flips(mdp: MDP, run: solvers.Run, seed: int) -> list[int]:
    noise = 2 * supplied_draws(seed, NOISE_TRIALS, mdp.S) - 1
    estimates = run.V + np.multiply.outer(NOISE_LEVELS, noise)  # by level, trial and state
    require_clear_choices(mdp, np.concatenate(estimates))
    Q = mdp.r + mdp.gamma * np.einsum("ast,lkt->lksa", mdp.P, estimates)
    flips = (solvers.first_best(Q) != run.policy).any(axis=-1).sum(axis=-1)
    require(flips[-1] > 0, "even the loudest noise changes nothing")
    return [int(count) for count in flips]


def _backups(mdp: MDP) -> list[int]:
    def sweeps(P: np.ndarray, r: np.ndarray) -> int:
        """From zero until a sweep changes no value by as much as the tolerance."""
        V, changes = np.zeros(mdp.S), [np.inf]
        while changes[-1] >= BACKUP_TOL:
            V, old = (r + mdp.gamma * P @ V).max(axis=0), V
            changes.append(abs(V - old).max())
        require_clear_stop(changes, BACKUP_TOL)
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
