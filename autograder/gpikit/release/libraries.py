"""Refusing a build that imports a library which students or the autograder would not have."""

import ast
import functools
import importlib.metadata
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..common.code_names import parsed
from ..course.assignments.requirements import imports_in, is_absent, packages_in
from ..course.files.given import GIVEN
from ..course.files.question_file import PUBLIC_TEST
from ..course.files.running import complaint
from ..course.homework import Homework
from ..course.lessons.notebook import Lesson

FOR_STUDENTS = Path(__file__).parent / "handout_files/requirements.txt.in"
FOR_GRADING = Path(__file__).parent / "bundle_files/environment.yml.in"
ALWAYS = {*sys.stdlib_module_names, "coursekit", "google", "numpy", "matplotlib", "IPython"}


class Code(NamedTuple):
    """Some statements that grading runs."""

    path: Path
    statements: list[ast.stmt]
    is_public: bool  # students run them too


def require_libraries(homework: Homework, lesson: Lesson) -> None:
    """Raise KitError for the first import that would fail there."""
    for code in _code(homework, lesson):
        # A given module may have functions for other homeworks. If the solution called one whose
        # library is absent, it would fail its proof.
        is_given = code.path in homework.assignment.given.paths.values()
        may_be_unused = is_absent if is_given else lambda _: False
        for module, line in imports_in(code.statements, may_be_unused):
            why = _why_it_would_fail(homework, module.partition(".")[0], code.is_public)
            if why:
                has_line_numbers = code.path.suffix == ".py"
                raise complaint(code.path, line if has_line_numbers else None, why)


def _why_it_would_fail(homework: Homework, module: str, is_public: bool) -> str:
    """Return who would lack this module and what to do about it, or nothing if nobody would."""
    assignment = homework.assignment
    if module in ALWAYS or module in assignment.given.packages:
        return ""
    if (module.startswith("gpikit") or module in assignment.hidden.packages) and not is_public:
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
    advice = f"Add the line {package_of(module)} to {homework.name}/requirements.txt"
    return f"it imports {module}, which {who} would lack. {advice}"


def package_of(module: str) -> str:
    """Return the package that provides a module here."""
    return _distributions().get(module, [module])[0]


def comes_with_the_kit(module: str, and_with: str = "") -> bool:
    """Return whether students and the autograder have a module, given these other requirements."""
    lists = [path.read_text("utf-8") + and_with for path in (FOR_STUDENTS, FOR_GRADING)]
    return all(_is_installed_by(module, requirements) for requirements in lists)


def _code(homework: Homework, lesson: Lesson) -> Iterator[Code]:
    """Yield all the code that grading runs."""
    assignment = homework.assignment
    files = [*assignment.own_functions.values(), *assignment.experiments.values()]
    for file in files:
        if not file.is_the_kits:
            yield Code(file.path, file.source.tree.body, is_public=False)
    for file in files:
        if file.is_the_kits:
            continue
        public_tests = [test.name for test in file.tests if test.name.startswith(PUBLIC_TEST)]
        in_the_handout = ["call", "objection"] if file.model_names else []
        for source in (file.code, *map(file.shipped, in_the_handout + public_tests)):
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


def _normal(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()


@functools.cache
def _distributions() -> dict[str, list[str]]:
    """Return the packages that are installed here, by the modules that they provide."""
    return dict(importlib.metadata.packages_distributions())


def _is_installed_by(module: str, requirements: str) -> bool:
    """Return whether installing these requirements, with all that they need, gives this module."""
    names = [_normal(name) for name in packages_in(requirements)]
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
            yield _normal(packages_in(requirement)[0])
