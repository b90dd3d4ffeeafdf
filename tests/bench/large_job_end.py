#!/usr/bin/python3
"""The end of a job on many nodes, with 5 ms for each file operation; see tests/agent/simulate_end.c.

10,000 nodes take 5 GB of memory and three minutes. `make check` builds the simulator.
Usage: large_job_end.py [NODES:RANKS_PER_NODE...]
"""
import os
import sys
import tempfile
from pathlib import Path

from harness import BUILD, run

for case in sys.argv[1:] or ["100:8", "1000:8", "10000:8"]:
    nodes, ranks = map(int, case.split(":"))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        result = run(BUILD / "tests/agent/simulate_end", "-n", nodes, "-r", nodes * ranks, "-c", timeout=3600)
        seconds, most, mean = result.stdout.split()
        sizes = [path.stat().st_size for path in Path().rglob("*.h5")]
        print(f"{nodes:6} nodes of {ranks} ranks: {seconds} s; operations of a node: {mean}, at most {most}; "
              f"{sum(sizes) / 1e6:.0f} MB in {len(sizes)} file(s)", flush=True)
