#!/usr/bin/python3
"""The software engine, running all the time: tight loops, and Valgrind beside it.

Usage: software_engine.py [loops | valgrind]
"""
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from engine import applications, callgrind
from harness import ENVIRONMENT, build, merged, mpirun

PAIRS = int(os.environ.get("PAIRS", 5))
SOFTWARE = {"MPROOF_COUNTERS": "software"}
# Ranks poll flat out, as they do by default, and not politely as in the tests.
ENVIRONMENT["OMPI_MCA_mpi_yield_when_idle"] = "0"


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def loops():
    program = build("bench/tight_loops.c", "-O3", "-march=native", "-mprefer-vector-width=512")

    def times(preload):
        lines = mpirun(program, ranks=1, preload=preload, env=SOFTWARE).stdout.splitlines()
        return {name: float(value) for name, value in (line.split(": ") for line in lines)}
    pairs = [(times(False), times(True)) for _ in range(PAIRS)]
    for name in pairs[0][0]:
        print(f"{name:30} {statistics.median(on[name] / off[name] for off, on in pairs):5.2f}x")

    def peak_mib(preload):
        applications.run_job("time", "-o", "peak", "-f", "%M", *applications.lammps_command(20, 100),
                             ranks=1, preload=preload)
        return int(Path("peak").read_text()) / 1024
    print(f"{'more memory on LAMMPS':30} {peak_mib(True) - peak_mib(False):5.1f} MiB")


def valgrind():
    command = applications.lammps_command(16, 100)
    print("LAMMPS, 1 rank   seconds   FLOPs")
    native, _ = seconds(mpirun, *command, ranks=1, preload=False)
    print(f"native          {native:8.1f}")
    taken, _ = seconds(mpirun, *command, ranks=1, env=SOFTWARE)
    print(f"mproof          {taken:8.1f}   {merged()['job']['flops']:,}")
    taken, flops = seconds(callgrind.count_flops, *command)
    print(f"callgrind       {taken:8.1f}   {flops:,}")
    taken, _ = seconds(mpirun, "valgrind", "-q", "--tool=cachegrind", "--cache-sim=yes", *command,
                       ranks=1, preload=False, timeout=900)
    print(f"cachegrind      {taken:8.1f}")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for table in (loops, valgrind):
        if sys.argv[1:2] in ([], [table.__name__]):
            table(*sys.argv[2:])
            print()
