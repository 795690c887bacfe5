"""A simulated year of a team: does what is truly useful end up in the promoted block?

The team and its signals are invented here. The scoring and the selection are the product's own.
"""

import argparse
import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from statistics import mean

from gitmem import MemoryConfig, MemoryEntry
from gitmem.model.dates import iso
from gitmem.model.entry import IMPORTANCES, TYPES
from gitmem.model.event import Event
from gitmem.promotion.block import room_for_lines, size_of
from gitmem.promotion.lines import line_of
from gitmem.promotion.plan import Candidate, select, why_excluded
from gitmem.scoring.impact import compute_score

PEOPLE, SESSIONS_A_DAY, SHOWN_A_SESSION, FIRST_LEARNINGS = 5, 2, 5, 50
USEFUL_SHARE, USEFUL_WORTH, OTHER_WORTH = 0.25, (0.5, 0.9), (0.0, 0.2)
MISSED_BY_RECALL, WRONG_FEEDBACK = 0.1, 0.1
# The shares of learnings that give a command or a name, and that quote an error.
WITH_CUE, WITH_ERROR = 0.7, 0.3
START = datetime(2025, 1, 6, 12, tzinfo=UTC)
CONFIG = MemoryConfig()


@dataclass(frozen=True)
class Signals:
    """Chances. A pair is for when the learning helped, and for when it did not."""

    feedback: float = 0.02
    trailer: tuple = (0.2, 0.02)
    revert: tuple = (0.03, 0.1)
    commit_to_its_files: tuple = (0.7, 0.25)
    learned_again: tuple = (0.15, 0.01)
    # With hooks alone nobody recalls, and a learning is also told where it does not apply.
    hooks_alone: bool = False
    told_off_topic: float = 0.5
    acts_on_cue: tuple = (0.65, 0.1)
    failure_follows: tuple = (0.05, 0.2)


SCENARIOS = {
    "All signals": Signals(),
    "No trailers or feedback": Signals(feedback=0, trailer=(0, 0)),
    "Twice the false signals": Signals(trailer=(0.2, 0.04), commit_to_its_files=(0.7, 0.5)),
    "Hooks alone": Signals(feedback=0, trailer=(0, 0), hooks_alone=True),
}


@dataclass(frozen=True)
class Known:
    """`worth` is the chance that it helps when it comes up. Nothing else depends on it."""

    entry: MemoryEntry
    worth: float
    popularity: float
    has_cue: bool = False
    has_error: bool = False

    @property
    def is_useful(self):
        return self.worth >= USEFUL_WORTH[0]


