"""A few of the kills of `python -m tests.bench.crashes`."""

from tests.bench.crashes import campaign
from tests.bench.workplace import COMMANDS
from tests.repos import posix_only


@posix_only
def test_every_command_is_killed_and_the_next_recovers():
    tally = campaign(size=2 * len(COMMANDS), seed=1)
    assert tally.violations == [] and tuple(tally.rows) == COMMANDS
