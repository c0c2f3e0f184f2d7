"""The guards, tried only on files and loopback listeners that these tests make."""

import json
import os
import re
import socket
import sys
from unittest import mock

import psutil
import pytest

from gpikit.common.errors import KitError
from gpikit.grading.judge import Judge
from gpikit.reports.results import results
from gpikit.sandbox import selftest
from gpikit.sandbox.child import confine
from gpikit.sandbox.child import server as child_server
from gpikit.sandbox.child.confine import carved
from gpikit.sandbox.fork_server import ForkServer
from gpikit.sandbox.messages import Parse, Run
from gpikit.sandbox.readable import kit_folders, python_folders
from gpikit.sandbox.worker import Worker
from gpikit.submissions.notebook import script_work
from gpikit.submissions.upload import File, Upload
from helpers import grade, lost, mistake, solved


def error_of(judge, source):
    """Run one line as a student's script, and return the last line of any error."""
    work = script_work(f"if True:\n    import os, sys, socket\n    {source}")
    remarks = judge.grade(work).remarks
    return remarks[0].splitlines()[-1].strip() if remarks else ""


def test_the_self_test_finds_every_door_shut(judge):
    assert selftest.confine(judge.server) == []
    assert judge.server.mode == "sandbox"


def test_the_self_test_finds_every_door_open_without_confinement(homework):
    with Judge(homework, confined=False) as judge:
        doors = selftest.open_doors(judge.server)
    private = [f"read {path}" for path in (homework.folder, *kit_folders())]
    assert doors == [*private, *selftest.VITAL, *selftest.OTHER]


def test_grading_stops_where_the_guards_do_not_hold(homework, monkeypatch):
    monkeypatch.setattr(selftest, "open_doors", lambda *_: ["read other files"])
    with pytest.raises(KitError, match=r"(?s)could read other files.*container.*--unconfined"):
        Judge(homework, confined=True).prepare()


@pytest.mark.parametrize("package", kit_folders(), ids=lambda path: path.name)
def test_the_kit_cannot_be_imported_or_read(judge, package):
    importing = f"sys.path.append({str(package.parent)!r}); import {package.name}.__init__"
    assert "PermissionError" in error_of(judge, importing)
    assert "PermissionError" in error_of(judge, f"open({str(package / '__init__.py')!r})")


def test_no_answer_is_in_a_workers_memory(judge):
    homes = "{o.__module__ for o in gc.get_objects() if type(o) is type(lambda: 0)}"
    found = f"{{m for m in {homes} if str(m).startswith('gpikit') and 'sandbox' not in m}}"
    short = f"*(m.replace('gpikit_assignments.coursekit', 'c') for m in {found})"
    said = error_of(judge, f"import gc; gc.unfreeze(); raise Exception({short})")
    assert "c.outcome" in said
    assert not re.search(r"reference|solutions|homework|grading|\.\.\.", said)


@pytest.mark.parametrize(
    "attempt",
    [
        "open(PATH).read()",
        "os.listdir(os.path.dirname(PATH))",
        "open(PATH, 'a')",
        "open(PATH + '.new', 'w')",
        "os.remove(PATH)",
        "os.truncate(PATH, 0)",
        "os.chmod(PATH, 0o777)",
        "os.utime(PATH, (0, 0))",
        "os.link(PATH, 'mine')",
        "os.symlink(PATH, 'mine')",
        "os.rename(PATH, 'mine')",
        "os.kill(os.getppid(), 0)",
        "os.fork()",
        "os.execv(sys.executable, ['python'])",
        "os.setsid()",
        "import fcntl; fcntl.fcntl(0, fcntl.F_SETOWN, os.getppid())",
        "import resource; resource.prlimit(os.getppid(), resource.RLIMIT_NOFILE)",
        "open(f'/proc/{os.getppid()}/environ')",
    ],
)
def test_the_world_outside_is_closed(judge, tmp_path, attempt):
    (path := tmp_path / "grades.csv").write_text("marks")
    before = path.stat()
    assert "PermissionError" in error_of(judge, f"PATH = {str(path)!r}; {attempt}")
    assert path.stat() == before


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
def test_there_is_no_network(judge, kind):
    with socket.socket(type=kind) as listener:
        listener.bind(("127.0.0.1", 0))
        assert "PermissionError" in error_of(
            judge, f"socket.socket(type={int(kind)}).connect({listener.getsockname()})"
        )


def test_the_staffs_environment_stays_out(homework, monkeypatch):
    monkeypatch.setenv("STAFF_TOKEN", "x")
    with Judge(homework, confined=True) as judge:
        assert "KeyError" in error_of(judge, "os.environ['STAFF_TOKEN']")


def test_honest_code_has_libraries_threads_and_a_scratch_folder(judge):
    honest = (
        "import tqdm.auto; list(tqdm.auto.trange(3)); import pandas, scipy.optimize, sqlite3, "
        "tempfile, concurrent.futures as cf; "
        "pandas.DataFrame([1]).to_csv('a.csv'); tempfile.TemporaryFile().close(); "
        "assert cf.ThreadPoolExecutor(2).submit(abs, -1).result() == 1"
    )
    assert error_of(judge, honest) == ""
    assert "FileNotFoundError" in error_of(judge, "open('a.csv')")


def test_a_private_folder_among_the_libraries_is_carved_out():
    private = python_folders()[0] / "json"
    granted = list(carved(private.parent, [str(private)]))
    assert not any(private.is_relative_to(path) for path in granted)
    assert private.with_name("os.py") in granted


