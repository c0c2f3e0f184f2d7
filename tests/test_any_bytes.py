"""Seeded property tests: whatever comes in gives a result or a clear refusal."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpikit.common.errors import UnreadableError
from gpikit.reports.answers import reading_of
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


def framed(message, arrays=b""):
    text = json.dumps(message).encode()
    return wire.HEAD.pack(len(text), len(arrays)) + text + arrays


def reply(value, arrays=b""):
    return framed(["returned", value, *Outcome("")[2:]], arrays)


@seeded
@given(
    st.binary()
    | (trees | st.fixed_dictionaries({"cells": st.lists(trees)})).map(
        lambda t: json.dumps(t).encode()
    ),
    st.sampled_from(["hw.ipynb", "hw.py"]),
)
def test_the_notebook_reader(homework, data, name):
    try:
        work = read_work(name, data)
    except UnreadableError as error:
        assert name in str(error)
    else:
        assert isinstance(work.all_code, str)
        work.cells.insert(0, {"cell_type": "markdown", "source": "## (`patience`)"})
        assert json.loads(reading_of(work, homework, "").reading)["answers"].keys() <= {"patience"}


@seeded
@given(st.binary() | st.builds(framed, trees) | st.builds(reply, trees, st.binary(min_size=64)))
def test_the_reply_decoder_and_all_that_follows_it(homework, data):
    try:
        outcome = wire.decode_outcome(data)
    except wire.WireError as error:
        assert str(error)
        return
    with np.errstate(all="ignore"):
        for check in homework.function_checks[::5]:
            seen = Observation(check.cases[0], outcome)
            assert seen.sketch.kind
            assert smallest_failure(check, [seen]).encode()


@pytest.mark.parametrize(
    "data",
    [
        reply({"array": ["f", 10**9, 0]}),
        reply({"array": ["f", 10**9]}),
        reply({"array": ["f", *[1] * 20]}, bytes(8)),
        reply([0] * 300_000),
        reply({"dict": [[n * (2**61 - 1), 0] for n in range(50_000)]}),
        reply({"dict": [[[], 0]]}),
        reply(json.loads("[" * 50 + "]" * 50)),
        wire.HEAD.pack(100_000, 0) + b"[" * 100_000,
    ],
    ids=range(8),
)
def test_oversized_replies_are_refused(data):
    with pytest.raises(wire.WireError):
        wire.decode_outcome(data)


def test_a_history_survives_the_wire():
    history = [(np.array([k, 1]), np.array([0.1 * k, -0.0])) for k in range(9)]
    outcome = Outcome(Ending.RETURNED, plain((np.arange(2), [1.5, None], history)))
    policy, other, rounds = wire.decode_outcome(wire.encode_outcome(outcome)).value
    assert (list(policy), other) == ([0, 1], [1.5, None])
    assert np.array_equal(rounds, history)
