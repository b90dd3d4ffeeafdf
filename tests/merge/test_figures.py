"""Every figure of mproof merge against arithmetic and numpy."""
import json
import math
import random
from pathlib import Path

import numpy
import pytest
from pytest import approx

from harness import merged, mproof, named
from made import GIGA, Profile, even_job, work

TOTALS = {"seconds", "flops", "l1_bytes", "dram_bytes", "gflops", "intensity", "flops_source",
          "dram_source"}
BALANCE = {"load_balance", "communication_efficiency", "parallel_efficiency", "imbalance_percent"}


def pick(row, *keys):
    return [row[key] for key in keys]


def warnings_of(result):
    return " ".join(result["warnings"])


def test_json_has_the_promised_keys():
    profile = even_job(flops=1, dram=1)
    profile.code("f", 0.5, depth=0)
    profile.code("f", 0.5)
    profile.call("MPI_Send", 0.1)
    result = profile.merged()
    assert pick(result, "schema", "complete", "warnings") == [1, True, []]
    assert set(result["job"]) >= {"ranks"} | TOTALS | BALANCE
    for table, keys in {"nodes": {"name", "type", "roofs"} | TOTALS,
                        "ranks": {"rank", "node", "mpi_seconds"} | TOTALS,
                        "phases": {"name", "calls"} | TOTALS | BALANCE,
                        "functions": {"name"} | TOTALS,
                        "loops": {"function", "file", "line"} | TOTALS,
                        "mpi": {"name", "calls", "bytes", "seconds"}}.items():
        assert set(result[table][0]) >= keys
    assert {"name": "DRAM", "gbytes_per_s": 20} in result["nodes"][0]["roofs"]
    assert {"name": "DP 512 FMA", "gflops": 200} in result["nodes"][0]["roofs"]


def test_no_key_occurs_twice():
    def check(pairs):
        assert len(dict(pairs)) == len(pairs), pairs
    profile = even_job(flops=1, dram=1)
    profile.code("f", 0.5)
    json.loads(mproof("merge", profile.write(), "--json").stdout, object_pairs_hook=check)
    json.loads(mproof("compare", "run.h5", "run.h5", "--json").stdout, object_pairs_hook=check)


