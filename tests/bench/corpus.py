"""Learnings and usage events in any number, from a file of real learnings."""

import random
import re
from collections import Counter
from datetime import timedelta

from gitmem.model.dates import iso, now
from gitmem.model.event import Event, hashed
from tests.bench.scratch import read_json_lines

_WORD = re.compile(r"\b[A-Za-z][a-z]{3,}\b")
_SWAPPED_SHARE = 0.4
_KINDS = {"recalled": 80, "surfaced": 12, "followed": 5, "helpful": 2, "unhelpful": 1}
_EVENTS_A_SESSION = 20


def learnings(source, size):
    """A seeded sample. Past the size of the source, it comes again in other words."""
    pool = read_json_lines(source)
    random.Random(0).shuffle(pool)
    yield from pool[:size]
    for start in range(len(pool), size, len(pool)):
        reword = _rewording(pool, seed=start)
        for record in pool[: size - start]:
            yield record | {name: reword(record[name]) for name in ("summary", "detail")}


def queries(records, number):
    """A few words each, out of the summaries of a seeded sample."""
    chance = random.Random(1)
    sample = (record["summary"].split() for record in chance.sample(records, len(records)))
    plain = ([word for word in words if word.isalpha()][:6] for words in sample)
    return [" ".join(words) for words in plain if len(words) >= 3][:number]


def events(ids, number, days=365):
    """Oldest first. A few learnings get most of the use, as in a real store."""
    chance, first = random.Random(2), now() - timedelta(days=days)
    used = chance.choices(ids, [1 / (rank + 100) for rank in range(len(ids))], k=number)
    kinds = chance.choices(list(_KINDS), _KINDS.values(), k=number)
    for at, (id, kind) in enumerate(zip(used, kinds, strict=True)):
        time = iso(first + timedelta(days=days * at / number))
        yield Event(time, f"{at:022x}", kind, id, hashed("session", str(at // _EVENTS_A_SESSION)))


def _rewording(pool, seed):
    """Swaps four words in ten for others about as common, the same way in every text."""
    counts = Counter(w.lower() for r in pool for w in _WORD.findall(r["summary"] + r["detail"]))
    ranked, chance = [word for word, _ in counts.most_common()], random.Random(seed)
    swaps = {
        word: chance.choice(ranked[max(rank - 100, 0) : rank + 100])
        for rank, word in enumerate(ranked)
        if chance.random() < _SWAPPED_SHARE
    }
    return lambda text: _WORD.sub(lambda word: swaps.get(word[0].lower(), word[0]), text)
