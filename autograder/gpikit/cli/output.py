"""What the commands print."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from ..workflows.update import Summary

T = TypeVar("T")
MOST_LINES = 25


def summarise(summary: "Summary", out: Path) -> None:
    if summary.statuses:
        counts = (f"{count} {status}" for status, count in summary.statuses.most_common())
        print(f"Submissions: {', '.join(counts)}.")
    if summary.open_doors:
        print(f"On this system student code could still {', '.join(summary.open_doors)}.")
    for sheet, count in summary.merged.items():
        print(f"New marks and comments from {sheet}: {count}.")
    print_list(
        "Passed over, as a newer mark has replaced them (to go back, edit a fresh marks.csv)",
        summary.outdated,
    )
    print_list("Not counted, as this course does not set the question", summary.unset)
    if count := summary.without_files:
        print(f"Not graded again, as gpikit 0.1 kept no files: {count}. Grade their download.")
    print_list(
        "Needs attention",
        (f"{student}: {'; '.join(flags)}" for student, flags in summary.attention.items()),
    )
    print_list("Not graded (`gpikit assign`, or `gpikit drop --attempt`)", summary.not_graded)
    print_list("Marks that changed", summary.changes, None)
    if summary.to_mark:
        print(f"{summary.to_mark} answers to mark: open {out / 'written.html'}")
    print(f"The report is {out / 'report.html'}")


def print_list(title: str, items: Iterable[str], most: int | None = MOST_LINES) -> None:
    if lines := list(items):
        more = [f"and {len(lines) - most} more"] if most and len(lines) > most else []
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
