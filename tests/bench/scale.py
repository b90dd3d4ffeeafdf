#!/usr/bin/python3
"""Joins and merges synthetic jobs with 20 phases and 125 ranks on a node.

The phases are marked in one job, and in the other the routines of a call tree as large as an agent stores.

Usage: scale.py [RANKS...]
"""
import os
import sys
import tempfile
from pathlib import Path

from agent.jobs import generate
from harness import time_mproof


def measure(*arguments):
    seconds, megabytes = time_mproof(*arguments)
    return f"{seconds:6.2f} s {megabytes:5.0f} MB"


print(f"{'ranks':>8}  {'phases':8}  {'join parts and merge':>20}  {'merge':>17}  bytes a rank")
for ranks in map(int, sys.argv[1:] or [10_000, 100_000]):
    for kind, flags in ("marked", []), ("tree", ["-T"]):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            generate("-r", ranks, "-n", ranks // 125, "-p", 20, *flags, "parts/")
            print(f"{ranks:8}  {kind:8}  {measure('merge', 'parts', '-o', 'run.h5'):>20}  "
                  f"{measure('merge', 'run.h5')}  {Path('run.h5').stat().st_size / ranks:12.0f}")
