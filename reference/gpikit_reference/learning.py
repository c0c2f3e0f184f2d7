"""Learning from single transitions."""

from typing import NamedTuple

import numpy as np

from .mdps import MDP
from .solvers import first_best


class Step(NamedTuple):
    s: int
    a: int
    reward: float
    s_next: int


def exploring(Q: np.ndarray, epsilon: float) -> np.ndarray:
    """The greedy policy, mixed with the uniform one."""
    A = Q.shape[-1]
    mixture: np.ndarray = (1 - epsilon) * np.identity(A)[first_best(Q)] + epsilon / A
    return mixture


def towards(Q: np.ndarray, step: Step, future: float, alpha: float, gamma: float) -> np.ndarray:
    """SARSA and Q-learning differ only in the `future` that they aim at."""
    moved = Q.astype(float)
    moved[step.s, step.a] = (1 - alpha) * Q[step.s, step.a] + alpha * (step.reward + gamma * future)
    return moved


def actor_critic(
    theta: np.ndarray, V: np.ndarray, step: Step, alpha: float, beta: float, gamma: float
) -> tuple[np.ndarray, np.ndarray]:
    S, A = theta.shape
    here, taken = np.identity(S)[step.s], np.identity(A)[step.a]
    pi = np.exp(theta[step.s] - np.logaddexp.reduce(theta[step.s]))
    surprise = step.reward + gamma * V[step.s_next] - V[step.s]
    return theta + beta * surprise * np.outer(here, taken - pi), V + alpha * surprise * here


def q_learn(mdp: MDP, epsilon: float, alpha: float, uniforms: np.ndarray) -> np.ndarray:
    """Q after each step, from state 0. A row of `uniforms` picks an action, then a next state."""
    Qs, s, reach = [np.zeros((mdp.S, mdp.A))], 0, mdp.P.cumsum(axis=-1)
    for u, v in uniforms:
        Q = Qs[-1]
        a = int((exploring(Q[s], epsilon).cumsum()[:-1] <= u).sum())
        s_next = int((reach[a, s, :-1] <= v).sum())
        Qs.append(towards(Q, Step(s, a, mdp.r[s, a], s_next), Q[s_next].max(), alpha, mdp.gamma))
        s = s_next
    return np.array(Qs)
