"""A study-planning MDP for each student, on which exploring clearly pays."""

from gpikit.questions import Draws, Example, Parts, Shape, require
from gpikit_reference import solvers
from gpikit_reference.margins import require_clear_choices, require_clear_stop, require_clear_ties
from gpikit_solutions.gpi.questions import trap, waste
from gpikit_solutions.gpi.sheets import blackboard_sheets
from gpikit_solutions.own_mdp import adopted
from gpikit_solutions.story import Numbers, Study, draw_study, mdp_of, summary_sheets

KEYS = ("states", "actions", "P", "r", "gamma", "seed")
TELLING = ("P", "r")


def problem(draws: Draws, states: int, actions: int) -> Numbers:
    """Return a problem on which no experiment lies near a boundary."""
    numbers = draw_study(draws, states, actions)
    mdp = mdp_of(numbers)
    tables = trap.learnt(numbers, trap.EPSILON)
    require_clear_ties(tables)
    stuck, exploring = trap.loss(mdp, tables[0]), trap.loss(mdp, tables[-1])
    require(exploring < stuck / 2, "exploring does not clearly pay in this run")
    for trace in waste.traces(mdp):
        require_clear_choices(mdp, trace.values)
        require_clear_stop(trace.changes, waste.TOL)
    return numbers


def adopt(given: Numbers, draws: Draws) -> tuple[Numbers, str]:
    """Return an instructor's MDP as a problem of this assignment, and a remark on it."""
    return adopted(given, draws)


def probe(problem: Numbers) -> tuple[str, Example, float]:
    """Return a call that each common mistake must get wrong by more than the last number."""
    mdp = mdp_of(problem)
    run = solvers.optimum(mdp)
    expected = Parts(policy=run.policy, V=run.V, sweeps=Shape(()))
    return "value_iteration", Example(*mdp, 1e-4, expected=expected), 0.01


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
