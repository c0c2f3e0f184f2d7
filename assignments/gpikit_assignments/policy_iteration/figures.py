"""The lesson's pictures. Every number in them comes from the student's own functions."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..coursekit.plots import COLOURS, latest, menu, panels, show, slider

Function = Callable[..., Any]
STATES = ("Review", "Practice", "Mastery")
ACTIONS = ("Consolidate", "Challenge")


def _spelled(policy: Any) -> str:
    return " ".join("CH"[int(a)] for a in policy)


def _policies(name: str) -> Any:
    return menu(name, {_spelled(p): p for p in itertools.product((0, 1), repeat=3)})


def _discount() -> Any:
    return slider("gamma", 0.9, 0, 0.95, 0.05)


def advantages(P: np.ndarray, r: np.ndarray, evaluate_policy: Function, q_from_v: Function) -> None:
    evaluate, look_ahead = latest(evaluate_policy), latest(q_from_v)

    def draw(policy: tuple[int, ...], gamma: float) -> Figure:
        V = np.asarray(evaluate(P, r, gamma, np.array(policy)))
        gains = (look_ahead(P, r, gamma, V) - V[:, None]).round(2) + 0.0  # no negative zeros
        figure, (ax,) = panels()
        for a, action in enumerate(ACTIONS):
            bars = ax.bar(np.arange(3) + 0.36 * a - 0.18, gains[:, a], 0.34, label=action)
            ax.bar_label(bars, padding=2)
        ax.axhline(0, color="black", lw=0.8)
        ax.set_xticks(range(3), [f"{s}\nV = {v:.2f}" for s, v in zip(STATES, V, strict=True)])
        title = f"Advantages under {_spelled(policy)}, gamma = {gamma:.2f}"
        ax.use_sticky_edges = False
        ax.set(title=title, ylabel="Q(s, a) - V(s)", ymargin=0.15)
        figure.legend(loc="outside right upper", frameon=False)
        return figure

    show(draw, [evaluate_policy, q_from_v], policy=_policies("Policy"), gamma=_discount())


def rounds(P: np.ndarray, r: np.ndarray, policy_iteration: Function) -> None:
    iterate = latest(policy_iteration)

    def draw(start: tuple[int, ...], gamma: float) -> Figure:
        policies, values = zip(*iterate(P, r, gamma, np.array(start))[2], strict=True)
        figure, (ax,) = panels()
        ax.plot(np.array(values), "o-", label=STATES)
        ticks = [f"Round {k}\n{_spelled(policy)}" for k, policy in enumerate(policies, start=1)]
        ax.set_xticks(range(len(ticks)), ticks)
        ax.set(title=f"Values round by round, gamma = {gamma:.2f}", ylabel="V(s)", xmargin=0.15)
        figure.legend(loc="outside right upper", frameon=False)
        return figure

    show(draw, [policy_iteration], start=_policies("Start"), gamma=_discount())


def convergence(P: np.ndarray, r: np.ndarray, function: Function) -> None:
    modified = latest(function)

    def draw(m: int, gamma: float) -> Figure:
        figure, (by_round, by_backup) = panels(2, width=9.2)
        limit = np.asarray(modified(P, r, gamma, np.zeros(3, int), 50, 1e-12)[1])
        for sweeps in sorted({1, 2, 10, m}):
            Vs = [np.asarray(V) for _, V in modified(P, r, gamma, np.zeros(3, int), sweeps)[2]]
            errors = abs(Vs - limit).max(axis=1)
            heights, steps = np.maximum(errors, 1e-10), np.arange(1, len(Vs) + 1)
            style = {"lw": 3 if sweeps == m else 1.2, "marker": "o", "markevery": [-1], "ms": 5}
            backups = (sweeps * len(r) + r.size) * steps
            work = f"{sweeps * len(Vs)} sweeps, {backups[-1]} backups"
            label = f"m = {sweeps}: {len(Vs)} rounds,\n{work}"
            by_round.semilogy(steps, heights, label=label, **style)
            by_backup.semilogy(backups, heights, **style)
        by_round.set(xlabel="Rounds", ylabel="Largest error in V")
        by_round.locator_params("x", integer=True, min_n_ticks=1)
        by_backup.set(xlabel="Backups in all")
        figure.suptitle(f"Modified policy iteration from C C C, gamma = {gamma:.2f}")
        figure.legend(loc="outside right center", frameon=False)
        return figure

    show(draw, [function], m=slider("m", 5, 1, 30), gamma=_discount())


def shifts(
    P: np.ndarray,
    r: np.ndarray,
    gamma: float,
    states: Sequence[str],
    actions: Sequence[str],
    policy_iteration: Function,
    answer: Any,
) -> None:
    def draw() -> Figure:
        if answer is ...:
            raise NotImplementedError
        grid = np.linspace(0, max(1.0, 1.5 * answer), 41 if len(states) < 50 else 11)
        last, start = np.identity(len(actions))[-1], np.zeros(len(states), int)
        best = np.array([policy_iteration(P, r + c * last, gamma, start)[0] for c in grid])
        figure, (ax,) = panels(height=1.4 + 0.35 * min(len(states), 12))
        size = min(36, (250 / len(states)) ** 2)
        for a, action in enumerate(actions):
            where, state = np.nonzero(best == a)
            colour, label = COLOURS[a % len(COLOURS)], action if len(actions) < 10 else None
            ax.scatter(grid[where], state, size, marker="s", color=colour, label=label)
        ax.axvline(answer, color="black", ls="--", label="Your answer")
        step = 1 + len(states) // 17
        ax.set_yticks(range(0, len(states), step), states[::step])
        ax.set(
            title="The optimal action", xlabel=f"Added to the reward of {actions[-1]}", ymargin=0.25
        )
        figure.legend(loc="outside right upper", frameon=False)
        return figure

    show(draw)


def grid(rows: Sequence[str], calm_policy: Any, windy_policy: Any, windy_values: Any) -> None:
    """The map, with as much of the answer as is filled in."""
    signs = "".join(rows)

    def draw() -> Figure:
        figure, axes = panels(2, width=7.6, height=3.9)
        for ax, name, policy in zip(
            axes, ("Calm", "Wind"), (calm_policy, windy_policy), strict=True
        ):
            shades = np.array([{"G": 10.0, "X": -10.0}.get(sign, 0) for sign in signs])
            if name == "Wind" and windy_values is not ...:
                shades, name = np.asarray(windy_values), "Wind, with its values"
            ax.imshow(shades.reshape(len(rows), -1), cmap="RdBu", vmin=-18, vmax=18)
            for s, sign in enumerate(signs):
                row, column = divmod(s, len(rows))
                arrow = "" if policy is ... else "↑→↓←"[int(policy[s])]
                turned = ax is axes[1] and policy is not ... and calm_policy is not ...
                turned = turned and policy[s] != calm_policy[s]
                style = {"color": COLOURS[1], "weight": "bold"} if turned else {}
                text = arrow if sign == "." else sign
                ax.text(column, row, text, ha="center", va="center", size=17, **style)
                if "values" in name:
                    ax.text(column, row + 0.38, f"{shades[s]:.2f}", ha="center", size=7.5)
            lines = np.arange(len(rows) + 1) - 0.5
            ax.hlines(lines, -0.5, lines[-1], "#999", lw=0.6)
            ax.vlines(lines, -0.5, lines[-1], "#999", lw=0.6)
            ax.set(title=name, xlabel="Column", ylabel="Row")
        return figure

    show(draw)
