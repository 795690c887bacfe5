"""Lengths of time, as `--since` and `--expires` take them."""

from datetime import timedelta

import pytest

from gitmem.model.dates import parse_span


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("3600s", timedelta(hours=1)),
        ("30m", timedelta(minutes=30)),
        ("12 hrs", timedelta(hours=12)),
        ("1000d", timedelta(days=1000)),
        ("2 Weeks", timedelta(days=14)),
        ("6mo", timedelta(days=180)),
        ("99999y", timedelta(days=999 * 365)),
    ],
)
def test_a_span(text, span):
    assert parse_span(text) == span


@pytest.mark.parametrize("text", ["3 dec", "14sep", "123def", "7"])
def test_a_day_or_a_commit_is_no_span(text):
    assert parse_span(text) is None
