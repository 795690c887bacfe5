"""gitmem beside its peers: prints the tables of speed, search quality, scale and reliability."""

import argparse
import subprocess
import sys
from pathlib import Path

from gitmem.store.clone_state import user_cache
from tests.bench import quality, scale, speed
from tests.bench.peers import install_peers
from tests.bench.scratch import machine

PARTS = ("speed", "quality", "scale", "reliability")
CAMPAIGNS = ("crashes", "writers", "mishaps", "hostile", "fuzz")

parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
parser.add_argument("data", type=Path, help="a folder with learnings/ and retrieval/")
parser.add_argument("--only", choices=PARTS, action="append", help="default: all")
parser.add_argument("--peers", type=Path, default=user_cache() / "peers", help="where they go")
parser.add_argument("--rounds", type=int, default=21)
options = parser.parse_args()
learnings, peers = options.data / "learnings/learnings.jsonl", options.peers.absolute()
parts = options.only or PARTS

print(machine(), flush=True)
if {"speed", "quality"}.intersection(parts):
    install_peers(peers)
if "speed" in parts:
    speed.report(learnings, peers, options.rounds)
if "quality" in parts:
    quality.report(options.data / "retrieval")
    quality.report_beside_peers(options.data / "retrieval", peers)
if "scale" in parts:
    scale.report(learnings)
if "reliability" in parts:
    for name in CAMPAIGNS:
        print(flush=True)
        subprocess.run([sys.executable, "-m", f"tests.bench.{name}"], check=True)
