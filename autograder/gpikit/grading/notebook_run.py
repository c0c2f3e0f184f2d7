"""A notebook loaded into a worker, which is started again whenever it has to be killed."""

import functools
import re
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gpikit_assignments.coursekit.cases import Case, Check
from gpikit_assignments.coursekit.diagnose import Observation
from gpikit_assignments.coursekit.outcome import GLANCE, Ending, Foreign, Outcome
from gpikit_assignments.coursekit.places import Position, is_mentioned_after
from gpikit_assignments.coursekit.rules import (
    answer_that_counts,
    one_after_another,
    seconds_for_a_statement,
)

from ..course.files.given import Given
from ..sandbox import messages
from ..sandbox.fork_server import ForkServer
from ..sandbox.limits import stopped
from ..sandbox.messages import (
    Borrow,
    Call,
    Define,
    Lend,
    Parse,
    Probe,
    Request,
    Run,
    Supply,
    Unshadow,
)
from ..sandbox.worker import Worker
from ..submissions.notebook import Work

# A library that the fork server imports in advance, and the text that calls for it.
HEAVY = {
    "matplotlib.pyplot": re.compile(r"matplotlib|pylab|seaborn|\bplt\b|\.plot\b|\.hist\b"),
    "pandas": re.compile(r"pandas|seaborn"),
    "scipy.linalg": re.compile(r"scipy"),
    "ipywidgets": re.compile(r"ipywidgets"),
    "asyncio": re.compile(r"asyncio"),
    "IPython.core.inputtransformer2": re.compile(r"IPython|^[ \t]*[%!?]", re.MULTILINE),
}
# The handout's own import, which is worth half a second only if something goes on to use it.
PYPLOT = re.compile(r"^import matplotlib\.pyplot as plt$", re.MULTILINE)
SCRIPT_PART = re.compile(r"^(?:@.*\n){0,9}(?:def|class|import|from|if) ", re.MULTILINE)
RUNS = 5  # all runs of one notebook together may take this many times `notebook_seconds`
# Replies are kept whole up to this total, which is several times what right answers come to.
KEPT_BYTES, VARIABLE_BYTES = 3_000_000, 200_000
TOO_LARGE = Outcome(Ending.RETURNED, Foreign("a value that is far too large"))
GIVEN_UP = stopped("was not run, as the notebook had taken too long")._replace(
    obstacle="more time than the grader has for running one notebook again and again"
)
Step = Parse | Run


@dataclass
class Notebook:
    """What all runs of one notebook have in common."""

    server: ForkServer
    work: Work
    variables: Sequence[str]  # read as soon as the notebook has run
    functions: Sequence[str] = ()  # that are graded
    staff_source: str = ""
    problem: Mapping[str, Any] = field(default_factory=dict)  # if the notebook loads it
    given: Given = field(default_factory=Given)
    spans: Mapping[str, tuple[Position, Position]] = field(default_factory=dict)  # of sections
    asked_by: Mapping[str, str] = field(default_factory=dict)  # the question of each variable
    stopped: set[Step] = field(default_factory=set)
    seconds: float = 0
    bytes_read: int = 0

    @functools.cached_property
    def files(self) -> dict[str, bytes]:
        """What lies beside it. Of a file that was handed out, the staff's copy counts."""
        return self.given.files | {**self.work.files, **self.given.files}

    @functools.cached_property
    def preload(self) -> list[str]:
        files = self.files.items()
        modules = [data.decode("latin-1") for name, data in files if name.endswith(".py")]
        code = "\n".join([PYPLOT.sub("", self.work.all_code), *modules])
        return [name for name, sign in HEAVY.items() if sign.search(code)]

    @functools.cached_property
    def cells(self) -> list[Parse]:
        plots = "matplotlib.pyplot" in self.preload
        return [Parse(n, s if plots else PYPLOT.sub("", s)) for n, s in self.work.code_cells]

    @functools.cached_property
    def early_reads(self) -> list[tuple[Position, str]]:
        """The variables that code after their own sections mentions, each with where that ends."""
        reads = []
        for name, question in self.asked_by.items():
            if question in self.spans:
                end = self.spans[question][1]
                if is_mentioned_after(name, end, self.work.cells):
                    reads.append((end, name))
        return sorted(reads)

    @property
    def is_given_up(self) -> bool:
        return self.seconds > RUNS * self.server.limits.notebook_seconds


