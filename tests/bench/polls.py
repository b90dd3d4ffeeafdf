#!/usr/bin/python3
"""How well polling loops are split into work and waiting, and calls into waiting and transfer."""
import os
import tempfile

from harness import build, merged, mpirun


def loops():
    """The seconds of each loop, and those outside MPI."""
    return {row["name"]: (row["seconds"], row["seconds"] - row["mpi_seconds_mean"]) for row in merged()["phases"]}


def report(label, value, least, most):
    print(f"  {label:52}{value:6.1%}   expected {least:.0%} to {most:.0%}")
    return least <= value <= most


results = []
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for counters in "none", "auto", "software":
        print(f"MPROOF_COUNTERS={counters}")
        mpirun(build("bench/polls.c"), ranks=1,
               env={"OMPI_MCA_mpi_yield_when_idle": 0, "MPROOF_COUNTERS": counters})
        times = loops()
        results += [
            report("work in a loop that only polls", times["idle"][1] / times["idle"][0], 0, 0.1),
            report("work found between all polls", times["steady"][1] / times["steady alone"][0],
                   0.5, 1.5),
            report("work found after every 100th poll",
                   times["bursts"][1] / times["bursts alone"][0], 0.6, 1.5)]
        os.remove("run.h5")

    print("Share of waiting")
    truths = mpirun(build("bench/late.c"), ranks=2, env={"OMPI_MCA_mpi_yield_when_idle": 0}).stdout
    for functions, inside, waited in map(str.split, truths.splitlines()):
        rows = [row for row in merged()["mpi"] if row["name"] in functions.split("+")]
        # Both are shares of the program's own reading, which also holds the way into and out of a call.
        share, truth = sum(row["wait_seconds"] for row in rows) / float(inside), float(waited) / float(inside)
        results.append(report(functions, share, truth - 0.1, truth + 0.1))
raise SystemExit(not all(results))
