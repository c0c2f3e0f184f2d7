"""A loop is ended early only if it would never end. Each test runs it in a real worker."""

import pytest

from gpikit.grading.notebook_run import Notebook, NotebookRun
from gpikit.submissions.notebook import script_work

# This keeps a loop busy for longer than it takes to be looked at, and changes nothing.
WORK = "np.linalg.inv(np.eye(60))"
SETUP = "import itertools, random, threading, time\nimport numpy as np\n"


def run(judge, source):
    """Return whether the script was stopped, and the seconds that it was charged."""
    notebook = Notebook(judge.server, script_work(f"{SETUP}{source}\ndone = 1"), ["done"])
    running = NotebookRun(notebook)
    running.read("done")
    running.close()
    assert all(trouble.timed_out for trouble in running.troubles.values())
    return bool(notebook.stopped), notebook.seconds


@pytest.mark.parametrize(
    "source",
    [
        "while True:\n    pass",
        "from numpy.linalg import solve\nn = 0\nwhile solve([[1]], [1])[0]:\n    n = n + 1",
        "V = np.ones(3)\nwhile not abs(V).max() < 0.1:\n    V = V * 1e30 - V",
        "def f(p):\n    history, n = [], 0\n    while True:\n        history.append(p)\n"
        "        n += 1\n        p = g(p)\n        if p[0] > 5:\n            return history, n\n"
        "def g(p):\n    return (p + 1) % 3\n"
        "[f(np.zeros(2)) for _ in range(2)]",
        "while True:\n    x = 0\n    while x < 1:\n        x = x * 2",
    ],
)
def test_a_loop_that_only_goes_round_is_ended_early(judge, source):
    stopped, seconds = run(judge, source)
    assert stopped
    assert seconds < judge.homework.limits.statement_seconds / 2


@pytest.mark.parametrize(
    ("before", "test", "body"),
    [
        ("n = 0", "n < 3000", "n += 1"),
        ("seen = []", "len(seen) < 3000", "seen.append(0)"),
        ("seen = alias = []", "len(alias) < 3000", "seen.append(0)"),
        ("seen = []\nfull = lambda: len(seen) > 3000", "not full()", "seen.append(0)"),
        ("n = 0\ndef more():\n    return n < 3000", "more()", "n += 1"),
        ("def more(n=[0]):\n    n[0] += 1\n    return n[0] < 3000", "more()", "pass"),
        ("def more():\n    more.n += 1\n    return more.n < 3000\nmore.n = 0", "more()", "pass"),
        ("a = np.zeros(2)\nb = a[1:]", "b[0] < 3000", "a += 1"),
        ("numbers = itertools.count()", "next(numbers) < 3000", "pass"),
        ("step = itertools.count().__next__", "step() < 3000", "pass"),
        ("class C:\n    n = 0", "C.n < 3000", "C.n += 1"),
        ("np.random.seed(4)", "np.random.rand() > 2e-4", "pass"),
        ("from numpy.random import rand, seed\nseed(4)", "rand() > 2e-4", "pass"),
        ("rng = np.random.default_rng(3)", "rng.uniform() > 2e-4", "pass"),
        ("end = time.process_time() + 0.3", "time.process_time() < end", "pass"),
        (
            "end = time.process_time() + 0.3\ndef now():\n    import time as t\n"
            "    return t.process_time()",
            "now() < end",
            "pass",
        ),
        ("n = 0", "n < 3000", "n = n + 1"),
        (
            "class C(dict):\n    __getattr__ = dict.__getitem__\nc = C(n=0)",
            "c.n < 3000",
            "c['n'] += 1",
        ),
        (
            "todo, done = set(range(60)), {60}\ndef step():\n    s = todo.pop()\n"
            "    (done if s + 1 in done else todo).add(s)",
            "todo",
            "step()",
        ),
        (
            "import signal\nflag = []\nsignal.signal(signal.SIGALRM, lambda *_: flag.append(1))\n"
            "signal.setitimer(signal.ITIMER_REAL, 0.4)",
            "not flag",
            "pass",
        ),
        ("flag = []\nthreading.Timer(0.4, flag.append, [1]).start()", "not flag", "pass"),
    ],
)
def test_a_loop_that_will_end_is_left_alone(judge, before, test, body):
    stopped, _ = run(judge, f"{before}\nwhile {test}:\n    {WORK}\n    {body}")
    assert not stopped


def test_a_return_that_is_tried_until_it_works_is_left_alone(judge):
    source = f"""def f():
    seen = []
    while True:
        {WORK}
        seen.append(0)
        try:
            return seen[3000]
        except IndexError:
            pass
f()"""
    assert not run(judge, source)[0]


def test_a_loop_that_is_entered_again_and_again_is_left_alone(judge):
    source = f"for _ in range(1500):\n    n = 0\n    while n < 2:\n        n += 1\n        {WORK}"
    assert not run(judge, source)[0]


def test_code_that_keeps_its_locals_does_not_notice_the_watch(judge):
    source = f"""def f(a):
    kept, n = locals(), 0
    while n < 3000:
        n += 1
        {WORK}
    assert list(kept) == ["a"]
f(1)"""
    assert not run(judge, source)[0]
