"""Words that students share, and that independent work would not. It is for a person to judge.

The functions are short, so like code is no evidence, and is not looked at.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

COMMENT = "a comment"  # otherwise a phrase is in the answer to a question
# In words. The bounds are a judgement: about a full sentence of prose, or two short comments.
LEAST_PHRASE = 4
LEAST_SHARED_IN_COMMENTS = 8
LEAST_SHARED_IN_ANSWERS = 12
FEW = 5  # a comment that more share has come from a lecture, or from a book
MOST_PHRASES = 2000  # that are looked at in one notebook

Phrase = tuple[str, str]  # where it is, and its words
Who = TypeVar("Who")


class Likeness(NamedTuple):
    """Some students, and the phrases that they alone have in common."""

    students: Sequence[object]
    phrases: Sequence[Phrase]


def _words(text: str) -> str:
    """Return only the words, in lower case. Formulas are left out, as right ones agree."""
    prose = re.sub(r"\$[^$]*\$", " ", text).casefold()
    return " ".join(re.findall(r"[^\W\d_]{2,}", prose))


_handouts_words = functools.lru_cache(maxsize=4)(_words)


def telling_phrases(code: Iterable[str], answers: Mapping[str, str], handout: str) -> list[Phrase]:
    """Return, once each, the comments and sentences that are long enough and not the handout's."""
    found = []
    for source in code:
        for comment in re.findall(r"(?m)(?:^|\s)#(.{0,300})", source):
            found.append((COMMENT, comment))
    for question, answer in answers.items():
        for sentence in re.split(r"[.?!]\s|\n\n", answer):
            found.append((question, sentence))

    given = _handouts_words(handout)
    distinct = dict.fromkeys((where, _words(text)) for where, text in found[:MOST_PHRASES])
    telling = []
    for where, words in distinct:
        if len(words.split()) >= LEAST_PHRASE and words not in given:
            telling.append((where, words))
    return telling


def likenesses(phrases: Mapping[Who, Iterable[Phrase]]) -> list[Likeness]:
    """Return the sets of students who share enough words, the strongest first."""
    holders = defaultdict(list)
    for student, own in phrases.items():
        for phrase in own:
            holders[phrase].append(student)

    shared = defaultdict(list)
    for (where, words), students in holders.items():
        is_common_knowledge = where == COMMENT and len(students) > FEW
        if len(students) > 1 and not is_common_knowledge:
            shared[tuple(students)].append((where, words))

    found = []
    for sharers, common in shared.items():
        if round(_weight(common), 6) >= 1:
            found.append(Likeness(sharers, common))
    return sorted(found, key=lambda likeness: -_weight(likeness.phrases))


def _weight(phrases: Sequence[Phrase]) -> float:
    """Return how strong this evidence is. A weight of 1 is just enough to report."""
    weights = []
    for where, words in phrases:
        least = LEAST_SHARED_IN_COMMENTS if where == COMMENT else LEAST_SHARED_IN_ANSWERS
        weights.append(len(words.split()) / least)
    return sum(weights)
