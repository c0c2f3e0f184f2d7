"""A synthetic master of Otter's, and a class's answers to it. They are fixed."""

import json
from typing import Any, NamedTuple

import nbformat


class Question(NamedTuple):
    """One question of the master. Its first test is public, and the others are hidden."""

    start: str  # the line that students get
    solution: str
    wrong: str
    tests: list[str]


QUESTIONS = [
    Question(
        "def mean_of(x):",
        "    return sum(x) / len(x)",
        "    return sum(x) / (len(x) + 1)",
        ["assert mean_of([1, 2, 3]) == 2", "assert np.isclose(mean_of(data), data.mean())"],
    ),
    Question(
        "def variance_of(x):",
        "    return mean_of((x - mean_of(x)) ** 2)",
        "    return mean_of(abs(x - mean_of(x)))",
        ["assert variance_of(np.ones(3)) == 0", "assert np.isclose(variance_of(data), data.var())"],
    ),
    Question(
        "# Standardise the data.",
        "scores = (data - data.mean()) / data.std()",
        "scores = data - data.mean()",
        ["assert scores.shape == data.shape", "assert np.isclose(scores.std(), 1)"],
    ),
    Question(
        "def discounted(rewards, gamma):",
        "    return sum(gamma**t * reward for t, reward in enumerate(rewards))",
        "    return sum(gamma * reward for reward in rewards)",
        ["assert discounted([], 0.5) == 0", "assert discounted([4, 4, 4], 0.5) == 7"],
    ),
    Question(
        "def step(x, slope, rate):",
        "    return x - rate * slope(x)",
        "    return x + rate * slope(x)",
        ["assert step(1, abs, 0) == 1", "assert step(4, lambda x: 2 * x, 0.25) == 2"],
    ),
    Question(
        "# Fit a line by least squares.",
        "slope, level = np.polyfit(np.arange(len(data)), data, 1)",
        "level, slope = np.polyfit(np.arange(len(data)), data, 1)",
        ["assert np.isfinite(slope)", "assert abs(slope - 0.1) < 0.01"],
    ),
    Question(
        "def counts(words):",
        "    return {word: words.count(word) for word in words}",
        "    return {word: 1 for word in words}",
        ["assert counts(['a']) == {'a': 1}", "assert counts(list('aba')) == {'a': 2, 'b': 1}"],
    ),
    Question(
        "def softmax(x):",
        "    return np.exp(x - x.max()) / np.exp(x - x.max()).sum()",
        "    return x / x.sum()",
        ["assert np.isclose(softmax(data).sum(), 1)", "assert softmax(data - 9).min() > 0"],
    ),
]
SET_UP = """import numpy as np
data = 0.1 * np.arange(100) + np.cos(np.arange(100))"""


def master() -> bytes:
    """Return the master's file."""
    new: Any = nbformat.v4
    cells = [new.new_raw_cell("# ASSIGNMENT CONFIG\ngenerate: true\nexport_cell: false")]
    cells += [new.new_markdown_cell("# Some statistics"), new.new_code_cell(SET_UP)]
    for number, question in enumerate(QUESTIONS, start=1):
        public, *hidden = question.tests
        cells += [
            new.new_raw_cell(f"# BEGIN QUESTION\nname: q{number}\npoints: 2"),
            new.new_markdown_cell(f"Question {number}: complete the cell."),
            new.new_raw_cell("# BEGIN SOLUTION"),
            new.new_code_cell(f"{question.start}\n{question.solution} # SOLUTION"),
            new.new_raw_cell("# END SOLUTION"),
            new.new_raw_cell("# BEGIN TESTS"),
            new.new_code_cell(public),
            *(new.new_code_cell(f"# HIDDEN\n{test}") for test in hidden),
            new.new_raw_cell("# END TESTS"),
            new.new_raw_cell("# END QUESTION"),
        ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return json.dumps(new.new_notebook(cells=cells, metadata={"kernelspec": kernel})).encode()


def submission(handout: bytes, student: int) -> bytes:
    """Return Otter's handout, filled in. Every third student gets one question wrong."""
    notebook = json.loads(handout)
    mistaken = QUESTIONS[student // 3 % len(QUESTIONS)] if student % 3 == 0 else None
    for cell in notebook["cells"]:
        for question in QUESTIONS:
            if "".join(cell["source"]).startswith(question.start):
                answer = question.wrong if question is mistaken else question.solution
                cell["source"] = f"{question.start}\n{answer}  # by student {student}"
    return json.dumps(notebook).encode()
