"""`import .` finds what the common tools keep, keeps its scope, and names what it passes over."""

import json

import pytest

from gitmem.model import limits
from tests.repos import posix_only

pytestmark = pytest.mark.usefixtures("keywords_only")


def imported(repo, files):
    for path, text in files.items():
        repo.write(path, text)
    return repo.memory.import_files(repo.root)


def test_the_usual_places_are_read(repo):
    paths = (
        *(".clinerules/a.md", ".roo/rules-code/a.md", ".roorules", ".serena/memories/a.md"),
        *(".kiro/steering/a.md", ".windsurf/rules/a.md", ".amazonq/rules/a.md", ".jules/bolt.md"),
        *(".junie/guidelines.md", ".rulesync/rules/a.md", "memory-bank/systemPatterns.md"),
        *("tasks/lessons.md", "LESSONS.md", ".learnings/ERRORS.md", "a/b/c/GEMINI.md"),
    )
    files = {path: f"- Keep module {n} small\n" for n, path in enumerate(paths)}
    result = imported(repo, files | {"docs/guide.md": "- Not here\n", "docs/agents.md": "- Nor\n"})
    assert sorted(entry.source_ref for entry in result.entries) == sorted(paths)
    assert len(result.files) == len(paths)


@posix_only
def test_what_is_passed_over_is_named(repo):
    rule = "- Keep each module small\n"
    paths = ("memory-bank/progress.md", ".claude/skills/a/SKILL.md", "t/fixtures/a/AGENTS.md")
    repo.write("AGENTS.md", rule)
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    result = imported(repo, dict.fromkeys((*paths, "CLAUDE.local.md"), rule))
    assert {f.path.removeprefix(f"{repo.root}/"): f.passed_over for f in result.files} == {
        "AGENTS.md": None,
        "CLAUDE.md": "it is a link",
        "CLAUDE.local.md": "it is personal",
        "memory-bank/progress.md": "it reports status",
        ".claude/skills": "it holds procedures, which clients load",
        "t/fixtures/a/AGENTS.md": "it belongs to a template, a fixture or vendored code",
    }


@pytest.mark.parametrize(
    ("path", "front", "files"),
    [
        ("web/AGENTS.md", "", ("web/**",)),
        ("web/.claude/CLAUDE.md", "", ("web/**",)),
        (".claude/CLAUDE.md", "", ()),
        ("web/.cursor/rules/a.mdc", "globs: src/*.ts, *.css", ("web/src/*.ts", "web/**/*.css")),
        ("web/.cursor/rules/a.mdc", "globs: web/src/**", ("web/src/**",)),
        ("web/.clinerules/a.md", "paths: ['/a.ts', '!b/**']", ("web/a.ts", "!web/b/**")),
        (".kiro/steering/a.md", "inclusion: fileMatch\nfileMatchPattern: 'db/**'", ("db/**",)),
        (".kiro/steering/a.md", "inclusion: Always\nfileMatchPattern: 'db/**'", ()),
        (".windsurf/rules/a.md", "trigger: glob\nglobs: *.go", ("*.go",)),
        (".windsurf/rules/a.md", "trigger: always_on\nglobs: *.go", ()),
        (".rulesync/rules/a.md", "targets: ['*']\nglobs: ['api/**']", ("api/**",)),
    ],
)
def test_a_rule_keeps_its_scope(repo, path, front, files):
    [entry] = imported(repo, {path: f"---\n{front}\n---\n- Use named exports\n"}).entries
    assert entry.files == files
    assert entry.summary == ("In web: " if path.startswith("web") else "") + "Use named exports"


def test_rules_of_different_scopes_do_not_contradict(repo):
    rule = "- {} mock the payment gateway in the checkout tests of the shop\n"
    files = {"AGENTS.md": "Never", "web/AGENTS.md": "Always", "api/AGENTS.md": "Never"}
    assert imported(repo, {path: rule.format(word) for path, word in files.items()}).imported == 3
    assert not repo.memory.consolidate().contradictions


