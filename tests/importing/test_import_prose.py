import json
import os

import pytest

from gitmem.formats.markdown import fence_after
from gitmem.importing.readers.markdown_blocks import parse_blocks

RULES = """# Web shop

This file provides guidance to Claude Code (claude.ai/code) in this repository.

## Testing

- Seed the tax tables before the checkout tests,
  or every total is 0.
- **Never** mock the café's payment gateway:
  ```sh
  # start it instead

  - make gateway
  ```

### Don't

- Share a database between two workers

## Release

Do these in order:

1. Tag the commit
2. Push the tag

Prices are kept in cents everywhere in the code.

This avoids rounding errors.

## Folders

- `src/`: the code of the shop itself
- `docs/`: what people read about it
"""
SUMMARIES = [
    "Testing: Seed the tax tables before the checkout tests, or every total is 0.",
    "Testing: Never mock the café's payment gateway: start it instead; `- make gateway`",
    "Testing / Don't: Share a database between two workers",
    "Release: Do these in order: Tag the commit; Push the tag",
    "Release: Prices are kept in cents everywhere in the code.",
    "Folders: `src/`: the code of the shop itself; `docs/`: what people read about it",
]


def entries(repo, path, content, **options):
    repo.write(path, content)
    result = repo.memory.import_files(repo.root / path, **options)
    assert result.findings == ()
    return result.entries


@pytest.mark.parametrize(
    "content",
    [
        RULES,
        f"\ufeff{RULES}",
        RULES.encode("utf-16"),
        RULES.encode("cp1252"),
        RULES.replace("\n", "\r\n"),
        RULES.replace("\n", " \n").replace("- ", "-\xa0"),
    ],
    ids=["plain", "BOM", "UTF-16", "Windows-1252", "CRLF", "copied from a page"],
)
def test_rules_are_split_and_each_stands_alone(repo, content):
    found = entries(repo, "CLAUDE.md", content)
    assert [entry.summary for entry in found] == SUMMARIES
    assert found[1].detail.endswith("```sh\n# start it instead\n\n- make gateway\n```")
    assert found[4].detail.endswith("This avoids rounding errors.")
    assert {(e.type, e.source_type, e.source_ref) for e in found} == {
        ("convention", "claude_md", "CLAUDE.md")
    }


@pytest.mark.parametrize(
    ("text", "summaries"),
    [
        ("- Use tabs\n- No globals\n", ["Use tabs", "No globals"]),
        ("• Use tabs\n-\n• No globals\n", ["Use tabs", "No globals"]),
        ("- Run:\n  ```\nmake\n  ```\n- No globals\n", ["Run: `make`", "No globals"]),
        ("## Stack\n- Node\n- Redis\n", ["Stack: Node; Redis"]),
        ("## Rules\n1. Use tabs\n2. No globals\n", ["Rules: Use tabs", "Rules: No globals"]),
        ("## Setup\n1. Clone it\n2. Build it\n", ["Setup: Clone it; Build it"]),
    ],
)
def test_a_list_is_split_unless_it_is_one_thing(repo, text, summaries):
    assert [entry.summary for entry in entries(repo, "a.md", text)] == summaries


PUSH = "Force push to the shared main branch from your own laptop"


@pytest.mark.parametrize(
    ("text", "summaries"),
    [
        (f"# What you must never do\n\n- {PUSH}\n", [f"What you must never do: {PUSH}"]),
        (
            f"Never do any of the following.\n\n- {PUSH}\n",
            [f"Never do any of the following. {PUSH}"],
        ),
        (f"## Never\n### Git\n#### Branches\n- {PUSH}\n", [f"Never / Git / Branches: {PUSH}"]),
        (f"---\ndescription: Anti-patterns\n---\n- {PUSH}\n", [f"Anti-patterns: {PUSH}"]),
        (f"<!--\n- {PUSH}\n-->\n<RULES>\n- Use tabs\n</RULES>\n", ["Use tabs"]),
        ("---\ndescription: Never edit dist\n---\n", ["Never edit dist"]),
        ("## A\n- Run all of the tests\n## Use pnpm\n", ["A: Run all of the tests", "Use pnpm"]),
        ("Use TypeScript\nNever use any\n", ["Use TypeScript", "Never use any"]),
        (
            "Add the Apache License Version 2.0 header.",
            ["Add the Apache License Version 2.0 header."],
        ),
        (
            "This file provides guidance to all. Use tabs.",
            ["This file provides guidance to all. Use tabs."],
        ),
    ],
)
def test_a_rule_keeps_its_sense(repo, text, summaries):
    assert [entry.summary for entry in entries(repo, "a.mdc", text)] == summaries


def test_a_nested_list_stays_with_its_step_however_it_is_indented():
    blocks = parse_blocks(
        "Setup\n=====\n1. Build\n  - twice\n\n   Then wait.\n2. Ship\n\na | b\n-|-\n"
    )
    assert [(block.kind, block.line) for block in blocks] == [
        *(("heading", 1), ("item", 3), ("item", 7), ("table", 9))
    ]


