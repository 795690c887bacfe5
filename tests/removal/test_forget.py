"""`forget` leaves a learning only in git's history, and nothing brings a removed one back."""

from pathlib import Path

import pytest

from gitmem import GitmemError, Memory
from tests.conversations import Claude, fixed_in
from tests.hook_calls import Hooks
from tests.repos import Repo
from tests.servers import in_process

WORD = "zanzibar"
PRIVATE = f"The {WORD} queue is drained by hand on Fridays"
OTHER = "The billing queue retries five times"
pytestmark = pytest.mark.usefixtures("keywords_only")


def traces(repo, word=WORD):
    """The files of the work tree, the clone's state and its private refs that have a word."""
    files = [file for file in repo.root.rglob("*") if ".git" not in file.parts]
    files += repo.root.glob(".git/gitmem*/**/*")
    found = [str(f) for f in files if f.is_file() and word.encode() in f.read_bytes() + bytes(f)]
    for ref in repo.git("for-each-ref", "--format=%(refname)", "refs/gitmem").split():
        found += [ref] * (word in repo.git("log", "-p", ref))
    return found


@pytest.fixture
def id(repo):
    """A learning that is promoted, on the wiki, in a note and in a session's logs."""
    repo.commit_file("CLAUDE.md", "# Rules\n")
    ids = [repo.memory.learn(text, "See `drain.sh`.", tags="queue").id for text in (PRIVATE, OTHER)]
    for one in ids:
        repo.memory.wiki.promote(one)
    repo.memory.promote(*ids)
    repo.memory.scan()
    repo.memory.wiki.sync()
    assert WORD in Hooks(repo).prompt(f"How is the {WORD} queue drained?")
    places = " ".join(traces(repo))
    assert all(name in places for name in ("CLAUDE.md", "wiki/", "domain.md", "sessions", "refs/"))
    return ids[0]


def test_it_is_gone_from_all_but_the_history(repo, id):
    holders = repo.git("log", "--format=%H", f"-G{WORD}").split()
    repo.write("CLAUDE.md", repo.read("CLAUDE.md") + "\nMy own edit.\n")
    result = repo.memory.forget(id)
    assert traces(repo) == [] and id not in repo.read(".git/gitmem/audit.jsonl")
    assert repo.subject() == "chore(memory): forget a learning" and result.commit == repo.head()
    assert set(holders) <= set(result.held_by) and not result.is_pushed and result.left == ()
    assert repo.status() == [" M CLAUDE.md"] and "My own edit" not in repo.git("show")
    assert repo.found(WORD, status="all") == [] and repo.memory.inbox() == [] == traces(repo)
    assert OTHER in repo.read("CLAUDE.md") and repo.memory.check_promoted().ok
    assert repo.memory.promote().paths == () and not repo.memory.scan().warnings
    repo.memory.wiki.sync()
    assert any(OTHER in page.body for page in repo.memory.wiki.pages()) and traces(repo) == []


def test_a_link_that_a_formatter_wrapped_goes_too(repo, id):
    (page,) = (place for place in traces(repo) if "/wiki/" in place and "index" not in place)
    path = Path(page).relative_to(repo.root).as_posix()
    assert "]: ../learnings/" in repo.read(path)
    repo.commit_file(path, repo.read(path).replace("]: ../learnings/", "]:\n  ../learnings/"))
    repo.memory.forget(id)
    assert traces(repo) == [] and OTHER in repo.read(path)


def test_the_command_asks_first_and_says_how_to_rewrite(repo, remote):
    id = repo.memory.learn(PRIVATE).id
    commit = repo.head()
    repo.git("remote", "add", "origin", remote.root)
    repo.git("push", "-q", "origin", "main")
    repo.git("worktree", "add", "-q", "../beside")
    refused = repo.cli("forget", id)
    assert refused.code == 1 and "--yes" in refused.err and repo.found() == [PRIVATE]
    text = repo.cli("forget", id, "--yes").out
    assert all(part in text for part in (commit[:7], "filter-repo", "A remote has it", "beside/"))
    assert repo.found() == []


def test_the_last_promoted_one_takes_its_block_and_rule_file_along(repo):
    repo.commit_file("CLAUDE.md", "# Rules\n")
    id = repo.memory.learn(PRIVATE, files=["app.py"]).id
    assert len(repo.memory.promote(id).paths) > 2
    repo.memory.forget(id)
    assert repo.git("ls-files").split() == ["CLAUDE.md", "app.py"] and repo.status() == []
    assert repo.read("CLAUDE.md") == "# Rules\n"


