"""Sixteen writers in four worktrees, beside a user who commits in each of them."""

import json
import time
from random import Random

from gitmem.model.event import hashed
from tests.bench.campaign import Tally, main, require, scratch_home
from tests.bench.forking import Forked
from tests.bench.workplace import Job, events_in
from tests.repos import Repo

WRITERS, WORKTREES = 16, 4
_COLUMNS = (
    "Learnings",
    "Updates",
    "Deferred",
    "Events",
    "Forgotten",
    "Restored",
    "User's commits",
    "User had to retry",
)


def campaign(size, seed):
    """Each writer learns, updates, recalls and gives feedback `size` times.

    One in each worktree also forgets a learning, and restores one that has lost its branch.
    """
    tally, random = Tally("Worktree", *_COLUMNS), Random(seed)
    with scratch_home() as folder:
        trees = {"main": Repo.create(folder / "main")}
        base = trees["main"].head()
        for name in (f"linked-{number}" for number in range(1, WORKTREES)):
            trees["main"].git("worktree", "add", "-q", folder / name)
            trees[name] = Repo(folder / name)
        writers = {
            name: [
                Forked(_write, tree, size, random.getrandbits(32), number == 0)
                for number in range(WRITERS // WORKTREES)
            ]
            for name, tree in trees.items()
        }
        committed = {name: [] for name in trees}
        while not all(writer.has_ended() for own in writers.values() for writer in own):
            name = random.choice(list(trees))
            if text := _commit_as_user(trees[name], random):
                committed[name].append(text)
            tally.rows[name]["User's commits" if text else "User had to retry"] += 1
            time.sleep(random.uniform(0, 0.1))
        for name, tree in trees.items():
            outputs = [item for writer in writers[name] for item in writer.result()]
            with tally.checking(name, f"seed {seed}"):
                _check_writes(tree, outputs, tally.rows[name])
                _check_history(tree, base, committed[name])
                _check_private_ref(tree, outputs)
    return tally


def _write(repo, rounds, seed, also_removes):
    random, outputs = Random(seed), []

    def run(*args):
        job = Job(args, session=f"{random.getrandbits(64):x}")
        outputs.append((job.args, job.session, output := job.run(repo)))
        return output

    for _ in range(rounds):
        one, other, detail = (f"w{random.getrandbits(40):010x}" for _ in range(3))
        if (learned := run("learn", f"Service {one} needs {other}")).code == 0:
            id = json.loads(learned.out)["id"]
            run("recall", one)
            run("update", id, "-d", detail)
            run("feedback", id, "--yes")
        if not also_removes:
            continue
        if (learned := run("learn", f"Service {detail} hides {one}")).code == 0:
            id = json.loads(learned.out)["id"]
            # Beside the user's commit it may change only the work tree.
            while run("forget", id, "--yes").code == 0 and id in repo.git("ls-files"):
                outputs.pop()
        if (learned := run("learn", f"Service {other} outlives {one}", "--branch", one)).code == 0:
            while repo.git("branch", "--list", one):
                repo.git("branch", "-qD", one, check=False)
            run("inbox", "accept", json.loads(learned.out)["id"])
    return outputs


def _commit_as_user(repo, random):
    """None if it met a lock or a moved branch, as it may beside any other git command."""
    text = f"{random.getrandbits(64):x}"
    repo.git("add", repo.write("app.py", text), check=False)
    said = repo.git("commit", "-m", f"Mine {text}", check=False)
    return text if f"] Mine {text}" in said else None


def _check_writes(repo, outputs, row):
    details, events = {}, set()
    for args, session, output in outputs:
        require(output.code == 0, f"`{args[0]}` fails: {output.out}{output.err}")
        result = json.loads(output.out)
        if args[0] == "forget":
            del details[args[1]]
            row["Forgotten"] += 1
        elif args[0] == "inbox":
            require(result["ids"] == [args[2]], f"not restored: {output.out}")
            row["Restored"] += 1
        elif args[0] in ("learn", "update"):
            details[result["id"]] = args[-1] if args[0] == "update" else ""
            row["Learnings" if args[0] == "learn" else "Updates"] += 1
            row["Deferred"] += not result["committed"]
        else:
            events.add(hashed("session", session))
            row["Events"] += 1
    repo.memory.commit()
    stored = {h.entry.id: h.entry.detail for h in repo.memory.recall(at="HEAD", limit=100_000)}
    require(stored == details, f"not as written: {stored.items() ^ details.items()}")
    require(not (lost := events - events_in(repo)), f"lost the events {lost}")
    left = [line for line in repo.status() if line[3:] != "app.py"]
    require(not left, f"left behind: {left}")


def _check_private_ref(repo, outputs):
    kept = repo.git("ls-tree", "-r", "--name-only", "refs/gitmem/learnings")
    learned = {json.loads(output.out)["id"] for args, _, output in outputs if args[0] == "learn"}
    forgotten = {args[1] for args, _, _ in outputs if args[0] == "forget"}
    wrong = {id for id in learned if (id in kept) == (id in forgotten)}
    require(not wrong, f"wrongly in or out of the private ref: {wrong}")
    require(not repo.memory.inbox(), "a learning is left in the inbox")


def _check_history(repo, base, committed):
    log = repo.git("log", "--reverse", "--format=%x00%s", "--name-only", f"{base}..")
    users = []
    for subject, *paths in (filter(None, one.splitlines()) for one in log.split("\0")[1:]):
        if subject.startswith("Mine "):
            users.append(subject.removeprefix("Mine "))
            require(paths == ["app.py"], f"the user's commit holds {paths}")
        else:
            require(all(path.startswith(".trw/") for path in paths), f"{subject} holds {paths}")
    require(users == committed, f"the user's commits differ: {set(users) ^ set(committed)}")
    repo.git("fsck", "--strict", "--no-dangling")


if __name__ == "__main__":
    main(campaign, __doc__, 20, "rounds for each writer")
