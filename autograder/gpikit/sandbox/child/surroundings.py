"""What student code finds around it: no output, no waiting, and the same luck on every run."""

import builtins
import os
import random
import sys
import time
from typing import Any

import numpy as np


def _nothing(*args: Any, **kwargs: Any) -> None:
    pass


def make_quiet_and_repeatable() -> None:
    null = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(null, standard)
    real_print = print

    def print_to_files(*values: Any, **options: Any) -> None:
        """Formatting arrays that nobody reads could cost more than the algorithm does."""
        if options.get("file") or sys.stdout is not sys.__stdout__:
            real_print(*values, **options)

    replacements: list[tuple[Any, str, Any]] = [
        (builtins, "print", print_to_files),
        (builtins, "help", _nothing),
        (time, "sleep", _nothing),
    ]
    if figure := sys.modules.get("matplotlib.figure"):
        replacements += [(figure.Figure, name, _nothing) for name in ("savefig", "tight_layout")]
    if asyncio := sys.modules.get("asyncio"):
        real_sleep = asyncio.sleep
        replacements.append((asyncio, "sleep", lambda delay, result=None: real_sleep(0, result)))
    for owner, name, replacement in [*replacements, *_fixed_entropy()]:
        setattr(owner, name, replacement)
    random.seed(0)
    np.random.seed(0)


def _fixed_entropy() -> list[tuple[Any, str, Any]]:
    """Generators that are made without a seed take theirs from one fixed stream."""
    entropy, real_seed, shared = random.Random(0), random.Random.seed, vars(random)["_inst"]

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        real_seed(self, entropy.getrandbits(64) if a is None else a, version)

    return [
        (random.Random, "seed", seed),
        (random, "seed", seed.__get__(shared)),
        (random, "_urandom", entropy.randbytes),
        (os, "urandom", entropy.randbytes),
        (np.random.bit_generator, "randbits", entropy.getrandbits),
    ]