class Team:
    def __init__(self, signals, seed):
        self.signals, self.chance = signals, random.Random(seed)
        self.known, self.events, self.days = {}, defaultdict(list), []
        self.block, self.recalls, self.in_question = set(), Counter(), set()
        self.faded_out, self.ever_promoted = set(), set()
        self.now = START
        for _ in range(FIRST_LEARNINGS):
            self.learn()

    def learn(self):
        chance = self.chance
        entry = MemoryEntry(
            id=f"L-{len(self.known):010}",
            summary="x" * chance.randint(40, 130),
            created=self.now,
            type=chance.choice(TYPES),
            importance=chance.choices(IMPORTANCES, (1, 7, 2))[0],
            detail="x" * chance.choice((0, 40, 200)),
            tags=("tag",) * (chance.random() < 0.7),
            files=("src/part/**",) * (chance.random() < 0.5),
        )
        worth = chance.uniform(*(USEFUL_WORTH if chance.random() < USEFUL_SHARE else OTHER_WORTH))
        popularity = chance.lognormvariate(0, 1)
        shares = (WITH_CUE, WITH_ERROR) if self.signals.hooks_alone else ()
        traits = [chance.random() < share for share in shares]
        self.known[entry.id] = Known(entry, worth, popularity, *traits)

    def work(self, day):
        self.now = START + timedelta(days=day)
        self.days.append(iso(self.now)[:10])
        self.learn()
        pool = list(self.known.values())
        for number in range(PEOPLE * SESSIONS_A_DAY):
            drawn = self.chance.choices(pool, [one.popularity for one in pool], k=SHOWN_A_SESSION)
            for one in {one.entry.id: one for one in drawn}.values():
                self.meet(one, f"{day}.{number}")
            if self.signals.hooks_alone:
                for one in self.chance.choices(
                    pool, [one.popularity for one in pool], k=SHOWN_A_SESSION
                ):
                    if self.chance.random() < self.signals.told_off_topic:
                        self.tell(one, f"{day}.{number}", helped=False, applies=False)
        self.promote()

    def meet(self, one, session):
        id, signals = one.entry.id, self.signals
        helped = self.chance.random() < one.worth

        def happens(chances):
            return self.chance.random() < chances[not helped]

        missed = self.chance.random() < MISSED_BY_RECALL
        self.recalls[id] += not missed
        # What is in the block is read there, which leaves no recall and so no weak sign.
        if id not in self.block:
            if missed:
                if happens(signals.learned_again):
                    self.record("rediscovered", id, session)
                return
            if signals.hooks_alone:
                self.tell(one, session, helped=helped, applies=True)
                return
            self.record("recalled", id, session)
            if one.entry.files and happens(signals.commit_to_its_files):
                self.record("followed", id, session)
        if self.chance.random() < signals.feedback:
            says_yes = helped != (self.chance.random() < WRONG_FEEDBACK)
            self.record("helpful" if says_yes else "unhelpful", id, session)
        if happens(signals.trailer):
            self.record("applied", id, f"commit {session}")
            if happens(signals.revert):
                self.record("reverted", id, f"commit {session}")

    def tell(self, one, session, *, helped, applies):
        """A hook tells a learning, and sees what the session does then."""
        id, signals = one.entry.id, self.signals
        if id in self.block:
            return
        self.recalls[id] += not applies
        self.record("surfaced", id, session)
        for kind, is_possible, chances in (
            ("followed", one.entry.files, signals.commit_to_its_files),
            ("used", one.has_cue, signals.acts_on_cue),
            ("repeated", one.has_error and applies, signals.failure_follows),
        ):
            if is_possible and self.chance.random() < chances[not helped]:
                self.record(kind, id, session)

    def record(self, kind, id, session):
        self.events[id].append(
            Event(iso(self.now), f"{len(self.events[id]):08}", kind, id, session)
        )
        self.in_question.add(id)

    def promote(self):
        """Without a new event impact only falls, so the others need no second look."""
        candidates = [
            Candidate(
                entry, compute_score(entry, self.events[id], self.days, CONFIG), id in self.block
            )
            for id in sorted(self.in_question | self.block)
            if (entry := self.known[id].entry)
        ]
        selection = select(candidates, CONFIG)
        chosen = {one.entry.id for one in selection.chosen}
        self.faded_out |= {c.entry.id for c in candidates if c.in_block and why_excluded(c, CONFIG)}
        for id in chosen ^ self.block:
            self.record("promoted" if id in chosen else "demoted", id, "")
        self.block, self.in_question = chosen, {one.entry.id for one in selection.omitted}
        self.ever_promoted |= chosen

    def most_recalled(self):
        room, block = room_for_lines(CONFIG.promote_budget), set()
        for id, _ in self.recalls.most_common():
            if (room := room - self.size({id})) < 0:
                break
            block.add(id)
        return block

    def size(self, block):
        return sum(size_of(line_of(self.known[id].entry)) for id in block)

    def judge(self, blocks):
        """Usefulness and fullness are means over the days of the year's second half."""
        late = blocks[len(blocks) // 2 :]
        places = [self.known[id].is_useful for block in late for id in block]
        return {
            "useful": mean(places) if places else 0,
            "full": mean(map(self.size, late)) / room_for_lines(CONFIG.promote_budget),
            "changes": sum(a != b for a, b in zip([set(), *blocks], blocks, strict=False)),
        }


def simulate(signals, seed):
    team, ours, theirs = Team(signals, seed), [], []
    for day in (day for day in range(364) if day % 7 < 5):
        team.work(day)
        ours.append(team.block)
        theirs.append(team.most_recalled())
    useful = {id for id in team.ever_promoted if team.known[id].is_useful}
    fates = {
        "useful promoted": len(useful),
        "demoted": len(useful & team.faded_out),
        "displaced": len(useful - team.faded_out - team.block),
    }
    return team.judge(ours) | fates, team.judge(theirs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(100, 110))
    parser.add_argument("--only", choices=SCENARIOS)
    options = parser.parse_args()
    seeds = options.seeds
    print(f"Means of {len(seeds)} simulated years\n")
    print(
        "| Scenario | Ranked by | Useful (worst year) | Block full | Days with a change "
        "| Useful ones promoted / demoted / displaced |\n" + "|---" * 6 + "|"
    )
    for name in [options.only] if options.only else SCENARIOS:
        signals = SCENARIOS[name]
        runs = zip(*(simulate(signals, seed) for seed in seeds), strict=True)
        for ranking, years in zip(("impact", "recall count"), runs, strict=True):
            means = {key: mean(year[key] for year in years) for key in years[0]}
            worst = min(year["useful"] for year in years)
            fates = " / ".join(f"{value:.1f}" for value in list(means.values())[3:])
            print(
                f"| {name} | {ranking} | {means['useful']:.0%} ({worst:.0%}) "
                f"| {means['full']:.0%} | {means['changes']:.0f} | {fates} |"
            )


if __name__ == "__main__":
    main()
