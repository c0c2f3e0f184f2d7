"""Exact and modified policy iteration."""

from ..spec import Assignment, Question
from .checks import function_checks
from .experiments import LabProblem, draw_problem, experiment_checks, probe
from .sheets import sheets

STEPS = ("check_transitions", "evaluate_policy", "q_from_v", "improve_policy")
ALL = (*STEPS, "policy_iteration", "modified_policy_iteration")

FUNCTIONS = (
    Question("check_transitions", "function", "Check the model", 8, 20),
    Question("q_from_v", "function", "Look one step ahead", 6, 15, STEPS[:1]),
    Question("evaluate_policy", "function", "Evaluate a policy", 10, 25, (STEPS[0], STEPS[2])),
    Question("improve_policy", "function", "Improve a policy", 8, 20, (STEPS[0], STEPS[2])),
    Question("policy_iteration", "function", "Policy iteration", 14, 30, STEPS),
    Question("modified_policy_iteration", "function", "Modified policy iteration", 14, 40, STEPS),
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
WRITTEN = {
    "lookahead": "Q as a lookahead",
    "needs_values": "Why rewards are not enough",
    "patience": "Low reward now, high value later",
    "self_greedy": "Greedy for itself",
    "fixed_points": "Two fixed-point methods",
    "random_ties": "Why random ties look unstable",
    "monotone": "Monotonicity",
    "improvement_theorem": "The improvement theorem",
    "greedy_operator": "Greedy policies and the two operators",
    "optimality": "From a fixed point to optimality",
    "four_policies": "Paths among four policies",
    "q_error": "From an error in V to an error in Q",
    "safe_gap": "A gap that is safe",
    "ai_proof": "Audit an AI tool's proof",
    "ai_counterexample": "Verify an AI tool's counter-example",
    "ai_comparison": "Restate an AI tool's comparison",
    "ai_debugging": "Check an AI tool's debugging",
    "ai_ties": "Check an AI tool's tied example",
}

ASSIGNMENT = Assignment(
    name="policy-iteration",
    title="Policy iteration",
    questions=(
        *FUNCTIONS,
        *(Question(id, "experiment", title, 4, 15, ALL) for id, title in EXPERIMENTS.items()),
        *(Question(id, "written", title, 4, 15) for id, title in WRITTEN.items()),
    ),
    tracks={
        "default": (
            *("starts", "shift", "sweeps", "residuals", "noise", "construct"),
            *("patience", "self_greedy", "improvement_theorem", "safe_gap"),
        ),
        "applied-mathematics": (
            *("starts", "ties", "sweeps", "residuals", "backups"),
            *("fixed_points", "monotone", "improvement_theorem", "optimality", "four_policies"),
        ),
        "statistics": (
            *("starts", "shift", "ties", "noise", "fault", "construct"),
            *("lookahead", "q_error", "safe_gap", "ai_comparison"),
        ),
    },
    function_checks=function_checks,
    problem_type=LabProblem,
    draw_problem=draw_problem,
    experiment_checks=experiment_checks,
    probe=probe,
    sheets=sheets,
)
