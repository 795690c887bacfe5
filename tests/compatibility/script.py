"""A user's program. It calls gitmem in each way there is, and notes the keys of each reply.

Calls may be added. To change one that a release has recorded would hide a break.
"""

import base64
import json
import shlex
from dataclasses import fields, is_dataclass

import httpx2

from gitmem import GitmemError, Memory
from tests.repos import Repo
from tests.servers import ALL_TOOLSETS, over_stdio, serving

_FIELDS = (
    "-d Why -t api -f 'src/**' --anchor app.py:1 -k word --command 'npm test' --importance high "
    "--source-type run --source-ref a.md --task T-1 --partition default --scope project"
)
_FILTERS = (
    "-n 5 -f src/db/pool.py -t sqlite --category storage --status all --since 2026-01-01 "
    "--until 2027-01-01 --min-impact 0 --tier project --reviewed"
)
COMMANDS = f"""
init --no-hooks
init --user
status
doctor
commit --all
validate .trw/learnings --fix
validate --staged
commit --all
learn 'Cache the price list' --type decision --category api {_FIELDS}
learn 'Cache the price list' --allow-duplicate --allow-secret --branch side
lesson 'Lint first' --severity low --trigger Push --impact Red --prevention Lint {_FIELDS}
update WAL --summary 'Enable WAL before any parallel tests' --add-tag db --remove-tag tests
update WAL --add-file a.py --remove-file a.py --add-anchor app.py:1 --clear task_id --no-commit
commit WAL
recall deadlock --type warning --min-score 0 --explain --no-record --full --budget 9000 {_FILTERS}
recall deadlock --at HEAD --impact-tier high --impact-tier medium --impact-tier low
lessons assets --min-severity high
recent {_FILTERS}
show WAL --at HEAD
show L-0000000000
log WAL -n 2
log --events
log --audit
feedback WAL --yes --task T-2
feedback WAL --no
why WAL --full
context 'parallel tests' -f src/db/pool.py --command 'git push' --error Locked --budget 900
context --compacted --no-record
notes
notes domain
scan --dry-run
demote WAL --dry-run
promote WAL --force
promote --check
consolidate --related --full
consolidate --apply
verify WAL --fix --no-commit
review HEAD~3 --fail-on error
deliver --check 'git --version' --applied WAL
wiki list
wiki show sqlite
wiki emerging -n 3
wiki promote WAL --undo
wiki sync --dry-run
wiki sync sqlite
wiki review sqlite
export deadlock --format csv --min-score 0 {_FILTERS}
export --events -o ../all.jsonl
import ../all.jsonl --format jsonl --dry-run
import ../all.jsonl --no-commit --allow-secret
mine --since 2026-01-01 -n 3
index --rebuild
embed --status
token create agent --write --tier project --partition default --expires 1d
token list
token revoke agent
setup claude --guard --dry-run
setup claude --remove
hooks install --merge-driver
hooks run pre-commit
hooks uninstall
source add shared ../remote --local
source accept shared
source list
source remove shared
sync
context --client codex --no-record
capture --dry-run --since 30d
inbox --all
report --since 30d
judge --no-writer
propose
setup vscode opencode --no-capture --dry-run
completion bash
demo ../demo
"""
TOOLS = {
    "trw_session_start": {"query": "parallel tests", "compacted": True},
    "trw_learn": {"summary": "Round half up", "detail": "Tax.", "tags": ["a"], "type": "decision"},
    "trw_recall": {"query": "deadlock", "tags": ["sqlite"], "max_results": 3, "min_impact": 0},
    "trw_learn_update": {"learning_id": "WAL", "detail": "Workers deadlock.", "status": "active"},
    "trw_feedback": {"learning_id": "WAL", "helpful": True, "task": "T-3"},
    "trw_context": {"task": "prices in cents", "files": ["app.py"], "command": "ls", "error": "a"},
    "trw_note": {"name": "style", "text": "Tabs.", "section": "Code", "replace": False},
    "trw_instructions_sync": {},
    "trw_deliver": {"applied": ["WAL"]},
    "trw_inbox": {},
    "trw_wiki_list": {},
    "trw_wiki_sync": {},
    "trw_wiki_read": {"slug": "sqlite"},
    "trw_wiki_write": {"slug": "sqlite", "body": "Use WAL. [WAL]"},
    "tx_learning_add": {"content": "Page by cursor", "category": "api", "sourceRef": "T-4"},
    "tx_learning_search": {"query": "page by cursor", "category": "api"},
    "tx_learning_helpful": {"id": "WAL", "taskId": "T-4"},
    "tx_learning_get": {"id": "WAL"},
    "tx_file_learning_add": {"filePattern": "web/*.ts", "note": "No any", "taskId": "T-4"},
    "tx_file_learning_list": {"path": "web/a.ts"},
    "session_init": {},
    "context_smart": {"query": "page by cursor"},
    "session": {"action": "capture", "event_type": "decision", "title": "Use Postgres"},
}
# A briefing lists only learnings that were of use. So that its reply has results with these keys,
# each of these calls comes after feedback on the learnings with those summaries.
_HELPFUL_BEFORE = {
    "context --compacted --no-record": ("Lint first", "Cache the price list"),
    "session_init": ("Round half up",),
}
_OCCASIONAL = ("notices", "omitted", "repeated")
_UPLOAD = {"name": "a.jsonl", "base64": base64.b64encode(b'{"summary": "Pin Node"}').decode()}
ROUTES = {
    "POST /api/learnings": {"content": "Log in UTC", "category": "api", "keywords": ["time"]},
    "GET /api/learnings?query=deadlock&minScore=0&limit=3&offset=0&record=false": None,
    "GET /api/learnings/{id}": None,
    "PATCH /api/learnings/{id}": {"importance": "low", "sourceRef": None},
    "POST /api/learnings/{id}/helpful": {"taskId": "T-5", "score": 1},
    "GET /api/learnings/{id}/why": None,
    "GET /api/learnings/{id}/history": None,
    "POST /api/file-learnings": {"filePattern": "*.css", "note": "No ids", "taskId": "T-5"},
    "GET /api/file-learnings?path=a.css": None,
    "POST /api/context": {"task": "parallel tests", "files": ["app.py"]},
    "POST /api/import": {"files": [_UPLOAD]},
    "GET /api/promotion": None,
    "POST /api/promotion": {"pin": ["WAL"]},
    "POST /api/consolidation": {"ids": ["WAL"]},
    "POST /api/verification": {"ids": ["WAL"]},
    "GET /api/health": None,
    "GET /api/inbox": None,
    "GET /api/report": None,
    "GET /api/status": None,
    "GET /api/projects": None,
    "GET /api/wiki/pages?query=sqlite": None,
    "GET /api/wiki/emerging": None,
    "GET /api/wiki/pages/{slug}": None,
    "PATCH /api/wiki/pages/{slug}": {"title": "SQLite", "topic": "Design"},
    "POST /api/wiki/pages/{slug}/review": {},
    "POST /api/wiki/sources": {"id": "WAL"},
    "GET /api/wiki/sync": None,
    "POST /api/wiki/sync": {"slug": "sqlite"},
    "POST /api/model": None,
}


