"""Extrapolated FLOPs and modelled bytes carry their errors into every output."""
import csv
import re

import pytest

from harness import mproof, named
from made import Profile, even_job, work


def extrapolated(flops, error):
    return work(flops, 1, flops_extrapolated=0.9 * flops, flops_error=error)


def estimate(row):
    return row["flops_estimated"], row["flops_error"]


def line(text, start):
    return re.search(rf"^ *{start}.*", text, re.MULTILINE)[0]


def test_errors_add_linearly_and_exact_counts_add_none():
    profile = Profile()
    profile.node("bursts", cores=3), profile.node("hardware")
    profile.rank(1, 1, **extrapolated(10, 0.25))
    profile.rank(1, 1, **extrapolated(20, 0.5))
    profile.rank(1, 1, flops_source="papi", **work(5, 1))
    profile.rank(1, 1, node=1, flops_source="papi", **work(5, 1))
    profile.phase("solve", *[(1, 1, work(4, 1))] * 4)
    profile.add("node_phases", node=0, **extrapolated(12, 0.125))
    profile.add("node_phases", node=1, **work(4, 1))
    setup = profile.phase("setup", (1, 1, work(1, 1)))
    profile.add("node_phases", phase=setup, **work(1, 1, flops_extrapolated=0, extrapolated_ns=0, flops_error=0))
    for depth in 0, 1:
        profile.code("sweep", 0.5, depth=depth, **extrapolated(8, 0.5))
        profile.code("sweep", 0.5, depth=depth, node=1, **work(8, 1))
    result = profile.merged()
    assert estimate(result["job"]) == (True, 0.75e9)
    assert [estimate(row) for row in result["nodes"]] == [(True, 0.75e9), (False, 0)]
    assert [estimate(row) for row in result["ranks"]] == [(True, 0.25e9), (True, 0.5e9), (False, 0), (False, 0)]
    assert [estimate(named(result["phases"], name)) for name in ("solve", "setup")] == [(True, 0.125e9), (False, 0)]
    assert [estimate(row) for row in result["functions"] + result["loops"]] == [(True, 0.5e9)] * 2
    assert named(result["counts"], "flops_extrapolated")["count"] == 27e9
    rows = csv.DictReader(mproof("export", "run.h5", "-f", "csv", "--table", "nodes").stdout.splitlines())
    assert [estimate(row) for row in rows] == [("true", "750000000"), ("false", "0")]


@pytest.mark.parametrize("counts, expected", [
    ({"flops": 0, "extrapolated_ns": 1, "flops_extrapolated": 0, "flops_error": 0}, (True, 0)),
    ({"flops": 1, "flops_extrapolated": 1}, (True, None)),
    ({"flops": 1, "flops_extrapolated": 0, "extrapolated_ns": 0}, (False, 0)),
    ({}, (False, None))])
def test_what_counts_as_an_estimate(counts, expected):
    result = even_job(**counts).merged()
    assert estimate(result["job"]) == estimate(result["ranks"][0]) == estimate(result["phases"][0]) == expected


def test_code_that_does_not_say_is_not_called_exact_on_a_node_that_extrapolated():
    profile = even_job(flops=10, dram=1, flops_extrapolated=9, flops_error=0.1)
    profile.code("sweep", 0.5, **work(8, 1))
    assert estimate(profile.merged()["loops"][0]) == (True, None)


@pytest.mark.parametrize("error, mark, remark", [(0.2, "~", "(extrapolated; +-2%)"), (0.01, "", "(extrapolated)")])
def test_an_error_is_shown_unless_it_is_negligible(error, mark, remark):
    path = even_job(flops=10, dram=1, flops_extrapolated=9, flops_error=error,
                    thread_busy_ns=1, extrapolated_ns=0.9).write()
    text, page = mproof("merge", path).stdout, mproof("report", path, "-o-").stdout
    assert line(text, "Speed").split()[1] == f"{mark}20.0" and f"{mark}20.0" in line(text, "solve").split()
    assert f"software {remark}" in " ".join(text.split()) and f"engine {remark}" in page
    assert f"<p class=answer>{mark}20.0 GFLOP/s" in page
    assert ("~20.0 <small>±2%" in page) == ("(extrapolated, ±2%)" in page) == bool(mark)


