"""The fixtures that several files of tests share."""

import shutil
from collections import Counter

import pytest
from playwright.sync_api import sync_playwright

from browsers import found
from gpikit.course.settings.reading import load_homework
from gpikit.grading.judge import Judge
from gpikit.release.build import build
from haste import haste
from helpers import SECRET, new_course
from term import Term


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark every second case of a sampled test as slow."""
    counts = Counter()
    for item in items:
        if item.get_closest_marker("sampled"):
            counts[item.function] += 1
            if counts[item.function] % 2 == 0:
                item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def in_haste():
    """Let the many commands that run in this process share what each would make anew."""
    with haste():
        yield


@pytest.fixture(scope="session")
def homework(tmp_path_factory):
    """Return policy-iteration, built once. A test that changes the course uses `course`."""
    built = new_course(tmp_path_factory.mktemp("course"), SECRET)
    build(built)
    return built


@pytest.fixture
def course(homework, tmp_path):
    """Return a copy of the built course, which a test may change."""
    shutil.copytree(homework.folder, tmp_path / "course")
    return load_homework(tmp_path / "course", homework.name)


@pytest.fixture(scope="session")
def judge(homework):
    """Yield a confined judge with the default limits."""
    with Judge(homework, confined=True) as running:
        yield running


@pytest.fixture(scope="session")
def hasty(tmp_path_factory):
    """Yield a judge with short limits, for code that never ends."""
    limits = "[limits]\nstatement_seconds = 0.5\ncall_seconds = 0.5\n"
    limits += "memory_mb = 100\nwritten_mb = 2\n"
    homework = new_course(tmp_path_factory.mktemp("hasty"), more=limits)
    with Judge(homework, confined=True) as running:
        yield running


@pytest.fixture
def term(tmp_path):
    """Yield a course whose judge runs no code. See `term.Term`."""
    with Term(tmp_path / "course") as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    """Yield a running Chromium."""
    chromium = found("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        running = playwright.chromium.launch(executable_path=chromium)
        yield running
        running.close()
