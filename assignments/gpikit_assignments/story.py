"""A variant told as a study-planning story, for notebooks and for printed sheets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gpikit_reference import solvers
from gpikit_reference.draws import Draws
from gpikit_reference.mdps import MDP
from gpikit_reference.variants import ACTIONS, STATES, draw_variant

from .spec import Dimension, Problem, Size

STAGES = (
    *("Review", "Reading", "Examples", "Drills", "Practice"),
    *("Proofs", "Projects", "Mocks", "Teaching", "Mastery"),
)
ACTIVITIES = ("Consolidate", "Challenge", "Discuss", "Quiz", "Rest")


@dataclass(frozen=True)
class StudyProblem(Problem):
    states: list[str]
    actions: list[str]
    P: list[list[list[float]]]
    r: list[list[float]]
    gamma: float
    seed: int

    dimensions: ClassVar = {"states": Dimension(3, STATES), "actions": Dimension(2, ACTIONS)}

    @property
    def telling(self) -> tuple[str, ...]:
        return "my_P", "my_r"

    @property
    def is_small(self) -> bool:
        """Enough for a blackboard."""
        return len(self.states) in STATES and len(self.actions) in ACTIONS

    @property
    def mdp(self) -> MDP:
        return MDP(np.array(self.P), np.array(self.r), self.gamma)

    @property
    def size(self) -> Size:
        return {"states": len(self.states), "actions": len(self.actions)}

    @property
    def story(self) -> str:
        if not self.is_small:
            return self.about
        mdp = self.mdp
        rows = [
            [state, f"{action} ({a})", f"{mdp.r[s, a]:g}", *(f"{p:.4g}" for p in mdp.P[a, s])]
            for s, state in enumerate(self.states)
            for a, action in enumerate(self.actions)
        ]
        about = self.about or (
            f"Each week a student is at one of {mdp.S} stages and picks one of {mdp.A} ways to "
            "study. The choice earns a reward, and sets the chances of next week's stage."
        )
        head = ["State", "Action", "Reward", *(f"to {state}" for state in self.states)]
        return f"{about} The discount is {mdp.gamma}.\n\n{table(head, rows)}"


def draw_study_problem(draws: Draws, size: Size) -> StudyProblem:
    mdp = draw_variant(draws, size["states"], size["actions"])
    # Three states keep the course's own names: Review, Practice, Mastery.
    stages = [STAGES[i * (len(STAGES) - 1) // (mdp.S - 1)] for i in range(mdp.S)]
    actions, seed = list(ACTIVITIES[: mdp.A]), draws.integer(100_000, 999_999)
    return StudyProblem(stages, actions, mdp.P.tolist(), mdp.r.tolist(), mdp.gamma, seed)


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def lookahead_table(problem: StudyProblem, V: np.ndarray) -> str:
    mdp, actions = problem.mdp, problem.actions
    Q, best = solvers.action_values(mdp, V), solvers.greedy(mdp, V)
    rows = [
        [state, f"{V[s]:.4f}", *(f"{q:.4f}" for q in Q[s]), actions[best[s]]]
        for s, state in enumerate(problem.states)
    ]
    return table(["State", "V", *(f"Q({action})" for action in actions), "Greedy"], rows)


def named(problem: StudyProblem, policy: np.ndarray) -> str:
    return ", ".join(problem.actions[a] for a in policy)


def summary_sheets(problem: StudyProblem) -> dict[str, str]:
    """For a problem that is too large to solve by hand."""
    run = solvers.optimum(problem.mdp)
    rows = zip(problem.states, run.policy, run.V, strict=True)
    head = ["State", "An optimal action", "V"]
    answer = table(head, ([state, problem.actions[a], f"{v:.4f}"] for state, a, v in rows))
    return {"solution": f"{problem.story}\n\n{answer}"}
