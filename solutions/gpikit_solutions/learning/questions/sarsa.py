r"""
**The rule.** Start with $Q = 0$, play `episodes` episodes, and return `Q`, of shape `(S, A)`.
Choose the first action of an episode $\varepsilon$-greedily. After each step from $s$ by $a$ to
$s'$, do these in order:

1. Choose the next action $a'$, $\varepsilon$-greedily on $Q(s', \cdot)$.
2. Move $Q(s, a)$ a share $\alpha$ of the way to $r + \gamma \, Q(s', a')$.
3. Take that very action $a'$.

If the task has ended, the target is $r$ alone. If the episode was only cut short, do 1 and 2 as
usual.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from environments import Bandit, Environment, Maze

from gpikit.questions import (
    Chances,
    Draws,
    Example,
    QuizItem,
    Tier,
    assert_drawn_from,
    before,
    epsilon_greedy_chances,
    misunderstanding,
    printed,
    recorded,
    rule,
    slip,
)
from gpikit_solutions import quiz_numbers as quiz
from gpikit_solutions.learning import mazes, scripted
from gpikit_solutions.learning.questions.epsilon_greedy import epsilon_greedy

TITLE = "SARSA"
POINTS = 14
MINUTES = 20
ORDER = 6
TOLERANCE = 1e-4  # a table of single precision drifts
USES = ["epsilon_greedy"]


def sarsa(
    env: Environment,
    episodes: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Q, of shape (S, A)."""
    Q = np.zeros((env.observation_space.n, env.action_space.n))
    for _ in range(episodes):
        state, _ = env.reset()
        action = epsilon_greedy(Q[state], epsilon, rng)
        terminated = truncated = False
        while not (terminated or truncated):
            next_state, reward, terminated, truncated, _ = env.step(action)
            next_action = epsilon_greedy(Q[next_state], epsilon, rng)
            future = 0 if terminated else Q[next_state, next_action]
            Q[state, action] += alpha * (reward + gamma * future - Q[state, action])
            state, action = next_state, next_action
    return Q


def chances_of_epsilon_greedy(values: np.ndarray, epsilon: float, rng: Any) -> Chances:
    return epsilon_greedy_chances(values, epsilon)


def call(
    function: Callable[..., Any],
    maze: Any,
    episodes: int,
    alpha: float,
    gamma: float,
    epsilon: float,
    seed: int,
) -> Any:
    env = recorded(Maze(*maze, seed), seed)
    return function(env, episodes, alpha, gamma, epsilon, np.random.default_rng(seed))


def cases_update(draws: Draws) -> Iterator[Example]:
    """the update: one action"""
    return mazes.with_one_action(draws)


def cases_cut_short(draws: Draws) -> Iterator[Example]:
    """endings: episodes that are cut short"""
    return mazes.cut_short(draws)


def cases_target(draws: Draws, tier: Tier) -> Iterator[Example]:
    """the target: several actions"""
    return mazes.with_choices(draws, tier)


def cases_choices(draws: Draws, tier: Tier) -> Iterator[Example]:
    """the choice of an action"""
    return mazes.exploring(draws, tier)


def test_public_exploring(student: Any) -> None:
    """exploring: how often, and among which actions"""
    env = Bandit([1, 3, 2], noise=0, limit=10)
    student.sarsa(env, 90, 1.0, 0.0, 0.6, np.random.default_rng(1))
    assert len(env.pulled) == 900, "You should play `episodes` episodes, each to its end."
    assert 1 in env.pulled[:200], "In 200 steps you never tried action 1."
    # Once action 1 has paid, and that has been learnt, it is the greedy one for good.
    assert_drawn_from(env.pulled[env.pulled.index(1) + 2 :], [0.2, 0.6, 0.2])


ENDED, ERROR = "0 if terminated else", "(reward + gamma * future - Q[state, action])"
START = "Q = np.zeros"

