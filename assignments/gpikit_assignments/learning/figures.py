"""The lesson's pictures. Each draws what the student's own functions give, over several runs."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..coursekit.plots import COLOURS, latest, panels, show, slider

Function = Callable[..., Any]


def _environments() -> Any:
    """Return the module that lies beside the notebook."""
    return importlib.import_module("environments")


class _Watched:
    """An environment that keeps each episode's rewards."""

    def __init__(self, env: Any, seed: int) -> None:
        self.env = env
        self.episodes: list[list[float]] = []
        env.reset(seed=seed)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.env, name)

    def reset(self, *_: Any, **__: Any) -> Any:
        if not self.episodes or self.episodes[-1]:
            self.episodes.append([])
        return self.env.reset()

    def step(self, action: int) -> Any:
        outcome = self.env.step(action)
        self.episodes[-1].append(outcome[1])
        return outcome


def _curve(ax: Any, across: Any, runs: Any, label: str) -> None:
    """Draw the mean of the runs, with a band of two standard errors on each side."""
    runs = np.asarray(runs, dtype=float)
    mean, error = runs.mean(axis=0), runs.std(axis=0, ddof=1) / np.sqrt(len(runs))
    (line,) = ax.plot(across, mean, label=label)
    ax.fill_between(
        across, mean - 2 * error, mean + 2 * error, color=line.get_color(), alpha=0.2, lw=0
    )


def _in_blocks(values: Any, size: int) -> np.ndarray:
    means: np.ndarray = np.reshape(values, (-1, size)).mean(axis=1)
    return means


def arms(bandit: Function) -> None:
    """Show how far the pulls fall short of the best arm, with and without exploring."""
    learn = latest(bandit)
    runs, steps, block = 40, 500, 25

    def draw(epsilon: float) -> Figure:
        figure, (ax,) = panels()
        for each in (0.0, epsilon):
            shortfalls = []
            for seed in range(runs):
                rng = np.random.default_rng(seed)
                means = rng.normal(size=10)
                env = _environments().Bandit(means)
                env.reset(seed=runs + seed)
                learn(env, steps, each, rng)
                shortfalls.append(_in_blocks(means.max() - means[env.pulled], block))
            _curve(ax, np.arange(block, steps + 1, block), shortfalls, f"epsilon = {each:g}")
        ax.set(xlabel="Pulls", ylabel="Loss a pull, against the best arm", ylim=(0, None))
        ax.set_title(f"{runs} bandits with ten arms")
        ax.legend(frameon=False)
        return figure

    show(draw, [bandit], epsilon=slider("Epsilon", 0.1, 0.02, 0.5, 0.02))


def hands(mc_prediction: Function) -> None:
    """Show the estimated value of each hand of blackjack, under sticking on 20."""
    evaluate = latest(mc_prediction)

    def draw(thousands: int) -> Figure:
        env = _environments().Blackjack()
        env.reset(seed=0)
        pi = _environments().sticking_on(20)
        V = evaluate(env, pi, 1000 * thousands, 1.0, np.random.default_rng(1))
        figure, axes = panels(2, width=7.5)
        titles = ("No usable ace", "A usable ace")
        for ax, values, title in zip(axes, np.reshape(V, (2, 10, 10)), titles, strict=True):
            extent = (0.5, 10.5, 11.5, 21.5)
            image = ax.imshow(values, cmap="RdBu", vmin=-1, vmax=1, origin="lower", extent=extent)
            ax.set(title=title, xlabel="The dealer's card (1 is an ace)", ylabel="Your total")
            ax.set(xticks=range(1, 11), yticks=range(12, 22))
        figure.colorbar(image, ax=axes, label="Estimated value")
        return figure

    show(draw, [mc_prediction], thousands=slider("Thousands", 2, 1, 40))