def _is_key(name):
    """Not an id or a path, nor what is there only when there is something to say."""
    return name.isidentifier() and name[0] != "_" and name not in _OCCASIONAL


def keys_in(value, within=""):
    """Three levels deep."""
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, list | tuple):
        return {key for item in value for key in keys_in(item, within)}
    if not isinstance(value, dict) or within.count(".") > 2 or within.endswith("explanation."):
        return set()
    named = {within + name: item for name, item in value.items() if _is_key(name)}
    return {key for name, item in named.items() for key in (name, *keys_in(item, f"{name}."))}


def _python(repo, wal):
    memory = Memory.open(repo.root, on_notice=repo.notices.append, session="script")
    made = memory.learn("Use one queue", detail="Order matters.", tags=["jobs"], files=["app.py"])
    hits = memory.recall("one queue", limit=10, min_score=0, record=False)
    assert (hits[0].entry.id, hits[0].entry.source_ref) == (made.id, None)
    assert 0 < hits[0].relevance <= 1 and 0 < hits[0].impact <= 1
    memory.mark_shown(hits)
    yield from {
        "learn": made,
        "recall": hits,
        "update": memory.update(made.id, expect=made.entry.version, status="resolved"),
        "feedback": memory.feedback(wal, True, task="T-6"),
        "context": memory.context("parallel tests", files=["src/db/pool.py"], briefing=True),
        "promote": memory.promote(dry_run=True),
        "forget": memory.forget(wal, dry_run=True),
        "uninstall": memory.uninstall(dry_run=True),
        "wiki.page": memory.wiki.page("sqlite"),
        **{name: getattr(memory, name)(wal) for name in ("show", "why", "log", "events")},
        **{
            name: getattr(memory, name)()
            for name in ("lessons", "notes", "validate", "verify", "status", "overview", "health")
        },
    }.items()
    try:
        memory.show("L-0000000000")
    except GitmemError as error:
        yield "error", {error.code: error.message, "hint": error.hint}


