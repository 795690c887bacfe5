"""A clone with a user's unfinished work in it, and a record of what gitmem has acknowledged."""

import json
import shlex
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from gitmem.model.event import hashed
from tests.bench.campaign import require
from tests.bench.forking import answer
from tests.repos import Repo, on_day, session

COMMANDS = (
    "learn",
    "update",
    "import",
    "promote",
    "sync",
    "index",
    "recall",
    "feedback",
    "inbox",
    "forget",
)
# For a clone with `commit: propose`.
PROPOSING_COMMANDS = ("learn", "update", "import", "forget", "propose")

_UNSAVED_RULE = "A rule that the user is still writing.\n"
_USERS_STATUS = [" M AGENTS.md", "MM app.py", "?? notes.txt"]
# A server does not die with its client.
_SERVER = "import os, sys; os.setsid(); os.execvp('git', ['git', 'receive-pack', sys.argv[1]])"


class Job(NamedTuple):
    """A command line. `acknowledge` takes its output once it has succeeded."""

    args: tuple
    acknowledge: Callable = lambda output: None
    session: str = "usual"
    day: int = 0

    def run(self, repo, *circumstances):
        with session(self.session), on_day(self.day):
            return answer(repo, self.args, *circumstances)


class Workplace:
    def __init__(self, folder, random, *init_options, clone_in=None, proposes=False):
        self.folder, self.random = folder, random
        self.repo = repo = Repo.create((clone_in or folder) / "clone", *init_options)
        self.summaries, self.details, self.promoted = set(), {}, set()
        self.events, self.shared = set(), set()
        self.forgotten, self.proposes = set(), proposes
        repo.commit_file("AGENTS.md", "# Rules\n")
        self.succeed(self.job("import"))
        self.ids = sorted(hit.entry.id for hit in repo.memory.recent(limit=100))
        if proposes:
            repo.configure(commit="propose")
        self.remote = Repo(folder / "remote.git")
        folder.mkdir(exist_ok=True)
        repo.git("clone", "-q", "--bare", repo.root, self.remote.root)
        repo.git("remote", "add", "origin", self.remote.root)
        server = shlex.join([sys.executable, "-S", "-c", _SERVER])
        repo.git("config", "remote.origin.receivepack", server)
        repo.git("fetch", "-q")
        self.teammate = self.remote.clone("teammate")
        repo.write("AGENTS.md", f"# Rules\n{_UNSAVED_RULE}")
        repo.write("notes.txt", "untracked\n")
        self._start_work()

    def job(self, command):
        """Prepares for a command, so that it has real work to do."""
        return getattr(self, f"_{command}")(self._word())

    def succeed(self, job, repo=None):
        output = job.run(repo or self.repo)
        require(output.code == 0, f"`{job.args[0]}` fails: {output.out}{output.err}")
        job.acknowledge(output)
        return output

    def check_nothing_is_lost(self):
        repo = self.repo
        entries = [hit.entry for hit in repo.memory.recent(limit=100_000)]
        lost = self.summaries - {entry.summary for entry in entries}
        lost |= self.details.items() - {(entry.id, entry.detail) for entry in entries}
        lost |= {id for id in self.promoted if id not in repo.read("AGENTS.md")}
        lost |= self.events - events_in(repo)
        require(not lost, f"lost {lost}")
        private = repo.git("log", "-p", "--exclude=*/events*", "--glob=refs/gitmem/*")
        unkept = {summary for summary in self.summaries if summary not in private}
        require(not unkept, f"not in a private ref: {unkept}")
        everywhere = f"{entries} {repo.memory.inbox()} {private}"
        back = {summary for summary in self.forgotten if summary in everywhere}
        require(not back, f"not forgotten: {back}")
        require(len({entry.summary for entry in entries}) == len(entries), "stored twice")
        repo.git("fsck", "--strict", "--no-dangling")

    def check_users_work(self):
        repo = self.repo
        staged = repo.git("diff", "--cached", "--name-only").split()
        require(staged == ["app.py"], f"the user's next commit would hold {staged}")
        versions = repo.git("show", ":app.py"), repo.read("app.py"), repo.read("notes.txt")
        require(versions == (self._staged, "unstaged", "untracked\n"), "the user's work changed")
        require(_UNSAVED_RULE in repo.read("AGENTS.md"), "the user's edit is gone")
        require(_UNSAVED_RULE.strip() not in repo.git("show", ":AGENTS.md"), "an edit was taken")

    def check_no_lock(self):
        git_dir = self.repo.root / ".git"
        locks = [path.relative_to(git_dir) for path in git_dir.rglob("*.lock")]
        # gitmem's own are held through the system, which frees them.
        left = [str(lock) for lock in locks if lock.parts[0] != "gitmem"]
        require(not left, f"left locked: {left}")

    def check_all_is_settled(self):
        """What was deferred follows with the next write."""
        subject = self.repo.subject()
        require(not (self.proposes and subject.startswith("chore")), f"HEAD has {subject}")
        if self.repo.status() != _USERS_STATUS:
            self.succeed(self.job("learn"))
        require(self.repo.status() == _USERS_STATUS, f"left behind: {self.repo.status()}")
        changed = self.repo.git("diff", "--numstat", "AGENTS.md").split()
        require(changed[:2] == ["1", "0"], "half a promotion is left in AGENTS.md")
        self.check_no_lock()
        self.check_users_work()
        self.check_nothing_is_lost()

    def check_events_reach_the_team(self):
        self.succeed(Job(("sync",)))
        self.succeed(Job(("sync",)), self.teammate)
        lost = (self.events | self.shared) - (events_in(self.teammate) & events_in(self.repo))
        require(not lost, f"never shared: {lost}")
        self.remote.git("fsck", "--strict", "--no-dangling")

    def user_commits(self):
        self.repo.git("commit", "-qm", "Mine")
        require(self.repo.files_in() == ["app.py"], f"the user committed {self.repo.files_in()}")
        self._start_work()

    def _start_work(self):
        self._staged = self._word()
        self.repo.git("add", self.repo.write("app.py", self._staged))
        self.repo.write("app.py", "unstaged")

    def _word(self):
        return f"w{self.random.getrandbits(40):010x}"

    def _learn(self, word):
        summary = f"Service {word} needs {self._word()}"
        return Job(("learn", summary), lambda _: self.summaries.add(summary))

    def _update(self, word):
        id = self.random.choice(self.ids)
        # An update that is not acknowledged may have been made or not.
        self.details.pop(id, None)
        return Job(("update", id, "-d", word), lambda _: self.details.update({id: word}))

    def _import(self, word):
        summaries = [f"Queue {self._word()} feeds {self._word()}" for _ in range(6)]
        file = self.folder / f"{word}.jsonl"
        file.parent.mkdir(exist_ok=True)
        file.write_text("".join(json.dumps({"summary": s}) + "\n" for s in summaries))
        return Job(("import", file), lambda _: self.summaries.update(summaries))

    def _inbox(self, word):
        summary = f"Service {word} outlives {self._word()}"
        self.succeed(Job(("learn", summary, "--branch", word)))
        self.repo.git("branch", "-qD", word)
        return Job(("inbox", "accept", "all"), lambda _: self.summaries.add(summary))

    def _forget(self, word):
        summary = f"Service {word} hides {self._word()}"
        id = json.loads(self.succeed(Job(("learn", summary))).out)["id"]
        self.succeed(Job(("promote", id)))
        return Job(("forget", id, "--yes"), lambda _: self.forgotten.add(summary))

    def _propose(self, word):
        self.succeed(self._learn(word))

        def acknowledge(output):
            shown = self.remote.git("show", json.loads(output.out)["branch"])
            require(word in shown, "the proposal lacks a learning")

        return Job(("propose", "--push"), acknowledge)

    def _promote(self, _):
        id = self.random.choice(self.ids)
        if id in self.repo.read("AGENTS.md"):
            self.promoted.discard(id)
            return Job(("demote", id))
        return Job(("promote", id), lambda _: self.promoted.add(id))

    def _sync(self, word):
        self.succeed(self._feedback(self._word(), self.shared), self.teammate)
        self.succeed(Job(("sync",)), self.teammate)
        self.succeed(self._recall(word)._replace(day=0))
        return Job(("sync",), lambda _: self.events.update(self.shared))

    def _index(self, _):
        for file in (self.repo.root / ".git/gitmem/cache").glob("*.sqlite3*"):
            file.unlink()
        return Job(("index",))

    def _recall(self, word):
        def acknowledge(name, output):
            if json.loads(output.out)["results"] and "not recorded" not in output.err:
                self.events.add(hashed("session", name))

        def job(name, day):
            return Job(("recall", "queue feeds", "-n", 2), partial(acknowledge, name), name, day)

        # A recall that finds an old journal commits it.
        self.succeed(job(self._word(), 0))
        return job(word, 2)

    def _feedback(self, word, record=None):
        record = self.events if record is None else record
        args = ("feedback", self.random.choice(self.ids), "--yes")
        return Job(args, lambda _: record.add(hashed("session", word)), word)


def events_in(repo):
    """Each event of a campaign has a session to itself, and is known by it."""
    return {event.session for event in repo.memory.events(limit=1_000_000)}
