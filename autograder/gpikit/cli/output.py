"""What the commands print."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..common.files import harmless

if TYPE_CHECKING:
    from ..ledger.flags.flag import Flag
    from ..ledger.questions import Batch
    from ..reports.staff.commands import Commands, Offer
    from ..workflows.summary import Summary

T = TypeVar("T")
MOST_LINES = 25
MOST_OF_A_BATCH = 3
MOST_ALIKE = 8  # students who are named for one and the same flag


def say(text: str) -> None:
    """Print text that may hold what a student or a file has written."""
    print(harmless(text))


def summarise(summary: "Summary", with_questions: bool = True) -> None:
    """Print what a command on the grades folder has to tell."""
    out = summary.place.out
    counts = [f"{count} {status}" for status, count in summary.statuses.most_common()]
    if summary.up_to_date:
        counts.append(f"{summary.up_to_date} already up to date")
    if counts:
        print(f"Submissions: {', '.join(counts)}.")
    if summary.open_doors:
        print(f"On this system student code could still {', '.join(summary.open_doors)}.")
    for sheet, count in summary.merged.items():
        say(f"New marks and comments from {sheet}: {count}.")
    print_list(
        "Passed over, as since replaced, undone or moved (to give one again, use marks.csv)",
        summary.outdated,
    )
    print_list("Not counted, as this course does not set the question", summary.unset)
    print_list("Not taken in (--roster tells the kit of more students)", summary.unplaced, None)
    print_list("To know", _grouped(summary.attention))
    print_changes(summary, with_questions)
    print_list("The grader failed on these", summary.failures)
    if summary.to_mark:
        print(f"Answers to mark: {summary.to_mark}. Open {out / 'written.html'}")
    print_unexamined(summary.unexamined, out)
    print(f"The report is {out / 'report.html'}")


def print_changes(summary: "Summary", with_questions: bool = True) -> None:
    """Print what every command tells: whose marks have changed, the notes, and what waits."""
    from ..ledger.questions import batches_of

    for path in summary.old_ledgers:
        say(f"The ledger is converted, and no older gpikit opens it. The old one is {path}.")
    print_list("Marks that changed", summary.changes, most=None)
    print_list("Note", [*summary.removed, *summary.notes])
    if with_questions:
        print_questions(batches_of(summary.questions), summary.place.commands)


def print_questions(
    batches: Sequence["Batch"], commands: "Commands", most: int | None = MOST_OF_A_BATCH
) -> None:
    """Print the first `most` questions of each batch, with a command for each answer."""
    from ..reports.staff.commands import heading_of

    if not batches:
        return
    say(f"Waiting for you (`{commands.line('settle')}` asks in turn):")
    for batch in batches:
        for question in batch.questions[:most]:
            say(f"  {one_line(heading_of(question))}")
            _print_offers(commands.offers(question.flag))
            if question.flag.typed:
                say(f"      or end the command with {question.flag.typed.what}")
        count = len(batch.questions)
        if most and count > most:
            print(f"  and {count - most} more like that")
        if batch.answers:
            print(f"  For all {count}:")
            _print_offers(commands.offers_for_all(batch))


def _print_offers(offers: Sequence["Offer"]) -> None:
    for offer in offers:
        say(f"      {one_line(offer.text)}: `{one_line(offer.command)}`")


def one_line(text: str) -> str:
    """Return text in which no line break can begin what looks like a line of the kit's own."""
    return text.replace("\n", " ")


def print_unexamined(count: int, out: Path) -> None:
    """Print how many functions the marking page offers that nobody has looked at."""
    if count:
        print(
            f"Functions that lost over half with no diagnosis, and that nobody looked at: {count}. "
            f"Their marks stand unless you change them in {out / 'written.html'}"
        )


def _grouped(attention: Mapping[str, list["Flag"]]) -> Iterator[str]:
    """Yield a line for each student. What many have in common is said once."""
    counts = Counter[str]()
    for flags in attention.values():
        counts.update({flag.text for flag in flags})
    common = [text for text, count in sorted(counts.items()) if count > MOST_ALIKE]
    for text in common:
        yield f"{counts[text]} students: {text}"
    for student, flags in attention.items():
        own = [flag.text for flag in flags if flag.text not in common]
        if own:
            yield f"{student}: {'; '.join(own)}"


def print_list(title: str, items: Iterable[str], most: int | None = MOST_LINES) -> None:
    """Print the first `most` items under a title. With no items, nothing is printed."""
    items = list(items)
    if not items:
        return
    lines = [one_line(item) for item in items[:most]]
    if most and len(items) > most:
        lines.append(f"and {len(items) - most} more")
    say("\n  ".join([f"{title}:", *lines]))


def progress(results: Iterator[T], count: int) -> Iterator[T]:
    """Yield the results, with a bar on a terminal, and elsewhere a line for each quarter."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        yield from track(results, "", count, console=Console(stderr=True), transient=True)
        return
    for done, result in enumerate(results, start=1):
        ends_a_quarter = 4 * done // count > 4 * (done - 1) // count
        if ends_a_quarter and count > 1:
            print(f"{done} of {count} done", file=sys.stderr)
        yield result
