"""The docs' links resolve, and they name the whole public surface."""

import re
from pathlib import Path

import msgspec
import pytest
import typer.main

import crossduck
from crossduck.cli.app import app
from crossduck.core.settings import Section, Settings
from crossduck.outputs.selection.request import SelectionOptions

ROOT = Path(__file__).parents[1]
README, REFERENCE = ROOT / "README.md", ROOT / "docs" / "reference.md"
PAGES = sorted((ROOT / "docs").rglob("*.md"))


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def links(page):
    """The file and the anchor of each link within the repository."""
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub("`[^`\n]*`", "", prose(page))):
        file, _, anchor = target.partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(command, words=()):
    if not hasattr(command, "commands"):
        yield " ".join(words), command
    for name, below in getattr(command, "commands", {}).items():
        yield from commands(below, (*words, name))


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_every_link_and_anchor_resolves(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {file for file, _ in links(README)} == set()


def test_the_reference_has_each_command_with_exactly_its_flags():
    section = prose(REFERENCE).partition("## Commands")[2].partition("\n## ")[0]
    rows = re.findall(r"(?m)^\| \[`([a-z]+(?: [a-z]+)?)[^|]*\|([^|]*)\|", section)
    selection = " ".join(f"`--{name}`" for name in SelectionOptions.__annotations__)
    rows = [(name, flags.replace("[selection]", selection)) for name, flags in rows]
    listed = {name: set(re.findall(r"`(-[-a-z]+)", flags)) for name, flags in rows}
    assert listed == {
        name: {flag for each in command.params for flag in each.opts if flag[0] == "-"} - {"--home"}
        for name, command in commands(typer.main.get_command(app))
    }


def test_the_reference_has_every_setting_and_python_name():
    names = list(crossduck.__all__)
    for field in msgspec.structs.fields(Settings):
        is_section = isinstance(field.default, Section)
        keys = field.default.__struct_fields__ if is_section else ()
        names += [f"{field.name}.{key}" for key in keys] or [field.name]
    text = prose(REFERENCE)
    assert [name for name in names if not re.search(rf"`{re.escape(name)}[`(.]", text)] == []
