"""A notebook loaded into a worker, which is started again whenever it has to be killed."""

import contextlib
import functools
import itertools
import re
import socket
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gpikit_assignments.coursekit.cases import Asserted, Case, Check
from gpikit_assignments.coursekit.diagnose import Observation
from gpikit_assignments.coursekit.outcome import GLANCE, Ending, Foreign, Outcome
from gpikit_assignments.coursekit.places import END, Position
from gpikit_assignments.coursekit.rules import (
    answer_that_counts,
    one_after_another,
    seconds_for_a_statement,
)

from ..common.unique import unique
from ..sandbox import messages
from ..sandbox.limits import stopped
from ..sandbox.messages import (
    Borrow,
    Call,
    Define,
    Examine,
    Lend,
    Parse,
    Probe,
    Rehearse,
    Run,
    Sit,
    Supply,
    Take,
    Unshadow,
)
from ..sandbox.worker import Worker
from .examination import examined
from .libraries import heavy_libraries
from .notebook import Notebook, Task

SCRIPT_PART = re.compile(r"^(?:@.*\n){0,9}(?:def|class|import|from|if) ", re.MULTILINE)
# Replies are kept whole up to this total, which is several times what right answers come to.
KEPT_BYTES = 3_000_000
SMALL_VARIABLE = 200_000  # bytes
LARGE_VARIABLES = 16_000_000  # bytes, for all larger ones together
MOST_SCRIPT_PARTS = 200
# For passing calls to and from a test or a stand-in, one call or statement may have so many times
# its own limit on top, and a question's calls together so many times `call_seconds`. An endless
# loop can use that up.
SPARE_FOR_ONE = 9
SPARE_FOR_A_QUESTION = 20
TOO_LARGE = Outcome(Ending.RETURNED, Foreign("a value that is far too large"))
GIVEN_UP = stopped("was not run, as the notebook had taken too long")._replace(
    obstacle="more time than the grader has for running one notebook again and again"
)


class Section(NamedTuple):
    """An experiment's names, which get the staff's values where the experiment is tested."""

    question: str
    names: Sequence[str]


@functools.lru_cache(maxsize=1024)
def _calls(check: Check) -> bytes:
    return messages.encode(Call(case.name, case.values, case.call) for case in check.cases)


@dataclass
class _Progress:
    """How far a worker has come in the notebook."""

    to_run: dict[Task, int] | None = None  # the statements that are left, once they are known
    reached: Position = (0, 0)


