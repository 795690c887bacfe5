"""Random and repetitive input for every parser, and the properties of the store.

python -m tests.bench.fuzz [--seed N] [--size N] [--only WORD]
"""

import argparse
import signal
import sys

from tests.bench import repetition
from tests.bench.campaign import scratch_home
from tests.bench.checking import Result, announced, report
from tests.bench.parsers import PARSERS
from tests.bench.properties import PARSER_PROPERTIES, PROPERTIES, try_out

_EXAMPLES_TO_A_LONG_INPUT = 5


def check_properties(title, properties, seed, size):
    tried, violations = 0, []
    for name, one in properties.items():
        try:
            tried += try_out(one, seed, size)
        except Exception as error:
            example = " ".join(" ".join(getattr(error, "__notes__", ())).split())
            violations.append(f"{name}: {error!r:.300} {example:.600}")
    return Result(title, tried, announced(violations))


def check_repetition(parsers, seed, count):
    cases = [(one, *shape) for one in parsers for shape in repetition.shapes(one, seed, count)]
    faults = ((case[0].name, repetition.fault_in(*case)) for case in cases)
    violations = announced(f"{name}: {fault}" for name, fault in faults if fault)
    return Result(f"Long repetitive input, {len(parsers)} parsers", len(cases), violations)


def campaign(seed, size, only=""):
    for name, one in PROPERTIES.items():
        if only in name:
            yield check_properties(name, {name: one}, seed, size)
    if chosen := {name: one for name, one in PARSER_PROPERTIES.items() if only in name}:
        yield check_properties(f"Random input, {len(chosen)} parsers", chosen, seed, size)
        if hasattr(signal, "setitimer"):
            parsers = [PARSERS[name] for name in chosen]
            yield check_repetition(parsers, seed, size // _EXAMPLES_TO_A_LONG_INPUT)


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--size", type=int, default=500, help="examples for each parser")
    options.add_argument("--only", default="", help="a part of a parser's or a property's name")
    given = options.parse_args()
    with scratch_home():
        return report(campaign(given.seed, given.size, given.only), "Inputs")


if __name__ == "__main__":
    sys.exit(main())
