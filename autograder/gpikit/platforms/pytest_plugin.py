"""One submission under pytest, with a test for each check.

pytest -p gpikit.platforms.pytest_plugin --submission FILE
"""

from argparse import Namespace
from pathlib import Path
from typing import Any

import pytest

from .. import DEFAULT_ASSIGNMENT
from ..common.errors import KitError
from ..course.builds.as_built import built_homework
from ..reports.feedback.gradescope_results import Test, results
from ..submissions.notebook import stem
from .gradescope import grade_upload


def pytest_addoption(parser: pytest.Parser) -> None:
    """Add the options that say what to grade, and how."""
    parser.addoption("--submission", required=True, type=Path, help="a notebook, script or zip")
    parser.addoption("--assignment", default=DEFAULT_ASSIGNMENT)
    parser.addoption("--unconfined", action="store_true", help="give student code all your rights")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Keep pytest from importing a conftest.py that lies beside the submission."""
    early_config.known_args_namespace.noconftest = True


def pytest_ignore_collect() -> bool:
    """Keep pytest from importing any test file, since a student may have handed it in."""
    return True


class CheckItem(pytest.Item):
    """One of the judge's results, as a pytest test."""

    test: Test

    def runtest(self) -> None:
        """Fail if the check did. No student code runs here."""
        if self.test["status"] == "failed":
            pytest.fail(self.test["output"], pytrace=False)

    def repr_failure(self, excinfo: Any, style: Any = None) -> str:
        """Return the check's own words, in place of a traceback."""
        return str(self.test["output"])

    def reportinfo(self) -> tuple[Path, None, str]:
        """Return the path, the line and the name under which pytest reports it."""
        return self.path, None, self.name


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    """Grade the submission, and put its results in the place of whatever was collected."""
    tests = _graded_tests(session.config.option)
    items.clear()
    for test in tests:
        question, title = test["name"].split(": ", 1)
        item = CheckItem.from_parent(session, name=test["name"], nodeid=f"{question}::{title}")
        item.test = test
        item.user_properties += test["extra_data"].items()
        item.user_properties += [("score", test["score"]), ("max_score", test["max_score"])]
        session.ihook.pytest_itemcollected(item=item)
        items.append(item)


def _graded_tests(option: Namespace) -> list[Test]:
    """Return the tests of the submission's results.json, or raise UsageError if it has no score."""
    submission = option.submission
    try:
        if not submission.exists():
            raise KitError(f"{submission} does not exist.")
        homework = built_homework(Path.cwd(), option.assignment)
        names = [stem(submission.name)]
        verdict = grade_upload(homework, submission, names, confined=not option.unconfined)
    except KitError as error:
        raise pytest.UsageError(str(error)) from None
    if not verdict.scored:
        raise pytest.UsageError(f"No score ({verdict.status}): {verdict.cause}.")
    return list(results(homework, verdict)["tests"])
