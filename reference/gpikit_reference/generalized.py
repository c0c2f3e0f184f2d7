"""The family of methods in which evaluation and improvement interleave at any grain."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .mdps import MDP
from .solvers import action_values, greedy, sweep


class Trace(NamedTuple):
    policies: list[np.ndarray]  # the start, and the result of each improvement
    values: list[np.ndarray]  # what each improvement saw
    changes: list[float]  # how far each sweep moved V

    @property
    def action_changes(self) -> int:
        return int(np.count_nonzero(np.diff(self.policies, axis=0)))


def iterate_values(mdp: MDP, tol: float) -> Trace:
    V, changes = np.zeros(mdp.S), list[float]()
    while not changes or changes[-1] >= tol:
        V, before = action_values(mdp, V).max(axis=1), V
        changes.append(abs(V - before).max())
    return Trace([greedy(mdp, V)], [V], changes)


def interleave(mdp: MDP, sweeps: int, tol: float) -> Trace:
    trace, V, made = Trace([mdp.first_actions()], [], []), np.zeros(mdp.S), 0
    while True:
        policy = trace.policies[-1]
        V, before, made = sweep(mdp, policy, V), V, made + 1
        trace.changes.append(abs(V - before).max())
        settled = trace.changes[-1] < tol
        if settled or made == sweeps:
            trace.policies.append(greedy(mdp, V))
            trace.values.append(V)
            made = 0
            if settled and (trace.policies[-1] == policy).all():
                return trace


def back_up(mdp: MDP, V: np.ndarray, order: Iterable[int]) -> np.ndarray:
    for state in order:
        V = np.where(np.arange(mdp.S) == state, action_values(mdp, V).max(axis=1), V)
    return V
