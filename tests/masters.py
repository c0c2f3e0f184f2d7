"""Small synthetic masters, in Otter's form and in nbgrader's."""

import json


def cell(kind, source, shows=None, prints=None, **nbgrader):
    """Return a cell. A code cell may have the result and the print that were saved with it."""
    made = {"cell_type": kind, "source": source.strip("\n"), "metadata": {}}
    if nbgrader:
        made["metadata"]["nbgrader"] = nbgrader
    if kind == "code":
        made |= {"execution_count": 1, "outputs": []}
    if prints:
        made["outputs"].append({"output_type": "stream", "name": "stdout", "text": prints})
    if shows:
        made["outputs"].append({"output_type": "execute_result", "data": {"text/plain": shows}})
    return made


def code(source, shows=None, **more):
    return cell("code", source, shows, **more)


def text(source, **more):
    return cell("markdown", source, **more)


def raw(source):
    return cell("raw", source)


def question(settings, prompt, solution, tests=()):
    """Return the cells of one of Otter's questions."""
    cells = [raw(f"# BEGIN QUESTION\n{settings}"), text(prompt), raw("# BEGIN SOLUTION")]
    cells += [code(solution) if isinstance(solution, str) else solution, raw("# END SOLUTION")]
    if tests:
        cells += [raw("# BEGIN TESTS"), *tests, raw("# END TESTS")]
    return [*cells, raw("# END QUESTION")]


def notebook(cells):
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()


OTTER = [
    raw("# ASSIGNMENT CONFIG\nautograder_files: [keys.py]\nplugins: [some.Plugin]"),
    text("# Walks\nShift with `1 << 2`, as in\n```python\nshifted = 1 << 2\n```"),
    code("""
import numpy as np
import otter
grader = otter.Notebook()
steps = np.loadtxt("steps.txt")
def is_near(a, b):
    return np.isclose(a, b)
"""),
    *question(
        "name: q1\npoints: 3",
        "Write `halve`.",
        "def halve(x):\n    return np.float64(x) / 2 # SOLUTION",
        [
            code("halve(3)", shows="1.5"),
            code("is_near(halve(1), 0.5)", shows="True"),
            code("# HIDDEN\nimport keys\nhalve(keys.LARGE) == 500", shows="True"),
        ],
    ),
    *question(
        "name: q2",
        "Set `x` to half the sum of the steps.",
        "x = halve(steps.sum()) # SOLUTION",
        [
            code(
                '""" # BEGIN TEST CONFIG\npoints: 2\nfailure_message: Sum first.\n'
                '""" # END TEST CONFIG\nx',
                shows="np.float64(3.0)",
            )
        ],
    ),
    *question(
        "name: q2.1\npoints: 1\nall_or_nothing: true",
        "Now let `x` be a list of two ones.",
        '# BEGIN SOLUTION NO PROMPT\nx = [1, 1]\n# END SOLUTION\n""" # BEGIN PROMPT\nx = [___]\n'
        '"""; # END PROMPT',
        [code("len(x)", shows="2"), code("# HIDDEN\nx", shows="[1, 1]")],
    ),
    *question(
        "name: draw",
        "Set `roll` to a random number.",
        "np.random.seed(1)\nroll = np.random.rand() # SOLUTION",
        [code("round(roll, 3)", shows="0.417")],
    ),
    *question(
        "name: greet\npoints: 2",
        "Write `greet`, which prints.",
        "def greet():\n    print('hello') # SOLUTION",
        [code("greet()", prints="hello\n"), code("greet is None", shows="True")],
    ),
    *question(
        "name: why\nmanual: true\npoints: 2", "Why halve?", text("Since two halves make one.")
    ),
    *question("name: plot\nmanual: true\npoints: 1", "Plot them.", "plt.plot(steps) # SOLUTION"),
]

NBGRADER = [
    text("# Lists"),
    text("## Doubling (2 points)\nWrite `double`."),
    code(
        "def double(items):\n    ### BEGIN SOLUTION\n    return [factor * x for x in items]\n"
        "    ### END SOLUTION",
        solution=True,
        grade_id="cell-0123456789abcdef",
    ),
    code(
        "from nose.tools import assert_equal\nfactor = 2\nsample = [1, 2]\n"
        "assert_equal(double(sample), [2, 4])\n### BEGIN HIDDEN TESTS\n"
        "assert_equal(double([]), [])\n### END HIDDEN TESTS",
        grade=True,
        points=2,
        grade_id="test_double",
    ),
    text("Write `total`, with `double`."),
    code("def total(items):\n    return sum(double(items))", solution=True, grade_id="adding"),
    code("assert_equal(total(sample), 6)", grade=True, points=1, grade_id="test_total"),
    code(
        "kept = double\ndel double\ntry:\n    total([1])\n    assert False\nexcept NameError:\n"
        "    pass\nfinally:\n    double = kept",
        grade=True,
        points=1,
        grade_id="test_calls",
    ),
    text("Explain it."),
    text("It adds up.", solution=True, grade=True, points=3, grade_id="explain"),
]
