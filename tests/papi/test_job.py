"""Hardware counting inside an application: its threads, its own PAPI, its descriptors, its death."""
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import numpy
import pytest
from pytest import approx

import harness
from harness import named
from machines import AWAIT_RANK_READING, RAW, Machine, amounts, needs_double, phase, sabotage, warned, work

GB = 10**9


def counts_with_perf(event):
    if not shutil.which("perf"):
        return False
    result = subprocess.run(["perf", "stat", "-x,", "-e", event, "true"], capture_output=True, text=True)
    return result.returncode == 0 and result.stderr.strip()[:1].isdigit()


def skip_unless_page_faults_can_be_counted(machine):
    report = machine.validate({"DOUBLE_REAL_KERNEL": 1})
    if not named(report["sources"], "papi")["checks"]:
        pytest.skip("this kernel does not allow perf_event_open")


@needs_double
@pytest.mark.parametrize("name", ["zen 4", "zen 5"])
def test_all_threads_are_counted_by_the_real_kernel(name):
    """By PAPI's encodings and by the recipe's, with page faults standing in for FLOPs."""
    machine = Machine(name, paranoid=2)
    skip_unless_page_faults_can_be_counted(machine)
    machine.doctor()
    profile = machine.job(phase("old pool", ("pool", 3000)),
                          phase("short lives", *[("thread", 2000)] * 5), ("flicker", 3000),
                          phase("regrouped", ("pool", 1000), ("thread", 4000)), phase("churn", ("churn", 1500)),
                          ranks=1, env={"DOUBLE_REAL_KERNEL": 1, "JOB_HAS_POOL": 1, "MPROOF_COUNTERS": "papi"})
    assert profile["job"]["flops_source"] == "papi" and not warned(profile, "dropped")
    for phase_name, pages in ("old pool", 9000), ("short lives", 10000), ("regrouped", 7000), ("churn", 1500):
        assert pages <= named(profile["phases"], phase_name)["flops"] < pages * 1.03


@needs_double
def test_a_child_is_still_counted_after_frequent_phases():
    """Frequent phases have the events reopened as a group, which an older child would not inherit."""
    machine = Machine("zen 4", paranoid=2)
    skip_unless_page_faults_can_be_counted(machine)
    machine.doctor()
    profile = machine.job(("late-child", 20000), ranks=1, env={"DOUBLE_REAL_KERNEL": 1, "MPROOF_COUNTERS": "papi"})
    assert 20000 <= profile["job"]["flops"] < 25000


@needs_double
def test_a_thread_is_not_credited_with_the_work_of_all():
    Machine("zen 4", paranoid=2).job(work(dp=GB), ranks=1)
    with h5py.File("run.h5") as file:
        assert file["ranks"]["flops"][0] == GB and numpy.isnan(file["threads"]["flops"]).all()


@needs_double
def test_frequent_phases_change_to_a_group_and_lose_nothing():
    machine = Machine("zen 4", paranoid=2)
    profile = machine.job(("flicker", f"5000,{amounts(dp=1000)}"), ranks=1)
    assert named(profile["phases"], "flicker")["flops"] == profile["job"]["flops"] == 5_000_000
    assert {event.grouped for event in machine.opened("job")} == {0, 1}


@needs_double
def test_readings_that_are_held_up_do_not_reopen_the_events():
    machine = Machine("zen 3", paranoid=2)
    profile = machine.job(sabotage(RAW, "slow readings"), phase("one", work(dp=GB)), phase("two"), ranks=1)
    assert [event.config for event in machine.opened("job") if event.type == RAW] == [0x4844, 0x1F72, 0xF03]
    assert profile["job"]["flops"] == GB


@needs_double
def test_automatic_phases_add_up_although_readings_are_skipped():
    profile = Machine("zen 4", paranoid=2).job(*[(*work(dp=1e6), "allreduce", 300)] * 20)
    assert profile["job"]["flops"] == 40e6
    assert sum(row["flops"] for row in profile["phases"] if not row["depth"]) == approx(40e6)
    assert profile["job"]["tool_seconds"] is not None


@needs_double
def test_a_killed_rank_keeps_its_counts_without_a_phase_boundary():
    profile = Machine("zen 4", paranoid=2).job(("begin", "long"), work(dp=GB, read=GB), AWAIT_RANK_READING,
                                               ("raise", int(signal.SIGKILL)), ranks=1, check=False)
    assert not profile["complete"]
    assert profile["job"]["flops"] == named(profile["phases"], "long")["flops"] == GB


@needs_double
def test_reused_descriptors_are_neither_read_nor_closed():
    machine = Machine("zen 4", paranoid=2)
    profile = machine.job(work(dp=GB), ("reuse", 120), ranks=1)
    assert machine.result.stdout == "untouched\n"
    assert profile["job"]["flops"] is None and warned(profile, "could no longer be read")


@needs_double
@pytest.mark.parametrize("soft, hard, source", [(256, 4096, "papi"), (100, 100, "software")])
def test_descriptors_are_not_taken_from_a_short_allowance(soft, hard, source):
    machine = Machine("broadwell", paranoid=2)
    machine.mpirun("prlimit", f"--nofile={soft}:{hard}", harness.build("papi/job.c", "-pthread"),
                   ranks=1, env={"JOB_HAS_POOL": 1})
    profile = harness.merged()
    assert profile["job"]["flops_source"] == source
    assert warned(profile, "could not be opened", "Too many open files") == (source != "papi")


