"""Running a student's functions on tiny cases, confined, and without the rest of their notebook."""

import ast
import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from gpikit_assignments.coursekit.cases import Case
from gpikit_assignments.coursekit.diagnose import Observation

from ..common.code_names import parsed
from ..course.files.python_file import bound_by, read_by
from ..course.homework import Homework
from ..grading.loans import loan_of
from ..grading.notebook import Notebook
from ..grading.notebook_run import NotebookRun
from ..grading.repair.definitions import Definitions
from ..grading.verdict import Verdict
from ..sandbox.fork_server import ForkServer
from ..submissions.notebook import Work
from .by_hand import as_printed, with_a_pencil
from .listing import Printed

FUEL = 60_000  # steps. A case that can be worked by hand needs far fewer.


class Bench:
    """One of a student's functions, in a worker of its own."""

    def __init__(self, run: NotebookRun) -> None:
        self.run = run

    def observe_by_hand(self, code: Sequence[Printed], case: Case) -> Observation:
        """Return what a person would find. It ends in TooHard where they would give up."""
        definitions = []
        for each in code:
            source = with_a_pencil(each.definition.source, self.run.notebook.functions, case)
            definitions.append((each.definition.module, source))
        self.run.definitions = definitions  # even the same ones, so that the count starts again
        return Observation(case, self.run.probe(as_printed(case), FUEL))

    def observe(self, code: Sequence[Printed], case: Case) -> Observation:
        """Return what this version of the function and its helpers does on a case."""
        definitions = [(each.definition.module, each.definition.source) for each in code]
        if definitions != self.run.definitions:
            self.run.definitions = definitions
        return Observation(case, self.run.probe(case, FUEL))


@contextlib.contextmanager
def bench_for(
    function: str, work: Work, verdict: Verdict, homework: Homework, server: ForkServer
) -> Iterator[Bench]:
    """Yield a bench on which the staff's functions stand in for any faulty ones that it calls."""
    given = homework.assignment.given
    notebook = Notebook(
        server=server,
        work=_only_what_is_needed(function, work),
        variables=[],
        functions=homework.functions,
        staff_source=homework.answers.script(),
        given=given,
    )
    loans = []
    for name in homework.question(function).uses:
        if name not in verdict.questions or not verdict.questions[name].is_perfect:
            loans.append(loan_of(homework, name, []))
    with contextlib.closing(NotebookRun(notebook, loans)) as run, given.at_hand():
        yield Bench(run)


def _only_what_is_needed(function: str, work: Work) -> Work:
    """Return the work as one cell of imports and definitions. Experiments may take a long time."""
    definitions = Definitions(work)
    needed = definitions.needed_by(function)
    names: set[str] = set()
    for definition in needed:
        names |= {definition.name, *read_by(definition.tree)}
    own_modules = {PurePosixPath(file).stem for file in work.files}
    parts = []
    for _, source in work.code_cells:
        for statement in parsed(source):
            if isinstance(statement, ast.Import | ast.ImportFrom):
                is_own = getattr(statement, "module", "") in own_modules
                if is_own or bound_by(statement) & {"*", *names}:
                    parts.append(ast.unparse(statement))
    for definition in definitions.values():
        if definition in needed and not definition.file:
            parts.append(definition.source)
    cell = {"cell_type": "code", "source": "\n".join(parts)}
    return replace(work, cells=[cell], is_script=False)
