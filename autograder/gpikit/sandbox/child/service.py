"""One confined process: it runs the statements and makes the calls that the judge asks for.

The judge sends a series of requests at once, and gets a reply to each as it is done.
Student code can rewrite all of this. That gains nothing, as the judge trusts no reply.
"""

import ast
import functools
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from gpikit_assignments.coursekit.cells import Interpreter, inert_modules
from gpikit_assignments.coursekit.outcome import (
    DONE,
    Ending,
    Outcome,
    TimeUp,
    failure,
    observe,
    printable,
)
from gpikit_assignments.coursekit.problems import frozen
from gpikit_assignments.coursekit.rules import unshadow
from gpikit_assignments.coursekit.testing import Student, defined_in, run_test, with_what_is_missing

from .. import messages, wire
from ..limits import Limits, excess
from ..members import members_of
from ..messages import (
    Borrow,
    Call,
    Examine,
    Lend,
    Parse,
    Probe,
    Rehearse,
    Request,
    Run,
    Sit,
    Supply,
    Take,
    Unshadow,
)
from .connection import Connection
from .examining import Examinee, Examiner
from .newer_syntax import backported
from .obstacles import Obstacles
from .peer import Peer
from .probe import counted, define
from .rehearsal import DESCRIBE, Rehearsal, take
from .stand_in import StandIn
from .surroundings import make_quiet_and_repeatable

STOP = signal.SIGUSR1


class _AnyVersion(Interpreter):
    """Runs code that was written for a newer Python too."""

    def translated(self, source: str) -> str:
        """Return a cell's code in a form that this Python can parse."""
        return backported(super().translated(source))