@needs_double
def test_an_application_with_its_own_papi_behaves_as_without_the_preload():
    """It takes all four counters for a while, and then calls PAPI_shutdown."""
    machine = Machine("skylake", paranoid=2)
    program = harness.BUILD / "tests/papi/own_papi"
    alone = machine.mpirun(program, ranks=1, preload=False)
    assert "counted: 4000000" in alone.stdout and "timer: 1, handler: 1" in alone.stdout
    preloaded = machine.mpirun(program, ranks=1)
    assert (preloaded.stdout, preloaded.stderr) == (alone.stdout, alone.stderr)
    assert machine.opened("own_papi")
    profile = harness.merged()
    assert profile["job"]["flops"] == approx(100e6, rel=0.05) and warned(profile, "multiplexed")


# It brings the cut-off forward, if there is one, so that the test need not wait for it.
HANG = "if (alarm(0)) ualarm(1000, 0); for (;;) pause();"


@needs_double
@pytest.mark.parametrize("fault", ["", "raise(SIGSEGV);", 'puts("Starting devices");', HANG])
def test_no_build_of_papi_can_harm_a_job(fault):
    """Only the validation loads it, and does without it if it crashes, hangs or spoils the answer."""
    machine = Machine("zen 4", private_install=True)
    Path("papi.c").write_text("#include <signal.h>\n#include <stdio.h>\n#include <unistd.h>\n"
                              f"int PAPI_library_init(int version) {{ {fault} return -version; }}")
    harness.run("cc", "-shared", "-fPIC", "papi.c", "-o", "broken.so")
    helper = machine.prefix / "lib/mproof/mproof-validate"
    helper.rename(helper.with_name("real-validate"))
    helper.write_text(f'#!/bin/sh\nLD_PRELOAD={Path.cwd() / "broken.so" if fault else ""} exec {helper.with_name("real-validate")} "$@"\n')
    helper.chmod(0o755)
    for env in {}, {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": "loaded"}:
        job = machine.job(("await", 0), work(dp=GB), ranks=1, env=env)["job"]
        assert (job["flops"], job["flops_source"], job["dram_source"]) == (GB, "papi", "uncore")
    loaded = "".join(path.read_text() for path in Path().glob("loaded.*"))
    assert "libhdf5" in loaded and "libpapi" not in loaded and "libpfm" not in loaded


def test_the_library_does_not_link_papi():
    linked = harness.run("ldd", harness.LIBRARY).stdout
    assert "libc.so" in linked and "papi" not in linked.replace(str(harness.BUILD), "") and "pfm" not in linked


@needs_double
@pytest.mark.parametrize("mode, reason", [("papi", "no hardware counters"),
                                          ("none", "MPROOF_COUNTERS is none")])
def test_without_counters_the_job_runs_and_figures_are_null_with_the_reason(mode, reason):
    machine = Machine(None)
    profile = machine.job(phase("some", ("allreduce", 3)), env={"MPROOF_COUNTERS": mode})
    for row in profile["job"], *profile["ranks"], *profile["phases"]:
        assert row["flops"] is row["dram_bytes"] is row["gflops"] is row["intensity"] is None
    assert profile["complete"] and warned(profile, "FLOPs are unknown", reason)
    assert named(profile["mpi"], "MPI_Allreduce")["calls"] == 6


@needs_double
def test_without_counters_the_default_is_silent_and_never_loads_papi():
    machine = Machine(None)
    profile = machine.job(ranks=1, env={"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": "loaded"})
    assert profile["job"]["flops_source"] == "software"
    assert not warned(profile, "hardware") and not machine.result.stderr
    loaded = "".join(path.read_text() for path in machine.root.parent.glob("loaded.*"))
    assert "libhdf5" in loaded and "libpapi" not in loaded


@needs_double
def test_software_can_be_asked_for_where_hardware_works():
    machine = Machine("zen 4")
    job = machine.job(ranks=1, env={"MPROOF_COUNTERS": "software"})["job"]
    assert (job["flops_source"], job["dram_source"]) == ("software", "model")
    assert not (machine.root / "log").read_text()


@harness.x86_only
def test_real_counters_agree_with_the_engine():
    if not counts_with_perf("instructions"):
        pytest.skip("`perf stat -e instructions true` finds no PMU here")
    jobs = {}
    for mode in "papi", "software":
        harness.mpirun(harness.BUILD / "examples/cg", env={"MPROOF_COUNTERS": mode})
        jobs[mode] = harness.merged()
    if jobs["papi"]["job"]["flops"] is None:
        pytest.skip(f"this PMU counts no FLOPs: {jobs['papi']['warnings']}")
    multiplexed = warned(jobs["papi"], "multiplexed")
    assert jobs["papi"]["job"]["flops"] == approx(jobs["software"]["job"]["flops"],
                                                  rel=0.1 if multiplexed else 0.02)