def test_the_balance_example():
    profile = Profile()
    profile.node(), profile.node()
    for rank, useful in enumerate([4, 2, 3, 1]):
        profile.rank(useful, 5, node=rank // 2)
    job = profile.merged()["job"]
    assert pick(job, "load_balance", "communication_efficiency", "parallel_efficiency",
                "imbalance_percent", "between_nodes", "within_nodes", "gain_seconds") == approx(
                    [0.625, 0.8, 0.5, 60, 5 / 6, 0.75, 1.5])


def check_spread(row, prefix, values, ranks, nodes):
    holder = ranks[int(numpy.argmax(values))]
    assert pick(row, *(f"{prefix}_{key}" for key in ("min", "mean", "median", "max", "deviation"))) \
        == approx([f(values) for f in (min, numpy.mean, numpy.median, max, numpy.std)])
    assert pick(row, f"{prefix}_max_rank", f"{prefix}_max_node") == [holder, f"node{nodes[holder]}"]


def check_group(row, members, nodes):
    """`members` maps a rank to its (useful, seconds, counts)."""
    ranks = sorted(members)
    useful, seconds, counts = zip(*(members[rank] for rank in ranks))
    flops = [count["flops"] for count in counts]
    dram = [count["dram_read_bytes"] + count["dram_write_bytes"] for count in counts]
    node_means = [numpy.mean([members[rank][0] for rank in ranks if nodes[rank] == node])
                  for node in {nodes[rank] for rank in ranks}]
    mean = numpy.mean(useful)
    assert pick(row, "ranks", "seconds", "flops", "dram_bytes", "gflops", "intensity") == approx(
        [len(ranks), max(seconds), sum(flops), sum(dram), sum(flops) / max(seconds) / GIGA,
         sum(flops) / sum(dram)])
    assert pick(row, "load_balance", "communication_efficiency", "between_nodes", "within_nodes") \
        == approx([mean / max(useful), max(useful) / max(seconds), mean / max(node_means),
                   max(node_means) / max(useful)])
    for prefix, values in ("useful_seconds", useful), ("flops", flops), ("dram_bytes", dram):
        check_spread(row, prefix, values, ranks, nodes)


@pytest.mark.parametrize("seed", range(8))
def test_random_jobs_against_numpy(seed):
    chance = random.Random(seed)

    def figures():
        return (chance.randint(1, 16) / 4, 4 + chance.random(),
                work(chance.randint(1, 9), chance.uniform(1, 9)))

    profile = Profile()
    types = [profile.type(name) for name in "ab"]
    node_types = types + chance.choices(types, k=chance.randint(0, 4))
    for node_type in node_types:
        profile.node(type=node_type)
    nodes = [*range(len(node_types)), *chance.choices(range(len(node_types)), k=5 * seed)]
    chance.shuffle(nodes)
    whole = {rank: figures() for rank in range(len(nodes))}
    for rank, (useful, seconds, counts) in whole.items():
        profile.rank(useful, seconds, nodes[rank], **counts)
    phases = {name: {rank: figures() for rank in whole if rank == 0 or chance.random() < 0.7}
              for name in ("x", "y", "z")}
    for name, members in phases.items():
        profile.phase(name, *map(members.get, whole))

    def on(members, chosen):
        return {rank: row for rank, row in members.items() if chosen(nodes[rank])}

    result = profile.merged()
    check_group(result["job"], whole, nodes)
    for node in range(len(node_types)):
        check_group(named(result["nodes"], f"node{node}"), on(whole, node.__eq__), nodes)
    for name, members in phases.items():
        check_group(named(result["phases"], name), members, nodes)
    for row in result["types"] + result["type_phases"]:
        its_type = "ab".index(row.get("type", row["name"]))
        members = on(phases.get(row["name"], whole), lambda node: node_types[node] == its_type)
        check_group(row, members, nodes)

    chosen = merged("run.h5", "--node", f"node{nodes[0]}")
    check_group(chosen["job"], on(whole, nodes[0].__eq__), nodes)
    check_group(named(chosen["phases"], "y"), on(phases["y"], nodes[0].__eq__), nodes)


@pytest.mark.parametrize("counts, bound, limit, gflops", [
    (dict(flops=1, dram=4), "memory", "DRAM", 5),
    (dict(flops=50, dram=1), "compute", "DP 512 FMA", 200),
    (dict(flops=1, dram=0, l1=100, l2_bytes=50), "memory", "L2", 4),
    (dict(flops=1, dram=0, l1=100), "memory", "L1", 8),
    (dict(flops=2, dram=0, flops_dp_scalar=2, flops_fma=0), "compute", "DP scalar", 12.5),
    (dict(flops=2, dram=0, flops_dp_256=2, flops_fma=2), "compute", "DP 256 FMA", 100),
    (dict(flops=2, dram=0, flops_sp_512=2, flops_fma=2), "compute", "SP 512 FMA", 400),
    (dict(flops=2, dram=0, flops_sp=2), "compute", "SP 512 FMA", 400),
    (dict(flops=150, dram=0), "compute", "SP 512 FMA", 400),
    (dict(flops=2, dram=0, flops_dp_128=2, flops_fma=2), "compute", "DP 256 FMA", 100),
    (dict(flops=9, dram=0, flops_dp_scalar=1, flops_dp_512=8, flops_fma=9), "compute",
     "DP 512 FMA", 2 * 9 / (1 / 12.5 + 8 / 100)),
])
def test_the_roof_that_applies(counts, bound, limit, gflops):
    result = even_job(**counts).merged()
    share = 2 * counts["flops"] / gflops
    for row in result["job"], result["nodes"][0], result["phases"][0], result["ranks"][0]:
        assert pick(row, "bound", "limit") == [bound, limit]
        assert pick(row, "roof_share", "speedup") == approx([share, 1 / share])
    assert result["job"]["bound_gflops"] == approx(gflops)


def test_part_of_a_node_gets_the_roof_of_its_cores():
    profile = even_job(ranks=4, machine={"cores": 64}, flops=10, dram=1)
    profile.phase("alone", (1, 1, work(10, 1)))
    result = profile.merged()
    assert pick(result["job"], "peak_gflops", "dram_roof_gbytes_per_s") == [400, 20]
    assert pick(named(result["phases"], "alone"), "peak_gflops", "dram_roof_gbytes_per_s") \
        == [100, 10]
    assert pick(result["job"], "dram_read_share", "dram_write_share") == approx([0.15, 0.05])


def test_the_bound_of_mixed_nodes_is_the_sum_of_their_bounds():
    profile = Profile()
    for name, dram, peak in ("wide", 50, 10), ("narrow", 5, 100):
        node = profile.node(type=profile.type(name, dram=dram, peak=peak))
        profile.rank(1, 1, node, **work(4, 4)), profile.rank(1, 1, node, **work(4, 4))
    result = profile.merged()
    assert pick(named(result["types"], "wide"), "bound", "bound_gflops") == ["compute", 20]
    assert pick(named(result["types"], "narrow"), "bound", "bound_gflops") == ["memory", 10]
    assert pick(result["job"], "bound_gflops", "roof_share") == approx([30, 16 / 30])


def test_unknown_figures_are_null_with_a_reason():
    job = even_job().merged()["job"]
    assert pick(job, "flops", "gflops", "dram_bytes", "intensity", "flops_source", "bound") \
        == [None] * 6
    assert "not counted" in job["why_null"] and job["load_balance"] == 1
    job = even_job(flops=1, dram=0, l1=100).merged()["job"]
    assert pick(job, "dram_bytes", "intensity", "l1_intensity") == [0, None, 0.01]
    assert "DRAM" in job["why_null"]
    job = even_job(machine={"roofs": False}, flops=1, dram=1).merged()["job"]
    assert pick(job, "gflops", "roof_share", "why_null") == [2, None, "there are no roofs"]


def test_sources_that_differ():
    profile = Profile()
    profile.node(), profile.node(), profile.node()
    profile.rank(1, 1, 0, **work(1, 4))
    profile.rank(1, 1, 1, "papi", "uncore", **{**work(1, 4), "dram_write_bytes": math.nan})
    profile.rank(1, 1, 2, None, None)
    result = profile.merged()
    assert result["job"]["flops"] is None and "rank 2" in warnings_of(result)
    assert [node["dram_estimated"] for node in result["nodes"]] == [True, False, False]
    assert result["ranks"][1]["dram_estimated"]
    assert pick(merged("run.h5", "--node", "node[01]")["job"], "flops_source", "dram_source",
                "dram_bytes", "dram_write_bytes") == ["mixed", "mixed", 7 * GIGA, None]


@pytest.mark.parametrize("source, total, reads", [("core", None, 3 * GIGA), ("uncore", 3 * GIGA, None)])
def test_reads_are_the_total_only_where_they_hold_both_directions(source, total, reads):
    counts = {**work(1, 4), "dram_write_bytes": math.nan}
    profile = Profile()
    profile.rank(1, 1, 0, "papi", source, **counts)
    profile.phase("solve", (1, 1, counts))
    profile.code("kernel", 1, threads=1, **counts)
    result = profile.merged()
    for row in result["job"], *(result[table][0] for table in ("nodes", "ranks", "phases", "loops")):
        assert pick(row, "dram_bytes", "dram_read_bytes", "dram_source") == [total, reads, source]
        assert (row["intensity"] is None) == (row["bound"] is None) == (total is None)
        assert total or "do not count writes" in row["why_null"]
    assert result["job"]["dram_bytes_max"] == total


def test_unknown_mpi_time_leaves_rates_but_no_balance():
    profile = Profile()
    figures = [(math.nan, 3, work(4, 4, tool_ns=1)), (0.5, 3, work(4, 4, tool_ns=0))]
    for useful, seconds, counts in figures:
        profile.rank(useful, seconds, **counts)
    profile.phase("both", *figures)
    profile.phase("second", None, figures[1])
    profile.call("MPI_Recv", 5, 5)
    result = profile.merged()
    for row in result["job"], result["nodes"][0], named(result["phases"], "both"):
        assert pick(row, "seconds", "tool_seconds", "gflops", "flops_max") == [3, 1, 4, 4 * GIGA]
        assert pick(row, "load_balance", "communication_efficiency", "between_nodes", "within_nodes",
                    "gain_seconds", "useful_seconds_max", "mpi_seconds_mean") == [None] * 7
        assert "in MPI" in row["why_null"]
    assert pick(result["job"], "phase_load_balance", "phase_gain_seconds") == [None, None]
    assert pick(result["ranks"][0], "useful_seconds", "gflops") == [None, 2]
    assert named(result["phases"], "second")["load_balance"] == 1
    assert not {"imbalance", "waiting"} & {advice["kind"] for advice in result["advice"]}
    assert "efficiency unknown" in mproof("merge", "run.h5", "--all").stdout


def test_self_time_does_not_depend_on_which_rank_is_longest():
    profile = even_job(seconds=10)
    profile.phase("compute", (6, 6), (2, 2), parent=0)
    profile.phase("reduce", (0, 0), (0, 4), parent=0)
    assert named(profile.merged()["phases"], "solve")["self_seconds"] == approx(4)
    profile.phase("also outside", (9, 9), (9, 9), parent=0)
    assert named(profile.merged()["phases"], "solve")["self_seconds"] is None


def test_self_time_is_unknown_if_nodes_run_an_inner_phase_under_different_parents():
    for rank in range(2):
        part = Profile(world_size=2)
        part.node(f"node{rank}")
        part.rank(9, 9, rank=rank)
        parents = [part.phase(name, (3, 3)) for name in ("read", "write", "solve")]
        part.phase("file", (1, 1), parent=parents[rank])
        part.phase("dot", (1, 1), parent=parents[2])
        part.write(f"part{rank}.h5")
    assert {row["name"]: row["self_seconds"] for row in merged("part0.h5", "part1.h5")["phases"]} == {
        "read": None, "write": None, "solve": approx(2), "file": 1, "dot": 1}


@pytest.mark.parametrize("figures, words", [
    (dict(flops=1, dram=9), None),
    (dict(flops=0.1, dram=0.9), "so far below every roof"),
    (dict(flops=0.1, dram=0.9, useful=0.1), "in MPI for 90% of the time"),
    (dict(flops=60, dram=0.1, dram_error_bytes=0.3), "anything up to ~0.800; intensity ~150 FLOP/B"),
])
def test_the_summary_says_when_the_nearest_roof_or_the_intensity_means_little(figures, words):
    summary = " ".join(mproof("merge", even_job(**figures).write()).stdout.split("\n\n")[0].split())
    assert words in summary if words else " but " not in summary


def test_the_tools_own_time_is_neither_work_nor_imbalance():
    profile = Profile()
    profile.rank(3, 3, **work(2, 1, tool_ns=1))
    profile.rank(2, 3, **work(2, 1, tool_ns=0))
    result = profile.merged()
    assert pick(result["job"], "seconds", "tool_seconds", "gflops", "parallel_efficiency") \
        == [3, 1, 2, 1]
    assert [rank["gflops"] for rank in result["ranks"]] == [1, 1]
    assert result["advice"] == []


def test_imbalances_that_cancel_still_show():
    profile = Profile()
    profile.rank(4, 6), profile.rank(4, 6)
    step = profile.phase("step", (4, 6), (4, 6))
    profile.phase("a", (3, 3), (1, 3), parent=step)
    profile.phase("b", (1, 3), (3, 3), parent=step)
    result = profile.merged()
    assert pick(result["job"], "load_balance", "phase_load_balance") == approx([1, 2 / 3])
    assert {(row["kind"], row["subject"], row["seconds"]) for row in result["advice"]} \
        == {("imbalance", "a", 1), ("imbalance", "b", 1)}
    assert "phase by phase" in mproof("merge", "run.h5").stdout


@pytest.mark.parametrize("flops, cause", [(3, "work"), (1, "speed"), (1.5, "both")])
def test_more_work_is_told_from_less_speed(flops, cause):
    profile = Profile()
    profile.rank(1, 3, **work(1, 1)), profile.rank(3, 3, **work(flops, 1))
    assert profile.merged()["job"]["imbalance_cause"] == cause


def test_threads_without_the_idle_helpers():
    profile = even_job(ranks=1)
    for thread, (busy, wait) in enumerate([(1, 0), (0.5, 0.5), (0, 1), (0.001, 0)]):
        profile.add("threads", thread=thread, busy_seconds=busy, wait_seconds=wait)
    result = profile.merged()
    assert result["job"]["thread_balance"] == 0.5 and result["ranks"][0]["threads"] == 3


@pytest.mark.parametrize("cpus, at_stake", [(3, [0.4]), (2, []), (1, [])])
def test_a_spare_thread_loses_time_only_if_it_leaves_a_cpu_idle(cpus, at_stake):
    profile = Profile()
    profile.rank(1, 1, cpus=cpus)
    for thread, busy in enumerate([1, 0.8, 0]):
        profile.add("threads", thread=thread, busy_seconds=busy, wait_seconds=1 - busy)
    result = profile.merged()
    assert result["job"]["thread_balance"] == pytest.approx(0.6)
    assert [row["seconds"] for row in result["advice"] if row["kind"] == "thread_imbalance"] == pytest.approx(at_stake)


@pytest.mark.parametrize("gbytes, warned", [(1e-4, False), (1, True)])
def test_memory_accesses_that_the_model_never_saw(gbytes, warned):
    warnings = even_job(flops=1, dram=gbytes, unseen_bytes=gbytes).merged()["warnings"]
    assert any("never saw" in warning for warning in warnings) == warned


def two_nodes():
    profile = Profile()
    for node in profile.node(), profile.node():
        profile.rank(2, 2, node, **work(8, 8)), profile.rank(2, 2, node, **work(8, 8))
    return profile


def test_code_calls_and_series_are_joined_over_nodes():
    profile = two_nodes()
    for node in 0, 1:
        profile.code("spmv", 0.5 + node, node=node, **work(10, 10), entries=2, iterations=100)
        profile.call("MPI_Send", 1, node=node, line=5, file="a.c", bytes=8)
        profile.call("MPI_Send", 2, node=node, line=9, file="a.c", bytes=16)
    profile.add("series", node=0, start_seconds=0, seconds=2, flops=2e9, dram_bytes=0, mpi_share=0)
    for start in 0, 1:
        profile.add("series", node=1, start_seconds=start, seconds=1, flops=start * 4e9,
                    dram_bytes=1e9, mpi_share=start)
    result = profile.merged()
    (loop,) = result["loops"]
    assert pick(loop, "name", "seconds", "gflops", "roof_share", "iterations", "time_share") \
        == ["spmv at solver.c:10", 1, 20, 0.5, 200, 0.5]
    assert pick(result["mpi"][0], "calls", "bytes", "seconds") == [4, 48, 6]
    assert [pick(site, "site", "seconds") for site in result["sites"]] \
        == [["a.c:9", 4], ["a.c:5", 2]]
    assert [pick(row, "gflops", "dram_gbytes_per_s", "mpi_share") for row in result["series"]] \
        == [[1, 1, 0], [5, 1, 0.5]]


@pytest.mark.parametrize("dram, share", [(10, 0.5), (30, 1), (80, 2)])
def test_threads_that_run_a_loop_at_different_times(dram, share):
    profile = even_job(ranks=4, flops=1, dram=1)
    profile.code("copy", 1, threads=4, **work(1, dram))
    assert profile.merged()["loops"][0]["roof_share"] == approx(share)


def test_phases_nested_very_deeply():
    profile = even_job()
    for depth in range(3000):
        profile.phase(f"level {depth}", (1, 1), parent=depth)
    phases = profile.merged()["phases"]
    assert len(phases) == 3001 and named(phases, "level 2999")["depth"] == 3000


def test_filters():
    profile = even_job(seconds=10)
    inner = profile.phase("inner", (9, 9), (9, 9), parent=0)
    other = profile.phase("other", (0.5, 0.5))
    profile.code("hot", 8, phase=inner)
    profile.code("cold", 0.1, phase=other, line=20, total_seconds=8)

    def names(*arguments):
        result = profile.merged(*arguments)
        return [row.get("function", row["name"]) for row in result["phases"] + result["loops"]]

    assert names("--phase", "solve") == ["solve", "inner", "hot"]
    assert names("--phase", "o*") == ["other", "cold"]
    assert names("--min-self", "20") == ["inner", "hot"]
    assert names("--min-total", "20%") == ["solve", "inner", "hot", "cold"]
    refusal = mproof("merge", "run.h5", "--phase", "slove", check=False)
    assert refusal.returncode == 2 and 'did you mean "solve"' in refusal.stderr


def test_a_roofs_file_at_merge_time():
    Path("mine.json").write_text(json.dumps({
        "cores": 2,
        "roofs": [{"name": "DRAM", "gbytes_per_s": 4}, {"name": "L2", "hide": True},
                  {"name": "network", "gbytes_per_s": 12}],
        "points": [{"name": "gpu", "flops": 8e12, "bytes": 2e12, "seconds": 4}]}))
    result = even_job(flops=1, dram=4).merged("--roofs", "mine.json")
    roofs = {roof["name"] for roof in result["nodes"][0]["roofs"]}
    assert "network" in roofs and "L2" not in roofs
    assert result["job"]["roof_share"] == 2
    assert "above its roof" in warnings_of(result) and "roofs file" in warnings_of(result)
    assert pick(result["points"][0], "name", "gflops", "intensity") == ["gpu", 2000, 4]

    Path("mine.json").write_text('{"roofs": [\n{"name": }]}')
    refusal = mproof("merge", "run.h5", "--roofs", "mine.json", check=False)
    assert refusal.returncode == 1 and "mine.json: line 2" in refusal.stderr


def test_warnings_name_ranks_and_causes():
    profile = Profile(world_size=9)
    profile.type(origin=1)
    profile.rank(1, 1, **work(1, 40), undercounted=1)
    profile.rank(1, 1, **work(1, 40), rank=4, ending=1, current_call="MPI_Recv")
    result = profile.merged()
    assert not result["complete"] and result["job"]["undercounted"]
    for words in ("ranks 1-3, 5-8", "rank 4, in MPI_Recv", "on rank 0", "lower bounds",
                  'above its roof, at 400% of "DRAM"', "while other work ran"):
        assert words in warnings_of(result)
    assert "INCOMPLETE" in mproof("merge", "run.h5").stdout


def test_names_stay_text():
    names = {b'"q" \\ <b> =1': '"q" \\ <b> =1', b"\x1b[31m\n": "\\x1b[31m\\x0a",
             b"caf\xe9": "caf\\xe9", b"\xc2\x9b\xed\xa0\x80": "\\xc2\\x9b\\xed\\xa0\\x80",
             "求解".encode() * 40: "求解" * 40, b"%s%n": "%s%n"}
    profile = even_job()
    for name in names:
        profile.phase(name, (1, 1), (0.1, 1))
    assert {phase["name"] for phase in profile.merged()["phases"]} == {"solve", *names.values()}
    for command in ("merge", "run.h5"), ("compare", "run.h5", "run.h5"):
        text = mproof(*command, env={"LC_ALL": "de_DE.UTF-8"}).stdout
        assert "\x1b" not in text and "\ufffd" not in text and "1.00 s" in text
    table = mproof("merge", "run.h5").stdout.split("\nPhases")[1].split("  (shares")[0].splitlines()[1:]
    assert {len(line) + line.count("求") + line.count("解") for line in table} <= {99, 100}
