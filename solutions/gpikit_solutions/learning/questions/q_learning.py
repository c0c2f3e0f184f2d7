r"""
**The rule.** Start with $Q = 0$, play `episodes` episodes, and return `Q`, of shape `(S, A)`.
Choose each action $\varepsilon$-greedily on $Q$ as it stands after the last update. After the step
from $s$ by $a$ to $s'$, move $Q(s, a)$ a share $\alpha$ of the way to $r + \gamma \max_b Q(s', b)$.
If the task has ended, the target is $r$ alone. If the episode was only cut short, it is the usual
one.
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

TITLE = "Q-learning"
POINTS = 12
MINUTES = 15
ORDER = 7
TOLERANCE = 1e-4  # a table of single precision drifts
USES = ["epsilon_greedy"]


def q_learning(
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
        terminated = truncated = False
        while not (terminated or truncated):
            action = epsilon_greedy(Q[state], epsilon, rng)
            next_state, reward, terminated, truncated, _ = env.step(action)
            future = 0 if terminated else Q[next_state].max()
            Q[state, action] += alpha * (reward + gamma * future - Q[state, action])
            state = next_state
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
    student.q_learning(env, 90, 1.0, 0.0, 0.6, np.random.default_rng(1))
    assert len(env.pulled) == 900, "You should play `episodes` episodes, each to its end."
    assert 1 in env.pulled[:200], "In 200 steps you never tried action 1."
    # Once action 1 has paid, and that has been learnt, it is the greedy one for good.
    assert_drawn_from(env.pulled[env.pulled.index(1) + 2 :], [0.2, 0.6, 0.2])


ENDED, ERROR = "0 if terminated else", "(reward + gamma * future - Q[state, action])"
START = "Q = np.zeros"

MISTAKES = [
    misunderstanding(
        "q-drawn-target",
        "Your target takes a next action that may explore, as SARSA does. Which should it take?",
        {"Q[next_state].max()": "Q[next_state, epsilon_greedy(Q[next_state], epsilon, rng)]"},
        sign="chance",
    ),
    slip(
        "q-argmax",
        "Your target adds the number of the best action, and not its value.",
        {"Q[next_state].max()": "Q[next_state].argmax()"},
    ),
    slip(
        "q-whole-table",
        "Your maximum runs over the whole table. Whose actions should it compare?",
        {"Q[next_state].max()": "Q.max()"},
    ),
    slip(
        "q-own-state",
        "Your target looks at the state that was left. Whose values say what is still to come?",
        {"Q[next_state].max()": "Q[state].max()"},
    ),
    slip(
        "q-old-action",
        "Your target pairs the next state with the action that was just taken.",
        {"Q[next_state].max()": "Q[next_state, action]"},
    ),
    misunderstanding(
        "q-mean-target",
        "Your target averages over the next actions. Which policy should it evaluate?",
        {"Q[next_state].max()": "Q[next_state].mean()"},
    ),
    slip(
        "q-floor",
        "What you look ahead to is never below 0. What does your best start at?",
        {"Q[next_state].max()": "Q[next_state].max(initial=0)"},
    ),
    slip(
        "q-state-stays",
        "All updates of an episode go to its first state. What must move on after a step?",
        {"state = next_state": "pass"},
    ),
    rule(
        "q-past-the-end",
        "Your last step looks ahead to a state, though the task has ended. What follows the end?",
        {ENDED: ""},
    ),
    rule(
        "q-cut-short-as-ended",
        "An episode that is cut short counts as one that ended. Would the task have gone on?",
        {ENDED: "0 if terminated or truncated else"},
    ),
    rule(
        "q-both-flags",
        "You look ahead from an episode that terminates just at the limit. Which flag decides?",
        {ENDED: "0 if terminated and not truncated else"},
    ),
    rule(
        "q-last-step-skipped",
        "You leave the loop before the update, so the last reward is never learnt.",
        {"+= alpha *": "+= (not terminated) * alpha *"},
        {"+= alpha *": "+= (not (terminated or truncated)) * alpha *"},
    ),
    slip("q-no-discount", "Your target is not discounted. Where is `gamma`?", {"gamma * ": ""}),
    slip(
        "q-old-value-kept",
        "You add a share of the target, but take none of the old value away.",
        {" - Q[state, action])": ")"},
    ),
    slip(
        "q-overwrites",
        "The value becomes the correction itself. Should it be set, or added to?",
        {"+= alpha": "= alpha"},
    ),
    slip(
        "q-brackets",
        "Your gamma or your alpha multiplies the wrong terms. Look at the brackets.",
        {ERROR: "(reward + gamma * (future - Q[state, action]))"},
        {ERROR: "(reward + gamma * future) - Q[state, action]"},
    ),
    slip(
        "q-rates-swapped",
        "You use alpha as the discount, and gamma as the step size.",
        before(START, "alpha, gamma = gamma, alpha"),
    ),
    slip(
        "q-integers",
        "Your values lose their fractions. Which dtype has your table?",
        {"env.action_space.n))": "env.action_space.n), int)"},
    ),
    slip(
        "q-table-cleared",
        "Your table starts from 0 in every episode. Where is it made?",
        before("state, _ = env.reset()", "Q[:] = 0"),
    ),
    rule(
        "q-only-others",
        "You explore more than epsilon says. May exploring pick the greedy action too?",
        before(START, "A = env.action_space.n\nepsilon = min(1, epsilon * A / max(A - 1, 1))"),
    ),
    rule(
        "q-explores-too-little",
        "You explore less than epsilon says. Is it fixed, or does it shrink as you go?",
        before(START, "epsilon = epsilon / 2"),
        before(START, "epsilon = 0.1"),
        before(START, "epsilon = 0"),
        before("state, _ = env.reset()", "epsilon *= 0.99"),
    ),
]

STYLES = {
    "the last of the ties": {
        "epsilon_greedy(Q[state], epsilon, rng)": "env.action_space.sample() "
        "if rng.random() < epsilon else np.flatnonzero(Q[state] == Q[state].max())[-1]"
    },
    "a flag as a factor": {
        "0 if terminated else Q[next_state].max()": "(1 - terminated) * max(Q[next_state])"
    },
    "a seed of its own": before(START, "np.random.seed(0)\nrng = np.random.default_rng(0)"),
}


def quiz_q_learning(draws: Draws) -> QuizItem:
    """Q-learning"""
    first = draws.integer(0, 1)
    actions = [first, 1 - first, 1 - first, first]
    episode = scripted.episode_through(draws, [0, 0, 1, 0])
    return QuizItem(
        text="All of Q starts at 0, and this episode is played."
        f"{scripted.steps_table(episode, actions)}"
        f"With &alpha; = 0.5 and {quiz.GAMMA} = 0.5, what is Q(Y, {1 - first}) after "
        "Q-learning's updates?",
        arguments=(episode, actions),
        ask=lambda function, *arguments: scripted.learnt_by(function, *arguments)[1, 1 - first],
        working=f"Steps 1 and 2 give X's actions the values {printed(episode[1][0] / 2)} and "
        f"{printed(episode[2][0] / 2)}. Step 3 looks ahead to the larger.",
        mistakes=["q-mean-target", "q-no-discount", "q-argmax"],
        minutes=2.5,
        spare=True,
    )
