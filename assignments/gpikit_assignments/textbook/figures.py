"""The lesson's pictures. Each draws what the student's own functions give."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..coursekit.plots import COLOURS, latest, panels, show, slider

Function = Callable[..., Any]
TIE = 2e-6  # two stakes that tie can differ by this much, if each value is right within 1e-6


def _draw_grid(ax: Any, values: np.ndarray, exits: Sequence[int]) -> None:
    rows, columns = values.shape
    ax.imshow(values, cmap="Blues_r", vmin=1.8 * min(values.min(), -1), vmax=0)
    for (row, column), value in np.ndenumerate(values):
        text = "exit" if row * columns + column in exits else f"{value:.1f}"
        ax.text(column, row, text, ha="center", va="center", size=9)
    ax.set(xticks=range(columns), yticks=range(rows), xlabel="Column", ylabel="Row")


def walk(rows: int, columns: int, exits: Sequence[int], values: Any) -> None:
    """Show the value of each cell of a grid."""

    def draw() -> Figure:
        if values is ...:
            raise NotImplementedError
        figure, (ax,) = panels(width=1.2 + 0.6 * columns, height=0.8 + 0.6 * rows)
        _draw_grid(ax, np.reshape(values, (rows, columns)), exits)
        return figure

    show(draw)


def drift(P: np.ndarray, r: np.ndarray, terminal: np.ndarray, episodic_values: Function) -> None:
    """Show the 4 by 4 grid under a policy that leans more and more towards walking up."""
    evaluate = latest(episodic_values)

    def draw(lean: float) -> Figure:
        pi = np.full(r.shape, (1 - lean) / 4)
        pi[:, 0] += lean
        figure, (ax,) = panels(width=4, height=3.4)
        values = np.reshape(evaluate(P, r, terminal, pi), (4, 4))
        _draw_grid(ax, values, np.flatnonzero(terminal).tolist())
        ax.set_title(f"Up with chance {pi[0, 0]:.2f}")
        return figure

    show(draw, [episodic_values], lean=slider("Lean", 0.0, 0.0, 1.0, 0.05))


def _draw_gambler(
    gambler: Function, optimal_values: Function, best_actions: Function, goal: int, heads: float
) -> Figure:
    """Draw the chance of reaching the goal, and every best stake, for each capital."""
    P, r, legal = gambler(goal, heads)
    # Lists, and zeros and ones, pass as a model. The other two functions may count on arrays.
    P, r, legal = np.array(P, dtype=float), np.array(r, dtype=float), np.array(legal, dtype=bool)
    terminal = np.isin(np.arange(goal + 1), (0, goal))
    V = np.asarray(optimal_values(P, r, legal, terminal))
    capitals, best = np.nonzero(best_actions(P, r, legal, V, TIE))
    figure, (left, right) = panels(2, width=8)
    left.plot(range(1, goal), V[1:goal])
    left.set(xlabel="Capital", ylabel=f"Chance of reaching {goal}", ylim=(0, 1.05))
    right.plot(capitals, best, ".", markersize=40 / goal**0.5, color=COLOURS[1])
    right.set(xlabel="Capital", ylabel="Best stakes", ylim=(0, 0.55 * goal))
    left.locator_params("x", integer=True, steps=[1, 2, 5, 10])
    right.locator_params(integer=True, steps=[1, 2, 5, 10])
    figure.suptitle(f"A goal of {goal}, with heads at {heads:.2f}")
    return figure


def stakes(gambler: Function, optimal_values: Function, best_actions: Function) -> None:
    """Show the textbook's gambler, who has a goal of 100."""
    uses = [gambler, optimal_values, best_actions]
    build, solve, choose = map(latest, uses)

    def draw() -> Figure:
        return _draw_gambler(build, solve, choose, 100, 0.4)

    show(draw, uses)


def coins(gambler: Function, optimal_values: Function, best_actions: Function) -> None:
    """Show a gambler with a goal of 20, under coins on both sides of a fair one."""
    uses = [gambler, optimal_values, best_actions]
    build, solve, choose = map(latest, uses)

    def draw(heads: float) -> Figure:
        return _draw_gambler(build, solve, choose, 20, heads)

    # With a better coin or a larger goal, the rich are so sure to win that all stakes seem to tie.
    show(draw, uses, heads=slider("Heads", 0.4, 0.3, 0.6, 0.05))


def rental(moves: Any, values: Any) -> None:
    """Show a policy of the car rental beside its values."""

    def draw() -> Figure:
        if moves is ... or values is ...:
            raise NotImplementedError
        figure, (left, right) = panels(2, width=8.4, height=3.5)
        policy = left.imshow(moves, origin="lower", cmap="RdBu", vmin=-5.5, vmax=5.5)
        figure.colorbar(policy, label="Cars moved from the first lot", ticks=range(-5, 6))
        figure.colorbar(right.imshow(values, origin="lower"), label="Value")
        for ax in (left, right):
            ax.set(xlabel="Cars in the second lot", ylabel="Cars in the first lot")
            ax.locator_params(integer=True)
        return figure

    show(draw)
