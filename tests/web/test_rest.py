"""The REST API."""

import base64
import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest

from tests.conversations import fixed_in
from tests.model.test_secrets import TOKEN
from tests.repos import Repo, finish, unavailable
from tests.servers import serving, site_of

TX_FIELDS = {
    *("id", "content", "sourceType", "sourceRef", "createdAt", "keywords", "category"),
    *("usageCount", "lastUsedAt", "outcomeScore"),
}


def test_the_six_routes_of_tx(repo, owner):
    sent = {"content": "Retry on 429", "category": "api", "sourceRef": "T-1", "keywords": ["http"]}
    reply = owner.post("/api/learnings", json=sent)
    made = reply.json()
    assert reply.status_code == 201 and made.keys() >= TX_FIELDS and sent.items() <= made.items()
    assert repo.files_in() == [made["path"]] and repo.memory.audit_log()[0].interface == "rest"
    assert owner.post("/api/learnings", json=sent).status_code == 200
    newer = owner.post("/api/learnings", json={"content": "A long one. " * 60}).json()
    assert len(newer["summary"]) <= 500 and newer["content"] == ("A long one. " * 60).strip()

    def found(**query):
        return owner.get("/api/learnings", params=query).json()["learnings"]

    assert [one["id"] for one in found()] == [newer["id"], made["id"]]
    [hit] = found(query="retry", category="api")
    assert hit["relevanceScore"] >= 0.3 and found(query="retry later", minScore=0.99) == []
    assert owner.get(f"/api/learnings/{made['id']}").json()["usageCount"] == 1
    for body, kind in (
        ({"score": 0.2}, "unhelpful"),
        ({"taskId": "T", "helpful": True}, "helpful"),
    ):
        answer = owner.post(f"/api/learnings/{made['id']}/helpful", json=body).json()
        assert answer == {"success": True, "id": made["id"], "score": repo.impact(made["id"])}
        assert repo.kinds(made["id"])[-1] == kind

    note = {"filePattern": "src/*.ts", "note": "No any", "taskId": "T-2"}
    reply = owner.post("/api/file-learnings", json=note)
    assert reply.status_code == 201 and reply.json().keys() >= {"id", "createdAt"}
    for query, number in (({}, 1), ({"path": "src/a.ts"}, 1), ({"path": "a.py"}, 0)):
        listed = owner.get("/api/file-learnings", params=query).json()["learnings"]
        assert [note.items() <= one.items() for one in listed] == [True] * number


def test_lists_are_paged(repo, owner):
    repo.fill(*(f"Cache rule {number}" for number in range(25)))
    for query in ("", "cache"):
        seen, offset = [], 0
        while offset is not None:
            page = owner.get("/api/learnings", params={"query": query, "offset": offset}).json()
            seen, offset = seen + [one["id"] for one in page["learnings"]], page["nextOffset"]
        assert len(seen) == len(set(seen)) == 25
    assert len(repo.memory.events(limit=99)) == 25


def test_why_history_and_a_conflict(repo, owner):
    id = repo.specific()
    path = f"/api/learnings/{id}"
    version = owner.get(path).json()["version"]
    repo.memory.update(id, detail="Theirs")
    reply = owner.patch(path, json={"detail": "Mine", "version": version})
    assert (reply.status_code, repo.memory.show(id).entry.detail) == (409, "Theirs")
    version = owner.get(path).json()["version"]
    assert owner.patch(path, json={"tags": None, "version": version}).json()["tags"] == []
    history = owner.get(f"{path}/history", params={"limit": 2}).json()
    assert (history["history"][0]["changes"][0]["field"], history["nextOffset"]) == ("tags", 2)
    assert owner.get(f"{path}/why").json() == repo.json("why", id)


def test_the_wiki(repo, ids, owner):
    slug = owner.get("/api/wiki/emerging").json()["themes"][0]["slug"]
    assert owner.post("/api/wiki/sync", json={"slug": slug}).json()["created"] == [slug]
    owner.post("/api/wiki/sources", json={"id": ids["deploy"][0]})
    assert owner.get("/api/wiki/sync").json()["created"] and owner.post("/api/wiki/sync").is_success
    path = f"/api/wiki/pages/{slug}"
    change = {"title": "Storage", "version": owner.get(path).json()["version"]}
    assert owner.patch(path, json=change).json()["title"] == "Storage"
    assert owner.patch(path, json=change).status_code == 409
    assert owner.post(f"{path}/review").json()["review"] == "reviewed"
    assert len(owner.get("/api/wiki/pages").json()["pages"]) == 2


