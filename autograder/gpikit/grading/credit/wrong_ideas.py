"""Whether a part that is sometimes right is only as right as a known wrong idea makes it.

SARSA with a maximum is right whenever the greedy action is taken, and that shows nothing of SARSA.
The match need not be exact. Otherwise a second, small fault would win back what the idea costs.
"""

from collections.abc import Sequence

from gpikit_assignments.coursekit.cases import Chances, Followed
from gpikit_assignments.coursekit.diagnose import PASS, Observation

from ...course.assignments.answers import ModelAnswers
from ...course.assignments.known_mistakes import MistakeForm, cost, forms_of
from .closeness import Closeness, distance
from .parts import Part, asking_for, expected_parts, parts_as_asked, recast

MOST_CASES = 6  # in which the part is wrong, and is held against each idea


def follows_a_wrong_idea(
    answers: ModelAnswers, function: str, part: Part, parts: Sequence[Part], seen: list[Observation]
) -> bool:
    """Return whether one wrong idea passes all that this code passes, and is nearer elsewhere."""
    passed = [each for each in seen if not each.mismatch]
    wrong = []
    for each in asking_for(part.name, seen):
        if each.mismatch and Closeness.WRONG_FORM < part.closeness_in(each) < Closeness.RIGHT:
            wrong.append(each)
    wrong.sort(key=lambda each: cost(answers, each.asked))
    if not wrong:
        return False

    for form in forms_of(answers, function):
        if form.mistake.kind != "misunderstanding" or form.mistake.sign != "outputs":
            continue
        if _is_nearer_throughout(form, part, parts, wrong):
            if all(form.sketch(each.case).matches(each.sketch) for each in passed):
                return True
    return False


def _is_nearer_throughout(
    form: MistakeForm, part: Part, parts: Sequence[Part], wrong: list[Observation]
) -> bool:
    """Return whether the part is nearer to the mistake in the first cases that both get wrong."""
    telling = 0
    for seen in wrong:
        if telling < MOST_CASES and form.sketch(seen.case) != PASS:
            if not _is_nearer_to(form, part, parts, seen):
                return False
            telling += 1
    return telling > 0


def _is_nearer_to(form: MistakeForm, part: Part, parts: Sequence[Part], seen: Observation) -> bool:
    """Return whether the part is nearer to what the mistake gives than to what is right."""
    unchanged = Observation(seen.case, seen.outcome._replace(changed=-1))
    if recast(unchanged, parts).sketch.matches(form.sketch(seen.case)):
        return True
    if isinstance(seen.case, Followed) or isinstance(seen.case.expected, Chances):
        return False  # of those, only the sketch is known
    own = part.value_in(seen)
    theirs = parts_as_asked([seen])[part.name].value_in(form.observe(seen.case))
    return distance(own, theirs) < distance(own, expected_parts(seen)[part.name])
