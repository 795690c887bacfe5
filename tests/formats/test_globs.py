"""Patterns in `files` that Python's regular expressions would read otherwise than git."""

import warnings

import pytest

from gitmem import GitmemError
from gitmem.model.globs import matches


def test_a_set_does_not_match_a_slash():
    assert matches("/a[!x]b", "a-b") and not matches("/a[!x]b", "a/b")


@pytest.mark.parametrize(("pattern", "path"), [("[[a]x", "[x"), ("[a&&b]x", "&x"), ("[+--]", ",")])
def test_marks_in_a_set_are_plain_and_cause_no_warning(pattern, path):
    with warnings.catch_warnings(action="error"):
        assert matches(pattern, path)


def test_a_nul_is_refused(repo):
    with pytest.raises(GitmemError, match="NUL"):
        repo.memory.learn("Use WAL", files=["a\0b"])
