r"""
Each row `P[a, s]` must be a probability distribution: $P(s' \mid s, a) \ge 0$ and
$\sum_{s'} P(s' \mid s, a) = 1$. If one is not, the algorithms below still return numbers, and the
numbers mean nothing. So refuse such a model, and never repair it: that would hide the error.

**The rule.** Raise `ValueError` if `P` is not of shape `(A, S, S)`, if an entry is negative or not
finite, or if any row does not sum to 1. Otherwise return nothing. A sum that is off by up to `1e-9`
must pass, and one that is off by `1e-4` or more must fail. Nothing between is tested. That
allowance is for sums only: an entry that is even slightly below 0 is negative.
"""

from collections.abc import Callable, Iterator

import numpy as np

from gpikit.questions import (
    Draws,
    Example,
    QuizItem,
    Tier,
    before,
    misunderstanding,
    printed,
    require,
    rule,
    slip,
)
from gpikit_reference import solvers
from gpikit_solutions import models
from gpikit_solutions import quiz_numbers as quiz
from gpikit_solutions.policy_iteration import broken
from gpikit_solutions.policy_iteration.mistakes import REPAIR_IN_PLACE

TITLE = "Check the model"
POINTS = 5
MINUTES = 20
ORDER = 1
USES: list[str] = []
TOLERANCE = 1e-6


def check_transitions(P: np.ndarray) -> None:
    """Raise ValueError unless P, of shape (A, S, S), holds a distribution in every row."""
    if P.ndim != 3 or P.shape[1] != P.shape[2]:
        raise ValueError(f"P has shape {P.shape}, not (A, S, S)")
    if not np.isfinite(P).all():
        raise ValueError("P has an entry that is not finite")
    if (P < 0).any():
        raise ValueError("P has a negative entry")
    row_error = np.abs(P.sum(axis=2) - 1)
    if row_error.max() > 1e-6:
        raise ValueError("P has a row that does not sum to 1")


def expected(P: np.ndarray) -> None:
    if not solvers.is_stochastic(P):
        raise ValueError("P is broken")


def examples(*arrays: broken.Labelled) -> list[Example]:
    return [Example(P, label=label) for label, P in arrays]


def cases_sums(draws: Draws) -> Iterator[Example]:
    """broken normalisations: row sums"""
    P = broken.twin(draws, 3, 2)
    yield Example(P, label="valid")
    yield from examples(*broken.wrong_sums(P, draws.integer(0, 1), draws.integer(0, 2)))
    yield from examples(*broken.rounded(P))


def cases_entries(draws: Draws) -> Iterator[Example]:
    """broken normalisations: negative and non-finite entries"""
    P = broken.twin(draws, 4, 3)
    yield Example(P, label="valid")
    yield from examples(*broken.wrong_entries(P, 1, draws.integer(1, 2)))
    certain = models.deterministic(draws, 3, 2, 0).P
    yield Example(certain, label="valid: integer zeros and ones")
    yield Example(np.where(certain, 1.0, -0.0), label="valid: negative zeros")
    # Further from 0 than the 1e-9 that sums are allowed for rounding.
    yield from examples(broken.negative_entry(P, 2, 3, -5e-9))


def cases_shapes(draws: Draws) -> Iterator[Example]:
    """broken normalisations: shapes"""
    for label, mdp in models.built(draws, models.SIZES):
        yield Example(mdp.P, label=f"valid: {label.split(' (')[0]}")
    yield from examples(*broken.wrong_shapes(draws))


def cases_anywhere(draws: Draws, tier: Tier) -> Iterator[Example]:
    """broken normalisations: one bad row anywhere"""
    S, A = (4, 3) if tier is Tier.HIDDEN else (2, 3)
    P = broken.twin(draws, S, A)
    yield Example(P, label="valid")
    yield from examples(*broken.one_bad_row(P))
    if tier is Tier.HIDDEN:
        # Errors that are added up over rows, or averaged, show only where there are many.
        P = np.tile(broken.twin(draws, 2, 1), (650, 1, 1))
        yield Example(P * (1 + 8e-10), label="valid: 1300 rows that sum to 1 + 8e-10")
        off = broken.with_row(P, 0, 1, 1.00015 * P[0, 1])
        yield Example(off, label="one row in 1300 sums to 1.00015")


# Pieces of the model answer, which the edits below replace.
ROW_ERROR = "np.abs(P.sum(axis=2) - 1)"
SHAPE = "P.ndim != 3 or P.shape[1] != P.shape[2]"
FINITE = "not np.isfinite(P).all()"
NEGATIVE = "(P < 0).any()"
TOO_FAR = "row_error.max() > 1e-6"

