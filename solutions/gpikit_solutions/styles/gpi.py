"""Right answers to the gpi functions, written in other ways. Each must earn full marks."""

from ..catalogue import Edit

SOLVE = "V: np.ndarray = np.linalg.solve(np.eye(len(r)) - gamma * P_pi, r_pi)"
STEP = "Q[s, a] += alpha * (target - Q[s, a])"
MIXTURE = {STEP: "Q[s, a] = (1 - alpha) * Q[s, a] + alpha * target"}
LISTS = {"return Q": "return Q.tolist()"}

STYLES: dict[str, dict[str, Edit | str]] = {
    "pure Python with lists": {
        "greedy_policy": """
            def greedy_policy(Q):
                return [next(a for a, q in enumerate(row) if max(row) - q <= 1e-9) for row in Q]
        """,
        "value_iteration": """
            def value_iteration(P, r, gamma, tol=1e-7):
                def look(V):
                    return [
                        [r[s][a] + gamma * sum(p * v for p, v in zip(P[a][s], V)) for a in actions]
                        for s in range(len(V))
                    ]

                actions, Vs = range(len(P)), [[0] * len(r)]
                while len(Vs) < 2 or max(abs(x - y) for x, y in zip(*Vs[-2:])) >= tol:
                    Vs.append([max(row) for row in look(Vs[-1])])
                return [greedy_policy(look(Vs[-1])), Vs[-1], len(Vs) - 1]
        """,
        "sarsa_update": LISTS,
        "q_learning_update": LISTS,
    },
    "evaluation by sweeps": {
        "evaluate_random_policy": {
            SOLVE: "V, old = np.zeros(len(r)), np.inf\nwhile abs(V - old).max() > 1e-10:\n"
            "    V, old = r_pi + gamma * P_pi @ V, V"
        }
    },
    "the inverse": {
        "evaluate_random_policy": {SOLVE: "V = np.linalg.inv(np.eye(len(r)) - gamma * P_pi) @ r_pi"}
    },
    "a baseline from Q": {
        "advantages": {"Q - V[:, None]": "Q - (pi * Q).sum(axis=1, keepdims=True)"}
    },
    "float policies and counts": {
        "greedy_policy": {"return policy": "return policy.astype(float)"},
        "generalized_policy_iteration": {"action_changes = 0": "action_changes = 0.0"},
    },
    "value iteration as asynchronous backups": {
        "value_iteration": {
            "new = (r + gamma * (P @ V).T).max(axis=1)": "backup = asynchronous_value_iteration\n"
            "new = np.array([backup(P, r, gamma, V, [s])[s] for s in range(len(V))])"
        }
    },
    "updates as mixtures": {"sarsa_update": MIXTURE, "q_learning_update": MIXTURE},
    "Q-learning through SARSA": {
        "q_learning_update": """
            def q_learning_update(table, state, action, gain, following, rate, discount):
                best = np.argmax(table[following])
                return sarsa_update(table, state, action, gain, following, best, rate, discount)
        """
    },
    "a mixture of two policies": {
        "epsilon_greedy": """
            def epsilon_greedy(Q, eps):
                return (1 - eps) * np.eye(Q.shape[1])[greedy_policy(Q)] + eps / Q.shape[1]
        """
    },
    "SciPy's softmax": {
        "actor_critic_update": {
            "pi = weights / weights.sum()": "from scipy.special import softmax\npi = "
            "softmax(theta[s])"
        }
    },
    "a loop over actions": {
        "actor_critic_update": {
            "theta[s] += beta * delta * gradient": "for b, p in enumerate(pi):\n"
            "    theta[s, b] += beta * delta * ((b == a) - p)"
        }
    },
    "prints and extra parameters": {
        "generalized_policy_iteration": {
            "tol: float = 1e-7": "tol: float = 1e-7, verbose=True",
            "policy = improved": "policy = improved\nif verbose: print(policy, V)",
        }
    },
}
