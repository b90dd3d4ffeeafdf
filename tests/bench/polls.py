#!/usr/bin/python3
"""How well polling loops are split into work and waiting, and rapid phases share their FLOPs."""
import collections
import os
import statistics
import tempfile

import h5py

from harness import build, merged, mpirun


def loops():
    """The seconds of each loop's typical run, and those outside MPI."""
    with h5py.File("run.h5") as file:
        strings = file["strings"][:].tobytes().decode().split("\0")
        names = [strings[row["name"]].split("/")[0] for row in file["phases"][:]]
        runs = collections.defaultdict(list)
        for row in file["rank_phases"][:]:
            runs[names[row["phase"]]].append((row["seconds"], row["seconds"] - row["mpi_seconds"]))
    # One timer interrupt is a tenth of a run at one stack address, so there the quickest counts.
    return {name: min(rows) if name.startswith("stack") else statistics.median_low(rows)
            for name, rows in runs.items()}


def report(label, value, least, most):
    print(f"  {label:52}{value:6.1%}   expected {least:.0%} to {most:.0%}")
    return least <= value <= most


results = []
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for counters in "none", "software":
        print(f"MPROOF_COUNTERS={counters}")
        mpirun(build("bench/polls.c"), ranks=1,
               env={"OMPI_MCA_mpi_yield_when_idle": 0, "MPROOF_COUNTERS": counters})
        times = loops()
        shares = sorted(outside / seconds for name, (seconds, outside) in times.items()
                        if name.startswith("stack"))
        results += [
            report("work in a loop that only polls", statistics.median(shares), 0, 0.02),
            report("  at the worst 1% of stack addresses", shares[-len(shares) // 100], 0, 0.1),
            report("work found between all polls", times["steady"][1] / times["steady alone"][0],
                   0.3, 1.5),
            report("work found after every 100th poll",
                   times["bursts"][1] / times["bursts alone"][0], 0.6, 1.5)]
        os.remove("run.h5")

    mpirun(build("mpi/phases.c", "-pthread"), "rapid", ranks=1, env={"MPROOF_COUNTERS": "software"})
    most = max(row["flops"] for row in merged()["phases"])
    results.append(report("FLOPs of the briefer of two rapid phases", most / 800000, 0.7375, 0.7625))
raise SystemExit(not all(results))
