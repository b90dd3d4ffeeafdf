"""Counters that count wrongly, from the start or from the middle of a run."""
import pytest
from pytest import approx

import harness
from harness import named
from machines import (ALL_BOXES, AWAIT_CONTROLLERS, CPUS, FIRST_BOX, RAW, Machine, cas,
                      needs_double, phase, sabotage, warned, work)

pytestmark = needs_double

GB = 10**9
ZEN = CPUS["zen 4"]


def scaled(events, factor):
    return {encoding: {name: rate * factor for name, rate in counts.items()}
            for encoding, counts in events.items()}


def with_errors(flops=1, core=1, memory=1):
    events = {**scaled(ZEN.events, core), **scaled({0x1F03: ZEN.events[0x1F03]}, flops)}
    return ZEN.but(events=events, boxes={name: (count, scaled(events, memory))
                                         for name, (count, events) in ZEN.boxes.items()})


@pytest.mark.parametrize("source, error, believed", [
    *(("papi", dict(flops=factor), 0.98 < factor < 1.02) for factor in (0, 0.975, 0.985, 1.015, 1.025)),
    *(("uncore", dict(memory=factor), 0.85 < factor < 1.15) for factor in (0, 0.84, 0.86, 1.14, 1.16, 3)),
    *(("core", dict(core=factor), 0.75 < factor < 1.25) for factor in (0, 0.7, 0.8, 1.3)),
])
def test_a_source_is_believed_only_within_its_tolerance(source, error, believed):
    sources = Machine(with_errors(**error)).validate()["sources"]
    assert {row["name"]: row["works"] for row in sources} == {
        "papi": True, "uncore": True, "core": True, source: believed}


def test_one_wrong_width_is_enough():
    events = {**ZEN.events, 0x1F03: {**ZEN.events[0x1F03], "dp128": 0.5}}
    assert "DP SSE" in named(Machine(ZEN.but(events=events)).validate()["sources"], "papi")["reason"]


def test_counting_retries_while_waiting_for_memory_is_caught():
    cpu = CPUS["sandy bridge"]
    report = Machine(cpu.but(events={**cpu.events, 0x8010: {"dp": 1, "read": 1 / 8}})).validate()
    assert "DP from memory" in named(report["sources"], "papi")["reason"]


def test_swapped_precisions_are_caught():
    cpu = CPUS["zen 1"]
    events = {**cpu.events, 0xF003: cpu.events[0x0F03], 0x0F03: cpu.events[0xF003]}
    plan = Machine(cpu.but(events=events, counters=8)).validate()["plan"]
    assert 0xFF03 in [event["config"] for event in plan["events"]]


def test_half_the_true_count_leaves_flops_to_the_engine_and_bytes_to_the_next_source():
    profile = Machine(with_errors(flops=0.5, memory=0.5)).job(work(read=GB))
    job = profile["job"]
    assert (job["flops_source"], job["dram_source"]) == ("software", "core")
    assert job["dram_read_bytes"] == 2 * GB
    assert warned(profile, "FLOPs was dropped", "-50%") and warned(profile, "controllers", "-50%")


@pytest.mark.parametrize("fault, wait_ms, reason", [
    ("falling", 0, "a count fell"),
    ("unreadable", 0, "could no longer be read"),
    ("stale counts", 400, "went stale"),
    ("stale readings", 400, "went stale"),
    ("no running time", 400, "no running time"),
])
def test_core_counters_that_go_wrong_in_the_run_leave_null_and_the_reason(fault, wait_ms, reason):
    profile = Machine(ZEN, paranoid=2).job(
        phase("before", work(dp=GB, read=GB)), sabotage(RAW, fault), ("sleep", wait_ms),
        phase("after", work(dp=GB, read=GB)), ranks=1)
    for row in profile["job"], *profile["ranks"], *profile["phases"]:
        assert row["flops"] is row["dram_bytes"] is row["flops_source"] is row["dram_source"] is None
    assert profile["complete"] and warned(profile, "dropped during the run", reason)


