"""The questions on marks that people have given: to answers, as adjustments, and in the quiz."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...common.pages import shown
from ..marks.adjustments import apart
from ..marks.marking import Marking
from ..marks.quiz import is_settled
from ..marks.schemes import Scheme
from ..standing import Account
from ..storage.facts import ADJUSTMENT, QUIZ, Fact, Mark, Topic
from ..storage.replies import YES, Replies
from .flag import Answer, Flag, Typed, letter
from .kinds import FlagKind
from .new_marks import SETTLED, new_mark, restated, typed_amount, typed_mark, typed_quiz_mark


def value_in_words(mark: Mark) -> str:
    """Return what a mark gives."""
    if mark.word:
        return {"erase": "erased", "pending": "an ungraded attempt"}.get(mark.word, mark.word)
    if mark.mark is None:
        return "a comment"
    if mark.question == QUIZ:
        return f"{shown(mark.mark)} of {shown(mark.out_of)}"
    return shown(mark.mark)


def mark_in_words(mark: Mark) -> str:
    """Return what was given, and by whom."""
    return f"{value_in_words(mark)} from {mark.who} in {mark.sheet}"


def _with_its_comment(mark: Mark) -> str:
    comment = f' ("{mark.comment[:200]}")' if mark.comment else ""
    return mark_in_words(mark) + comment


def why_it_waits(marking: Marking, scheme: Scheme | None) -> str:
    """Return why a mark waits, for a place that shows the question already."""
    marks = marking.in_question
    first = mark_in_words(marks[0])
    match marking.waits:
        case FlagKind.RIVAL_MARKS:
            return f"the marks conflict: {', and '.join(map(_with_its_comment, marks))}"
        case FlagKind.ANSWER_CHANGED:
            return f"the work has changed since it got {_with_its_comment(marks[0])}"
        case FlagKind.POINTS_CHANGED:
            words = f"it got {first} when it was out of {shown(marks[0].out_of)}"
            stood = _as_it_last_stood(marks[0], scheme) if scheme else marks[0].mark
            if stood != marks[0].mark:
                words += f", which new weights made {shown(stood)}"
            return words
        case FlagKind.RUBRIC_CHANGED:
            assert scheme
            return f"the rubric has changed since it got {first}{_on_items(marks[0], scheme)}"
        case FlagKind.RESULT_CHANGED:
            return f"it got {first} in place of a result that a new grading has changed"
        case FlagKind.WORK_NOT_HELD:
            return (
                f"{first} was given on work that this ledger does not hold. Grade that work, or "
                "merge the ledger that has it"
            )
    live = [mark for mark in marks if not mark.erases]
    if len(live) == 1:
        return f"is {_with_its_comment(live[0])} new, or an adjustment that was erased?"
    both = " and ".join(map(_with_its_comment, live))
    return f"are {both} two adjustments, or does one correct the other?"


def _on_items(mark: Mark, scheme: Scheme) -> str:
    """Return the end of a sentence that says how a rubric has changed."""
    assert mark.ticks
    new = scheme.unseen_by(mark.ticks)
    if not new:
        return ", and an item that was ticked is gone"
    words = f', and has an item that its marker did not see: "{new[0].text[:60]}"'
    gone = sorted({*mark.ticks.ticked, *mark.ticks.unticked} - scheme.percents.keys())
    if gone:
        ids = " or ".join(f"{{#{id}}}" for id in gone)
        words += f". If that only rewords an item, end it with that item's id, {ids}"
    return words


def on_marks(account: Account, replies: Replies) -> Iterator[Flag]:
    """Yield a question on each of a student's marks and adjustments that waits."""
    for question, marking in account.markings.items():
        if marking.waits:
            yield _on_an_answer(account, question, marking)
        elif len(marking.comments) > 1:
            yield _on_comments(account, question, marking)
    pairs = set()
    for marking in account.marked.adjustments.values():
        if marking.waits is FlagKind.RIVAL_MARKS:
            yield _on_rivals(account, marking, typed_amount(account, marking.in_question[0]))
        elif marking.waits:
            own, *twins = marking.in_question
            for twin in twins:
                # Two adjustments that may be one raise one question.
                if (twin.id, own.id) not in pairs:
                    pairs.add((own.id, twin.id))
                    yield _on_two_adjustments(account, own, twin, replies)