@functools.lru_cache(maxsize=1024)
def _calls(check: Check) -> bytes:
    return messages.encode(Call(c.name, c.values, c.call) for c in check.cases)


class NotebookRun:
    def __init__(self, notebook: Notebook, loans: Sequence[Borrow] = (), afresh: bool = False):
        """Statements that earlier runs had to stop are left out, unless it is run `afresh`."""
        self.notebook, self.loans, self.limits = notebook, loans, notebook.server.limits
        self.left_out = set() if afresh else set(notebook.stopped)
        self.worker: Worker | None = None
        self.values: dict[str, Outcome] = {}
        self.in_own_section: dict[str, Outcome] = {}  # variables that later code may change
        self.positions: dict[Step, Position] = {}
        self.troubles: dict[Step, Outcome] = {}  # what failed while the notebook ran
        self.saw_hidden = self.is_stuck = False
        self.definitions: Sequence[Define] = ()  # that the next probe is to be made with
        self.defined: Sequence[Define] = ()

    def observe(self, check: Check, each: float, in_all: float) -> tuple[list[Observation], float]:
        """What the cases did, with so many seconds for each and in all; and the seconds used."""
        if check.is_of_a_variable:
            return [self._answer(case) for case in check.cases], 0
        # Code that has seen a hidden case could spell it out in verdicts that the student reads.
        if self.saw_hidden and not check.hidden:
            self.close()
        if not (worker := self._loaded()):
            return [Observation(check.cases[0], GIVEN_UP)], 0
        self.saw_hidden |= check.hidden
        worker.send(_calls(check))
        start, glance = worker.stopwatch.seconds, GLANCE * self.limits.call_seconds

        def has_time() -> bool:
            if worker.stopwatch.seconds - start > in_all:
                worker.close()  # in the middle of a series
                return False
            return True

        def reply(_: Case, seconds: float) -> Outcome:
            read, outcome = worker.bytes_read, self._reply(worker, seconds)
            self.notebook.bytes_read += worker.bytes_read - read
            return outcome

        seen = []
        for observation in one_after_another(check, reply, each, glance, has_time):
            if self.notebook.bytes_read > KEPT_BYTES:
                observation.forget_value()
            seen.append(observation)
        return seen, worker.stopwatch.seconds - start

    def _answer(self, case: Case) -> Observation:
        final = self.read(case.name)
        return answer_that_counts(case, final, self.in_own_section.get(case.name))

    def probe(self, case: Case, fuel: int) -> Outcome:
        if not (worker := self._loaded()):
            return GIVEN_UP
        new = () if self.definitions is self.defined else self.definitions
        request = Probe(new, case.name, case.values or [], case.call, fuel)
        outcome = worker.ask(request, self.limits.call_seconds)
        self.defined = self.definitions
        return outcome

    def functions_entered(self, case: Case, fuel: int) -> set[str]:
        """Return the names of the student's functions and classes that a call runs."""
        if not (worker := self._loaded()):
            return set()
        request = Probe((), case.name, case.values or [], case.call, fuel, lists_functions=True)
        names = worker.ask(request, self.limits.call_seconds).value
        return set(map(str, names)) if isinstance(names, list) else set()

    def read(self, variable: str) -> Outcome:
        if variable not in self.values:
            self._loaded()
        return self.values.get(variable, GIVEN_UP)

    def close(self) -> None:
        if self.worker:
            self.worker.close()

    def _reply(self, worker: Worker, seconds: float) -> Outcome:
        outcome = worker.reply(seconds)
        if self.notebook.work.is_script and outcome.where:
            return outcome._replace(where=re.sub(r"^cell \d+, ", "", outcome.where))
        return outcome

    def _loaded(self) -> Worker | None:
        while not (self.worker and self.worker.alive):
            if self.notebook.is_given_up or self.is_stuck:
                return None
            before = self._learnt()
            self.worker, self.saw_hidden, self.defined = self._start(), False, ()
            self._load(self.worker)
            # If it died and nothing was learnt, it would die in the same way for ever.
            self.is_stuck = not self.worker.alive and self._learnt() == before
        return self.worker

    def _learnt(self) -> int:
        return len(self.left_out) + len(self.values) + len(self.in_own_section)

    def _start(self) -> Worker:
        notebook = self.notebook
        server = notebook.server.for_libraries() if notebook.preload else notebook.server
        if not self.loans:
            return Worker(server, notebook.files, notebook.preload)
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self.worker = Worker(server, notebook.files, notebook.preload, ours)
            self.worker.lender = Worker(server, notebook.given.files, notebook.preload, theirs)
        lent = Lend(
            notebook.staff_source, [loan.name for loan in self.loans], notebook.given.modules
        )
        self.worker.lender.ask(lent, self.limits.call_seconds)
        for loan in self.loans:
            self.worker.ask(loan, self.limits.call_seconds)
        return self.worker

    def _load(self, worker: Worker) -> None:
        """Ends early if the worker dies. The next try leaves out what killed it."""
        notebook = self.notebook
        if notebook.problem:
            worker.ask(Supply(dict(notebook.problem)), self.limits.call_seconds)
        outlines = self._steps(worker, dict.fromkeys(notebook.cells, 1))
        if notebook.work.is_script and not outlines:
            outlines = self._steps(worker, dict.fromkeys(_script_parts(notebook.cells[0]), 1))
        lines: dict[Step, int] = {
            Run(step.cell, index): line
            for step, outline in outlines.items()
            for index, line in enumerate(outline.value)
        }
        for step, line in lines.items():
            self.positions[step] = (1 if notebook.work.is_script else step.cell, line)
        for end, name in notebook.early_reads:
            before = {step: line for step, line in lines.items() if self.positions[step] < end}
            self._steps(worker, before)
            self._read_into(self.in_own_section, worker, [name])
            lines = {step: line for step, line in lines.items() if step not in before}
        self._steps(worker, lines)
        if worker.alive:
            worker.ask(Unshadow(notebook.functions), self.limits.call_seconds)
        self._read_into(self.values, worker, notebook.variables)

    def _read_into(self, values: dict[str, Outcome], worker: Worker, wanted: Sequence[str]) -> None:
        """Read those of the variables that have not been read before."""
        while worker.alive and (names := [n for n in dict.fromkeys(wanted) if n not in values]):
            worker.send(Call(name, None) for name in names)
            for name in names:
                read, value = worker.bytes_read, self._reply(worker, self.limits.call_seconds)
                is_large = worker.bytes_read - read >= VARIABLE_BYTES
                values[name] = TOO_LARGE if is_large else value
                if value.stopped:
                    break

    def _steps(self, worker: Worker, lines: dict[Step, int]) -> dict[Step, Outcome]:
        """Take these steps, which begin at these lines, and give those that went well."""
        steps: list[Request] = [step for step in lines if step not in self.left_out]
        done, resend = {}, True
        for index, step in enumerate(steps):
            assert isinstance(step, Step)
            if self.notebook.is_given_up:
                worker.close()
            if not worker.alive:
                break
            if resend:
                worker.send(steps[index:])
            before = worker.stopwatch.seconds
            limits = self.limits.statement_seconds, self.limits.notebook_seconds
            outcome = self._reply(worker, seconds_for_a_statement(*limits, before))
            self.notebook.seconds += worker.stopwatch.seconds - before
            if resend := outcome.stopped:
                self.left_out.add(step)
                self.notebook.stopped.add(step)
            if outcome.returned:
                done[step] = outcome
            else:
                self.troubles[step] = self._placed(outcome, step.cell, lines[step])
        return done

    def _placed(self, outcome: Outcome, cell: int, line: int) -> Outcome:
        here = f"line {line}" if self.notebook.work.is_script else f"cell {cell}, line {line}"
        if outcome.stopped and outcome.where and not outcome.where.startswith(f"{here}:"):
            return outcome._replace(where=here)  # where it happened to be says nothing
        return outcome._replace(where=outcome.where or here)


def _script_parts(script: Parse) -> list[Parse]:
    """A script has no cells to contain a syntax error, so it is cut at its definitions."""
    source = script.source
    cuts = [0, *(match.start() for match in SCRIPT_PART.finditer(source))][:200]
    spans = zip(cuts, [*cuts[1:], len(source)], strict=True)
    parts = ["\n" * source.count("\n", 0, start) + source[start:end] for start, end in spans]
    return [Parse(number, part) for number, part in enumerate(parts, start=2)]
