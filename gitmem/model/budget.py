"""Keeping output within a number of tokens."""

from bisect import bisect_right
from collections.abc import Callable


def estimate_tokens(text: str) -> int:
    """Prose runs to four bytes a token; ids, code and other scripts come nearer three."""
    return -(-len(text.encode("utf-8", "replace")) // 3)


def how_many_fit(total: int, budget: int, render: Callable[[int], str]) -> int:
    """The most items whose rendering, by `render(count)`, is within the budget."""
    counts = range(1, total + 1)
    return bisect_right(counts, budget, key=lambda count: estimate_tokens(render(count)))
