"""The manual's links lead somewhere, and its commands exist."""

import re

import typer.main

from gpikit.cli import app
from manual import DOCS

PAGES = [DOCS.parent / "README.md", DOCS.parent / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


def without_code(page):
    return re.sub(r"(?ms)^(`{3,4}).*?^\1$", "", page.read_text())


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", without_code(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        prose = re.sub(r"`[^`\n]*`", "", without_code(page))
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_every_command_and_option_exists():
    commands = typer.main.get_command(app).commands
    shown = set()
    for page in PAGES:
        for name, rest in re.findall(r"(?m)(?:^|`)gpikit ([a-z]+)([^`\n#]*)", page.read_text()):
            if name in commands:  # a sentence may begin with the kit's name too
                shown.add(name)
                options = {each for option in commands[name].params for each in option.opts}
                assert set(re.findall(r"--[a-z-]+", rest)) <= options, f"{page.name}: {name}{rest}"
    assert shown == set(commands)
