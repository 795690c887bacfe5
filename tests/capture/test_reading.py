"""Reading transcripts: each client's format, damaged files, going on, and what is kept."""

import json
import tracemalloc

import pytest

from gitmem.capture.privacy import scrub
from tests.conversations import FORMATS, PLAIN, WRAPPED, WRAPPER_ERROR, Claude, Codex
from tests.repos import Repo, on_day, posix_only

each_format = pytest.mark.parametrize("kind", FORMATS.values(), ids=list(FORMATS))
LINT = "src/a.py:3:1: F401 `os` imported but unused"


def kept_text(repo):
    files = (repo.root / ".git/gitmem/capture").rglob("*")
    return "".join(file.read_text("utf-8") for file in files if file.is_file())


@each_format
def test_every_kind_of_step_is_read_from_the_usual_place(repo, kind):
    for _ in range(2):
        talk = kind(repo.root).prompt("Tidy up").say("On it.").fix()
        talk.run("ruff check .", LINT, 1).edit("src/a.py", "import os  # F401", "import re")
        talk.run("ruff check .").reject("npm install", "Use pnpm here, never npm")
        talk.run("make deploy").interrupt().prompt("Deploys go through the canary pipeline")
    result = repo.memory.capture()
    assert (result.sessions, result.empty) == (2, ())
    fix, *corrections, lint = result.drafts
    assert fix.summary == f'`wrap bun` fails with "{WRAPPER_ERROR}". It works without `wrap`.'
    assert "- import os  # F401\n+ import re" in lint.detail
    evidence = sorted(draft.evidence[0].text for draft in corrections)
    assert evidence[0].startswith("The person interrupted after `make deploy`. They said:")
    assert evidence[1].startswith('The person rejected `npm install`. They said: "Use pnpm here')
    assert {one.client for draft in result.drafts for one in draft.evidence} == {kind.client}


@each_format
def test_another_projects_transcripts_are_read_only_when_named(repo, kind):
    other = Repo.create(repo.root.with_name("repo-two"))
    talk = kind(other.root).fix()
    assert repo.memory.capture().sessions == 0
    assert repo.memory.capture(talk.file).sessions == 1


def test_a_linked_worktrees_transcripts_belong_to_the_clone(repo):
    repo.git("worktree", "add", "-q", "../beside")
    Claude(repo.root).fix()
    Codex(repo.root.parent / "beside").fix()
    assert [draft.sessions for draft in repo.memory.capture().drafts] == [2]


@each_format
def test_unknown_and_broken_lines_are_passed_over(repo, kind):
    talk = kind(repo.root).run(WRAPPED, WRAPPER_ERROR, 2)
    odd = [b"not json", b"\xff\xfe", b"[1]", b"null", b"[" * 100_000, b'{"type": "new kind"}']
    for name in ("user", "assistant", "event_msg", "gemini", "tool.execution_start"):
        odd.append(json.dumps({"type": name, "message": 1, "payload": [], "data": None}).encode())
    with talk.file.open("ab") as file:
        file.write(b"\n".join(odd) + b"\n")
    talk.run(PLAIN)
    assert [draft.kind for draft in repo.memory.capture().drafts] == ["fix"]


