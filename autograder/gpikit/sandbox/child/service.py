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
from collections.abc import Callable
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

from .. import messages, wire
from ..limits import Limits, excess
from ..members import members_of
from ..messages import Borrow, Call, Lend, Parse, Probe, Request, Run, Supply, Unshadow
from .connection import Connection
from .newer_syntax import backported
from .obstacles import Obstacles
from .peer import Peer
from .probe import counted, define
from .stand_in import StandIn
from .surroundings import make_quiet_and_repeatable

STOP = signal.SIGUSR1


class _AnyVersion(Interpreter):
    def translated(self, source: str) -> str:
        return backported(super().translated(source))


class Service:
    def __init__(self, fds: list[int], scratch: str) -> None:
        """The first descriptor leads to the judge, and a second one to another worker."""
        self.judge, self.other, self.scratch = Connection(fds[0]), Connection(fds[-1]), scratch
        self.peer: Peer | None = None  # the lender, once anything is borrowed
        (begin,) = messages.decode(self.judge.receive())
        assert isinstance(begin, messages.Begin)
        self.limits = Limits(*begin.limits)
        self.interpreter, self.obstacles = _AnyVersion(), Obstacles()
        self.namespace = self.interpreter.namespace
        self.cells: dict[int, list[ast.stmt]] = {}
        self.stand_ins: list[StandIn] = []
        self.defined: dict[str, Any] = {}  # what each `def` last made
        self.problem: dict[str, Any] = {}
        self.stoppable = False
        os.chdir(scratch)
        os.environ.update(HOME=scratch, TMPDIR=scratch)
        tempfile.tempdir = scratch

    def serve(self, confine: Callable[[], None]) -> None:
        try:
            make_quiet_and_repeatable()
            confine()
        except Exception as error:
            self._reply(failure(error))
            return
        for name in [name for name in sys.modules if name.startswith("gpikit")]:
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
                outcome = excess(self.limits, self.scratch, threading.active_count()) or outcome
            self._reply(outcome)
            if messages.ends_series(request, outcome):
                return

    def _stoppable(self, request: Request) -> Outcome:
        try:
            self.stoppable = True
            outcome = self._answer(request)
            self.stoppable = False
        except BaseException as error:
            self.stoppable = False
            outcome = failure(error)
        return outcome

    def _stop(self, *_: object) -> None:
        # Once only, so that the report of where it was stopped is not itself cut short.
        if self.stoppable and not (self.peer and self.peer.depth):
            self.stoppable = False
            raise TimeUp

    def _answer(self, request: Request) -> Outcome:
        match request:
            case Call(name, arguments, call):
                return self.obstacles.traced(name, observe(self.namespace, name, arguments, call))
            case Probe(definitions, name, arguments, call, fuel, lists_functions):
                for module, source in definitions:
                    define(module, source, self.namespace)
                entered: set[str] = set()
                made = functools.partial(observe, self.namespace, name, arguments, call)
                outcome = counted(made, fuel, entered)
                return Outcome(Ending.RETURNED, sorted(entered)) if lists_functions else outcome
            case Supply(variables):
                self.problem = variables
            case Parse(cell, source):
                return self._parse(cell, source)
            case Run(cell, index):
                return self._run(cell, self.cells[cell][index])
            case Unshadow(functions):
                unshadow(self.namespace, self.defined, functions)
            case Borrow():
                self.peer = self.peer or Peer(self.other, request.given)
                self.stand_ins.append(StandIn(self.peer, request))
                self.stand_ins[-1].install(self.namespace)
            case Lend():
                self._lend(request)
        return DONE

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
        self._reply(DONE)
        exec(compile(request.source, "<staff>", "exec", dont_inherit=True), self.namespace)
        lent, classes = {}, {}
        for name in request.functions:
            lent[name] = self.namespace[name]
            if isinstance(lent[name], type):
                classes[name] = lent[name]
                lent |= {f"{name}.{m.name}": m.function for m in members_of(lent[name])}
        peer = Peer(self.other, request.given, lent)
        peer.packer.lent.update(classes)
        peer.serve()
