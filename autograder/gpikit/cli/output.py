"""What the commands print."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from ..workflows.grade_class import Summary

T = TypeVar("T")
MOST_LINES = 25


def summarise(summary: "Summary", out: Path) -> None:
    if summary.open_doors:
        print(f"On this system student code could still {', '.join(summary.open_doors)}.")
    print_list(
        "Needs attention",
        (f"{student}: {'; '.join(flags)}" for student, flags in summary.attention.items()),
    )
    print_list("Not graded", (f"{name} {reason}" for name, reason in summary.left_out.items()))
    print_list("Marks that changed", summary.changes, len(summary.changes))
    if summary.to_mark:
        print(
            f"{summary.to_mark} answers to mark: read {out / 'written.html'}, "
            f"fill in {out / 'marks.csv'}."
        )
    print(f"The report is {out / 'report.html'}")


def print_list(title: str, items: Iterable[str], most: int = MOST_LINES) -> None:
    if lines := list(items):
        more = [f"and {len(lines) - most} more"] * (len(lines) > most)
        print("\n  ".join([f"{title}:", *lines[:most], *more]))


def progress(results: Iterator[T], count: int) -> Iterator[T]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        yield from track(results, "", count, console=Console(stderr=True), transient=True)
        return
    for done, result in enumerate(results, start=1):
        if 4 * done // count > 4 * (done - 1) // count and count > 1:
            print(f"{done} of {count} done", file=sys.stderr)
        yield result