MISTAKES = [
    rule(
        "check-too-strict",
        "You refuse rows that miss 1 only by rounding. Does 0.1 + 0.2 equal 0.3 in floating point?",
        {"> 1e-6": "!= 0"},
        {"1e-6": "1e-12"},
    ),
    rule(
        "check-too-loose",
        "Rows that are off by a little more than 1e-4 get through. How wide is your tolerance?",
        {"1e-6": "1e-3"},
        {"1e-6": "0.06"},
        {"1e-6": "0.11"},
    ),
    slip(
        "check-sums-columns",
        "You accept an array whose columns sum to 1, and refuse one whose rows do. "
        "Which axis is the next state?",
        {"axis=2": "axis=1"},
    ),
    slip(
        "check-first-action",
        "Only action 0 is being checked. Does the function end before it has seen the others?",
        {ROW_ERROR: "np.abs(P[0].sum(axis=1) - 1)"},
        before(f"if {FINITE}:", "P = P[:1]"),
    ),
    slip(
        "check-last-action",
        "Only the last action is being checked. Is the test inside the loop, or after it?",
        {ROW_ERROR: "np.abs(P[-1].sum(axis=1) - 1)"},
        before(f"if {FINITE}:", "P = P[-1:]"),
    ),
    slip(
        "check-skips-rows",
        "A bad row is found in some places and missed in others. Do your loops reach every (a, s)?",
        *(
            {TOO_FAR: f"(row_error[{rows}] > 1e-6).any()"}
            for rows in (":, :-1", ":, 1:", ":, 0", ":, -1", ":-1", "1:", ":2", ":, :3", "-1, -1")
        ),
    ),
    slip(
        "check-no-absolute",
        "Rows that miss 1 on one side are refused, and on the other accepted. "
        "What sign can an error have?",
        {ROW_ERROR: "P.sum(axis=2) - 1"},
        {ROW_ERROR: "1 - P.sum(axis=2)"},
    ),
    misunderstanding(
        "check-errors-cancel",
        "A row that is too large and one that is too small excuse each other. "
        "Is each row judged alone?",
        *({"P.sum(axis=2)": f"P.sum(axis=2).mean({axis})"} for axis in ("", "axis=0", "axis=1")),
    ),
    slip(
        "check-all-for-any",
        "You refuse P only when all of its rows are wrong. How many bad rows does it take?",
        {"row_error.max()": "row_error.min()"},
    ),
    misunderstanding(
        "check-no-row-sums",
        "Rows that do not sum to 1 are never refused. Is that test there, and can it be reached?",
        {TOO_FAR: "False"},
    ),
    rule(
        "check-zero-row",
        "A row of zeros gets through. Even a final state has a next state: "
        "what must its row sum to?",
        {TOO_FAR: "((row_error > 1e-6) & P.any(axis=2)).any()"},
    ),
    rule(
        "check-negatives",
        "A row with a negative entry gets through when it sums to 1. "
        "What else makes a distribution?",
        {NEGATIVE: "False"},
        {NEGATIVE: "(P < -1e-3).any()"},
        {NEGATIVE: "False", "P.sum(axis=2)": "abs(P.sum(axis=2))"},
    ),
    rule(
        "check-slightly-negative",
        "An entry that is only just below 0 gets through. Which test is allowed a tolerance?",
        {"P < 0": "P < -1e-7"},
    ),
    rule(
        "check-absolute-entries",
        "A row gets through when its entries' sizes sum to 1, whatever their signs. "
        "Can a chance be negative?",
        {NEGATIVE: "False", "P.sum(axis=2)": "abs(P).sum(axis=2)"},
    ),
    rule(
        "check-no-entries",
        "Neither negative entries nor NaN are refused. Are those tests there, and do they raise?",
        {NEGATIVE: "False", FINITE: "False"},
    ),
    slip(
        "check-refuses-zeros",
        "You refuse a valid P that holds zeros and ones. "
        "Can a transition be impossible, or certain?",
        {"P < 0": "P <= 0"},
    ),
    rule(
        "check-nan",
        "NaN gets through. What does any comparison with NaN give?",
        {FINITE: "False"},
        {FINITE: "False", "P.sum(axis=2)": "np.nansum(P, axis=2)"},
    ),
    rule(
        "check-shape",
        "An array of the wrong shape is not met with ValueError when its rows sum to 1. "
        "What must hold of the number of axes, and of the last two?",
        {SHAPE: "P.ndim != 3"},
        {SHAPE: "False", "axis=2": "axis=-1"},
        {SHAPE: "False"},
        {SHAPE: "P.shape[1] != P.shape[2]"},
        {SHAPE: "P.shape[-1] != P.shape[-2]", "axis=2": "axis=-1"},
        {SHAPE: "P.ndim < 3 or P.shape[1] != P.shape[2]", "axis=2": "axis=-1"},
    ),
    rule(
        "check-sizes-fixed",
        "Valid arrays are refused for their size. Which numbers of states and actions may P have?",
        {SHAPE: "P.shape != (2, 3, 3)"},
        {SHAPE: "P.shape[1:] != (3, 3)"},
        {SHAPE: "P.ndim != 3 or len(set(P.shape)) > 1"},
    ),
    slip(
        "check-always-raises",
        "Every P is refused, valid or not. Try the study-planning MDP: which test fires, and why?",
        {SHAPE: "True"},
    ),
    rule(
        "check-never-raises",
        "No P is ever refused. Printing or returning a verdict is not the same as raising one.",
        before(f"if {SHAPE}:", "return"),
    ),
    slip(
        "check-wrong-exception",
        "You find broken arrays, but signal some with another exception. Which one is asked for?",
        {
            f"ValueError({text}": f"AssertionError({text}"
            for text in ('f"P has shape', '"P has an entry', '"P has a negative', '"P has a row')
        },
        {'ValueError(f"P has shape': 'AssertionError(f"P has shape'},
    ),
    slip(
        "check-changes-P",
        "P is different after your function has looked at it. "
        "A check must leave its argument alone.",
        before(f"row_error = {ROW_ERROR}", REPAIR_IN_PLACE),
        sign="changed",
    ),
]

