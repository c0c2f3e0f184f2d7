"""The lesson's pictures and their simulator. All learning is done by the student's functions."""

import random
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..coursekit.plots import COLOURS, latest, panels, show, slider

Function = Callable[..., Any]
LEARNERS = ("SARSA", "Q-learning", "Actor-critic")
LOOKS = 60  # points on a learning curve


def simulate(
    learner: str,
    P: np.ndarray,
    r: np.ndarray,
    gamma: float,
    own: Mapping[str, Any],
    steps: int,
    seed: int,
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Now and then: the step, the learner's estimate of V, and its table of preferences or of Q."""
    luck, (S, A) = random.Random(seed), r.shape
    table, V, visits = np.zeros((S, A)), np.zeros(S), np.zeros((S, A))
    looks = set(np.geomspace(10, steps, LOOKS).round().astype(int))

    def choose(s: int) -> int:
        if learner == "Actor-critic":
            # Adding Gumbel noise and taking the largest is one way to draw from a softmax.
            return int(np.argmax([t - np.log(luck.expovariate(1)) for t in table[s]]))
        epsilon = min(1.0, 8 / (1 + visits[s].sum()) ** 0.5)
        return luck.choices(range(A), own["epsilon_greedy"](table, epsilon)[s])[0]

    s, a = 0, choose(0)
    for step in range(1, steps + 1):
        s_next = luck.choices(range(S), P[a, s])[0]
        a_next = choose(s_next)
        visits[s, a] += 1
        alpha, seen = visits[s, a] ** -0.6, (s, a, r[s, a], s_next)
        if learner == "Actor-critic":
            alpha = visits[s].sum() ** -0.6
            table, V = map(
                np.asarray, own["actor_critic_update"](table, V, *seen, alpha, 0.05, gamma)
            )
        else:
            if learner == "SARSA":
                table = np.asarray(own["sarsa_update"](table, *seen, a_next, alpha, gamma))
            else:
                table = np.asarray(own["q_learning_update"](table, *seen, alpha, gamma))
            V = table.max(axis=1)
        if step in looks:
            yield step, V, table
        s, a = s_next, a_next


def learning(P: np.ndarray, r: np.ndarray, gamma: float, own: Mapping[str, Any]) -> None:
    def draw(seed: int, thousands: int) -> Figure:
        best, V_star, _ = own["value_iteration"](P, r, gamma, 1e-9)
        figure, axes = panels(len(LEARNERS), width=9.6)
        for ax, learner in zip(axes, LEARNERS, strict=True):
            steps, Vs, tables = zip(
                *simulate(learner, P, r, gamma, own, 1000 * thousands, seed), strict=True
            )
            for s, target in enumerate(V_star):
                ax.semilogx(steps, np.array(Vs)[:, s], color=COLOURS[s], label=f"State {s}")
                ax.axhline(target, color=COLOURS[s], ls=":", lw=1)
            found = np.array_equal(own["greedy_policy"](tables[-1]), best)
            ax.set(title=f"{learner} {'finds' if found else 'misses'} the optimum", xlabel="Steps")
            ax.set_ylim(min(0, *V_star), 1.15 * max(V_star))
        axes[0].set_ylabel("Estimate of V (dotted: V*)")
        axes[0].legend(frameon=False, loc="lower right")
        return figure

    uses = [own.get(name) for name in own if name.endswith(("_update", "_greedy", "_iteration"))]
    show(draw, uses, seed=slider("Seed", 0, 0, 20), thousands=slider("Steps / 1000", 5, 1, 20))


def zigzag(greedy: Function, asynchronous: Function) -> None:
    """On a corridor of six states, where a prize at the end is noticed one state at a time."""
    greedy_policy, backups = latest(greedy), latest(asynchronous)
    S, gamma = 6, 0.8
    stay, on = np.identity(S), np.identity(S)[np.minimum(np.arange(S) + 1, S - 1)]
    P = np.array([stay, 0.2 * stay + 0.8 * on])
    r = np.array([[0.1, 0.0]] * (S - 1) + [[1.0, 1.0]])

    def look_ahead(V: np.ndarray) -> np.ndarray:
        """A backup in a model with one action is that action's Q."""
        return np.array(
            [
                [backups(P[[a]], r[:, [a]], gamma, V, np.array([s]))[s] for a in (0, 1)]
                for s in range(S)
            ]
        )

    def draw(sweeps: int) -> Figure:
        V_star = np.asarray(backups(P, r, gamma, np.zeros(S), np.tile(np.arange(S), 100)))
        policy, V, points = np.zeros(S, int), np.zeros(S), []
        for half in range(60):
            Q = look_ahead(V)
            followed = Q[np.arange(S), policy]
            unevaluated, ungreedy = abs(followed - V).sum(), (Q.max(axis=1) - followed).sum()
            distance = abs(V_star - V).sum()
            points.append(
                (distance, distance * (ungreedy - unevaluated) / (ungreedy + unevaluated + 1e-12))
            )
            if half % 2:
                policy = np.asarray(greedy_policy(Q), int)
            else:
                for _ in range(sweeps):
                    V = look_ahead(V)[np.arange(S), policy]
        figure, (ax,) = panels(width=7.4, height=3.8)
        far = 1.05 * points[0][0]
        ax.plot([far, 0, far], [far, 0, -far], color="#999", lw=1)
        for half, name in enumerate(("Evaluation", "Improvement")):
            for k in range(half, len(points) - 1, 2):
                ax.plot(
                    *zip(*points[k : k + 2], strict=True),
                    color=COLOURS[half],
                    lw=2,
                    label=name * (k < 2),
                )
        ax.plot(0, 0, "k*", ms=12, label="The optimum")
        ax.text(0.55 * far, 0.7 * far, "V is the policy's own", color="#555")
        ax.text(0.55 * far, -0.8 * far, "The policy is greedy for V", color="#555")
        ax.set(xlim=(far, -0.04 * far), yticks=[], xlabel="Distance from V*, summed over states")
        ax.set_title(f"Evaluation and improvement, sweeps a round: {sweeps}")
        ax.spines["left"].set_visible(False)
        figure.legend(loc="outside right upper", frameon=False)
        return figure

    show(draw, [greedy, asynchronous], sweeps=slider("Sweeps", 12, 1, 30))
