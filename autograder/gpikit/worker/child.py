"""One confined process: it runs the statements and makes the calls that the judge asks for.

The judge sends a series of requests at once, and gets a reply to each as it is done.
Student code can rewrite all of this. That gains nothing, as the judge trusts no reply.
"""

import ast
import os
import signal
import sys
import tempfile
from collections.abc import Callable
from typing import Any

from gpikit_assignments.coursekit.cells import Interpreter, inert_modules
from gpikit_assignments.coursekit.outcome import Outcome, TimeUp, failure, observe, printable

from ..limits import MB, Limits
from . import wire
from .stand_in import Line, StandIn
from .surroundings import make_quiet_and_repeatable

STOP = signal.SIGUSR1
DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


class Child:
    def __init__(self, fds: list[int], scratch: str, limits: Limits) -> None:
        """The first descriptor leads to the judge, and a second one to another child."""
        self.judge, self.peer = Line(fds[0]), Line(fds[-1])
        self.limits = limits
        self.interpreter = Interpreter()
        self.statements: list[ast.stmt] = []
        self.stand_ins: dict[str, StandIn] = {}
        self.defined: dict[str, Any] = {}  # what each `def` last made
        self.stoppable = False
        os.chdir(scratch)
        os.environ.update(HOME=scratch, TMPDIR=scratch)
        tempfile.tempdir = scratch

    def serve(self, confine: Callable[[], None]) -> None:
        self.judge.receive()  # the judge has filled the scratch folder
        try:
            make_quiet_and_repeatable()
            confine()
        except Exception as error:
            self.judge.reply(failure(error))
            return
        for name in [name for name in sys.modules if name.startswith("gpikit")]:
            del sys.modules[name]
        sys.modules["__main__"] = self.interpreter.module
        signal.signal(STOP, self._stop)
        self.judge.reply(Outcome("returned"))
        with inert_modules():
            while True:
                for verb, *arguments in wire.decode(self.judge.receive(), trusted=True):
                    outcome = self._answer(getattr(self, verb), arguments)
                    self.judge.reply(outcome)
                    if outcome.ends_series:
                        break

    def _answer(self, action: Callable[..., Outcome], arguments: list[Any]) -> Outcome:
        try:
            self.stoppable = True
            outcome = action(*arguments)
            self.stoppable = False
        except BaseException as error:
            self.stoppable = False
            return failure(error)
        return outcome

    def _stop(self, *_: object) -> None:
        # Once only, so that the report of where it was stopped is not itself cut short.
        if self.stoppable and not self.peer.busy:
            self.stoppable = False
            raise TimeUp

    def parse(self, number: int, source: str) -> Outcome:
        """Returns, for each statement, its line and whether it only defines or imports."""
        try:
            self.statements = self.interpreter.parse(number, source)
        except SyntaxError as error:
            where = printable(f"cell {number}, line {error.lineno}: {(error.text or '').strip()}")
            return Outcome("raised", error="SyntaxError", message=error.msg, where=where)
        outline = [[s.lineno, isinstance(s, DEFINITIONS)] for s in self.statements]
        return Outcome("returned", outline)

    def run(self, number: int, index: int) -> Outcome:
        statement = self.statements[index]
        outcome = self.interpreter.run(number, statement)
        namespace = self.interpreter.namespace
        for stand_in in self.stand_ins.values():
            stand_in.install(namespace)
        if isinstance(statement, ast.FunctionDef):
            self.defined[statement.name] = namespace.get(statement.name)
        return outcome

    def unshadow(self, names: list[str]) -> Outcome:
        """`advantages = Q - V` in a later cell reuses a name. It is no new definition."""
        namespace = self.interpreter.namespace
        for name in self.defined.keys() & names:
            if not callable(namespace.get(name, callable)):
                namespace[name] = self.defined[name]
        return Outcome("returned")

    def call(self, name: str, arguments: list[Any] | None) -> Outcome:
        return observe(self.interpreter.namespace, name, arguments)

    def borrow(self, name: str, parameters: list[str], container: str, usual: Any) -> Outcome:
        """From now on, calls of this function go to the other child."""
        self.stand_ins[name] = StandIn(self.peer, name, parameters, container, usual)
        self.stand_ins[name].install(self.interpreter.namespace)
        return Outcome("returned")

    def lend(self, source: str, names: list[str]) -> Outcome:
        """Be the other child: answer calls of these functions, and of no others, until killed."""
        self.judge.reply(Outcome("returned"))
        namespace: dict[str, Any] = {}
        exec(compile(source, "<staff>", "exec"), namespace)
        lent = {name: namespace[name] for name in names}
        while True:
            name, *arguments = wire.decode(self.peer.receive(self.limits.reply_mb * MB))
            self.peer.reply(observe(lent, name, arguments))
