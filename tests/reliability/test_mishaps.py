"""Each mishap of `python -m tests.bench.mishaps`, with a few commands."""

import pytest

from tests.bench.mishaps import MISHAPS, campaign
from tests.repos import posix_only


@posix_only
@pytest.mark.parametrize("mishap", MISHAPS, ids=lambda mishap: mishap.__name__)
def test_it_is_named_and_nothing_is_lost(mishap):
    tally = campaign(size=1, seed=1, mishaps=[mishap])
    assert tally.violations == [] and tally.total("Commands") > 0
