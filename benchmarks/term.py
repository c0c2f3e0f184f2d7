"""Time a term of 500 students and 8 homeworks, beside a course of one. Use a quiet machine."""

import argparse
import contextlib
import shutil
from pathlib import Path

from measuring import JOBS, figures, gpikit, in_a_new_folder, print_figures

from gpikit.common.files import write_tree
from gpikit.course.builds.as_built import built_homework
from gpikit.course.lessons.notebook import Lesson, notebook_bytes
from gpikit.course.variants.store import Store

STUDENTS = 500
NAMES = [f"homework-{number}" for number in range(1, 9)]
LATE = 10  # every tenth student is two days late with each homework


def write_settings() -> None:
    """Write a course with three free late days, and a homework that is due every third day."""
    lines = ['format = 3\nsecret = "the secret of the benchmark"\n[term]\nlate_days = 3']
    for number, name in enumerate(NAMES):
        if Path(name).exists():
            lines.append(f"[{name}.late]\ndue = 2027-02-{3 * number + 1:02}T23:59:00Z")
            lines.append("percent_a_day = 10")
    Path("course.toml").write_text("\n".join(lines))


def write_export(name: str, students: range) -> Path:
    """Write the model answers of these students as Gradescope would export them."""
    homework = built_homework(Path(), name)
    notebook = notebook_bytes(Lesson(homework, Store(homework).shared).solved())
    files = {}
    index = ""
    for student in students:
        day = 3 * NAMES.index(name) + (3 if student % LATE == 0 else 1)
        files[f"submission_{student}/{name}.ipynb"] = notebook
        index += f"submission_{student}:\n  :submitters:\n  - :sid: '{student:03}'\n"
        index += f"  :created_at: 2027-02-{day:02} 12:00:00.0 Z\n"
    folder = Path("exports", f"{name}-{len(students)}")
    write_tree(folder, files | {"submission_metadata.yml": index.encode()})
    return folder


def add_homework(name: str) -> None:
    """Start, build and grade a homework, for all students but the last."""
    gpikit("new", name)
    write_settings()
    gpikit("build", name)
    export = write_export(name, range(1, STUDENTS))
    roster = ["--roster", "roster.csv"] if name == NAMES[0] else []
    gpikit("grade", export, "--assignment", name, "--jobs", JOBS, *roster)


def time_a_late_file(course: str, name: str, title: str) -> None:
    """Grade the last student's late work, in a copy of the course."""
    with contextlib.chdir(shutil.copytree(course, "copy")):
        export = write_export(name, range(STUDENTS, STUDENTS + 1))
        figures[f"one late file, {title}, seconds"].append(
            gpikit("grade", export, "--assignment", name).seconds
        )
        if course == "eight":
            figures[f"status after that, {title}, seconds"].append(gpikit("status").seconds)
    shutil.rmtree("copy")


def main() -> None:
    """Make both courses, and time them in turns."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, choices=range(1, 21), metavar="N")
    runs = parser.parse_args().runs
    with in_a_new_folder():
        rows = [f"{student:03},Sample {student}" for student in range(1, STUDENTS + 1)]
        write_tree(Path("eight"), {"roster.csv": "\n".join(["id,name", *rows]).encode()})
        for name in NAMES:
            with contextlib.chdir("eight"):
                add_homework(name)
            if name == NAMES[0]:
                shutil.copytree("eight", "one")
        for _ in range(runs):
            time_a_late_file("one", NAMES[0], "in a course of one homework")
            time_a_late_file("eight", NAMES[-1], "for the last of eight")
            time_a_late_file("eight", NAMES[0], "for the first of eight")
    print_figures()


if __name__ == "__main__":
    main()
