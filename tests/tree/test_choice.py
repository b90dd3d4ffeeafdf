"""Which routines become phases, and what is made of their samples, on trees with chosen figures."""
import random
import re

import pytest
from pytest import approx

from harness import mproof, named
from merge.made import NO_ROW, Profile, work

PROGRAM, ROUTINE, SYSTEM, MPI = range(4)
SAMPLE_SECONDS = 0.004


def call(name, seconds=0, *callees, kind=ROUTINE, once=False, library="solver", **counts):
    """`seconds` is its own time on each rank, or a list of each rank's."""
    kind = MPI if name.startswith("MPI_") else kind
    return {"name": name, "seconds": seconds, "callees": callees, "kind": kind, "once": once,
            "library": library, "counts": counts}


def main(*callees, seconds=0):
    return call("solver", 0, call("main", seconds, *callees, once=True), kind=PROGRAM, once=True)


def flatten(tree, caller, rows):
    rows.append((tree, caller))
    own = len(rows) - 1
    for callee in tree["callees"]:
        flatten(callee, own, rows)
    return rows


def add_node(profile, tree, ranks=2, work_shares=None):
    node, rows = profile.node(cores=ranks), flatten(tree, NO_ROW, [])
    times = [row["seconds"] if isinstance(row["seconds"], list) else [row["seconds"]] * ranks for row, _ in rows]
    in_mpi = [row["kind"] == MPI for row, _ in rows]
    flops = sum(row["counts"].get("flops", 0) for row, _ in rows)
    for (row, caller), seconds, mpi in zip(rows, times, in_mpi):
        samples = 0 if mpi else sum(seconds) / SAMPLE_SECONDS
        profile.add("tree", node=node, caller=caller, kind=row["kind"], name=row["name"], library=row["library"],
                    samples=samples, entries=ranks * row["once"] or 1e6, seconds=sum(seconds),
                    mpi_seconds=mpi * sum(seconds), thread_seconds=0,
                    **work(**{"flops": 0, "dram": 0, **row["counts"]}))
    for i in range(ranks):
        own = [seconds[i] for seconds in times]
        rank = profile.rank(sum(spent for spent, mpi in zip(own, in_mpi) if not mpi), sum(own), node,
                            **work(flops / ranks, 0))
        for row, (spent, mpi) in enumerate(zip(own, in_mpi)):
            profile.add("rank_tree", rank=rank, row=row, seconds=spent, mpi_seconds=mpi * spent,
                        **({"work_share": work_shares[i]} if work_shares else {}))
    return profile


def shares(tree, *arguments):
    return {row["name"]: round(100 * row["time_share"])
            for row in add_node(Profile(), tree).merged(*arguments)["phases"]}


def test_the_phases_are_what_the_main_loop_calls():
    loop = call("Verlet::run", 0.5, call("Pair::compute", 70, call("exp", 10, kind=SYSTEM)),
                call("Neighbor::build", 0, call("NPair::build", 12)), call("MPI_Allreduce", 3), once=True)
    tree = main(call("Input::file", 0, call("read_data", 4.5, once=True), loop, once=True))
    assert shares(tree) == {"Pair::compute": 80, "Neighbor::build": 12, "read_data": 4, "MPI_Allreduce": 3,
                            "(other)": 0}


def test_the_work_of_a_rank_that_no_sample_met_is_in_the_phases_too():
    tree = main(call("forces", 3, flops=6), call("update", 2, flops=2))
    result = add_node(Profile(), tree, work_shares=[1, 0]).merged()
    assert [named(result["phases"], name)["flops"] / result["job"]["flops"] for name in ("forces", "update")] == [0.75, 0.25]


def test_a_phases_mix_is_of_its_own_parts_whatever_its_ranks_are_given():
    mix = {"flops_dp": 6, "flops_sp": 0, "flops_half": 0, "flops_x87": 0, "flops_fma": 6}
    profile = add_node(Profile(), main(call("forces", 3, flops=6, **mix), call("update", 2, flops=2)))
    for rank in profile.tables["ranks"]:
        rank["flops"] /= 2
    assert named(profile.merged()["phases"], "forces")["fma_share"] == 1


