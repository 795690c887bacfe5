"""False and missed staleness, in a replay of a repository's history against `git blame`.

Anchors are placed in the early commits, and judged at every later one. By blame, the code is
unchanged while its lines, blank ones aside, still stand together in some file.
"""

import argparse
import ast
import random
import re
from collections import Counter
from pathlib import Path

from gitmem import Anchor, GitmemError
from gitmem.anchors.create import make_anchor
from gitmem.anchors.locate import Locator
from gitmem.git.objects import files_at
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.model.entry import span_of

ANCHORS_A_COMMIT, LONGEST_RANGE = 100, 12


class Blame:
    def __init__(self, repo):
        self.repo, self.known = repo, {}

    def of_commit(self, commit):
        files = files_at(self.repo, commit).items()
        return {p: self.of_file(commit, p, file.oid) for p, file in files if p.endswith(".py")}

    def of_file(self, commit, path, oid):
        """For each line that is not blank, its number and where it was first written."""
        if (path, oid) not in self.known:
            text = self.repo.run("blame", "-w", "-M", "-C", "--line-porcelain", commit, "--", path)
            rows = re.findall(
                rb"(?ms)^(\w{40,}) (\d+) (\d+).*?^filename ([^\n]*)\n\t([^\n]*)", text
            )
            self.known[path, oid] = [
                (int(number), b"%s %s %s" % (origin, name, first_number))
                for origin, first_number, number, name, line in rows
                if line.strip()
            ]
        return self.known[path, oid]


def joined(lines):
    return b"\n" + b"".join(origin + b"\n" for _, origin in lines)


def place_anchors(locator, blamed, chance):
    """Half are functions and classes, and half are runs of lines that start anywhere."""
    paths = [path for path, lines in blamed.items() if len(lines) > LONGEST_RANGE]
    for number in range(ANCHORS_A_COMMIT if paths else 0):
        path = chance.choice(paths)
        tree = ast.parse(locator.snapshot.read(path))
        names = [n.name for n in tree.body if isinstance(n, ast.FunctionDef | ast.ClassDef)]
        first = chance.choice(blamed[path][:-LONGEST_RANGE])[0]
        wanted = Anchor(path=path, lines=f"{first}-{first + chance.randrange(LONGEST_RANGE)}")
        if number % 2 and names:
            wanted = Anchor(path=path, symbol=chance.choice(names))
        try:
            anchor = make_anchor(locator, wanted)
        except GitmemError:
            continue
        first, last = span_of(anchor)
        yield anchor, joined(line for line in blamed[path] if first <= line[0] <= last)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, nargs="?", default=Path.cwd())
    parser.add_argument("--early", type=int, default=10, help="the commits that get anchors")
    parser.add_argument("--until", default="HEAD")
    parser.add_argument("--list", action="store_true", help="print each anchor that disagrees")
    options = parser.parse_args()
    repo = Repository(options.repository.resolve())
    commits = repo.ask("rev-list", "--reverse", "--first-parent", options.until).split()
    blame, chance, anchors = Blame(repo), random.Random(0), []
    tally, disagreeing = Counter(), {}
    for number, commit in enumerate(commits):
        locator, blamed = Locator(Snapshot(repo, commit)), blame.of_commit(commit)
        everything = b"\0".join(map(joined, blamed.values()))
        for anchor, origins in anchors:
            changed, stale = origins not in everything, locator.locate(anchor).is_stale
            tally["symbol" if anchor.symbol else "lines", changed, stale] += 1
            if changed != stale:
                disagreeing.setdefault(anchor, f"{'false' if stale else 'missed'} at {commit[:7]}")
        if number < options.early:
            anchors += place_anchors(locator, blamed, chance)
    print(f"{len(anchors):,} anchors in the first {options.early} of {len(commits)} commits\n")
    print(
        "| Anchors of | False: stale, yet unchanged | Missed: changed, not stale |\n|---|---|---|"
    )
    for kind in ("lines", "symbol"):
        cells = []
        for changed in (False, True):
            wrong, right = tally[kind, changed, not changed], tally[kind, changed, changed]
            cells.append(f"{wrong / max(wrong + right, 1):.1%} of {wrong + right:,}")
        print(f"| {kind} | {' | '.join(cells)} |")
    for anchor, verdict in disagreeing.items() if options.list else ():
        print(verdict, anchor, anchor.lines)


if __name__ == "__main__":
    main()
