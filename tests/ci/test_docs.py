"""The docs and the help are current, and use Kubernetes' plain words."""

import re
import shlex
import sys
from itertools import pairwise
from pathlib import Path

import pytest
import typer.main
from markdown_it import MarkdownIt

from initlab.cli import app
from initlab.files import bundled
from support.command import run

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
COMMANDS = typer.main.get_command(app).commands
AVOIDED = re.compile(r"\b(on offer|be had|on record|cure|wrong call|be staged|in vain|folders?|processors?)\b", re.I)


def inline(page, after=None):
    tokens = MarkdownIt("commonmark").enable("table").parse(page.read_text())
    return [each for last, each in pairwise(tokens) if each.children and after in (None, last.type)]


def anchors(page):
    return {re.sub(r"[^\w\- ]", "", each.content.lower()).replace(" ", "-") for each in inline(page, "heading_open")}


def test_the_generated_tables_are_current_and_list_every_case():
    run([sys.executable, ROOT / "ci/docs.py", "--check"]).expect(0)

    names = [name for path in bundled("cases").glob("*.py") for name in re.findall(r"def test_(\w+)", path.read_text())]
    assert sorted(re.findall(r"(?m)^\| `([a-z_]+)` \|", (ROOT / "docs/cases.md").read_text())) == sorted(names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_words_are_plain(page):
    links = [each.attrs.get("href") or each.attrs.get("src") for token in inline(page) for each in token.children]
    for name, _, anchor in (link.partition("#") for link in set(links) if link and "://" not in link):
        target = page.parent / (name or page.name)
        assert anchor in anchors(target) if anchor else target.exists(), f"{name}#{anchor}"
    assert AVOIDED.findall(page.read_text()) == []


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_that_parses_and_one_default_for_each_flag(name):
    command = COMMANDS[name]
    example = re.search(rf"Example: .*initlab {name}(.*)", command.help)

    command.make_context(name, shlex.split(example[1]))
    assert "by default" not in command.help.lower()
    shown_twice = [each.name for each in command.params if each.default and "default" in (each.help or "").lower()]
    assert shown_twice == []
