"""What goes wrong around gitmem: it must say so clearly, lose nothing, and go on afterwards."""

import json
import re
from contextlib import ExitStack
from datetime import UTC, datetime
from random import Random

from tests.bench.campaign import Tally, main, require, scratch_home
from tests.bench.forking import Forked
from tests.bench.hardships import read_only, small_disk, without_root_rights
from tests.bench.odd_batches import ODD_TREES, commit_tree, event_line, odd_lines
from tests.bench.workplace import COMMANDS, Job, Workplace, events_in
from tests.repos import finish

_BEYOND_THE_JOBS = (("status",), ("doctor",), ("deliver",), ("log", "--events"), ("commit",))


class Trial:
    """One mishap in one clone. `thorough` tries every command, and otherwise a few."""

    def __init__(self, folder, random, row, thorough):
        self.folder, self.random, self.row, self.thorough = folder, random, row, thorough
        self.place, self.said, self.cleanup = None, "", ExitStack()

    def open(self, **options):
        self.place = Workplace(self.folder, self.random, **options)
        return self.place

    def some(self, items, few=2):
        return self.random.sample(list(items), len(items) if self.thorough else few)

    def jobs(self, *always):
        """All are prepared before the mishap begins."""
        jobs = [self.place.job(c) for c in dict.fromkeys([*always, *self.some(COMMANDS)])]
        return jobs + [Job(args) for args in self.some(_BEYOND_THE_JOBS, 1)]

    def judge(self, job, output):
        self.row["Commands"] += 1
        told = f"`{job.args[0]}` says {output.out}{output.err}"
        require(output.code in (0, 1) and "Traceback" not in output.err, told)
        if error := json.loads(output.out).get("error"):
            self.row["Refused"] += 1
            require(error["code"] != "internal" and error["message"] and error["hint"], told)
        elif output.code == 0:
            job.acknowledge(output)
        self.said += output.out + output.err
        return output

    def run(self, *jobs):
        return [self.judge(job, job.run(self.place.repo)) for job in jobs]

    def expect(self, pattern):
        require(re.search(pattern, self.said), f"nothing says {pattern!r}: {self.said[-600:]}")
        self.said = ""


def full_disk(trial):
    disk = trial.cleanup.enter_context(small_disk(trial.folder / "disk"))
    place = trial.open(clone_in=disk.folder)
    for job in trial.jobs("learn", "promote"):
        # Each try gets further, and meets what the earlier ones left.
        for pages in (0, *sorted(trial.random.sample(range(1, 24), 5 if trial.thorough else 2))):
            with disk.leaving(pages) as limit:
                output = Forked(Job.run, job._replace(acknowledge=None), place.repo, limit).result()
            if trial.judge(job, output).code == 0:
                break
            require(re.search(disk.complaint, output.out), f"no word of it: {output.out}")
        place.check_users_work()
    trial.expect("Check the free space")


def read_only_git_directory(trial):
    place = trial.open()
    jobs = trial.jobs("learn", "feedback")
    with read_only(place.repo.root / ".git"):
        for job in jobs:
            args, env = (*map(str, job.args), "--json"), {"GITMEM_SESSION": job.session}
            trial.judge(job, finish(place.repo.start(*args, env=env, prefix=without_root_rights())))
    trial.expect("the git directory is read-only")


def corrupt_journal(trial):
    place, random = trial.open(), trial.random
    journal = place.repo.root / ".git/gitmem/journal/open.jsonl"
    damage = [random.randbytes(3000), b"\0" * 4096, b'{"v":1,"time":"20', *odd_lines(place.ids[0])]
    for _ in range(3):
        place.job("recall")
    lines = journal.read_bytes().splitlines(keepends=True)
    for piece in trial.some(damage, 8):
        lines.insert(random.randrange(len(lines)), piece + b"\n")
    journal.write_bytes(b"".join(lines) + random.choice(damage[:3]))
    place.check_nothing_is_lost()
    trial.run(place.job("feedback"))
    trial.expect(r"damaged lines? .*journal")
    trial.run(*trial.jobs())


def malformed_batch(trial):
    place = trial.open()
    id = place.ids[0]
    for number, odd_tree in enumerate(trial.some(ODD_TREES, 3), start=1):
        job = place.job("sync")
        lines = [*odd_lines(id), event_line(id, number)]
        trial.random.shuffle(lines)
        files = {f"batches/00/{number}.jsonl": ("100644", b"\n".join(lines))}
        commit_tree(place.remote, files | odd_tree(id, trial.thorough))
        require(trial.run(job)[0].code == 0, f"{odd_tree.__name__} stops sync: {trial.said}")
        trial.expect("Passed over")
        require(f"{number:016}" in events_in(place.repo), "a sound event was passed over")
    trial.run(*trial.jobs())


