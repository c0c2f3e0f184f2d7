r"""
A policy $\pi$ turns the MDP into a Markov chain with rewards $r^\pi(s) = r(s, \pi(s))$ and
transitions $P^\pi(s, s') = P(s' \mid s, \pi(s))$. Its values are the one fixed point of the
operator

$$T^\pi V = r^\pi + \gamma P^\pi V.$$

The equation $V^\pi = T^\pi V^\pi$ is linear, so you can solve it. Or you can apply $T^\pi$ over and
over, since each application shrinks the error by a factor $\gamma$. If you do, remember that after
a last change of $d$ the error can still be $\gamma d / (1 - \gamma)$.

**The rule.** Return $V^\pi$, of shape `(S,)`, within `1e-6`. Raise `ValueError` if `P` is broken
anywhere, even under an action that the policy never takes.
"""

from collections.abc import Iterator

import numpy as np

from gpikit.questions import (
    Draws,
    Edit,
    Example,
    QuizItem,
    Tier,
    before,
    misunderstanding,
    printed,
    require,
    rule,
    slip,
)
from gpikit_reference import solvers
from gpikit_reference.mdps import MDP, random_mdp
from gpikit_solutions import models
from gpikit_solutions import quiz_numbers as quiz
from gpikit_solutions.policy_iteration import examples as shared
from gpikit_solutions.policy_iteration.mistakes import CHECK, model_mistakes, validation_mistakes
from gpikit_solutions.policy_iteration.questions.check_transitions import check_transitions

TITLE = "Evaluate a policy"
POINTS = 8
MINUTES = 25
ORDER = 3
USES = ["check_transitions", "q_from_v"]
TOLERANCE = 1e-6


def evaluate_policy(P: np.ndarray, r: np.ndarray, gamma: float, policy: np.ndarray) -> np.ndarray:
    """V, of shape (S,), for a policy of S action indices."""
    check_transitions(P)
    states, actions = np.arange(len(r)), np.asarray(policy, dtype=int)
    P_pi = P[actions, states]
    r_pi = r[states, actions]
    V: np.ndarray = np.linalg.solve(np.eye(len(r)) - gamma * P_pi, r_pi)
    return V


def expected(P: np.ndarray, r: np.ndarray, gamma: float, policy: np.ndarray) -> np.ndarray:
    return solvers.values(MDP(P, r, gamma), policy)


def under(label: str, mdp: MDP, policy: np.ndarray) -> Example:
    return shared.example(f"{label}, under the policy {shared.spelled(label, policy)}", mdp, policy)


def cases_study(draws: Draws, tier: Tier) -> Iterator[Example]:
    """correctness: the study-planning MDP"""
    label, mdp = shared.study_mdp(draws, tier, 0.9)
    for policy in mdp.policies():
        yield under(label, mdp, policy)


def cases_sizes(draws: Draws) -> Iterator[Example]:
    """correctness: other sizes and dtypes"""
    mdps = models.built(draws, models.SIZES) + shared.whole_numbers(draws)
    return shared.on_policies(draws, under, mdps)


def cases_discounts(draws: Draws) -> Iterator[Example]:
    """correctness: other discounts and signs"""
    mdps = models.built(draws, models.SIGNS)
    for label, state in (("last", -1), ("first", 0)):
        mdp = models.absorbing(random_mdp(draws, 4, 2, 0.8, 1, 9), state)
        mdps.append((f"an absorbing {label} state", mdp))
    mdps.append(models.build(draws, ("a distant horizon", 3, 2, 0.99, 3, 9)))
    return shared.on_policies(draws, under, mdps)


def cases_refusals(draws: Draws) -> Iterator[Example]:
    """broken normalisations: only a broken P is refused"""
    return shared.refusals(draws, under)


# Pieces of the model answer, which the edits below replace.
SOLVE = "V: np.ndarray = np.linalg.solve(np.eye(len(r)) - gamma * P_pi, r_pi)"
P_PI, R_PI = "P_pi = P[actions, states]", "r_pi = r[states, actions]"
SWEEPS = (
    "V = r_pi + gamma * P_pi @ V",
    "for s in states: V[s] = r_pi[s] + gamma * P_pi[s] @ V",
)


def sweeping(stop: str, start: str = "np.zeros(len(r))") -> list[Edit]:
    """Evaluation by sweeps, synchronous and in place, that ends when `stop` holds."""
    loop = "V, n = {}, 0\nwhile True:\n    old, n = V.copy(), n + 1\n    {}\n    if {}: break"
    return [{SOLVE: loop.format(start, sweep, stop)} for sweep in SWEEPS]


