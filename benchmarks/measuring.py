"""Running commands with a stopwatch, and printing the figures."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import psutil

JOBS = 2
MB = 2**20
figures: dict[str, list[float]] = defaultdict(list)


class Time(NamedTuple):
    seconds: float
    cpu_seconds: float  # of the whole machine, so that no process is missed


def timed(action: Callable[[], object]) -> Time:
    """Return how long the action takes."""
    start, before = time.perf_counter(), psutil.cpu_times()
    action()
    seconds, after = time.perf_counter() - start, psutil.cpu_times()
    return Time(seconds, after.user + after.system - before.user - before.system)


def command(*arguments: object) -> list[str]:
    """Return the command line that runs gpikit with these arguments."""
    return [sys.executable, "-m", "gpikit", *map(str, arguments)]


def gpikit(*arguments: object) -> Time:
    """Run a command, and return how long it took from start to exit."""
    return timed(lambda: subprocess.run(command(*arguments), check=True, capture_output=True))


def seconds_and_memory(*arguments: object) -> tuple[float, float]:
    """Run a command. Return its seconds, and the most MB that its own processes held together."""
    line, start, peak = command(*arguments), time.perf_counter(), 0
    process = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            # Forked judges share most of their pages, which this counts once.
            own = [each for each in (process, *process.children()) if each.cmdline() == line]
            peak = max(peak, sum(each.memory_full_info().pss for each in own))
            process.wait(0.2)
    if process.returncode:
        sys.exit(f"{' '.join(line)} failed")
    return time.perf_counter() - start, peak / MB


@contextlib.contextmanager
def in_a_new_folder() -> Iterator[None]:
    """Work in an empty folder, which is removed afterwards."""
    os.environ.update(OPENBLAS_NUM_THREADS="1", MPLBACKEND="agg")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield


def print_figures() -> None:
    """Print the median and the range of each figure."""
    for name, values in figures.items():
        spread = f" ({min(values):.3g} to {max(values):.3g})" if len(values) > 1 else ""
        print(f"{name}: {statistics.median(values):.3g}{spread}")
