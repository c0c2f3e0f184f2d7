"""Exact and modified policy iteration. The written questions are in questions/."""

from gpikit_solutions.catalogue import Answers

from ..spec import Assignment, Edition, Question
from .checks import function_checks
from .experiments import Experiments

STEPS = ("check_transitions", "evaluate_policy", "q_from_v", "improve_policy")
ALL = (*STEPS, "policy_iteration", "modified_policy_iteration")

FUNCTIONS = (
    Question("check_transitions", "function", "Check the model", 5, 20),
    Question("q_from_v", "function", "Look one step ahead", 4, 15, STEPS[:1]),
    Question("evaluate_policy", "function", "Evaluate a policy", 8, 25, (STEPS[0], STEPS[2])),
    Question("improve_policy", "function", "Improve a policy", 6, 20, (STEPS[0], STEPS[2])),
    Question("policy_iteration", "function", "Policy iteration", 10, 30, STEPS),
    Question("modified_policy_iteration", "function", "Modified policy iteration", 11, 40, STEPS),
)
EXPERIMENTS = {
    "starts": "Every starting policy",
    "shift": "When is the last action always best?",
    "ties": "Random against fixed tie-breaking",
    "sweeps": "How many sweeps a round?",
    "residuals": "The Bellman residual",
    "noise": "Noisy values and action gaps",
    "backups": "Policy iteration against value iteration",
    "fault": "Find the fault",
    "construct": "Build your own MDPs",
}
IN_FIGURES = {"shift": ("policy_iteration",)}
TRACKS = {
    "default": "starts shift sweeps noise construct grid "
    "detour self_greedy improvement_theorem safe_gap ai_proof",
    "applied-mathematics": "starts sweeps residuals backups grid "
    "detour monotone improvement_theorem optimality ai_proof",
    "statistics": "starts shift ties noise fault grid "
    "detour lookahead q_error safe_gap ai_comparison",
}
# A course of format 1 keeps these. All but its functions are worth 4 points.
FIRST_TRACKS = {
    "default": "starts shift sweeps residuals noise construct "
    "patience self_greedy improvement_theorem safe_gap",
    "applied-mathematics": "starts ties sweeps residuals backups "
    "fixed_points monotone improvement_theorem optimality four_policies",
    "statistics": "starts shift ties noise fault construct "
    "lookahead q_error safe_gap ai_comparison",
}
FIRST_POINTS = dict(zip(ALL, (8, 10, 6, 8, 14, 14), strict=True))

ASSIGNMENT = Assignment(
    name="policy-iteration",
    questions=(
        *FUNCTIONS,
        *(
            Question(id, "experiment", title, 3, 15, ALL, IN_FIGURES.get(id, ()))
            for id, title in EXPERIMENTS.items()
        ),
        Question("grid", "experiment", "A windy gridworld", 9, 40, ALL),
    ),
    answers=Answers.of("policy_iteration"),
    recipes=[function_checks],
    lab=Experiments(),
    editions={1: Edition(FIRST_TRACKS, FIRST_POINTS, 4), 2: Edition(TRACKS)},
)