def _on_an_answer(account: Account, question: str, marking: Marking) -> Flag:
    assert marking.waits
    typed = typed_mark(account, question)
    if marking.waits is FlagKind.RIVAL_MARKS:
        return _on_rivals(account, marking, typed)
    scheme = account.schemes[question]
    text = f"{question} waits: {why_it_waits(marking, scheme)}"
    return Flag(marking.waits, text, _answers_on(account, marking, scheme), typed, alike=question)


def _answers_on(account: Account, marking: Marking, scheme: Scheme) -> list[Answer]:
    """Return the answers on a single mark that cannot stand until a person has looked again."""
    old = marking.in_question[0]
    if marking.waits is FlagKind.WORK_NOT_HELD:
        comment = replace(old, mark=None, word="", ticks=None, comment=marking.comment)
        text = "pass over that mark"
        return [Answer(text, "ignore", [restated(comment, account)], for_all=text)]
    old = replace(old, mark=_as_it_last_stood(old, scheme), comment=marking.comment)
    assert old.mark is not None

    def answer(word: str, mark: float, how: str, keeps_its_ticks: bool = True) -> Answer:
        ticks = None
        # Ticks say what their marker saw, which was another answer.
        if old.ticks and keeps_its_ticks and marking.waits is not FlagKind.ANSWER_CHANGED:
            ticks = scheme.ticks_for(scheme.today(old.ticks).ticked, mark)
        fact = restated(replace(old, mark=mark, ticks=ticks), account)
        return Answer(f"{how}: {shown(mark)}", word, [fact], for_all=how)

    answers = []
    if marking.waits is FlagKind.RUBRIC_CHANGED and old.ticks:
        answers.append(
            answer("ticks", scheme.worth(old.ticks), "the ticks stand, on today's rubric")
        )
    if old.out_of and old.out_of != scheme.points:
        scaled = round(old.mark * scheme.points / old.out_of, 2)
        how = "the mark is scaled to today's points"
        if marking.waits is FlagKind.ANSWER_CHANGED:
            how = "the mark stands for the new answer, scaled to today's points"
        answers.append(answer("scale", scaled, how))
    if old.mark <= scheme.points:
        is_on_this_rubric = marking.waits is not FlagKind.RUBRIC_CHANGED
        how = "the mark stands"
        if marking.in_question[0].comment and not old.comment:
            how += ", without its comment"
        answers.append(answer("keep", old.mark, how, is_on_this_rubric))
    if old.question in account.verdict.questions:
        text = "the grader's mark counts"
        erased = new_mark(account, old.question, None, "erase")
        answers.append(Answer(text, "grader", [erased], for_all=text))
    return answers


def _as_it_last_stood(mark: Mark, scheme: Scheme) -> float | None:
    """Return what a mark is worth with today's weights, out of the points of its own time."""
    return replace(scheme, points=mark.out_of).points_of(mark)


def _on_rivals(account: Account, marking: Marking, typed: Typed) -> Flag:
    """Return the question of which of several marks counts."""
    question = marking.in_question[0].question
    by_value: dict[object, Mark] = {}
    for mark in marking.in_question:
        if mark.word != "pending":
            by_value.setdefault(mark.says, mark)
    marks = sorted(by_value.values(), key=lambda mark: (mark.sheet, mark.mark or 0))
    sheets = tuple(mark.sheet for mark in marks)
    answers = []
    scheme = account.schemes.get(question)
    out_of_other_points = ""
    for place, mark in enumerate(marks):
        if scheme and scheme.why_it_waits(mark) is FlagKind.POINTS_CHANGED:
            # Its number is no mark on today's question, so a person types one.
            out_of_other_points += f". That of {mark.who} was out of {shown(mark.out_of)}"
            continue
        fact = restated(_on_todays_rubric(mark, account), account)
        text = f"{mark_in_words(mark)} counts"
        if mark.erases:
            text = "it is erased"
        if sheets.count(mark.sheet) > 1 and mark.entered and question != QUIZ:
            text += f" (merged {mark.entered[:16].replace('T', ' ')} UTC)"
        answers.append(Answer(text, letter(place), [fact], for_all=_for_all(mark, marks)))
    if question != ADJUSTMENT and any(mark.comment for mark in marks):
        typed = replace(typed, what=f"{typed.what}, which keeps none of the comments")
    text = f"{question} waits: {why_it_waits(marking, None)}{out_of_other_points}"
    return Flag(FlagKind.RIVAL_MARKS, text, answers, typed, alike=(question == QUIZ, sheets))


