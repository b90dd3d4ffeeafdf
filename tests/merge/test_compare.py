"""mproof compare on profiles whose differences are known."""
import json
import math
import random
import re
from pathlib import Path

import pytest
from pytest import approx

from harness import merged, mproof
from made import NO_ROW, Profile, even_job, work
from tree.test_choice import add_node, call, main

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
    runs = even_job(**DENSE).write("a.h5"), even_job(seconds, ranks=8, flops=flops, dram=0.1).write("b.h5")
    for row in change(compared(*runs)), change(compared(*reversed(runs))):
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


def test_a_cause_points_the_way_of_the_change():
    result = compared(even_job(flops=3, dram=0).write("a.h5"),
                      even_job(10, machine=dict(peak=225), flops=69, dram=0).write("b.h5"))
    row = change(result)
    assert row["cause"] == "work" and row["relation"] == "different problem"
    assert row["explanation"] == "23x the FLOPs; despite 2.25x the compute peak"
    assert row["verdict"].startswith("This is a different problem") and "10x slower" in row["verdict"]


@pytest.mark.parametrize("seed", range(20))
def test_any_cause_has_moved_the_time_that_way(seed):
    dice = random.Random(seed)

    def job(path):
        seconds = 2 ** dice.uniform(-2, 2)
        return even_job(seconds, dice.choice([1, 2, 4]), seconds * dice.choice([1, 0.6]),
                        dict(dram=dice.choice([5, 10, 20]), peak=dice.choice([50, 100, 200])),
                        flops=dice.choice([0.5, 2, 6]), dram=dice.choice([0.01, 0.3, 0.7])).write(path)
    row = change(compared(job("a.h5"), job("b.h5")))
    helps = {"work": 1 / row["work_ratio"], "traffic": 1 / row["traffic_ratio"], "bandwidth": row["bandwidth_ratio"],
             "balance": row["balance_ratio"], "communication": row["communication_ratio"]}
    if row["cause"] not in (None, "communication"):
        shown = float(re.search(r"([\d.]+)x the", row["explanation"])[1])
        helps[row["cause"]] = 1 / shown if row["cause"] in ("work", "traffic") else shown
    assert (row["cause"] is None) == (abs(math.log(row["speedup_over_first"])) < 0.05)
    assert row["cause"] is None or (helps[row["cause"]] > 1) == (row["speedup_over_first"] > 1)


def test_more_ranks_on_far_more_work_is_no_scaling():
    row = change(compared(even_job(**DENSE).write("a.h5"), even_job(11, ranks=4, flops=640, dram=1).write("b.h5")))
    assert (row["relation"], row["scaling"], row["scaling_efficiency"]) == ("different problem", None, None)


def with_functions(path, program, flops, **seconds):
    profile = even_job(sum(seconds.values()), flops=flops, dram=1)
    profile.attributes["program"] = program
    for line, (name, time) in enumerate(seconds.items()):
        profile.code(name, time, depth=0, line=line, **work(flops / len(seconds), 0.5))
        profile.add("libraries", name="MPI" if name == "poll" else "libblas.so", seconds=2 * time)
    return profile.write(path)


def test_the_routine_that_changed_is_named():
    result = compared(with_functions("a.h5", "solver", 2, force=1, pack=0.5, old=0.1),
                      with_functions("b.h5", "solver-new", 2, force=1, pack=1.5, new=0.2))
    rows = [row for row in result["functions"] if row["run"] == "b.h5"]
    assert [(row["name"], row["added_seconds"]) for row in rows] \
        == [("pack", 1), ("new", approx(0.2)), ("old", approx(-0.1)), ("force", 0)]
    assert rows[0]["speedup_over_first"] == approx(1 / 3) and rows[2]["flops"] is None
    assert change(result)["relation"] == "same problem" and "changed most is pack" in change(result)["verdict"]
    text = mproof("compare", "a.h5", "b.h5").stdout
    assert "  pack\n" in text and "force" not in text


def test_a_routine_that_was_uneven_is_called_that():
    for path, longest in ("a.h5", 1.6), ("b.h5", 1):
        profile = even_job(2, flops=2, dram=1)
        profile.add("tree", caller=NO_ROW, name="solver", seconds=4, mpi_seconds=0, thread_seconds=0, samples=1000)
        profile.code("force", 1, depth=0, longest_seconds=longest, busy_threads=2, **work(4, 2))
        profile.write(path)
    row = compared("a.h5", "b.h5")["functions"][1]
    assert (row["cause"], row["explanation"]) == ("balance", "load balance 100% against 62%")


def test_less_time_in_mpi_is_not_said_to_work_against_a_gain():
    row = change(compared(even_job(10, useful=9, flops=9, dram=0).write("a.h5"),
                          even_job(1.8, useful=0.9, flops=0.9, dram=0).write("b.h5")))
    assert row["explanation"] == "0.1x the FLOPs; despite 50% of the time in waiting and transfers against 10%"


