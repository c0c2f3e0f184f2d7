"""Refusing a build that imports a library which students or the autograder would not have."""

import ast
import contextlib
import functools
import importlib.metadata
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..course.files.given import GIVEN
from ..course.files.running import complaint
from ..course.homework import Homework
from ..course.lesson import Lesson
from ..grading.repair.definitions import parsed

HERE = Path(__file__).parent
REQUIREMENT = re.compile(r"(?m)^[ -]*([A-Za-z0-9][\w.-]*)")
ALWAYS = {*sys.stdlib_module_names, "coursekit", "google", "numpy", "matplotlib", "IPython"}


def require_libraries(homework: Homework, lesson: Lesson) -> None:
    """Raise KitError for the first import that would fail there."""
    assignment = homework.assignment
    own = assignment.file("requirements.txt")
    listed = own.read_text("utf-8-sig") if own else ""
    for_students = (HERE / "handout_files/requirements.txt.in").read_text("utf-8") + listed
    for_grading = (HERE / "bundle_files/environment.yml.in").read_text("utf-8") + listed
    for path, tree, is_public in _code(homework, lesson):
        for module, line in _imports(tree):
            is_the_kits = module.startswith("gpikit") and not is_public
            if module in ALWAYS or module in assignment.given.packages or is_the_kits:
                continue
            line = line if path.suffix == ".py" else 0
            if any((folder / f"{module}.py").exists() for folder in assignment.folders):
                why = f"it imports {module}.py, which students would lack"
                raise complaint(path, line, f"{why}. Move that into {homework.name}/{GIVEN}/")
            if not _is_installed_by(module, for_grading):
                raise complaint(path, line, _lacking(homework, module, "the autograder"))
            if is_public and not _is_installed_by(module, for_students):
                raise complaint(path, line, _lacking(homework, module, "students"))


def _lacking(homework: Homework, module: str, who: str) -> str:
    if module.startswith("gpikit"):
        return f"it imports {module}, which students do not get"
    package = _distributions().get(module, [module])[0]
    advice = f"Add the line {package} to {homework.name}/requirements.txt"
    return f"it imports {module}, which {who} would lack. {advice}"


def _code(homework: Homework, lesson: Lesson) -> Iterator[tuple[Path, list[ast.stmt], bool]]:
    """Yield all code that grading runs, with its file, and whether students run it too."""
    assignment = homework.assignment
    files = [*assignment.own_functions.values(), *assignment.experiments.values()]
    for file in files:
        if not file.is_the_kits:
            yield file.path, file.source.tree.body, False
    for file in assignment.own_functions.values():
        for source in (file.code, file.shipped("call"), file.shipped("objection")):
            yield file.path.with_suffix(".py"), _unnumbered(parsed(source)), True
    for worked in assignment.worked.values():
        yield worked.path, worked.tree.body, False
    for name, path in assignment.given.paths.items():
        if name.endswith(".py"):
            yield path, parsed(path.read_text("utf-8-sig", errors="replace")), True
    path = assignment.file("lesson.md") or assignment.folders[-1]
    for cell in lesson.solved():
        if cell["cell_type"] == "code":
            yield path, parsed(cell["source"]), True


def _unnumbered(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Return statements that were cut out of a file, without line numbers that would mislead."""
    for statement in statements:
        for node in ast.walk(statement):
            if isinstance(node, ast.Import | ast.ImportFrom):
                node.lineno = 0
    return statements


def _imports(statements: Iterable[ast.AST]) -> Iterator[tuple[str, int]]:
    """Yield each library that this code cannot do without, and the line that imports it."""
    for node in statements:
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.name.partition(".")[0], node.lineno
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0], node.lineno
        elif not (isinstance(node, ast.Try) and node.handlers):
            yield from _imports(ast.iter_child_nodes(node))


def _normal(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()


@functools.cache
def _distributions() -> dict[str, list[str]]:
    """Return the packages that are installed here, by the modules that they provide."""
    return dict(importlib.metadata.packages_distributions())


def _is_installed_by(module: str, requirements: str) -> bool:
    """Return whether installing these requirements, with all that they need, gives this module."""
    names = [_normal(name) for name in REQUIREMENT.findall(requirements)]
    if _normal(module) in names:
        return True
    for name in names:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            for requirement in importlib.metadata.requires(name) or []:
                needed = _normal(REQUIREMENT.findall(requirement)[0])
                if "extra" not in requirement.partition(";")[2] and needed not in names:
                    names.append(needed)
    return any(_normal(package) in names for package in _distributions().get(module, []))
