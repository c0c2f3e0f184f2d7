"""A grid, a gambler and a car rental for each student."""

from typing import Any

import numpy as np

from gpikit.questions import Draws, redraw, require
from gpikit_reference import episodes, rentals

Numbers = dict[str, Any]
KEYS = ("rows", "columns", "exits", "goal", "heads", "capital", "requests", "returns")
TIE = 1e-5  # as the question on stakes states it


def problem(draws: Draws) -> Numbers:
    """Return three problems, in none of which rounding decides an answer."""
    grid = redraw(lambda: draw_grid(draws))
    gambler = redraw(lambda: draw_gambler(draws))
    return grid | gambler | redraw(lambda: draw_rental(draws))


def draw_grid(draws: Draws) -> Numbers:
    rows, columns = draws.integer(4, 5), draws.integer(6, 7)
    exits = sorted({draws.integer(0, rows * columns - 1) for _ in range(3)})
    require(len(exits) == 3, "two exits are the same")
    return {"rows": rows, "columns": columns, "exits": exits}


def draw_gambler(draws: Draws) -> Numbers:
    goal, heads = 4 * draws.integer(15, 25), draws.integer(30, 45) / 100
    capital = draws.integer(goal // 4 + 1, 3 * goal // 4)
    task = episodes.gambler(goal, heads)
    gaps = episodes.shortfalls(task, episodes.optimum(task))[capital]
    episodes.require_clear_gaps(gaps, TIE)
    require(np.count_nonzero(gaps < TIE) > 1, "no stakes tie")
    return {"goal": goal, "heads": heads, "capital": capital}


def draw_rental(draws: Draws) -> Numbers:
    """Return means at which the second lot runs short, so that moving cars pays."""
    requests = [draws.integer(25, 35) / 10, draws.integer(36, 46) / 10]
    returns = [draws.integer(28, 38) / 10, draws.integer(15, 25) / 10]
    met, _ = rentals.policies(rentals.of_the_usual_size(requests, returns))
    require(len(met) >= 4 and met[-1].min() < 0 < met[-1].max(), "the best policy is too plain")
    return {"requests": requests, "returns": returns}


def story(problem: Numbers) -> str:
    """Return the table of one student's numbers."""
    exits = ", ".join(map(str, problem["exits"]))
    requests, returns = problem["requests"], problem["returns"]
    goal, heads, capital = problem["goal"], problem["heads"], problem["capital"]
    return f"""| Problem | Your numbers |
| --- | --- |
| Grid | {problem["rows"]} rows and {problem["columns"]} columns, with exits in the cells {exits} |
| Gambler | a goal of {goal}, heads at {heads}, and a capital of {capital} |
| First lot | a mean of {requests[0]} requests and {returns[0]} returns a day |
| Second lot | a mean of {requests[1]} requests and {returns[1]} returns a day |"""


def sheets(problem: Numbers) -> dict[str, str]:
    """Return the answers in short, for a TA. These problems are too large for a blackboard."""
    grid = episodes.gridworld(problem["rows"], problem["columns"], problem["exits"])
    walk = episodes.values(grid, grid.uniform_policy)
    gambler = episodes.gambler(problem["goal"], problem["heads"])
    chances, capital = episodes.optimum(gambler), problem["capital"]
    stakes = np.flatnonzero(episodes.shortfalls(gambler, chances)[capital] < TIE)
    met, V = rentals.policies(rentals.of_the_usual_size(problem["requests"], problem["returns"]))
    lines = [
        f"- The uniform walk is longest from cell {walk.argmin()}: {-walk.min():.3f} steps.",
        f"- The gambler wins with chance {chances[capital]:.4f}.",
        f"- The best stakes are {', '.join(map(str, stakes))}.",
        f"- Policy iteration meets {len(met)} policies in the car rental.",
        f"- Its value is {V[0, 0]:.2f} with no cars, and {V[-1, -1]:.2f} with both lots full.",
    ]
    return {"solution": story(problem) + "\n\n" + "\n".join(lines)}
