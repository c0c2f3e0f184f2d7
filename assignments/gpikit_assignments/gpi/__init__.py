"""Generalized policy iteration, from dynamic programming to learning."""

from gpikit_solutions.catalogue import Answers

from ..spec import Assignment, Edition, Question
from .checks import function_checks
from .experiments import Experiments

GREEDY, EVALUATE = "greedy_policy", "evaluate_random_policy"
BACKUPS = "asynchronous_value_iteration"
LEARNING = (GREEDY, "epsilon_greedy", "sarsa_update", "q_learning_update")
FUNCTIONS = (
    Question(GREEDY, "function", "The greedy step", 3, 10),
    Question(EVALUATE, "function", "Evaluate a randomised policy", 6, 20),
    Question("advantages", "function", "Advantages", 5, 15, (EVALUATE,)),
    Question(BACKUPS, "function", "One state at a time", 6, 15),
    Question("value_iteration", "function", "Value iteration", 7, 20, (GREEDY, BACKUPS)),
    Question("generalized_policy_iteration", "function", "Any grain", 10, 35, (GREEDY,)),
    Question("epsilon_greedy", "function", "Explore a little", 5, 15, (GREEDY,)),
    Question("sarsa_update", "function", "SARSA", 4, 10),
    Question("q_learning_update", "function", "Q-learning", 4, 10, (GREEDY, "sarsa_update")),
    Question("q_learning", "function", "The learning loop", 10, 25, LEARNING),
    Question("actor_critic_update", "function", "Actor-critic", 8, 30),
)
ALL = tuple(question.id for question in FUNCTIONS)
TRACKS = {
    "default": "waste trap one_fixed_point two_targets baseline optimism",
    "applied-mathematics": "waste trap one_fixed_point asynchronous soft_improvement two_targets",
    "statistics": "waste trap soft_improvement two_targets baseline optimism",
}
# A course of format 1 keeps these. Its written questions are worth 4 points.
FIRST_POINTS = dict(
    zip((*ALL, "waste", "trap"), (4, 8, 6, 8, 8, 12, 6, 5, 5, 10, 10, 6, 6), strict=True)
)

ASSIGNMENT = Assignment(
    name="gpi",
    questions=(
        *FUNCTIONS,
        Question("waste", "experiment", "The price of exact evaluation", 6, 20, ALL),
        Question("trap", "experiment", "Greedy too soon", 6, 20, ALL, (LEARNING[1], LEARNING[3])),
    ),
    answers=Answers.of("gpi"),
    recipes=[function_checks],
    lab=Experiments(),
    editions={1: Edition(TRACKS, FIRST_POINTS, 4, ("q_learning",)), 2: Edition(TRACKS)},
)
