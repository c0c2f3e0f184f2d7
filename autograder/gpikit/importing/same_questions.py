"""Keeping the ids of a master's questions when they are renamed or renumbered.

Marks, students' notebooks and the instructor's edits all go by a question's id. If `q3` became
`q2`, they would be taken for another question's.
"""

import re
from dataclasses import replace

from ..common.names import name_of
from ..course.assignments.imported import KnownQuestion
from .master import Master, Question, Role, numbered_name, usable_id

# From the surest. Each counts only where it fits one question on either side.
SURE_SIGNS = (["generated_id"], ["prompt", "answer"], ["prompt"], ["name", "answer"])
# These would take a new question for one that was dropped long ago.
WEAK_SIGNS = (["answer"], ["name"])


def keep_earlier_ids(master: Master, earlier: dict[str, KnownQuestion]) -> None:
    """Give each question the id that it had, and note for the next import how it is known."""
    now = {question: _known_by(master, question) for question in master.questions}
    present = {id: known for id, known in earlier.items() if not known.is_dropped}
    dropped = {id: known for id, known in earlier.items() if known.is_dropped}
    ids: dict[Question, str] = {}
    for signs in SURE_SIGNS:
        ids |= _recognised(now, present, signs, ids)
        ids |= _recognised(now, dropped, signs, ids)
    for signs in WEAK_SIGNS:
        ids |= _recognised(now, present, signs, ids)

    # Each earlier question is recorded as dropped, unless the loop below finds it again.
    master.known = {id: replace(known, is_dropped=True) for id, known in earlier.items()}
    taken = {id.lower() for id in earlier}
    taken_by_names = {known.name.lower() for known in now.values()}
    for number, (question, known) in enumerate(now.items(), start=1):
        name = known.name or numbered_name(number, taken | taken_by_names)
        question.id = ids.get(question) or usable_id(name, taken)
        master.known[question.id] = known
        if known.name and question.id != known.name:
            what = (
                f"{known.name} is called {question.id} here, so that no mark changes its question."
            )
            advice = "For new ids, before anything is handed out, import into a new folder."
            master.note(question.cell, what, advice)


def _recognised(
    now: dict[Question, KnownQuestion],
    earlier: dict[str, KnownQuestion],
    signs: list[str],
    settled: dict[Question, str],
) -> dict[Question, str]:
    """Return the earlier id of each further question that these signs single out."""
    left = {id: known for id, known in earlier.items() if id not in settled.values()}
    open_questions = {question: now[question] for question in now if question not in settled}
    ids = {}
    for question, known in open_questions.items():
        rivals = [other for other in open_questions.values() if _agree(known, other, signs)]
        fitting = [id for id, other in left.items() if _agree(known, other, signs)]
        if len(rivals) == len(fitting) == 1:
            ids[question] = fitting[0]
    return ids


def _known_by(master: Master, question: Question) -> KnownQuestion:
    answer = [piece.source for piece in master.pieces_of(question, Role.ANSWER, Role.REPLY)]
    answer = answer or [test.source for test in question.tests]
    prompt = [piece.source for piece in master.pieces_of(question, Role.TEXT)]
    without_numbers = re.sub(r"\d+", "", "".join(prompt))
    return KnownQuestion(
        name="" if question.is_only_numbered else question.id,
        answer=_digest("".join(answer)),
        prompt=_digest(without_numbers),
        generated_id=question.generated_id,
    )


def _digest(text: str) -> str:
    return name_of(text.split()) if text.strip() else ""


def _agree(one: KnownQuestion, other: KnownQuestion, signs: list[str]) -> bool:
    return all(getattr(one, sign) and getattr(one, sign) == getattr(other, sign) for sign in signs)
