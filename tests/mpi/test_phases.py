"""Marked phases. Their FLOPs come from the software engine."""
import signal

import pytest

from families import (OURS, calls_and_bytes, each_family, phase_calls, phase_warnings, table,
                      wait_for_profile)
from harness import merged, named, x86_only

pytestmark = x86_only


def run_phases(scenario, *flags, mpi=OURS, ranks=1, **options):
    return mpi.run(mpi.build("phases.c", *flags), scenario, ranks=ranks,
                   env={"MPROOF_COUNTERS": "software"}, **options)


def run_to_early_end(scenario):
    code = run_phases(scenario, check=False).returncode
    wait_for_profile()
    return code


def flops():
    return {row["name"]: row["flops"] for row in merged()["phases"]}


@pytest.mark.parametrize("flags", [[], ["-fno-pie", "-no-pie"]], ids=["pie", "no-pie"])
def test_marked_phases_nest_and_are_joined_by_name(flags):
    OURS.run(OURS.build("phases.c", *flags), "nested", preload=False)
    run_phases("nested", *flags, ranks=2)
    assert flops() == {"whole": 2 * 14431, "outer": 8800, "inner": 800, "step 0": 28, "step 1": 28,
                       "recursive": 20000, "only on 0": 3, "only on 1": 3}
    assert phase_calls() == {"whole": 1, "outer": 4, "inner": 4, "step 0": 2, "step 1": 2,
                             "recursive": 1000, "only on 0": 1}
    phases = table("phases")
    assert phases[named(phases, "inner")["parent"]]["name"] == "outer"
    assert not phase_warnings()


def test_marks_on_one_rank_replace_the_automatic_phases_of_all():
    run_phases("one_rank_marks", ranks=2)
    assert flops() == {"marked": 10}


def test_mismatched_marks_keep_their_counts_and_get_one_warning():
    run_phases("mismatched", ranks=2)
    assert flops() == {"a": 42, "b": 640, "(unnamed)": 0, "never ended": 8000}
    assert phase_warnings() == ['phase "a" ends before a phase that began inside it']


def test_too_many_names_go_to_an_overflow_row():
    run_phases("many_names")
    counted = flops()
    assert 16000 < len(counted) <= 16384 and sum(counted.values()) == 20001
    assert counted["x" * 1023] == counted["name 15000"] == 1 < counted["(other phases)"]
    assert len(phase_warnings()) == 1


def test_self_time_is_unknown_where_an_inner_phase_also_runs_elsewhere():
    run_phases("several_parents", ranks=2)
    unknown = {row["name"] for row in merged()["phases"] if row["self_seconds"] is None}
    assert unknown == {"smooth", "residual", "read", "write"}


def test_nesting_past_the_limit_loses_only_the_innermost():
    run_phases("deep")
    assert set(flops()) == {"after", *(f"level {level}" for level in range(255))}
    assert phase_warnings() == ['phase "level 255" is left out: too many phases are open at once']


def test_threads_that_mark_one_phase_count_nothing_twice():
    run_phases("threads")
    assert phase_calls() == {"outer": 1, "threaded": 64 * 200}
    assert flops() == {"outer": 64 * 200 * 50, "threaded": 64 * 200 * 50}
    assert not phase_warnings()


def test_a_signal_handler_that_marks_and_aborts_does_not_hang():
    assert run_to_early_end("interrupted") == signal.SIGALRM
    profile = merged()
    assert named(profile["phases"], "loop")["calls"] > 0 and not profile["job"]["undercounted"]


@each_family
def test_pcontrol_conventions(mpi):
    outer_us, job_us = map(int, run_phases("pcontrol", mpi=mpi).stdout.split())
    assert flops() == {"outer": 321, "inner": 1, "region 5": 20}
    profile = merged()
    assert profile["job"]["flops"] == 321
    # The job's own readings enclose these, and leave out no more than the pause.
    assert named(profile["phases"], "outer")["seconds"] < 1e-6 * outer_us + 0.001
    assert profile["job"]["seconds"] < 1e-6 * job_us
    assert calls_and_bytes() == {"MPI_Barrier": (1, 0)}
    assert not table("messages") and not phase_warnings()


@pytest.mark.parametrize("ending", ["aborts", "exits", "killed"])
def test_open_phases_are_closed_when_a_rank_ends_early(ending):
    assert run_to_early_end(ending) != 0
    profile = merged()
    assert not profile["complete"]
    assert {row["name"] for row in profile["phases"]} == {"closed", "open"}
    still_open = named(profile["phases"], "open")
    assert 0.05 <= still_open["seconds"] <= profile["job"]["seconds"]
    assert still_open["flops"] == 2000 or ending == "killed"
