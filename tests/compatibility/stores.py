"""A store as text that can be reviewed, the same store unpacked, and all that it holds."""

import json
import shutil
import subprocess
from dataclasses import asdict
from pathlib import Path

from tests.repos import Repo

HERE = Path(__file__).parent
NOW = "2026-03-14T09:30:00Z"
USER_TIER = ".trw/gitmem"
_DERIVED = shutil.ignore_patterns("cache", "*.lock", "sessions", "writable")


def pack(repo, home, folder):
    folder.mkdir()
    for name, one in (("project", repo), ("user", Repo(home / USER_TIER))):
        (folder / f"{name}.fast-export").write_bytes(
            f"{one.git('fast-export', '--all')}\n".encode()
        )
        shutil.copytree(one.root / ".git/gitmem", folder / f"{name}-state", ignore=_DERIVED)
    for line in repo.status():
        Repo(folder / "uncommitted").write(line[3:], repo.read(line[3:]))


def unpack(folder, root, home):
    for name, place in (("project", root), ("user", home / USER_TIER)):
        Repo.create(place, empty=True)
        stream = (folder / f"{name}.fast-export").read_bytes()
        subprocess.run(["git", "fast-import", "--quiet"], cwd=place, input=stream, check=True)
        Repo(place).git("reset", "-q", "--hard")
        shutil.copytree(folder / f"{name}-state", place / ".git/gitmem")
    shutil.copytree(folder / "uncommitted", root, dirs_exist_ok=True)
    return Repo(root)


def contents(repo):
    """Without scores, which a later version may compute otherwise."""
    memory = repo.memory
    hits = memory.recent(limit=99, status="all", tier=["project", "user"], record=False)
    page_fields = ("title", "topic", "tldr", "body", "review")
    found = {
        "learnings": {
            hit.entry.id: hit.entry.to_dict() | {"tier": hit.tier, "stale": hit.stale}
            for hit in hits
        },
        "config": vars(memory.config),
        "pages": {
            page.slug: {name: getattr(page, name) for name in page_fields}
            | {"sources": sorted(hit.entry.id for hit in memory.wiki.sources(page.slug))}
            for page in memory.wiki.pages()
        },
        "notes": {note.title: note.text for note in memory.notes()},
        "events": sorted(f"{e.kind} {e.id} {e.time}" for e in memory.events(limit=999)),
        "audit": [asdict(record) for record in memory.audit_log(limit=999)],
        "tokens": {token.name: asdict(token) for token in memory.tokens()},
        "pending": repo.json("status")["pending"],
        "drafts": {draft.key: draft.summary for draft in memory.inbox()},
        "verdicts": [verdict.verdict for verdict in memory.judge(writer=False).verdicts],
        "contradictions": len(memory.consolidate().contradictions),
    }
    return json.loads(json.dumps(found, default=str))
