#!/usr/bin/python3
"""Nanoseconds for a phase's begin and end together, as medians of a few runs."""
import os
import statistics
import tempfile

from harness import build, mpirun

REPEATS = 3
SETUPS = {"no preload": {"preload": False}, "no counters": {"env": {"MPROOF_COUNTERS": "none"}},
          "default": {}}

program = build("bench/phase_cost.c", "-pthread")
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for setup, options in SETUPS.items():
        outputs = [mpirun("--bind-to", "none", program, ranks=1, **options).stdout
                   for _ in range(REPEATS)]
        runs = [dict(line.split(": ") for line in output.splitlines()) for output in outputs]
        print(setup)
        for label in runs[0]:
            print(f"  {label:32}{statistics.median(float(run[label]) for run in runs):8.1f} ns")
