r"""
After each step from $s$ to $s'$ with reward $r$, **TD(0)** makes the update

$$V(s) \leftarrow V(s) + \alpha \, \big[ r + \gamma \, V(s') - V(s) \big].$$

The first two terms in the bracket are its **target**.

**The rule.** The loop is written, and you add the update. If the task has ended, nothing follows,
and the target is $r$ alone. If the episode was only cut short, the task would have gone on, and the
target is the usual one.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from environments import Environment, Maze, Playback, draw_action

from gpikit.questions import (
    Draws,
    Example,
    QuizItem,
    Tier,
    misunderstanding,
    printed,
    recorded,
    rule,
    slip,
)
from gpikit_solutions import quiz_numbers as quiz
from gpikit_solutions.learning import mazes, scripted
from gpikit_solutions.learning.mazes import UNLIMITED, Run, run_of

TITLE = "Temporal differences"
POINTS = 8
MINUTES = 10
ORDER = 5
TOLERANCE = 1e-4  # a table of single precision drifts
USES: list[str] = []


def td_prediction(
    env: Environment,
    pi: np.ndarray,
    episodes: int,
    alpha: float,
    gamma: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """V, of shape (S,)."""
    V = np.zeros(env.observation_space.n)
    for _ in range(episodes):
        state, _ = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            action = draw_action(pi[state], rng)
            next_state, reward, terminated, truncated, _ = env.step(action)
            # BEGIN SOLUTION
            future = 0 if terminated else V[next_state]
            V[state] += alpha * (reward + gamma * future - V[state])
            # END SOLUTION
            state = next_state
    return V


def chances_of_draw_action(chances: np.ndarray, rng: Any) -> np.ndarray:
    return chances


def call(
    function: Callable[..., Any],
    maze: Any,
    pi: np.ndarray,
    episodes: int,
    alpha: float,
    gamma: float,
    seed: int,
) -> Any:
    env = recorded(Maze(*maze, seed), seed)
    return function(env, pi, episodes, alpha, gamma, np.random.default_rng(seed))


def example(draws: Draws, run: Run, pi: np.ndarray | None = None) -> Example:
    states, actions, _, _ = run.maze
    if pi is None:
        pi = np.identity(actions)[draws.integers(0, actions - 1, states)]
    return Example(run.maze, pi, run.episodes, *mazes.rates(draws), run.seed, label=run.label)


def cases_update(draws: Draws) -> Iterator[Example]:
    """correctness: episodes that end"""
    yield example(draws, run_of(draws, (2, 1, 3, UNLIMITED), 2, steps=[4, 5]))
    yield example(draws, run_of(draws, (4, 3, 6, UNLIMITED), 9))


def cases_cut_short(draws: Draws) -> Iterator[Example]:
    """endings: episodes that are cut short"""
    yield example(draws, run_of(draws, (1, 1, 4, 2), 2, cut_short=[2]))
    yield example(draws, run_of(draws, (3, 2, 3, 2), 24, cut_short=range(4, 11)))


def cases_policy(draws: Draws, tier: Tier) -> Iterator[Example]:
    """the policy: actions by their chances"""
    leaning = np.array([[0.25, 0, 0.75], [0, 0.75, 0.25]])
    yield example(draws, run_of(draws, (2, 3, 3, UNLIMITED), 2, steps=[5]), leaning)
    if tier is Tier.HIDDEN:
        yield example(draws, run_of(draws, (2, 3, 19, UNLIMITED), 30), leaning)


ENDED, ERROR = "0 if terminated else", "(reward + gamma * future - V[state])"

MISTAKES = [
    rule(
        "td-past-the-end",
        "Your last step looks ahead to a state, though the task has ended. What follows the end?",
        {ENDED: ""},
    ),
    rule(
        "td-cut-short-as-ended",
        "An episode that is cut short counts as one that ended. Would the task have gone on?",
        {ENDED: "0 if terminated or truncated else"},
    ),
    rule(
        "td-both-flags",
        "You look ahead from an episode that terminates just at the limit. Which flag decides?",
        {ENDED: "0 if terminated and not truncated else"},
    ),
    slip(
        "td-flags-swapped",
        "You take `truncated` for the end of the task. Which flag says that?",
        {ENDED: "0 if truncated else"},
    ),
    rule(
        "td-last-step-skipped",
        "You make no update at the last step, so its reward is never learnt.",
        {"+= alpha *": "+= (not terminated) * alpha *"},
    ),
    slip(
        "td-end-without-alpha",
        "At the last step you set the value to the reward. How far should any update move it?",
        {"+= alpha *": "+= (1 if terminated else alpha) *"},
    ),
    slip("td-no-discount", "Your target is not discounted. Where is `gamma`?", {"gamma * ": ""}),
    slip(
        "td-old-value-kept",
        "You add a share of the target, but take none of the old value away.",
        {" - V[state])": ")"},
    ),
    slip(
        "td-overwrites",
        "The value becomes the correction itself. Should it be set, or added to?",
        {"V[state] += alpha": "V[state] = alpha"},
    ),
    slip(
        "td-brackets",
        "Your gamma or your alpha multiplies the wrong terms. Look at the brackets.",
        {ERROR: "(reward + gamma * (future - V[state]))"},
        {ERROR: "(reward + gamma * future) - V[state]"},
        {ERROR: "(gamma * (reward + future) - V[state])"},
    ),
    slip("td-sign", "Your update moves away from the target.", {"V[state] += a": "V[state] -= a"}),
    misunderstanding(
        "td-own-value",
        "Your target looks at the state that was left. Whose value says what is still to come?",
        {"V[next_state]": "V[state]"},
    ),
    misunderstanding(
        "td-rewards-only",
        "Your target is the reward alone, at every step. What else does a state lead to?",
        {" + gamma * future": ""},
    ),
    rule(
        "td-no-step-size",
        "Each value jumps all the way to its target. Where is `alpha`?",
        {"+= alpha *": "+="},
    ),
]

STYLES = {
    "a weighted mean": {
        f"V[state] += alpha * {ERROR}": "V[state] = (1 - alpha) * V[state] "
        "+ alpha * (reward + gamma * future)"
    },
    "a draw of its own": {"draw_action(pi[state], rng)": "rng.multinomial(1, pi[state]).argmax()"},
}


def quiz_temporal(draws: Draws) -> QuizItem:
    """TD(0)"""
    episode = scripted.episode_through(draws, [0, 1, 0, 1])

    def value_of_y(function: Callable[..., Any], played: list[Any]) -> Any:
        rng = np.random.default_rng(0)
        return function(Playback(2, [played]), np.ones((2, 1)), 1, 0.5, 0.5, rng)[1]

    first, second = episode[1][0], episode[2][0]
    return QuizItem(
        text=f"All values start at 0, and this episode is played.{scripted.steps_table(episode)}"
        f"With &alpha; = 0.5 and {quiz.GAMMA} = 0.5, what value does TD(0) then give Y?",
        arguments=(episode,),
        ask=value_of_y,
        working=f"Step 1 makes X {printed(first / 2)}, and step 2 makes Y "
        f"{printed((second + first / 4) / 2)}. Step 4 moves Y half way to its reward alone.",
        mistakes=["td-past-the-end", "td-no-discount", "td-old-value-kept"],
        minutes=2.5,
    )