def test_libraries_are_compared():
    result = compared(with_functions("a.h5", "solver", 2, dgemm_wide=1, poll=0.5),
                      with_functions("b.h5", "solver", 2, dgemm_narrow=3, poll=1))
    assert [(row["name"], row["added_seconds"], row["cause"]) for row in result["libraries"] if row["run"] == "b.h5"] \
        == [("libblas.so", approx(2), "efficiency"), ("MPI", approx(0.5), "communication")]
    assert "library that changed most is libblas.so" in change(result)["verdict"]


def test_different_programs_are_called_that():
    row = change(compared(with_functions("a.h5", "lmp", 2, force=1), with_functions("b.h5", "gmx", 5, spread=3)))
    assert (row["relation"], row["cause"]) == ("different program", None) and "lmp and gmx" in row["verdict"]


def series(weak):
    """The solver scales, the halo exchange stops at 4 ranks, and the serial output at 8."""
    paths = []
    for ranks in 8, 1, 4, 2:
        size = ranks if weak else 1
        solve, output = 16 * size / ranks, (0.2 if ranks == 8 else 1 / ranks) * size
        halo = (size / ranks, size / ranks * {4: 2, 8: 4}.get(ranks, 1))
        profile = even_job(solve + halo[1] + output, ranks, solve + halo[0] + output, flops=80 * size / ranks, dram=0)
        profile.phase("halo", *[halo] * ranks)
        profile.phase("output", *[(output, output)] * ranks)
        if ranks > 1:
            profile.phase("late", *[(size / ranks, size / ranks)] * ranks)
        paths.append(profile.write(f"{ranks}.h5"))
    return paths


@pytest.mark.parametrize("weak", [False, True])
def test_scaling_series(weak):
    result = compared(*series(weak))
    halo = [row for row in result["scaling"] if row["phase"] == "halo"]
    assert [row["ranks"] for row in halo] == [1, 2, 4, 8]
    assert [row["speedup"] for row in halo] == approx([1, 2, 2, 2])
    assert [row["communication_efficiency"] for row in halo] == approx([1, 1, 0.5, 0.25])
    assert [(row["phase"], row["ranks"]) for row in result["scaling"] if row["stops_first"]] == [("halo", 4)]
    assert [row["speedup"] for row in result["scaling"] if row["phase"] == "late"] == [None, 1, 2, 4]
    assert ("weak" if weak else "strong") in result["scaling_verdict"]
    assert "stop scaling is halo: 50% at 4 ranks, as its communication" in result["scaling_verdict"]
    assert compared("1.h5", "2.h5", "2.h5")["scaling"] == []


def test_a_routine_that_is_a_phase_in_one_run_is_one_in_all():
    for ranks, waiting, checks in (1, 0.04, 0.8), (2, 10, 2), (4, 20, 4):
        tree = main(call("forces", 80 / ranks, call("pack", 1 / ranks)), call("check", 0, call("MPI_Barrier", checks)),
                    call("halo", 0.2 / ranks, call("MPI_Wait", waiting)), call("search", 20 / ranks))
        add_node(Profile(), tree, ranks).write(f"{ranks}.h5")
    assert "halo" not in [row["name"] for row in merged("1.h5")["phases"]]
    result = compared("1.h5", "2.h5", "4.h5")
    assert change(result, "halo", run=0)["seconds"] == approx(0.24)
    assert "stop scaling is halo" in result["scaling_verdict"]
    assert [row["computation_scaling"] for row in result["scaling"] if row["phase"] == "halo"] == [1, None, None]


def test_a_routine_that_one_run_divides_is_divided_in_both():
    for path, other in ("a.h5", 10), ("b.h5", 90):
        forces = call("forces", 30, call("pairs", 40 + other / 10), call("mesh", 20))
        add_node(Profile(), main(forces, call("update", other))).write(path)
    assert "pairs" not in [row["name"] for row in merged("b.h5")["phases"]]
    result = compared("a.h5", "b.h5")
    assert [change(result, name)["added_seconds"] for name in ("pairs", "mesh", "forces (rest)")] == approx([8, 0, 0])


def test_a_paper_s_table_shows_what_the_terminal_does():
    profile = even_job(2.5, flops=2, dram=1e-6, l1=10)
    for rank in profile.tables["ranks"]:
        rank["tool_ns"] = 0.5e9
    table = mproof("export", profile.write(), "-f", "markdown", "--table", "job", "--columns", "seconds,gflops,intensity")
    assert table.stdout.splitlines()[-1] == "| 2 | ~2 | cached |"


def stalled(seconds, **split):
    profile = even_job(seconds, **DENSE)
    for rank in profile.tables["ranks"]:
        rank.update({f"{kind}_seconds": split.get(kind, 0) for kind in ("file_io", "system_call", "page_fault", "blocked", "descheduled", "device")})
    return profile


def test_time_off_the_core_is_a_cause_and_follows_no_roof():
    row = change(compared(stalled(1.1, blocked=0.1).write("a.h5"), stalled(3.1, blocked=0.1, file_io=2).write("b.h5")))
    assert row["cause"] == "file_io" and row["explanation"].startswith("2.00 s in file I/O against 0")
    Path("next.json").write_text(json.dumps({"cores": 4, "roofs": [{"name": "peak", "gflops": 400}]}))
    assert change(compared("b.h5", "--project", "next.json"))["seconds"] == approx(2.6)
