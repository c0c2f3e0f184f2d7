"""The lesson's pictures. Each draws what the student's own functions give."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..coursekit.plots import COLOURS, latest, panels, show, slider

Function = Callable[..., Any]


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


def stakes(gambler: Function, optimal_values: Function, best_actions: Function) -> None:
    """Show the chance of reaching 100, and every best stake, for each capital."""
    build, solve, choose = latest(gambler), latest(optimal_values), latest(best_actions)

    def draw(heads: float) -> Figure:
        P, r, legal = map(np.asarray, build(100, heads))
        V = np.asarray(solve(P, r, legal, np.isin(np.arange(101), (0, 100))))
        capitals, best = np.nonzero(choose(P, r, legal, V, 1e-7))
        figure, (left, right) = panels(2, width=8)
        left.plot(range(1, 100), V[1:100])
        left.set(xlabel="Capital", ylabel="Chance of reaching 100")
        right.plot(capitals, best, ".", markersize=4, color=COLOURS[1])
        right.set(xlabel="Capital", ylabel="Best stakes")
        return figure

    uses = [gambler, optimal_values, best_actions]
    show(draw, uses, heads=slider("Heads", 0.4, 0.25, 0.45, 0.05))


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
