"""Five clones, a remote that refuses pushes to main, worktrees and deleted branches."""

import random

import pytest

from tests.repos import Repo, posix_only
from tests.sync.test_teams import EDITS, land

pytestmark = [posix_only, pytest.mark.usefixtures("keywords_only")]
OPERATIONS = {"learn": 6, "edit": 5, "abandon": 2, "land": 3, "share": 2}


class Person:
    """Works in a worktree of their clone, on one branch after another."""

    def __init__(self, remote, number):
        self.remote, self.number, self.clone = remote, number, remote.clone(f"clone{number}")
        self.is_proposing, self.tasks = self.clone.memory.config.commit == "propose", 0
        self.begin()

    def begin(self):
        self.tasks += 1
        self.branch = f"task-{self.number}-{self.tasks}"
        self.clone.git("pull", "-q", "--ff-only")
        self.clone.git("worktree", "add", "-q", "-b", self.branch, f"../{self.branch}")
        self.tree = Repo(self.clone.root.parent / self.branch)

    def abandon(self):
        self.clone.git("worktree", "remove", self.tree.root)
        self.clone.git("branch", "-qD", self.branch)
        self.begin()

    def share(self):
        """Gives the branch for a pull request, if there is anything for one."""
        if self.is_proposing:
            proposal = self.tree.memory.propose(push=True)
            assert proposal.conflicts == ()
            return proposal.commit and proposal.branch
        self.tree.memory.accept_drafts("all")
        return self.tree.git("rev-list", "origin/main..HEAD") and self.branch

    def land(self, *, squash):
        if branch := self.share():
            self.tree.git("push", "-q", "origin", branch)
            land(self.remote, branch, squash=squash)
            self.remote.git("branch", "-qD", branch)
            self.clone.git("fetch", "-q", "--prune")
        self.abandon()


@pytest.mark.parametrize("policy", ["now", "propose"])
def test_five_clones_lose_nothing(repo, policy):
    repo.configure(commit=policy)
    repo.git("clone", "-q", "--bare", repo.root, "../remote.git")
    remote, chance, expected = Repo(repo.root.parent / "remote.git"), random.Random(3), {}
    hook = remote.root / remote.write("hooks/update", '#!/bin/sh\n[ "$1" != refs/heads/main ]\n')
    hook.chmod(0o755)
    people = [Person(remote, number) for number in range(len(EDITS))]
    for number in range(45):
        person = chance.choice(people)
        [operation] = chance.choices(*zip(*OPERATIONS.items(), strict=True))
        memory = person.tree.memory
        known = sorted(hit.id for hit in memory.recent(limit=999) if not hit.branch)
        # An edit on a branch is given up with the branch, as an edit to code is.
        if operation == "edit" and known and person.is_proposing:
            id, fields = (
                chance.choice(sorted(known, key=list(expected).index)[:4]),
                EDITS[person.number](number),
            )
            memory.update(id, **fields)
            expected[id].update(fields)
        elif operation == "abandon":
            person.abandon()
        elif operation == "land":
            person.land(squash=chance.random() < 0.5)
        elif operation == "share":
            person.share()
        else:
            expected[memory.learn(f"Cache rule {number}").id] = {}
    for person in people:
        person.land(squash=True)
    entries = {hit.id: hit.entry for hit in remote.clone("fresh").memory.recent(limit=999)}
    assert entries.keys() == expected.keys() and len(entries) > 10
    assert all(fields.items() <= entries[id].to_dict().items() for id, fields in expected.items())
    for person in people:
        person.clone.git("pull", "-q", "--ff-only")
        assert {hit.id: hit.entry for hit in person.clone.memory.recent(limit=999)} == entries
        assert person.clone.memory.inbox() == [] and person.clone.memory.status().waiting == ()