def run_script(repo):
    """The keys of each reply, with its exit code or status, by the call."""
    wal = repo.memory.recent(tags=["tests"], record=False)[0].entry.id
    remote = Repo.create(repo.root.parent / "remote", "--bare", empty=True)
    repo.git("remote", "add", "origin", remote.root)
    repo.git("push", "-q", "origin", "main")

    def filled(arguments):
        return json.loads(
            json.dumps(arguments).replace('"WAL', f'"{wal}').replace("[WAL", f"[{wal}")
        )

    def prepare(call):
        for summary in _HELPFUL_BEFORE.get(call, ()):
            [hit] = repo.memory.recall(summary, limit=1, record=False)
            repo.memory.feedback(hit.entry.id, True)
        if call == "trw_context":
            # The briefing has told this lesson whole, and only an edit is told again.
            [hit] = repo.memory.recall("Lint first", limit=1, record=False)
            repo.memory.update(hit.entry.id, summary="Lint first, then push")

    replies = {}
    for line in COMMANDS.strip().splitlines():
        prepare(line)
        output = repo.cli(*filled(shlex.split(line)), "--json")
        replies[f"gitmem {line}"] = {f"={output.code}", *keys_in(json.loads(output.out))}
    event = b'{"hook_event_name": "SessionStart", "session_id": "script"}'
    replies["gitmem hook claude"] = keys_in(json.loads(repo.cli("hook", "claude", stdin=event).out))
    replies |= {f"python {name}": keys_in(result) for name, result in _python(repo, wal)}
    with over_stdio(repo, *ALL_TOOLSETS, "--toolset", "wiki") as agent:
        for tool, arguments in TOOLS.items():
            prepare(tool)
            given = filled(arguments)
            if tool == "trw_wiki_write":
                given["version"] = repo.memory.wiki.page("sqlite").version
            replies[f"mcp {tool}"] = keys_in(agent.call(tool, **given))
    headers = {"Authorization": f"Bearer {repo.memory.create_token('rest', write=True).secret}"}
    with (
        serving(repo) as server,
        httpx2.Client(
            base_url=server["url"], headers=headers, trust_env=False, timeout=120
        ) as http,
    ):
        replies["gitmem serve"] = keys_in(server)
        for route, body in ROUTES.items():
            reply = http.request(*route.format(id=wal, slug="sqlite").split(), json=filled(body))
            replies[f"rest {route}"] = {f"={reply.status_code}", *keys_in(reply.json())}
    return replies
