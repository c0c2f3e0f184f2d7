r"""
With no discount, a policy that can go on for ever may have no finite value. Walking up in the top
row is one. A policy ends every episode exactly if, from every state, *some* path of positive chance
leads to a terminal state.

**The rule.** Return, for each state, whether such a path starts there. A terminal state counts.
A step is possible if the policy gives its action a chance above 0, and `P` gives its move one. The
longest path that is checked has 40 steps, and the chance of a step may be as small as `0.001`.
Zeros and ones pass as well as booleans do, but `~` means "not" only for an array of booleans.
"""

from collections.abc import Iterator

import numpy as np

from gpikit.questions import (
    Draws,
    Example,
    QuizItem,
    Tier,
    before,
    misunderstanding,
    require,
    rule,
    slip,
    table,
)
from gpikit_reference import episodes
from gpikit_reference.episodes import Episodic
from gpikit_solutions import quiz_numbers as quiz

TITLE = "Can the episode end?"
POINTS = 8
MINUTES = 15
ORDER = 1


def can_end(P: np.ndarray, terminal: np.ndarray, pi: np.ndarray) -> np.ndarray:
    """S booleans: whether some path under pi leads from each state to a terminal one."""
    possible = np.einsum("sa,ast->st", pi, P) > 0
    found = np.array(terminal, dtype=bool)
    for _ in range(len(terminal)):
        found = found | (possible & found).any(axis=1)
    return found


def expected(P: np.ndarray, terminal: np.ndarray, pi: np.ndarray) -> np.ndarray:
    return episodes.reaches_an_end(Episodic(P, 0 * pi, pi >= 0, terminal), pi)


def mixed(P: np.ndarray, terminal: np.ndarray, pi: np.ndarray, label: str) -> Example:
    """Return a case in which the episode can end from some other states, and not from all."""
    ends = expected(P, terminal, pi)
    require(terminal.sum() < ends.sum() < len(ends), "all states are alike")
    return Example(P, terminal, pi, label=label)


def cases_grids(draws: Draws) -> Iterator[Example]:
    """correctness: policies in a grid"""
    grid = episodes.gridworld(4, 4, [0, 15])
    yield Example(grid.P, grid.terminal, grid.uniform_policy, label="the uniform policy")
    yield mixed(grid.P, grid.terminal, np.eye(4)[[0] * 16], "always up")
    for rows, columns in ((2, 3), (3, 4)):
        grid = episodes.gridworld(rows, columns, [draws.integer(1, rows * columns - 2)])
        pi = np.eye(4)[draws.integers(0, 3, rows * columns)]
        yield mixed(grid.P, grid.terminal, pi, f"a {rows} by {columns} grid")


def cases_chance(draws: Draws) -> Iterator[Example]:
    """correctness: unlikely actions and unlikely moves"""
    # From state 0, action 0 leads to the trap 1, and action 1 perhaps to the end, 2.
    for by_policy, by_move in ((0.001, 1), (1, 0.001), (0.4, 0.4), (0, 1)):
        P = np.zeros((2, 3, 3))
        P[:, :, 1] = 1
        P[1, 0] = 0, 1 - by_move, by_move
        pi = np.array([[1 - by_policy, by_policy], [0.5, 0.5], [1, 0]])
        order = draws.uniforms(3).argsort()
        label = f"the way out is taken with chance {by_policy}, and works with chance {by_move}"
        yield Example(P[:, order][:, :, order], order == 2, pi[order], label=label)


def unlikely_path(draws: Draws, length: int) -> Example:
    """Return a path from which each step nearly always falls into a trap."""
    *path, trap = draws.uniforms(length + 1).argsort()
    P = np.zeros((1, length + 1, length + 1))
    P[0, :, trap] = 1
    P[0, path[:-1], trap], P[0, path[:-1], path[1:]] = 0.999, 0.001
    terminal = np.arange(length + 1) == path[-1]
    label = f"a path of {length - 1} steps, each of chance 0.001"
    return mixed(P, terminal, np.ones((length + 1, 1)), label)


def cases_paths(draws: Draws, tier: Tier) -> Iterator[Example]:
    """correctness: long paths, and several ends"""
    for length in (4, 41 if tier is Tier.HIDDEN else 13):
        order = draws.uniforms(length + 2).argsort()
        path, trapped = order[:length], order[length:]
        P = np.zeros((1, length + 2, length + 2))
        P[0, path[:-1], path[1:]] = P[0, path[-1], trapped[0]] = P[0, trapped, trapped[::-1]] = 1
        terminal = np.arange(length + 2) == path[-1]
        yield mixed(P, terminal, np.ones((length + 2, 1)), f"a path of {length - 1} steps")
    yield unlikely_path(draws, 41 if tier is Tier.HIDDEN else 13)
    for exits, action, way in (([0, 4], 3, "left"), ([1, 5], 1, "right")):
        grid = episodes.gridworld(3, 2 + (action == 3) * 2, exits)
        pi = np.eye(4)[[action] * len(grid.r)]
        yield mixed(grid.P, grid.terminal, pi, f"always {way}, with two exits")


POSSIBLE = 'np.einsum("sa,ast->st", pi, P) > 0'
LOOP, START = "range(len(terminal))", "np.array(terminal, dtype=bool)"
REACHED = """\
chain, reached = np.einsum("sa,ast->st", pi, P), 1.0 * terminal
for _ in pi: reached = np.where(terminal, 1, chain @ reached)"""
SURE = "lost = ~found\nfor _ in pi: lost = lost | (possible @ lost & ~terminal)"

