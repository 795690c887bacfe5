"""The fuzz campaign's properties, on a few examples each."""

import pytest

from tests.bench.properties import PROPERTIES, try_out


@pytest.mark.parametrize("name", PROPERTIES)
def test_it_holds(name):
    assert try_out(PROPERTIES[name], 0, 50) >= 2