@each_format
def test_reading_goes_on_from_any_byte(repo, kind):
    talk = kind(repo.root).prompt("Test it").fix()
    whole = talk.file.read_bytes()
    expected = repo.memory.capture(dry_run=True).drafts
    for end in [*range(7, len(whole), len(whole) // 12), len(whole)]:
        talk.file.write_bytes(whole[:end])
        drafts = repo.memory.capture(talk.file).drafts
    assert drafts == expected != ()
    assert repo.memory.capture().new_sessions == 0


def test_a_file_that_was_replaced_is_read_from_its_start(repo):
    file = Claude(repo.root).fix().file
    repo.memory.capture()
    file.unlink()
    talk = Claude(repo.root, file=file).prompt("x" * 3000)
    talk.fix("git log --nice", "git log", "fatal: unrecognized argument: --nice")
    assert [draft.commands for draft in repo.memory.capture().drafts] == [("git log --nice",)]


def test_a_resumed_conversations_copies_count_once(repo):
    first = Claude(repo.root).fix()
    second = Claude(repo.root)
    second.file.write_bytes(first.file.read_bytes())
    second.prompt("Go on")
    assert [draft.sessions for draft in repo.memory.capture().drafts] == [1]


@pytest.mark.parametrize("start, newline", [(b"\xef\xbb\xbf", b"\n"), (b"", b"\r\n")])
def test_a_byte_order_mark_and_crlf_read_like_a_clean_file(repo, start, newline):
    file = Codex(repo.root).fix().file
    expected = repo.memory.capture(dry_run=True).drafts
    file.write_bytes(start + file.read_bytes().replace(b"\n", newline))
    assert repo.memory.capture().drafts == expected != ()


def test_a_huge_line_is_not_held_in_memory(repo):
    talk = Claude(repo.root).run(WRAPPED, WRAPPER_ERROR, 2)
    talk.prompt("x" * 40_000_000).run(PLAIN)
    repo.memory.inbox()
    tracemalloc.start()
    drafts = repo.memory.capture().drafts
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(drafts) == 1 and peak < 30_000_000


def test_a_file_that_yields_nothing_is_named(repo):
    repo.write("notes.jsonl", '{"a": 1}\n')
    output = repo.cli("capture", "notes.jsonl")
    assert output.code == 0 and "Found nothing in notes.jsonl" in output.err
    assert repo.json("capture", "notes.jsonl")["empty"] == ["notes.jsonl"]
    assert repo.json("capture", "absent.jsonl", code=1)["error"]["code"] == "not_found"


def test_since_leaves_out_older_conversations(repo):
    Claude(repo.root, days_ago=40).fix()
    Claude(repo.root).fix()
    assert repo.json("capture", "--since", "30d")["sessions"] == 1


def test_a_dry_run_keeps_nothing_and_counts_the_warnings(repo):
    for _ in range(5):
        Claude(repo.root).fix()
    result = repo.json("capture", "--dry-run")
    assert (result["sessions"], result["repeats"], result["warned"]) == (5, 4, 3)
    assert repo.memory.inbox() == [] and not (repo.root / ".git/gitmem/capture").exists()


def test_a_damaged_reading_is_read_again(repo):
    Claude(repo.root).fix()
    expected = repo.memory.capture().drafts
    for file in (repo.root / ".git/gitmem/capture/readings").iterdir():
        file.write_text('{"version": 1, "episodes": 3')
    assert repo.memory.inbox() == [] and repo.memory.capture().drafts == expected


@each_format
def test_no_secret_or_home_folder_is_kept(repo, home, kind):
    key, before = "ghp_" + "a1B2" * 9, repo.head()
    for _ in range(2):
        talk = kind(repo.root)
        error = f"{WRAPPER_ERROR} in {home}/bin or /Users/pat/bin, with {key}"
        talk.fix(f"DB_PASSWORD=hunter22 {WRAPPED}", f"DB_PASSWORD=hunter22 {PLAIN}", error)
        talk.reject(f"curl -u pat:hunter22 {repo.root}/x", f"Do not use curl with {key}")
    shown = repo.cli("capture").out + repo.cli("inbox", "show", "all").out + kept_text(repo)
    assert "wrap bun" in shown
    assert [text for text in (key, "hunter22", str(home), "/Users/pat") if text in shown] == []
    assert (repo.head(), repo.status()) == (before, [])


@posix_only
def test_only_the_owner_can_read_what_is_kept(repo):
    Claude(repo.root).fix()
    repo.memory.capture()
    assert (repo.root / ".git/gitmem/capture").stat().st_mode & 0o077 == 0


def test_old_episodes_are_forgotten_and_not_read_again(repo):
    Claude(repo.root).fix()
    repo.memory.capture()
    with on_day(200):
        assert repo.memory.capture().drafts == ()
    assert "wrap" not in kept_text(repo)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("API_TOKEN=abc123 make", "API_TOKEN=[secret] make"),
        ("deploy --api-key abc123 now", "deploy --api-key [secret] now"),
        ("-H 'Authorization: Bearer abc.def'", "-H 'Authorization: Bearer [secret]'"),
        ("mysql -u root -phunter2 shop", "mysql -u root -p[secret] shop"),
        (
            "aws configure set aws_secret_access_key a1",
            "aws configure set aws_secret_access_key [secret]",
        ),
        ("npm config set //r/:_authToken a1", "npm config set //r/:_authToken [secret]"),
        ("docker login -u me -p a1 host", "docker login -u me -p [secret] host"),
        (
            "echo a1 | docker login --password-stdin",
            "echo [secret] | docker login --password-stdin",
        ),
        ("tool --password \\\n  a1", "tool --password \\\n  [secret]"),
        ("../../Users/pat/a.go and x/-Users-pat-shop", "~/a.go and x/~-shop"),
        ("mkdir -p build", "mkdir -p build"),
        ("TOKEN=$TOKEN make", "TOKEN=$TOKEN make"),
        (r"C:\Users\Pat\code", r"~\code"),
        ("/srv/shop/a.py and /srv/shop-two", "./a.py and /srv/shop-two"),
        ("src/home/page.py", "src/home/page.py"),
    ],
)
def test_scrubbing(text, expected):
    assert scrub(text, "/srv/shop") == expected
