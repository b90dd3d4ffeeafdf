"""Jobs that run natively between bursts notice nothing, and their FLOPs agree with arithmetic."""
import re
import time
from pathlib import Path

import pytest
from engine.guests import plugin
from harness import build, merged, mpirun, named, x86_only

pytestmark = x86_only

REGULAR_EVENTS = ["regular", "shared_wrapper", "parallel", "in_another_thread", "late_thread", "late_child",
                  "late_handler", "rewritten_code", "system_calls", "small_stack", "parallel_in_another_thread",
                  "resumed_in_region", "late_cancellation", "small_signal_stack"]


def run_steps(event, check=True, **settings):
    """The true FLOPs of the steps, and the profile. Without a cache model, whose windows are
    counted too, the share that runs natively does not depend on the machine's speed."""
    result = mpirun("--bind-to", "none", build("bursts/steps.c", "-fopenmp", "-fexceptions", "-Wl,-z,now"),
                    event, ranks=1, check=check,
                    env={"MPROOF_MODEL": "none", "OMP_WAIT_POLICY": "passive",
                         "PLUGIN_2": plugin("DOUBLE"), "PLUGIN_4": plugin("SINGLE"), **settings})
    return int(result.stdout), merged()


@pytest.mark.parametrize("event", REGULAR_EVENTS)
def test_regular_work_comes_out_exact(event):
    flops, profile = run_steps(event)
    steps = named(profile["phases"], "step")
    assert steps["flops_estimated"] and steps["flops"] == flops
    assert profile["complete"] and (event == "late_child" or not profile["job"]["undercounted"])


@pytest.mark.parametrize("event", ["marked_in_region", "two_parents"])
def test_work_goes_to_the_phases_that_it_was_in(event):
    _, profile = run_steps(event)
    assert [named(profile["phases"], name)["flops"] for name in ("first", "second")] == [8e8, 4e8]


def test_functions_and_threads_are_extrapolated_with_the_totals():
    _, profile = run_steps("parallel")
    work = named(profile["functions"], "work")
    assert work["flops_estimated"]
    assert work["flops"] == pytest.approx(profile["job"]["flops"], rel=1e-3)
    with pytest.importorskip("h5py").File("run.h5") as file:
        assert sorted(file["threads"]["flops"]) == pytest.approx([1.1e9, 1.9e9], rel=1e-3)
        # More than the first thread's steps, so the worker ran natively as well.
        assert file["ranks"]["flops_extrapolated"][0] > 0.8e9


def test_a_library_that_is_replaced_between_bursts_runs_as_it_is_now():
    flops, profile = run_steps("reloaded_library")
    assert named(profile["phases"], "step")["flops"] == pytest.approx(flops, rel=0.05)


def test_a_long_step_behind_a_familiar_site_is_taken_back():
    flops, profile = run_steps("long_late_step")
    steps = named(profile["phases"], "step")
    assert steps["flops"] == pytest.approx(flops, rel=0.05)


def test_a_killed_rank_keeps_its_native_steps():
    flops, profile = run_steps("killed", check=False)
    assert named(profile["phases"], "step")["flops"] == pytest.approx(flops, rel=1e-3)


def test_bursts_follow_the_wall_clock_that_all_ranks_share():
    began = time.time_ns()
    run_steps("regular", MPROOF_LOG="engine:trace")
    logs = "".join(path.read_text() for path in Path("mproof-log").iterdir())
    ends = [int(end) for end in re.findall(r"level \d until (\d+)", logs)]
    longest_period = 2**30
    assert began < min(ends) and max(ends) < time.time_ns() + longest_period


def test_software_counts_in_full():
    flops, profile = run_steps("regular", MPROOF_COUNTERS="software")
    steps = named(profile["phases"], "step")
    assert (steps["flops"], steps["flops_estimated"], steps["flops_error"]) == (flops, False, 0)