MISTAKES = [
    *model_mistakes("evaluate", P_PI),
    *validation_mistakes("evaluate", CHECK, {CHECK: "pass"}),
    rule(
        "evaluate-checks-used-rows",
        "A broken row gets through when the policy does not use it. How much of P is checked?",
        {CHECK: "pass", R_PI: f"{R_PI}\ncheck_transitions(P_pi[None])"},
    ),
    slip(
        "evaluate-transposed",
        "Your values are those of a chain whose matrix is transposed. "
        "Which index is the state you leave?",
        {"gamma * P_pi": "gamma * P_pi.T"},
        common=True,
    ),
    misunderstanding(
        "evaluate-maximises",
        "You return the optimal values, whatever the policy. "
        "Who picks the action in an evaluation?",
        {
            SOLVE: "V = np.zeros(len(r))\n"
            "while abs((W := (r.T + gamma * P @ V).max(axis=0)) - V).max() > 1e-11: V = W"
        },
    ),
    misunderstanding(
        "evaluate-averages",
        "You return the values of picking actions at random. Where does `policy` come in?",
        {P_PI: "P_pi = P.mean(axis=0)", R_PI: "r_pi = r.mean(axis=1)"},
    ),
    misunderstanding(
        "evaluate-rewards-ignore-policy",
        "Your transitions follow the policy, but your rewards do not. "
        "Which entry of r does state s earn?",
        {R_PI: "r_pi = r[:, 0]"},
        {R_PI: "r_pi = r.max(axis=1)"},
        {R_PI: "r_pi = r.mean(axis=1)"},
        common=True,
    ),
    misunderstanding(
        "evaluate-transitions-ignore-policy",
        "Your rewards follow the policy, but your transitions are always action 0's. "
        "Which row of P does state s use?",
        {P_PI: "P_pi = P[0]"},
        common=True,
    ),
    misunderstanding(
        "evaluate-one-action",
        "One state's action is being used in other states too. Which action belongs to each row?",
        *(before(P_PI, f"actions = np.full(len(r), actions[{s}])") for s in (0, -1)),
        *({P_PI: f"P_pi = P[actions[{s}]]"} for s in (0, -1)),
        common=True,
    ),
    slip(
        "evaluate-reward-indices",
        "You read r with its indices the wrong way round. P starts with the action; does r?",
        {R_PI: "r_pi = r[actions, states]"},
    ),
    misunderstanding(
        "evaluate-one-successor",
        "Only one next state counts in your values. Is the sum over next states really a sum?",
        *(
            before(SOLVE, f"P_pi = {rows}")
            for rows in (
                "np.eye(len(r))[P_pi.argmax(axis=1)]",
                "P_pi * np.eye(len(r))[P_pi.argmax(axis=1)]",
                "P_pi * (states == states[-1])",
            )
        ),
        common=True,
    ),
    slip(
        "evaluate-sign",
        "Your values solve a system with one sign flipped. "
        "Move the terms of V = r + gamma P V again.",
        {"- gamma": "+ gamma"},
        {", r_pi)": ", -r_pi)"},
        common=True,
    ),
    slip(
        "evaluate-no-identity",
        "Your system subtracts gamma P from ones. "
        "What stands for 1 in an equation between matrices?",
        {"np.eye(len(r))": "1"},
    ),
    slip(
        "evaluate-discounts-reward",
        "Your values are gamma times the right ones. Is the first reward discounted?",
        {", r_pi)": ", gamma * r_pi)"},
        common=True,
    ),
    misunderstanding(
        "evaluate-reward-on-arrival",
        "You pay the reward of the next state, not of this one. When is r(s, a) earned?",
        {", r_pi)": ", P_pi @ r_pi)"},
    ),
    slip(
        "evaluate-no-absolute",
        "Your sweeps end at once when values fall. What sign can a change have?",
        *(form for tol in (1e-9, 1e-10, 1e-12) for form in sweeping(f"(V - old).max() < {tol}")),
    ),
    slip(
        "evaluate-one-state-stop",
        "Your sweeps end as soon as one particular state has settled. Whose change do you measure?",
        *(form for s in (-1, 0) for form in sweeping(f"abs(V - old)[{s}] < 1e-11")),
        *sweeping("abs(V - old).min() < 1e-11"),
    ),
    rule(
        "evaluate-fixed-sweeps",
        "Your run stops after the same number of sweeps every time. If you chose that number, is "
        "it enough for every gamma? If not, is V compared with itself, in place of a copy?",
        *(
            form
            for n in (1, 10, 20, 50, 100, 200, 300, 500, 1000)
            for form in sweeping(f"n == {n}")
        ),
    ),
    rule(
        "evaluate-loose-tolerance",
        "Your sweeps stop too early. If the last change was d, "
        "how far off can V still be at this gamma?",
        *(form for k in range(2, 8) for form in sweeping(f"abs(V - old).max() < 1e-{k}")),
        *sweeping("np.allclose(V, old)"),
    ),
    rule(
        "evaluate-inexact",
        "Wherever your values fail they are close, but not within 1e-6. "
        "Look for something that stops early, rounds, or uses low precision.",
        {"return V": "return V.round(4)"},
        {"return V": "return V.astype(np.float32)"},
        sign="close",
    ),
    slip(
        "evaluate-integer-dtype",
        "Your values lose their fractions when r holds integers. Which dtype does your V inherit?",
        {"return V": "return V.astype(r.dtype)"},
        *sweeping("n > 3000 or abs(V - old).max() < 1e-11", "np.zeros_like(r_pi)")[1:],
    ),
    slip(
        "evaluate-policy-dtype",
        "Your rewards or values always lose their fractions. "
        "Is an array made in the policy's image?",
        {R_PI: f"{R_PI}.astype(int)"},
        {"return V": "return V.astype(int)"},
        *sweeping("n > 3000 or abs(V - old).max() < 1e-11", "np.zeros_like(actions)")[1:],
    ),
    slip(
        "evaluate-column",
        "Your values are right, but come as a column. Which shape is asked for?",
        {"return V": "return V[:, None]"},
    ),
    slip(
        "evaluate-changes-arguments",
        "An array that you were given is different afterwards. Which line writes into it, "
        "or into a view?",
        {"return V": "r[states, actions] = V\nreturn V"},
        sign="changed",
    ),
]

