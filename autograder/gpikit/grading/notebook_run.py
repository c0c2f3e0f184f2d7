"""A notebook loaded into a worker, which is started again whenever it has to be killed."""

import contextlib
import functools
import itertools
import re
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gpikit_assignments.coursekit.cases import Asserted, Case, Check
from gpikit_assignments.coursekit.diagnose import Observation
from gpikit_assignments.coursekit.outcome import GLANCE, Ending, Foreign, Outcome
from gpikit_assignments.coursekit.places import Position, is_mentioned_after
from gpikit_assignments.coursekit.rules import (
    answer_that_counts,
    one_after_another,
    seconds_for_a_statement,
)

from ..common.unique import unique
from ..course.files.given import Given
from ..sandbox import messages
from ..sandbox.fork_server import ForkServer
from ..sandbox.limits import stopped
from ..sandbox.messages import (
    Borrow,
    Call,
    Define,
    Examine,
    Lend,
    Parse,
    Probe,
    Run,
    Sit,
    Supply,
    Unshadow,
)
from ..sandbox.worker import Worker
from ..submissions.notebook import Work
from .examination import examined
from .libraries import heavy_libraries, without_pyplot

SCRIPT_PART = re.compile(r"^(?:@.*\n){0,9}(?:def|class|import|from|if) ", re.MULTILINE)
RUNS = 5  # all runs of one notebook together may take this many times `notebook_seconds`
# Replies are kept whole up to this total, which is several times what right answers come to.
KEPT_BYTES = 3_000_000
SMALL_VARIABLE = 200_000  # bytes
LARGE_VARIABLES = 16_000_000  # bytes, for all larger ones together
MOST_SCRIPT_PARTS = 200
TOO_LARGE = Outcome(Ending.RETURNED, Foreign("a value that is far too large"))
GIVEN_UP = stopped("was not run, as the notebook had taken too long")._replace(
    obstacle="more time than the grader has for running one notebook again and again"
)
Task = Parse | Run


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
    tests: Sequence[str] = ()  # the source of each that may be run on it
    stopped: set[Task] = field(default_factory=set)
    seconds: float = 0
    bytes_read: int = 0

    @functools.cached_property
    def files(self) -> dict[str, bytes]:
        """Return what lies beside it. Of a file that was handed out, the staff's copy counts."""
        # The given files come first in the order, and are put in again to have the last word.
        return self.given.files | {**self.work.files, **self.given.files}

    @functools.cached_property
    def preload(self) -> list[str]:
        """Return the heavy libraries that its code may use."""
        return heavy_libraries(self.work.all_code, self.files)

    @functools.cached_property
    def cells(self) -> list[Parse]:
        """Return the request to parse each code cell, without pyplot if nothing uses it."""
        plots = "matplotlib.pyplot" in self.preload
        requests = []
        for number, source in self.work.code_cells:
            if not plots:
                source = without_pyplot(source)
            requests.append(Parse(number, source))
        return requests

    @functools.cached_property
    def early_reads(self) -> list[tuple[Position, str]]:
        """Return the variables that are mentioned after their sections, with where those end."""
        reads = []
        for name, question in self.asked_by.items():
            if question in self.spans:
                _, end = self.spans[question]
                if is_mentioned_after(name, end, self.work.cells):
                    reads.append((end, name))
        return sorted(reads)

    @property
    def is_given_up(self) -> bool:
        """Return whether its runs have together taken too long to begin another."""
        return self.seconds > RUNS * self.server.limits.notebook_seconds


@functools.lru_cache(maxsize=1024)
def _calls(check: Check) -> bytes:
    return messages.encode(Call(case.name, case.values, case.call) for case in check.cases)


