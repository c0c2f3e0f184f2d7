"""The printable sheets that problem.py can make of one student's problem."""

from ..common.files import folder_name, write_whole
from ..common.markup import rendered
from ..common.pages import page
from ..course.homework import Homework
from ..course.variants.store import Variant


def write_sheets(homework: Homework, variant: Variant, owner: str) -> None:
    """Write the variant's sheets under staff/sheets/, with the name of its owner on them."""
    assignment, problem = homework.assignment, variant.problem
    file = assignment.kits_problem or assignment.own_problem
    if file is None or not file.has("sheets"):
        return
    if file.has("adopt"):  # then it gets the story of the instructor's problem too
        sheets = file.ask("sheets", problem.numbers, problem.about)
    else:
        sheets = file.ask("sheets", problem.numbers)
    for kind, text in sheets.items():
        title = f"{assignment.title}: {kind}"
        html = page("sheet", title=title, variant=variant, name=owner, body=rendered(text))
        name = f"{folder_name(variant.student)}-{kind}.html"
        write_whole(homework.release / "staff" / "sheets" / name, html)
