"""Real jobs: the balance figures, mixed nodes, and each kind of advice with its repair."""
import json
import os
from pathlib import Path

import pytest
from pytest import approx

from agent.jobs import cluster, exports
from harness import (BUILD, build, cpu_has, merged, mpirun, mproof, named, need, run, x86_only)

PITFALLS = BUILD / "examples/pitfalls"
SOFTWARE = {"MPROOF_COUNTERS": "software"}
SMALL_CACHES = "l3:1(size=8MiB) l2:1(size=1MiB) l1d:1(size=32KiB) core:1 pu:1"


def eventually(test):
    """Other programs can take a rank's core for a while, so a test of times gets three tries."""
    for _ in range(2):
        try:
            return test()
        except AssertionError:
            pass
    return test()


def kinds(result):
    """The largest finding of each kind."""
    return {row["kind"]: row for row in reversed(result["advice"])}


def test_the_balance_example_on_two_nodes():
    def test():
        run(*cluster("a:2,b:2"), *exports(MPROOF_COUNTERS="none"), build("merge/balance.c"))
        job = merged()["job"]
        assert [job[key] for key in ("load_balance", "communication_efficiency",
                                     "parallel_efficiency", "imbalance_percent", "between_nodes",
                                     "within_nodes")] \
            == approx([0.625, 0.8, 0.5, 60, 5 / 6, 0.75], rel=0.1)
    eventually(test)


def test_a_mixed_job_is_reported_by_type():
    for node, cores, dram in ("a", 1, 10), ("b", 1, 10), ("c", 4, 30):
        Path(f"{node}.sh").write_text(f"export HWLOC_SYNTHETIC='package:1 l3:1 core:{cores} pu:1' "
                                      f"MPROOF_ROOFS={node}.json")
        Path(f"{node}.json").write_text(json.dumps({"replace": True, "cores": 1, "roofs": [
            {"name": "DRAM", "gbytes_per_s": dram}, {"name": "peak", "gflops": 50}]}))
    run(*cluster("a:1,b:1,c:1"), *exports(MPROOF_ROOFS=None), BUILD / "examples/triad", 10**5, 10)
    result = merged()
    small, large = sorted(result["types"], key=lambda row: -row["nodes"])
    assert [small["nodes"], large["nodes"]] == [2, 1]
    assert [row["dram_roof_gbytes_per_s"] for row in (small, large, result["job"])] == [20, 30, 50]
    assert {row["type"]: row["ranks"] for row in result["type_phases"] if row["name"] == "triad"} \
        == {small["name"]: 2, large["name"]: 1}
    comparison = json.loads(mproof("compare", "run.h5", "--json").stdout)
    assert set(comparison["runs"]) == {small["name"], large["name"]}
    assert large["name"] in mproof("merge", "run.h5").stdout


def run_pitfall(name, *repaired, ranks=2, launch=(), **env):
    mpirun(*launch, PITFALLS, name, *repaired, ranks=ranks, env={**SOFTWARE, **env})
    return merged()


@x86_only
def test_three_times_the_work_shows_in_its_phase():
    def test():
        result = run_pitfall("imbalance")
        phase = named(result["phases"], "triangle")
        assert named(result["phases"], "square")["flops_imbalance_percent"] == 0
        assert phase["flops_max"] / phase["flops_min"] == approx(3, rel=0.01)
        assert phase["flops_imbalance_percent"] == approx(50, rel=0.01)
        assert phase["useful_seconds_max_rank"] == 1 and phase["imbalance_cause"] in ("work", "both")
        assert kinds(result)["imbalance"]["subject"] == "triangle"
    eventually(test)
    repaired = run_pitfall("imbalance", "repaired")
    assert repaired["job"]["flops_imbalance_percent"] < 1
    assert repaired["job"]["imbalance_cause"] in (None, "speed")


def check_advice(kind, analyse):
    """`analyse` runs a job, with "repaired" or without, and returns what mproof merge says."""
    def faulty():
        assert kind in kinds(analyse())

    def repaired():
        assert kind not in kinds(analyse("repaired"))
    eventually(faulty)
    eventually(repaired)


def test_waiting():
    check_advice("waiting", lambda *repaired: run_pitfall("waiting", *repaired))


@x86_only
def test_thread_imbalance():
    check_advice("thread_imbalance", lambda *repaired: run_pitfall(
        "thread_imbalance", *repaired, ranks=1, launch=["--bind-to", "none"]))


@x86_only
def test_slow_node():
    def analyse(*repaired):
        run(*cluster("a:1,b:1"), *exports(**SOFTWARE), PITFALLS, "slow_node", *repaired)
        result = merged()
        assert repaired or named(result["nodes"], "b")["slow"]
        return result
    check_advice("slow_node", analyse)


def test_shared_cores():
    one_cpu = [need("taskset"), "-c", min(os.sched_getaffinity(0))]
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")

    def analyse(*repaired):
        return run_pitfall("waiting", "repaired",
                           launch=["--bind-to", "none", *([] if repaired else one_cpu)])
    check_advice("shared_cores", analyse)


def roofs_that_it_reaches(result):
    """Roofs set by the faulty run itself, so that a busy machine cannot change the verdict."""
    hot = max(result["loops"], key=lambda loop: loop["seconds"])
    scalar = 2 * hot["gflops"] if hot["dram_gbytes_per_s"] < hot["gflops"] else 100 * hot["gflops"]
    dram = hot["dram_gbytes_per_s"] if hot["dram_gbytes_per_s"] > hot["gflops"] else 100 * scalar
    return {"replace": True, "cores": 1, "roofs": [
        {"name": "DRAM", "gbytes_per_s": dram},
        *({"name": f"{bits}", "gflops": scalar * (bits / 64 or 1), "precision_bits": 64,
           "vector_bits": bits} for bits in (0, 128, 512))]}


@x86_only
@pytest.mark.parametrize("kind, function", [("memory_bound", "relax"),
                                            ("strided_access", "shift_particles"),
                                            ("scalar", "evaluate_one_by_one"),
                                            ("gathers", "look_up")])
def test_advice_on_loops(kind, function):
    if kind == "gathers" and not cpu_has("avx2"):
        pytest.skip("needs AVX2")

    def analyse(*repaired):
        result = run_pitfall(kind, *repaired, ranks=1, HWLOC_SYNTHETIC=SMALL_CACHES)
        if not repaired:
            Path("roofs.json").write_text(json.dumps(roofs_that_it_reaches(result)))
        result = merged("run.h5", "--roofs", "roofs.json")
        assert repaired or kinds(result).get(kind, {}).get("subject", "").startswith(function)
        return result
    check_advice(kind, analyse)