def test_a_routine_with_most_of_the_run_is_divided_unless_its_kernels_are_shared():
    def forces(first, second):
        return call("forces", 10, call(first, 40), call(second, 30))
    update = call("update", 0, call("axpy", 10), call("dot", 10))
    assert shares(main(forces("pairs", "mesh"), update)) == {
        "pairs": 40, "mesh": 30, "update": 20, "forces (rest)": 10}
    assert shares(main(forces("axpy", "dot"), update)) == {"forces": 80, "update": 20}


def test_a_routine_with_nearly_all_of_the_run_is_divided_even_if_its_kernels_are_shared():
    def step(scale):
        return call("density", 10 * scale), call("potential", 5 * scale)
    assert shares(main(call("step", 0, *step(6)), call("first_step", 0, *step(2 / 3)))) == {
        "density": 60, "potential": 30, "first_step": 10}


def test_each_stage_of_a_run_is_divided_and_a_routine_is_one_phase_in_all():
    def stage(name, own):
        return call(name, 0, call("forces", 35), call(own, 15), once=True)
    assert shares(main(stage("minimise", "search"), stage("run", "move"))) == {
        "forces": 70, "search": 15, "move": 15}


def test_stacks_that_were_read_wrongly_do_not_make_a_stage_look_like_a_loop():
    breaks = 40
    stage = call("run", 0, call("forces", 45), call("move", 4), once=breaks + 1)
    tree = call("solver", 0, call("main", 0, stage, call("setup", 51), once=breaks), kind=PROGRAM)
    assert shares(tree) == {"setup": 51, "forces": 45, "move": 4}


def test_a_name_is_preferred_to_an_address_and_an_address_gets_its_callers():
    tree = main(call("solver+0x10", 1, call("MatMult", 49)), call("solver+0x20", 30),
                call("dgemm_", 0, call("dgemm_kernel", 20, library="libopenblas.so.0"), library="libopenblas.so.0"))
    assert shares(tree) == {"MatMult": 49, "solver+0x20 in main": 30, "dgemm_": 20,
                            "solver+0x10 in main (rest)": 1}


@pytest.mark.parametrize("unnamed, is_warned", [(70, True), (30, False)])
def test_a_stripped_program_is_told_how_to_get_names(unnamed, is_warned):
    warnings = add_node(Profile(), main(call("solver+0x20", unnamed), call("solve", 100 - unnamed))).merged()["warnings"]
    assert any("stripped" in warning for warning in warnings) == is_warned


def test_the_printed_tree_gives_a_routine_the_time_of_the_inner_functions_that_it_hides():
    inner = call("libpetsc.so+0x10", 10, call("libpetsc.so+0x20", 40, library="libpetsc.so"), library="libpetsc.so")
    add_node(Profile(), main(call("MatMult", 10, inner, library="libpetsc.so"), call("other", 40))).write()
    rows = mproof("merge", "run.h5").stdout.split("Call tree")[1].split("\n\n")[0]
    assert "+0x" not in rows and re.search(r"MatMult +60.0 s +60% +60% ", rows)


def test_a_generic_routine_gives_way_to_those_that_it_dispatches_to():
    tree = main(call("solve", 0, call("pressure", 40)), call("solver+0x10", 0, call("solve", 0, call("velocity", 20))),
                call("assemble", 40))
    assert shares(tree) == {"pressure": 40, "assemble": 40, "velocity": 20}


def test_routines_of_one_name_stay_apart_and_each_name_selects_its_phase():
    profile = add_node(Profile(), main(call("solve", 60, library="a.so"), call("solve", 40, library="b.so")))
    for name in "solve (a.so)", "solve (b.so)":
        assert [row["name"] for row in profile.merged("--phase", name)["phases"]] == [name]


def test_the_printed_tree_tells_rows_apart_by_names_that_can_be_pasted():
    def long(argument):
        return f"library::of::solvers::with::many::levels::Smoother<{argument}>::sweep"
    tree = main(call("down", 0, call("smooth", 20)), call("up", 0, call("smooth", 20)), call(long("float"), 20),
                call(long("double"), 20), call("fft", 10, call("libfftw3.so.3+0x10", 10, library="libfftw3.so.3")))
    profile = add_node(Profile(), main(call("cycle", 1, *tree["callees"][0]["callees"]), call("other", 200)))
    profile.merged()
    rows = mproof("merge", "run.h5").stdout.split("Call tree")[1].split("\n\n")[0]
    assert all(f" {name} " in rows for name in ("down", "up", "Smoother<float>::sweep", "Smoother<double>::sweep"))
    phases = profile.merged("--phases-at", "Smoother<float>::sweep", "--phases-at", "libfftw3+0x10")["phases"]
    assert {row["name"] for row in phases} == {long("float"), "libfftw3.so.3+0x10 in fft", "(other)"}


