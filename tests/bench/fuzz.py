"""Random and repetitive input for every parser, and the properties of the store.

python -m tests.bench.fuzz [--seed N] [--size N] [--only WORD]
"""

import argparse
import signal

from tests.bench import repetition
from tests.bench.campaign import Tally, report, scratch_home
from tests.bench.parsers import PARSERS
from tests.bench.properties import PARSER_PROPERTIES, PROPERTIES, try_out

_EXAMPLES_TO_A_LONG_INPUT = 5


def check_properties(tally, row, properties, seed, size):
    for name, one in properties.items():
        try:
            tally.rows[row]["Inputs"] += try_out(one, seed, size)
        except Exception as error:
            example = " ".join(" ".join(getattr(error, "__notes__", ())).split())
            tally.add(row, [f"{name}: {error!r:.300} {example:.600}"])


def check_repetition(tally, parsers, seed, count):
    row = f"Long repetitive input, {len(parsers)} parsers"
    cases = [(one, *shape) for one in parsers for shape in repetition.shapes(one, seed, count)]
    faults = ((case[0].name, repetition.fault_in(*case)) for case in cases)
    tally.rows[row]["Inputs"] += len(cases)
    tally.add(row, (f"{name}: {fault}" for name, fault in faults if fault))


def campaign(seed, size, only=""):
    tally = Tally("Check", "Inputs")
    for name, one in PROPERTIES.items():
        if only in name:
            check_properties(tally, name, {name: one}, seed, size)
    if chosen := {name: one for name, one in PARSER_PROPERTIES.items() if only in name}:
        check_properties(tally, f"Random input, {len(chosen)} parsers", chosen, seed, size)
        if hasattr(signal, "setitimer"):
            parsers = [PARSERS[name] for name in chosen]
            check_repetition(tally, parsers, seed, size // _EXAMPLES_TO_A_LONG_INPUT)
    return tally


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--size", type=int, default=500, help="examples for each parser")
    options.add_argument("--only", default="", help="a part of a parser's or a property's name")
    given = options.parse_args()
    with scratch_home():
        report(campaign, **vars(given))


if __name__ == "__main__":
    main()
