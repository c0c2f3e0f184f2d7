"""Try the mutants of a built-in assignment's model answers, and list those that no case catches.

`gpikit verify` does the same for an instructor's own questions.

    python tools/mutate.py [ASSIGNMENT]
"""

import sys
import tempfile
from pathlib import Path

from gpikit import DEFAULT_ASSIGNMENT
from gpikit.course.settings.reading import create_course, load_homework
from gpikit.workflows.mutants import mutants_of


def main(assignment: str = DEFAULT_ASSIGNMENT) -> None:
    """Print each mutant that survives, and then the totals."""
    with tempfile.TemporaryDirectory() as course_folder:
        create_course(Path(course_folder))
        homework = load_homework(Path(course_folder), assignment)

    tried = caught = missed = 0
    for question in homework.of_kind("function"):
        mutants = mutants_of(homework, question)
        print(f"{question.id}: {mutants.tried} tried, {mutants.caught} caught.")
        for description in mutants.missed:
            print(f"  Wrong on other arguments: {description}")
        for description in mutants.undecided:
            print(f"  May be right: {description}")
        tried += mutants.tried
        caught += mutants.caught
        missed += len(mutants.missed)
    print(f"{tried} mutants, {tried - caught} survive, {missed} of them wrong on other arguments.")


if __name__ == "__main__":
    main(*sys.argv[1:])
