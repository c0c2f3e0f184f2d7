"""The checks that a question file writes as tests: one for each function `test_TOPIC(student)`."""

import ast
import inspect

from gpikit_assignments.coursekit.cases import Asserted, Case, Check

from ...questions.draws import Draws
from ...questions.examples import Tier
from .function_file import PUBLIC_TEST, FunctionFile
from .running import complaint, number

PARAMETERS = ("student", "rng", "points")


def checks_from_tests(file: FunctionFile, seed: str, tier: Tier) -> list[Check]:
    """Return one tier's tests. The echoes are the public tests that draw, with a secret `rng`."""
    points = _points_by_test(file)
    checks: dict[str, Check] = {}
    for test in file.tests:
        is_public = test.name.startswith(PUBLIC_TEST)
        draws = "rng" in _parameters(file, test)
        if is_public == (tier is Tier.HIDDEN) or (tier is Tier.ECHO and not draws):
            continue
        title = _title_of(test)
        if title in checks:
            raise complaint(file.path, test.lineno, "another test has the same title")
        own_seed = Draws(seed, file.id, test.name).integer(0, 2**48) if draws else None
        expected = Asserted(function=test.name, seed=own_seed, points=points.get(test.name))
        source = file.shipped(test.name) if is_public else file.hidden_test(test)
        case = Case(title, file.id, {}, expected, call=source)
        checks[title] = Check(file.id, f"test: {title}", tier is not Tier.PUBLIC, [case])
    return list(checks.values())


def _title_of(test: ast.FunctionDef) -> str:
    topic = test.name.removeprefix(PUBLIC_TEST).removeprefix("test").replace("_", " ")
    first_paragraph = (ast.get_docstring(test) or topic).partition("\n\n")[0]
    return " ".join(first_paragraph.split()) or test.name


def _parameters(file: FunctionFile, test: ast.FunctionDef) -> dict[str, inspect.Parameter]:
    parameters = dict(inspect.signature(file.namespace[test.name]).parameters)
    unknown = [name for name in parameters if name not in PARAMETERS]
    if unknown:
        why = f"a test may take `student`, `rng` and `points=N`, but not {unknown[0]}"
        raise complaint(file.path, test.lineno, why)
    if inspect.isgeneratorfunction(file.namespace[test.name]):
        raise complaint(file.path, test.lineno, "a test that yields would never be run")
    return parameters


def _points_by_test(file: FunctionFile) -> dict[str, float]:
    """Return the points of each test, if any test states them."""
    points = {}
    for test in file.tests:
        parameter = _parameters(file, test).get("points")
        if parameter:
            points[test.name] = number(file.path, test.lineno, "points", parameter.default)
    if not points:
        return {}
    if len(points) < len(file.tests) or file.generators:
        why = "if one test has `points`, all must have them, and the file may have no cases"
        raise complaint(file.path, file.tests[0].lineno, why)
    total = round(sum(points.values()), 2)
    if not total or total != file.namespace.get("POINTS", total):
        why = f"the tests' points add up to {total:g}, which must be POINTS, and above 0"
        raise complaint(file.path, file.source.line_of("POINTS"), why)
    return points
