"""The saved notebook, run from the top as the grader runs it."""

import ast
import builtins
import contextlib
import sys
import time
from pathlib import Path
from typing import Any

from . import local
from .cells import Interpreter, inert_modules, read_cells
from .handout import altered_files
from .only_packed import NOT_LISTED
from .outcome import TIMED_OUT, Outcome, TimeUp, failure, is_same, observe, plain
from .patience import quiet, time_limit
from .places import END, Position, is_within, places_of, spans_of
from .problems import stored_problem
from .rules import seconds_for_a_statement, stopped_in_section, unshadow


class CleanStart:
    """What a notebook leaves, and what failed in it."""

    def __init__(self, path: Path, owns_the_process: bool = False) -> None:
        data = local.handout_data()
        self.limits, self.cells = data["limits"], read_cells(path.read_bytes())
        self.heading = local.headings()
        self._altered = altered_files()  # before the notebook can write into any
        self.spans = spans_of(self.cells, self.heading)
        placed = [id for id in data["questions"] if local.is_placed(id)]
        self._places = places_of(placed, self.cells, self.spans)
        self._tested: dict[str, local.Result] = {}  # those, as they did at their places
        self.interpreter = Interpreter()
        if owns_the_process:
            sys.modules["__main__"] = self.interpreter.module  # where pickle looks for its classes
        self.troubles: dict[Position, Outcome] = {}
        self.in_own_section: dict[str, Outcome] = {}  # each variable, where its section ends
        self.student: str | None = None  # the id that chose the problem, if one did
        self.warning = ""  # about that id
        self._names_used: dict[Position, set[str]] = {}  # by each statement
        self._names_set: dict[Position, set[str]] = {}
        self._calls_a_stub: set[Position] = set()
        self._defined: dict[str, Any] = {}
        self._problem: dict[str, Any] = {}  # its variables, as they were handed out
        self._at_sections_end: dict[str, dict[str, Any]] = {}  # the namespace, by question
        self._seconds = 0.0
        with inert_modules(self._own_problem), quiet():
            for number, cell in enumerate(self.cells, start=1):
                self._read_answers_before((number, 0))
                if cell.get("cell_type") == "code":
                    self._run_cell(number, cell["source"])
                    self._note_the_problem()
            self._test_up_to(END)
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
            self._test_up_to((number, statement.lineno))
            outcome = self._run(number, statement)
            self._names_used[number, statement.lineno] = _names_in(statement)
            self._names_set[number, statement.lineno] = _names_set_by(statement)
            if outcome.is_unwritten:
                self._calls_a_stub.add((number, statement.lineno))
            if not outcome.returned and not outcome.is_unwritten:
                # Where it happened to be stopped says nothing of which code is slow.
                if outcome.stopped or not outcome.where:
                    outcome = outcome._replace(where=_place_of(statement, number, source))
                self.troubles[number, statement.lineno] = outcome
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                self._defined[statement.name] = self.interpreter.namespace.get(statement.name)

    def _test_up_to(self, position: Position) -> None:
        for question, place in self._places.items():
            if place <= position and question not in self._tested:
                self._tested[question] = local.feedback(question, self.interpreter.namespace)

    def _run(self, number: int, statement: ast.stmt) -> Outcome:
        seconds = seconds_for_a_statement(
            self.limits["statement_seconds"], self.limits["notebook_seconds"], self._seconds
        )
        start = time.process_time()
        outcome = TIMED_OUT
        with contextlib.suppress(TimeUp), time_limit(seconds):
            outcome = self.interpreter.run(number, statement)
        self._seconds += time.process_time() - start
        return outcome

    def _note_the_problem(self) -> None:
        """Keep the problem's variables, if the cell that sets them has just been run."""
        namespace = self.interpreter.namespace
        if "VARIANT" in namespace and not self._problem:
            names = [name for name in namespace if name.startswith("my_")]
            self._problem = {name: plain(namespace[name]) for name in names}

    @property
    def changed_problem(self) -> list[str]:
        """The problem's variables that are no longer as they were handed out."""
        changed = []
        for name, given in self._problem.items():
            if not is_same(given, plain(self.interpreter.namespace.get(name))):
                changed.append(name)
        return changed

    def _read_answers_before(self, position: Position) -> None:
        for question in local.public_data():
            _, end = self.spans.get(question, (END, END))
            if end == position:
                self._at_sections_end[question] = dict(self.interpreter.namespace)
                for name in local.variables_of(question):
                    self.in_own_section[name] = observe(self.interpreter.namespace, name, None)

    def feedback(self, question: str) -> local.Result:
        """Return the verdict on one question, with any trouble in its section as the cause."""
        result = self._tested.get(question)
        if result is None:
            result = local.feedback(question, self.interpreter.namespace, self.in_own_section)
        span = self.spans.get(question)
        own = [outcome for at, outcome in self.troubles.items() if is_within(at, span)]
        stopped = [outcome for outcome in own if outcome.stopped]
        if stopped and (local.variables_of(question) or question in self._tested):
            result.doubt = stopped_in_section(stopped[0], self.limits["statement_seconds"])
            result.is_blank = False
        elif own and result.is_blank:
            result.advice, result.is_blank = self.in_words(own[0]), False
        elif not result.passed_all and not result.is_blank:
            result.advice = self._on_reused_names(question) or result.advice
        if own and local.variables_of(question) and not result.passed_all:
            result.doubt = result.doubt or self._on_a_late_helper()
        has_begun = not result.is_blank or any(is_within(at, span) for at in self._calls_a_stub)
        if has_begun and not result.passed_all and not result.doubt:
            result.doubt = self._on_a_library() or self._on_an_earlier_answer(question)
            result.is_blank &= not result.doubt
        if self._altered and not result.is_blank:
            result.doubt = f"This ran without the grader's own {' and '.join(self._altered)}."
        return result

    def _on_a_library(self) -> str:
        """Return a doubt if a library was refused, which the grader may or may not have."""
        for trouble in self.troubles.values():
            if NOT_LISTED in trouble.message:
                return f"It may fail only since {trouble.message} ({trouble.where})."
        return ""

    def _on_an_earlier_answer(self, question: str) -> str:
        """Return a doubt if an experiment rests on an answer for which the grader has its own."""
        if local.is_a_function(question):
            return ""
        for earlier in local.public_data()[question]["uses"]:
            if earlier in self._tested and not self._tested[earlier].passed_all:
                return (
                    f"This fails, and may build on {earlier}, which fails its own checks. The "
                    "grader tries this again with its own version, where it can."
                )
        return local.helper_trouble(question, self._needed_by(question), self.interpreter.namespace)

    def _needed_by(self, question: str) -> set[str]:
        """Return the names on which an experiment's code rests, through variables too."""
        span = self.spans.get(question, ((0, 0), END))
        needed: set[str] = set()
        for at, names in reversed(self._names_used.items()):
            has_failed = at in self.troubles or at in self._calls_a_stub
            left_a_gap = at < span[0] and has_failed and self._names_set[at] & needed
            if is_within(at, span) or left_a_gap:
                for name in names:
                    needed.update(local.reached_from(name, self.interpreter.namespace))
        return needed

    def _on_a_late_helper(self) -> str:
        """Return a doubt if a graded function failed for want of a later cell.

        The grader then tries the experiments again with its own functions.
        """
        namespace = self.interpreter.namespace
        needed = []
        for function in local.public_data():
            if local.is_a_function(function):
                needed += local.reached_from(function, namespace)
        for trouble in self.troubles.values():
            name = _undefined_name(trouble)
            if name in needed and name in namespace:
                return f"A function that it may need failed. {self.in_words(trouble)}"
        return ""

    def _on_reused_names(self, question: str) -> str:
        """Return advice if a function relies on a name to which a later cell gives a new value."""
        then, now = self._at_sections_end.get(question, {}), self.interpreter.namespace
        if not callable(then.get(question)) or then[question] is not now.get(question):
            return ""
        reused = []
        for name in local.reached_from(question, now, only_globals=True):
            had_a_meaning = name in then or hasattr(builtins, name)
            if had_a_meaning and name in now and now[name] is not then.get(name):
                reused.append(name)
        if not reused:
            return ""
        return (
            f"It uses {' and '.join(reused)}, which a later cell sets anew. The grader runs all "
            "cells before it calls a function, so choose another name there."
        )

    def in_words(self, trouble: Outcome) -> str:
        """Return a failed statement as a sentence."""
        if trouble.timed_out:
            return f"A statement ran out of time ({trouble.where})"
        words = f"{trouble.error}: {trouble.message} ({trouble.where})"
        name = _undefined_name(trouble)
        if name in self.interpreter.namespace:
            words += f". {name} is defined only further down: move it above this cell"
        return words


def _names_in(code: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}


def _names_set_by(statement: ast.stmt) -> set[str]:
    """Return the names that it assigns to, as a whole or in part."""
    names = set()
    for node in ast.walk(statement):
        if isinstance(getattr(node, "ctx", None), ast.Store):
            names |= _names_in(node)
    return names


def _undefined_name(trouble: Outcome) -> str:
    """Return the name that a NameError is about, or else nothing."""
    if trouble.error != "NameError":
        return ""
    return trouble.message.partition("'")[2].partition("'")[0]


def _place_of(statement: ast.stmt, cell: int, source: str) -> str:
    line = "".join(source.splitlines()[statement.lineno - 1 : statement.lineno])
    return f"cell {cell}, line {statement.lineno}: {line.strip()}"