STYLES = {
    "pure Python with lists": """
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
    "evaluation by sweeps": {
        SOLVE: "V, old = np.zeros(len(r)), np.inf\nwhile abs(V - old).max() >= 1e-8:\n"
        "    V, old = r_pi + gamma * P_pi @ V, V"
    },
    "enough fixed sweeps": {SOLVE: "V = r_pi\nfor _ in range(2500): V = r_pi + gamma * P_pi @ V"},
    "evaluation through q_from_v": {
        SOLVE: "V, old = np.zeros(len(r)), np.inf\nwhile abs(V - old).max() > 1e-11:\n"
        "    V, old = q_from_v(P, r, gamma, V)[states, actions], V"
    },
    "a geometric series by squaring": {
        SOLVE: "V, M = r_pi, gamma * P_pi\nfor _ in range(20): V, M = V + M @ V, M @ M"
    },
    "the inverse": {SOLVE: "V = np.linalg.inv(np.eye(len(r)) - gamma * P_pi) @ r_pi"},
    "least squares": {SOLVE: "V = np.linalg.lstsq(np.eye(len(r)) - gamma * P_pi, r_pi, None)[0]"},
    "negative zeros": {"return V": "return np.where(V == 0, -0.0, V)"},
    "pandas": {"return V": "import pandas as pd\nreturn pd.Series(V).to_numpy()"},
}


def quiz_evaluation(draws: Draws) -> QuizItem:
    """Evaluating a policy"""
    gamma, P = 0.5, quiz.chances(draws, 5, 2, 2, 2)
    policy = np.array(draws.shuffled([0, 1]))
    # The values are drawn first, so that solving for them gives whole numbers.
    V = draws.integer(2, 40) + np.array(draws.shuffled([0, draws.choice([5, 10])]))
    P_pi = P[policy, [0, 1]]
    r_pi = V - gamma * P_pi @ V
    require(np.allclose(r_pi, np.round(r_pi)), "a reward is no whole number")
    r = quiz.different(draws, range(-3, 25), 2, 2)
    r[[0, 1], policy] = np.round(r_pi)
    s = draws.integer(0, 1)
    equations = []
    for state, reward, (to_x, to_y) in zip("XY", r_pi, gamma * P_pi, strict=True):
        equations.append(f"{state} = {printed(reward)} + {printed(to_x)} X + {printed(to_y)} Y")
    return QuizItem(
        text=f"A policy takes action {policy[0]} in X and action {policy[1]} in Y, for ever."
        f"{quiz.mdp_table(MDP(P, r, gamma))}"
        f"With {quiz.GAMMA} = {gamma}, what is its value in state {quiz.STATES[s]}?",
        arguments=(P, r, gamma, policy),
        ask=lambda function, *arguments: function(*arguments)[s],
        working=f"{' and '.join(equations)}, so X = {V[0]} and Y = {V[1]}.",
        mistakes=[
            "evaluate-transposed",
            "evaluate-rewards-ignore-policy",
            "evaluate-transitions-ignore-policy",
            "evaluate-one-successor",
            "evaluate-sign",
            "evaluate-discounts-reward",
            "evaluate-averages",
        ],
        minutes=4,
    )
