"""Each client's files get the block, once."""

import pytest
from ruamel.yaml import YAML

from gitmem.promotion.block import START
from tests.repos import posix_only

USUAL = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"]


def holders(repo, text):
    return (
        repo.git("grep", "-lF", text, "HEAD", "--", ":!.trw", check=False)
        .replace("HEAD:", "")
        .split()
    )


def pin(repo, **fields):
    id = repo.memory.learn("One", **fields).id
    repo.memory.promote(id)
    assert repo.status() == [] and repo.memory.check_promoted().ok
    return id


@pytest.fixture
def all_clients(repo):
    for path in (*USUAL, ".cursor/rules/style.mdc", ".codex/INSTRUCTIONS.md"):
        repo.commit_file(path, "Mine\n")
    return repo


def test_those_that_exist(all_clients):
    assert set(holders(all_clients, pin(all_clients))) == {*USUAL, ".cursor/rules/gitmem.mdc"}
    assert "\nalwaysApply: true\n---\n" in all_clients.read(".cursor/rules/gitmem.mdc")


def test_scoped_rules_come_and_go(all_clients):
    repo, before = all_clients, all_clients.head()
    id = pin(repo, files=["src/db/**", "*.{sql,psql}", "docs/"])
    claude, cursor, copilot = scoped = [
        f".claude/rules/gitmem-{id}.md",
        f".cursor/rules/gitmem-{id}.mdc",
        f".github/instructions/gitmem-{id}.instructions.md",
    ]
    assert holders(repo, id) == [*scoped, "AGENTS.md", "GEMINI.md"]
    globs = ["src/db/**", "**/*.sql", "**/*.psql", "**/docs/**"]
    assert YAML().load(repo.read(claude).split("---")[1]) == {"paths": globs}
    assert repo.read(cursor).startswith(f"---\nglobs: {','.join(globs)}\nalwaysApply: false\n")
    assert YAML().load(repo.read(copilot).split("---")[1]) == {"applyTo": ",".join(globs)}
    assert "(in `src/db/**`, " in repo.read("AGENTS.md")
    repo.memory.update(id, files=["lib/a.py"])
    assert len(repo.memory.check_promoted().findings) == 5
    repo.memory.promote()
    assert '"lib/a.py"' in repo.read(claude) and repo.memory.check_promoted().ok
    repo.memory.demote(id)
    assert repo.git("diff", before, "--", ":!.trw") == "" and repo.status() == []


@pytest.mark.parametrize("files", [["app/[id]/a.ts"], ["src/**", "!src/x"], ['a"\nb: c'], ["ok"]])
def test_what_rules_cannot_carry_stays_in_the_block(repo, files):
    repo.commit_file("CLAUDE.md", "Mine\n")
    if files == ["ok"]:
        repo.commit_file(".gitignore", ".claude/\n")
    assert holders(repo, pin(repo, files=files)) == ["CLAUDE.md"]


@posix_only
@pytest.mark.parametrize(("link", "real"), [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")])
def test_a_link_stays_a_link(repo, link, real):
    (repo.root / link).symlink_to(real)
    repo.git("add", link, repo.write(real, "Mine\n")), repo.git("commit", "-m", "Link")
    id = pin(repo, files=["src/**"])
    assert holders(repo, id) == [real] and repo.read(link).count(START) == 1
    flat = repo.clone("flat", "-c", "core.symlinks=false")
    flat.memory.demote(id)
    assert (repo.root / link).is_symlink() and (flat.read(link), flat.read(real)) == (
        real,
        "Mine\n",
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@AGENTS.md\n", ["AGENTS.md"]),
        ("Read @./AGENTS.md, then this.\n", ["AGENTS.md"]),
        ("Not an import: `@AGENTS.md`\n", ["AGENTS.md", "CLAUDE.md"]),
    ],
)
def test_an_import_gives_one_block(repo, text, expected):
    repo.commit_file("AGENTS.md", "Mine\n"), repo.commit_file("CLAUDE.md", text)
    assert holders(repo, pin(repo)) == expected


def test_configured_targets_replace_the_usual_ones(repo):
    id = pin(repo)
    repo.configure(promote_targets=[".codex/INSTRUCTIONS.md", "docs/for agents.md"])
    repo.memory.promote()
    assert holders(repo, id)[0] == ".codex/INSTRUCTIONS.md" and repo.status() == []
    assert id in repo.read("docs/for agents.md") and not (repo.root / "AGENTS.md").exists()


@posix_only
@pytest.mark.parametrize(
    "target",
    [
        "../out.md",
        "app.py",
        "/out.md",
        ".git/hooks/x",
        ".GIT/x",
        "up/out.md",
        ".trw/config.yaml",
        ".",
    ],
)
def test_no_target_leads_outside(repo, tmp_path, target):
    (repo.root / "up").symlink_to(tmp_path)
    repo.configure(promote_targets=[target])
    id = repo.memory.learn("One").id
    assert repo.json("promote", id, code=1)["error"]["code"] == "bad_target"
    assert repo.status() == ["?? up"] and not (tmp_path / "out.md").exists()


@posix_only
def test_a_usual_name_that_leads_outside_is_passed_over(repo, tmp_path):
    (tmp_path / "out.md").write_bytes(b"Outside\n")
    (repo.root / "CLAUDE.md").symlink_to(tmp_path / "out.md")
    repo.git("add", "."), repo.git("commit", "-m", "Link")
    assert holders(repo, pin(repo)) == ["AGENTS.md"] and repo.read("CLAUDE.md") == "Outside\n"


@pytest.mark.parametrize(("size", "warned"), [(20_000, False), (31_500, True), (40_000, True)])
def test_a_warning_near_the_cap_of_codex(repo, size, warned):
    repo.commit_file("AGENTS.md", "x" * size)
    output = repo.cli("promote", repo.memory.learn("One").id)
    assert ("32 KiB" in output.err and "will be cut" in output.err) == warned and output.code == 0


def test_a_target_that_a_sparse_checkout_hides(repo):
    repo.commit_file(USUAL[3], "Mine\n")
    repo.git("sparse-checkout", "set", "--cone", ".trw")
    assert holders(repo, pin(repo)) == [USUAL[3]] and not (repo.root / ".github").exists()