def _on_todays_rubric(mark: Mark, account: Account) -> Mark:
    """Return the mark with ticks that are worth just its number, which a person has now seen."""
    scheme = account.schemes.get(mark.question)
    if not scheme or mark.mark is None:
        return mark
    points = min(mark.mark, scheme.points)
    ticks = scheme.ticks_for(scheme.today(mark.ticks).ticked, points) if mark.ticks else None
    return replace(mark, mark=points, ticks=ticks)


def _for_all(mark: Mark, rivals: Sequence[Mark]) -> str:
    """Return how this choice reads for many students, if it can be told from the others."""
    if [rival.sheet for rival in rivals].count(mark.sheet) == 1:
        return f"the mark in {mark.sheet} counts"
    if any(rival.sheet != mark.sheet or rival.mark is None for rival in rivals):
        return ""
    if mark is rivals[0]:
        return "the lowest counts"
    return "the highest counts" if mark is rivals[-1] else ""


def _on_comments(account: Account, question: str, marking: Marking) -> Flag:
    answers = []
    for place, comment in enumerate([*marking.comments, marking.comment]):
        stated = Mark(question=question, on="", mark=None, comment=comment, out_of=0, sheet=SETTLED)
        text = "they get all" if comment == marking.comment else f'they get "{comment[:200]}"'
        answers.append(Answer(text, letter(place), [restated(stated, account)]))
    return Flag(FlagKind.SEVERAL_COMMENTS, f"{question} has comments from several sheets", answers)


def _on_two_adjustments(account: Account, one: Mark, other: Mark, replies: Replies) -> Flag:
    pair = sorted([one, other], key=lambda mark: (mark.sheet, mark.id))
    are_two = apart(one, other, replies)
    answers = []
    if not any(mark.erases for mark in pair):
        answers.append(Answer("both count", "both", [are_two], for_all="both count"))
    for place, (kept, dropped) in enumerate([pair, pair[::-1]]):
        erased = restated(replace(dropped, mark=None, word="erase", comment=""), account)
        facts: list[Fact] = [are_two] if dropped.erases else [are_two, erased]
        text = f"only {_with_its_comment(kept)} counts"
        if kept.erases or dropped.erases:
            text = "it stays erased" if kept.erases else "it is new, and counts"
        for_all = f"only the one in {kept.sheet} counts" if kept.sheet != dropped.sheet else ""
        if kept.erases or dropped.erases:
            for_all = text
        answers.append(Answer(text, letter(place), facts, for_all=for_all))
    kind = FlagKind.SECOND_OR_CORRECTION
    text = f"{ADJUSTMENT} waits: {why_it_waits(Marking(waits=kind, in_question=pair), None)}"
    return Flag(kind, text, answers, alike=tuple(mark.sheet for mark in pair))


def on_the_quiz(account: Account, replies: Replies, has_no_work: bool) -> Iterator[Flag]:
    """Yield the questions on a student's quiz. `has_no_work` is what a person has said."""
    quiz = account.quiz
    counts = account.homework.quiz.points > 0
    if quiz.waits:
        flag = _on_rivals(account, quiz, typed_quiz_mark(account))
        yield flag if counts else replace(flag, kind=FlagKind.UNCOUNTED_QUIZ)
    elif counts and account.total is not None and not is_settled(quiz):
        yield _on_no_quiz_mark(account)
    is_marked_by_hand = all(marking.mark is not None for marking in account.markings.values())
    if account.has_only_the_quiz and not has_no_work and not is_marked_by_hand:
        person = account.student.person
        fact = replies.new(Topic.NO_WORK, *person.ids[0], says=YES, person=person)
        words = "they handed nothing in, and get 0 for the questions"
        text = "sat the quiz, but no work of theirs is here. If it has come since, grade it"
        yield Flag(FlagKind.ONLY_THE_QUIZ, text, [Answer(words, "nothing", [fact], for_all=words)])


def _on_no_quiz_mark(account: Account) -> Flag:
    absent = new_mark(account, QUIZ, None, "absent")
    excused = new_mark(account, QUIZ, None, "excused")
    answers = [
        Answer("absent, which gives 0", "absent", [absent], for_all="absent, which gives 0"),
        Answer("excused", "excused", [excused], for_all="excused"),
    ]
    text = "has no quiz mark: pass the marks to `gpikit quiz --marks`"
    if account.quiz.word == "pending":
        text = "has no quiz mark, as their attempt has no grade yet: pass a new export once it has"
    return Flag(FlagKind.NO_QUIZ_MARK, text, answers, typed_quiz_mark(account), account.quiz.word)
