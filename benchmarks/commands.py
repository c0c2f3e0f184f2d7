"""Time every command on one assignment, for classes of some sizes. Run it on a quiet machine."""

import argparse
import json
import shutil
import time
from pathlib import Path

from classes import new_course, write_class
from jupyter_client.manager import start_new_kernel
from measuring import JOBS, figures, gpikit, in_a_new_folder, print_figures, seconds_and_memory

from gpikit import DEFAULT_ASSIGNMENT
from gpikit.common.files import write_tree
from gpikit.course.homework import Homework
from gpikit.release import starters

STARTERS = Path(starters.__file__).parent / "starter_files/questions"


def write_marks(homework: Homework, size: int) -> None:
    """Write a mark for every written answer, a quiz's marks, and a gradebook's export."""
    students = [f"{number:03}" for number in range(1, size + 1)]
    marks = ["student,question,mark,comment"]
    for student in students:
        marks += [f"{student},{q.id},1,Say why." for q in homework.of_kind("written")]
    tables = {
        "sheet.csv": marks,
        "quiz.csv": ["student,mark,out of", *(f"{student},17,24" for student in students)],
        "export.csv": [f"id,{homework.name}", *(f"{student}," for student in students)],
    }
    for name, lines in tables.items():
        Path(name).write_text("\n".join(lines))


def time_a_class(name: str, size: int) -> None:
    """Take a class through a homework, in a course that has been built."""

    def note(title: str, *arguments: object) -> None:
        seconds, memory = seconds_and_memory(*arguments)
        figures[f"{size} students, {title}, seconds"].append(seconds)
        figures[f"{size} students, {title}, MB"].append(memory)

    def on_grades(title: str, *arguments: object) -> None:
        note(title, *arguments, "--assignment", name)

    note("variants", "variants", name, "--count", size, "--jobs", JOBS)
    homework = new_course(Path(), name)
    late = write_class(homework, "class", size)[-1]
    late = late.rename(late.name)
    write_marks(homework, size)
    on_grades("grade", "grade", "class", "--jobs", JOBS)
    on_grades("grade, the same again", "grade", "class", "--jobs", JOBS)
    on_grades("grade, one late file", "grade", late)
    on_grades("share", "share", "--parts", 3)
    shutil.copytree("grades", "copy")
    on_grades("marks", "marks", "sheet.csv")
    on_grades("history", "history", "001")
    on_grades("drop", "drop", "002")
    on_grades("undo", "undo")
    on_grades("merge", "merge", "copy")
    note("quiz", "quiz", name, "--jobs", JOBS)
    note("quiz --marks", "quiz", name, "--marks", "quiz.csv")
    on_grades("gradebook", "gradebook", "export.csv")
    on_grades("feedback", "feedback")
    on_grades("code", "code")


def time_a_student(homework: Homework) -> None:
    """Run the solution in a real kernel, in the handout's folder, and time its `grader`."""
    home = shutil.copytree(homework.release / "handout", Path("student"))
    notebook = home / f"{homework.name}.ipynb"
    shutil.copy(homework.release / "staff/solution.ipynb", notebook)
    manager, client = start_new_kernel(cwd=home)
    checks = []
    for cell in json.loads(notebook.read_bytes())["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "code":
            start = time.perf_counter()
            client.execute_interactive(source, output_hook=lambda _: None)
            if source.startswith("grader.check("):
                checks.append(time.perf_counter() - start)
            if source.startswith("grader.export("):
                figures["grader.export, seconds"].append(time.perf_counter() - start)
    manager.shutdown_kernel(now=True)
    assert list(home.glob("*.zip")), "nothing was packed"
    figures["grader.check, the slowest, seconds"].append(max(checks))


def time_an_author(name: str) -> None:
    """Add a question of an instructor's to the assignment, and time trying it."""
    write_tree(Path(name), {"questions/smooth.py": (STARTERS / "smooth.py.in").read_bytes()})
    one = gpikit("verify", name, "--question", "smooth", "--jobs", JOBS)
    figures["verify, one question of one's own, seconds"].append(one.seconds)


def time_everything(name: str, sizes: list[int]) -> None:
    """Time the commands that need no class, and then each class in a copy of that course."""
    homework = new_course(Path(), name)
    figures["build, the first, seconds"].append(gpikit("build", name).seconds)
    figures["build, with nothing changed, seconds"].append(gpikit("build", name).seconds)
    write_tree(Path(name), {"preamble.md": b"Hand it in by Friday."})
    figures["build, after a change of words, seconds"].append(gpikit("build", name).seconds)
    figures["verify, seconds"].append(gpikit("verify", name, "--jobs", JOBS).seconds)
    time_a_student(homework)
    built = Path().resolve()
    for size in sizes:
        with in_a_new_folder():
            shutil.copy(built / "course.toml", "course.toml")
            shutil.copytree(built / "release", "release")
            time_a_class(name, size)
    time_an_author(name)


def main() -> None:
    """Run what the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assignment", nargs="?", default=DEFAULT_ASSIGNMENT)
    parser.add_argument("--sizes", type=int, nargs="*", default=[20, 200])
    parser.add_argument("--runs", type=int, default=3, choices=range(1, 21), metavar="N")
    options = parser.parse_args()
    for _ in range(options.runs):
        with in_a_new_folder():
            time_everything(options.assignment, options.sizes)
    print_figures()


if __name__ == "__main__":
    main()