@pytest.mark.parametrize(
    ("request_", "body", "field"),
    [
        ("POST learnings", {}, "content"),
        ("POST learnings", {"content": " "}, "content"),
        ("POST learnings", {"content": "a", "tags": "b"}, "tags"),
        ("POST learnings", {"content": "a", "type": "idea"}, "type"),
        ("POST learnings", {"content": "a", "detial": "b"}, "detial"),
        ("POST learnings", {"content": "a", "detail": "AKIA" + "Q" * 16}, "detail"),
        ("POST learnings", {"content": "a", "detail": "\ud800"}, "detail"),
        ("POST learnings/x/helpful", {"score": 2}, "score"),
        ("POST import", {"files": [{"name": "a.md", "base64": "!"}]}, "files.base64"),
        ("POST learnings", {"content": "a", "files": ["b"], "anchors": ["../x:1"]}, "anchors"),
        ("POST learnings", {"content": "a", "files": ["../x"], "anchors": ["app.py"]}, "files"),
        ("POST learnings", {"content": "word " * 60_000, "detail": "b"}, "content"),
        ("POST learnings", {"content": "a", "scope": "user"}, "scope"),
        ("POST learnings", {"content": "a", "sourceType": "x y"}, "sourceType"),
        ("POST learnings", {"content": "a", "source_type": "x y"}, "source_type"),
        ("POST learnings", {"content": "AKIA" + "Q" * 16}, "content"),
        ("POST learnings", {"content": "a\nAKIA" + "Q" * 16, "detail": "b"}, "content"),
        ("POST file-learnings", {"filePattern": "../x", "note": "a"}, "filePattern"),
        ("POST file-learnings", {"filePattern": "x", "note": "AKIA" + "Q" * 16}, "note"),
        ("POST context", {"files": ["../x"]}, "files"),
        ("GET learnings?file=../x", None, "file"),
        ("GET learnings?file=../" + "x" * 90, None, "file"),
        ("GET file-learnings?path=../x", None, "path"),
        ("GET learnings?query=type:zz", None, "query"),
        ("GET learnings?limit=0", None, "limit"),
        ("GET learnings?since=someday", None, "since"),
    ],
)
def test_a_bad_request_names_its_field(repo, owner, request_, body, field):
    method, path = request_.split()
    kind = {"Content-Type": "application/json"}
    reply = owner.request(method, f"/api/{path}", content=json.dumps(body), headers=kind)
    assert reply.status_code in (400, 422) and reply.json()["error"]["field"] == field
    assert reply.json()["error"]["message"].startswith(f"{field}: ")
    assert "AKIA" not in reply.text and "--allow" not in reply.text and repo.found() == []


def test_a_bad_id_names_its_field(repo, owner):
    id = repo.specific()
    for successor, status in (("L-zzzz", 404), (id, 400)):
        reply = owner.patch(f"/api/learnings/{id}", json={"supersededBy": successor})
        assert (reply.status_code, reply.json()["error"]["field"]) == (status, "supersededBy")
    reply = owner.patch("/api/learnings/L-zzzz", json={"supersededBy": id})
    assert reply.status_code == 404 and "field" not in reply.json()["error"]


def test_a_refused_promotion_writes_nothing(repo, owner):
    pinned, other = repo.specific(), repo.memory.learn("Deploy to a canary first").id
    retired = repo.memory.learn("Restart the resizer").id
    repo.memory.update(retired, status="obsolete")
    repo.memory.promote(pinned)
    head = repo.head()
    for body, status, field in (
        ({"demote": [other], "pin": ["L-zzzz"]}, 404, "pin"),
        ({"demote": [other], "pin": [retired]}, 400, "pin"),
        ({"unpin": [pinned, "L-zzzz"]}, 404, "unpin"),
        ({"unpin": [pinned], "demote": ["L-zzzz"]}, 404, "demote"),
    ):
        reply = owner.post("/api/promotion", json=body)
        assert (reply.status_code, reply.json()["error"]["field"]) == (status, field)
        assert (repo.head(), repo.status()) == (head, [])
    block = repo.read("AGENTS.md")
    repo.write("AGENTS.md", block.replace("Enable WAL", "Mine"))
    reply = owner.post("/api/promotion", json={"unpin": [pinned]})
    assert (reply.json()["error"]["code"], repo.head()) == ("edited_block", head)
    repo.write("AGENTS.md", block)
    moved = owner.post("/api/promotion", json={"demote": [pinned], "pin": [other]}).json()
    assert (moved["demoted"], moved["promoted"], moved["current"]) == ([pinned], [other], [other])


