"""A rank's time in MPI is right, or unknown, whatever its threads do and whoever counts."""
import os
import platform
import sys

import pytest

from families import HERE, OPEN_MPI, OURS, table
from harness import merged
from test_waiting import rank_phases

each_source = pytest.mark.parametrize(
    "counters", ["none", "software"] if platform.machine() == "x86_64" else ["none"])


def run_threads(scenario, counters):
    """By each rank's own clock: how long it worked, and how long it kept the other waiting."""
    spinning = {"OMP_WAIT_POLICY": "active"} if scenario == "openmp" else {}
    output = OURS.run(OURS.build("threads.c", "-fopenmp"), scenario,
                      env={"MPROOF_COUNTERS": counters, **spinning}).stdout
    return [tuple(map(float, line.split()[1:])) for line in sorted(output.splitlines())]


@each_source
@pytest.mark.parametrize("scenario", ["listener", "poller", "taking_turns", "openmp"])
def test_time_outside_mpi_is_the_time_worked(scenario, counters):
    own = run_threads(scenario, counters)
    ranks = table("ranks")
    for rank, (worked, _), (_, kept_waiting) in zip(ranks, own, reversed(own)):
        assert rank["seconds"] - rank["mpi_seconds"] > 0.999 * worked
        assert rank["mpi_seconds"] > 0.999 * kept_waiting
    in_phases = sum(row["mpi_seconds"] for row in rank_phases())
    assert in_phases == pytest.approx(sum(rank["mpi_seconds"] for rank in ranks), abs=0.01)


def test_idle_blas_threads_are_not_taken_for_workers():
    pytest.importorskip("mpi4py")
    OPEN_MPI.run("taskset", "-c", ",".join(map(str, os.sched_getaffinity(0))),
                 sys.executable, "-B", HERE / "blas.py",
                 env={"MPROOF_COUNTERS": "none", "OPENBLAS_NUM_THREADS": 2})
    assert table("ranks")[1]["mpi_seconds"] > 0.44


@each_source
@pytest.mark.parametrize("scenario, reason", [
    ("listening_main", "some threads worked while another was inside MPI"),
    ("sleeping_main", "the main one slept")])
def test_mpi_time_that_hides_work_or_waiting_is_unknown(scenario, reason, counters):
    (worked, _), _ = run_threads(scenario, counters)
    # Rank 0 computes for 0.18 s of CPU time. The warnings are due from 10% and 20% of its run.
    seconds = table("ranks")[0]["seconds"]
    if not (0.18 > 0.12 * seconds if scenario == "listening_main" else worked > 0.62 * seconds):
        pytest.skip("by its own clock, the job has not done what the warning is about")
    for row in merged()["ranks"][:1] + [row for row in rank_phases() if row["rank"] == 0]:
        assert row["mpi_seconds"] is None and row["wait_seconds"] is None
    assert any(reason in row["text"] for row in table("warnings"))