def test_a_routines_balance_in_the_tree_leaves_out_its_waiting():
    tree = main(call("output", [40, 0], call("MPI_Barrier", [0, 40])), call("forces", 60))
    rows = add_node(Profile(), tree).merged()["call_tree"]
    assert [(named(rows, name)["load_balance"], named(rows, name)["slowest_rank"])
            for name in ("output", "MPI_Barrier")] == [(0.5, 0), (0.5, 1)]


def test_phases_at_chooses_others_and_names_what_it_cannot_find():
    tree = main(call("forces", 10, call("axpy", 40)), call("update", 20, call("axpy", 30)))
    assert shares(tree, "--phases-at", "axpy", "--phases-at", "up*") == {
        "axpy": 70, "update (rest)": 20, "(other)": 10}
    refusal = mproof("merge", "run.h5", "--phases-at", "froces", check=False)
    assert refusal.returncode == 2 and 'did you mean "forces"' in refusal.stderr


def test_marked_phases_replace_the_automatic_ones_unless_they_cover_little():
    for marked_seconds, names in (80, {"marked"}), (5, {"marked", "forces", "update"}):
        profile = add_node(Profile(), main(call("forces", 50), call("update", 50)))
        profile.phase("marked", *[(marked_seconds, marked_seconds)] * 2)
        assert {row["name"] for row in profile.merged()["phases"]} == names
    assert {row["name"] for row in profile.merged("--phases-at", "forces")["phases"]} == {"forces", "(other)"}


@pytest.mark.parametrize("scale, is_real", [(1, True), (0.002, False)])
def test_an_imbalance_counts_only_beyond_the_noise_of_its_samples(scale, is_real):
    def each(*seconds):
        return [scale * spent for spent in seconds]
    tree = main(call("forces", each(60, 50)), call("update", each(40, 40)), call("MPI_Barrier", each(0, 10)))
    phase = named(add_node(Profile(), tree).merged()["phases"], "forces")
    assert phase["useful_seconds_max_rank"] == 0 and phase["load_balance"] == approx(55 / 60)
    assert (phase["gain_seconds"], phase["seconds"]) == approx((5, 60) if is_real else (0, 55 * scale))


def test_a_few_samples_make_no_dot():
    profile = add_node(Profile(), main(call("forces", 1, flops=2), call("brief", 0.02, flops=50)))
    profile.code("brief", 0.004, depth=0, **work(50, 1))
    result = profile.merged()
    assert named(result["phases"], "forces")["gflops"] == approx(2)
    for table in "phases", "functions", "call_tree":
        row = named(result[table], "brief")
        assert row["flops"] == approx(50e9) and row["gflops"] is None and row["roof_share"] is None
        assert "few samples" in row["why_null"]


@pytest.mark.parametrize("seed", range(4))
def test_any_trees_give_phases_that_add_up_to_each_rank(seed):
    chance = random.Random(seed)

    def grow(depth):
        callees = [grow(depth - 1) for _ in range(chance.randrange(4) if depth else 0)]
        return call(chance.choice([*"abcdefg", "solver+0x10", "MPI_Wait"]), [chance.random() for _ in range(3)],
                    *callees, once=chance.random() < 0.3, flops=chance.randrange(9))
    profile = Profile()
    for _ in range(3):
        add_node(profile, main(grow(4), grow(4)), ranks=3)
    result = profile.merged()
    assert len({row["name"] for row in result["phases"]}) == len(result["phases"])
    assert sum(row["flops"] for row in result["phases"]) == approx(result["job"]["flops"])
    assert sum(row["useful_seconds_mean"] * row["ranks"] for row in result["phases"]) == approx(
        sum(row["useful_seconds"] for row in result["ranks"]))
    on_one = profile.merged("--node", "node1")
    assert on_one["call_tree"][0]["total_seconds"] == approx(sum(row["seconds"] for row in on_one["ranks"]) / 3)