MISTAKES = [
    misunderstanding(
        "sarsa-greedy-target",
        "Your target takes the best next action, as Q-learning does. Which one does SARSA take?",
        {"Q[next_state, next_action]": "Q[next_state].max()"},
    ),
    rule(
        "sarsa-mean-target",
        "Your target averages over the next actions. That is Expected SARSA, another method.",
        {
            "Q[next_state, next_action]": "(1 - epsilon) * Q[next_state].max() "
            "+ epsilon * Q[next_state].mean()"
        },
    ),
    slip(
        "sarsa-old-action",
        "Your target pairs the next state with the action that was just taken.",
        {"Q[next_state, next_action]": "Q[next_state, action]"},
    ),
    rule(
        "sarsa-draws-twice",
        "The action in your target is not the one that you take next. Do you draw it twice?",
        {"= next_state, next_action": "= next_state, epsilon_greedy(Q[next_state], epsilon, rng)"},
        sign="chance",
    ),
    slip(
        "sarsa-state-stays",
        "All updates of an episode go to its first state. What must move on with the action?",
        {"state, action = next_state, next_action": "action = next_action"},
    ),
    slip(
        "sarsa-chooses-in-the-old-state",
        "You choose the next action by the values of the state that was left.",
        {"epsilon_greedy(Q[next_state]": "epsilon_greedy(Q[state]"},
    ),
    rule(
        "sarsa-past-the-end",
        "Your last step looks ahead to a state, though the task has ended. What follows the end?",
        {ENDED: ""},
    ),
    rule(
        "sarsa-cut-short-as-ended",
        "An episode that is cut short counts as one that ended. Would the task have gone on?",
        {ENDED: "0 if terminated or truncated else"},
    ),
    rule(
        "sarsa-both-flags",
        "You look ahead from an episode that terminates just at the limit. Which flag decides?",
        {ENDED: "0 if terminated and not truncated else"},
    ),
    rule(
        "sarsa-last-step-skipped",
        "You leave the loop before the update, so the last reward is never learnt.",
        {"+= alpha *": "+= (not terminated) * alpha *"},
        {"+= alpha *": "+= (not (terminated or truncated)) * alpha *"},
    ),
    slip("sarsa-no-discount", "Your target is not discounted. Where is `gamma`?", {"gamma * ": ""}),
    slip(
        "sarsa-old-value-kept",
        "You add a share of the target, but take none of the old value away.",
        {" - Q[state, action])": ")"},
    ),
    slip(
        "sarsa-overwrites",
        "The value becomes the correction itself. Should it be set, or added to?",
        {"+= alpha": "= alpha"},
    ),
    slip(
        "sarsa-brackets",
        "Your gamma or your alpha multiplies the wrong terms. Look at the brackets.",
        {ERROR: "(reward + gamma * (future - Q[state, action]))"},
        {ERROR: "(reward + gamma * future) - Q[state, action]"},
    ),
    slip(
        "sarsa-rates-swapped",
        "You use alpha as the discount, and gamma as the step size.",
        before(START, "alpha, gamma = gamma, alpha"),
    ),
    slip(
        "sarsa-integers",
        "Your values lose their fractions. Which dtype has your table?",
        {"env.action_space.n))": "env.action_space.n), int)"},
    ),
    slip(
        "sarsa-table-cleared",
        "Your table starts from 0 in every episode. Where is it made?",
        before("state, _ = env.reset()", "Q[:] = 0"),
    ),
    rule(
        "sarsa-only-others",
        "You explore more than epsilon says. May exploring pick the greedy action too?",
        before(START, "A = env.action_space.n\nepsilon = min(1, epsilon * A / max(A - 1, 1))"),
    ),
    rule(
        "sarsa-explores-too-little",
        "You explore less than epsilon says. Is it fixed, or does it shrink as you go?",
        before(START, "epsilon = epsilon / 2"),
        before(START, "epsilon = 0.1"),
        before(START, "epsilon = 0"),
        before("state, _ = env.reset()", "epsilon *= 0.99"),
    ),
]

STYLES = {
    "a policy of its own, and a dict": """
        from collections import defaultdict

        def sarsa(env, episodes, alpha, gamma, epsilon, rng):
            A = env.action_space.n
            Q = defaultdict(lambda: [0.0] * A)

            def policy(s):
                return np.random.randint(A) if np.random.rand() < epsilon else np.argmax(Q[s])

            for _ in range(episodes):
                s = env.reset()[0]
                a = policy(s)
                while True:
                    s2, r, ended, cut, _ = env.step(a)
                    if ended:
                        Q[s][a] += alpha * (r - Q[s][a])
                        break
                    a2 = policy(s2)
                    Q[s][a] = (1 - alpha) * Q[s][a] + alpha * (r + gamma * Q[s2][a2])
                    s, a = s2, a2
                    if cut:
                        break
            return [Q[s] for s in range(env.observation_space.n)]
    """,
    "a seed of its own": before(START, "rng = np.random.default_rng(7)"),
    "the environment's generator": before(START, "rng = getattr(env, 'np_random', rng)"),
}


def quiz_sarsa(draws: Draws) -> QuizItem:
    """SARSA"""
    first = draws.integer(0, 1)
    actions = [first, 0, first, 0, 1 - first]
    episode = scripted.episode_through(draws, [0, 1, 0, 1, 0])
    return QuizItem(
        text="All of Q starts at 0, and this episode is played."
        f"{scripted.steps_table(episode, actions)}"
        f"With &alpha; = 0.5 and {quiz.GAMMA} = 0.5, what is Q(Y, 0) after SARSA's updates?",
        arguments=(episode, actions),
        ask=lambda function, *arguments: scripted.learnt_by(function, *arguments)[1, 0],
        working=f"Step 1 makes Q(X, {first}) {printed(episode[1][0] / 2)}. Step 2 looks "
        f"ahead to that. Step 4 looks ahead to Q(X, {1 - first}), which is still 0.",
        mistakes=["sarsa-greedy-target", "sarsa-no-discount", "sarsa-old-value-kept"],
        minutes=3,
    )
