"""Right answers written in other ways. Each must earn full marks."""

from ..catalogue import Edit

SOLVE = "V: np.ndarray = np.linalg.solve(np.eye(len(r)) - gamma * P_pi, r_pi)"
RETURN = "return policy, V, history"
WHOLE_ROWS = {
    "P[policy, states], r[states, policy]": "P[np.intp(policy), states], r[states, np.intp(policy)]"
}

PURE_PYTHON: dict[str, Edit | str] = {
    "check_transitions": """
        def check_transitions(P):
            import math
            if len(np.shape(P)) != 3:
                raise ValueError("three axes, please")
            for matrix in P:
                for row in matrix:
                    if len(row) != len(matrix) or abs(sum(row) - 1) > 1e-8:
                        raise ValueError("bad row")
                    if any(p < 0 or not math.isfinite(p) for p in row):
                        raise ValueError("bad entry")
    """,
    "evaluate_policy": """
        def evaluate_policy(P, r, gamma, policy):
            check_transitions(P)
            n = len(policy)
            V = [0.0] * n
            while True:
                delta = 0.0
                for s in range(n):
                    a = policy[s]
                    new = r[s][a] + gamma * sum(P[a][s][t] * V[t] for t in range(n))
                    delta = max(delta, abs(new - V[s]))
                    V[s] = new
                if delta < 1e-10:
                    return V
    """,
    "q_from_v": """
        def q_from_v(P, r, gamma, V):
            return [
                [r[s][a] + gamma * sum(p * v for p, v in zip(P[a][s], V)) for a in range(len(P))]
                for s in range(len(V))
            ]
    """,
    "improve_policy": """
        def improve_policy(P, r, gamma, V):
            rows = q_from_v(P, r, gamma, V)
            return [min(a for a, q in enumerate(row) if q >= max(row) - 1e-9) for row in rows]
    """,
    "policy_iteration": """
        def policy_iteration(P, r, gamma, initial_policy):
            policy, previous, history = list(initial_policy), None, []
            while policy != previous:
                V = evaluate_policy(P, r, gamma, policy)
                history.append([policy, V])
                previous, policy = policy, improve_policy(P, r, gamma, V)
            return [policy, V, history]
    """,
    "modified_policy_iteration": """
        def modified_policy_iteration(P, r, gamma, initial_policy, m, tol=1e-8):
            check_transitions(P)
            policy, V, history = list(initial_policy), [0] * len(r), []
            while True:
                for _ in range(m):
                    V = [row[a] for row, a in zip(q_from_v(P, r, gamma, V), policy)]
                history.append((policy, V))
                policy = improve_policy(P, r, gamma, V)
                if all(abs(max(q) - v) < tol for q, v in zip(q_from_v(P, r, gamma, V), V)):
                    return policy, V, history
    """,
}

