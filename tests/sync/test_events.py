"""Events go through the remote, and nothing else does."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.repos import posix_only
from tests.scoring.test_events import line, share

pytestmark = pytest.mark.usefixtures("keywords_only")

ID = "L-0000000001"


@pytest.fixture
def repo(repo):
    repo.fill({"id": ID, "summary": "Enable WAL"})
    return repo


def test_both_ways_and_never_the_users_branch(remote):
    one, other = remote.clone("one"), remote.clone("other", "--depth=1")
    (
        one.commit_message("Unpushed"),
        one.git("tag", "-am", "x", "v1"),
        one.git("config", "push.followTags", "true"),
    )
    main, config = remote.git("rev-parse", "main"), one.read(".git/config")
    one.confirm(ID, 2), one.memory.recall("WAL"), other.confirm(ID, 1)
    assert "3 events not yet shared with origin" in one.cli("status").out
    counts = [(r["sent"], r["received"]) for r in (c.json("sync") for c in (one, other, one, one))]
    assert counts == [(3, 0), (1, 3), (0, 1), (0, 0)] and one.json("status")["unshared_events"] == 0
    assert one.impact(ID) == other.impact(ID) == remote.clone("fresh").impact(ID) > 0.6
    assert remote.git("for-each-ref", "--format=%(refname:short)").split() == [
        "gitmem-events",
        "main",
    ]
    assert (remote.git("rev-parse", "main"), one.read(".git/config")) == (main, config)
    assert not (one.root / ".git/FETCH_HEAD").exists()


def test_a_lost_race_is_run_again(remote):
    clones = [remote.clone(f"clone{number}") for number in range(5)]
    for clone in clones:
        clone.confirm(ID, 1)
    with ThreadPoolExecutor(5) as pool:
        assert [r.sent for r in pool.map(lambda clone: clone.memory.sync(), clones)] == [1] * 5
    assert remote.clone("fresh").kinds() == ["helpful"] * 5


@posix_only
@pytest.mark.parametrize("trouble", ["unreachable", "refused"])
def test_nothing_is_lost_when_the_remote_fails(remote, trouble):
    clone, hook = remote.clone("clone"), remote.root / "hooks/pre-receive"
    clone.confirm(ID, 1)
    if trouble == "refused":
        (
            remote.write("hooks/pre-receive", "#!/bin/sh\necho No events here; exit 1\n"),
            hook.chmod(0o755),
        )
    else:
        remote.root.rename(remote.root.with_name("away"))
    error = clone.json("sync", code=1)["error"]
    assert error["code"] == trouble and "Nothing is lost" in error["hint"]
    hook.unlink() if trouble == "refused" else remote.root.with_name("away").rename(remote.root)
    assert clone.memory.sync().sent == 1


def test_what_the_remote_sends_is_checked(repo):
    share(repo, {"batches/a/a.jsonl": line(ID, 1) + line("../x", 2) + "junk\n", "other": "x"})
    clone = repo.clone("clone", "--single-branch")
    result = clone.memory.sync()
    assert (result.received, result.invalid, clone.kinds()) == (1, 2, ["helpful"])


def test_a_newer_versions_events_are_named_as_such(repo):
    share(repo, {"batches/a/a.jsonl": line(ID, 1, v=2) + line(ID, 2, kind="liked")})
    said = repo.clone("clone").cli("sync").err
    assert "2 events of a newer gitmem" in said and "Upgrade" in said and "Passed" not in said


@pytest.mark.parametrize(
    "odd",
    [{"batches": "x"}, {f"batches/{n:02x}": "x" for n in range(256)}, {"epoch": "one"}],
    ids=["a file for all batches", "files for their folders", "no number for the epoch"],
)
def test_an_odd_tree_stops_nobody(repo, odd):
    clone = repo.clone("clone")
    clone.confirm(ID, 1)
    theirs = {} if "batches" in odd else {"batches/a/a.jsonl": line(ID, 1)}
    share(repo, odd | theirs)
    assert clone.memory.sync().sent == 1
    clone.confirm(ID, 1)
    assert clone.memory.sync().sent == 1 and len(clone.kinds()) == 2 + len(theirs)


def test_a_file_that_is_no_batch_is_named_once(repo):
    share(repo, {"batches/notes.txt": "x"})
    clone = repo.clone("clone")
    assert ["Passed over 1 file" in clone.cli("sync").err for _ in range(2)] == [True, False]


def test_a_lock_left_on_the_remote_is_not_taken_for_a_race(remote, monkeypatch):
    monkeypatch.setattr("gitmem.sync.events._ATTEMPTS", 2)
    clone = remote.clone("clone")
    clone.confirm(ID, 1), remote.write("refs/heads/gitmem-events.lock", "")
    assert "gitmem-events.lock" in clone.json("sync", code=1)["error"]["hint"]


def test_a_purge_keeps_this_clones_events_aside(repo):
    clone = repo.clone("clone")
    clone.confirm(ID)
    share(repo, {"epoch": "2\n", "batches/a/a.jsonl": line(ID, 1)})
    assert clone.memory.sync().sent == 0 and "purged" in clone.notices[-1]
    assert clone.kinds() == ["helpful"] and "events-before" in clone.git("for-each-ref")


@pytest.mark.parametrize("branch", ["main", "release"])
def test_a_config_cannot_aim_it_at_code(remote, branch):
    remote.git("branch", "release")
    clone, before = remote.clone("clone"), remote.git("for-each-ref")
    clone.configure(events_branch=branch), clone.confirm(ID, 1)
    assert clone.json("sync", code=1)["error"]["code"] == "bad_branch"
    assert remote.git("for-each-ref") == before


@pytest.mark.parametrize("omitted", ["blob:none", "tree:0"])
def test_a_partial_clone_downloads_events_only_in_sync(remote, omitted):
    one = remote.clone("one")
    one.confirm(ID), one.memory.sync()
    partial = remote.clone("partial", f"--filter={omitted}")
    assert partial.kinds() == [] and partial.memory.sync().received == 3
    assert partial.impact(ID) == one.impact(ID)


def test_without_a_remote(repo):
    assert repo.json("sync", code=1)["error"]["code"] == "no_remote"


@posix_only
@pytest.mark.parametrize("cause", ["Permission denied (publickey)", "Host key verification failed"])
def test_the_reason_that_ssh_gives_is_passed_on(repo, cause):
    repo.hook("ssh", f"echo '{cause}' >&2; exit 255")
    repo.git("config", "core.sshCommand", ".git/hooks/ssh")
    repo.git("remote", "add", "origin", "localhost:memory.git")
    assert repo.json("sync", code=1)["error"]["message"] == f"origin cannot be reached: {cause}"