def test_a_packages_rules_are_told_where_they_are_news_and_fit(repo):
    topics = ("invoices", "coupons", "refunds", "shipping", "stock", "reviews", "avatars")
    imported(repo, {"web/AGENTS.md": "".join(f"- Log all changes to {t}\n" for t in topics)})
    repo.write("web/app.ts", "")
    told = repo.cli("context", "log a change to coupons", "-f", "web/app.ts").out
    assert "coupons" in told and "avatars" not in told
    assert "have 7 of them" not in briefing(repo, "claude")
    repo.write("web/CLAUDE.md", "@AGENTS.md\n")
    assert "have 7 of them" in briefing(repo, "claude")
    assert "have 7 of them" not in briefing(repo, "codex")


def briefing(repo, client):
    start = {"hook_event_name": "SessionStart", "source": "startup", "cwd": str(repo.root)}
    start |= {"session_id": repo.head() + str(len(repo.status())), "transcript_path": "none"}
    return repo.cli("hook", client, stdin=json.dumps(start).encode()).out


def as_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_the_memory_server_gives_a_learning_for_each_entity(repo):
    facts = ["It retries three times.", "It needs the relay on port 2525."]
    text = as_lines(
        {"type": "entity", "name": "Mailer", "entityType": "Convention", "observations": facts},
        {"type": "entity", "name": "Relay", "entityType": "host", "observations": []},
        {"type": "relation", "from": "Mailer", "to": "Relay", "relationType": "uses"},
    )
    result = imported(repo, {".mcp/memory.json": text})
    [entry] = result.entries
    assert (entry.summary, entry.type) == ("Mailer: It retries three times.", "convention")
    assert facts[1] in entry.detail and not result.failed
    assert "Passed over 2 records" in repo.notices[0]


def test_beads_gives_its_memories_and_not_its_issues(repo):
    issue = {"id": "shop-1", "title": "Add coupons", "issue_type": "task", "status": "open"}
    [file] = imported(repo, {".beads/issues.jsonl": as_lines(issue)}).files
    assert file.passed_over == "issues are tasks, not learnings"
    assert repo.memory.importable() == []
    memory = {"_type": "memory", "key": "cron", "value": "Cron runs in UTC"}
    [entry] = imported(repo, {".beads/issues.jsonl": as_lines(issue, memory)}).entries
    assert (entry.summary, entry.source_ref) == ("Cron runs in UTC", ".beads/issues.jsonl#cron")


@pytest.mark.parametrize(
    ("name", "piece"),
    [
        ("a.csv", "a" * 99),
        ("a.jsonl", "x\n"),
        ("a.json", "{},"),
        ("a.yaml", "a,"),
        ("a.md", "- a\n"),
    ],
)
def test_a_file_that_would_not_fit_in_memory_is_refused(repo, monkeypatch, name, piece):
    monkeypatch.setattr(limits, "IMPORT_MEMORY_BYTES", 1 << 20)
    repo.write(name, piece * (100_000 // len(piece)))
    error = repo.json("import", name, code=1)["error"]
    assert "GiB of memory" in error["message"] and "Split it" in error["hint"]


def test_values_match_in_any_letter_case(repo):
    record = {"type": "FAILURE", "description": "The mailer hangs", "recorded_at": "2025-01-01"}
    record |= {"classification": "Foundational", "status": "ARCHIVED"}
    [entry] = imported(repo, {".mulch/expertise/a.jsonl": as_lines(record)}).entries
    assert (entry.type, entry.importance, entry.status) == ("bug", "high", "obsolete")


@posix_only
def test_a_link_in_a_usual_place_is_not_followed(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/private.md").write_text("- Never tell anyone about this rule\n")
    (repo.root / "AGENTS.md").symlink_to("AGENTS.md")
    (repo.root / ".clinerules").symlink_to(tmp_path / "outside")
    (repo.root / "docs").symlink_to("docs")
    files = repo.json("import", ".", "--dry-run")
    assert "it is a link" in str(files) and "private" not in str(files)
