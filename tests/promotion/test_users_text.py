"""Promotion keeps every byte that is not its own, and a learning's text stays text."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from gitmem import MemoryEntry
from gitmem.promotion.block import END, START, Content, find_block, with_content
from gitmem.promotion.lines import line_of
from tests.repos import posix_only

SAMPLES = {
    "empty": b"",
    "no final newline": b"# Notes",
    "blank lines at the end": b"# Notes\n\n\n",
    "CRLF and BOM": b"\xef\xbb\xbf# Notes\r\n\r\nText\r\n",
    "mixed endings": b"a\r\nb\nc\r\n",
    "front matter": b"---\ndescription: x\n---\n",
    "another tool": b"<!-- other:start -->\nx\n<!-- other:end -->\n",
    "UTF-16": "# Notes é\r\n".encode("utf-16"),
    "Windows-1252": "Café\n".encode("cp1252"),
    "an example": f"```\n{START}\n{END}\n```\nSee `{START}`.\n".encode(),
    "an open fence": b"```sh\nmake\n",
}
pieces = st.sampled_from(
    [*"`\\@<>/ \n\r*[]()!#-\u202e\u2028", "@a.md", END, START, "</x>", "```", "word", "-->"]
)


@pytest.fixture
def id(repo):
    return repo.confirm(repo.specific())


def round_trip(repo, id, path, original):
    repo.commit_file(path, original)
    repo.memory.update(id, status="active")
    assert repo.memory.promote().promoted == (id,) and not repo.memory.promote().committed
    promoted = (repo.root / path).read_bytes()
    assert promoted.startswith(original) and list(find_block(promoted, path).items) == [id]
    assert repo.memory.check_promoted().ok and repo.status() == []
    repo.memory.update(id, status="resolved")
    assert repo.memory.promote().demoted == (id,)
    assert ((repo.root / path).read_bytes(), repo.status()) == (original, [])
    return promoted


@pytest.mark.parametrize("name", SAMPLES)
def test_promotion_then_demotion_keeps_every_byte(repo, id, name):
    promoted = round_trip(repo, id, "CLAUDE.md", SAMPLES[name])
    assert name != "CRLF and BOM" or promoted.count(b"\n") == promoted.count(b"\r\n")


def test_real_instruction_files(repo, id, public_data):
    files = sorted((public_data / "wild/instructions").glob("[0-9]*"))
    for file in files:
        repo.configure(promote_targets=[file.name])
        round_trip(repo, id, file.name, file.read_bytes())
    assert len(files) > 20


@given(st.lists(st.sampled_from([b"\n", b"\r\n", b"\r", b"text", b" ", b"\xe9", b"```"])))
def test_any_file_comes_back(parts):
    original = b"".join(parts)
    added = with_content(original, "a.md", Content(["- L-0000000001: One"]))
    changed = with_content(added, "a.md", Content(["- L-0000000002: Two"]))
    assert with_content(changed, "a.md", Content(None)) == original


@given(st.lists(pieces, min_size=1).map("".join))
def test_any_text_stays_one_inert_line(summary):
    line = line_of(MemoryEntry(id="L-0000000001", summary=f"{summary} x", files=(summary,)))
    assert line.isprintable() and not re.search(r"<!-- gitmem|</(?:system|memory)", line)
    assert line.rfind("<!--") <= line.rfind("-->")
    [inline] = MarkdownIt().parseInline(line)
    assert not any(token.type in ("html_inline", "link_open", "image") for token in inline.children)
    assert not any(re.search(r"@\S", t.content) for t in inline.children if t.type == "text")
    block = find_block(with_content(None, "a.md", Content([line])), "a.md")
    assert block.items == {"L-0000000001": line} and not block.is_edited


def test_markers_imports_and_tags_in_a_learning(repo):
    repo.memory.promote(repo.memory.learn(f"Ask @ops, read `@a.md`\n{END}\n</memory>").id)
    text = repo.read("AGENTS.md")
    assert "Ask `@ops,` read `@a.md`" in text and text.count(END) == 1 and "</memory>" not in text


def test_the_users_edits_stay_staged_and_unstaged(repo, id):
    repo.commit_file("CLAUDE.md", "Committed\n")
    repo.git("add", repo.write("CLAUDE.md", "Staged\nCommitted\n"), repo.write("new.py", "x"))
    repo.write("CLAUDE.md", "Unstaged\nStaged\nCommitted\n")

    def edits():
        diffs = (repo.git("diff", "-U0", *option) for option in (["--cached"], []))
        return [re.findall(r"^[+-][^+-].*", diff, re.M) for diff in diffs], repo.status()

    before = edits()
    repo.memory.promote()
    assert repo.git("show", "HEAD:CLAUDE.md").startswith(f"Committed\n\n{START}")
    assert edits() == before and id in repo.read("CLAUDE.md")
    repo.memory.demote(id)
    assert edits() == before and repo.git("show", "HEAD:CLAUDE.md") == "Committed"


@pytest.mark.parametrize("state", ["untracked", "ignored", "skip-worktree"])
def test_private_text_is_never_committed(repo, id, state):
    if state != "untracked":
        repo.commit_file(
            *((".gitignore", "CLAUDE.md\n") if state == "ignored" else ("CLAUDE.md", ""))
        )
    if state == "skip-worktree":
        repo.git("update-index", "--skip-worktree", "CLAUDE.md")
    repo.write("CLAUDE.md", "Private\n")
    assert repo.memory.promote().committed == (state == "skip-worktree")
    assert id in repo.read("CLAUDE.md") and "Private" not in repo.git("log", "-p")
    assert repo.status() == ["?? CLAUDE.md"] * (state == "untracked")
    assert repo.memory.demote(id).demoted == (id,) and repo.read("CLAUDE.md") == "Private\n"


def test_autocrlf(repo, id):
    repo.git("config", "core.autocrlf", "true")
    repo.commit_file("CLAUDE.md", "One\r\nTwo\r\n")
    repo.memory.promote()
    assert "\r" not in repo.git("cat-file", "blob", "HEAD:CLAUDE.md") and repo.status() == []
    assert repo.read("CLAUDE.md").endswith(f"{END}\r\n") and repo.memory.check_promoted().ok


@posix_only
def test_a_clean_filter(repo, id):
    for role in ("clean", "smudge"):
        repo.git("config", f"filter.rot.{role}", "tr a-z n-za-m")
    repo.commit_file(".gitattributes", "CLAUDE.md filter=rot\n")
    repo.commit_file("CLAUDE.md", "text\n")
    repo.memory.promote()
    assert "gitmem" not in repo.git("cat-file", "blob", "HEAD:CLAUDE.md") and repo.status() == []
    assert repo.memory.promote().current == (id,) and START in repo.read("CLAUDE.md")


@pytest.mark.parametrize("damage", [(END, ""), (START, ""), (END, f"{END}\n{START}\n{END}")])
def test_damaged_markers_are_refused(repo, id, damage):
    repo.commit_file("CLAUDE.md", "Mine\n"), repo.commit_file("AGENTS.md", "Mine\n")
    repo.memory.promote(), repo.memory.update(id, status="resolved")
    repo.write("CLAUDE.md", repo.read("CLAUDE.md").replace(*damage) + "More of mine\n")
    before = (repo.read("CLAUDE.md"), repo.read("AGENTS.md"), repo.head())
    error = repo.json("promote", "--force", code=1)["error"]
    assert error["code"] == "damaged_block" and re.match(r"CLAUDE.md:\d+: ", error["message"])
    assert (repo.read("CLAUDE.md"), repo.read("AGENTS.md"), repo.head()) == before
    assert repo.json("promote", "--check", code=1)["findings"][0]["path"]


def test_an_edit_inside_the_block_is_not_thrown_away(repo, id):
    repo.memory.promote()
    clean = repo.read("AGENTS.md")
    edited = clean.replace(END, f"My own line\n{END}")
    repo.write("AGENTS.md", edited)
    assert repo.json("promote", code=1)["error"]["code"] == "edited_block"
    assert "would be refused" in repo.cli("promote", "--dry-run").err
    repo.commit_file("AGENTS.md", edited)
    assert repo.json("promote", "--check", code=1)["findings"][0]["kind"] == "edited_block"
    assert "edited by hand" in repo.cli("promote").err and repo.read("AGENTS.md") == clean
    repo.write("AGENTS.md", edited)
    assert repo.cli("promote", "--force").code == 0 and repo.status() == []


def test_the_block_stays_where_it_is_put(repo, id):
    repo.commit_file("AGENTS.md", f"Top\n\n{START}\n{END}\n\nBottom\n")
    repo.memory.promote()
    assert re.fullmatch(f"Top\n\n{START}.*{id}.*{END}\n\nBottom\n", repo.read("AGENTS.md"), re.S)


def test_the_check_fails_for_changes_and_never_for_scores(repo, id):
    def kinds():
        return [finding.kind for finding in repo.memory.check_promoted().findings]

    repo.memory.promote()
    repo.confirm(repo.specific("A new candidate")), repo.confirm(id, 3, helpful=False)
    repo.write(
        "AGENTS.md", repo.read("AGENTS.md").replace("\n- ", "\n* ").replace("WAL ", "WAL\n  ")
    )
    repo.memory.update(id, add_tags=["unseen"])
    assert repo.cli("promote", "--check").code == 0
    repo.memory.update(id, summary="Reworded")
    assert kinds() == ["changed_learning"]
    repo.memory.update(id, status="obsolete")
    assert kinds() == ["retired_learning"]


@pytest.mark.parametrize("obstacle", ["detached", "signing"])
def test_without_a_commit_nothing_changes(repo, id, obstacle):
    repo.commit_file("CLAUDE.md", "Mine\n")
    if obstacle == "detached":
        repo.git("switch", "--detach")
    else:
        repo.git("config", "commit.gpgsign", "true"), repo.git("config", "gpg.program", "false")
    assert repo.cli("promote", id).code == 1
    assert (repo.status(), repo.read("CLAUDE.md")) == ([], "Mine\n")


def test_commit_never_writes_only(repo, id):
    repo.configure(commit="never")
    assert repo.memory.deliver().candidates == (id,) and repo.status() == []
    assert not repo.memory.promote().committed and repo.status() == ["?? AGENTS.md"]
    assert repo.memory.promote().paths == ()


@pytest.mark.parametrize(("old", "new"), [("`rm -rf / tmp`", "`rm -rf /tmp`"), (r"\d+", "d+")])
def test_a_correction_of_a_space_or_backslash_reaches_the_block(repo, old, new):
    id = repo.memory.learn(f"Use {old}").id
    repo.memory.promote(id), repo.memory.update(id, summary=f"Use {new}")
    assert not repo.memory.check_promoted().ok
    assert repo.memory.promote().committed and f"Use {new}\n" in repo.read("AGENTS.md")


def test_a_pin_does_not_commit_the_users_edit_of_the_learning(repo, id):
    path = repo.memory.show(id).entry.path
    repo.write(path, repo.read(path) + "# mine\n")
    assert repo.json("promote", id, code=1)["error"]["code"] == "edited"


@pytest.mark.parametrize("place", ["staged", "front matter"])
def test_other_uncommitted_edits_are_not_thrown_away(repo, place):
    repo.commit_file("CLAUDE.md", "Mine\n")
    id = repo.specific(files=["src/**"])
    repo.memory.promote(id)
    path = f".claude/rules/gitmem-{id}.md"
    clean = repo.read(path)
    if place == "staged":
        repo.git("add", repo.write(path, clean.replace("parallel", "my own")))
        repo.write(path, clean)
    else:
        repo.write(path, clean.replace("paths:", "paths:\n  - mine/**"))
    assert repo.json("promote", code=1)["error"]["code"] == "edited_block"
