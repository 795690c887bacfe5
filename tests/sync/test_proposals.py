"""`commit: propose`: a team whose default branch takes only pull requests."""

import pytest

from gitmem import GitmemError
from tests.hook_calls import Hooks
from tests.repos import Repo

FACT, OTHER = "Thumbnails are cached for a week", "Deploys need the VPN"
pytestmark = pytest.mark.usefixtures("keywords_only")


class Host:
    """A remote that refuses pushes to main, and merges pull requests by squashing them."""

    def __init__(self, remote):
        self.remote, self.desk = remote, remote.clone("desk")
        (remote.root / "hooks").mkdir(exist_ok=True)
        (remote.root / "hooks/update").write_text('#!/bin/sh\ntest "$1" != refs/heads/main\n')
        (remote.root / "hooks/update").chmod(0o755)

    def merge(self, branch, *, delete=True):
        self.desk.git("fetch", "-q")
        self.desk.git("merge", "-q", "--squash", f"origin/{branch}")
        self.desk.git("commit", "-qm", "Merge a pull request")
        self.publish()
        if delete:
            self.remote.git("branch", "-qD", branch)

    def publish(self):
        self.remote.git("fetch", "-q", self.desk.root, "main:main")

    def edit(self, path, old, new, branch="main"):
        self.desk.git("fetch", "-q")
        self.desk.git("switch", "-q", branch)
        self.desk.commit_file(path, self.desk.read(path).replace(old, new))
        self.remote.git("fetch", "-q", self.desk.root, f"{branch}:{branch}")
        self.desk.git("switch", "-q", "main")


@pytest.fixture
def host(repo):
    repo.configure(commit="propose")
    repo.commit_file("CLAUDE.md", "# Rules\n")
    repo.git("clone", "-q", "--bare", repo.root, repo.root.parent / "remote.git")
    return Host(Repo(repo.root.parent / "remote.git"))


@pytest.fixture
def ann(host):
    return host.remote.clone("ann")


def state_of(repo):
    return repo.head(), repo.status(), repo.git("ls-files", "--stage")


def merged(host, clone, summary=FACT, **fields):
    """Takes a learning through a pull request, and pulls."""
    result = clone.memory.learn(summary, **fields)
    host.merge(clone.memory.propose(push=True).branch)
    clone.git("pull", "-q", "--ff-only")
    return result


def test_no_command_touches_head_the_index_or_the_work_tree(remote):
    host, ann = Host(remote), remote.clone("ann")
    ann.commit_file("package.json", '{"name": "shop", "scripts": {"test": "jest"}}')
    before = state_of(ann)
    assert "waits for `gitmem propose`" in ann.cli("init", "--commit", "propose").out
    id = ann.json("learn", FACT, "--command", "make thumbs")["id"]
    ann.memory.update(id, add_tags=["cache"])
    ann.fill(OTHER)
    ann.memory.scan()
    ann.memory.write_note("domain", "Prices are in cents.")
    ann.memory.promote(id)
    ann.memory.deliver()
    assert state_of(ann) == before and not (ann.root / ".trw").exists()
    [hit] = ann.memory.recall("thumbnails")
    assert (hit.entry.tags, hit.reviewed, hit.branch) == (("cache",), False, None)
    assert "Prices are in cents" in Hooks(ann).start() and FACT in Hooks(ann).before("make thumbs")
    assert ann.memory.learn(FACT).status == "duplicate" and ann.memory.validate().ok

    proposal = ann.json("propose", "--push")
    assert len(proposal["learnings"]) == 2 and state_of(ann) == before
    assert remote.git("rev-parse", f"{proposal['branch']}^") == remote.head()
    host.merge(proposal["branch"])
    assert FACT in host.desk.read("AGENTS.md") and host.desk.memory.check_promoted().ok
    assert ann.json("propose", "--push")["commit"] is None
    # Before the pull, the work tree still has no config.
    assert ann.memory.config.commit == "propose" and ann.found("thumbnails") == [FACT]
    ann.git("pull", "-q", "--rebase")
    assert ann.memory.recall("thumbnails")[0].reviewed and ann.memory.status().waiting == ()


def test_init_offers_it_where_there_is_a_remote(repo, remote):
    assert "--commit propose" not in repo.cli("init").out
    assert "--commit propose" in remote.clone("ann").cli("init").out