class NotebookRun:
    """One notebook with one set of stand-ins. It is loaded when something is first asked."""

    def __init__(
        self, notebook: Notebook, loans: Sequence[Borrow | Section] = (), afresh: bool = False
    ) -> None:
        """Statements that earlier runs had to stop are left out, unless it is run `afresh`."""
        self.notebook = notebook
        self.loans = [loan for loan in loans if isinstance(loan, Borrow)]
        self.sections = [loan for loan in loans if isinstance(loan, Section)]
        # Stand-ins for faulty helpers are the grader's choice, so calling them costs no time.
        self.calls_stand_ins_freely = False
        self.progress = _Progress()  # of the present worker
        self.furthest: Position = (0, 0)  # that any worker has come
        self.limits = notebook.server.limits
        self.left_out = set() if afresh else set(notebook.stopped)
        self.worker: Worker | None = None
        self.values: dict[str, Outcome] = {}
        self.large_variables = 0  # bytes
        self.in_own_section: dict[str, Outcome] = {}  # variables that later code may change
        self.positions: dict[Task, Position] = {}
        self.troubles: dict[Task, Outcome] = {}  # what failed while the notebook ran
        self.saw_hidden = False  # the present worker has been given a hidden case
        self.tested: set[Check] = set()  # in the present worker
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
        worker = self._loaded(self._place_of(check.cases[0]))
        if worker is None:
            return [Observation(check.cases[0], GIVEN_UP)], 0
        self.saw_hidden |= check.hidden
        start = worker.charged
        if check.test:
            outcome = self._run_test(worker, check, min(each, in_all))
            return [Observation(check.cases[0], outcome)], worker.charged - start
        worker.send(_calls(check))
        glance = GLANCE * self.limits.call_seconds

        def has_time() -> bool:
            if worker.charged - start > in_all:
                worker.close()  # in the middle of a series
                return False
            return True

        def reply(_: Case, seconds: float) -> Outcome:
            with self._timing(worker, check, seconds) as spare:
                outcome, size = self._sized_reply(worker, seconds, spare)
            self.notebook.bytes_read += size
            return outcome

        seen = []
        for observation in one_after_another(check, reply, each, glance, has_time):
            if self.notebook.bytes_read > KEPT_BYTES:
                observation.forget_value()
            seen.append(observation)
        return seen, worker.charged - start

    def go_through(self, tests: Sequence[Check], seconds: float) -> None:
        """Run those of the tests that the present worker has not, for the state that they leave."""
        for check in tests:
            worker = self._loaded(self._place_of(check.cases[0]))
            if worker and check not in self.tested:
                self._run_test(worker, check, seconds)

    def _run_test(self, worker: Worker, check: Check, seconds: float) -> Outcome:
        self.tested.add(check)
        with self._timing(worker, check, seconds) as spare:
            return self._examined(worker, check.cases[0], seconds, spare)

    @contextlib.contextmanager
    def _timing(self, worker: Worker, check: Check, seconds: float) -> Iterator[float]:
        """Yield the spare seconds of one call or test, and then note what it has used."""
        waived_so_far = self.notebook.waived.get(check.question, 0)
        spare = 0.0
        if check.test or self.calls_stand_ins_freely:
            left = SPARE_FOR_A_QUESTION * self.limits.call_seconds - waived_so_far
            spare = min(left, SPARE_FOR_ONE * seconds)
        start = worker.stopwatch.seconds
        waived_before = worker.waived
        yield spare
        self._note_time(check, worker.stopwatch.seconds - start)
        self.notebook.waived[check.question] = waived_so_far + worker.waived - waived_before

    def _examined(
        self, worker: Worker, case: Case, seconds: float, spare: float = 0, **probing: Any
    ) -> Outcome:
        function = "" if case.expected.is_placed else case.name
        sitting = Sit(function, self.notebook.given.modules, **probing)
        return examined(worker, case, sitting, lambda: self._reply(worker, seconds, spare))

    def _place_of(self, case: Case) -> Position:
        """Return how far the notebook must have run when this case is tried."""
        if isinstance(case.expected, Asserted) and case.expected.is_placed:
            return self.notebook.places.get(case.name, END)
        return END

    def _note_time(self, what: Check | Position, seconds: float) -> None:
        self.notebook.slowest[what] = max(seconds, self.notebook.slowest.get(what, 0))

    def run_as_far_as(self, checks: Sequence[Check]) -> None:
        """Have all that these checks rest on run at least once, so that `troubles` has it."""
        last = max((self._place_of(check.cases[0]) for check in checks), default=self.furthest)
        if self.furthest < last:
            self._loaded(last)

    def _answer(self, case: Case) -> Observation:
        final = self.read(case.name)
        return answer_that_counts(case, final, self.in_own_section.get(case.name))

    def probe(self, case: Case, fuel: int) -> Outcome:
        """Return what a case does with the present `definitions`, within so many steps."""
        worker = self._loaded(self._place_of(case))
        if worker is None:
            return GIVEN_UP
        new = () if self.definitions is self.defined else self.definitions
        outcome = self._probed(worker, case, definitions=new, fuel=fuel)
        self.defined = self.definitions
        return outcome

    def functions_entered(self, case: Case, fuel: int) -> set[str]:
        """Return the names of the student's functions and classes that a call runs."""
        worker = self._loaded(self._place_of(case))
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

    def _sized_reply(self, worker: Worker, seconds: float, spare: float = 0) -> tuple[Outcome, int]:
        """Return the next reply, and its size in bytes."""
        before = worker.bytes_read
        outcome = self._reply(worker, seconds, spare)
        return outcome, worker.bytes_read - before

    def _reply(self, worker: Worker, seconds: float, spare: float = 0) -> Outcome:
        outcome = worker.reply(seconds, spare)
        if self.notebook.work.is_script and outcome.where:
            return outcome._replace(where=re.sub(r"^cell \d+, ", "", outcome.where))
        return outcome

    def _loaded(self, until: Position = END) -> Worker | None:
        """Return a live worker that has run the notebook up to a place, if one can be had."""
        if self.progress.reached > until:
            self.close()
        while not (self.worker and self.worker.alive and self.progress.reached == until):
            if self.notebook.is_given_up or self.is_stuck:
                return None
            before = self._learnt()
            is_new = not (self.worker and self.worker.alive)
            if is_new:
                self.worker = self._start()
                self.progress = _Progress()
                self.saw_hidden = False
                self.tested = set()
                self.defined = ()
            assert self.worker
            self._load(self.worker, until)
            # If it died and nothing was learnt, it would die in the same way for ever.
            self.is_stuck = is_new and not self.worker.alive and self._learnt() == before
        return self.worker

    def _learnt(self) -> int:
        """Return a count that grows whenever the next load would go differently."""
        return len(self.left_out) + len(self.values) + len(self.in_own_section)

    def _start(self) -> Worker:
        """Start a worker, with one that runs any stand-ins for it and one that runs any tests."""
        notebook = self.notebook
        given = notebook.given
        borrows = bool(self.loans or self.sections)
        with contextlib.ExitStack() as sockets:
            lines = []
            for _ in range(borrows + bool(notebook.tests)):
                lines.append([sockets.enter_context(end) for end in socket.socketpair()])
            peers = [ours for ours, _ in lines]
            worker = self.worker = self._worker(notebook.files, notebook.preload, peers)
            if borrows:
                worker.lender = self._worker(given.files, notebook.preload, lines[0][1:])
            if notebook.tests:
                preload = heavy_libraries("\n".join(notebook.tests), given.files)
                files = {**given.files, **notebook.hidden_files}
                worker.examiner = self._worker(
                    files, [*preload, *notebook.libraries], lines[-1][1:]
                )
        if worker.examiner:
            worker.examiner.get_ready(map(Examine, notebook.tests))
        if worker.lender:
            worker.lender.get_ready(self._rehearsal(), self.limits.notebook_seconds)
            names = [loan.name for loan in self.loans]
            lent = Lend(notebook.staff_source, names, given.modules)
            worker.lender.ask(lent, self.limits.call_seconds)
        for loan in self.loans:
            worker.ask(loan, self.limits.call_seconds)
        return worker

    def _rehearsal(self) -> list[Supply | Rehearse]:
        """Return what has the lender run the staff's solution as far as any section is lent."""
        solution = self.notebook.solution
        if not self.sections or not solution:
            return []
        modules = self.notebook.given.modules
        steps: list[Supply | Rehearse] = [Supply(dict(solution.problem))]
        done = 0  # cells
        for section in sorted(self.sections, key=lambda each: solution.places[each.question]):
            place, _ = solution.places[section.question]
            due = [source for number, source in solution.cells if done <= number < place]
            steps += [Rehearse(source, (), modules) for source in due]
            steps.append(Rehearse("", section.names, modules))
            done = place
        return steps

    def _worker(
        self, files: Mapping[str, bytes], preload: Sequence[str], peers: Sequence[socket.socket]
    ) -> Worker:
        server = self.notebook.server
        return Worker(server.for_libraries() if preload else server, files, preload, peers)

    def _load(self, worker: Worker, until: Position) -> None:
        """Run the notebook on up to a place. At its end, read its variables.

        This ends early if the worker dies. The next try leaves out what killed it.
        """
        notebook = self.notebook
        if self.progress.to_run is None:
            if notebook.problem:
                worker.ask(Supply(dict(notebook.problem)), self.limits.call_seconds)
            self.progress.to_run = self._statements(worker)
            for task, line in self.progress.to_run.items():
                cell = 1 if notebook.work.is_script else task.cell
                self.positions[task] = (cell, line)

        stops: list[tuple[Position, str | Section]] = list(notebook.early_reads)
        stops += [(notebook.places.get(each.question, END), each) for each in self.sections]
        for place, what in sorted(stops, key=lambda stop: stop[0]):
            if not self.progress.reached < place <= until:
                continue
            self._run_up_to(worker, place)
            if isinstance(what, str):
                self._read_into(self.in_own_section, worker, [what])
            elif worker.alive:
                taking = Take(what.names, notebook.given.modules)
                if worker.ask(taking, self.limits.notebook_seconds).stopped:
                    worker.close()
        self._run_up_to(worker, until)
        self.progress.reached = until
        if until == END:
            if worker.alive:
                worker.ask(Unshadow(notebook.functions), self.limits.call_seconds)
            self._read_into(self.values, worker, notebook.variables)
        if worker.alive:
            self.furthest = max(self.furthest, until)

    def _run_up_to(self, worker: Worker, place: Position) -> None:
        to_run = self.progress.to_run or {}
        due = {task: line for task, line in to_run.items() if self.positions[task] < place}
        self.progress.to_run = {task: line for task, line in to_run.items() if task not in due}
        self._carry_out(worker, due)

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
            outcome = self._reply_to_a_step(worker, task)
            must_send = outcome.stopped
            if outcome.stopped:
                self.left_out.add(task)
                self.notebook.stopped.add(task)
            if outcome.returned:
                done[task] = outcome
            else:
                self.troubles[task] = self._placed(outcome, task.cell, lines[task])
        return done

    def _reply_to_a_step(self, worker: Worker, task: Task) -> Outcome:
        """Wait for a step as long as it may take, and add its time to the notebook's."""
        start = worker.stopwatch.seconds
        limits = self.limits
        used = worker.charged
        seconds = seconds_for_a_statement(limits.statement_seconds, limits.notebook_seconds, used)
        spare = SPARE_FOR_ONE * seconds if self.calls_stand_ins_freely else 0
        outcome = self._reply(worker, seconds, spare)
        self.notebook.seconds += worker.stopwatch.seconds - start
        if task in self.positions:
            self._note_time(self.positions[task], worker.stopwatch.seconds - start)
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
