"""Otter's markers in a cell of code: what its students get, and what is the solution."""

import re

ASSIGNMENT = re.compile(r"(\s*[\w.]+(\[.*\])*(, *[\w.]+(\[.*\])*)*,? *=)(?!=).*# ?SOLUTION")
SOLUTION_LINE = re.compile(r"(\s*).*# ?SOLUTION")
BEGIN = re.compile(r"(\s*)# BEGIN SOLUTION( NO PROMPT)?")
NEVER_SHOWN = ("# SOLUTION NO PROMPT", "# BEGIN PROMPT", "# END PROMPT", "# SEED")
IGNORED = re.compile(r"(?ims)^[ \t]*#\s*BEGIN\s*IGNORE.*?(# END IGNORE[ \t]*$\n?|\Z)")
PROMPT = re.compile(r"(?ms)^[^\n]*# BEGIN PROMPT[ \t]*$.*?# END PROMPT[ \t]*$\n?")


def without_ignored_lines(source: str) -> str:
    """Return a cell without the lines that Otter leaves out of every notebook."""
    lines = IGNORED.sub("", source).split("\n")
    return "\n".join(line for line in lines if not line.rstrip().endswith("# IGNORE"))


def with_markers_in_capitals(source: str) -> str:
    """Return a solution's cell with `# solution` as Otter needs it. Otter hands such lines out."""
    source = re.sub(r"(?im)([^\s#][ \t]*)# ?solution[ \t]*$", r"\1# SOLUTION", source)
    return re.sub(r"(?im)# (begin|end) solution[ \t]*$", lambda found: found[0].upper(), source)


def handed_out_by_otter(source: str) -> str:
    """Return the cell that Otter gives students. Raise ValueError if its markers do not pair."""
    kept = []
    is_inside = False
    for line in source.split("\n"):
        begin = BEGIN.match(line)
        assignment = ASSIGNMENT.match(line)
        marked = SOLUTION_LINE.match(line)
        if line.rstrip().endswith("# END SOLUTION"):
            if not is_inside:
                raise ValueError("an END SOLUTION has no BEGIN SOLUTION")
            is_inside = False
        elif is_inside or (line.rstrip().endswith(NEVER_SHOWN) and not begin):
            continue
        elif begin:
            is_inside = True
            if not begin[2]:
                kept.append(f"{begin[1]}...")
        elif assignment:
            kept.append(f"{assignment[1]} ...")
        elif marked:
            kept.append(f"{marked[1]}...")
        else:
            kept.append(line)
    if is_inside:
        raise ValueError("a BEGIN SOLUTION has no END SOLUTION")
    return "\n".join(kept)


def solution_in(source: str) -> str:
    """Return the cell with its seeds as ordinary lines."""
    return re.sub(r"(?m)[ \t]*# SEED[ \t]*$", "", source)


def without_prompts(source: str) -> str:
    """Return the cell without the strings that hold what students get in place of a solution."""
    return PROMPT.sub(_as_far_as_it_runs, source)


def _as_far_as_it_runs(prompt: re.Match[str]) -> str:
    first_line = prompt[0].partition("\n")[0]
    is_a_string = '"""' in first_line or "'''" in first_line
    return "" if is_a_string else prompt[0]
