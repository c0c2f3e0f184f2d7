"""Running a notebook's code without Jupyter, one statement at a time."""

import __future__

import ast
import contextlib
import functools
import inspect
import json
import linecache
import os
import re
import sys
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .outcome import CELL_PREFIX, DONE, Outcome, failure

# Cell magics whose body is ordinary code with lasting effects.
RUNS_BODY = re.compile(r"\A(\s*)%%(time|capture|prun)\b.*")
# Modules that only check, draw or export. None of that can change an answer.
INERT_MODULES = ("otter", "coursekit", "coursekit.figures", "coursekit.plots")
# Annotations are not evaluated, so that one which fails cannot cost a function.
FLAGS = __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT


class Inert(types.ModuleType):
    """A module that accepts any call and does nothing."""

    __all__: tuple[str, ...] = ()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self

    def __getitem__(self, key: Any) -> Any:
        return self

    def __iter__(self) -> Iterator[Any]:
        return iter(())  # or a loop over it would go by __getitem__, and never end


@contextlib.contextmanager
def inert_modules(own_problem: Callable[..., Any]) -> Iterator[None]:
    """Make the modules that only check and draw do nothing, apart from `own_problem`."""
    real = {name: sys.modules[name] for name in INERT_MODULES if name in sys.modules}
    sys.modules.update({name: Inert(name) for name in INERT_MODULES})
    vars(sys.modules["coursekit"])["own_problem"] = own_problem
    try:
        yield
    finally:
        for name in INERT_MODULES:
            sys.modules.pop(name, None)
        sys.modules.update(real)


class Interpreter:
    """A notebook's namespace. It also plays IPython's shell, but runs no shell line."""

    def __init__(self) -> None:
        self.module = types.ModuleType("__main__")
        self.namespace = vars(self.module)
        self.namespace.update(get_ipython=lambda: self, display=Inert("display"))
        self._home = Path.cwd()
        if "" not in sys.path:
            sys.path.insert(0, "")  # as in Jupyter, imports follow a change of folder

    def parse(self, number: int, source: str) -> list[ast.stmt]:
        """Return the statements of a cell. Raises SyntaxError if it is not even IPython."""
        filename = f"{CELL_PREFIX}{number}>"
        linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
        source = RUNS_BODY.sub(r"\1", source)
        try:
            return _one_import_each(ast.parse(source, filename).body)
        except SyntaxError:
            return _one_import_each(ast.parse(self.translated(source), filename).body)

    def translated(self, source: str) -> str:
        """Return the source with IPython's magics and shell lines turned into calls."""
        from IPython.core.inputtransformer2 import TransformerManager

        manager: Any = TransformerManager
        # The transformer drops leading blank lines, which would shift the line numbers.
        blank = source[: len(source) - len(source.lstrip())].count("\n")
        python: str = manager().transform_cell(source)
        return "\n" * blank + python

    def run(self, number: int, statement: ast.stmt) -> Outcome:
        """Run one statement, and return how it ended."""
        filename = f"{CELL_PREFIX}{number}>"
        try:
            if isinstance(statement, ast.Expr):
                code = compile(ast.Expression(statement.value), filename, "eval", FLAGS)
            else:
                code = compile(ast.Module([statement], []), filename, "exec", FLAGS)
            value = eval(code, self.namespace)
            if code.co_flags & inspect.CO_COROUTINE:
                value = self.event_loop.run_until_complete(value)
            if value is not None:
                self.namespace["_"] = value  # as in Jupyter
        except BaseException as error:
            return failure(error)
        finally:
            self._stay_at_home()
        return DONE

    def _stay_at_home(self) -> None:
        """Undo a move to a folder outside the notebook's, which only its author's machine has."""
        with contextlib.suppress(OSError):  # the folder may have been deleted
            if not Path.cwd().is_relative_to(self._home):
                os.chdir(self._home)

    @functools.cached_property
    def event_loop(self) -> Any:
        """The loop for top-level `await`. Few notebooks need it, so it is made on demand."""
        import asyncio

        asyncio.set_event_loop(loop := asyncio.new_event_loop())
        return loop

    def run_line_magic(self, magic: str, line: str) -> Any:
        """Do what a line magic does to the namespace. Most do nothing to it."""
        if magic == "run":
            exec(_script_named_in(line).read_text("utf-8"), self.namespace)
        elif magic == "cd":
            with contextlib.suppress(OSError):
                os.chdir(line.strip().strip("'\""))
        elif magic == "pylab":
            exec("import numpy, matplotlib; from pylab import *", self.namespace)
        elif magic == "timeit":
            return types.SimpleNamespace(average=1e-3, best=1e-3, worst=1e-3, stdev=1e-3)
        elif magic == "time":
            if isinstance(ast.parse(line).body[0], ast.Expr):
                return eval(line, self.namespace)
            exec(line, self.namespace)
        return None

    def run_cell_magic(self, magic: str, line: str, body: str) -> None:
        """Do what a cell magic does. Only one that writes a file matters."""
        if magic in ("writefile", "file"):
            Path(line.split()[-1]).write_text(body, "utf-8")

    def system(self, command: str) -> list[str]:
        """Pass over a shell line."""
        return []

    getoutput = system


def _script_named_in(line: str) -> Path:
    """Return the file that `%run` means. Options precede it, and its `.py` may be left out."""
    words = re.findall(r"""'[^']*'|"[^"]*"|\S+""", line)
    name = next((word for word in words if not word.startswith("-")), "").strip("'\"")
    return Path(name) if Path(name).is_file() else Path(name.removesuffix(".py") + ".py")


def _one_import_each(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Split each import, so that in `import seaborn, numpy` the first cannot cost the second."""
    split: list[ast.stmt] = []
    for statement in statements:
        if isinstance(statement, ast.Import):
            split += [ast.copy_location(ast.Import([name]), statement) for name in statement.names]
        else:
            split.append(statement)
    return split


def read_cells(data: bytes) -> list[dict[str, Any]]:
    """Return the cells of a notebook in format 3 or 4, each with its `source` as one string."""
    return with_plain_sources(saved_cells(data))


def saved_cells(data: bytes) -> list[dict[str, Any]]:
    """Return the cells of a notebook in format 3 or 4, as they were saved."""
    notebook = json.loads(data)
    if "worksheets" in notebook:
        cells = []
        for sheet in notebook["worksheets"]:
            cells += sheet["cells"]
    else:
        cells = notebook["cells"]
    if not isinstance(cells, list):
        raise TypeError("the cells are not a list")
    return cells


def with_plain_sources(cells: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the cells, each with its `source` as one string with plain line ends."""
    plain = []
    for cell in cells:
        # Python takes a bare CR for a line end, but patterns do not.
        source = re.sub(r"\r(?!\n)", "\n", saved_source(cell))
        plain.append({**cell, "source": source})
    return plain


def saved_source(cell: dict[str, Any]) -> str:
    """Return a cell's text, whether it was saved whole or line by line."""
    source = cell.get("source", cell.get("input")) or ""
    if isinstance(source, str):
        return source  # joining it would first make a list of all its characters
    return "".join(source)