def test_a_changed_note_names_its_earlier_version(repo):
    head = "# 3-tier design of the API\n\n## Status\n\nAccepted\n\n"
    [old] = entries(repo, "a.md", f"{head}## Decision\n\n### A (rejected)\n\nOne process.\n")
    [new] = entries(
        repo, "a.md", repo.read("a.md").replace("Accepted", "Accepted\n\nSuperseded by 2")
    )
    assert (old.summary, new.status) == ("3-tier design of the API", "obsolete")
    assert old.id in repo.notices[-1]


def test_a_dry_run_stores_nothing_and_a_second_run_adds_nothing(repo):
    repo.commit_file("CLAUDE.md", RULES)
    head = repo.head()
    preview = repo.cli("import", "CLAUDE.md", "--dry-run").out
    assert SUMMARIES[2] in preview and "Would import 6 learnings" in preview
    assert (repo.head(), repo.status()) == (head, [])
    assert repo.json("import", "CLAUDE.md")["imported"] == 6
    assert repo.json("import", "CLAUDE.md")["duplicates"] == 6
    assert repo.read("CLAUDE.md") == RULES and repo.status() == []


def test_a_file_without_a_date_has_that_of_its_last_commit_or_change(repo, tmp_path):
    repo.write("AGENTS.md", RULES)
    repo.git("add", "AGENTS.md")
    repo.git("commit", "-m", "Rules", "--date", "2024-05-06T07:00:00Z")
    inside = repo.memory.import_files(repo.root / "AGENTS.md").entries[0]
    outside = tmp_path / "note.txt"
    outside.write_text("The staging server sleeps at night.", encoding="utf-8")
    os.utime(outside, (1_700_000_000, 1_700_000_000))
    [note] = repo.memory.import_files(outside).entries
    assert (str(inside.created.date()), str(note.created.date())) == ("2024-05-06", "2023-11-14")
    assert note.source_ref == "note.txt"


@pytest.mark.parametrize(
    ("path", "front", "files"),
    [
        ("a.mdc", "globs: *.ts,src/**/*.{js,jsx}", ("*.ts", "src/**/*.{js,jsx}")),
        ("a.mdc", "globs: [*.ts, *.js]", ("*.ts", "*.js")),
        ("a.mdc", "globs: *.ts\nalwaysApply: true", ()),
        ("a.mdc", "globs: **/*", ()),
        ("a.md", 'applyTo: "api/**,db/**"', ("api/**", "db/**")),
        ("a.md", "paths:\n  - api/**", ("api/**",)),
    ],
)
def test_globs_become_files(repo, path, front, files):
    [entry] = entries(repo, path, f"---\n{front}\n---\n- Give every export a type of its own\n")
    assert (entry.summary, entry.files) == ("Give every export a type of its own", files)


def test_a_rule_is_promoted_only_where_it_does_not_stand(repo):
    repo.commit_file("CLAUDE.md", RULES)
    id = repo.memory.import_files(repo.root / "CLAUDE.md").entries[0].id
    repo.confirm(id)
    assert not repo.memory.promote().committed and repo.read("CLAUDE.md") == RULES
    repo.commit_file("AGENTS.md", "# Agents\n")
    assert repo.memory.promote().committed and not repo.memory.promote().committed
    assert id in repo.read("AGENTS.md") and id not in repo.read("CLAUDE.md")
    [file] = repo.memory.import_files(repo.root / "AGENTS.md").files
    assert file.passed_over == "it has no rule"
    repo.commit_file("CLAUDE.md", "# Web shop\n")
    repo.memory.promote()
    assert id in repo.read("CLAUDE.md")


@pytest.mark.parametrize("kind", ["type: feedback", "metadata:\n  type: feedback"])
def test_claude_memory(repo, kind):
    text = f"---\nname: db\ndescription: Wrap writes: all of them, see #12\n{kind}\n---\n\nBody.\n"
    [entry] = entries(repo, "a.md", text)
    assert (entry.summary, entry.detail) == ("Wrap writes: all of them, see #12", "Body.")
    assert entry.type == "correction"


@pytest.mark.parametrize(
    ("head", "status"),
    [
        ("Date: 2021-02-03\n\n## Status\n\nAccepted", "active"),
        ("- Status: superseded by 7\n- Date: 3 Feb 2021", "obsolete"),
        ("**Status**: Deprecated, 2021-02-03", "obsolete"),
    ],
)
def test_a_decision_record(repo, head, status):
    text = f"# ADR-0004: Queue orders\n\n{head}\n\n## Context\n\nLost.\n\n## Decision\n\nUse SQS.\n"
    [entry] = entries(repo, "a.md", text)
    assert (entry.summary, entry.type, entry.status) == (
        "Queue orders: Use SQS.",
        "decision",
        status,
    )
    assert str(entry.created.date()) == "2021-02-03" and "## Context\n\nLost." in entry.detail


def test_a_solution_keeps_its_front_matter(repo):
    front = "title: The build fails without a region\ndate: 2026-02-03\nsymptoms: [NoRegionError]"
    [entry] = entries(repo, "a.md", f"---\n{front}\nseverity: high\n---\nSet AWS_REGION.\n")
    assert (entry.type, entry.importance, entry.created.month) == ("bug", "high", 2)
    assert entry.detail.startswith("Set AWS_REGION.") and "NoRegionError" in entry.detail


