"""Results that have labels, are tiny, hold NaN or are large."""

import pytest

from gpikit.common.errors import KitError
from gpikit.course.builds.as_built import built_homework
from gpikit.grading.judge import Judge
from gpikit.release.build import build
from gpikit.release.proof import MODEL_PASSES, prove
from helpers import grade, lost
from manual import course_with, solved

HEAD = '"""A question."""\nimport numpy as np\nTITLE, POINTS = "A title", 4\n'
TINY = HEAD + "def tiny(p):\n    return p**40\ndef cases(rng):\n    yield rng.uniform(0.2, 0.4)\n"
GAPS = HEAD + (
    "def gaps(x):\n    return np.where(x > 0, x, np.nan)\n"
    "def cases(rng):\n    yield np.array([-1, 1, -1]) * rng.uniform(1, 2, 3)\n"
)
FILES = {
    "requirements.txt": "pandas\n",
    "questions/means.py": HEAD
    + """
import pandas as pd
def means(states, returns):
    return pd.Series(returns).groupby(states).mean()
def cases(rng):
    yield ["b", "a", "c", "a"], rng.normal(size=4)
""",
    "questions/ranked.py": HEAD
    + """
import pandas as pd
def ranked(x):
    return pd.DataFrame({"x": x, "name": list("pqr")}, list("abc")).sort_values("x")
def cases(rng):
    yield np.array([3, 1, 2]) + rng.uniform(0, 0.5, 3)
""",
    "questions/tiny.py": TINY + "RELATIVE_TOLERANCE = 1e-6\n",
    "questions/gaps.py": GAPS.replace("A question.", "Put NaN in place of the others."),
    "questions/many.py": HEAD
    + """
SOLUTION = "many = [n / 7 for n in range(30_000)]"
def answers(problem):
    return {"many": np.arange(30_000) / 7}
""",
}
MEANS = "import pandas as pd\ndef means(s, r):\n    m = pd.Series(r).groupby(s).mean()\n    return "
NULLABLE = (
    "import pandas as pd\ndef gaps(x):\n"
    "    return pd.Series(x, dtype='Float64').where(x > 0).astype(object)"
)
RANKED = (
    "import pandas as pd\ndef ranked(x):\n"
    "    t = pd.DataFrame({'x': x, 'name': list('pqr')}, list('abc'))\n    return "
)


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    build(course_with(folder, FILES, name="own"))
    with Judge(built_homework(folder, "own"), confined=True) as running:
        yield running


@pytest.mark.parametrize(
    ("question", "answer", "is_right"),
    [
        ("means", MEANS + "m[::-1]", True),
        ("means", MEANS + "m.to_numpy()", True),
        ("means", MEANS + "pd.Series(m.to_numpy(), ['b', 'a', 'c'])", False),
        ("means", MEANS + "pd.Series(m.to_numpy(), ['x', 'y', 'z'])", False),
        ("ranked", RANKED + "t.iloc[np.argsort(x)]", True),
        ("ranked", RANKED + "t", False),
        ("ranked", RANKED + "t.sort_values('x').rename(columns={'x': 'y'})", False),
        ("tiny", "def tiny(p):\n    return np.exp(40 * np.log(p))", True),
        ("tiny", "def tiny(p):\n    return 0.0", False),
        ("tiny", "def tiny(p):\n    return p**41", False),
        ("gaps", "def gaps(x):\n    return [v if v > 0 else float('nan') for v in x]", True),
        ("gaps", "import pandas as pd\ndef gaps(x):\n    return pd.Series(x).where(x > 0)", True),
        ("gaps", NULLABLE, True),
        ("gaps", "def gaps(x):\n    return np.maximum(x, 0)", False),
        ("gaps", "def gaps(x):\n    return x * np.nan", False),
        ("many", "many = np.arange(30_000) / 7", True),
        ("many", "many = np.arange(30_000) / 8", False),
    ],
)
def test_a_result_is_judged_by_all_that_it_says(judge, question, answer, is_right):
    verdict = grade(judge, solved(judge.homework, **{question: answer}))
    assert list(lost(verdict)) == ([] if is_right else [question])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("tiny", TINY, "0 would get full marks"),
        ("tiny", TINY.replace("p**40", "p**40, [p**50]"), "0 would get full marks"),
        ("tiny", TINY.replace("p**40", "p < 1"), "always returns the same"),
        ("tiny", HEAD + "def answers(problem):\n    return {'p': 1e-5}", "0 would get full marks"),
        ("gaps", GAPS, "gives NaN. If that is right, say where"),
    ],
)
def test_a_build_names_what_is_wrong_with_such_a_key(tmp_path, name, text, message):
    with pytest.raises(KitError, match=message):
        build(course_with(tmp_path, {f"questions/{name}.py": text}, name="own"))


SLOW = '''"""Count."""
import time
TITLE, POINTS = "Slow", 1
def count(n):
    end = time.process_time() + 0.2
    while time.process_time() < end:
        pass
    return n / 3
def test_it(student):
    assert student.count(1) == 1 / 3
'''


def test_a_solution_needs_room_and_a_question_can_state_its_time(tmp_path):
    limits = "[limits]\ncall_seconds = 0.4"
    homework = course_with(tmp_path, {"questions/count.py": SLOW}, limits, name="own")
    with Judge(homework, confined=False) as judge, pytest.raises(KitError, match="SECONDS = 5"):
        prove(judge, MODEL_PASSES, solved(homework))
    homework = course_with(
        tmp_path, {"questions/count.py": SLOW + "SECONDS = 5"}, limits, name="own"
    )
    slower = homework.answers.edited("count", {"0.2": "0.7"})
    with Judge(homework, confined=True) as judge:
        assert grade(judge, solved(homework, count=slower)).questions["count"].passed
        assert "may take 5 seconds" in judge.handout


def test_a_listed_library_does_not_count_against_the_students_memory(tmp_path):
    source = SLOW.replace("import time", "import time\nimport pandas").replace(
        "0.2", "pandas.Series([0]).sum()"
    )
    files = {"questions/count.py": source, "requirements.txt": "gymnasium\npandas"}
    homework = course_with(tmp_path, files, "[limits]\nmemory_mb = 10", name="own")
    with Judge(homework, confined=True) as judge:
        uses_it = f"import gymnasium\n{homework.answers.code('count')}"
        verdict = grade(judge, solved(homework, count=uses_it))
    assert (verdict.questions["count"].passed, verdict.remarks) == (True, [])
