"""What student code finds around it: no output, no waiting, and the same luck on every run."""

import builtins
import contextlib
import os
import random
import shutil
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

Replacement = tuple[Any, str, Any]  # a module or class, a name in it, and the new value


def _nothing(*args: Any, **kwargs: Any) -> None:
    pass


def make_quiet_and_repeatable() -> None:
    """Discard this process's output, skip its waiting, and fix its random numbers."""
    null = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(null, standard)
    for owner, name, replacement in [*_no_output_or_waiting(), *_fixed_entropy(), *_no_modes()]:
        setattr(owner, name, replacement)
    random.seed(0)
    np.random.seed(0)


def _no_output_or_waiting() -> list[Replacement]:
    real_print = print

    def print_to_files(*values: Any, **options: Any) -> None:
        # Formatting arrays that nobody reads could cost more than the algorithm does.
        if options.get("file") or sys.stdout is not sys.__stdout__:
            real_print(*values, **options)

    replacements: list[Replacement] = [
        (builtins, "print", print_to_files),
        (builtins, "help", _nothing),
        (time, "sleep", _nothing),
    ]
    figure = sys.modules.get("matplotlib.figure")
    if figure:
        replacements.append((figure.Figure, "savefig", _saving_a_blank(figure.Figure)))
        replacements.append((figure.Figure, "tight_layout", _nothing))
    asyncio = sys.modules.get("asyncio")
    if asyncio:
        real_sleep = asyncio.sleep
        replacements.append((asyncio, "sleep", lambda delay, result=None: real_sleep(0, result)))
    return replacements


def _saving_a_blank(figure_class: Any) -> Callable[..., None]:
    """Return a `savefig` that spends no time on drawing, and leaves what code may read back."""
    real_savefig = figure_class.savefig

    def savefig(figure: Any, fname: Any, **options: Any) -> None:
        if isinstance(fname, str | os.PathLike):
            small = figure_class(figsize=(0.1, 0.1))
            with contextlib.suppress(Exception):  # its folder may not have been handed in
                real_savefig(small, fname, format=options.get("format"), bbox_inches=None)
            return
        # An animation counts the bytes of each frame, so the size must be the figure's own.
        was_visible = figure.get_visible()
        figure.set_visible(False)
        try:
            with contextlib.suppress(Exception):
                real_savefig(figure, fname, **options | {"bbox_inches": None})
        finally:
            figure.set_visible(was_visible)

    return savefig


def _no_modes() -> list[Replacement]:
    """Return what lets files be made and copied, though the guards refuse changes of modes."""
    real_chmod = os.chmod
    home = os.path.join(os.getcwd(), "")

    def chmod(path: Any, *arguments: Any, **options: Any) -> None:
        if isinstance(path, int) or not os.path.abspath(os.fsdecode(path)).startswith(home):
            real_chmod(path, *arguments, **options)

    return [(os, "chmod", chmod), (shutil, "copymode", _nothing), (shutil, "copystat", _nothing)]


def _fixed_entropy() -> list[Replacement]:
    """Return what gives generators that are made without a seed theirs from one fixed stream."""
    entropy = random.Random(0)
    real_seed = random.Random.seed
    shared = vars(random)["_inst"]  # the generator behind the functions of `random`

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        if a is None:
            a = entropy.getrandbits(64)
        real_seed(self, a, version)

    return [
        (random.Random, "seed", seed),
        (random, "seed", seed.__get__(shared)),
        (random, "_urandom", entropy.randbytes),
        (os, "urandom", entropy.randbytes),
        (np.random.bit_generator, "randbits", entropy.getrandbits),
    ]
