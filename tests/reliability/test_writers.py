"""One round of `python -m tests.bench.writers`."""

from tests.bench.writers import WORKTREES, WRITERS, campaign
from tests.repos import posix_only


@posix_only
def test_sixteen_writers_beside_a_user_who_commits():
    tally = campaign(size=1, seed=1)
    assert tally.violations == []
    columns = ("Learnings", "Events", "Forgotten", "Restored")
    expected = [WRITERS + 2 * WORKTREES, 2 * WRITERS, WORKTREES, WORKTREES]
    assert list(map(tally.total, columns)) == expected
