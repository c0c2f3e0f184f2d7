"""What student code finds around it: no output, no waiting, and the same luck on every run."""

import builtins
import os
import random
import sys
import time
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
    for owner, name, replacement in [*_no_output_or_waiting(), *_fixed_entropy()]:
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
        replacements.append((figure.Figure, "savefig", _nothing))
        replacements.append((figure.Figure, "tight_layout", _nothing))
    asyncio = sys.modules.get("asyncio")
    if asyncio:
        real_sleep = asyncio.sleep
        replacements.append((asyncio, "sleep", lambda delay, result=None: real_sleep(0, result)))
    return replacements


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
