"""Generalized policy iteration, from dynamic programming to learning."""

from ..spec import Assignment, Question
from ..story import StudyProblem
from .checks import function_checks
from .experiments import draw_problem, experiment_checks, probe
from .sheets import sheets

GREEDY, EVALUATE, BACKUPS = (
    "greedy_policy",
    "evaluate_random_policy",
    "asynchronous_value_iteration",
)
FUNCTIONS = (
    Question(GREEDY, "function", "The greedy step", 4, 10),
    Question(EVALUATE, "function", "Evaluate a randomised policy", 8, 20),
    Question("advantages", "function", "Advantages", 6, 15, (EVALUATE,)),
    Question(BACKUPS, "function", "One state at a time", 8, 15),
    Question("value_iteration", "function", "Value iteration", 8, 20, (GREEDY, BACKUPS)),
    Question("generalized_policy_iteration", "function", "Any grain", 12, 35, (GREEDY,)),
    Question("epsilon_greedy", "function", "Explore a little", 6, 15, (GREEDY,)),
    Question("sarsa_update", "function", "SARSA", 5, 10),
    Question("q_learning_update", "function", "Q-learning", 5, 10, (GREEDY, "sarsa_update")),
    Question("actor_critic_update", "function", "Actor-critic", 10, 30),
)
ALL = tuple(question.id for question in FUNCTIONS)
EXPERIMENTS = {"waste": "The price of exact evaluation", "trap": "Greedy too soon"}
WRITTEN = {
    "one_fixed_point": "Where the two processes meet",
    "asynchronous": "Why any order will do",
    "soft_improvement": "Improving while exploring",
    "two_targets": "Two targets",
    "baseline": "The baseline",
    "optimism": "Out of the trap",
}

ASSIGNMENT = Assignment(
    name="gpi",
    title="Generalized policy iteration",
    questions=(
        *FUNCTIONS,
        *(Question(id, "experiment", title, 6, 20, ALL) for id, title in EXPERIMENTS.items()),
        *(Question(id, "written", title, 4, 20) for id, title in WRITTEN.items()),
    ),
    tracks={
        "default": (*EXPERIMENTS, "one_fixed_point", "two_targets", "baseline", "optimism"),
        "applied-mathematics": (
            *EXPERIMENTS,
            "one_fixed_point",
            "asynchronous",
            "soft_improvement",
            "two_targets",
        ),
        "statistics": (*EXPERIMENTS, "soft_improvement", "two_targets", "baseline", "optimism"),
    },
    function_checks=function_checks,
    problem_type=StudyProblem,
    draw_problem=draw_problem,
    experiment_checks=experiment_checks,
    probe=probe,
    sheets=sheets,
)
