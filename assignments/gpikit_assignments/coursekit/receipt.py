"""What a saved notebook holds, from a clean start. `grader.export` runs this in a new process."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from . import local
from .cells import read_cells
from .grader import BLANK
from .written import answers_in, heading_pattern


def lines(notebook: Path) -> Iterator[tuple[bool | None, str]]:
    """Each with whether it tells of an answer that is blank."""
    data = local.handout_data()
    namespace, troubles = local.run_notebook(notebook, data["limits"]["statement_seconds"])
    heading = heading_pattern([*data["questions"], *data["written"]])
    written = answers_in(read_cells(notebook.read_bytes()), heading, data["written"])
    for question in data["questions"]:
        result = local.feedback(question, namespace)
        blank = result.is_blank and not result.advice
        verdict = "BLANK" if blank else "ok" if result.passed_all else "FAILS"
        yield blank, f"{verdict:6} {question}" + ("" if blank else f": {result.summary}")
    for question in data["written"]:
        words = " ".join(cell["source"] for cell in written.get(question, [])).split()
        answered = f"ok     {question}: {len(words)} words, ending `{' '.join(words[-5:])[-40:]}`"
        yield not words, answered if words else f"BLANK  {question}"
    # A name is mostly undefined because an earlier statement failed.
    causes = [o for n, o in enumerate(troubles) if not n or o.error != "NameError"]
    for outcome in causes[:5]:
        yield None, f"\nLOOK AT THIS: {local.trouble_text(outcome)}"


if __name__ == "__main__":
    os.environ["MPLBACKEND"] = "agg"
    found = list(lines(Path(sys.argv[1])))
    print("\n".join(line for _, line in found), flush=True)
    os._exit(0 if any(blank is False for blank, _ in found) else BLANK)