def test_a_mistyped_filter_among_words_is_text(repo, owner):
    repo.memory.learn("The gateway answers status:500 when it restarts")
    for query, number in (("status:500", 1), ("zebra type:zz", 0)):
        reply = owner.get("/api/learnings", params={"query": query}).json()
        assert len(reply["learnings"]) == number and "as text" in reply["notices"][0]
    assert "notices" not in owner.get("/api/learnings?query=type:bug").json()


def test_import_takes_what_people_drop(repo, owner):
    files = {
        "rules.md": "# Rules\r\n\r\n- Use tabs\r\n- Wrap lines\r\n  at 100\r\n".encode("utf-16"),
        "note.md": b"# Locking\n\nUse WAL.\n\n- always",
        "plain.txt": "Café opens at nine\nOr ten.".encode("cp1252"),
        "list.json": b'[{"title": "One", "content": "Its detail"}, "Two", {"tags": ["x"]}]',
    }
    sent = [{"name": n, "base64": base64.b64encode(data).decode()} for n, data in files.items()]
    result = owner.post("/api/import", json={"files": sent}).json()
    assert (result["imported"], result["findings"][0]["path"]) == (5, "list.json")
    prose = {
        "Rules: Use tabs; Wrap lines at 100",
        "Locking: Use WAL.",
        "Café opens at nine Or ten.",
    }
    assert set(repo.found()) == prose | {"One", "Two"}


