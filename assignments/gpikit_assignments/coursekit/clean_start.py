"""The saved notebook, run from the top as the grader runs it."""

import ast
import contextlib
import time
from pathlib import Path
from typing import Any

from . import local
from .cells import Interpreter, inert_modules, read_cells
from .outcome import TIMED_OUT, Outcome, TimeUp, failure, observe
from .patience import quiet, time_limit
from .places import END, Position, is_within, spans_of
from .problems import stored_problem
from .rules import seconds_for_a_statement, stopped_in_section, unshadow
from .written import heading_pattern


class CleanStart:
    """What a notebook leaves, and what failed in it."""

    def __init__(self, path: Path) -> None:
        data = local.handout_data()
        self.limits, self.cells = data["limits"], read_cells(path.read_bytes())
        self.heading = heading_pattern([*data["questions"], *data["written"]])
        self.spans = spans_of(self.cells, self.heading)
        self.interpreter = Interpreter()
        self.troubles: dict[Position, Outcome] = {}
        self.in_own_section: dict[str, Outcome] = {}  # each variable, where its section ends
        self.student: str | None = None  # the id that chose the problem, if one did
        self.warning = ""  # about that id
        self._defined: dict[str, Any] = {}
        self._seconds = 0.0
        with inert_modules(self._own_problem), quiet():
            for number, cell in enumerate(self.cells, start=1):
                self._read_answers_before((number, 0))
                if cell.get("cell_type") == "code":
                    self._run_cell(number, cell["source"])
        unshadow(self.interpreter.namespace, self._defined, data["questions"])

    def _own_problem(self, student: object, key: str) -> dict[str, Any]:
        found = stored_problem(student, key)
        self.student, self.warning = found.student, found.warning
        return found.variables

    def _run_cell(self, number: int, source: str) -> None:
        try:
            statements = self.interpreter.parse(number, source)
        except SyntaxError as error:
            self.troubles[number, 1] = failure(error)._replace(where=f"cell {number}")
            return
        for statement in statements:
            outcome = self._run(number, statement)
            if not outcome.returned and not outcome.is_unwritten:
                line = source.splitlines()[statement.lineno - 1 :][:1]
                here = f"cell {number}, line {statement.lineno}: {''.join(line).strip()}"
                # Where it happened to be stopped says nothing of which code is slow.
                where = here if outcome.stopped else outcome.where or here
                self.troubles[number, statement.lineno] = outcome._replace(where=where)
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                self._defined[statement.name] = self.interpreter.namespace.get(statement.name)

    def _run(self, number: int, statement: ast.stmt) -> Outcome:
        limits, start, outcome = self.limits, time.process_time(), TIMED_OUT
        seconds = seconds_for_a_statement(
            limits["statement_seconds"], limits["notebook_seconds"], self._seconds
        )
        with contextlib.suppress(TimeUp), time_limit(seconds):
            outcome = self.interpreter.run(number, statement)
        self._seconds += time.process_time() - start
        return outcome

    def _read_answers_before(self, position: Position) -> None:
        for question in local.public_data():
            if self.spans.get(question, (END, END))[1] == position:
                for name in local.variables_of(question):
                    self.in_own_section[name] = observe(self.interpreter.namespace, name, None)

    def feedback(self, question: str) -> local.Result:
        """Return the verdict on one question, with any trouble in its section as the cause."""
        result = local.feedback(question, self.interpreter.namespace, self.in_own_section)
        span = self.spans.get(question)
        own = [outcome for at, outcome in self.troubles.items() if is_within(at, span)]
        stopped = [outcome for outcome in own if outcome.stopped]
        if stopped and local.variables_of(question):
            result.doubt = stopped_in_section(stopped[0], self.limits["statement_seconds"])
            result.is_blank = False
        elif own and result.is_blank:
            result.advice, result.is_blank = self.in_words(own[0]), False
        return result

    def in_words(self, trouble: Outcome) -> str:
        """Return a failed statement as a sentence."""
        if trouble.timed_out:
            return f"A statement ran out of time ({trouble.where})"
        words = f"{trouble.error}: {trouble.message} ({trouble.where})"
        name = trouble.message.partition("'")[2].partition("'")[0]
        if trouble.error == "NameError" and name in self.interpreter.namespace:
            words += f". {name} is defined only further down: move it above this cell"
        return words
