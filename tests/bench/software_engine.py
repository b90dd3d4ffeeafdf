#!/usr/bin/python3
"""The software engine, running all the time: tight loops, its cache model, and Valgrind beside it.

Usage: software_engine.py [TABLE [APPLICATION...]], where a table is loops, patterns, model or
valgrind. PAIRS in the environment sets how many paired runs each median is of.
"""
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from engine import applications, callgrind
from harness import ENVIRONMENT, build, merged, mpirun, named, run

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


def patterns():
    program = build("engine/patterns.c", "-O3")
    cache_bytes = next(
        line.split()[-1] for line in run("hwloc-info", "l3:0").stdout.splitlines() if "cache size" in line)
    errors = {}
    for length in (0.05, 0.5):
        lines = mpirun(program, cache_bytes, length, ranks=1, env=SOFTWARE).stdout.splitlines()
        for name, read, written in map(str.split, lines):
            phase, expected = named(merged()["phases"], name), float(read) + float(written)
            errors.setdefault(name, []).append(100 * (phase["dram_bytes"] - expected) / (expected or phase["l1_bytes"]))
    print("DRAM bytes against arithmetic, % (of L1 bytes where it gives 0)\npattern      50 ms  500 ms")
    for name, (short, long) in errors.items():
        print(f"{name:12} {short:+5.1f} {long:+7.1f}")


def dgemm(large, **options):
    script = "import numpy; from mpi4py import MPI; a = numpy.ones((3000, 3000)); [a @ a for _ in range(5)]"
    return applications.run_job(sys.executable, "-c", script, **options)


def model(*names):
    print("DRAM bytes   always on, GB   in windows, % off (stated uncertainty)")
    for application in (applications.lammps, dgemm, applications.espresso, applications.petsc):
        if names and application.__name__ not in names:
            continue
        jobs = []
        for use in ["always"] + ["sampled"] * PAIRS:
            application(large=True, preload=True, env={"MPROOF_MODEL": use})
            jobs.append(merged()["job"])
        truth = jobs[0]["dram_bytes"]
        print(f"{application.__name__:12} {truth / 1e9:13.2f}   " + "  ".join(
            f"{100 * (job['dram_bytes'] / truth - 1):+.1f} ({100 * job['dram_error_bytes'] / truth:.0f})"
            for job in jobs[1:]))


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
    for table in (loops, patterns, model, valgrind):
        if sys.argv[1:2] in ([], [table.__name__]):
            table(*sys.argv[2:])
            print()
