"""Drawing that any lesson can use. Each picture is an ordinary output, so a saved copy shows it."""

import io
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets
import numpy as np
from IPython import display
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch

from .local import reached_from
from .outcome import TimeUp
from .patience import quiet, time_limit

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
NOT_YET = "No picture yet. Fill in the answers above, and run this cell again."
SECONDS = 6
TOO_SLOW = (
    f"No picture: your code was still running after the {SECONDS} seconds that a figure gets."
)
MOST_BARS, MOST_LABELLED = 16, 10
_ipython: Any = display
_watchers: dict[str, Callable[..., None]] = {}  # by figure


def panels(count: int = 1, width: float = 6.4, height: float = 3.2) -> tuple[Figure, Any]:
    """Return a figure and its axes, side by side."""
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.subplots(1, count, squeeze=False)[0]
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.set_prop_cycle(color=COLOURS)
    return figure, axes


def _picture(draw: Callable[..., Figure], **settings: Any) -> Any:
    try:
        with quiet(), time_limit(SECONDS):
            figure = draw(**settings)
    except TimeUp:
        return _ipython.Pretty(TOO_SLOW)
    except NotImplementedError:
        return _ipython.Pretty(NOT_YET)
    except Exception as error:
        # In a widget's callback an exception would vanish into the log.
        return _ipython.Pretty(f"No picture: {type(error).__name__}: {error}")
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=144, bbox_inches="tight")
    return _ipython.Image(png.getvalue(), width=int(96 * figure.get_figwidth()))


def latest(function: Any) -> Any:
    """Return a function that calls whichever has this one's name in the notebook by then."""
    notebook: dict[str, Any] = vars(sys.modules["__main__"])
    name = getattr(function, "__name__", "")
    if notebook.get(name) is not function:
        return function
    return lambda *given: notebook[name](*given)


def show(draw: Callable[..., Figure], uses: Sequence[Any] = (), **controls: Any) -> None:
    """Draw with the controls' values as keywords.

    It is drawn again when a control moves, or a function that it `uses` is defined anew.
    """

    def current() -> Any:
        return _picture(draw, **{name: control.value for name, control in controls.items()})

    if controls:
        layout = {"flex_flow": "row wrap"}
        _ipython.display(ipywidgets.HBox(list(controls.values()), layout=layout))
    handle = _ipython.display(current(), display_id=True)
    for control in controls.values():
        control.observe(lambda _: handle.update(current()), names="value")

    def redraw() -> None:
        picture = current()
        handle.update(picture)
        if picture.data == TOO_SLOW:
            print("A figure that uses this code was stopped. Does a loop never end?")

    if uses and handle:
        _watch(draw.__qualname__, uses, redraw)


def _watch(figure: str, uses: Sequence[Any], redraw: Callable[[], None]) -> None:
    notebook = vars(sys.modules["__main__"])

    def functions() -> list[Any]:
        names = []
        for used in uses:
            names += reached_from(getattr(used, "__name__", ""), notebook)
        return [notebook[name] for name in names if callable(notebook.get(name))]

    drawn_with = functions()

    def after_a_cell(_: object) -> None:
        now = functions()
        if now != drawn_with:
            drawn_with[:] = now
            redraw()

    events = notebook["get_ipython"]().events
    if figure in _watchers:
        events.unregister("post_run_cell", _watchers[figure])
    _watchers[figure] = after_a_cell
    events.register("post_run_cell", after_a_cell)


def slider(name: str, value: float, low: float, high: float, step: float = 1) -> Any:
    """Return a control for a number."""
    kind = ipywidgets.IntSlider if step == 1 else ipywidgets.FloatSlider
    return kind(value, min=low, max=high, step=step, description=name, continuous_update=False)


def menu(name: str, options: dict[str, Any]) -> Any:
    """Return a control for one of some options."""
    return ipywidgets.Dropdown(options=options, description=name, layout={"width": "max-content"})


def bars(labels: Any, heights: Any, across: str, up: str) -> None:
    """Show a bar chart. Without labels, the bars are numbered from 1."""

    def draw() -> Figure:
        if heights is ... or labels is ...:
            raise NotImplementedError
        names = range(1, len(heights) + 1) if labels is None else labels
        texts = [" ".join(map(str, np.atleast_1d(name))) for name in names]
        figure, (ax,) = panels(width=min(9, 3 + 0.6 * len(texts)), height=2.6)
        drawn = ax.bar(range(len(texts)), np.round(heights, 3) + 0.0, width=0.6)
        step = math.ceil(len(texts) / (2 * MOST_BARS))
        ax.set_xticks(range(0, len(texts), step), texts[::step])
        if len(texts) <= MOST_BARS:
            ax.bar_label(drawn, [f"{round(float(height), 3) + 0.0:g}" for height in heights])
        ax.tick_params("x", rotation=90 * (len(texts) > 10))
        ax.set(xlabel=across, ylabel=up, ymargin=0.12)
        ax.locator_params("y", integer=True)
        return figure

    show(draw)