class NotebookRun:
    """One notebook with one set of stand-ins. It is loaded when something is first asked."""

    def __init__(self, notebook: Notebook, loans: Sequence[Borrow] = (), afresh: bool = False):
        """Statements that earlier runs had to stop are left out, unless it is run `afresh`."""
        self.notebook = notebook
        self.loans = loans
        self.limits = notebook.server.limits
        self.left_out = set() if afresh else set(notebook.stopped)
        self.worker: Worker | None = None
        self.values: dict[str, Outcome] = {}
        self.large_variables = 0  # bytes
        self.in_own_section: dict[str, Outcome] = {}  # variables that later code may change
        self.positions: dict[Task, Position] = {}
        self.troubles: dict[Task, Outcome] = {}  # what failed while the notebook ran
        self.saw_hidden = False  # the present worker has been given a hidden case
        self.is_stuck = False  # no worker lives through loading the notebook
        self.definitions: Sequence[Define] = ()  # that the next probe is to be made with
        self.defined: Sequence[Define] = ()  # that the present worker has made

    def observe(self, check: Check, each: float, in_all: float) -> tuple[list[Observation], float]:
        """Return what the cases did, with so many seconds each and in all, and the seconds used."""
        if check.is_of_a_variable:
            return [self._answer(case) for case in check.cases], 0
        # Code that has seen a hidden case could spell it out in verdicts that the student reads.
        if self.saw_hidden and not check.hidden:
            self.close()
        worker = self._loaded()
        if worker is None:
            return [Observation(check.cases[0], GIVEN_UP)], 0
        self.saw_hidden |= check.hidden
        start = worker.stopwatch.seconds
        if check.test:
            (case,) = check.cases
            outcome = self._examined(worker, case, min(each, in_all))
            return [Observation(case, outcome)], worker.stopwatch.seconds - start
        worker.send(_calls(check))
        glance = GLANCE * self.limits.call_seconds

        def has_time() -> bool:
            if worker.stopwatch.seconds - start > in_all:
                worker.close()  # in the middle of a series
                return False
            return True

        def reply(_: Case, seconds: float) -> Outcome:
            outcome, size = self._sized_reply(worker, seconds)
            self.notebook.bytes_read += size
            return outcome

        seen = []
        for observation in one_after_another(check, reply, each, glance, has_time):
            if self.notebook.bytes_read > KEPT_BYTES:
                observation.forget_value()
            seen.append(observation)
        return seen, worker.stopwatch.seconds - start

    def _examined(self, worker: Worker, case: Case, seconds: float, **probing: Any) -> Outcome:
        sitting = Sit(case.name, self.notebook.given.modules, **probing)
        return examined(worker, case, sitting, lambda: self._reply(worker, seconds))

    def _answer(self, case: Case) -> Observation:
        final = self.read(case.name)
        return answer_that_counts(case, final, self.in_own_section.get(case.name))

    def probe(self, case: Case, fuel: int) -> Outcome:
        """Return what a case does with the present `definitions`, within so many steps."""
        worker = self._loaded()
        if worker is None:
            return GIVEN_UP
        new = () if self.definitions is self.defined else self.definitions
        outcome = self._probed(worker, case, definitions=new, fuel=fuel)
        self.defined = self.definitions
        return outcome

    def functions_entered(self, case: Case, fuel: int) -> set[str]:
        """Return the names of the student's functions and classes that a call runs."""
        worker = self._loaded()
        if worker is None:
            return set()
        names = self._probed(worker, case, definitions=(), fuel=fuel, lists_functions=True).value
        if not isinstance(names, list):
            return set()
        return set(map(str, names))

    def _probed(self, worker: Worker, case: Case, **probing: Any) -> Outcome:
        seconds = self.limits.call_seconds
        if isinstance(case.expected, Asserted):
            return self._examined(worker, case, seconds, **probing)
        request = Probe(name=case.name, arguments=case.values or [], call=case.call, **probing)
        return worker.ask(request, seconds)

    def read(self, variable: str) -> Outcome:
        """Return one of the notebook's `variables`, as it was when the notebook ended."""
        if variable not in self.values:
            self._loaded()
        return self.values.get(variable, GIVEN_UP)

    def close(self) -> None:
        """End the present worker. The next request starts another."""
        if self.worker:
            self.worker.close()

    def _sized_reply(self, worker: Worker, seconds: float) -> tuple[Outcome, int]:
        """Return the next reply, and its size in bytes."""
        before = worker.bytes_read
        outcome = self._reply(worker, seconds)
        return outcome, worker.bytes_read - before

    def _reply(self, worker: Worker, seconds: float) -> Outcome:
        outcome = worker.reply(seconds)
        if self.notebook.work.is_script and outcome.where:
            return outcome._replace(where=re.sub(r"^cell \d+, ", "", outcome.where))
        return outcome

    def _loaded(self) -> Worker | None:
        """Return a live worker that has run the notebook, if one can be had."""
        while not (self.worker and self.worker.alive):
            if self.notebook.is_given_up or self.is_stuck:
                return None
            before = self._learnt()
            self.worker = self._start()
            self.saw_hidden = False
            self.defined = ()
            self._load(self.worker)
            # If it died and nothing was learnt, it would die in the same way for ever.
            self.is_stuck = not self.worker.alive and self._learnt() == before
        return self.worker

    def _learnt(self) -> int:
        """Return a count that grows whenever the next load would go differently."""
        return len(self.left_out) + len(self.values) + len(self.in_own_section)

    def _start(self) -> Worker:
        """Start a worker, with one that runs any stand-ins for it and one that runs any tests."""
        notebook = self.notebook
        with contextlib.ExitStack() as sockets:
            lines = []
            for _ in range(bool(self.loans) + bool(notebook.tests)):
                lines.append([sockets.enter_context(end) for end in socket.socketpair()])
            peers = [ours for ours, _ in lines]
            worker = self.worker = self._worker(notebook.files, notebook.preload, peers)
            if self.loans:
                worker.lender = self._worker(notebook.given.files, notebook.preload, lines[0][1:])
            if notebook.tests:
                preload = heavy_libraries("\n".join(notebook.tests), notebook.given.files)
                worker.examiner = self._worker(notebook.given.files, preload, lines[-1][1:])
        if worker.examiner:
            worker.examiner.get_ready(map(Examine, notebook.tests))
        if worker.lender:
            names = [loan.name for loan in self.loans]
            lent = Lend(notebook.staff_source, names, notebook.given.modules)
            worker.lender.ask(lent, self.limits.call_seconds)
        for loan in self.loans:
            worker.ask(loan, self.limits.call_seconds)
        return worker

    def _worker(
        self, files: Mapping[str, bytes], preload: Sequence[str], peers: Sequence[socket.socket]
    ) -> Worker:
        server = self.notebook.server
        return Worker(server.for_libraries() if preload else server, files, preload, peers)

    def _load(self, worker: Worker) -> None:
        """Run the notebook and read its variables.

        This ends early if the worker dies. The next try leaves out what killed it.
        """
        notebook = self.notebook
        if notebook.problem:
            worker.ask(Supply(dict(notebook.problem)), self.limits.call_seconds)
        to_run = self._statements(worker)
        for task, line in to_run.items():
            cell = 1 if notebook.work.is_script else task.cell
            self.positions[task] = (cell, line)
        for end, name in notebook.early_reads:
            due = {task: line for task, line in to_run.items() if self.positions[task] < end}
            to_run = {task: line for task, line in to_run.items() if task not in due}
            self._carry_out(worker, due)
            self._read_into(self.in_own_section, worker, [name])
        self._carry_out(worker, to_run)
        if worker.alive:
            worker.ask(Unshadow(notebook.functions), self.limits.call_seconds)
        self._read_into(self.values, worker, notebook.variables)

    def _statements(self, worker: Worker) -> dict[Task, int]:
        """Have the cells parsed. Return the step that runs each statement, with its first line."""
        cells = self.notebook.cells
        outlines = self._carry_out(worker, dict.fromkeys(cells, 1))
        if self.notebook.work.is_script and not outlines:
            outlines = self._carry_out(worker, dict.fromkeys(_script_parts(cells[0]), 1))
        statements: dict[Task, int] = {}
        for parse, outline in outlines.items():
            for index, line in enumerate(outline.value):
                statements[Run(parse.cell, index)] = line
        return statements

    def _read_into(self, values: dict[str, Outcome], worker: Worker, wanted: Sequence[str]) -> None:
        """Read those of the variables that have not been read before."""
        while worker.alive:
            unread = [name for name in unique(wanted) if name not in values]
            if not unread:
                return
            worker.send(Call(name, None) for name in unread)
            for name in unread:
                value, size = self._sized_reply(worker, self.limits.call_seconds)
                values[name] = value if self._has_room_for(size) else TOO_LARGE
                if value.stopped:
                    break  # the rest must be asked for again

    def _has_room_for(self, size: int) -> bool:
        """Return whether a variable of so many bytes is kept. Large ones share one allowance."""
        if size < SMALL_VARIABLE:
            return True
        self.large_variables += size
        return self.large_variables <= LARGE_VARIABLES

    def _carry_out(self, worker: Worker, lines: dict[Task, int]) -> dict[Task, Outcome]:
        """Carry out these tasks, which begin at these lines, and return those that went well."""
        tasks = [task for task in lines if task not in self.left_out]
        done = {}
        must_send = True  # at first, and again after a stop
        for index, task in enumerate(tasks):
            if self.notebook.is_given_up:
                worker.close()
            if not worker.alive:
                break
            if must_send:
                worker.send(tasks[index:])
            outcome = self._reply_to_a_step(worker)
            must_send = outcome.stopped
            if outcome.stopped:
                self.left_out.add(task)
                self.notebook.stopped.add(task)
            if outcome.returned:
                done[task] = outcome
            else:
                self.troubles[task] = self._placed(outcome, task.cell, lines[task])
        return done

    def _reply_to_a_step(self, worker: Worker) -> Outcome:
        """Wait for a step as long as it may take, and add its time to the notebook's."""
        used = worker.stopwatch.seconds
        limits = self.limits
        seconds = seconds_for_a_statement(limits.statement_seconds, limits.notebook_seconds, used)
        outcome = self._reply(worker, seconds)
        self.notebook.seconds += worker.stopwatch.seconds - used
        return outcome

    def _placed(self, outcome: Outcome, cell: int, line: int) -> Outcome:
        """Return a statement's outcome, with the place that the student should be told."""
        here = f"line {line}" if self.notebook.work.is_script else f"cell {cell}, line {line}"
        # Where a statement happened to be when it was stopped says nothing.
        was_stopped_elsewhere = outcome.stopped and not outcome.where.startswith(f"{here}:")
        if was_stopped_elsewhere or not outcome.where:
            return outcome._replace(where=here)
        return outcome


def _script_parts(script: Parse) -> list[Parse]:
    """Cut a script at its definitions, since it has no cells to contain a syntax error."""
    source = script.source
    cuts = [match.start() for match in SCRIPT_PART.finditer(source)]
    starts = [0, *cuts][:MOST_SCRIPT_PARTS]
    parts = []
    # The whole script was number 1.
    for number, (start, end) in enumerate(itertools.pairwise([*starts, len(source)]), start=2):
        padding = "\n" * source.count("\n", 0, start)  # so that its lines keep their numbers
        parts.append(Parse(number, padding + source[start:end]))
    return parts
