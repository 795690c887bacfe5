"""kill -9 in the middle of every command that writes, and what the next command makes of it."""

import time
from itertools import count, cycle
from random import Random

import psutil

from tests.bench.campaign import Tally, main, require, scratch_home
from tests.bench.kills import WAYS, run_until
from tests.bench.workplace import COMMANDS, PROPOSING_COMMANDS, Job, Workplace

_KILLS_PER_CLONE = 40


def campaign(size, seed):
    """Goes on until `size` kills have landed. The last third are with `commit: propose`."""
    tally, random = Tally("Command", *WAYS, "Missed"), Random(seed)
    _kill(tally, random, size - size // 3, proposes=False)
    _kill(tally, random, size, proposes=True)
    return tally


def _kill(tally, random, size, *, proposes):
    commands = cycle(PROPOSING_COMMANDS if proposes else COMMANDS)
    extents, attempts = {}, count(1)

    def landed():
        return sum(map(tally.total, WAYS))

    while landed() < size:
        goal, violations = min(size, landed() + _KILLS_PER_CLONE), len(tally.violations)
        with scratch_home() as folder:
            place = Workplace(folder, random, proposes=proposes)
            while landed() < goal and len(tally.violations) == violations:
                command = next(commands)
                if command not in extents:
                    extents[command] = _measure(place, command)
                way, point = _aim(random, extents[command])
                row = f"{command}, proposing" if proposes else command
                with tally.checking(row, f"attempt {next(attempts)}, {way.lower()} {point}"):
                    job = place.job(command)
                    survived = run_until(place.repo, job, way, point)
                    tally.rows[row]["Missed" if survived else way] += 1
                    if survived:
                        extents[command] = _acknowledge(job, *survived)
                    else:
                        check_recovery(place, job)
            if len(tally.violations) == violations:
                with tally.checking("sync", "at the end"):
                    place.check_events_reach_the_team()
        require(len(tally.violations) <= size, f"no kill lands: {tally.violations[-1:]}")


def check_recovery(place, job):
    """The next command is a read, after which the user commits, or else the same one again."""
    if place.random.random() < 0.5:
        output = place.succeed(Job(("recall", "queue", "--no-record")))
        require("Skipped" not in output.err, f"half a file: {output.err}")
        _await_orphans(place)
        place.check_no_lock()
        place.check_users_work()
        place.check_nothing_is_lost()
        place.user_commits()
    place.succeed(job)
    _await_orphans(place)
    place.check_all_is_settled()


def _measure(place, command):
    job = place.job(command)
    return _acknowledge(job, *run_until(place.repo, job))


def _acknowledge(job, output, extent):
    require(output.code == 0, f"fails unharmed: {output}")
    job.acknowledge(output)
    return extent


def _aim(random, extent):
    way = random.choices(WAYS, weights=(3, 1 if extent.ref_updates else 0, 1))[0]
    share = random.random()
    reach = share * extent[WAYS.index(way)]
    return way, round(reach, 3) if way == "Timed" else int(reach) + 1


def _await_orphans(place):
    """A git that has outlived its gitmem may rightly hold a lock."""
    deadline = time.monotonic() + 60
    while any(
        (process.info["cwd"] or "").startswith(str(place.folder))
        for process in psutil.process_iter(["cwd"])
    ):
        require(time.monotonic() < deadline, "a process is left running")
        time.sleep(0.01)


if __name__ == "__main__":
    main(campaign, __doc__, 500, "kills that must land")
