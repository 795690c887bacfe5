"""Whole teams, with merges made on a bare remote as a host makes them: no hook, no driver."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.repos import posix_only, session

pytestmark = pytest.mark.usefixtures("keywords_only")

# What each of five people edits, so that no two change the same field.
EDITS = [
    lambda number: {"summary": f"Cache rule, worded as {number}"},
    lambda number: {"detail": f"Seen in run {number}.\nAnd again.\n"},
    lambda number: {"tags": ["cache", f"tag{number}"]},
    lambda number: {"importance": ("low", "high")[number % 2]},
    lambda number: {"files": [f"src/{number}/**"]},
]
OPERATIONS = {
    "learn": 5,
    "edit": 7,
    "retire": 1,
    "recall": 4,
    "feedback": 3,
    "apply": 2,
    "merge": 2,
    "squash": 2,
    "rebase": 2,
    "sync": 1,
}


def land(remote, branch, *, squash=False):
    """Fails on a conflict."""
    tree = remote.git("merge-tree", "--write-tree", "main", branch)
    message = remote.git("log", "--reverse", "--format=* %B", f"main..{branch}") if squash else ""
    parents = ("-p", "main") if squash else ("-p", "main", "-p", branch)
    remote.git(
        "update-ref",
        "refs/heads/main",
        remote.git("commit-tree", *parents, "-m", f"Land\n\n{message}", tree),
    )


class Team:
    def __init__(self, remote, seed):
        self.remote, self.chance = remote, random.Random(seed)
        self.clones = [remote.clone(f"clone{number}") for number in range(len(EDITS))]
        self.expected, self.answers, self.learned = {}, 0, []
        for person in range(len(EDITS)):
            self.start_branch(person, 0)

    def start_branch(self, person, number):
        self.clones[person].git("fetch")
        self.clones[person].git("switch", "--no-track", "-c", f"p{person}-{number}", "origin/main")

    def finish_branch(self, person, number, how):
        clone = self.clones[person]
        if how == "rebase":
            clone.git("fetch"), clone.git("rebase", "origin/main")
        branch = clone.git("branch", "--show-current")
        if clone.git("rev-list", "origin/main..HEAD"):
            clone.git("push", "origin", branch)
            land(self.remote, branch, squash=how == "squash")
        self.start_branch(person, number)

    def sync(self):
        with ThreadPoolExecutor(len(self.clones)) as pool:
            list(pool.map(lambda clone: clone.memory.sync(), self.clones))

    def step(self, number):
        person = self.chance.randrange(len(self.clones))
        clone, [operation] = (
            self.clones[person],
            self.chance.choices(*zip(*OPERATIONS.items(), strict=True)),
        )
        present = {
            hit.entry.id for hit in clone.memory.recent(limit=999, status="all") if not hit.branch
        }
        known = [id for id in self.expected if id in present]
        id = known and self.chance.choice(known[:6] if operation == "edit" else known)
        if operation in ("merge", "squash", "rebase"):
            self.finish_branch(person, number, operation)
        elif operation == "sync":
            self.sync()
        elif operation == "learn" or not id:
            self.expected[clone.memory.learn(f"Cache rule {number}").id] = {}
        elif operation in ("edit", "retire"):
            fields = EDITS[person](number) if operation == "edit" else {"status": "obsolete"}
            clone.memory.update(id, **fields), self.expected[id].update(fields)
        elif operation == "recall":
            clone.memory.recall("cache")
        elif operation == "feedback":
            clone.memory.feedback(id, self.chance.random() < 0.7)
            self.answers += 1
        else:
            clone.commit_message(f"Work {number}\n\nLearning-Applied: {id}")


def test_five_clones_and_two_hundred_operations(remote):
    team = Team(remote, seed=7)
    for number in range(1, 201):
        with session(str(number)):
            team.step(number)
    for person in range(5):
        team.finish_branch(person, 201, "merge")
    for clone in team.clones:
        clone.git("switch", "main"), clone.git("pull", "--ff-only")
    team.sync(), team.sync()
    fresh = remote.clone("fresh")
    hits = [
        {h.entry.id: h for h in c.memory.recent(limit=999, status="all")}
        for c in (fresh, *team.clones)
    ]
    assert all(own == hits[0] for own in hits) and hits[0].keys() == team.expected.keys()
    for id, fields in team.expected.items():
        assert fields.items() <= hits[0][id].entry.to_dict().items()
    kinds = [event.kind for event in fresh.memory.events(limit=9999)]
    assert kinds.count("helpful") + kinds.count("unhelpful") == team.answers > 10
    assert "applied" in kinds and len({hit.impact for hit in hits[0].values()}) > 10
    assert fresh.memory.validate().findings == () and sum(map(len, team.expected.values())) > 20


def test_ten_branches_learn_and_recall(remote):
    clone = remote.clone("clone")
    for number in range(10):
        clone.git("switch", "-c", f"b{number}", "main")
        (
            clone.memory.learn(f"Cache rule {number}"),
            clone.memory.recall("cache"),
            clone.memory.deliver(),
        )
    clone.git("push", "--all")
    for number in range(10):
        land(remote, f"b{number}")
    assert len(remote.clone("fresh").found("cache")) == 10


def test_retired_on_one_branch_and_used_on_another(repo):
    id = repo.specific()
    repo.memory.update(id, status="obsolete", branch="retire"), repo.git("switch", "-c", "use")
    repo.commit_message(f"Fix\n\nLearning-Applied: {repo.confirm(id)}")
    repo.git("switch", "main"), repo.git("merge", "use", "retire")
    assert repo.found() == [] and repo.memory.promote().current == ()


@posix_only
@pytest.mark.parametrize("squash", [False, True])
def test_a_protected_default_branch(remote, squash):
    remote.write("hooks/update", '#!/bin/sh\n[ "$1" != refs/heads/main ]\n')
    (remote.root / "hooks/update").chmod(0o755)
    clone = remote.clone("clone")

    def propose(result):
        clone.git("push", "origin", result.branch), land(remote, result.branch, squash=squash)
        clone.git("pull", "--ff-only")

    propose(learned := clone.memory.learn("Set pool_size to 20", "x" * 60, tags="db", branch="one"))
    clone.confirm(learned.id), clone.memory.sync()
    propose(clone.memory.promote(branch="two"))
    assert learned.id in clone.read("AGENTS.md") and remote.clone("fresh").impact(learned.id) > 0.7
    propose(clone.memory.update(learned.id, status="resolved", branch="three"))
    propose(clone.memory.promote(branch="four"))
    assert not (clone.root / "AGENTS.md").exists() and clone.head() == remote.git(
        "rev-parse", "main"
    )
