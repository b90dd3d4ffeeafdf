"""The default where hardware counters work: their totals, and the engine in bursts for the rest."""
import h5py
import numpy
import pytest
from pytest import approx

from harness import named
from machines import (AWAIT_CONTROLLERS, COUNTS_WRITES, CPUS, OLD_KERNEL, Machine, has_bursts, needs_double,
                      phase, warned, work)

pytestmark = [needs_double, pytest.mark.skipif(not has_bursts, reason="the engine has no bursts here")]

GB = 10**9
# Enough for the engine to leave its warm-up. The played hardware sees only the step `work`.
SWEEPS, SWEEP_FLOPS = ("sweeps", "3000,100000"), 2 * 3000 * 100000
NAMED_EVENT = {"MPROOF_EVENTS": "icx::FP_ARITH_INST_RETIRED:SCALAR_DOUBLE"}


def test_totals_come_from_hardware_and_functions_from_the_engine():
    machine = Machine(COUNTS_WRITES, paranoid=2)
    profile = machine.job(phase("all", work(dp=GB, read=4 * GB, written=GB), SWEEPS), ranks=1)
    for row in profile["job"], *profile["nodes"], *profile["ranks"], *profile["phases"]:
        assert (row["flops"], row["flops_estimated"], row["flops_error"]) == (GB, False, 0)
        assert (row["flops_source"], row["dram_source"], row["dram_bytes"]) == ("papi", "core", 5 * GB)
        assert row["l1_bytes"] == approx(8 * SWEEP_FLOPS, rel=0.02)
    assert profile["job"]["l2_bytes"] is not None and profile["job"]["cycles"] > 0
    assert warned(profile, "cycles and instructions include")
    sweep = named(profile["functions"], "sweep")
    assert sweep["flops"] == approx(SWEEP_FLOPS, rel=0.02) and sweep["flops_estimated"]
    assert (sweep["flops_source"], sweep["dram_source"]) == ("software", "model")
    assert any(loop["function"] == "sweep" for loop in profile["loops"])
    with h5py.File("run.h5") as file:
        for column in "flops_extrapolated", "flops_error", "dram_error_bytes":
            assert numpy.isnan(file["ranks"][column]).all(), "they would describe the hardware's totals"
        assert file["ranks"]["extrapolated_ns"][0] > 0


def test_a_child_process_does_not_make_hardware_totals_a_lower_bound():
    job = Machine(COUNTS_WRITES, paranoid=2).job(work(dp=GB), ("child", 300), ranks=1)["job"]
    assert job["l1_bytes"] is not None and not job["undercounted"]


def test_the_rate_of_a_run_that_never_left_the_engine_is_marked():
    job = Machine("ice lake", paranoid=2).job(work(dp=GB), ("sweeps", "1,1000"), ranks=1)["job"]
    assert job["rate_estimated"] and not job["flops_estimated"]


def test_a_function_s_modelled_bytes_are_not_scaled_by_what_per_core_events_miss():
    cpu = CPUS["zen 4"]
    events = {**cpu.events, 0x4844: {"read": 0.3 / 64}}
    profile = Machine(cpu.but(events=events)).job(AWAIT_CONTROLLERS, work(read=GB), ("stream", 256 << 20), ranks=1)
    assert profile["job"]["dram_source"] == "uncore"
    assert named(profile["functions"], "stream")["dram_read_bytes"] == approx(256 << 20, rel=0.1)


@pytest.mark.parametrize("env, reason", [(NAMED_EVENT, "events that were named"), (OLD_KERNEL, "Linux 5.10"),
                                         ({"MPROOF_MODEL": "always"}, "MPROOF_MODEL")])
def test_the_engine_stays_out_where_it_would_spoil_what_hardware_counts(env, reason):
    profile = Machine(COUNTS_WRITES, paranoid=2).job(work(dp=GB, read=GB), ranks=1, env=env)
    job = profile["job"]
    assert (job["flops"], job["dram_read_bytes"]) == approx((GB, GB), rel=1e-5) and job["cycles"] > 0
    assert job["l1_bytes"] is None and not profile["functions"]
    assert warned(profile, "functions, loops and cache levels are unknown", reason)
    assert not warned(profile, "cycles and instructions include")
    if env is NAMED_EVENT:
        assert job["event_" + env["MPROOF_EVENTS"]] == approx(GB, rel=1e-5)


def test_an_engine_that_counts_in_full_takes_the_place_of_cycles_and_instructions():
    profile = Machine("zen 4", paranoid=2).job(work(dp=GB), ("sweeps", "1,1000"), ranks=1, env=OLD_KERNEL)
    assert (profile["job"]["flops"], profile["job"]["cycles"]) == (GB, None)
    assert named(profile["functions"], "sweep")["flops"] == 2000
    assert not warned(profile, "cycles and instructions include")
