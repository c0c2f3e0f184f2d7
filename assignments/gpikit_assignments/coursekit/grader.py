"""The notebook's `grader`: it checks questions, and packs the work to be handed in."""

import sys
from pathlib import Path

from . import local
from .export import packed
from .failing import FailingCase, failing_cases
from .handout import code_of, on_colab
from .outcome import Outcome
from .saving import NotPackedError, notebook_to_pack
from .session import Session

RESTART = "Restart the kernel and run all cells, to check what you would hand in."


class Grader:
    """What a notebook calls `grader`."""

    def __init__(self) -> None:
        self.session = Session(sys._getframe(1).f_globals)
        self.namespace = self.session.namespace

    def check(self, question: str) -> local.Result:
        """Run one question's public checks, and return what they show."""
        _require_a_question(question)
        with self.session.with_its_functions():
            result = local.feedback(question, self.namespace)
            if not result.passed_all:
                result = self._allowing_for_later_cells(result)
            if result.passed_all:
                result.doubt = self._on_cells_that_are_gone(question) or result.doubt
        result.doubt = self._on_a_slow_cell(question) or result.doubt
        result.doubt = " ".join([result.doubt, self._on_edited_modules()]).strip()
        result.offers_its_cases = True
        return result

    def check_all(self) -> None:
        """Print what the public checks show of every question."""
        for question in local.public_data():
            print(self.check(question))

    def failing_cases(self, question: str) -> list[FailingCase]:
        """Return the public cases that fail, each with its `arguments` and a way to `run()` it."""
        _require_a_question(question)
        with self.session.with_its_functions():
            return failing_cases(question, self.namespace)

    def export(self, notebook: str | None = None) -> None:
        """Pack the saved notebook into a zip, and print a receipt for it."""
        if on_colab():
            print("Choose File > Download > Download .ipynb, and hand in that file.")
            return
        try:
            path = notebook_to_pack(notebook, is_in_an_editor=bool(self.session.editors_file))
            self._require_saved(path)
            print(packed(path))
        except (NotPackedError, FileNotFoundError) as why:
            print(f"NOTHING WAS PACKED. {why}", file=sys.stderr)

    def _allowing_for_later_cells(self, result: local.Result) -> local.Result:
        """Return the verdict on an experiment as its own cells left it, if others have run."""
        question = result.question
        own_runs = self.session.runs_under(question)
        reused = []
        for name in local.names_set_by(question):
            is_answered = any(run.defines(name) for run in own_runs)
            if is_answered and self.session.last_to_define(name) not in own_runs:
                reused.append(name)
        if not reused or local.is_a_function(question):
            return result
        as_left: dict[str, Outcome] = {}
        for run in own_runs:
            as_left |= run.answers
        result = local.feedback(question, self.namespace, as_left)
        since = f"Another cell has set {' and '.join(reused)} since. "
        if result.passed_all:
            since += "If it stands under a later heading, that does no harm."
        else:
            since += "Run this question's own cells again, and then this check."
        result.doubt = result.doubt or since
        return result

    def _on_cells_that_are_gone(self, question: str) -> str:
        """Return a doubt if the checks have passed on code that would not be handed in."""
        names = local.names_set_by(question)
        for name in list(names):
            names += local.reached_from(name, self.namespace, only_globals=True)
        gone = self.session.no_longer_held(list(dict.fromkeys(names)))
        if not gone:
            return ""
        return (
            f"BUT the cell that defined {' and '.join(gone)} has been deleted or changed since it "
            "ran. Python still remembers the old code, and the grader will not. " + RESTART
        )

    def _on_edited_modules(self) -> str:
        changed = self.session.imported.changed()
        if not changed:
            return ""
        return (
            f"You have changed {' and '.join(changed)} since the import, and Python may still run "
            "the old code. " + RESTART
        )

    def _on_a_slow_cell(self, question: str) -> str:
        most = local.handout_data()["limits"]["statement_seconds"]
        runs = map(self.session.last_to_define, local.variables_of(question))
        seconds = max((run.seconds for run in runs if run), default=0)
        if seconds <= most:
            return ""
        return (
            f"Its cell took {seconds:.1f} seconds. The grader stops any one statement, such as "
            f"a whole loop, after {most:g}. Make it faster, or the answer may be unfinished."
        )

    def _require_saved(self, notebook: Path) -> None:
        """Refuse a file that lacks an answer which was run after it was saved."""
        saved_code, saved_at = code_of(notebook), notebook.stat().st_mtime
        for question in local.public_data():
            for name in local.names_set_by(question):
                run = self.session.last_to_define(name)
                if run and run.source not in saved_code and run.began > saved_at:
                    raise NotPackedError(
                        f"{notebook.name} lacks your latest {name}. Save it, and run this cell "
                        "again. If you have deleted that code on purpose, restart the kernel first."
                    )


def _require_a_question(question: str) -> None:
    if question not in local.public_data():
        raise KeyError(f"Choose from: {', '.join(local.public_data())}")
