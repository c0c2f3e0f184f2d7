"""Dynamic programming, written apart from the model answers so that no mistake grades itself."""

from typing import NamedTuple

import numpy as np

from .mdps import MDP

TIE = 1e-9


class Run(NamedTuple):
    policy: np.ndarray
    V: np.ndarray
    history: list[tuple[np.ndarray, np.ndarray]]


def is_stochastic(P: np.ndarray) -> bool:
    square = P.ndim == 3 and P.shape[1] == P.shape[2]
    return square and bool(np.all(P >= 0) and np.all(abs(P.sum(axis=-1) - 1) < 1e-6))


def action_values(mdp: MDP, V: np.ndarray) -> np.ndarray:
    Q: np.ndarray = mdp.r + mdp.gamma * mdp.P.dot(V).transpose()
    return Q


def each_action_values(mdp: MDP, Vs: np.ndarray) -> np.ndarray:
    """For any number of vectors, which lie along the last axis."""
    Qs: np.ndarray = mdp.r + mdp.gamma * np.tensordot(Vs, mdp.P, (-1, -1)).swapaxes(-1, -2)
    return Qs


def mixed_values(mdp: MDP, pi: np.ndarray) -> np.ndarray:
    """The values of the randomised policy pi[s, a]."""
    flow = np.einsum("sa,ast->st", pi, mdp.P)
    V: np.ndarray = np.linalg.inv(np.identity(mdp.S) - mdp.gamma * flow) @ (pi * mdp.r).sum(axis=1)
    return V


def values(mdp: MDP, policy: np.ndarray) -> np.ndarray:
    rows = policy, np.arange(mdp.S)
    inverse = np.linalg.inv(np.identity(mdp.S) - mdp.gamma * mdp.P[rows])
    return mdp.as_computed(inverse @ mdp.r.T[rows])


def shortfalls(Q: np.ndarray) -> np.ndarray:
    """How far each action falls short of the best one in its state."""
    gaps: np.ndarray = Q.max(axis=-1)[..., None] - Q
    return gaps


def first_best(Q: np.ndarray) -> np.ndarray:
    indices = np.where(shortfalls(Q) <= TIE, np.arange(Q.shape[-1]), Q.shape[-1])
    return np.asarray(indices.min(axis=-1))


def greedy(mdp: MDP, V: np.ndarray) -> np.ndarray:
    return first_best(action_values(mdp, V))


def action_gaps(mdp: MDP, V: np.ndarray) -> np.ndarray:
    """In each state, the best action's lead over the second best."""
    return np.sort(shortfalls(action_values(mdp, V)), axis=1)[:, 1]


def residual(mdp: MDP, V: np.ndarray) -> float:
    return float(abs(action_values(mdp, V).max(axis=1) - V).max())


def sweep(mdp: MDP, policy: np.ndarray, V: np.ndarray) -> np.ndarray:
    """The policy's Bellman operator, applied once."""
    swept: np.ndarray = action_values(mdp, V)[np.arange(len(V)), policy]
    return swept


def iterate(mdp: MDP, policy: np.ndarray) -> Run:
    """Policy iteration."""
    history: list[tuple[np.ndarray, np.ndarray]] = []
    while not history or (history[-1][0] != policy).any():
        V = values(mdp, policy)
        history.append((policy, V))
        policy = greedy(mdp, V)
    return Run(*history[-1], history)


def iterate_modified(mdp: MDP, policy: np.ndarray, m: int, tol: float = 1e-8) -> Run:
    """Modified policy iteration."""
    V = np.zeros(mdp.S)
    Q, states = action_values(mdp, V), np.arange(mdp.S)
    history: list[tuple[np.ndarray, np.ndarray]] = []
    while not history or abs(Q.max(axis=1) - V).max() >= tol:
        for _ in range(m):
            V = Q[states, policy]
            Q = action_values(mdp, V)
        history.append((policy, V))
        policy = first_best(Q)
    return Run(policy, V, history)


def optimum(mdp: MDP) -> Run:
    return iterate(mdp, mdp.first_actions())
