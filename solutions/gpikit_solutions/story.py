"""A variant told as a study-planning story, for notebooks and for printed sheets."""

import random
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from gpikit.questions import Answer, Draws, Shape
from gpikit_reference import solvers
from gpikit_reference.mdps import MDP
from gpikit_reference.variants import ACTIONS, STATES, draw_variant

Numbers = dict[str, Any]  # of one student's problem
STAGES = (
    *("Review", "Reading", "Examples", "Drills", "Practice"),
    *("Proofs", "Projects", "Mocks", "Teaching", "Mastery"),
)
ACTIVITIES = ("Consolidate", "Challenge", "Discuss", "Quiz", "Rest")


def mdp_of(problem: Numbers) -> MDP:
    """Return a problem's main MDP."""
    return MDP(problem["P"], problem["r"], problem["gamma"])


def supplied_draws(seed: int, *shape: int) -> np.ndarray:
    """Return the numbers that the lesson's `supplied_draws` gives."""
    uniform = random.Random(seed).random
    return np.array([uniform() for _ in range(int(np.prod(shape)))]).reshape(shape)


def with_public_shapes(values: Mapping[str, Any]) -> dict[str, Answer]:
    """Return answers whose public checks ask for their exact shapes, which give nothing away."""
    return {name: Answer(value, form=Shape(np.shape(value))) for name, value in values.items()}


class Study(NamedTuple):
    """An MDP whose states and actions have names."""

    states: list[str]
    actions: list[str]
    mdp: MDP
    about: str  # the story of an instructor's own

    @classmethod
    def of(cls, problem: Numbers, about: str) -> Self:
        """Return that of one student's problem."""
        return cls(problem["states"], problem["actions"], mdp_of(problem), about)

    @property
    def is_small(self) -> bool:
        """Whether it fits on a blackboard."""
        return len(self.states) in STATES and len(self.actions) in ACTIONS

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


def draw_study(draws: Draws, S: int, A: int) -> Numbers:
    """Return a problem with blackboard numbers. Raises UnfitError if it is not worth solving."""
    mdp = draw_variant(draws, S, A)
    # Three states keep the course's own names: Review, Practice, Mastery.
    stages = [STAGES[i * (len(STAGES) - 1) // (S - 1)] for i in range(S)]
    names = {"states": stages, "actions": list(ACTIVITIES[:A])}
    seed = draws.integer(100_000, 999_999)
    return {**names, "P": mdp.P, "r": mdp.r, "gamma": mdp.gamma, "seed": seed}


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def lookahead_table(problem: Study, V: np.ndarray) -> str:
    mdp, actions = problem.mdp, problem.actions
    Q, best = solvers.action_values(mdp, V), solvers.greedy(mdp, V)
    rows = [
        [state, f"{V[s]:.4f}", *(f"{q:.4f}" for q in Q[s]), actions[best[s]]]
        for s, state in enumerate(problem.states)
    ]
    return table(["State", "V", *(f"Q({action})" for action in actions), "Greedy"], rows)


def named(problem: Study, policy: np.ndarray) -> str:
    return ", ".join(problem.actions[a] for a in policy)


def summary_sheets(problem: Study) -> dict[str, str]:
    """For a problem that is too large to solve by hand."""
    run = solvers.optimum(problem.mdp)
    rows = zip(problem.states, run.policy, run.V, strict=True)
    head = ["State", "An optimal action", "V"]
    answer = table(head, ([state, problem.actions[a], f"{v:.4f}"] for state, a, v in rows))
    return {"solution": f"{problem.story}\n\n{answer}"}
