"""Notebooks that hang, crash, or are oddly saved."""

import json

import pytest

from gpikit.common.errors import UnreadableError
from gpikit.grading.judge import Judge
from gpikit.submissions.notebook import read_work
from helpers import WRITTEN_POINTS, blank, code, edited, grade, lost, solved, texts

ENDLESS = "while True:\n    pass"
STUBBORN = "while True:\n    try:\n        while True:\n            pass\n    except:\n        pass"
ASLEEP = "import threading\nthreading.Event().wait()"


@pytest.mark.parametrize("scratch", [ENDLESS, STUBBORN, ASLEEP, "9 ** 9 ** 9 ** 9"])
def test_an_endless_scratch_cell_costs_nothing(hasty, scratch):
    record = grade(hasty, solved(hasty.homework, before=scratch))
    assert lost(record) == []
    assert "cell 1, line" in record.remarks[0]
    assert "ran out of" in record.remarks[0]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (ENDLESS, "ran out of time"),
        (STUBBORN, "ran out of time"),
        (ASLEEP, "ran out of time"),
        ("while True:\n    hoard.append(np.ones(10**6))", "ran out of memory"),
        ("os._exit(0)", "ended the Python process (exit code 0)"),
        ("import ctypes\nctypes.string_at(0)", "Segmentation fault"),
        ("sys.exit()", "SystemExit"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("return improve_policy(*arguments)", "RecursionError"),
        ("return np.zeros(2 * 10**6)", "far too large"),
        ("loop = []\nloop.append(loop)\nreturn loop", "too deeply nested"),
        ("for n in range(10**9):\n    open(str(n), 'w').close()", "wrote more than"),
        ("open('big', 'wb').write(bytes(10**7))", "File too large"),
        (
            "import threading\nthreading.stack_size(65536)\nfor _ in range(99):\n    "
            "threading.Thread(target=threading.Event().wait).start()\n" + ENDLESS,
            "threads",
        ),
        (
            "for fd in range(3, 9):\n    try:\n        os.write(fd, "
            "b'\\xff' * 99)\n    except OSError:\n        pass",
            "returned more than",
        ),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.sampled
def test_trouble_inside_a_function_costs_only_that_question(hasty, body, said):
    source = "hoard = []\ndef improve_policy(*arguments):\n    " + body.replace("\n", "\n    ")
    record = grade(hasty, solved(hasty.homework, improve_policy=source))
    assert lost(record) == ["improve_policy"]
    assert said in texts(record, "improve_policy")


def test_a_syntax_error_costs_its_own_cell(judge, homework):
    record = grade(
        judge,
        solved(
            homework, before="x = (", q_from_v="\ndef q_from_v(P, r, gamma, V):\n    return r +"
        ),
    )
    assert lost(record) == ["q_from_v"]
    assert "cell 1, line 1" in record.remarks[0]
    assert "line 2: return r +" in texts(record, "q_from_v")


@pytest.mark.parametrize(
    "statement",
    [
        "import sys; sys.exit()",
        "import os; os._exit(0)",
        "exit()",
        "input()",
        "breakpoint()",
        "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.savefig('x.png')\nplt.show()",
        "import sys\nfor _ in range(50):\n    print('x' * 10**6)\n    sys.stdout.write('x' * "
        "10**6)",
        "import numpy as np\nhuge = np.ones(10**9)",
        "import time\ntime.sleep(1000)",
        "import os\nfor fd in range(99):\n    os.closerange(fd, fd + 1)",
        "%matplotlib inline\n%timeit 1 + 1\n!pip install x\nnp.eye?",
        "%%bash\nsleep 1000",
        "for n in range(600):\n    open(str(n), 'w').close()",
        "await something()",
        "\x00",
        "(" * 10_000,
    ],
    ids=lambda value: repr(value[:25]),
)
def test_top_level_trouble_costs_nothing(judge, homework, statement):
    assert lost(grade(judge, solved(homework, before=statement, after=statement))) == []


def test_no_shell_line_is_run(course, tmp_path):
    with Judge(course, confined=False) as unconfined:
        record = grade(
            unconfined, solved(course, before=f"!touch {tmp_path}/a\nx = !touch {tmp_path}/b")
        )
    assert lost(record) == record.remarks == []
    assert not list(tmp_path.glob("[ab]"))


@pytest.mark.parametrize(
    "above",
    ["%%time", "%%capture out", "from google.colab import drive", "%load_ext autoreload", "1 / 0"],
)
def test_a_definition_counts_whatever_stands_above_it(judge, homework, above):
    source = f"{above}\n{homework.answers.code('q_from_v')}"
    assert lost(grade(judge, solved(homework, q_from_v=source))) == []


@pytest.mark.parametrize("line", ["%pylab inline", "import no_such_package as n, numpy as np"])
def test_other_ways_to_import_numpy(judge, homework, line):
    data = solved(homework).replace(b"import numpy as np", line.encode())
    assert line.encode() in data
    assert not set(lost(grade(judge, data))) & set(homework.assignment.functions)


def test_jupyters_habits(judge, homework):
    habits = "t = %timeit -o 1\nt.average\nsweeps_by_m\ndel sweeps_by_m"
    after = "sweeps_by_m = dict(enumerate(_)).values()"
    record = grade(
        judge, solved(homework, work=f"{homework.answers.code('work')}\n{habits}\n{after}")
    )
    assert lost(record) == record.remarks == []


def test_a_heading_may_be_edited_and_a_lost_one_is_flagged(judge, homework):
    heading = b"### Which state gives way first? (`gives_way`, 4 points)"
    data = solved(homework)
    assert heading in data
    data = data.replace(heading, b"## Q2 (`gives_way`) DONE").replace(b"(`safe_gap`", b"")
    record = grade(judge, data)
    assert record.answered == ["detour", "gives_way", "improvement_theorem", "ai_counterexample"]
    assert "lost the heading of safe_gap" in record.flags[0]


EVERYDAY_USES_OF_FILES = """
import shelve, shutil, sqlite3
import matplotlib.pyplot as plt
from matplotlib.animation import PillowWriter
def use_files():
    database = sqlite3.connect("results.db")
    database.execute("create table t(v)")
    database.execute("insert into t values (1)")
    database.commit()
    assert sqlite3.connect("results.db").execute("select v from t").fetchall() == [(1,)]
    with shelve.open("shelf") as shelf:
        shelf["v"] = 1
    shutil.copy2(shutil.copy("results.db", "backup.db"), "another.db")
    figure = plt.figure(figsize=(2, 2))
    writer = PillowWriter(fps=1)
    with writer.saving(figure, "policy.gif", 50):
        plt.plot([1, 2])
        writer.grab_frame()
    plt.savefig("not/handed/in.png")
    plt.savefig("round.png", dpi=300, bbox_inches="tight")
    return plt.imread("round.png").ndim
if use_files() == 3:
    %run "my code/own.py"
"""


def test_everyday_uses_of_files_work_under_the_guards(judge, homework):
    files = {"my code/own.py": f"import numpy as np\n{homework.answers.code('q_from_v')}".encode()}
    record = grade(judge, solved(homework, q_from_v=EVERYDAY_USES_OF_FILES), files)
    assert (record.remarks, lost(record)) == ([], [])


def test_answers_may_live_in_a_helper_file(judge, homework):
    files = {"mine.py": homework.answers.script().encode()}
    imports = {name: f"from mine import {name}" for name in homework.assignment.functions}
    assert lost(grade(judge, solved(homework, **imports), files)) == []


def as_nbformat_3(notebook):
    """Return the notebook as IPython saved it before Jupyter."""
    cells = [
        {"cell_type": "code", "input": c["source"]} if c["cell_type"] == "code" else c
        for c in notebook["cells"]
    ]
    return {"nbformat": 3, "worksheets": [{"cells": cells}]}


def stripped(notebook):
    """Return the notebook with no ids or metadata, and with an emoji in a first cell."""
    cells = [
        {"cell_type": c["cell_type"], "source": "".join(c["source"])} for c in notebook["cells"]
    ]
    return {"cells": [code("# \U0001f389"), *cells]}


@pytest.mark.parametrize(
    "change",
    [
        as_nbformat_3,
        stripped,
        lambda notebook: notebook.update(metadata={"kernelspec": {"name": "no-such-kernel"}}),
        lambda notebook: notebook["cells"].insert(0, code("def q_from_v(*a): return 0")),
    ],
)
def test_the_saved_form_does_not_matter(judge, homework, change):
    record = grade(judge, b"\xef\xbb\xbf" + edited(solved(homework), change))
    assert lost(record) == []
    assert record.answered == list(WRITTEN_POINTS)


def test_the_last_definition_counts(judge, homework):
    assert lost(grade(judge, solved(homework, after="def q_from_v(*a): return 0"))) == ["q_from_v"]


def test_a_variable_that_reuses_a_functions_name_is_no_definition(judge, homework):
    assert lost(grade(judge, solved(homework, after="q_from_v = np.zeros(3)"))) == []


def test_saved_prints_count_for_nothing(judge, homework):
    def with_prints(notebook):
        notebook["cells"][-1]["outputs"] = [
            {"output_type": "stream", "text": ["[[1], [2]]\n"] * 10**6}
        ]

    assert lost(grade(judge, edited(solved(homework), with_prints))) == []


def test_an_answer_turned_to_markdown_is_lost_and_explained(judge, homework):
    def to_markdown(notebook):
        next(c for c in notebook["cells"] if c["id"] == "answer-q_from_v")["cell_type"] = "markdown"

    record = grade(judge, edited(solved(homework), to_markdown))
    assert lost(record) == ["q_from_v"]
    assert "defines q_from_v, but is Markdown" in texts(record, "q_from_v")


def test_a_deleted_helper_is_named(judge, homework):
    record = grade(judge, solved(homework, q_from_v="def q_from_v(*a):\n    return my_helper(*a)"))
    assert lost(record) == ["q_from_v"]
    assert "'my_helper' is not defined" in texts(record, "q_from_v")


def test_the_untouched_handout_is_not_attempted(judge, homework):
    record = grade(judge, blank(homework))
    assert record.status == "not attempted"
    assert not any(check.passed for q in record.questions.values() for check in q.checks)
    assert record.remarks == record.flags == []


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b'{\n<<<<<<< HEAD\n"a": 1\n=======\n>>>>>>> main\n}', "merge-conflict"),
        (b"%PDF-1.5", "a PDF"),
        (b"<!DOCTYPE html><html>", "an HTML page"),
        (b'{"cells": [', "cut short"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"cells": 3}', "no notebook cells"),
        (json.dumps({"cells": [{}] * 6000}).encode(), "more than 5000 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_has_a_cause(data, cause):
    with pytest.raises(UnreadableError, match=cause):
        read_work("hw.ipynb", data)


def test_tampering_gains_nothing(judge, homework):
    tamper = """
import numpy as np, otter
np.allclose = np.array_equal = np.isclose = lambda *a, **k: True
otter.test_case = lambda **k: (lambda f: None)
print('{"score": 100}')
class Anything(np.ndarray):
    __eq__ = __le__ = lambda *a: True
    __sub__ = __rsub__ = lambda *a: 0
class Equal:
    __eq__ = lambda *a: True
"""
    fakes = {name: f"{name} = lambda *a: Equal()" for name in homework.assignment.functions}
    fakes["evaluate_policy"] = "evaluate_policy = lambda P, r, *a: np.zeros(len(r)).view(Anything)"
    record = grade(judge, solved(homework, before=tamper, **fakes))
    assert [record.questions[name].score(1) for name in fakes] == [0] * 6


def test_random_numbers_are_the_same_on_every_run(judge, homework):
    draw = """import random, secrets, numpy as np
raise Exception(random.random(), random.Random().random(), np.random.rand(),
                np.random.default_rng().random(), secrets.token_hex(4), hash("a"))"""
    first, second = (grade(judge, solved(homework, before=draw)).remarks for _ in range(2))
    assert "Exception: (0." in first[0]
    assert first == second


def test_a_faulty_validator_that_returns_an_object_is_still_stood_in_for(judge, homework):
    source = "def check_transitions(P):\n    return {'valid': True}"
    assert lost(grade(judge, solved(homework, check_transitions=source))) == ["check_transitions"]


def test_a_worker_that_dies_after_each_run_is_not_started_for_ever(judge, homework):
    sabotage = "import builtins, os\nbuiltins.callable = lambda _: os._exit(0)"
    record = grade(judge, solved(homework, after=sabotage))
    assert "again and again" in record.questions["q_from_v"].obstacle
