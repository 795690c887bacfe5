"""The fuzz campaign at a small size, and the long inputs that once took too long."""

import re

import pytest

from gitmem.importing.readers.markdown_export import FIRST_LINE
from gitmem.promotion.block import END, START
from tests.bench.campaign import Tally
from tests.bench.fuzz import check_properties, check_repetition
from tests.bench.parsers import PARSERS, Parser
from tests.bench.properties import PARSER_PROPERTIES
from tests.bench.repetition import fault_in
from tests.repos import posix_only

ONCE_SLOW = [
    ("Markdown", "@@", "<!--"),
    ("globs", "*@@*b", "*a"),
    ("promoted block", "a@@a", "`"),
    ("promoted block", "@@", f"```\n{START}\n```\n"),
    ("promoted block", f"{START}\n@@\n{END}\n", "<!-- Made by gitmem promote "),
    ("promoted line", "a@@a", "\\"),
    ("JSON settings", '{@@"b":1}', '"a":1,'),
    ("TOML settings", "@@a = 1", "a."),
    ("TOML settings", 'a = """@@"""', "\n"),
    ("scan: README", "@@", "<a"),
    ("scan: package.json", '{"scripts": {"test": "@@"}}', "[:*"),
    ("scan: pyproject.toml", "@@a = 1", "a."),
    ("scan: .editorconfig", "a@@a", "\t"),
    ("scan: .editorconfig", "@@", "=\n"),
    ("import: digest", f"{FIRST_LINE}\n## a\n@@", "```yaml\n"),
    ("import: JSON Lines", "a@@a", "\r"),
    ("import: CSV", "summary,created\n@@", 'a","b\n'),
    ("import: CSV", "@@", "\n"),
    ("commit messages", "a\n\n@@", "This reverts commit abcdef1 ("),
    ("promoted line", "a@@a", "_"),
    ("symbols", "a@@a", "*"),
    ("symbols", "@@", "a=1\n"),
    ("symbols", "@@", "def a(\n"),
]


def test_random_input():
    check_properties(tally := Tally("Check"), "Random input", PARSER_PROPERTIES, 0, 10)
    assert tally.violations == []


@posix_only
def test_long_repetitive_input():
    check_repetition(tally := Tally("Check"), PARSERS.values(), 0, 1)
    assert tally.violations == []


@posix_only
@pytest.mark.parametrize(("name", "frame", "unit"), ONCE_SLOW)
def test_input_that_was_slow(name, frame, unit):
    assert fault_in(PARSERS[name], frame, unit) is None


@posix_only
def test_a_quadratic_parser_is_caught():
    slow = Parser("slow", re.compile("a*b").findall, (), ())
    assert "took over" in fault_in(slow, "@@", "a")