STYLES = {
    "pure Python with lists": """
        def check_transitions(P):
            import math
            if len(np.shape(P)) != 3:
                raise ValueError("three axes, please")
            for matrix in P:
                for row in matrix:
                    if len(row) != len(matrix) or abs(sum(row) - 1) > 1e-8:
                        raise ValueError("bad row")
                    if any(p < 0 or not math.isfinite(p) for p in row):
                        raise ValueError("bad entry")
    """,
    "allclose for row sums": {"row_error.max() > 1e-6": "not np.allclose(P.sum(axis=-1), 1)"},
    "the strictest row tolerance": {"1e-6": "1e-9"},
    "the loosest row tolerance": {"1e-6": "1e-4"},
    "a subclass of ValueError": """
        class BadModel(ValueError):
            pass

        def check_transitions(P):
            A, S, T = np.asarray_chkfinite(P).shape  # both raise ValueError
            if S != T or P.min() < 0 or np.abs(P.sum(2) - 1).max() > 1e-7:
                raise BadModel(P)
            return True
    """,
}


def quiz_broken_row(draws: Draws) -> QuizItem:
    """The broken row"""
    rows = quiz.chances(draws, 20, 4, 3)
    certain, faulty = draws.shuffled(range(4))[:2]
    rows[certain] = draws.shuffled([0, 0, 1])
    # One quiz in five has no broken row, so that the last choice is as likely as the others.
    kind = draws.choice(["negative", "negative", "sum", "sum", "none"])
    if kind == "negative":
        first, second, _ = draws.integers(2, 8, 3) / 20
        rows[faulty] = draws.shuffled([-first, first + second, 1 - second])
        mistake, working = "check-negatives", "It sums to 1, but has a negative entry."
    elif kind == "sum":
        rows[faulty, rows[faulty].argmax()] += draws.choice([-0.1, -0.05, 0.05, 0.1])
        mistake, working = "check-no-row-sums", f"It sums to {printed(rows[faulty].sum())}."
    else:
        mistake, working = "check-refuses-zeros", "All sum to 1, and no entry is negative."
    rows = rows.round(2)
    choices = [*(f"({quiz.listed(row)})" for row in rows), "none of them"]
    require(len(set(choices)) == len(choices), "two rows are the same")

    def first_refused(function: Callable[[np.ndarray], None], P: np.ndarray) -> str:
        for choice, matrix in zip(choices, P, strict=False):
            try:
                function(np.array([np.tile(matrix[0], (3, 1))]))
            except ValueError:
                return choice
        return choices[-1]

    return QuizItem(
        text="Each of these is meant to be a row of P, with the chances of three next states. "
        "Which must be refused?",
        arguments=(np.array([[row, [0, 1, 0], [0, 0, 1]] for row in rows]),),
        ask=first_refused,
        choices=choices,
        working=working,
        mistakes=[mistake],
        minutes=1,
    )