def test_functions_and_loops_show_the_error_of_their_intensity():
    profile = even_job(flops=10, dram=4)
    profile.code("sweep", 0.5, depth=0, **work(8, 4, dram_error_bytes=1))
    profile.code("inner", 0.5, **work(8, 4))
    assert profile.merged()["functions"][0]["dram_error_bytes"] == 1e9
    text = mproof("merge", "run.h5").stdout
    assert re.search(r"~2\.00 +25% ", line(text, "sweep"))
    assert "+-" in line(text, "Functions") and "+-" not in line(text, "Loops")
    assert "~2.00 <small>±25%" in mproof("report", "run.h5", "-o-").stdout


def test_the_terminal_and_the_page_say_the_same():
    path = even_job(seconds=10, useful=1, flops=2, dram=9, tool_ns=0.5).write()
    text, page = " ".join(mproof("merge", path).stdout.split()), mproof("report", path, "-o-").stdout
    for start, end in ("it computes it is", "roof"), ("GB/s of DRAM", "FLOP/B"), ("= load", r"efficiency \S+"), ("mproof took", "that out"):
        assert re.search(f"{start}.*?{end}", text)[0] in page


def in_engine(native, busy=1):
    return {"flops": 10, "dram": 1, "thread_busy_ns": busy, "extrapolated_ns": native, "flops_error": 0}


@pytest.mark.parametrize("native, slowed", [(0, True), (0.84, True), (0.86, False), (1, False)])
def test_a_rate_is_an_estimate_if_much_of_the_work_ran_in_the_engine(native, slowed):
    profile = even_job(**in_engine(native))
    result = profile.merged()
    assert {row["rate_estimated"] for row in [result["job"], *result["nodes"], *result["ranks"], *result["phases"]]} == {slowed}
    text, page = mproof("merge", "run.h5").stdout, mproof("report", "run.h5", "-o-").stdout
    rate = "~20.0" if slowed else "20.0"
    assert line(text, "Speed").split()[1] == rate and rate in line(text, "solve").split()
    assert f"<p class=answer>{rate} GFLOP/s" in page
    why = "of the work ran inside the software engine, whose cost makes times too long and rates (~) too low"
    assert (why in " ".join(text.split())) == (why in page) == slowed


@pytest.mark.parametrize("delay, slowed", [(0.02, False), (0.04, True)])
def test_a_rate_is_an_estimate_if_the_engine_caused_much_delay(delay, slowed):
    profile = Profile()
    profile.rank(1, 1, **work(**in_engine(0.95), tool_ns=delay))
    assert profile.merged()["job"]["rate_estimated"] == slowed


def test_phases_and_code_are_judged_by_their_own_time_in_the_engine():
    profile = even_job(**in_engine(0.9))
    setup = profile.phase("setup", (0.1, 0.1, work(1, 1)))
    profile.add("node_phases", phase=setup, **work(**in_engine(0.01, busy=0.1)))
    profile.code("counted", 0.25, line=1, **work(1, 1, extrapolated_ns=0.4))  # two threads: 0.5 s
    profile.code("native", 0.25, line=2, **work(1, 1, extrapolated_ns=0.45))
    result = profile.merged()
    assert {row["name"].split()[0]: row["rate_estimated"] for row in result["phases"] + result["loops"]} == {
        "solve": False, "setup": True, "counted": True, "native": False}
    assert not result["job"]["rate_estimated"]
    assert "part of phase setup ran inside" in " ".join(mproof("merge", "run.h5").stdout.split())


def test_only_the_engine_slows_a_rate():
    profile = Profile()
    for index, sources in enumerate([("papi", "uncore"), ("papi", "model"), ("software", "uncore"), (None, None)]):
        profile.rank(1, 1, profile.node(f"node{index}"), *sources, **work(1, 1, thread_busy_ns=1))
    result = profile.merged()
    for rows in result["nodes"], result["ranks"]:
        assert [row["rate_estimated"] for row in rows] == [False, True, True, False]
