"""Whether a test means the same in a process of its own as it did inside the notebook.

Passing the master's solution does not show that. A test that watches for a warning, or forbids a
routine, would pass every answer from another process. So a test is moved there only if all that it
uses is known to do nothing but compute.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence

from ..common.code_names import names_in, parsed, root_of
from .scopes import needed_by, written_by

COMPUTES = re.compile(
    r"(numpy|scipy|pandas|sympy|sklearn|statsmodels|networkx|datascience|torch|PIL|gym|gymnasium"
    r"|c?math|random|statistics|numbers|fractions|decimal|itertools|functools|operator|copy|heapq"
    r"|bisect|collections|dataclasses|enum|typing|types|abc|string|re|textwrap|datetime|json|csv"
    r"|contextlib|hashlib|base64|pickle|pathlib|os\.path|nose|unittest|pytest|gpikit|__future__)\b"
)
# What Python and those libraries can do beyond computing.
BEYOND_COMPUTING = {
    r"redirect_std|\bsys\.std": "reads what the code prints",
    r"\b(mock|patch|[Mm]onkey[Pp]atch|__builtins__)\b": "replaces a part of Python or of a library",
    r"\bid\(|shares?_memory|\.(base|owndata)\b": "asks whether two values are one object",
    r"\b(eval|exec|__import__)\(|\.__(?!(doc|name)__)\w+__": "looks into the code itself",
    r"\.(flags|setflags|strides)\b": "looks at how an array is kept in memory",
    r"(?i)(warn\w*|logs|deprecated_call)\(|errstate|[sg]eterr": "watches for warnings",
    r"(?s)[sg]et_?state|random\.seed\(.*random\.seed\(": "watches the shared random generator",
    r"exists\(|\.is_?file\(": "looks for a file",
}


def why_only_from_inside(source: str, modules: Mapping[str, str]) -> str:
    """Return what keeps this test inside the notebook, if anything does.

    `source` has its imports and its helpers too. `modules` has the source of the course's own.
    """
    statements = _with_what_it_runs(parsed(source), modules, seen=set())
    code = "\n".join(_as_plain_code(statements))
    for pattern, why in BEYOND_COMPUTING.items():
        if re.search(pattern, code):
            return why
    for name in _imported(statements):
        top = name.partition(".")[0]
        if name == "os" and not re.search(r"\bos\.(?!path\b)", code):
            continue  # it is there for os.path alone
        if top not in modules and not COMPUTES.match(name):
            return f"uses {top}, with which it may watch or change the process that runs the code"
    return ""


def _imported(statements: Sequence[ast.stmt]) -> Iterator[str]:
    """Yield the full name of each thing that the statements import, such as `os.path.join`."""
    for statement in statements:
        for node in ast.walk(statement):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _with_what_it_runs(
    statements: list[ast.stmt], modules: Mapping[str, str], seen: set[str]
) -> list[ast.stmt]:
    """Return the statements, and those that they need from the course's own modules."""
    imported = list(_imported(statements))
    wanted = {name.rpartition(".")[2] for name in imported}
    for statement in statements:
        wanted.update(names_in(statement).attributes)

    found = list(statements)
    for module in sorted({name.partition(".")[0] for name in imported} & modules.keys() - seen):
        needed = _needed_for(wanted, parsed(modules[module]))
        found += _with_what_it_runs(needed, modules, seen | {module})
    return found


def _needed_for(names: set[str], module: list[ast.stmt]) -> list[ast.stmt]:
    """Return the statements of a module that define these names, or what they need in turn."""
    needed: list[ast.stmt] = []
    wanted = sorted(names)
    for name in wanted:  # the list grows as it is read
        for statement in module:
            if statement not in needed and name in written_by([statement]):
                needed.append(statement)
                wanted += needed_by([statement])
    return needed


def _as_plain_code(statements: Sequence[ast.stmt]) -> Iterator[str]:
    """Yield the code without its messages, and `patch` or `id(` for what comes to the same."""
    libraries: set[str] = set()
    for statement in statements:
        for node in ast.walk(statement):
            if isinstance(node, ast.Import | ast.ImportFrom):
                libraries |= written_by([node])

    for statement in statements:
        for node in ast.walk(statement):
            match node:
                case ast.Attribute(ctx=ast.Store() | ast.Del()) if root_of(node) in libraries:
                    yield "patch"
                case ast.Subscript(ctx=ast.Store() | ast.Del()) if root_of(node) in libraries:
                    yield "patch"
                case ast.Call(ast.Name("setattr" | "delattr"), [owner, *_]):
                    if root_of(owner) in libraries:
                        yield "patch"
                case ast.Compare(left, [ast.Is() | ast.IsNot()], [right]):
                    is_of_types = "type(" in ast.unparse(left) + ast.unparse(right)
                    if not isinstance(right, ast.Constant) and not is_of_types:
                        yield "id("
                case ast.Attribute(_, "assertIs" | "assertIsNot"):
                    yield "id("
                case ast.Constant(str()):
                    node.value = ""  # words in a message are no code
        yield ast.unparse(statement)
