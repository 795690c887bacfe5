"""A learning's impact over time, as points for an SVG."""

from datetime import datetime
from typing import NamedTuple

from gitmem import Explanation
from gitmem.model.dates import iso, now

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 432, 150, 30, 424, 10, 126
_MOST_POINTS = 120
# Events of one day would lie on top of each other, so each takes a little room of its own.
_BY_ORDER = 0.35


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


def chart_of(why: Explanation, promote_at: float) -> Chart:
    steps: list[tuple[datetime, float, str]] = [
        (step.event.time, step.impact, step.event.kind) for step in why.course
    ]
    born = why.entry.imported or why.entry.created or now()
    start = min([born, now(), *(time for time, _, _ in steps)])
    steps = [(start, why.start, "recorded"), *steps[:: len(steps) // _MOST_POINTS + 1]]
    steps.append((now(), why.impact, "now"))
    span, points = (now() - start).total_seconds(), []
    for number, (time, impact, kind) in enumerate(steps):
        in_order = number / (len(steps) - 1)
        in_time = (time - start).total_seconds() / span if span > 0 else in_order
        x = LEFT + (RIGHT - LEFT) * (_BY_ORDER * in_order + (1 - _BY_ORDER) * in_time)
        points.append(
            Point(round(x, 1), _y(impact), kind, f"{iso(time)[:10]}: {kind}, {impact:.2f}")
        )
    return Chart(points, _y(promote_at), iso(start)[:10])


def _y(impact: float) -> float:
    return round(BOTTOM - (BOTTOM - TOP) * impact, 1)
