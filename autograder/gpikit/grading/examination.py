"""One test, between the worker that has the notebook and the one that has the test."""

from collections.abc import Callable

from gpikit_assignments.coursekit.cases import Asserted, Case
from gpikit_assignments.coursekit.outcome import Ending, Outcome

from ..sandbox.messages import Examine, Sit
from ..sandbox.worker import Worker

TO_REPORT = 1  # second. The examiner reports before it lets the student's worker do so.


def examined(worker: Worker, case: Case, sitting: Sit, reply: Callable[[], Outcome]) -> Outcome:
    """Return a test's outcome. `reply` awaits that of the student's worker, within its limits.

    Only the examiner can say that a test has passed. The student's worker adds where it failed.
    A test that asks to be run in the notebook gives that up.
    """
    test = case.expected
    examiner = worker.examiner
    assert isinstance(test, Asserted)
    if test.in_notebook:
        worker.send([sitting._replace(own_test=(case.call, test.function, test.seed))])
        return reply()
    assert examiner
    examiner.send_now([Examine(case.call, test.function, test.seed, sitting.given)])
    worker.send([sitting])
    own = reply()
    ran_out_of_fuel = own.timed_out and own.steps > 0
    if not worker.alive or (own.stopped and not ran_out_of_fuel):
        worker.close()  # the two may be in the middle of an exchange
        return own if own.stopped else Outcome(Ending.STOPPED, message="ended its process")
    verdict = examiner.reply(TO_REPORT)
    if verdict.stopped:
        worker.close()
    if sitting.lists_functions:
        return own
    has_failed_there = verdict.kind is Ending.RAISED and not own.returned
    return (own if ran_out_of_fuel or has_failed_there else verdict)._replace(steps=own.steps)