@pytest.mark.parametrize("box, fault, reason", [
    (FIRST_BOX + 5, "stale counts", "a channel stopped counting"),
    (FIRST_BOX + 5, "falling", "a count fell"),
    (FIRST_BOX + 5, "unreadable", "could no longer be read"),
    (ALL_BOXES, "stale readings", "went stale"),
])
def test_controllers_that_go_wrong_in_the_run_give_way_to_the_next_source(box, fault, reason):
    """One dead channel of twelve is an error of 8%, which the known answers alone would pass."""
    profile = Machine(ZEN).job(AWAIT_CONTROLLERS, work(read=GB), AWAIT_CONTROLLERS,
                               sabotage(box, fault), ("sleep", 150), AWAIT_CONTROLLERS,
                               work(read=GB), ("sleep", 150), AWAIT_CONTROLLERS, ranks=1)
    assert (profile["job"]["dram_source"], profile["job"]["dram_read_bytes"]) == ("core", 2 * GB)
    assert warned(profile, "controllers were dropped", reason)


def test_an_empty_memory_slot_is_not_a_dead_channel():
    channels, events = cas(0x10A, 0x20A, 8)["uncore_imc_%d"]
    boxes = {"amd_umc_%d": (channels, events), "amd_umc_1%d": (4, dict.fromkeys(events, {}))}
    job = Machine(ZEN.but(boxes=boxes)).job(AWAIT_CONTROLLERS, work(read=GB), ranks=1)["job"]
    assert job["dram_source"] == "uncore" and job["dram_bytes"] == approx(GB, rel=1e-2)


def test_a_pause_gives_way_to_the_source_that_can_leave_it_out():
    profile = Machine(ZEN).job(AWAIT_CONTROLLERS, work(read=GB), ("pcontrol", 0), work(read=5 * GB),
                               ("pcontrol", 1), work(read=GB), ranks=1)
    assert (profile["job"]["dram_source"], profile["job"]["dram_read_bytes"]) == ("core", 2 * GB)


@pytest.mark.parametrize("core, reads", [(1, approx(GB, rel=5e-2)), (0, None)])
def test_a_neighbour_s_traffic_is_never_taken_for_the_job_s(core, reads):
    machine = Machine(with_errors(core=core))
    profile = machine.job(
        AWAIT_CONTROLLERS, phase("idle", work(read=GB), machine.others_work(0, 9), ("sleep", 150)),
        AWAIT_CONTROLLERS, ranks=1,
        env={"MPROOF_COUNTERS": "papi"})
    assert warned(profile, "controllers were dropped", "did not have its sockets to itself")
    assert profile["job"]["dram_source"] != "uncore" and profile["job"]["dram_read_bytes"] == reads


def test_without_estimates_of_their_own_phases_get_shares_by_time():
    profile = Machine(with_errors(core=0)).job(
        AWAIT_CONTROLLERS, phase("idle", work(read=GB), ("sleep", 100)), ranks=1, env={"MPROOF_COUNTERS": "papi"})
    assert (profile["job"]["dram_source"], profile["job"]["dram_bytes"]) == ("uncore", approx(GB, rel=5e-2))
    assert named(profile["phases"], "idle")["dram_bytes"] > 0 and warned(profile, "shares", "time outside MPI")


@pytest.mark.parametrize("busy, total", [(False, 3 * GB), (True, GB)])
def test_another_socket_counts_only_while_nobody_works_there(busy, total):
    """Its traffic is then the job's own, to remote memory."""
    machine = Machine(ZEN, sockets=2)
    machine.mpirun("taskset", "-c", 0, harness.build("papi/job.c", "-pthread"), *AWAIT_CONTROLLERS,
                   *work(socket=0, read=GB), *work(socket=1, read=2 * GB),
                   *machine.others_work(1, 9 * busy), "sleep", 300, *AWAIT_CONTROLLERS, ranks=1)
    profile = harness.merged()
    assert profile["job"]["dram_bytes"] == approx(total, rel=2e-2) and not warned(profile, "sockets")


def test_a_validation_that_crashes_leaves_the_job_to_the_engine():
    machine = Machine(ZEN, private_install=True)
    (machine.prefix / "lib/mproof/mproof-validate").write_text("#!/bin/sh\nprintf '{'; kill -SEGV $$\n")
    profile = machine.job(work(dp=GB), ranks=1)
    assert profile["job"]["flops_source"] == "software" and warned(profile, "mproof-validate failed")
