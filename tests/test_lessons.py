import ast
import re

import pytest

from gpikit_assignments.spec import assignment_names
from helpers import lesson, new_course


@pytest.mark.parametrize("name", assignment_names())
def test_stubs_have_the_model_answers_signatures(name, tmp_path):
    homework = new_course(tmp_path, name=name)
    cells = {cell["id"]: cell["source"] for cell in lesson(homework).filled({})}
    for function in homework.assignment.functions:
        stub, model = (
            ast.parse(s).body[0]
            for s in (cells[f"answer-{function}"], homework.answers.code(function))
        )
        assert ast.unparse(stub.body[-1]) == "raise NotImplementedError"
        stub.body = model.body = []
        assert ast.dump(stub) == ast.dump(model)


@pytest.mark.parametrize("name", assignment_names())
def test_every_track_is_worth_100_points_and_the_bank_is_complete(name, tmp_path):
    homework = new_course(tmp_path, name=name)
    for track in homework.assignment.tracks:
        assert new_course(tmp_path, more=f'[{name}]\ntrack = "{track}"', name=name).points == 100
    for question in homework.assignment.questions:
        if question.kind == "written":
            rubric = homework.answers.written(question.id)[1]
            assert sum(map(int, re.findall(r"- (\d+)%", rubric))) == 100
