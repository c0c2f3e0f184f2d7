"""A submission loaded into a worker, which is started again whenever it has to be killed."""

import functools
import re
import socket
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.diagnose import Observation
from gpikit_assignments.coursekit.outcome import TIMED_OUT, Foreign, Outcome

from ..submissions.notebook import Work
from ..worker import wire
from .nursery import Nursery
from .worker import Clock, Worker

# A library that the fork server imports in advance, and the text that calls for it.
HEAVY = {
    "matplotlib.pyplot": re.compile(r"matplotlib|pylab|seaborn|\bplt\b|\.plot\b|\.hist\b"),
    "pandas": re.compile(r"pandas|seaborn"),
    "scipy.linalg": re.compile(r"scipy"),
    "ipywidgets": re.compile(r"ipywidgets"),
    "IPython.core.inputtransformer2": re.compile(r"IPython|^[ \t]*[%!?]", re.MULTILINE),
}
# The handout's own import, which is worth half a second only if something goes on to use it.
PYPLOT = re.compile(r"^import matplotlib\.pyplot as plt$", re.MULTILINE)
SCRIPT_PART = re.compile(r"^(?:@.*\n){0,9}(?:def|class|import|from|if) ", re.MULTILINE)
MANY = 9  # time-outs, after which a call gets the least time
# Replies are kept whole up to this total, which is several times what right answers come to.
KEPT_BYTES, VARIABLE_BYTES = 3_000_000, 50_000
TOO_LARGE = Outcome("returned", Foreign("a value that is far too large"))
OUT_OF_TIME = Outcome("stopped", message="had used up the whole submission's time before this")


class Loan(NamedTuple):
    """How a stand-in is to behave. See worker.stand_in."""

    parameters: list[str]
    container: str
    usual: Any


@dataclass
class Shared:
    """What all sessions of one submission have in common."""

    nursery: Nursery
    work: Work
    variables: Sequence[str]  # read as soon as the notebook has run
    clock: Clock
    functions: Sequence[str] = ()  # that are graded
    staff_source: str = ""
    stops: Counter[tuple[int, int]] = field(default_factory=Counter)  # by cell and statement
    bytes_read: int = 0

    @functools.cached_property
    def preload(self) -> list[str]:
        modules = (
            data.decode("latin-1") for name, data in self.work.files.items() if name.endswith(".py")
        )
        code = "\n".join([PYPLOT.sub("", self.work.all_code), *modules])
        return [name for name, sign in HEAVY.items() if sign.search(code)]

    @functools.cached_property
    def may_litter(self) -> bool:
        """Whether an audit of each step is worth its time. Ticks find what this overlooks."""
        return bool(
            self.work.files
            or re.search(r"open|\.save(?!d_)|to_\w+\(|[Tt]hread|mkdir", self.work.all_code)
        )

    def allowance(self, limit: float, stops: int) -> float:
        """Less after each stop and as time runs out, so that later questions still get a turn."""
        share = self.clock.left / self.nursery.limits.submission_seconds
        return min(self.clock.left, max(limit * min(1, 1.25 * share) / 3**stops, limit / 10))


@functools.lru_cache(maxsize=1024)
def _requests(check: Check) -> bytes:
    return wire.encode([["call", c.name, list((c.arguments or {}).values())] for c in check.cases])


