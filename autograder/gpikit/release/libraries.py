"""Refusing a build that imports a library which students or the autograder would not have."""

import ast
import functools
import importlib.metadata
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..course.files.function_file import PUBLIC_TEST
from ..course.files.given import GIVEN
from ..course.files.running import complaint
from ..course.homework import Homework
from ..course.lesson import Lesson
from ..grading.repair.definitions import parsed

FOR_STUDENTS = Path(__file__).parent / "handout_files/requirements.txt.in"
FOR_GRADING = Path(__file__).parent / "bundle_files/environment.yml.in"
# The package at the start of a line. One pattern serves both lists, so no YAML is parsed.
REQUIREMENT = re.compile(r"(?m)^[ -]*([A-Za-z0-9][\w.-]*)")
ALWAYS = {*sys.stdlib_module_names, "coursekit", "google", "numpy", "matplotlib", "IPython"}


class Code(NamedTuple):
    """Some statements that grading runs."""

    path: Path
    statements: list[ast.stmt]
    is_public: bool  # students run them too


def require_libraries(homework: Homework, lesson: Lesson) -> None:
    """Raise KitError for the first import that would fail there."""
    for code in _code(homework, lesson):
        for module, line in _imports(code.statements):
            why = _why_it_would_fail(homework, module, code.is_public)
            if why:
                has_line_numbers = code.path.suffix == ".py"
                raise complaint(code.path, line if has_line_numbers else None, why)


def _why_it_would_fail(homework: Homework, module: str, is_public: bool) -> str:
    """Return who would lack this module and what to do about it, or nothing if nobody would."""
    assignment = homework.assignment
    if module in ALWAYS or module in assignment.given.packages:
        return ""
    if module.startswith("gpikit") and not is_public:
        return ""
    if any((folder / f"{module}.py").exists() for folder in assignment.folders):
        why = f"it imports {module}.py, which students would lack"
        return f"{why}. Move that into {homework.name}/{GIVEN}/"
    if not _is_installed_by(module, _requirements(homework, FOR_GRADING)):
        return _lacking(homework, module, "the autograder")
    if is_public and not _is_installed_by(module, _requirements(homework, FOR_STUDENTS)):
        return _lacking(homework, module, "students")
    return ""


def _requirements(homework: Homework, kits_list: Path) -> str:
    """Return one of the kit's lists of packages, followed by the assignment's own."""
    text = kits_list.read_text("utf-8")
    own = homework.assignment.file("requirements.txt")
    if own:
        text += own.read_text("utf-8-sig")
    return text


def _lacking(homework: Homework, module: str, who: str) -> str:
    if module.startswith("gpikit"):
        return f"it imports {module}, which students do not get"
    package = _distributions().get(module, [module])[0]
    advice = f"Add the line {package} to {homework.name}/requirements.txt"
    return f"it imports {module}, which {who} would lack. {advice}"


def _code(homework: Homework, lesson: Lesson) -> Iterator[Code]:
    """Yield all the code that grading runs."""
    assignment = homework.assignment
    files = [*assignment.own_functions.values(), *assignment.experiments.values()]
    for file in files:
        if not file.is_the_kits:
            yield Code(file.path, file.source.tree.body, is_public=False)
    for file in assignment.own_functions.values():
        public_tests = [test.name for test in file.tests if test.name.startswith(PUBLIC_TEST)]
        for source in (file.code, *map(file.shipped, ["call", "objection", *public_tests])):
            yield Code(file.path.with_suffix(".py"), _unnumbered(parsed(source)), is_public=True)
    for worked in assignment.worked.values():
        yield Code(worked.path, worked.tree.body, is_public=False)
    for name, path in assignment.given.paths.items():
        if name.endswith(".py"):
            source = path.read_text("utf-8-sig", errors="replace")
            yield Code(path, parsed(source), is_public=True)
    lesson_path = assignment.file("lesson.md") or assignment.folders[-1]
    for cell in lesson.solved():
        if cell["cell_type"] == "code":
            yield Code(lesson_path, parsed(cell["source"]), is_public=True)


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
        elif isinstance(node, ast.Try) and node.handlers:
            continue  # the code is ready for these imports to fail
        else:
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
    for name in names:  # the list grows, until it has all that its packages need
        for needed in _needed_by(name):
            if needed not in names:
                names.append(needed)
    providers = _distributions().get(module, [])
    return any(_normal(package) in names for package in providers)


def _needed_by(package: str) -> Iterator[str]:
    """Yield the packages that this one always needs, if it is installed here."""
    try:
        requirements = importlib.metadata.requires(package) or []
    except importlib.metadata.PackageNotFoundError:
        return
    for requirement in requirements:
        _, _, condition = requirement.partition(";")
        if "extra" not in condition:
            yield _normal(REQUIREMENT.findall(requirement)[0])