def test_one_branch_is_kept_up_to_date(host, ann):
    first = ann.memory.learn(FACT)
    one = ann.memory.propose(push=True)
    assert ann.memory.propose(push=True) == one
    second = ann.memory.learn(OTHER)
    two = ann.memory.propose(push=True)
    assert (two.branch, two.learnings) == (one.branch, (first.id, second.id))
    assert sorted(host.remote.files_in(two.branch)) == sorted([first.path, second.path])


def test_two_clones_never_overwrite_each_other(host, ann):
    bob = host.remote.clone("bob")
    learned = merged(host, ann, detail="The CDN keeps them.")
    bob.git("pull", "-q")
    ann.memory.update(learned.id, summary="Thumbnails are cached for a day")
    bob.memory.update(learned.id, detail="The proxy keeps them.")
    branches = [clone.memory.propose(push=True).branch for clone in (ann, bob)]
    assert len(set(branches)) == 2
    host.merge(branches[0])
    bob.git("pull", "-q")
    both = ("Thumbnails are cached for a day", "The proxy keeps them.")
    entry = bob.memory.show(learned.id).entry
    assert (entry.summary, entry.detail.strip()) == both
    host.merge(bob.memory.propose(push=True).branch)
    assert all(text in host.desk.read(learned.path) for text in both)


def test_a_change_that_conflicts_is_left_out_and_kept(host, ann):
    learned = merged(host, ann)
    ann.memory.update(learned.id, summary="Thumbnails are cached for a day")
    host.edit(learned.path, "a week", "a month")
    proposal = ann.memory.propose(push=True)
    assert (proposal.commit, proposal.conflicts) == (None, (learned.path,))
    assert "for a day" in ann.git("show", " ".join(ann.notices).split("git show ")[1][:12])
    ann.git("pull", "-q")
    assert ann.found("thumbnails") == ["Thumbnails are cached for a month"]
    with pytest.raises(GitmemError, match="earlier change"):
        ann.memory.update(learned.id, add_tags=["cache"])
    assert ann.memory.propose(discard=learned.id).conflicts == ()
    assert ann.memory.update(learned.id, add_tags=["cache"]).pending


def test_what_is_discarded_leaves_the_remote_and_the_promotion(host, ann):
    id = ann.memory.learn(FACT).id
    ann.memory.promote(id)
    assert "CLAUDE.md" in ann.memory.propose(push=True).paths
    assert ann.memory.propose(discard=id, push=True).commit is None
    assert host.remote.git("branch", "--format=%(refname:short)") == "main"


def test_a_switch_after_a_refused_push_proposes_what_was_committed(remote):
    host, ann = Host(remote), remote.clone("ann")
    ann.memory.init()
    early = ann.memory.learn(FACT)
    ann.memory.init(commit="propose")
    assert "git reset --keep" in " ".join(ann.notices)
    ann.memory.update(early.id, add_tags=["cache"])
    ann.git("reset", "-q", "--keep", "origin/main")
    proposal = ann.memory.propose(push=True)
    assert (proposal.learnings, proposal.conflicts) == ((early.id,), ())
    host.merge(proposal.branch)
    ann.git("pull", "-q", "--ff-only")
    assert "commit: propose" in ann.read(".trw/config.yaml") and ann.memory.init().paths == ()
    assert ann.memory.show(early.id).reviewed and "cache" in ann.read(early.path)


def test_a_switch_back_says_what_still_waits(host, ann):
    ann.memory.learn(FACT)
    ann.memory.init(commit="now")
    assert "still has 1 file" in " ".join(ann.notices) and ann.found() == [FACT]


def test_an_edit_made_after_the_merge_and_before_a_fetch_still_waits(host, ann):
    learned = ann.memory.learn(FACT)
    host.merge(ann.memory.propose(push=True).branch, delete=False)
    ann.memory.update(learned.id, add_tags=["cache"])
    ann.memory.propose()
    proposal = ann.memory.propose(push=True)
    assert proposal.learnings == (learned.id,)
    assert "+  - cache" in host.remote.git("show", proposal.branch)


@pytest.mark.parametrize("is_merged", [False, True])
def test_a_reviewers_edit_stays(host, ann, is_merged):
    learned = ann.memory.learn(FACT)
    branch = ann.memory.propose(push=True).branch
    host.edit(learned.path, "a week", "a month", branch)
    if is_merged:
        host.merge(branch, delete=False)
    other = ann.memory.learn(OTHER)
    proposal = ann.memory.propose(push=True)
    assert proposal.learnings == (learned.id, other.id)[is_merged:]
    assert "a month" in host.remote.git("show", f"{branch}:{learned.path}")
    assert ann.found("thumbnails") == ["Thumbnails are cached for a month"]