class Service:
    """A worker's state, and its answer to each kind of request."""

    def __init__(self, fds: list[int], scratch: str) -> None:
        """The descriptors lead to the judge, and then to a lender, an examiner or both."""
        self.judge = Connection(fds[0])
        self.other = Connection(fds[:2][-1])
        self.test_line = Connection(fds[-1])
        self.examiner: Examiner | None = None  # while the other worker waits for a test to end
        self.scratch = scratch
        self.peer: Peer | None = None  # the lender, once anything is borrowed
        (begin,) = messages.decode(self.judge.receive())
        assert isinstance(begin, messages.Begin)
        self.limits = Limits(*begin.limits)
        os.chdir(scratch)
        self.interpreter = _AnyVersion()
        self.obstacles = Obstacles()
        self.namespace = self.interpreter.namespace
        self.cells: dict[int, list[ast.stmt]] = {}
        self.stand_ins: list[StandIn] = []
        self.rehearsal = Rehearsal(self.interpreter)  # in a lender
        self.defined: dict[str, Any] = {}  # what each `def` last made
        self.problem: dict[str, Any] = {}
        self.stoppable = False
        self.is_told_to_stop = False  # during the present request
        os.environ.update(HOME=scratch, TMPDIR=scratch)
        tempfile.tempdir = scratch

    def serve(self, confine: Callable[[], None]) -> None:
        """Put up the guards with `confine`, and then answer requests until killed."""
        try:
            make_quiet_and_repeatable()
            confine()
        except Exception as error:
            self._reply(failure(error))
            return
        for name in list(sys.modules):
            if name.startswith("gpikit"):
                del sys.modules[name]
        sys.modules["__main__"] = self.interpreter.module
        signal.signal(STOP, self._stop)
        self._reply(DONE)
        with inert_modules(lambda *_: frozen(self.problem)):
            while True:
                self._answer_all(messages.decode(self.judge.receive()))

    def _reply(self, outcome: Outcome) -> None:
        self.judge.send(wire.encode_outcome(outcome))

    def _answer_all(self, series: list[Request]) -> None:
        for request in series:
            outcome = self._stoppable(request)
            # The judge looks too, but only now and then, and could blame a later statement.
            # The calls of one series are one check's, so any of them can take the blame.
            if type(request) is Run or request is series[-1] or outcome.ends_series:
                breach = excess(self.limits, self.scratch, threading.active_count())
                if breach:
                    outcome = breach
            self._reply(outcome)
            if self.examiner:
                self.examiner.dismiss()
                self.examiner = None
            if messages.ends_series(request, outcome):
                return

    def _stoppable(self, request: Request) -> Outcome:
        """Answer a request, during which the judge's signal may stop the student's code."""
        try:
            self.is_told_to_stop = False
            self.stoppable = True
            outcome = self._answer(request)
            self.stoppable = False
        except BaseException as error:
            self.stoppable = False
            outcome = failure(error)
        return outcome

    def _stop(self, *_: object) -> None:
        self.is_told_to_stop = True
        self._stop_if_told_to()

    def _stop_if_told_to(self) -> None:
        """Stop the student's code. A signal that comes during an exchange is obeyed after it."""
        is_in_an_exchange = self.peer is not None and self.peer.depth > 0
        if self.is_told_to_stop and self.stoppable and not is_in_an_exchange:
            # Once only, so that the report of where it was stopped is not itself cut short.
            self.stoppable = False
            raise TimeUp

    def _answer(self, request: Request) -> Outcome:
        match request:
            case Call(name, arguments, call):
                return self.obstacles.traced(name, observe(self.namespace, name, arguments, call))
            case Probe():
                return self._probe(request)
            case Supply(variables):
                self.problem = variables
            case Parse(cell, source):
                return self._parse(cell, source)
            case Run(cell, index):
                return self._run(cell, self.cells[cell][index])
            case Unshadow(functions):
                unshadow(self.namespace, self.defined, functions)
            case Borrow():
                self._borrow(request)
            case Lend():
                self._lend(request)
            case Rehearse():
                self.rehearsal.run(request)
            case Take(names, given):
                take(self._lender(given), names, self.namespace)
            case Examine(source, ""):
                defined_in(source, {})
            case Examine():
                self.examiner = Examiner(self.test_line, request.given)
                return self.examiner.examine(request)
            case Sit():
                return self._sit(request)
        return DONE

    def _probe(self, probe: Probe) -> Outcome:
        self._define(probe)
        call = functools.partial(observe, self.namespace, probe.name, probe.arguments, probe.call)
        return self._counted(call, probe)

    def _sit(self, request: Sit) -> Outcome:
        if request.own_test:
            self._define(request)
            source, function, seed = request.own_test
            test = functools.partial(run_test, source, function, Student(self.namespace), seed)
            outcome = self._counted(test, request)
        else:
            examinee = Examinee(self.test_line, request.given, self.namespace)
            try:
                self._define(request)
            except Exception as error:
                return examinee.sit_out(failure(error))  # the examiner has begun, and would wait
            outcome = self._counted(examinee.sit, request)
        outcome = with_what_is_missing(outcome, self.namespace, request.name)
        return self.obstacles.traced(request.name, outcome)

    def _define(self, probe: Probe | Sit) -> None:
        for module, source in probe.definitions:
            define(module, source, self.namespace)

    def _counted(self, call: Callable[[], Outcome], probe: Probe | Sit) -> Outcome:
        entered: set[str] = set()
        outcome = counted(call, probe.fuel, entered)
        if probe.lists_functions:
            return Outcome(Ending.RETURNED, sorted(entered))
        return outcome

    def _lender(self, given: Sequence[str]) -> Peer:
        if not self.peer:
            self.peer = Peer(self.other, given)
            self.peer.after_an_exchange = self._stop_if_told_to
        return self.peer

    def _borrow(self, loan: Borrow) -> None:
        stand_in = StandIn(self._lender(loan.given), loan)
        self.stand_ins.append(stand_in)
        stand_in.install(self.namespace)

    def _parse(self, cell: int, source: str) -> Outcome:
        try:
            self.cells[cell] = self.interpreter.parse(cell, source)
        except SyntaxError as error:
            where = printable(f"cell {cell}, line {error.lineno}: {(error.text or '').strip()}")
            return Outcome(Ending.RAISED, error="SyntaxError", message=error.msg, where=where)
        return Outcome(Ending.RETURNED, [statement.lineno for statement in self.cells[cell]])

    def _run(self, cell: int, statement: ast.stmt) -> Outcome:
        outcome = self.interpreter.run(cell, statement)
        self.obstacles.note(statement, outcome)
        for stand_in in self.stand_ins:
            stand_in.install(self.namespace)
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            self.defined[statement.name] = self.namespace.get(statement.name)
        return outcome

    def _lend(self, request: Lend) -> NoReturn:
        """Define the staff's functions, and answer the other worker's calls until killed."""
        self._reply(DONE)
        exec(compile(request.source, "<staff>", "exec", dont_inherit=True), self.namespace)
        lent = {name: self.namespace[name] for name in request.functions}
        lent |= {**self.rehearsal.code, DESCRIBE: self.rehearsal.described.get}
        classes = {}
        for name, found in list(lent.items()):
            if isinstance(found, type):
                classes[name] = found
                for member in members_of(found):
                    lent[f"{name}.{member.name}"] = member.function
        peer = Peer(self.other, request.given, lent)
        peer.packer.lent.update(classes)
        peer.serve()
