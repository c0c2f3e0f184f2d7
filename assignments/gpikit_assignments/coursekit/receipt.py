"""What a saved notebook holds, from a clean start. `grader.export` runs this in a new process."""

import os
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import NamedTuple

from . import local
from .clean_start import CleanStart
from .export import BLANK
from .only_packed import hide_all_else
from .rules import changed_in_words
from .written import answers_in

MOST_TROUBLES = 5


class ReceiptLine(NamedTuple):
    """The verdict on one question. Only "ok" promises that the grader's public checks pass."""

    verdict: str
    question: str
    detail: str = ""

    def __str__(self) -> str:
        text = f"{self.verdict:6} {self.question}"
        if self.detail:
            text += f": {self.detail}"
        return textwrap.fill(text, 100, subsequent_indent=" " * 7, break_long_words=False)


def on_questions(run: CleanStart) -> list[ReceiptLine]:
    """Return a line for each question."""
    data = local.handout_data()
    lines = [line_for(run.feedback(question)) for question in data["questions"]]
    written = answers_in(run.cells, run.heading, data["written"])
    for question in data["written"]:
        words = " ".join(cell["source"] for cell in written.get(question, [])).split()
        if words:
            ending = " ".join(words[-5:])[-40:]
            lines.append(ReceiptLine("ok", question, f"{len(words)} words, ending `{ending}`"))
        else:
            lines.append(ReceiptLine("BLANK", question))
    return lines


def line_for(result: local.Result) -> ReceiptLine:
    """Return the line on a function or an experiment."""
    if result.is_blank:
        return ReceiptLine("BLANK", result.question)
    if result.doubt:
        return ReceiptLine("UNSURE", result.question, result.doubt)
    if result.passed_all:
        return ReceiptLine("ok", result.question, result.summary)
    return ReceiptLine("FAILS", result.question, f"{result.summary} {result.advice}".strip())


def on_the_notebook(run: CleanStart) -> list[str]:
    """Return whose problem it is, and the statements that failed."""
    notes = []
    if run.student:
        notes.append(f'\nThe experiments use the problem of "{run.student}". Is that your id?')
    if run.warning:
        notes.append(f"\nLOOK AT THIS: {run.warning}")
    for name in run.changed_problem:
        notes.append(f"\nLOOK AT THIS: {changed_in_words(name)}")
    # A name is mostly undefined because an earlier statement failed.
    for number, trouble in enumerate(run.troubles.values()):
        follows_from_another = number > 0 and trouble.error == "NameError"
        if len(notes) < MOST_TROUBLES and not follows_from_another:
            notes.append(f"\nLOOK AT THIS: {run.in_words(trouble)}")
    return notes


if __name__ == "__main__":
    os.environ["MPLBACKEND"] = "agg"
    if len(sys.argv) > 2:  # the handout's folder, from which the files were packed
        os.environ["TMPDIR"] = tempfile.tempdir = os.getcwd()
        hide_all_else(Path(sys.argv[2]))
    clean_start = CleanStart(Path(sys.argv[1]), owns_the_process=True)
    found = on_questions(clean_start)
    print(*found, *on_the_notebook(clean_start), sep="\n", flush=True)
    # A thread of the student's must not keep this process alive.
    os._exit(BLANK if all(line.verdict == "BLANK" for line in found) else 0)
