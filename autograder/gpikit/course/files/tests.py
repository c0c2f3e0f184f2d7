"""The checks that a question file writes as tests: one for each function `test_TOPIC(student)`."""

import ast
import math
from typing import Any

from gpikit_assignments.coursekit.cases import Asserted, Case, Check

from ...common.code_names import names_in
from ...questions.draws import Draws
from ...questions.examples import Tier
from .question_file import PUBLIC_TEST, QuestionFile
from .running import blaming, complaint

PUBLIC_SEED = "public"
# What a test may state of itself, as a parameter with a default, and the type of each.
OPTIONS: dict[str, Any] = {"points": int | float, "message": str, "in_notebook": bool}


def checks_from_tests(file: QuestionFile, seed: str, tier: Tier) -> list[Check]:
    """Return one tier's tests. The echoes are the public tests that draw, with a secret `rng`."""
    if tier is Tier.PUBLIC:
        seed = PUBLIC_SEED
    _require_points_to_add_up(file)
    checks: dict[str, Check] = {}
    for test in file.tests:
        is_public = test.name.startswith(PUBLIC_TEST)
        draws = "rng" in names_in(test.args).parameters
        if is_public == (tier is Tier.HIDDEN) or (tier is Tier.ECHO and not draws):
            continue
        title = _title_of(test)
        if title in checks:
            raise complaint(file.path, test.lineno, "another test has the same title")
        expected = Asserted(
            function=test.name,
            seed=Draws(seed, file.id, test.name).integer(0, 2**48) if draws else None,
            is_placed=not file.model_names,
            **_options(file, test),
        )
        source = file.shipped(test.name) if is_public else file.hidden_test(test)
        case = Case(title, file.id, {}, expected, call=source)
        checks[title] = Check(file.id, f"test: {title}", tier is not Tier.PUBLIC, [case])
    return list(checks.values())


def _title_of(test: ast.FunctionDef) -> str:
    topic = test.name.removeprefix(PUBLIC_TEST).removeprefix("test").replace("_", " ")
    first_paragraph = (ast.get_docstring(test) or topic).partition("\n\n")[0]
    return " ".join(first_paragraph.split()) or test.name


def _options(file: QuestionFile, test: ast.FunctionDef) -> dict[str, Any]:
    """Return what a test states of itself. Raise KitError for any other parameter."""
    if any(isinstance(node, ast.Yield | ast.YieldFrom) for node in _own_nodes(test)):
        raise complaint(file.path, test.lineno, "a test that yields would never be run")
    arguments = test.args
    defaults = dict(zip(reversed(arguments.args), reversed(arguments.defaults), strict=False))
    for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        if default:
            defaults[argument] = default

    options = {}
    for argument in arguments.args + arguments.kwonlyargs:
        name = argument.arg
        if name in ("student", "rng"):
            continue
        if name not in OPTIONS or argument not in defaults:
            may = "`student`, `rng`, `points=N`, `message=TEXT` and `in_notebook=True`"
            raise complaint(file.path, test.lineno, f"a test may take {may}, but not {name}")
        with blaming(file.path, test.lineno):
            value = eval(ast.unparse(defaults[argument]), file.namespace)
        if not isinstance(value, OPTIONS[name]) or (name == "points" and not 0 <= value < math.inf):
            raise complaint(file.path, test.lineno, f"{name} cannot be {value!r}")
        options[name] = value
    return options


def _own_nodes(node: ast.AST) -> list[ast.AST]:
    """Return all that a function holds, but for what its inner functions do."""
    nodes = []
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef | ast.Lambda):
            nodes += [child, *_own_nodes(child)]
    return nodes


def _require_points_to_add_up(file: QuestionFile) -> None:
    points = [_options(file, test).get("points") for test in file.tests]
    stated = [each for each in points if each is not None]
    if not stated:
        return
    has_other_checks = any(name.startswith("cases") for name in file.source.definitions)
    if len(stated) < len(points) or has_other_checks or file.has("answers"):
        why = "if one test has `points`, all must have them, and the file may have no other checks"
        raise complaint(file.path, file.tests[0].lineno, why)
    total = round(sum(stated), 2)
    if not total or total != file.namespace.get("POINTS", total):
        why = f"the tests' points add up to {total:g}, which must be POINTS, and above 0"
        raise complaint(file.path, file.source.line_of("POINTS"), why)