def wrong_clock(trial):
    place = trial.open()
    for years in ((1, 1970, 2000), (2100, 2500, 9999)):
        for year in trial.some(years, 1):
            days = (datetime(year, 1, 1, 12, tzinfo=UTC) - datetime.now(UTC)).days + 1
            trial.run(*(job._replace(day=days) for job in trial.jobs("learn", "feedback")))
            trial.expect("clock")
            place.succeed(place.job("learn"))
    id = json.loads(place.succeed(place.job("learn")).out)["id"]
    start = place.repo.impact(id)
    require(place.repo.impact(place.repo.confirm(id)) > start, "new evidence does not count")


def newer_learning(trial):
    place = trial.open()
    text = "schema: 2\nid: L-0000000002\nsummary: {text: Queue feeds}\nshape: new\n"
    place.repo.commit_file(path := ".trw/learnings/00/L-0000000002-new.yaml", text)
    trial.run(*trial.jobs("recall"))
    trial.expect("newer than this gitmem.*Upgrade")
    for args in (("update", "L-0000000002", "-d", "x"), ("validate", "--fix")):
        require(trial.run(Job(args))[0].code == 1, f"{args[0]} takes a newer learning")
        trial.expect("newer than this gitmem")
    require(place.repo.read(path) == text, "a newer learning was rewritten")


def newer_config(trial):
    place = trial.open()
    jobs = trial.jobs("learn")
    place.repo.configure(schema=2, commit={"when": "later"})
    for job in [*jobs, Job(("init", "--no-hooks"))]:
        if trial.run(job)[0].code:
            trial.expect("(?s)newer than this gitmem.*Upgrade")
    require(not place.repo.git("diff", "HEAD", ".trw/config.yaml"), "a newer config was rewritten")
    place.repo.configure(schema=1)


def newer_events(trial):
    place = trial.open()
    job, lines = place.job("sync"), [event_line(place.ids[0], n, v=2) for n in (1, 2)]
    commit_tree(place.remote, {"batches/00/newer.jsonl": ("100644", lines[0])})
    with (place.repo.root / ".git/gitmem/journal/open.jsonl").open("ab") as journal:
        journal.write(lines[1] + b"\n")
    trial.run(job)
    trial.expect("newer.*Upgrade")
    trial.run(*trial.jobs())
    kept = place.remote.git("grep", "-h", '"v":2', "gitmem-events", check=False)
    require(sorted(kept.encode().split()) == lines, "a newer version's events were dropped")


def newer_epoch(trial):
    place = trial.open()
    job = place.job("sync")
    place.succeed(place.job("feedback"))
    purged = place.events | place.shared
    commit_tree(place.remote, {"epoch": ("100644", b"2\n")}, keep=False)
    if trial.random.random() < 0.5:
        place.repo.git("fetch", "-q")
        job = place.job("feedback")
    place.events.clear(), place.shared.clear()
    trial.run(job)
    trial.expect("purged.*events-before")
    aside = place.repo.git("for-each-ref", "--format=%(refname)", "refs/gitmem/events-before-*")
    kept = place.repo.git("grep", "-h", "session", *aside.split())
    require(all(one in kept for one in purged - events_in(place.teammate)), "none was kept aside")
    place.succeed(Job(("sync",)), place.teammate)
    trial.run(*trial.jobs())


MISHAPS = (
    *(full_disk, read_only_git_directory, corrupt_journal, malformed_batch, wrong_clock),
    *(newer_learning, newer_config, newer_events, newer_epoch),
)


def campaign(size, seed, mishaps=MISHAPS):
    """Each mishap `size` times. A size of 1 tries a few commands, and a larger one all."""
    tally = Tally("Mishap", "Trials", "Commands", "Refused")
    for mishap in mishaps:
        name = mishap.__name__.replace("_", " ")
        for number in range(size):
            tally.rows[name]["Trials"] += 1
            with scratch_home() as folder, tally.checking(name, f"trial {number + 1}"):
                trial = Trial(folder, Random(f"{seed} {name} {number}"), tally.rows[name], size > 1)
                with trial.cleanup:
                    mishap(trial)
                    trial.place.succeed(trial.place.job("learn"))
                    trial.place.check_all_is_settled()
                    trial.place.check_events_reach_the_team()
    return tally


if __name__ == "__main__":
    main(campaign, __doc__, 3, "trials of each mishap")
