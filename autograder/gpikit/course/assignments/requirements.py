"""Lists of packages, as in requirements.txt, and the libraries that code imports."""

import ast
import importlib.util
import re
import sys
from collections.abc import Callable, Iterable, Iterator

# The package at the start of a line. It serves a list in YAML too, so that none is parsed.
REQUIREMENT = re.compile(r"(?m)^ *(?:- +)?([A-Za-z0-9][\w.-]*)")


def packages_in(text: str) -> list[str]:
    """Return the packages that a list names."""
    return REQUIREMENT.findall(text)


def is_absent(module: str) -> bool:
    """Return whether this Python lacks a library."""
    top = module.partition(".")[0]
    return top not in sys.modules and importlib.util.find_spec(top) is None


def imports_in(
    statements: Iterable[ast.AST], may_be_unused: Callable[[str], bool] = lambda _: False
) -> Iterator[tuple[str, int]]:
    """Yield each module that this code cannot do without, and the line that imports it.

    One that only a function imports is passed over if it `may_be_unused`.
    """
    for node in statements:
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.name, node.lineno
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module, node.lineno
        elif isinstance(node, ast.Try) and node.handlers:
            continue  # the code is ready for these imports to fail
        else:
            for module, line in imports_in(ast.iter_child_nodes(node), may_be_unused):
                if not (isinstance(node, ast.FunctionDef) and may_be_unused(module)):
                    yield module, line