def test_a_running_server_forgets_too(repo):
    id = repo.memory.learn(PRIVATE).id
    with in_process(repo) as agent:
        assert agent.call("trw_recall", query=WORD)["results"]
        repo.memory.forget(id)
        assert not agent.call("trw_recall", query=WORD)["results"]
    assert traces(repo) == []


@pytest.mark.parametrize("where", ["pending", "stranded", "deleted", "other branch", "merging"])
def test_wherever_it_is(repo, where):
    if where == "pending":
        repo.configure(commit="deliver")
    id = repo.memory.learn(PRIVATE, branch="topic" if where == "other branch" else None).id
    if where == "stranded":
        repo.git("reset", "-q", "--hard", "HEAD~1")
    elif where == "deleted":
        repo.git("revert", "--no-edit", "HEAD")
    elif where == "merging":
        repo.write(".git/MERGE_HEAD", repo.head())
    head, result = repo.head(), repo.memory.forget(id)
    assert (traces(repo), repo.head(), repo.memory.inbox(), repo.found()) == ([], head, [], [])
    assert bool(result.held_by) == (where not in ("pending", "stranded"))
    if where == "merging":
        (repo.root / ".git/MERGE_HEAD").unlink()
        assert repo.memory.forget(id).committed and repo.status() == []


def test_in_the_user_tier(repo):
    own = Repo(Memory.open_user().root)
    repo.memory.forget(repo.memory.learn(PRIVATE, scope="user").id)
    assert traces(own) == traces(repo) == []


@pytest.mark.parametrize("is_merged", [False, True])
def test_with_commit_propose(repo, is_merged):
    repo.commit_file("CLAUDE.md", "# Rules\n")
    if not is_merged:
        repo.configure(commit="propose")
    id = repo.memory.learn(PRIVATE).id
    repo.memory.promote(id)
    if is_merged:
        repo.configure(commit="propose")
    head = repo.head()
    assert repo.memory.forget(id).pending == is_merged
    assert (repo.found(), repo.head(), repo.status()) == ([], head, [])
    # A removal that waits has to name the file, which the work tree still has.
    assert is_merged or traces(repo) == []
    assert repo.memory.forget(id).ids == (id,)
    commit = repo.memory.propose().commit
    assert bool(commit) == is_merged and not repo.git("grep", WORD, commit or head, check=False)


def test_an_unknown_id_stops_all(repo):
    id = repo.memory.learn(PRIVATE).id
    with pytest.raises(GitmemError, match="no learning has"):
        repo.memory.forget(id, "L-0000000000")
    assert repo.found() == [PRIVATE]


def remove(repo, how):
    """Removes the newest learning, and gives the clone in which it must stay out."""
    [hit] = repo.memory.recent(limit=1)
    if how == "git rm":
        repo.git("rm", "-q", hit.entry.path)
        repo.git("commit", "-qm", "Drop a learning")
        return repo.clone("teammate")
    repo.memory.forget(hit.id)
    repo.git("reset", "-q", "--hard", "HEAD~2")
    return repo


each_removal = pytest.mark.parametrize("how", ["git rm", "forget and rewrite"])


@each_removal
def test_import_does_not_bring_it_back(repo, how):
    repo.commit_file("AGENTS.md", f"# Rules\n\n- {PRIVATE}.\n")
    repo.memory.import_files(repo.root / "AGENTS.md")
    clone = remove(repo, how)
    clone.commit_file("AGENTS.md", f"# Rules\n\n- {PRIVATE}.\n- {OTHER}.\n")
    assert clone.memory.import_files(clone.root / "AGENTS.md").imported == 1
    assert "deleted or forgotten" in clone.notices[-1] and clone.found(WORD) == []
    clone.memory.import_files(clone.root / "AGENTS.md", allow_duplicate=True)
    assert clone.found(WORD)


@each_removal
def test_mine_does_not_bring_it_back(repo, how):
    repo.commit_message(f"Drain the queue\n\nLearning: {PRIVATE}")
    assert repo.memory.accept(*repo.memory.mine()).imported == 1
    assert remove(repo, how).memory.mine() == []


@each_removal
def test_capture_does_not_bring_it_back(repo, how):
    repo.memory.accept_drafts(fixed_in(repo)[0].key, summary=PRIVATE)
    clone = remove(repo, how)
    if clone is repo:
        assert traces(repo, "unrecognized subcommand") == []
    Claude(clone.root).fix()
    assert fixed_in(clone) == ()