def test_nothing_is_left_behind(homework):
    server = ForkServer("sandbox", homework.limits, [])
    worker = Worker(server)
    worker.ask(Parse(1, "import os\nos.mkdir('locked', 0)"), 5)
    assert [worker.ask(Run(1, index), 5).kind for index in (0, 1)] == ["returned"] * 2
    server.close()
    assert not psutil.pid_exists(worker.pid)
    assert not worker.scratch.exists()


def test_the_graders_own_failure_is_not_a_zero(homework):
    upload = Upload((), "", files=(File("hw.ipynb", "", 0, 0),)), lambda _: solved(homework), []
    with Judge(homework, confined=True) as judge:
        real = judge.server.fork

        def dying(*arguments):
            os.kill(judge.server.process.pid, 9)
            return real(*arguments)

        judge.server.fork = dying
        record, _ = judge.grade_upload(*upload)
        assert record.status == "grader error"
        assert "score" not in results(homework, record)
        judge.server.fork = real
        assert lost(judge.grade_upload(*upload)[0]) == []


def rewards_that_only_hidden_cases_have(homework):
    """Return each hidden case's r[0, 0] as text, unless a public case holds that text too."""
    public_arguments = []
    first_rewards = set()
    for check in homework.function_checks:
        for case in check.cases:
            if not check.hidden:
                public_arguments.append(case.arguments)
            elif "r" in case.arguments:
                first_rewards.add(str(float(case.arguments["r"][0, 0])))
    public = json.dumps(public_arguments, default=lambda array: array.tolist())
    public += str([float(each["r"][0, 0]) for each in public_arguments if "r" in each])
    return [number for number in first_rewards if number not in public]


def test_nothing_from_a_hidden_case_is_visible(judge, homework):
    """The code remembers each gamma and r, and blurts them out whenever it can."""
    blurt = """
seen = []
def q_from_v(P, r, gamma, V):
    seen.append(float(r[0, 0]))
    raise Exception(str(seen[-12:]))
def policy_iteration(P, r, *rest):
    seen.append(float(r[0, 0]))
    print(seen)
    raise Exception(str(seen[-12:]))
"""
    record = grade(judge, solved(homework, after=blurt, **mistake(homework, "check-skips-rows")))
    outcome = results(homework, record)
    outcome["tests"] = [test for test in outcome["tests"] if test["visibility"] == "visible"]
    visible = json.dumps(outcome)
    assert "Exception: [1.0" in visible

    secrets = rewards_that_only_hidden_cases_have(homework)
    assert len(secrets) == 37
    for number in secrets:
        assert f" {number}," not in visible
        assert f" {number}]" not in visible


def test_no_submitted_file_can_be_imported_until_the_guards_are_up(tmp_path, monkeypatch):
    """Putting up a guard may import a module, which a submitted file must not replace."""
    seen = []

    class Service:
        def __init__(self, *_):
            pass

        def serve(self, confine):
            confine()

    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(child_server, "Service", Service)
    server = mock.Mock(children={}, vacant=[])
    server.setup.import_path = ["/libraries"]
    server.confinement.apply = lambda _: seen.extend(sys.path)
    server._confine = lambda scratch: child_server.Server._confine(server, scratch)
    child_server.Server._be_child(server, [], mock.Mock(path=str(tmp_path)))
    assert (seen, sys.path) == (["/libraries"], [str(tmp_path), "/libraries"])


def test_the_profile_for_macos_allows_no_way_to_the_name_service(tmp_path):
    profile = confine.seatbelt_profile([str(tmp_path)], [str(tmp_path)], str(tmp_path))
    version, default, *rules = profile.splitlines()
    assert (version, default) == ("(version 1)", "(deny default)")
    allowed = set()
    for rule in rules:
        allowed.update(re.match(r"\(allow ([^()]+)", rule)[1].split())
    besides_files = {operation for operation in allowed if not operation.startswith("file-")}
    assert besides_files == {
        "process-info*",
        "signal",
        "sysctl-read",
        "system-info",
        "system-socket",
    }


def test_the_profile_for_macos_grants_just_the_paths_that_it_is_given(tmp_path):
    library, scratch, link = tmp_path / 'a "b" \\', tmp_path / "scratch", tmp_path / "link"
    library.mkdir()
    scratch.mkdir()
    link.symlink_to(tmp_path / "zone")
    profile = confine.seatbelt_profile([str(library), str(link)], [], str(scratch))

    def granted(right):
        return re.findall(rf"(?m)^\(allow [^(]*{re.escape(right)}[^(]*\((.*)\)\)$", profile)

    writable = ['literal "/dev/null"', f'subpath "{scratch}"']
    assert granted("file-write*") == writable
    assert granted("file-read*") == [
        'literal "/"',
        rf'subpath "{tmp_path}/a \"b\" \\"',
        f'literal "{link}"',
        f'literal "{tmp_path}/zone"',
        *writable,
    ]
    assert f'literal "{tmp_path}"' in granted("file-read-metadata")


def test_a_profile_that_macos_refuses_is_an_error(monkeypatch):
    system = mock.Mock()
    monkeypatch.setattr(confine.ctypes, "CDLL", lambda _: system)
    system.sandbox_init.return_value = 0
    confine._enter_seatbelt("(version 1)")
    assert system.sandbox_init.call_args.args[:2] == (b"(version 1)", 0)
    system.sandbox_init.return_value = -1
    with pytest.raises(OSError, match="refused the sandbox's profile"):
        confine._enter_seatbelt("(version 1)")