class Session:
    def __init__(self, shared: Shared, loans: Mapping[str, Loan], retries: bool = False) -> None:
        """With `retries`, statements that were stopped in other sessions are tried again."""
        self.most_stops = 3 if retries else 1
        self.shared, self.loans, self.limits = shared, loans, shared.nursery.limits
        self.worker: Worker | None = None
        self.values: dict[str, Outcome] = {}
        self.troubles: dict[tuple[int, int], Outcome] = {}  # what failed while the notebook ran
        self.stopped: set[tuple[int, int]] = set()
        self.time_outs = 0
        self.saw_hidden = False

    def observe(self, check: Check, time_outs: int) -> list[Observation]:
        if check.cases[0].arguments is None:
            return [Observation(case, self.read(case.name)) for case in check.cases]
        # Code that has seen a hidden case could spell it out in verdicts that the student reads.
        if self.saw_hidden and not check.hidden:
            self.close()
        if not (worker := self._loaded()):
            return [Observation(check.cases[0], OUT_OF_TIME)]
        self.saw_hidden |= check.hidden
        worker.send(_requests(check))
        seen: list[Observation] = []
        lost = False
        for case in check.cases:
            read, is_last = worker.bytes_read, len(seen) + 1 == len(check.cases)
            # Once the check is lost, its other cases serve only the diagnosis, and get little time.
            seconds = self.shared.allowance(self.limits.call_seconds, MANY if lost else time_outs)
            outcome = self._noted(
                worker, worker.reply(seconds, audit=is_last and self.shared.may_litter)
            )
            if not (lost and outcome.message == TIMED_OUT):
                seen.append(Observation(case, outcome))
                lost = lost or seen[-1].fault is not None
                self.shared.bytes_read += worker.bytes_read - read
                if self.shared.bytes_read > KEPT_BYTES:
                    seen[-1].forget_value()
            if outcome.ends_series or not worker.alive:
                break
            if self.shared.clock.left <= 0:
                self.close()  # in the middle of a series
                break
        return seen

    def read(self, variable: str) -> Outcome:
        if variable not in self.values:
            self._loaded()
        return self.values.get(variable, OUT_OF_TIME)

    def close(self) -> None:
        if self.worker:
            self.worker.close()

    def _noted(self, worker: Worker, outcome: Outcome) -> Outcome:
        if outcome.error == "MemoryError":
            worker.close()  # whatever filled the memory may still hold it
        if self.shared.work.is_script and outcome.where:
            return outcome._replace(where=re.sub(r"^cell \d+, ", "", outcome.where))
        return outcome

    def _loaded(self) -> Worker | None:
        while self.shared.clock.left > 0:
            if self.worker and self.worker.alive:
                return self.worker
            self.worker = self._start()
            self.saw_hidden = False
            self._load(self.worker)
        return None

    def _start(self) -> Worker:
        shared, work, preload = self.shared, self.shared.work, self.shared.preload
        if not self.loans:
            return Worker(shared.nursery, shared.clock, work.files, preload)
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self.worker = worker = Worker(shared.nursery, shared.clock, work.files, preload, ours)
            worker.helper = Worker(shared.nursery, shared.clock, peer=theirs)
        seconds = self.limits.call_seconds
        worker.helper.ask(["lend", shared.staff_source, list(self.loans)], seconds)
        for name, loan in self.loans.items():
            worker.ask(["borrow", name, *loan], seconds)
        return worker

    def _load(self, worker: Worker) -> None:
        """Ends early if the worker dies. The next try leaves out what killed it."""
        cells = self.shared.work.code_cells
        if "matplotlib.pyplot" not in self.shared.preload:
            cells = [(number, PYPLOT.sub("", source)) for number, source in cells]
        for number, source in cells:
            outline = self._step(worker, (number, -1), ["parse", number, source], 1, quick=True)
            if outline is None and self.shared.work.is_script and number == 1:
                cells += _script_parts(source)
            for index, line, quick in _statements(outline):
                self._step(worker, (number, index), ["run", number, index], line, quick)
        if worker.alive:
            worker.ask(["unshadow", self.shared.functions], self.limits.call_seconds)
        for name in self.shared.variables:
            if name not in self.values and worker.alive:
                seconds = self.shared.allowance(self.limits.call_seconds, self.time_outs)
                read = worker.bytes_read
                value = self._noted(worker, worker.ask(["call", name, None], seconds))
                self.values[name] = (
                    value if worker.bytes_read - read < VARIABLE_BYTES else TOO_LARGE
                )

    def _step(
        self, worker: Worker, place: tuple[int, int], request: list[Any], line: int, quick: bool
    ) -> Any:
        """Parse a cell or run a statement, and give the value or None."""
        shared = self.shared
        skipped = place in self.stopped or shared.stops[place] >= self.most_stops
        if skipped or not worker.alive or shared.clock.left <= 0:
            return None
        seconds = shared.allowance(self.limits.statement_seconds, 0 if quick else self.time_outs)
        outcome = self._noted(
            worker, worker.ask(request, seconds, audit=not quick and shared.may_litter)
        )
        if outcome.kind == "returned":
            return outcome.value
        if not worker.alive or outcome.kind == "stopped":
            shared.stops[place] += 1
            self.stopped.add(place)
            self.time_outs += outcome.message == TIMED_OUT
        here = f"line {line}" if shared.work.is_script else f"cell {place[0]}, line {line}"
        if outcome.kind == "stopped" and outcome.where and not outcome.where.startswith(f"{here}:"):
            outcome = outcome._replace(where=f"{here} (and from there at {outcome.where})")
        self.troubles[place] = outcome._replace(where=outcome.where or here)
        return None


def _statements(outline: Any) -> Iterator[tuple[int, int, bool]]:
    """Earlier cells have run by now, so even an outline may be forged."""
    for index, entry in enumerate(outline if isinstance(outline, list) else []):
        if isinstance(entry, list) and [type(part) for part in entry] == [int, bool]:
            yield index, entry[0], entry[1]


def _script_parts(source: str) -> list[tuple[int, str]]:
    """A script has no cells to contain a syntax error, so it is cut at its definitions."""
    cuts = [0, *(match.start() for match in SCRIPT_PART.finditer(source))][:200]
    spans = zip(cuts, [*cuts[1:], len(source)], strict=True)
    parts = ["\n" * source.count("\n", 0, start) + source[start:end] for start, end in spans]
    return list(enumerate(parts, start=2))