def test_the_door(repo, server, owner):
    stranger = httpx2.Client(base_url=server.url, trust_env=False)
    for path in ("/memory", "/wiki", "/health", "/api/learnings", "/api/status", "/signin?key=x"):
        assert stranger.get(path).status_code == 401
    assert "/api/learnings" in stranger.get("/openapi.json").json()["paths"]
    cookie = stranger.get(server.sign_in).headers["set-cookie"]
    assert "HttpOnly" in cookie and server.site.key not in cookie
    foreign = [
        {"Host": "other.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "image"},
    ]
    for headers in foreign:
        assert (
            owner.post("/api/learnings", json={"content": "a"}, headers=headers).status_code == 403
        )
    chunks = (b" " * 2**20 for _ in range(11))
    assert owner.post("/api/learnings", content=chunks).status_code == 413
    assert "default-src 'none'" in owner.get("/memory").headers["content-security-policy"]
    assert repo.found() == []


def test_a_token_limits_every_route_and_page(repo, server):
    hidden = repo.memory.learn("Zebra payroll", tags=["zebra"], files=["*"], partition="hr").id
    repo.memory.wiki.promote(hidden)
    repo.memory.wiki.sync()
    own = repo.memory.learn("Buttons", partition="web").id
    client = server.client(repo.memory.create_token("web", partitions=["web"]).secret)
    names = {"id": hidden, "slug": "zebra-payroll"}
    routes = client.get("/openapi.json").json()["paths"]
    head, statuses = repo.head(), {}
    pages = [
        "/memory",
        f"/memory?id={hidden}",
        f"/memory?id={own}",
        "/wiki",
        "/wiki/{slug}",
        "/health",
    ]
    for path, methods in (routes | {page: ["get"] for page in pages}).items():
        for method in methods:
            body = {"content": "a"} if path == "/api/learnings" else {}
            reply = client.request(method, path.format(**names), json=body)
            assert "zebra" not in reply.text.lower().replace("zebra-payroll", "")
            statuses[method, path] = reply.status_code
    assert {path for (m, path), status in statuses.items() if m != "get" and status < 400} == {
        "/api/context"
    }
    assert statuses["get", "/wiki"] == 200 and statuses["get", "/health"] == 403
    assert client.get("/api/status").json()["by_type"] == {"insight": 1} and repo.head() == head


def test_a_briefing_needs_no_body(repo, owner):
    repo.confirm(repo.memory.learn("Use WAL").id, sessions=1)
    assert "Use WAL" in owner.post("/api/context").text


def test_several_repositories(repo, tmp_path):
    other = Repo.create(tmp_path / "elsewhere/repo")
    with site_of(repo, other) as server:
        owner, holder = server.client(), server.client(other.memory.create_token("t").secret)
        assert owner.get("/api/projects").json() == {"projects": ["repo", "repo-2"]}
        owner.post("/api/learnings?project=repo-2", json={"content": "Theirs"})
        assert (repo.found(), other.found()) == ([], ["Theirs"])
        assert (
            'data-import="/api/import?project=repo-2"' in owner.get("/memory?project=repo-2").text
        )
        assert holder.get("/api/learnings").status_code == 401
        assert holder.get("/api/projects?project=repo-2").json() == {"projects": ["repo-2"]}
        assert owner.get("/api/learnings?project=x").status_code == 404


@pytest.mark.parametrize("commits", [False, True])
def test_drafts_are_refreshed_and_committed_only_if_configured(repo, commits):
    repo.configure(wiki_commit_drafts=commits)
    with site_of(repo, refresh_seconds=0.05):
        repo.memory.learn("Locking", wiki="source")
        deadline = time.monotonic() + 60
        while not (repo.memory.wiki.pages() if commits else repo.memory.overview().drafts):
            assert time.monotonic() < deadline
            time.sleep(0.05)
    assert repo.status() == [] and ("synthesize" in repo.subject()) == commits


def test_sixteen_clients_and_the_cli_lose_no_write(repo):
    shared, token = repo.specific(), repo.memory.create_token("t", write=True).secret

    def work(number):
        headers = {"Authorization": f"Bearer {token}", "Gitmem-Session": f"s{number}"}
        with httpx2.Client(base_url=url, headers=headers, timeout=200, trust_env=False) as client:
            made = client.post("/api/learnings", json={"content": f"Client {number}"})
            helped = client.post(f"/api/learnings/{shared}/helpful")
            path, status = f"/api/learnings/{shared}", 409
            while status == 409 and number < 6:
                old = client.get(path).json()
                change = {"tags": [*old["tags"], f"t{number}"], "version": old["version"]}
                status = client.patch(path, json=change).status_code
            return made.status_code, helped.status_code

    with serving(repo) as server, ThreadPoolExecutor(16) as pool:
        url = server["url"]
        commands = [repo.start("learn", f"Command {number}") for number in range(4)]
        assert set(pool.map(work, range(16))) == {(201, 200)}
        assert [finish(command).code for command in commands] == [0] * 4
    assert len(repo.found(limit=99)) == 21 and repo.kinds(shared) == ["helpful"] * 16
    assert len(repo.memory.show(shared).entry.tags) == 7 and repo.status() == []


def test_the_inbox_count_follows_captures_and_decisions(repo, owner):
    def count():
        return owner.get("/api/status").json()["inbox"]

    assert count() == 0
    [draft] = fixed_in(repo)
    assert count() == count() == 1
    owner.post("/api/inbox/dismiss", json={"keys": [draft.key]})
    assert count() == 0
    assert owner.post("/api/inbox/undo", json={"key": draft.key}).status_code == 200
    assert count() == 1


def test_schemathesis_finds_no_server_error(repo, paged, server, tmp_path):
    program = Path(sys.executable).with_name("schemathesis")
    if not program.exists():
        unavailable("schemathesis is not installed")
    token = repo.memory.create_token("t", write=True).secret
    # Made-up ids would reach nothing but the 404.
    known = f'[parameters]\n"path.id" = "{paged["sqlite"][0]}"\n"path.slug" = "sqlite"\n'
    (tmp_path / "schemathesis.toml").write_text(f'{known}project = "repo"\n', encoding="utf-8")
    options = ["--checks", "not_a_server_error", "--phases", "fuzzing", "-n", "12", "--seed", "1"]
    done = subprocess.run(
        [
            program,
            "run",
            f"{server.url}/openapi.json",
            "-H",
            f"Authorization: Bearer {token}",
            *options,
        ],
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(repo.found(limit=99)) > 5


def test_the_demo_serves_a_filled_store(repo, tmp_path):
    process = repo.start("demo", "--serve", "--json", "--port", "0", env={"GITMEM_MODEL": "none"})
    try:
        with httpx2.Client(trust_env=False, follow_redirects=True, timeout=60) as client:
            started = json.loads(process.stdout.readline())
            listed = client.get(started["sign_in"]).text
            assert "Refunds go through" in listed
            assert re.search(r">([^>]*)</time>", listed)[1] == "3 days ago"
            totals = client.get(f"{started['url']}/api/health").json()["totals"]
            assert client.get(f"{started['url']}/api/wiki/pages").json()["pages"]
    finally:
        process.terminate()
        process.communicate()
    assert all(
        totals[name] for name in ("promoted", "stale", "fading", "duplicates", "contradictions")
    )


def test_a_stored_secret_is_hidden(repo, owner):
    id = repo.memory.learn(f"The sample is {TOKEN}", allow_secret=True).id
    for path in ("", f"/{id}", f"/{id}/history", f"/{id}/why"):
        text = owner.get(f"/api/learnings{path}").text
        assert "The sample is [secret]" in text and TOKEN not in text