def test_a_tx_note_has_its_text_for_a_summary(repo):
    text = "The `run_id` column isn't unique across workers."
    front = "tags: [learning, db]\ncreated: 2026-03-29\nfile_pattern: db/*.ts\nsource_type: manual"
    [entry] = entries(
        repo, "a.md", f"---\n{front}\n---\n# The runid column isnt 5ea0ab\n\n{text}\n"
    )
    assert (entry.summary, entry.detail, entry.files, entry.tags) == (
        text,
        "",
        ("db/*.ts",),
        ("db",),
    )


def test_ciri_has_plain_lines_for_headings(repo):
    text = "Common Tasks\n\n- Run the tests with pytest\n- Build the wheel with hatch\n"
    found = entries(repo, ".ciri/memory/AGENT.md", text)
    assert found[0].type == "insight" and [entry.summary for entry in found] == [
        "Common Tasks: Run the tests with pytest",
        "Common Tasks: Build the wheel with hatch",
    ]


def test_the_format_can_be_named(repo):
    [entry] = entries(repo, "CLAUDE.md", RULES, format="note")
    assert entry.summary.startswith("Web shop") and "## Folders" in entry.detail


def test_another_wiki_gives_pages_beside_those_that_are_there(repo):
    repo.commit_file(".trw/wiki/queues.md", "# Ours\n\nMine.\n")
    repo.write(
        ".ijfw/wiki/concepts/queues.md",
        "---\nupdated: 2026-01-02\n---\n# Queues\n\nSee [[orders]].\n",
    )
    repo.write(".ijfw/wiki/orders.md", "Orders wait their turn.\n")
    assert repo.json("import", ".ijfw/wiki")["pages"] == [
        ".trw/wiki/orders.md",
        ".trw/wiki/queues-2.md",
    ]
    page = json.loads(repo.cli("wiki", "show", "queues-2", "--json").out)
    assert (page["title"], page["updated"][:10]) == ("Queues", "2026-01-02")
    assert repo.read(".trw/wiki/queues.md") == "# Ours\n\nMine.\n"
    assert repo.json("import", ".ijfw/wiki")["duplicates"] == 2


def test_pages_from_outside_may_share_a_name(repo, tmp_path):
    for folder in ("billing", "search"):
        (tmp_path / "pages" / folder).mkdir(parents=True)
        (tmp_path / "pages" / folder / "overview.md").write_text(f"# On {folder}\n\nText.\n")
    for imported in (2, 0):
        result = repo.memory.import_files(*[tmp_path / "pages"] * 2, format="wiki")
        assert (result.imported, result.duplicates) == (imported, 4 - imported)
    assert {page.title for page in repo.memory.wiki.pages()} == {"On billing", "On search"}


def test_a_folder_gives_an_account_of_every_file(repo):
    files = {
        "a.md": "",
        "b.md": "@AGENTS.md\n",
        "c.md": "- [One](one.md) - first\n- [Two](two.md) - second\n",
        "d.png": b"\x89PNG\0\0",
        "e.json": '{"port": 80}',
        "f.txt": b"\0\1\2\3" * 99,
        "g.md": "- Deploy from the main branch only\n- Use db://app:Zq7Lm2Xw9@host for the tests\n",
        "template.md": "# Title\n",
    }
    for name, content in files.items():
        repo.write(f"in/{name}", content)
    result = repo.json("import", "in", code=1)
    assert [file["passed_over"] for file in result["files"]] == [
        *("it is empty", "it only points to another file", "it is an index of other files"),
        "its name shows no format that can be read",
        *("it holds no record with a summary or a text", None, "it is a template"),
    ]
    places = [(f["path"][3:], f["line"], f["kind"]) for f in result["findings"]]
    assert places == [("f.txt", 1, "encoding"), ("g.md", 2, "secret")]
    assert repo.found() == ["Deploy from the main branch only"]


def test_init_names_what_the_root_would_import(repo):
    repo.write("CLAUDE.md", RULES)
    repo.write("AGENTS.md", "@CLAUDE.md\n")
    repo.write("docs/adr/0001-queue.md", "# Put all orders on a queue\n")
    repo.write("docs/guide.md", "# Not a learning of any kind\n")
    assert "Can be imported: CLAUDE.md, docs/adr." in repo.cli("init", "--no-hooks").out
    head = repo.head()
    assert repo.json("import", ".", "--branch", "memory")["imported"] == 7
    assert repo.head() == head and len(repo.files_in("memory")) == 7


def test_real_files_import_whole_or_say_why_not(repo, public_data):
    result = repo.memory.import_files(public_data / "wild", dry_run=True)
    assert result.failed == 0 and all(file.records or file.passed_over for file in result.files)
    assert result.imported > 500
    for entry in result.entries:
        fence = ""
        for line in entry.detail.split("\n"):
            fence = fence_after(line, fence)
        assert not fence, entry.summary