MISTAKES = [
    misunderstanding(
        "ends-ignores-policy",
        "You follow actions that the policy never takes. Where is pi used?",
        {POSSIBLE: "P.sum(axis=0) > 0"},
    ),
    misunderstanding(
        "ends-likeliest-action",
        "You follow only the policy's likeliest action. What about the others that it may take?",
        {POSSIBLE: "P[pi.argmax(axis=1), np.arange(len(pi))] > 0"},
    ),
    misunderstanding(
        "ends-likeliest-move",
        "You follow only the likeliest next state of each action. Is an unlikely path no path?",
        before("possible = ", "P = np.eye(len(pi))[P.argmax(axis=2)]"),
    ),
    rule(
        "ends-threshold",
        "A step with a small chance is taken for impossible. How small may a chance be?",
        {"> 0": "> 0.01"},
    ),
    slip(
        "ends-backwards",
        "You find the states that can be reached from a terminal one. Which way do the steps go?",
        {"(possible & found)": "(possible.T & found)"},
    ),
    misunderstanding(
        "ends-one-step",
        "You find only the states that can end in one step. What of a state that leads to those?",
        {LOOP: "range(1)"},
    ),
    rule(
        "ends-few-steps",
        "You find only the short paths. How many steps can a path need?",
        *({LOOP: f"range({steps})"} for steps in (2, 3, 4, 5, 10, 20, 30)),
    ),
    misunderstanding(
        "ends-every-path",
        "You ask that every possible step leads towards an end. How many paths are needed?",
        {"(possible & found).any(axis=1)": "(~possible | found).all(axis=1)"},
    ),
    slip(
        "ends-one-terminal",
        "Only one terminal state counts in your code. How many can there be?",
        {START: "np.arange(len(pi)) == np.argmax(terminal)"},
        {START: "np.arange(len(pi)) == np.flatnonzero(terminal)[-1]"},
    ),
    rule(
        "ends-one-answer",
        "You give one answer for all states together. For how many is one asked?",
        {"return found": "return found.all()"},
    ),
    slip(
        "ends-changes-terminal",
        "An array that you were given is different afterwards. Do you write into a copy?",
        {START: "terminal", "found = found |": "found |="},
        sign="changed",
    ),
    rule(
        "ends-unlikely-path",
        "You lose a long path whose steps are all unlikely. How small can a product of chances be?",
        *({"return found": f"{REACHED}\nreturn reached > {least}"} for least in (1e-9, 1e-15)),
    ),
    rule(
        "ends-for-certain",
        "You ask that the episode is sure to end. What does the rule ask of a state?",
        {"return found": f"{SURE}\nreturn ~lost"},
    ),
    rule(
        "ends-terminal-left-out",
        "Your terminal states are marked as unable to end. What does the rule say of them?",
        {"return found": "return found & ~terminal"},
    ),
    slip(
        "ends-one-pass",
        "What you find depends on how the states are numbered. Is one pass over them enough?",
        {
            f"_ in {LOOP}": f"s in {LOOP}",
            "found = found | (possible & found).any(axis=1)": "found[s] |= possible[s] @ found",
        },
    ),
    slip(
        "ends-opposite",
        "You mark the states from which the episode cannot end. What does True stand for?",
        {"return found": "return ~found"},
    ),
]

STYLES = {
    "pure Python with lists": """
        def can_end(P, terminal, pi):
            S, A = len(pi), len(P)
            found = {s for s in range(S) if terminal[s]}
            waiting = list(found)
            while waiting:
                t = waiting.pop()
                for s in set(range(S)) - found:
                    if any(pi[s][a] > 0 and P[a][s][t] > 0 for a in range(A)):
                        found.add(s)
                        waiting.append(s)
            return [s in found for s in range(S)]
    """,
    "powers of a matrix": """
        def can_end(P, terminal, pi):
            stay_or_step = np.eye(len(pi)) + np.einsum("sa,ast->st", pi, P)
            return np.linalg.matrix_power(stay_or_step, len(pi))[:, terminal].sum(axis=1) > 0
    """,
    "zeros and ones for booleans": {"return found": "return found.astype(int)"},
    "SciPy's shortest paths": """
        def can_end(P, terminal, pi):
            from scipy.sparse.csgraph import shortest_path

            steps = shortest_path(np.einsum("sa,ast->st", pi, P), method="FW", unweighted=True)
            return np.isfinite(steps[:, terminal]).any(axis=1)
    """,
}


def quiz_can_end(draws: Draws) -> QuizItem:
    """Where an episode can end"""
    names = ["W", "X", "Y", "Z", "End"]
    leads_to = np.array([[*draws.integers(0, 4, 4), 4] for _ in range(2)])
    pi = np.array([draws.choice([[1, 0], [0, 1], [0.8, 0.2], [0.3, 0.7]]) for _ in names])
    P, terminal = np.identity(5)[leads_to], np.arange(5) == 4
    choices = ["none", "one", "two", "three", "all four"]
    rows = []
    for s in range(4):
        rows.append([names[s], names[leads_to[0, s]], names[leads_to[1, s]], quiz.listed(pi[s])])
    titles = ["state", "action 0 leads to", "action 1 leads to", "policy's chances"]
    ending = [names[s] for s in np.flatnonzero(can_end(P, terminal, pi)[:4])]
    # Where all states can end, a mistake shows only by finding fewer, and where none can, more.
    mistakes = ["ends-ignores-policy"] if len(ending) < 4 else []
    mistakes += ["ends-likeliest-action"] if ending else []
    return QuizItem(
        text=f"End is terminal, and each move is certain.{table(titles, rows)}"
        "Under this policy, from how many of W, X, Y and Z can the episode end?",
        arguments=(P, terminal, pi),
        ask=lambda function, *arguments: choices[function(*arguments)[:4].sum()],
        choices=choices,
        working=f"Work back from End, along actions with a chance: {', '.join(ending) or 'none'}.",
        mistakes=mistakes,
        minutes=1.5,
    )
