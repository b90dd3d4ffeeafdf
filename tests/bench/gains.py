#!/usr/bin/python3
"""The predicted speed-ups of loops against those that vectorising and threading them gives.

It needs a quiet node of at least two cores, and a minute and a half. RUNS sets the rounds. With
KEEP=FOLDER, the profiles are left there.
"""
import contextlib
import os
import shutil
import statistics
import tempfile
from pathlib import Path

import programs
from harness import LIBRARY, TESTS, merged, run

RUNS = int(os.environ.get("RUNS", 3))
KEEP = os.environ.get("KEEP") and Path(os.environ["KEEP"]).resolve()
SOURCE = TESTS / "bench" / "gains.c"
SCALAR = "-O2", "-march=native", "-fno-tree-vectorize", "-fno-math-errno"
CHANGES = {"vector": ("-O3", "-march=native", "-mprefer-vector-width=512", "-fno-math-errno", "-fopenmp-simd", "-DVECTORS"),
           "thread": (*SCALAR, "-fopenmp", "-DTHREADS")}


def seconds_of(flags, sizes, seconds, *options):
    output = run("mpirun", "-np", 1, "--bind-to", "none", *options, programs.compiled(SOURCE, *flags), sizes, seconds).stdout
    return {name: float(figure) for name, figure in map(str.split, output.splitlines())}


def check(change, sizes):
    seconds_of(SCALAR, sizes, 0.8, "-x", f"LD_PRELOAD={LIBRARY}", "-x", f"MPROOF_OUTPUT={change}.h5")
    if KEEP:
        shutil.copy(f"{change}.h5", KEEP)
    # Loops come with the longest first.
    loops = {loop["function"]: loop for loop in reversed(merged(f"{change}.h5")["loops"])}
    threads = max(loop["threads_per_rank"] or 1 for loop in loops.values())
    team = "-x", f"OMP_NUM_THREADS={threads}", "-x", "OMP_PLACES=cores"
    rounds = [(seconds_of(SCALAR, sizes, 0.08), seconds_of(CHANGES[change], sizes, 0.08, *team)) for _ in range(RUNS)]
    print(f"{'with ' + change + 's':14}{'dependence':12}{'predicted':>10}{'measured':>10}{'error':>8}")
    close = 0
    for name in rounds[0][0]:
        measured = statistics.median(before[name] / after[name] for before, after in rounds)
        predicted = loops[name][f"{change}_speedup"] or float("nan")
        error = predicted / measured - 1
        close += abs(error) <= 0.3
        print(f"{name:14}{loops[name]['dependence'] or 'unknown':12}{predicted:10.2f}{measured:10.2f}{error:+8.0%}")
    print(f"{close} of {len(rounds[0][0])} are within 30%; the target is 8 of 10\n", flush=True)


with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    for number, chosen in enumerate(CHANGES):
        check(chosen, number)
