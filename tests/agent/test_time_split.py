"""The time split of real jobs. A busy machine only adds to `descheduled`, which is left out here."""
import os
from pathlib import Path

import pytest
from harness import LIBRARY, build, merged, mpirun, mproof, named, need, run, x86_only
from pytest import approx

KINDS = ["compute", "mpi", "file_io", "kernel", "blocked", "descheduled", "device"]


def job(*steps, counters="none", launch=(), **options):
    mpirun(*launch, build("agent/time_split.c", "-pthread"), *steps, ranks=1,
           env={"MPROOF_COUNTERS": counters}, **options)
    return merged()


def share(row, kind):
    split = row["time_split"]
    return split[kind] / (sum(split.values()) - split["descheduled"])


def longest_routine(result, kind):
    return next(row for row in result["time_routines"] if row["kind"] == kind)


@pytest.mark.parametrize("counters", ["none", pytest.param("auto", marks=x86_only),
                                      pytest.param("software", marks=x86_only)])
def test_each_kind_of_time_is_found_in_its_phase_and_routine(counters):
    result = job("compute", "print", "fault", "call_kernel", "doze", counters=counters)
    for row in result["job"], *result["nodes"], *result["ranks"], *result["phases"]:
        assert list(row["time_split"]) == KINDS
        assert sum(row["time_split"].values()) == approx(row["seconds"], rel=1e-6)
    for phase, kind in [("compute", "compute"), ("print", "file_io"), ("fault", "kernel"),
                        ("call_kernel", "kernel"), ("doze", "blocked")]:
        assert share(named(result["phases"], phase), kind) > 0.5, phase
    assert result["job"]["time_split"]["blocked"] == approx(0.4, rel=0.25)
    assert [longest_routine(result, kind)["function"] for kind in ("file_io", "page_faults", "kernel", "blocked")] \
        == ["print", "fault", "call_kernel", "doze"]
    assert longest_routine(result, "blocked")["name"] == "usleep < doze"
    assert result["job"]["time_split"]["mpi"] == result["job"]["mpi_seconds_mean"]


def test_bytes_faults_and_memory_are_those_of_the_recorded_span():
    result = job("move_bytes", "grow")
    for row in result["job"], *result["nodes"], *result["ranks"]:
        assert [row["io_read_bytes"], row["io_write_bytes"]] == approx([2e6, 3e6], rel=0.01)
        assert 2**26 < row["peak_memory_bytes"] < 2**27 and row["threads"] == 1
        assert 2**26 / 2**21 <= row["page_faults"] < 2**26 / 4096 + 2000
    assert "page_faults" not in [advice["kind"] for advice in result["advice"]]


def test_a_main_thread_that_waits_for_its_workers_is_not_asleep():
    result = job("join_workers", launch=["--bind-to", "none"])
    assert share(result["job"], "compute") > 0.7 and result["job"]["threads"] == 3
    assert "sleeping" not in [advice["kind"] for advice in result["advice"]]


def test_threads_on_one_core_wait_for_it():
    cpu = min(os.sched_getaffinity(0))
    result = job("crowd", launch=["--bind-to", "none", need("taskset"), "-c", cpu])
    assert result["job"]["time_split"]["descheduled"] > 0.25
    assert [result["ranks"][0]["threads"], result["ranks"][0]["cpus"]] == [4, str(cpu)]
    assert result["advice"][0]["title"] == "4 threads share 1 core"


def test_workers_on_one_core_are_found_though_the_main_thread_never_waits_for_it():
    cpu = min(os.sched_getaffinity(0))
    result = job("join_workers", launch=["--bind-to", "none", need("taskset"), "-c", cpu])
    assert result["advice"][0]["title"] == "3 threads share 1 core"


def test_a_killed_rank_keeps_its_split_and_a_pause_stays_out_of_it():
    result = job("pause_recording", "doze", "resume_recording", "print", "print", "die", check=False)
    assert not result["complete"] and share(result["job"], "file_io") > 0.6


def test_energy_and_the_memory_limit_come_from_the_system():
    private = [need("unshare"), "--map-root-user", "--mount", "sh", "-ec"]
    if run(*private, "mount -t tmpfs none /sys/class", check=False).returncode:
        pytest.skip("needs a mount namespace")
    Path("meminfo").write_text("MemTotal: 75000 kB\n")
    run(*private, """mount --bind meminfo /proc/meminfo; mount -t tmpfs none /sys/class
        zone=/sys/class/powercap/intel-rapl:0; mkdir -p $zone
        echo package-0 > $zone/name; echo 10000000 > $zone/energy_uj; exec "$@" """, "sh",
        "mpirun", "-np", 1, "-x", f"LD_PRELOAD={LIBRARY}", "-x", "MPROOF_OUTPUT=run.h5", "-x", "MPROOF_ROOFS=none",
        build("agent/time_split.c", "-pthread"), "grow", "compute", "use_energy")
    result = merged()
    assert [row["joules"] for row in (result["job"], *result["nodes"], *result["ranks"])] == approx([50] * 3)
    assert result["nodes"][0]["memory_limit_bytes"] == 75000 * 1024
    assert [result["advice"][0]["kind"], result["advice"][0]["seconds"]] == ["memory_use", None]
    assert "Energy    50 J" in mproof("merge", "run.h5").stdout
