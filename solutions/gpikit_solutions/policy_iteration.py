"""Model answers to the policy-iteration assignment."""

import numpy as np


def check_transitions(P: np.ndarray) -> None:
    if P.ndim != 3 or P.shape[1] != P.shape[2]:
        raise ValueError(f"P has shape {P.shape}, not (A, S, S)")
    if not np.isfinite(P).all():
        raise ValueError("P has an entry that is not finite")
    if (P < 0).any():
        raise ValueError("P has a negative entry")
    row_error = np.abs(P.sum(axis=2) - 1)
    if row_error.max() > 1e-6:
        raise ValueError("P has a row that does not sum to 1")


def evaluate_policy(P: np.ndarray, r: np.ndarray, gamma: float, policy: np.ndarray) -> np.ndarray:
    check_transitions(P)
    states, actions = np.arange(len(r)), np.asarray(policy, dtype=int)
    P_pi = P[actions, states]
    r_pi = r[states, actions]
    V: np.ndarray = np.linalg.solve(np.eye(len(r)) - gamma * P_pi, r_pi)
    return V


def q_from_v(P: np.ndarray, r: np.ndarray, gamma: float, V: np.ndarray) -> np.ndarray:
    next_value = (P @ V).T
    Q: np.ndarray = r + gamma * next_value
    return Q


def improve_policy(P: np.ndarray, r: np.ndarray, gamma: float, V: np.ndarray) -> np.ndarray:
    Q = q_from_v(P, r, gamma, V)
    best = Q.max(axis=1, keepdims=True)
    tied = best - Q <= 1e-9
    policy: np.ndarray = tied.argmax(axis=1)  # the first True in each row
    return policy


def policy_iteration(
    P: np.ndarray, r: np.ndarray, gamma: float, initial_policy: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
    policy = np.array(initial_policy, dtype=int)
    history = []
    while True:
        V = evaluate_policy(P, r, gamma, policy)
        history.append((policy, V))
        improved = improve_policy(P, r, gamma, V)
        if np.array_equal(improved, policy):
            break
        policy = improved
    return policy, V, history


def modified_policy_iteration(
    P: np.ndarray,
    r: np.ndarray,
    gamma: float,
    initial_policy: np.ndarray,
    m: int,
    tol: float = 1e-8,
) -> tuple[np.ndarray, np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
    check_transitions(P)
    states = np.arange(len(r))
    policy = np.array(initial_policy, dtype=int)
    V = np.zeros(len(r))
    history = []
    while True:
        P_pi, r_pi = P[policy, states], r[states, policy]
        for _ in range(m):
            V = r_pi + gamma * P_pi @ V
        history.append((policy, V))
        policy = improve_policy(P, r, gamma, V)
        change = q_from_v(P, r, gamma, V).max(axis=1) - V
        if np.abs(change).max() < tol:
            break
    return policy, V, history