def mdp(P: np.ndarray, r: np.ndarray, states: Sequence[str], actions: Sequence[str]) -> None:
    """One panel for each action: a graph, or a table of chances where a graph would be a tangle."""

    def draw() -> Figure:
        count = min(len(actions), len(COLOURS))
        figure, axes = _panels_for(len(states), count)
        for a, ax in enumerate(axes):
            if len(states) <= 3:
                pairs = zip(states, r[:, a], strict=True)
                labels = [f"{state}\nr = {reward:g}" for state, reward in pairs]
                _graph(ax, P[a], labels, COLOURS[a])
            else:
                _table(ax, P[a], r[:, a], states)
            ax.set_title(f"{actions[a]} (action {a})", color=COLOURS[a])
        return figure

    show(draw)


def _panels_for(states: int, count: int) -> tuple[Figure, Any]:
    """Return a panel for each action, in as many rows as keep the figure within a page's width."""
    width, height, across = 4.4, 2 if states < 3 else 3.9, 2
    if states > MOST_LABELLED:
        width, height, across = 2.6, 2.6, 3
    elif states > 3:
        width, height, across = (
            1.6 + 0.42 * (states + 1),
            1.3 + 0.3 * states,
            2 if states < 8 else 1,
        )
    across = min(across, count)
    rows = math.ceil(count / across)
    figure = Figure(figsize=(width * across, height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, across, number + 1) for number in range(count)]


def _graph(ax: Any, chances: np.ndarray, labels: list[str], colour: str) -> None:
    # Places are complex numbers on the unit circle.
    places = np.exp(1j * np.pi * (7 / 6 - 2 * np.arange(len(labels)) / len(labels)))
    if len(labels) == 2:
        places = np.array([-0.9 + 0j, 0.9])
    discs = [Circle((z.real, z.imag), 0.33, fc="#f2f2f2", ec="#444", zorder=3) for z in places]
    for disc, z, label in zip(discs, places, labels, strict=True):
        ax.add_patch(disc)
        ax.text(z.real, z.imag, label, ha="center", va="center", fontsize=8.5, zorder=4)
    for s, t in np.argwhere(chances > 0):
        start, end, bend = places[s], places[t], 0.16
        middle = (start + end) / 2 - 1j * bend * (end - start) / 2
        if s == t:
            start, end, bend = start * (1.27 - 0.16j), start * (1.27 + 0.16j), 1.7
            middle = places[s] * 1.68
        ax.add_patch(
            FancyArrowPatch(
                (start.real, start.imag),
                (end.real, end.imag),
                patchA=discs[s],
                patchB=discs[t],
                connectionstyle=f"arc3,rad={bend}",
                arrowstyle="-|>",
                mutation_scale=13,
                lw=0.6 + 2.4 * chances[s, t],
                color=colour,
            )
        )
        box = {"fc": "white", "ec": "none", "pad": 1}
        text = f"{chances[s, t]:.2f}"
        ax.text(middle.real, middle.imag, text, ha="center", va="center", fontsize=8.5, bbox=box)
    ax.set(xlim=(-1.7, 1.7), ylim=(-1.15, 1.85) if len(labels) > 2 else (-0.6, 0.6), aspect="equal")
    ax.axis("off")


def _table(ax: Any, chances: np.ndarray, rewards: np.ndarray, states: Sequence[str]) -> None:
    """Draw each state's chances as a row, with its reward at the end."""
    count = len(states)
    if count > MOST_LABELLED:
        ax.imshow(chances, cmap="Greys", vmin=0)
        ax.set(xlabel="Next state", ylabel="State")
        return
    shades = np.column_stack([chances, np.zeros(count)])
    ax.imshow(shades, cmap="Greys", vmin=0, vmax=2, aspect="auto")
    for (s, t), chance in np.ndenumerate(chances):
        ax.text(t, s, f"{chance:.2f}", ha="center", va="center", fontsize=9)
    for s, reward in enumerate(rewards):
        ax.text(count, s, f"{reward:.4g}", ha="center", va="center", fontsize=9, weight="bold")
    ax.axvline(count - 0.5, color="black", lw=0.8)
    ax.set_yticks(range(count), [f"{state} ({s})" for s, state in enumerate(states)], fontsize=9)
    ax.set_xticks(range(count + 1), [*(f"to {s}" for s in range(count)), "r"], fontsize=9)
    ax.tick_params(length=0)
