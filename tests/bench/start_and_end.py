#!/usr/bin/python3
"""What profiling adds to a job that only starts and ends, with roofs cached: medians of pairs.

Usage: start_and_end.py [RANKS:PAIRS...]
"""
import os
import statistics
import sys
import tempfile
import time

from agent.jobs import SHORT, job
from harness import merged, mpirun


def milliseconds(ranks, preload):
    start = time.perf_counter()
    mpirun(*job(SHORT), ranks=ranks, preload=preload, env={"MPROOF_ROOFS": "auto"})
    return 1000 * (time.perf_counter() - start)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    milliseconds(2, True)
    for case in sys.argv[1:] or ["2:15", "64:5"]:
        ranks, count = map(int, case.split(":"))
        pairs = [(milliseconds(ranks, False), milliseconds(ranks, True)) for _ in range(count)]
        profile = merged()
        assert profile["complete"] and len(profile["ranks"]) == ranks
        print(f"{ranks:3} ranks: {statistics.median(native for native, _ in pairs):6.0f} ms native, "
              f"{statistics.median(profiled - native for native, profiled in pairs):+5.0f} ms profiled")
