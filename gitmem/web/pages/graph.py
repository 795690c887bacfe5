"""The force-directed layout of the wiki's graph: links attract, and all nodes repel."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gitmem import WikiPage

_MAX_NODES = 200
_STEPS = 160
_SPACING = 105
_MARGIN = (110, 50)
# The picture is wider than it is high, and so are labels.
_ASPECT = 2.0


class Node(NamedTuple):
    page: WikiPage
    x: int
    y: int
    radius: int


class Graph(NamedTuple):
    nodes: list[Node]
    edges: list[tuple[Node, Node]]
    view: str


def wiki_graph(pages: Sequence[WikiPage]) -> Graph:
    """Lay out the most linked pages. The result is deterministic."""
    ranked = sorted(pages, key=lambda p: (-len({*p.related, *p.backlinks}), -p.references, p.slug))
    shown = ranked[:_MAX_NODES]
    rows = {page.slug: row for row, page in enumerate(shown)}
    pairs = {(rows[p.slug], rows[slug]) for p in shown for slug in p.related if slug in rows}
    links = sorted({(min(pair), max(pair)) for pair in pairs})
    places = _simulate(len(shown), links) * _SPACING * (1.5, 0.8)
    nodes = [
        Node(page, round(x), round(y), round(7 + 2.4 * math.sqrt(len(page.sources))))
        for page, (x, y) in zip(shown, places.tolist(), strict=True)
    ]
    low, high = places.min(axis=0) - _MARGIN, places.max(axis=0) + _MARGIN
    size = np.maximum(high - low, (900, 380))
    view = " ".join(str(round(value)) for value in (*((low + high - size) / 2), *size))
    return Graph(nodes, [(nodes[one], nodes[other]) for one, other in links], view)


def _simulate(size: int, links: Sequence[tuple[int, int]]) -> np.ndarray:
    """Return the nodes' positions, starting from a sunflower spiral."""
    angles = np.arange(size) * math.pi * (3 - math.sqrt(5))
    radii = np.sqrt(np.arange(size) + 0.5)
    places: np.ndarray = radii[:, None] * np.stack([np.cos(angles), np.sin(angles)], 1)
    linked = np.zeros((size, size))
    for one, other in links:
        linked[one, other] = linked[other, one] = 1
    for step in range(_STEPS):
        apart = places[:, None] - places
        distance = np.hypot(apart[..., 0], apart[..., 1]).clip(0.05)
        strength = 0.5 / distance**3 + 0.1 / distance**2 - 0.5 * linked * (1 - 0.8 / distance)
        force = (apart * strength[..., None]).sum(axis=1) - places * (0.3 / _ASPECT, 0.3)
        length = np.hypot(force[:, 0], force[:, 1]).clip(1e-9)[:, None]
        places += force / length * np.minimum(length, 0.6 * (1 - step / _STEPS))
    return places
