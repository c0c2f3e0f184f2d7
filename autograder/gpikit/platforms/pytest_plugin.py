"""One submission under pytest, with a test for each check.

pytest -p gpikit.platforms.pytest_plugin --submission FILE
"""

from pathlib import Path
from typing import Any

import pytest

from .. import DEFAULT_ASSIGNMENT
from ..common.errors import KitError
from ..course.built import built_homework
from ..reports.results import results
from ..submissions.notebook import stem
from .gradescope import grade_upload


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--submission", required=True, type=Path, help="a notebook, script or zip")
    parser.addoption("--assignment", default=DEFAULT_ASSIGNMENT)
    parser.addoption("--unconfined", action="store_true", help="give student code all your rights")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Pytest would otherwise import a conftest.py that lies beside the submission."""
    early_config.known_args_namespace.noconftest = True


def pytest_ignore_collect() -> bool:
    """Nor may it import a test file that a student handed in."""
    return True


class CheckItem(pytest.Item):
    test: dict[str, Any]

    def runtest(self) -> None:
        if self.test["status"] == "failed":
            pytest.fail(self.test["output"], pytrace=False)

    def repr_failure(self, excinfo: Any, style: Any = None) -> str:
        return str(self.test["output"])

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, self.name


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    option = session.config.option
    try:
        if not option.submission.exists():
            raise KitError(f"{option.submission} does not exist.")
        homework = built_homework(Path.cwd(), option.assignment)
        names = [stem(option.submission.name)]
        verdict = grade_upload(homework, option.submission, names, not option.unconfined)
    except KitError as error:
        raise pytest.UsageError(str(error)) from None
    if not verdict.scored:
        raise pytest.UsageError(f"No score ({verdict.status}): {verdict.cause}.")
    items.clear()
    for test in results(homework, verdict)["tests"]:
        question, title = test["name"].split(": ", 1)
        item = CheckItem.from_parent(session, name=test["name"], nodeid=f"{question}::{title}")
        item.test = test
        item.user_properties += [
            *test["extra_data"].items(),
            *((k, test[k]) for k in ("score", "max_score")),
        ]
        session.ihook.pytest_itemcollected(item=item)
        items.append(item)
