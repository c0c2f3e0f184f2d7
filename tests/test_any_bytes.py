"""Seeded property tests: whatever comes in gives a result or a clear refusal."""

import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpikit.common.errors import UnreadableError
from gpikit.reports.notebooks.answers import reading_of
from gpikit.sandbox import wire
from gpikit.submissions.notebook import read_work
from gpikit_assignments.coursekit.diagnose import Observation, smallest_failure
from gpikit_assignments.coursekit.outcome import Ending, Outcome, plain

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
KEYS = "cells source input cell_type outputs data image/png text attachments f i columns foreign"
leaves = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.integers(0, 3)
    | st.floats()
    | st.text(max_size=5)
)
trees = st.recursive(
    leaves | st.sampled_from(["code", "markdown"]),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
    ),
    max_leaves=15,
)
notebooks = st.fixed_dictionaries({"cells": st.lists(trees)})
json_files = (trees | notebooks).map(lambda tree: json.dumps(tree).encode())
# All that the judge may say of a reply that it cannot read.
MALFORMED = "a message is malformed"
TOO_LARGE = "a message is too large or too deeply nested"
IMPOSSIBLE_SHAPE = "an array has an impossible shape"
COLLIDING = "the keys of a dict collide"
REFUSALS = {
    MALFORMED,
    TOO_LARGE,
    IMPOSSIBLE_SHAPE,
    COLLIDING,
    "a message has the wrong length",
    "a message has an unknown tag",
    "a message lacks some of its arrays",
    "a column is not an array of arrays",
    "a reply is not an outcome",
}
# All that a function which returned can be seen to have done.
SKETCH_KINDS = r"pass|lets through|returns [0-9a-f]+"


def framed(message, arrays=b""):
    """Return a message as a worker would send it: two lengths, the JSON, and the arrays."""
    text = json.dumps(message).encode()
    return wire.HEAD.pack(len(text), len(arrays)) + text + arrays


def reply(value, arrays=b""):
    """Return the message of a call that returned this value."""
    return framed(["returned", value, *Outcome("")[2:]], arrays)


@seeded
@given(st.binary() | json_files, st.sampled_from(["hw.ipynb", "hw.py"]))
def test_the_notebook_reader(homework, data, name):
    try:
        work = read_work(name, data)
    except UnreadableError as error:
        assert name in str(error)
    else:
        assert isinstance(work.all_code, str)
        work.cells.insert(0, {"cell_type": "markdown", "source": "## (`detour`)"})
        assert json.loads(reading_of(work, homework, "").reading)["answers"].keys() <= {"detour"}


@seeded
@given(st.binary() | st.builds(framed, trees) | st.builds(reply, trees, st.binary(min_size=64)))
def test_the_reply_decoder_and_all_that_follows_it(homework, data):
    try:
        outcome = wire.decode_outcome(data)
    except wire.WireError as error:
        assert str(error) in REFUSALS
        return
    with np.errstate(all="ignore"):
        for check in homework.function_checks[::5]:
            seen = Observation(check.cases[0], outcome)
            assert re.fullmatch(SKETCH_KINDS, seen.sketch.kind)
            said = smallest_failure(check, [seen])
            said.encode()  # raises if the reply's text could not be written to a page
            if seen.mismatch:
                assert seen.case.label in said
            else:
                assert said == "Not run, as earlier calls took too long."


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (reply({"array": ["f", 10**9, 0]}), TOO_LARGE),
        (reply({"array": ["f", 10**9]}), TOO_LARGE),
        (reply({"array": ["f", *[1] * 20]}, bytes(8)), IMPOSSIBLE_SHAPE),
        (reply([0] * 300_000), TOO_LARGE),
        (reply({"dict": [[n * (2**61 - 1), 0] for n in range(50_000)]}), COLLIDING),
        (reply({"dict": [[[], 0]]}), MALFORMED),
        (reply(json.loads("[" * 50 + "]" * 50)), TOO_LARGE),
        (wire.HEAD.pack(100_000, 0) + b"[" * 100_000, MALFORMED),
    ],
    ids=range(8),
)
def test_oversized_replies_are_refused(data, said):
    with pytest.raises(wire.WireError, match=said):
        wire.decode_outcome(data)


def test_a_history_survives_the_wire():
    history = [(np.array([k, 1]), np.array([0.1 * k, -0.0])) for k in range(9)]
    outcome = Outcome(Ending.RETURNED, plain((np.arange(2), [1.5, None], history)))
    policy, other, rounds = wire.decode_outcome(wire.encode_outcome(outcome)).value
    assert (list(policy), other) == ([0, 1], [1.5, None])
    assert np.array_equal(rounds, history)
