"""The layout of the SVG chart of a learning's impact over time."""

from typing import NamedTuple

from gitmem import Explanation
from gitmem.model.dates import iso, now

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 432, 150, 30, 424, 10, 126
_MAX_POINTS = 120
# How much x follows order instead of time, so that one day's events do not overlap.
_ORDER_WEIGHT = 0.35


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


def _y(impact: float) -> float:
    return round(BOTTOM - (BOTTOM - TOP) * impact, 1)
