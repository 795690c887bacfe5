"""Made-up weeks of a team's work, so that the pages of `demo --serve` have something to show."""

import io
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from pathlib import Path

from gitmem import Memory
from gitmem.model.dates import iso, now

TAX_FILE = "src/billing/tax.py"
CHANGED_TAX = "def tax(price):\n    return round(price * 0.19, 2)\n"
_WEEKS, _DAYS, _NEWEST_DAYS = 5, 28, 3
# The team's queries: the text, the days between uses, and whether the first hit helps.
_QUERIES = (
    ("refunds through the usage", 4, True),
    ("webhook signature does not match", 5, True),
    ("create an index in a migration", 9, True),
    ("queue consumers run twice", 1, None),
    ("cache key and currency", 13, True),
    ("checkout form errors", 6, None),
    ("deploy to a canary", 7, None),
    ("restart the image resizer", 6, False),
)
_UNWRITTEN_THEMES = 4


def add_history(root: Path) -> None:
    """Add backdated learnings, usage events, a promotion and wiki pages."""
    memory = Memory.open(root, on_notice=lambda _: None, interface="cli")
    newest = _backdate_learnings(memory)
    lines = Path(__file__).with_name("demo_more_learnings.jsonl").read_bytes().splitlines(True)
    for week in range(_WEEKS):
        with _days_ago(_DAYS + 1 + 2 * (_WEEKS - week)):
            memory.import_files(io.BytesIO(b"".join(lines[week::_WEEKS])), allow_duplicate=True)
    for day in range(_DAYS, 0, -1):
        with _days_ago(day):
            for question, every, helps in _QUERIES:
                hits = memory.recall(question, limit=2) if (day - 1) % every == 0 else []
                if hits and helps is not None:
                    memory.feedback(hits[0].entry.id, helps)
            if day <= _NEWEST_DAYS:
                memory.feedback(newest, True)
            if day == 8:
                memory.promote()
    themes = memory.wiki.emerging()[:-_UNWRITTEN_THEMES]
    for number, theme in reversed(list(enumerate(themes))):
        with _days_ago(number):
            memory.wiki.synthesize(theme.slug)
    memory.wiki.sync()
    for page in memory.wiki.pages()[:2]:
        memory.wiki.review(page.slug)
    # Make one learning stale, as merging the tour's branch would.
    (root / TAX_FILE).write_text(CHANGED_TAX, encoding="utf-8")


def _backdate_learnings(memory: Memory) -> str:
    """Spread the tour's learnings over the past weeks, and return the id of the newest."""
    newest = memory.recall("Enable WAL in parallel tests", limit=1, record=False)[0].entry.id
    others = [hit.entry.id for hit in memory.recent(limit=100) if hit.entry.id != newest]
    for number, id in enumerate([newest, *others]):
        days = _NEWEST_DAYS + number * (_DAYS - _NEWEST_DAYS) / len(others)
        memory.update(id, created=iso(now() - timedelta(days=days, hours=1)), commit=False)
    memory.commit(all=True)
    return newest


@contextmanager
def environment(**values: str) -> Iterator[None]:
    """Set environment variables for the length of a `with` block."""
    before = dict(os.environ)
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


def _days_ago(days: int) -> AbstractContextManager[None]:
    return environment(GITMEM_NOW=iso(now() - timedelta(days=days)), GITMEM_SESSION=f"day {days}")
