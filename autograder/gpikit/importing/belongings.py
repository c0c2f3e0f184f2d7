"""The files and the libraries that a master needs."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from ..common.code_names import parsed
from ..common.errors import KitError
from ..common.files import MB
from ..course.assignments.file_names import HANDOUTS_OWN
from ..course.assignments.requirements import imports_in, is_absent, packages_in
from ..course.builds.records import MOST_BYTES, files_under
from ..release.completeness import linked_files
from ..release.libraries import ALWAYS, comes_with_the_kit, package_of
from .master import Master, Role

# The other tools, and what only runs notebooks.
NOT_NEEDED = re.compile(r"(?i)otter|nbgrader|nose$|jupyter|notebook$|nbconvert|ipykernel|ipython$")
WRITES = re.compile(r"save|dump|to_(?!datetime|numeric)|write|imsave")
FOLDER_LINK = re.compile(r"""(?:\]\(|href=["'])(?:\./)?([\w-][\w /-]*?)/?["')]""")
LONGEST_NAME = 200
MOST_NAMED = 8  # files in one note


@dataclass
class Belongings:
    """What goes into the assignment's folder beside the lesson and the questions."""

    given: dict[str, bytes] = field(default_factory=dict)
    hidden: dict[str, bytes] = field(default_factory=dict)
    requirements: list[str] = field(default_factory=list)
    not_installed: list[str] = field(default_factory=list)

    def keep_the_folder_of(self, output: str) -> None:
        """See that students get the folder into which a file is saved, though not that file."""
        folder = PurePosixPath(output).parent
        has_a_file = any(PurePosixPath(name).is_relative_to(folder) for name in self.given)
        if folder.name and not has_a_file:
            self.given[f"{folder}/about.txt"] = b"The notebook saves files here.\n"


def belongings_of(master: Master) -> Belongings:
    """Return the files that the master lists or names, and its libraries. Note what is amiss."""
    finder = _Finder(master)
    found = Belongings(given=dict(master.attachments))
    for name in master.hidden_files:
        if name not in master.files:
            finder.copy(name, found.hidden, cell=0, must_exist=True)
    for name in master.files:
        finder.copy(name, found.given, cell=0, must_exist=True)
    finder.kept_back = set(found.hidden) - set(found.given)
    for cell, source in _code(master, hidden=False):
        finder.follow(source, found.given, cell)
    _take_linked_files(master, finder, found.given)
    finder.kept_back = set()
    for cell, source in _code(master, hidden=True):
        finder.follow(source, found.hidden, cell)
    for name, data in list(found.hidden.items()):
        if name.endswith(".py"):
            finder.follow(data.decode(errors="replace"), found.hidden, cell=0)
    _keep_back_files_of_hidden_tests(master, found)
    if master.tool == "Otter":  # nbgrader hands out all that lies beside the master
        _keep_to_what_is_listed_or_named(master, found.given)
    found.hidden = {name: data for name, data in found.hidden.items() if name not in found.given}

    for name in sorted(finder.outputs):
        folder = PurePosixPath(name).parent
        is_inside = not folder.is_absolute() and ".." not in folder.parts
        if is_inside and os.path.isdir(finder.home / folder):
            found.keep_the_folder_of(name)

    _add_libraries(master, finder.libraries, found)
    _note_what_is_left(master, found, finder.outputs)
    return found


def _keep_back_files_of_hidden_tests(master: Master, found: Belongings) -> None:
    """Keep from students a file that came with its folder, and that only hidden tests name."""
    hidden = [source for _, source in _code(master, hidden=True)] + _modules_in(found.hidden)
    shown = [source for _, source in _code(master, hidden=False)] + _modules_in(found.given)
    shown += [piece.source for piece in master.pieces if piece.role is Role.TEXT]
    for name in list(found.given):
        path = PurePosixPath(name)
        if path.suffix == ".py" or _is_listed(name, master):
            continue
        if path.name in "\n".join(hidden) and path.name not in "\n".join(shown):
            found.hidden[name] = found.given.pop(name)
            what = f"Only hidden tests name {name}, so students do not get it."
            master.note(0, what, "If they need it, move it from hidden/ to given/.")


def _modules_in(files: dict[str, bytes]) -> list[str]:
    return [data.decode(errors="replace") for name, data in files.items() if name.endswith(".py")]


def _keep_to_what_is_listed_or_named(master: Master, given: dict[str, bytes]) -> None:
    """Take out each file that `files:` does not list, and that the handout does not name.

    Such a file may hold answers. Raise KitError where the homework may not work without it.
    """
    shown = [piece.handed_out or "" for piece in master.pieces]
    shown += [test.source for piece in master.pieces for test in piece.tests if not test.is_hidden]
    finder = _Finder(Master(master.path, master.tool, files=master.files))
    reached: dict[str, bytes] = {}  # from what students get
    for name in master.files:
        finder.copy(name, reached, cell=0)
    for source in shown:
        finder.follow(source, reached, cell=0)
    if not master.files:
        shown += _modules_in(reached)  # with no list, nothing else says what those need
    text = unquote("\n".join(shown))

    for name in list(given):
        if name in master.attachments or _is_listed(name, master) or _is_named(name, text):
            continue
        if name in reached and master.files:
            del given[name]
            what = f"Students do not get {name}, as `files:` does not list it."
            master.note(0, what, "If they may have it, list it there, and import again.")
            continue
        why = f"Only the solution in {master.path} uses {name}"
        if name in reached or PurePosixPath(name).parts[0] + "/" in text:
            why = f"{master.path} names the folder of {name}, but not that file"
        raise KitError(
            f"{why}, and it may hold an answer. List the files or folders that students may have "
            "under `files:` in the ASSIGNMENT CONFIG. Neither they nor the solution can use any "
            "other. Nothing was written."
        )


def _is_listed(name: str, master: Master) -> bool:
    return any(PurePosixPath(name).is_relative_to(each) for each in master.files)


def _is_named(name: str, text: str) -> bool:
    """Return whether the text has a file's own name, or imports it or its package."""
    path = PurePosixPath(name)
    if re.search(rf"(?<![\w-]){re.escape(path.name)}(?!\w)", text):
        return True
    module = re.escape(path.parts[0].removesuffix(".py"))
    imports_it = rf"(?m)^.*\b(import|from|run) (.*[ ,])?{module}\b"
    return path.suffix == ".py" and bool(re.search(imports_it, text))


def _code(master: Master, hidden: bool) -> Iterator[tuple[int, str]]:
    """Yield the code that students run, or else that which only grading runs."""
    for piece in master.pieces:
        if piece.role in (Role.CODE, Role.ANSWER) and not hidden:
            yield piece.cell, piece.source
        for test in piece.tests:
            if test.is_hidden == hidden:
                yield test.cell, test.source


class _Finder:
    """Copies the files that code names, and those that these name in their turn."""

    def __init__(self, master: Master) -> None:
        self.master = master
        self.home = master.path.parent
        self.libraries: list[str] = []
        self.kept_back: set[str] = set()  # from students, by the master's settings
        self.size = 0
        self.outputs: set[str] = set()  # files that the master writes. They may hold answers.
        for _, source in _code(master, hidden=False):
            self.outputs.update(_files_written(parsed(source)))

    def follow(self, source: str, files: dict[str, bytes], cell: int) -> None:
        statements = parsed(source)
        modules = [module for module, _ in imports_in(statements, may_be_unused=is_absent)]
        for module in modules + re.findall(r"(?m)^\s*%run +(?:-\w+ +)*(\w+)", source):
            top = module.partition(".")[0]
            if (self.home / f"{top}.py").is_file():
                self.copy(f"{top}.py", files, cell)
            elif any((self.home / top).glob("*.py")):
                self.copy(top, files, cell)
            else:
                self.libraries.append(top)
        for name in _names_of_files(statements):
            if name not in self.outputs:
                self.copy(name, files, cell)

    def copy(self, name: str, files: dict[str, bytes], cell: int, must_exist: bool = False) -> bool:
        """Copy a file, or all in a folder. Return whether there is one of this name."""
        path = self.home / name
        try:
            exists = path.exists() and path.resolve() not in (self.home.resolve(), Path("/"))
        except (OSError, ValueError):
            exists = False
        if not exists:
            if must_exist:
                self.master.note(cell, f"The settings list {name}, which is not there.")
            return False
        if ".." in PurePosixPath(name).parts or Path(name).is_absolute():
            if path.is_file() or must_exist:
                what = f"{name} lies outside the master's folder, so students would lack it."
                self.master.note(cell, what, "Move it beside the master, and import again.")
            return False
        for file in files_under(path) if path.is_dir() else [path]:
            is_kept_back = file.relative_to(self.home).as_posix() in self.kept_back
            if file == path or not is_kept_back:  # to name its folder is not to ask for it
                self._copy_file(file, files, cell)
        return True

    def _copy_file(self, path: Path, files: dict[str, bytes], cell: int) -> None:
        name = path.relative_to(self.home).as_posix()
        if name in self.outputs and name not in self.master.files:
            return
        if name in files or path.suffix == ".ipynb" or name.partition("/")[0] in HANDOUTS_OWN:
            return
        if name in self.kept_back:
            what = f"Students' code names {name}, which Otter gave only to the autograder."
            self.master.note(cell, what, "If they may have it, move it from hidden/ to given/.")
            return
        self.size += path.stat().st_size
        if self.size > MOST_BYTES:
            raise KitError(f"With {path}, the master's files come to over {MOST_BYTES // MB} MB.")
        data = path.read_bytes()
        if path.suffix == ".py" and re.search(rb"# ?(BEGIN )?SOLUTION", data):
            what = f"{name} has solutions in it, so it is not handed out."
            self.master.note(cell, what, "Put the students' version into given/.")
            return
        files[name] = data
        if path.suffix == ".py":
            self.follow(data.decode(errors="replace"), files, cell)


def _names_of_files(statements: Iterable[ast.AST]) -> Iterator[str]:
    """Yield the strings that may name a file or a folder."""
    for statement in statements:
        for node in ast.walk(statement):
            if not isinstance(node, ast.Constant) or not isinstance(node.value, str):
                continue
            if 0 < len(node.value) < LONGEST_NAME:
                is_a_pattern = "/" in node.value and re.search(r"[*{%]", node.value)
                name = node.value.rpartition("/")[0] if is_a_pattern else node.value
                yield name.removeprefix("./")


def _files_written(statements: list[ast.stmt]) -> Iterator[str]:
    for statement in statements:
        for node in ast.walk(statement):
            if isinstance(node, ast.Call) and _writes_a_file(node):
                yield from _names_of_files([*node.args, *node.keywords])


def _writes_a_file(call: ast.Call) -> bool:
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    if name == "open":
        return bool(re.search(r"'[wax]b?\+?'", ast.unparse(call)))
    return bool(WRITES.match(str(name)))


def _take_linked_files(master: Master, finder: _Finder, given: dict[str, bytes]) -> None:
    for piece in master.pieces:
        for folder in FOLDER_LINK.findall(piece.source) if piece.role is Role.TEXT else ():
            finder.copy(folder, given, piece.cell)
        for name in linked_files(piece.source) if piece.role in (Role.TEXT, Role.REPLY) else ():
            if piece.role is Role.REPLY:
                master.note(piece.cell, f"Markers will not see {name}, which the answer links to.")
                continue
            finder.copy(name, given, piece.cell)
            if name not in given:
                what = f"The link to {name} is taken out, as students would lack that file."
                master.note(piece.cell, what, "Put it into given/, and the link back.")
                piece.source = _without_link(piece.source, name)


def _without_link(markdown: str, name: str) -> str:
    """Return the text with only the words of each link to this file."""

    def words_if_to_it(link: re.Match[str]) -> str:
        return link[1] or "" if name in linked_files(link[0]) else link[0]

    markdown = re.sub(r"!?\[([^\[\]]*)\]\([^)]*\)", words_if_to_it, markdown)
    markdown = re.sub(r"(?s)<a\s[^>]*>(.*?)</a>", words_if_to_it, markdown)
    return re.sub(r"<\w+\s[^>]*>()", words_if_to_it, markdown)


def _add_libraries(master: Master, modules: list[str], found: Belongings) -> None:
    for line in map(str.strip, master.requirements):
        packages = packages_in(line)
        if not packages or NOT_NEEDED.match(packages[0]):
            continue
        if not comes_with_the_kit(packages[0]):
            found.requirements.append(line)
        elif line != packages[0]:
            master.note(0, f"The requirement {line} gives way to the kit's own version.")

    listed = "\n".join(found.requirements)
    for module in dict.fromkeys(modules):
        if module in ALWAYS:
            continue
        if is_absent(module):
            found.not_installed.append(module)
        if not comes_with_the_kit(module, and_with=listed):
            found.requirements.append(package_of(module))


def _note_what_is_left(master: Master, found: Belongings, outputs: set[str]) -> None:
    copied = [*found.given, *found.hidden, *outputs]  # an output must not be offered
    left = []
    for path in sorted(master.path.parent.iterdir()):
        is_data = path.is_file() and path.suffix != ".ipynb" and not path.name.startswith(".")
        if is_data and path.name not in (*copied, *HANDOUTS_OWN, "course.toml"):
            left.append(path.name)
    for folder in sorted({name.partition("/")[0] for name in copied if "/" in name}):
        files = files_under(master.path.parent / folder)
        count = sum(file.relative_to(master.path.parent).as_posix() not in copied for file in files)
        if count:
            left.insert(0, f"{count} in {folder}/")
    if left:
        names = ", ".join(left[:MOST_NAMED]) + (" and more" if len(left) > MOST_NAMED else "")
        what = f"These files beside the master are not copied: {names}."
        master.note(0, what, "Put any that students need, and that hold no answer, into given/.")
