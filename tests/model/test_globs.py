"""Patterns in `files`: sets, brackets that are text, and braces."""

import warnings

import pytest

from gitmem import GitmemError
from gitmem.model.globs import as_globs_from_root, matches


def test_a_set_does_not_match_a_slash():
    assert matches("/a[!x]b", "a-b") and not matches("/a[!x]b", "a/b")


@pytest.mark.parametrize(("pattern", "path"), [("[[a]x", "[x"), ("[a&&b]x", "&x"), ("[+--]", ",")])
def test_marks_in_a_set_are_plain_and_cause_no_warning(pattern, path):
    with warnings.catch_warnings(action="error"):
        assert matches(pattern, path)


def test_a_nul_is_refused(repo):
    with pytest.raises(GitmemError, match="NUL"):
        repo.memory.learn("Use WAL", files=["a\0b"])


@pytest.mark.parametrize(
    ("pattern", "path", "other"),
    [
        ("docs/[slug]/**", "docs/[slug]/x.py", "docs/[id]/x.py"),
        ("app/[...slug]/*.tsx", "app/[...slug]/page.tsx", "app/[slug]/page.tsx"),
        ("app/[[...slug]]/**", "app/[[...slug]]/page.tsx", "app/[...slug]/page.tsx"),
        ("app/(shop)/[user-id]/**", "app/(shop)/[user-id]/a.ts", "app/shop/[user-id]/a.ts"),
        ("app/[id]/*.[jt]s", "app/[id]/route.ts", "app/[id]/route.cs"),
        ("**/[id].[jt]s", "pages/api/[id].js", "pages/api/[key].js"),
        ("**/post-[id]/*.{ts,vue}", "pages/post-[id]/a.vue", "pages/post-[id]/a.js"),
        ("[slug]", "app/[slug]/page.tsx", "app/slug/page.tsx"),
        (r"docs/\[slug\]/**", "docs/[slug]/x.py", "docs/s/x.py"),
        ("*.[ch]", "src/a.c", "src/a.o"),
        ("src/[ab]/**", "src/b/x.py", "src/c/x.py"),
        ("{app,lib}/**/*.{ts,tsx}", "lib/a/b.tsx", "test/a/b.tsx"),
    ],
)
def test_brackets_and_braces(pattern, path, other):
    assert matches(pattern, path) and not matches(pattern, other)


def test_braces_do_not_multiply_without_bound():
    assert len(as_globs_from_root("{a,b}" * 200 + ".py")) == 32


def test_a_route_is_found_before_the_folder_around_it(repo):
    repo.write("app/[slug]/page.tsx", "")
    repo.cli("learn", "Route params are strings", "-f", "[slug]/**", folder="app")
    repo.memory.learn("Render on the server", "Bundles grow by 2 MB", files="app/**", tags="next")
    first, _ = repo.memory.recall(files="app/[slug]/page.tsx")
    assert first.entry.files == ("app/[slug]/**",)


@pytest.mark.parametrize(
    ("glob", "is_told"),
    [("*.py,*.js", True), ("src/**, docs/**", True), ("{*.py,*.js}", False), ("a,b/*.py", False)],
)
def test_globs_joined_by_commas_are_pointed_out(repo, glob, is_told):
    assert repo.memory.learn("One", files=[glob]).entry.files == (glob,)
    assert any("is one glob" in notice for notice in repo.notices) == is_told