def walks(mc_prediction: Function, td_prediction: Function) -> None:
    """Show the error of each method on the random walk, after more and more episodes."""
    by_returns, by_steps = latest(mc_prediction), latest(td_prediction)
    counts, runs = (2, 5, 10, 20, 40, 80), 20
    pi = np.full((5, 2), 0.5)

    def errors_of(learn: Function, *settings: float) -> np.ndarray:
        errors = np.zeros((runs, len(counts)))
        for seed, place in np.ndindex(errors.shape):
            env = _environments().RandomWalk()
            V = learn(env, pi, counts[place], *settings, np.random.default_rng(seed))
            errors[seed, place] = np.sqrt(np.mean((np.asarray(V) - env.TRUE_VALUES) ** 2))
        return errors

    def draw(alpha: float) -> Figure:
        figure, (ax,) = panels()
        _curve(ax, counts, errors_of(by_returns, 1.0), "Monte Carlo")
        _curve(ax, counts, errors_of(by_steps, alpha, 1.0), f"TD(0), alpha = {alpha:g}")
        ax.set(xlabel="Episodes", ylabel="Root mean square error", ylim=(0, None))
        ax.set_title(f"{runs} runs of the random walk")
        ax.legend(frameon=False)
        return figure

    show(draw, [mc_prediction, td_prediction], alpha=slider("Alpha", 0.15, 0.05, 0.8, 0.05))


def cliff(sarsa: Function, q_learning: Function) -> None:
    """Show what each method earns while it learns, and the path that its table then prefers."""
    methods = {"SARSA": latest(sarsa), "Q-learning": latest(q_learning)}
    runs, episodes, block = 5, 200, 20

    def draw(epsilon: float) -> Figure:
        figure, (left, right) = panels(2, width=9)
        lowest = -150.0
        for place, (name, learn) in enumerate(methods.items()):
            totals, tables = [], []
            for seed in range(runs):
                env = _Watched(_environments().Cliff(), seed)
                tables.append(learn(env, episodes, 0.5, 1.0, epsilon, np.random.default_rng(seed)))
                totals.append(_in_blocks([sum(each) for each in env.episodes[:episodes]], block))
            _curve(left, np.arange(block, episodes + 1, block), totals, name)
            # The first episodes lose thousands. The axis need only hold the later ones.
            lowest = min(lowest, 1.3 * np.mean(totals, axis=0)[2:].min())
            path, arrives = _greedy_path(np.mean(tables, axis=0))
            if not arrives:
                note = f"{name}'s path never reaches the goal"
                right.text(5.5, 0.6 + 0.4 * place, note, ha="center", color=COLOURS[place])
            rows, columns = np.divmod(path, 12)
            right.plot(columns + 0.12 * place, rows + 0.12 * place, color=COLOURS[place])
        left.set(xlabel="Episodes", ylabel="Reward an episode", ylim=(lowest, 0))
        left.set_title(f"While learning, over {runs} runs")
        left.legend(frameon=False, loc="lower right")
        right.fill_between([0.5, 10.5], 2.5, 3.5, color="0.8", lw=0)
        for column, words in ((0, "start"), (5.5, "the cliff"), (11, "goal")):
            right.text(column, 3.35, words, ha="center", va="center", size=9)
        right.set(
            xlim=(-0.7, 11.7), ylim=(3.6, -0.5), yticks=range(4), xlabel="Column", ylabel="Row"
        )
        right.set_title("The greedy path of the mean table")
        return figure

    show(draw, [sarsa, q_learning], epsilon=slider("Epsilon", 0.1, 0.0, 0.3, 0.05))


def _greedy_path(Q: np.ndarray) -> tuple[list[int], bool]:
    """Return the states that the greedy policy goes through, and whether it reaches the goal."""
    env = _environments().Cliff(limit=40)
    path, is_over = [env.reset()[0]], False
    while not is_over:
        state, _, terminated, truncated, _ = env.step(int(Q[path[-1]].argmax()))
        path.append(state)
        is_over = terminated or truncated
    return path, terminated
