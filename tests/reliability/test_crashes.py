"""A few of the kills of `python -m tests.bench.crashes`."""

from tests.bench.crashes import campaign
from tests.bench.workplace import COMMANDS, PROPOSING_COMMANDS
from tests.repos import posix_only


@posix_only
def test_every_command_is_killed_and_the_next_recovers():
    tally = campaign(size=len(COMMANDS) + len(PROPOSING_COMMANDS), seed=1)
    proposing = tuple(f"{command}, proposing" for command in PROPOSING_COMMANDS)
    assert tally.violations == [] and tuple(tally.rows) == COMMANDS + proposing