STYLES: dict[str, dict[str, Edit | str]] = {
    "pure Python with lists": PURE_PYTHON,
    "evaluation by sweeps": {
        "evaluate_policy": {
            SOLVE: "V, old = np.zeros(len(r)), np.inf\nwhile abs(V - old).max() >= 1e-8:\n"
            "    V, old = r_pi + gamma * P_pi @ V, V"
        }
    },
    "enough fixed sweeps": {
        "evaluate_policy": {SOLVE: "V = r_pi\nfor _ in range(2500): V = r_pi + gamma * P_pi @ V"}
    },
    "evaluation through q_from_v": {
        "evaluate_policy": {
            SOLVE: "V, old = np.zeros(len(r)), np.inf\nwhile abs(V - old).max() > 1e-11:\n"
            "    V, old = q_from_v(P, r, gamma, V)[states, actions], V"
        }
    },
    "a geometric series by squaring": {
        "evaluate_policy": {
            SOLVE: "V, M = r_pi, gamma * P_pi\nfor _ in range(20): V, M = V + M @ V, M @ M"
        }
    },
    "the inverse": {
        "evaluate_policy": {SOLVE: "V = np.linalg.inv(np.eye(len(r)) - gamma * P_pi) @ r_pi"}
    },
    "least squares": {
        "evaluate_policy": {
            SOLVE: "V = np.linalg.lstsq(np.eye(len(r)) - gamma * P_pi, r_pi, None)[0]"
        }
    },
    "einsum": {"q_from_v": {"(P @ V).T": "np.einsum('ast,t->sa', P, V)"}},
    "negative zeros": {
        "q_from_v": {"return Q": "return np.where(Q == 0, -0.0, Q)"},
        "evaluate_policy": {"return V": "return np.where(V == 0, -0.0, V)"},
    },
    "allclose for row sums": {
        "check_transitions": {"row_error.max() > 1e-6": "not np.allclose(P.sum(axis=-1), 1)"}
    },
    "the strictest row tolerance": {"check_transitions": {"1e-6": "1e-9"}},
    "the loosest row tolerance": {"check_transitions": {"1e-6": "1e-4"}},
    "a subclass of ValueError": {
        "check_transitions": """
            class BadModel(ValueError):
                pass

            def check_transitions(P):
                A, S, T = np.asarray_chkfinite(P).shape  # both raise ValueError
                if S != T or P.min() < 0 or np.abs(P.sum(2) - 1).max() > 1e-7:
                    raise BadModel(P)
                return True
        """
    },
    "a running best": {
        "improve_policy": """
            def improve_policy(P, r, gamma, V):
                policy = np.zeros(len(V), dtype=np.int32)
                for s, row in enumerate(q_from_v(P, r, gamma, V)):
                    for a, q in enumerate(row):
                        if q > row[policy[s]] + 1e-9:
                            policy[s] = a
                return policy
        """
    },
    "isclose without rtol": {
        "improve_policy": {"best - Q <= 1e-9": "np.isclose(Q, best, rtol=0, atol=1e-9)"}
    },
    "float policies": {
        "improve_policy": {"return policy": "return policy.astype(float)"},
        "modified_policy_iteration": WHOLE_ROWS,
    },
    "unsigned bytes": {"improve_policy": {"return policy": "return policy.astype(np.uint8)"}},
    "tuples": {
        "improve_policy": {"return policy": "return tuple(policy)"},
        "policy_iteration": {RETURN: "return tuple(policy), tuple(V), tuple(history)"},
    },
    "a named tuple and a deque": {
        "policy_iteration": {
            RETURN: "from collections import deque, namedtuple\n"
            "return namedtuple('Result', 'policy V history')(policy, V, deque(history))"
        }
    },
    "pandas": {
        "q_from_v": {
            "@ V": "@ np.asarray(V)",
            "return Q": "import pandas as pd\nreturn pd.DataFrame(Q).values",
        },
        "evaluate_policy": {"return V": "import pandas as pd\nreturn pd.Series(V).to_numpy()"},
        "policy_iteration": {RETURN: "import pandas as pd\nreturn policy, pd.Series(V), history"},
    },
    "recursion and other parameter names": {
        "policy_iteration": """
            def policy_iteration(T, R, discount, pi, past=()):
                v = evaluate_policy(T, R, discount, pi)
                past, better = [*past, (pi, v)], improve_policy(T, R, discount, v)
                if (better == pi).all():
                    return pi, v, past
                return policy_iteration(T, R, discount, better, past)
        """
    },
    "a lambda and a decorator": {
        "q_from_v": "q_from_v = lambda P, r, gamma, V: r + gamma * np.tensordot(P, V, 1).T",
        "improve_policy": """
            def as_array(function):
                return lambda *arguments: np.array(function(*arguments))

            @as_array
            def improve_policy(P, r, gamma, V):
                return [np.flatnonzero(q.max() - q < 1e-9)[0] for q in q_from_v(P, r, gamma, V)]
        """,
    },
    "prints and extra parameters": {
        "modified_policy_iteration": {
            "tol: float = 1e-8,": "tol: float = 1e-8, verbose=True, max_rounds=100_000,",
            "while True:": "for k in range(max_rounds):",
            "history.append((policy, V))": "history.append((policy, V))\nif verbose: print(k, V)",
        }
    },
    "copies and updates in place": {
        "modified_policy_iteration": {
            "V = r_pi + gamma * P_pi @ V": "V[:] = r_pi + gamma * P_pi @ V",
            "history.append((policy, V))": "history.append((policy.copy(), V.copy()))",
            "policy = improve_policy(P, r, gamma, V)": "policy[:] = improve_policy(P, r, gamma, V)",
        }
    },
}
