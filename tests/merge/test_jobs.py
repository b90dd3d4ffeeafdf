"""Real jobs: the balance figures, mixed nodes, and each kind of advice with its repair."""
import json
import os
import re
from pathlib import Path

import pytest
from pytest import approx

import ideal
from agent.jobs import cluster, exports
from harness import (BUILD, build, cpu_has, merged, mpirun, mproof, named, need, run, x86_only)

PITFALLS = BUILD / "examples/pitfalls"
SOFTWARE = {"MPROOF_COUNTERS": "software"}
SMALL_CACHES = "l3:1(size=8MiB) l2:1(size=1MiB) l1d:1(size=32KiB) core:1 pu:1"


def kinds(result):
    """The largest finding of each kind."""
    return {row["kind"]: row for row in reversed(result["advice"])}


def test_the_balance_example_on_two_nodes():
    run(*cluster("a:2,b:2"), *exports(MPROOF_COUNTERS="none"), build("merge/balance.c"))
    result = merged()
    useful = [rank["useful_seconds"] for rank in result["ranks"]]
    elapsed = result["job"]["seconds"]
    assert all(seconds > 0.99 * slept for seconds, slept in zip(useful, (0.4, 0.2, 0.3, 0.1)))
    mean, slowest_node = sum(useful) / 4, max(sum(useful[:2]), sum(useful[2:])) / 2
    assert [result["job"][key] for key in ("load_balance", "communication_efficiency",
                                           "between_nodes", "within_nodes")] \
        == approx([mean / max(useful), max(useful) / elapsed, mean / slowest_node,
                   slowest_node / max(useful)])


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
    return mpirun(*launch, PITFALLS, name, *repaired, ranks=ranks, env={**SOFTWARE, **env})


@x86_only
def test_three_times_the_work_shows_in_its_phase():
    run_pitfall("imbalance", MPROOF_MODEL="none")
    result = ideal.analysed()
    phase = named(result["phases"], "triangle")
    assert named(result["phases"], "square")["flops_imbalance_percent"] == 0
    assert phase["flops_max"] / phase["flops_min"] == approx(3, rel=0.01)
    assert phase["flops_imbalance_percent"] == approx(50, rel=0.01)
    assert phase["useful_seconds_max_rank"] == 1 and phase["imbalance_cause"] == "work"
    assert kinds(result)["imbalance"]["subject"] == "triangle"
    run_pitfall("imbalance", "repaired", MPROOF_MODEL="none")
    assert "imbalance" not in kinds(ideal.analysed())


def test_ranks_that_take_turns_need_the_sum_of_their_times():
    run_pitfall("waiting", MPROOF_COUNTERS="none")
    result = merged()
    assert result["job"]["seconds"] > 0.39 and result["job"]["useful_seconds_min"] > 0.19
    assert named(result["mpi"], "MPI_Recv")["calls"] == 10


def test_the_exit_line_and_the_summary_give_one_share_in_mpi():
    (share,) = re.findall(r"(\S+) in MPI", run_pitfall("waiting", MPROOF_COUNTERS="auto").stderr)
    assert re.search(f"^Time .*MPI {share}", mproof("merge", "run.h5").stdout, re.M)


@x86_only
@pytest.mark.parametrize("repaired", [[], ["repaired"]])
def test_thread_imbalance(repaired):
    run_pitfall("thread_imbalance", *repaired, ranks=1, launch=["--bind-to", "none"],
                MPROOF_MODEL="none")
    assert ("thread_imbalance" in kinds(ideal.analysed())) == (not repaired)


@x86_only
@pytest.mark.parametrize("repaired", [[], ["repaired"]])
def test_many_short_calls(repaired):
    run_pitfall("messages", *repaired, ranks=1, MPROOF_MODEL="none")
    assert ("messages" in kinds(ideal.analysed())) == (not repaired)


@x86_only
def test_slow_node():
    run(*cluster("a:1,b:1"), *exports(**SOFTWARE, MPROOF_MODEL="none"), PITFALLS, "slow_node",
        "repaired")
    assert kinds(ideal.analysed(slower={1: 2.5}))["slow_node"]["subject"] == "b"
    assert "slow_node" not in kinds(ideal.analysed())


@pytest.mark.parametrize("shared", [True, False])
def test_shared_cores(shared):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")
    one_cpu = [need("taskset"), "-c", min(os.sched_getaffinity(0))]
    run_pitfall("waiting", "repaired", launch=["--bind-to", "none", *one_cpu * shared],
                MPROOF_COUNTERS="none")
    assert kinds(merged()).get("shared_cores", {}).get("title", "").startswith("Ranks share") == shared


@x86_only
@pytest.mark.parametrize("kind, function, model", [("memory_bound", "relax", "always"),
                                                   ("strided_access", "shift_particles", "always"),
                                                   ("scalar", "evaluate_one_by_one", "none"),
                                                   ("gathers", "look_up", "none")])
def test_advice_on_loops(kind, function, model):
    if kind == "gathers" and not cpu_has("avx2"):
        pytest.skip("needs AVX2")
    settings = dict(ranks=1, HWLOC_SYNTHETIC=SMALL_CACHES, MPROOF_MODEL=model)
    run_pitfall(kind, **settings)
    assert kinds(ideal.analysed())[kind]["subject"].startswith(function)
    run_pitfall(kind, "repaired", **settings)
    assert kind not in kinds(ideal.analysed())
