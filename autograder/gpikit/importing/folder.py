"""All the files that an import writes, made from the master and from what trying it has shown."""

from dataclasses import dataclass
from functools import cached_property

from ..course.files.given import GIVEN, HIDDEN
from .belongings import Belongings
from .flow import Flow
from .lesson_file import lesson_file
from .master import Master
from .question_files import Decisions, tested_file, written_file


@dataclass
class Folder:
    """An assignment's folder in the making."""

    name: str
    title: str
    master: Master
    flow: Flow
    belongings: Belongings

    def texts(self, decisions: Decisions) -> dict[str, str]:
        """Return the files that are written, by their names."""
        master = self.master
        tested = [question for question in master.questions if decisions.tests_of(question)]
        texts = {"lesson.md": lesson_file(master, self.title, tested, self.flow.left_by_tests)}
        for order, question in enumerate(master.questions, start=1):
            if question in tested:
                text = tested_file(master, question, order, decisions)
                texts[f"questions/{question.id}.py"] = text
            else:
                text = written_file(master, question, order, decisions.seconds.get(question, 0))
                texts[f"questions/{question.id}.md"] = text
        if self.belongings.requirements:
            texts["requirements.txt"] = "".join(
                f"{line}\n" for line in self.belongings.requirements
            )
        return texts

    @cached_property
    def copies(self) -> dict[str, bytes]:
        """Return the files that are copied, by their names."""
        files = {f"{GIVEN}/{name}": data for name, data in self.belongings.given.items()}
        return files | {f"{HIDDEN}/{name}": data for name, data in self.belongings.hidden.items()}
