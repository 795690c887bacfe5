"""Long, repetitive input, on which a parser that looks ahead or backs up takes quadratic time."""

import random
import signal
import time
from contextlib import contextmanager

from tests.bench.parsers import attempt

SIZES = (4_000, 16_000, 64_000, 250_000)
# Four times the input takes a linear parser four times as long, and a quadratic one sixteen.
_SUSPECT, _ALLOWED = 5, 9
_LEAST_CAP = 1.5


class OverCap(BaseException):
    pass


@contextmanager
def cpu_cap(seconds):
    """The timer counts this process's CPU time, and also stops a regular expression."""

    def stop(*_):
        raise OverCap

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def shapes(parser, seed, count):
    """Frames and units to repeat in them. Two thirds of a full run are single pieces."""
    chance = random.Random(f"{seed} {parser.name}")
    frames = [*parser.frames, "a@@a"]
    single = [(frame, piece) for frame in frames for piece in parser.pieces]
    chosen = chance.sample(single, min(len(single), count * 2 // 3))
    while len(chosen) < count:
        unit = "".join(chance.choices(parser.pieces, k=chance.choice((2, 2, 3))))
        lead, tail = chance.choices(parser.pieces, k=2)
        chosen.append((chance.choice(frames).replace("@@", f"{lead}@@{tail}"), unit))
    return chosen


def fault_in(parser, frame, unit):
    """The input grows for as long as the time grows faster than it."""
    attempt(parser, "a")
    previous = 0
    for size in SIZES:
        text = frame.replace("@@", unit * (size // len(unit.encode())), 1)
        cap, started = max(_LEAST_CAP, _ALLOWED * previous), time.process_time()
        try:
            with cpu_cap(cap):
                attempt(parser, text)
        except OverCap:
            return f"{unit!r} repeated to {size:,} bytes in {frame!r} took over {cap:.1f} s of CPU"
        except Exception as error:
            return f"{unit!r} repeated to {size:,} bytes in {frame!r} raised {error!r:.100}"
        taken = time.process_time() - started
        if taken < _SUSPECT * previous:
            break
        previous = taken
    return None
