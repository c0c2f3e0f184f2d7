"""The numbers by which markers know the students, and the order in which they see the answers."""

import re
from collections.abc import Sequence

import numpy as np

from ...ledger.grades import Grades
from ...ledger.standing import Standing
from ...submissions.upload import Upload

MOST_WORDS = 300  # of one answer, by which it is compared


def student_numbers(grades: Grades) -> dict[Standing, int]:
    """Return a number for each student. It gives no name away, and later work keeps it."""
    of_attempts: dict[str, int] = {}
    for step in grades.log.steps:
        for id in sorted(fact.id for fact in step.facts if isinstance(fact, Upload)):
            of_attempts.setdefault(id, len(of_attempts) + 1)
    numbers = {}
    for standing in grades.standings:
        attempts = [*standing.attempts, *standing.withdrawn]
        numbers[standing] = min((of_attempts.get(each.id, 0) for each in attempts), default=0)
    return numbers


def like_together(texts: Sequence[str]) -> list[int]:
    """Return the places of the texts, each followed by the one left that shares most words with it.

    The share is Jaccard's: the words in both, out of those in either.
    """
    columns: dict[str, int] = {}
    rows = []
    for text in texts:
        words = re.findall(r"\w+", text.casefold())[:MOST_WORDS]
        rows.append([columns.setdefault(word, len(columns)) for word in words])
    has_word = np.zeros((len(texts), len(columns)), dtype=np.float32)
    for index, row in enumerate(rows):
        has_word[index, row] = 1
    in_both = has_word @ has_word.T
    sizes = in_both.diagonal()
    likeness = (in_both + 1) / (sizes[:, None] + sizes - in_both + 1)  # two blanks are alike

    order = [0] if texts else []
    while len(order) < len(texts):
        likeness[:, order[-1]] = -1
        order.append(int(likeness[order[-1]].argmax()))
    return order
