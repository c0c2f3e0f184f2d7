"""Model answers to the gpi assignment."""

import numpy as np


def greedy_policy(Q: np.ndarray) -> np.ndarray:
    near_best = Q >= Q.max(axis=1, keepdims=True) - 1e-9
    policy: np.ndarray = near_best.argmax(axis=1)
    return policy


def evaluate_random_policy(
    P: np.ndarray, r: np.ndarray, gamma: float, pi: np.ndarray
) -> np.ndarray:
    P_pi = np.einsum("sa,ast->st", pi, P)
    r_pi = (pi * r).sum(axis=1)
    V: np.ndarray = np.linalg.solve(np.eye(len(r)) - gamma * P_pi, r_pi)
    return V


def advantages(P: np.ndarray, r: np.ndarray, gamma: float, pi: np.ndarray) -> np.ndarray:
    V = np.asarray(evaluate_random_policy(P, r, gamma, pi))
    Q = r + gamma * (P @ V).T
    gains: np.ndarray = Q - V[:, None]
    return gains


def value_iteration(
    P: np.ndarray, r: np.ndarray, gamma: float, tol: float = 1e-7
) -> tuple[np.ndarray, np.ndarray, int]:
    V, sweeps = np.zeros(len(r)), 0
    while True:
        new = (r + gamma * (P @ V).T).max(axis=1)
        change = np.abs(new - V).max()
        V, sweeps = new, sweeps + 1
        if change < tol:
            break
    return greedy_policy(r + gamma * (P @ V).T), V, sweeps


def generalized_policy_iteration(
    P: np.ndarray, r: np.ndarray, gamma: float, sweeps: int, tol: float = 1e-7
) -> tuple[np.ndarray, np.ndarray, int, int]:
    states = np.arange(len(r))
    policy, V = np.zeros(len(r), dtype=int), np.zeros(len(r))
    total_sweeps = action_changes = 0
    while True:
        for _ in range(sweeps):
            new = r[states, policy] + gamma * P[policy, states] @ V
            change = np.abs(new - V).max()
            V = new
            total_sweeps += 1
            if change < tol:
                break
        improved = np.asarray(greedy_policy(r + gamma * (P @ V).T), dtype=int)
        switched = np.count_nonzero(improved != policy)
        action_changes += int(switched)
        policy = improved
        if switched == 0 and change < tol:
            return policy, V, total_sweeps, action_changes


def asynchronous_value_iteration(
    P: np.ndarray, r: np.ndarray, gamma: float, V: np.ndarray, order: np.ndarray
) -> np.ndarray:
    V = np.array(V, dtype=float)
    for s in order:
        V[s] = (r[s] + gamma * P[:, s] @ V).max()
    return V


def epsilon_greedy(Q: np.ndarray, epsilon: float) -> np.ndarray:
    S, A = Q.shape
    pi = np.full((S, A), epsilon / A)
    best = np.asarray(greedy_policy(Q), dtype=int)
    pi[np.arange(S), best] += 1 - epsilon
    return pi


def sarsa_update(
    Q: np.ndarray,
    s: int,
    a: int,
    reward: float,
    s_next: int,
    a_next: int,
    alpha: float,
    gamma: float,
) -> np.ndarray:
    Q = np.array(Q, dtype=float)
    target = reward + gamma * Q[s_next, a_next]
    Q[s, a] += alpha * (target - Q[s, a])
    return Q


def q_learning_update(
    Q: np.ndarray, s: int, a: int, reward: float, s_next: int, alpha: float, gamma: float
) -> np.ndarray:
    Q = np.array(Q, dtype=float)
    target = reward + gamma * Q[s_next].max()
    Q[s, a] += alpha * (target - Q[s, a])
    return Q


def actor_critic_update(
    theta: np.ndarray,
    V: np.ndarray,
    s: int,
    a: int,
    reward: float,
    s_next: int,
    alpha: float,
    beta: float,
    gamma: float,
) -> tuple[np.ndarray, np.ndarray]:
    theta, V = np.array(theta, dtype=float), np.array(V, dtype=float)
    delta = reward + gamma * V[s_next] - V[s]
    weights = np.exp(theta[s] - theta[s].max())
    pi = weights / weights.sum()
    gradient = np.eye(len(pi))[a] - pi
    V[s] += alpha * delta
    theta[s] += beta * delta * gradient
    return theta, V


def q_learning(
    P: np.ndarray, r: np.ndarray, gamma: float, epsilon: float, alpha: float, draws: np.ndarray
) -> np.ndarray:
    table, s = np.zeros(r.shape), 0
    for u, v in draws:
        chances = epsilon_greedy(table, epsilon)[s]
        a = int(np.argmax(np.cumsum(chances) > u))
        s_next = int(np.argmax(np.cumsum(P[a, s]) > v))
        table = np.asarray(q_learning_update(table, s, a, r[s, a], s_next, alpha, gamma))
        s = s_next
    return table
