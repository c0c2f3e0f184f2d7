"""Finding assignments, and reading one from its folders: the kit's, and then the course's."""

import functools
import importlib.util
import re
import tomllib
from pathlib import Path

import gpikit_assignments

from ...common.errors import KitError
from .assignment import Assignment
from .file_names import question_files
from .overlay import Layer
from .question import Defaults, Dimension


def _folder_of(package: str) -> Path:
    """Return where a package lies, without importing it."""
    spec = importlib.util.find_spec(package)
    if spec is None or not spec.origin:
        return Path()
    return Path(spec.origin).parent


KIT = Path(gpikit_assignments.__file__).parent  # what students may see of the kit's assignments
SOLUTIONS = _folder_of("gpikit_solutions")  # and what they may not
# An assignment's name is a folder of the course and a table of course.toml, so some are taken.
NAME = re.compile(
    r"(?!(release|grades|limits|gradescope|format|secret)$|grades-)[A-Za-z][\w-]{0,60}",
    re.ASCII,
)


@functools.cache
def built_in_names() -> list[str]:
    """Return the names of the assignments that come with the kit."""
    return sorted(lesson.parent.name.replace("_", "-") for lesson in KIT.glob("*/lesson.md"))


def assignment_names(course_folder: Path) -> list[str]:
    """Return the names of the kit's assignments and of the course's own."""
    names = set(built_in_names())
    for pattern in ("*/lesson.md", "*/questions"):
        for path in course_folder.glob(pattern):
            if NAME.fullmatch(path.parent.name):
                names.add(path.parent.name)
    return sorted(names)


def question_ids(course_folder: Path, name: str) -> list[str]:
    """Return the ids of an assignment's questions. No file is run for this."""
    paths = []
    if name in built_in_names():
        paths += question_files(SOLUTIONS / _package_name(name))
    paths += question_files(course_folder / name)
    return [path.stem for path in paths]


def require_known(course_folder: Path, name: str) -> None:
    """Raise KitError unless there is such an assignment."""
    names = assignment_names(course_folder)
    if name not in names:
        raise KitError(f'There is no assignment "{name}". Choose from: {", ".join(names)}.')


@functools.cache
def built_in(name: str) -> Assignment:
    """Return one of the kit's assignments."""
    public = KIT / _package_name(name)
    private = SOLUTIONS / _package_name(name)
    path = private / "assignment.toml"
    about = tomllib.loads(path.read_text("utf-8")) if path.exists() else {}
    formats = about.get("format", {})
    sizes = about.get("size", {})
    empty = Assignment(
        name,
        defaults={int(number): Defaults(**table) for number, table in formats.items()},
        dimensions={key: Dimension(**table) for key, table in sizes.items()},
        shared_draws=about.get("shared_draws", ()),
        flat_variants=about.get("flat_variants", False),
    )
    return Layer(empty, [public, private], is_the_kits=True).assignment()


def load_assignment(course_folder: Path, name: str) -> Assignment:
    """Return the assignment with the course's own files over the kit's."""
    require_known(course_folder, name)
    base = built_in(name) if name in built_in_names() else Assignment(name, title=name)
    home = course_folder / name
    if not home.is_dir():
        return base
    return Layer(base, [home.resolve()], is_the_kits=False).assignment()


def _package_name(assignment: str) -> str:
    return assignment.replace("-", "_")
