"""Code behaves across the line between two processes as it does within one."""

import contextlib
import copy
import random
import socket
import threading
import weakref

import numpy as np
import pytest

from gpikit.sandbox.child.connection import Connection
from gpikit.sandbox.child.examining import STUDENT, Examinee, Examiner
from gpikit.sandbox.child.peer import Peer


@contextlib.contextmanager
def reached(**namespace):
    """Yield the test's side, and `student`. A thread stands for the student's process."""
    ours, theirs = socket.socketpair()
    examinee = Examinee(Connection(theirs.fileno()), (), namespace)
    thread = threading.Thread(target=examinee.sit)
    thread.start()
    examiner = Examiner(Connection(ours.fileno()), ())
    try:
        yield examiner, examiner.packer.remote(STUDENT)
    finally:
        examiner.dismiss()
        thread.join()
        ours.close()
        theirs.close()


def in_place(table):
    table["a"] -= 1


def replaces(table):
    table["a"] = table["a"] - 1


def swaps(table):
    table["a"], table["b"] = table["b"], table["a"]


def shares(table):
    table["b"] = table["a"]


def reverses(table):
    table["rows"].reverse()


def repeats_a_row(table):
    table["rows"][:] = [table["rows"][0]] * 2


def writes_a_row(table):
    table["rows"][0][0] += 1


def copies_the_rows(table):
    table["rows"] = copy.deepcopy(table["rows"])


def returns_a_part(table):
    return table["rows"][1]


def changes_and_refuses(table):
    table["b"] += 5
    raise ValueError("too late")


STEPS = [in_place, replaces, swaps, shares, reverses, repeats_a_row, writes_a_row, copies_the_rows]
STEPS += [returns_a_part, changes_and_refuses]


def all_that_can_be_seen(steps, call):
    """Return the value of every part that there ever was, and which of them are one object."""
    table = {"a": np.zeros(2), "b": np.ones(2), "rows": [[1, 2], [3, 4]]}
    parts = []
    for step, is_called_here in steps:
        parts += [table["a"], table["b"], table["rows"], *table["rows"]]
        with contextlib.suppress(ValueError):
            parts.append(step(table) if is_called_here else call(step, table))
    parts += [table["a"], table["b"], table["rows"], *table["rows"]]
    first_places = [[part is other for other in parts].index(True) for part in parts]
    return repr(parts), first_places


def test_any_series_of_changes_leaves_what_it_would_in_one_process():
    rng = random.Random(0)
    pairs = set()
    with reached(**{step.__name__: step for step in STEPS}) as (_, student):

        def across(step, table):
            return getattr(student, step.__name__)(table)

        for _ in range(150):
            steps = [(rng.choice(STEPS), rng.random() < 0.3) for _ in range(4)]
            pairs |= set(steps)
            expected = all_that_can_be_seen(steps, lambda step, table: step(table))
            assert all_that_can_be_seen(steps, across) == expected, steps
    assert len(pairs) == 2 * len(STEPS)


def test_a_part_that_is_nudged_and_put_back_is_put_back_on_both_sides():
    kept = []
    with reached(keep=kept.append, total=lambda table: float(table["w"].sum())) as (_, student):
        table = {"w": np.zeros(2)}
        student.keep(table)
        table["w"][0] = 1
        student.keep(table["w"])
        table["w"][0] = 0
        assert student.total(table) == 0


def test_an_old_copy_does_not_undo_what_the_students_code_has_done_since():
    log = []
    with reached(log=log, step=lambda: log.append(1), count=len) as (_, student):
        copied = student.log
        student.step()
        assert student.count(copied) == 1
        assert copied == log == [1]


@pytest.mark.parametrize("size", [2, 200_000])
def test_a_nudge_to_an_attribute_reaches_the_students_object(size):
    class Layer(dict):
        def __call__(self):
            return float(self["weights"].sum())

    Layer.__module__ = "__main__"
    with reached(layer=Layer(weights=np.zeros(size))) as (examiner, student):
        layer = student.layer
        weights = layer["weights"]
        weights[0] = 3
        if size > 2:
            examiner.may_have_changed()  # as a statement of the test itself does
        assert layer() == 3


def test_values_that_nobody_holds_are_let_go():
    seen = []
    with reached(look=lambda array: seen.append(weakref.ref(array))) as (_, student):
        for _ in range(100):
            student.look(np.zeros(50_000))
        assert sum(each() is not None for each in seen) < 25


def test_each_caller_gets_its_own_copy_of_what_the_staffs_function_keeps():
    ours, theirs = socket.socketpair()
    kept = np.ones(2)
    lender = Peer(Connection(theirs.fileno()), (), {"cached": lambda: kept})

    def serve():
        with pytest.raises(EOFError):
            lender.serve()

    thread = threading.Thread(target=serve)
    thread.start()
    with ours, theirs:
        borrower = Peer(Connection(ours.fileno()), ())
        first = borrower.ask("cached", "call", (), {})
        first *= 2
        second = borrower.ask("cached", "call", (), {})
        ours.shutdown(socket.SHUT_WR)
        thread.join()
    assert (first.tolist(), second.tolist(), kept.tolist()) == ([2, 2], [1, 1], [1, 1])