def test_someone_elses_code_on_the_branch_is_not_replaced(host, ann):
    ann.memory.learn(FACT)
    branch = ann.memory.propose(push=True).branch
    host.edit("app.py", "hello", "bye", branch)
    with pytest.raises(GitmemError, match="someone else's change to app"):
        ann.memory.propose(push=True)
    assert "bye" in host.remote.git("show", f"{branch}:app.py")


def test_what_was_merged_and_then_deleted_does_not_come_back(host, ann):
    learned = ann.memory.learn(FACT)
    host.merge(ann.memory.propose(push=True).branch)
    host.desk.git("rm", "-q", learned.path)
    host.desk.git("commit", "-qm", "Drop it")
    host.publish()
    assert ann.memory.propose(push=True).commit is None
    assert (ann.found("thumbnails"), ann.memory.inbox()) == ([], [])


def test_an_edit_does_not_bring_back_what_the_team_has_deleted(host, ann):
    learned = merged(host, ann)
    host.desk.git("rm", "-q", learned.path)
    host.desk.git("commit", "-qm", "Drop it")
    host.publish()
    ann.git("fetch", "-q")
    ann.memory.update(learned.id, add_tags=["cache"])
    assert ann.memory.propose().conflicts == (learned.path,)


def test_a_deletion_here_after_the_pull_holds(host, ann):
    ann.git("rm", "-q", merged(host, ann).path)
    assert ann.found("thumbnails") == []


def test_every_work_tree_has_what_waits(host, ann):
    ann.git("worktree", "add", "-q", "--detach", "../task")
    task = Repo(ann.root.parent / "task")
    task.memory.learn(FACT)
    assert task.status() == [] and ann.found("thumbnails") == [FACT]
    ann.git("worktree", "remove", "../task")
    ann.git("gc", "-q", "--prune=now")
    assert len(ann.memory.propose().learnings) == 1


def test_a_promotion_waits_with_its_evidence(host, ann):
    id = merged(host, ann, detail="The CDN keeps `thumbs/*` for 7 days.", tags="cdn").id
    ann.confirm(id, 5)
    before = state_of(ann)
    assert ann.memory.deliver().promoted == (id,) and state_of(ann) == before
    proposal = ann.memory.propose(push=True)
    assert proposal.paths == ("CLAUDE.md",) and id in host.remote.git("log", "-1", proposal.branch)
    host.merge(proposal.branch)
    ann.git("pull", "-q", "--ff-only")
    assert FACT in ann.read("CLAUDE.md") and ann.memory.promote().promoted == ()
    assert ann.memory.propose().commit is None


def test_two_additions_to_a_note_are_both_kept(host, ann):
    bob = host.remote.clone("bob")
    ann.memory.write_note("domain", "Prices are in cents.")
    host.merge(ann.memory.propose(push=True).branch)
    for clone, text in ((ann, "Taxes round up."), (bob, "Refunds take a week.")):
        clone.git("pull", "-q")
        clone.memory.write_note("domain", text)
    for clone in (ann, bob):
        host.merge(clone.memory.propose(push=True).branch)
    assert all(word in host.desk.read(".trw/workspace/domain.md") for word in ("Taxes", "Refunds"))


def test_line_endings_of_the_work_tree_stay_out_of_it(host, ann):
    learned = merged(host, ann)
    windows = host.remote.clone("windows", "-c", "core.autocrlf=true")
    assert "\r\n" in windows.read(learned.path)
    windows.memory.update(learned.id, add_tags=["cache"])
    host.merge(windows.memory.propose(push=True).branch)
    assert "\r" not in host.desk.read(learned.path)
    assert windows.memory.propose(push=True).commit is None


def test_a_file_written_by_hand_is_proposed_by_commit(host, ann):
    path = ann.write_learning("by-hand.yaml", f"summary: {FACT}\n")
    head = ann.head()
    assert ann.memory.commit(all=True).paths == (path,) and ann.head() == head
    (ann.root / path).unlink()
    assert ann.found("thumbnails") == [FACT] and ann.memory.propose().paths == (path,)


def test_refusals(repo):
    repo.configure(commit="propose")
    repo.memory.learn(FACT)
    assert repo.json("propose", "--push", code=1)["error"]["code"] == "no_remote"
    assert repo.json("propose", "--discard", "L-nope", code=1)["error"]["code"] == "not_found"
    repo.git("config", "gitmem.proposalBranch", "main")
    assert repo.json("propose", code=1)["error"]["code"] == "bad_branch"
    with pytest.raises(GitmemError, match="commit"):
        repo.memory.init(commit="sometimes")
