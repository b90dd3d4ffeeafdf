"""mproof compare on profiles whose differences are known."""
import json
import math
from pathlib import Path

import pytest
from pytest import approx

from harness import mproof
from made import Profile, even_job, work

STREAM = dict(flops=1, dram=9)
DENSE = dict(flops=80, dram=0.1)


def compared(*arguments):
    return json.loads(mproof("compare", "--json", *arguments, check=False).stdout)


def change(result, phase=None, run=1):
    (row,) = [row for row in result["changes"]
              if row["phase"] == phase and row["run"] == result["runs"][run]]
    return row


def lopsided():
    profile = Profile()
    figures = [(1.5, 1.5, work(1.5, 13.5)), (0.5, 1.5, work(0.5, 4.5))]
    for useful, seconds, counts in figures:
        profile.rank(useful, seconds, **counts)
    profile.phase("solve", *figures)
    return profile


@pytest.mark.parametrize("first, second, cause, speedup", [
    (even_job(**STREAM), even_job(0.5, machine=dict(dram=20, peak=300), **STREAM), "bandwidth", 2),
    (even_job(**DENSE), even_job(0.5, machine=dict(dram=20, peak=200), **DENSE), "peak", 2),
    (even_job(flops=80, dram=0, l1=100), even_job(0.5, ranks=4, flops=40, dram=0, l1=50), "peak", 2),
    (even_job(**STREAM), lopsided(), "balance", 2 / 3),
    (even_job(**STREAM), even_job(2, useful=1, **STREAM), "communication", 0.5),
    (even_job(**STREAM), even_job(2, flops=2, dram=18), "work", 0.5),
    (even_job(**STREAM), even_job(0.25, flops=1, dram=2), "traffic", 4),
    (even_job(flops=5, dram=0, flops_dp_scalar=5),
     even_job(0.25, flops=5, dram=0, flops_dp_256=5), "vectors", 4),
    (even_job(flops=1, dram=4, l2_bytes=35, flops_dp_scalar=1),
     even_job(0.5, flops=1, dram=4, l2_bytes=10, flops_dp_128=1), "traffic", 2),
    (even_job(**STREAM), even_job(2, **STREAM), "efficiency", 0.5),
    (even_job(**STREAM), even_job(1.01, **STREAM), None, 1 / 1.01),
])
def test_what_explains_a_difference(first, second, cause, speedup):
    result = compared(first.write("a.h5"), second.write("b.h5"))
    for phase in None, "solve":
        assert change(result, phase)["cause"] == cause
        assert change(result, phase)["speedup_over_first"] == approx(speedup)


@pytest.mark.parametrize("seconds, flops, scaling, efficiency", [(0.3125, 20, "strong", 0.8),
                                                                 (1.25, 80, "weak", 0.8)])
def test_scaling_efficiency(seconds, flops, scaling, efficiency):
    row = change(compared(even_job(**DENSE).write("a.h5"),
                          even_job(seconds, ranks=8, flops=flops, dram=0.1).write("b.h5")))
    assert row["scaling"] == scaling and row["scaling_efficiency"] == approx(efficiency)


def test_node_types_of_one_job_are_compared_by_their_own_time():
    profile = Profile()
    for name, useful, dram in ("old", 2, 5), ("new", 1, 10):
        node = profile.node(type=profile.type(name, dram=dram))
        profile.rank(useful, 2, node, **work(**STREAM))
        profile.rank(useful, 2, node, **work(**STREAM))
    result = compared(profile.write())
    assert result["runs"] == ["old", "new"]
    assert [change(result)[key] for key in ("speedup_over_first", "gflops", "roof_share")] \
        == approx([2, 2, 0.9])
    assert change(result)["cause"] == "bandwidth"
    assert mproof("compare", even_job().write(), check=False).returncode == 2


def test_projection_moves_each_phase_by_its_own_roof():
    profile = Profile()
    for _ in range(2):
        profile.rank(2, 2.5, **work(81, 9.1))
    profile.phase("stream", *[(1, 1.5, work(**STREAM))] * 2)
    profile.phase("dense", *[(1, 1, work(**DENSE))] * 2)
    Path("next.json").write_text(json.dumps({"type": "next", "cores": 4, "roofs": [
        {"name": "DRAM", "gbytes_per_s": 80}, {"name": "peak", "gflops": 400}]}))
    result = compared(profile.write(), "--project", "next.json")
    assert [change(result, phase)["seconds"] for phase in ("stream", "dense", None)] \
        == approx([0.75, 0.5, 1.25])
    assert [change(result, phase)["cause"] for phase in ("stream", "dense")] == ["bandwidth", "peak"]
    assert change(result)["projected"] and not change(result, run=0)["projected"]
    assert change(compared("run.h5", "--project", "next.json", "--phase", "dense"))["seconds"] == 1.25
    assert "(projected)" in mproof("compare", "run.h5", "--project", "next.json").stdout

    refusal = mproof("compare", even_job().write(), "--project", "next.json", check=False)
    assert refusal.returncode == 1 and "FLOPs were not counted" in refusal.stderr


@pytest.mark.parametrize("counts", [dict(flops=5, dram=0, flops_dp_scalar=5, flops_fma=0),
                                    dict(flops=1, dram=0, l1=80, l2_bytes=80)])
def test_roofs_that_a_projection_lacks_grow_with_its_peak(counts):
    Path("next.json").write_text(json.dumps({"cores": 2, "roofs": [
        {"name": "DRAM", "gbytes_per_s": 80}, {"name": "peak", "gflops": 300}]}))
    result = compared(even_job(**counts).write(), "--project", "next.json")
    assert change(result)["speedup_over_first"] == approx(1.5)


def test_threshold():
    def status(second, percent):
        return mproof("compare", even_job().write("a.h5"), second.write("b.h5"), "--threshold",
                      percent, check=False).returncode

    assert [status(even_job(1.08), percent) for percent in ("5", "10%", "-1")] == [3, 0, 2]
    assert status(even_job(0.5), 0) == 0
    cut_short = even_job(0.5)
    cut_short.tables["ranks"][0]["ending"] = 1
    assert status(cut_short, 5) == 3


def test_a_phase_regresses_while_the_job_does_not():
    for path, seconds in ("a.h5", 0.2), ("b.h5", 0.4):
        profile = even_job()
        profile.phase("halo", (seconds, seconds))
        profile.phase(f"only in {path}", (0.1, 0.1))
        profile.write(path)
    result = compared("a.h5", "b.h5", "--threshold", 10)
    assert result["regression"] and change(result, "halo")["regression"]
    assert not change(result)["regression"]
    assert change(result, "only in b.h5")["speedup_over_first"] is None


def test_different_sources_are_noted():
    other = even_job(**STREAM)
    for rank in other.tables["ranks"]:
        rank["dram_source"] = 3
    notes = compared(even_job(**STREAM).write("a.h5"), other.write("b.h5"))["notes"]
    assert len(notes) == 1 and "model in a.h5, but uncore in b.h5" in notes[0]


def test_no_cause_is_named_without_the_time_in_mpi():
    even_job(2, useful=math.nan, **STREAM).write("a.h5")
    even_job(**STREAM).write("b.h5")
    for runs in ("a.h5", "b.h5"), ("b.h5", "a.h5"):
        row = change(compared(*runs))
        assert row["cause"] is None and "unknown" in row["explanation"]
