"""The layout of the pages' SVG figures: a learning's impact over time, and the wiki's graph."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gitmem import Explanation, WikiPage
from gitmem.model.dates import iso, now

# The chart.
WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 432, 150, 30, 424, 10, 126
_MAX_POINTS = 120
# How much x follows order instead of time, so that one day's events do not overlap.
_ORDER_WEIGHT = 0.35

# The graph.
_MAX_NODES = 200
_STEPS = 160
_SPACING = 105
_MARGIN = (110, 50)
# The picture is wider than it is high, and so are labels.
_ASPECT = 2.0


class Point(NamedTuple):
    x: float
    y: float
    kind: str
    label: str


class Chart(NamedTuple):
    points: list[Point]
    threshold: float
    first_day: str
    frame: tuple[int, ...] = (WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM)


def impact_chart(why: Explanation, promote_at: float) -> Chart:
    steps = [(step.event.time, step.impact, step.event.kind) for step in why.course]
    created = why.entry.imported or why.entry.created or now()
    start = min([created, now(), *(time for time, _, _ in steps)])
    steps = [(start, why.start, "recorded"), *steps[:: len(steps) // _MAX_POINTS + 1]]
    steps.append((now(), why.impact, "now"))
    span, points = (now() - start).total_seconds(), []
    for number, (time, impact, kind) in enumerate(steps):
        in_order = number / (len(steps) - 1)
        in_time = (time - start).total_seconds() / span if span > 0 else in_order
        x = LEFT + (RIGHT - LEFT) * (_ORDER_WEIGHT * in_order + (1 - _ORDER_WEIGHT) * in_time)
        label = f"{iso(time)[:10]}: {kind}, {impact:.2f}"
        points.append(Point(round(x, 1), _y(impact), kind, label))
    return Chart(points, _y(promote_at), iso(start)[:10])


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
    """Lay out the most linked pages, deterministically: links attract, and all nodes repel."""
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


def _y(impact: float) -> float:
    return round(BOTTOM - (BOTTOM - TOP) * impact, 1)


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
