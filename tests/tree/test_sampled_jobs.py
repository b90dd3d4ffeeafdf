"""The call trees of real jobs, under each counter source.

On a busy machine a routine's elapsed time grows, so these tests hold only what does not: where
things stand in the tree, FLOPs, processor time, and that times add up.
"""
import sys
from pathlib import Path

import pytest
from pytest import approx

from harness import SOURCE, TESTS, build, merged, mpirun, mproof, named, run, x86_only
from mpi.families import table

FLAGS = "-fopenmp", "-fno-optimize-sibling-calls"
each_source = pytest.mark.parametrize("counters", ["auto", "software", "none"])


def run_solver(scenario, counters="auto", ranks=1, flags=(), **options):
    program = build("tree/solver.c", *FLAGS, *flags)
    # A rank that yields its core while it waits is seldom sampled there.
    mpirun("--bind-to", "none", "--mca", "mpi_yield_when_idle", 0, program, scenario, ranks=ranks,
           env={"MPROOF_COUNTERS": counters}, **options)
    return merged()


def paths(profile):
    """The tree's rows by their paths, as in "main/step/forces"."""
    rows, found = profile["call_tree"], []
    for row in rows:
        found.append(row["name"] if row["parent"] is None else f"{found[row['parent_id']]}/{row['name']}")
    return dict(zip(found, rows))


def at(profile, ending):
    (row,) = [row for path, row in paths(profile).items() if path.endswith("/" + ending)]
    return row


def assert_adds_up(profile):
    rows = profile["call_tree"]
    mean_seconds = sum(rank["seconds"] for rank in profile["ranks"]) / len(profile["ranks"])
    assert rows[0]["total_seconds"] == approx(mean_seconds, rel=0.001)
    for row in rows:
        callees = sum(other["total_seconds"] for other in rows if other["parent_id"] == row["id"])
        assert row["self_seconds"] + callees == approx(row["total_seconds"])
    assert sum(row["time_share"] for row in profile["libraries"]) == approx(1)
    assert all(row["time_share"] <= 1 and row["total_share"] <= 1 for row in profile["functions"])


@x86_only
@pytest.mark.parametrize("counters", ["auto", "software"])
def test_routines_that_share_kernels_get_their_own_flops(counters):
    profile = run_solver("shared_kernels", counters)
    for routine, passes in ("forces", 250), ("pressure", 200), ("advance", 150):
        phase = named(profile["phases"], routine)
        assert phase["automatic"] and phase["flops_estimated"] and phase["flops_error"] < 0.15 * phase["flops"]
        # Bursts have a fraction of the samples, so that 5% is under three standard errors.
        margin = phase["flops_error"] if counters == "auto" else 0
        assert phase["flops"] == approx(400 * passes * 2 * 4096, rel=0.05, abs=margin)
    assert sum(row["flops"] for row in profile["phases"]) == profile["job"]["flops"]
    assert named(profile["libraries"], "solver")["flops"] == approx(profile["job"]["flops"], rel=0.02)
    assert_adds_up(profile)

    listed = merged("run.h5", "--phase", "advance")
    assert "axpy" in {row["name"] for row in listed["functions"]}
    assert "dot" not in {row["function"] for row in listed["functions"] + listed["loops"]}
    assert {row["phase"] for row in listed["phase_functions"]} == {"advance"}
    kernels = merged("run.h5", "--phases-at", "dot", "--phases-at", "ax*")["phases"]
    assert {row["name"] for row in kernels} == {"axpy", "dot", "(other)"}
    assert named(kernels, "dot")["flops"] == approx(400 * 150 * 2 * 4096, rel=0.02)


@pytest.mark.parametrize("counters", [pytest.param("software", marks=x86_only), "none"])
def test_routines_that_the_compiler_has_inlined_are_phases_too(counters):
    profile = run_solver("inlined", counters)
    assert at(profile, "inlined/dynamics/kick")
    kick, _ = (named(profile["phases"], name) for name in ("kick", "drift"))
    assert "kick" not in {row["name"] for row in profile["functions"]}
    assert_adds_up(profile)
    if counters == "software":
        assert kick["flops"] == approx(12 * 9000 * 2 * 4096, rel=0.001)
        listed = merged("run.h5", "--phase", "kick")
        assert {(row["name"].split()[0], row["function"], row["phase"]) for row in listed["loops"]} == {
            ("kick", "inlined", "kick")}
        assert [row["name"] for row in listed["functions"]] == ["inlined"]


@each_source
def test_imbalances_that_cancel_show_in_their_routines(counters):
    profile = run_solver("cancelling", counters, ranks=2)
    for routine, slowest in ("assemble", 0), ("solve", 1):
        phase = named(profile["phases"], routine)
        assert phase["useful_seconds_max_rank"] == slowest == at(profile, routine)["slowest_rank"]
        assert phase["library"] == "solver"
    barrier = at(profile, "cancelling/MPI_Barrier")
    assert barrier["total_seconds"] == approx(profile["job"]["mpi_seconds_mean"], rel=0.01)
    assert profile["job"]["phase_load_balance"] < profile["job"]["load_balance"]
    assert_adds_up(profile)


def test_imbalances_that_cancel_within_one_routine_show_for_the_job():
    job = run_solver("rotating", "none", ranks=2)["job"]
    assert job["phase_load_balance"] < job["load_balance"]


@each_source
def test_a_function_that_one_rank_runs_has_that_ranks_time(counters):
    profile = run_solver("root_only", counters, ranks=3)
    function = named(profile["functions"], "root_solve")
    assert function["seconds"] > 0.3 and function["slowest_rank"] == 0
    assert function["load_balance"] < 0.4 and function["library"] == "solver"
    if counters != "none" and profile["loops"]:
        loop = max(profile["loops"], key=lambda row: row["seconds"])
        assert (loop["function"], loop["slowest_rank"]) == ("root_solve", 0)
        assert loop["seconds"] == approx(function["seconds"], rel=0.3)
    assert named(profile["functions"], "main")["total_seconds"] >= function["seconds"]
    assert_adds_up(profile)


@each_source
def test_a_parallel_region_stands_under_the_routines_that_open_it(counters):
    profile = run_solver("regions", counters)
    assert at(profile, "fine/smooth")["thread_seconds"] > at(profile, "coarse/smooth")["thread_seconds"] > 0
    assert at(profile, "regions")["thread_seconds"] == approx(0.32, rel=0.25)
    assert {"fine", "coarse"} <= {row["name"] for row in profile["phases"]}
    assert not [path for path in paths(profile) if "GOMP" in path]


@x86_only
def test_a_regions_workers_share_their_flops_among_its_openers_by_work():
    profile = run_solver("shared_region", "software")
    assert at(profile, "monitor")["flops"] == approx(2 * 4000 * 2 * 4096, rel=0.05)


@each_source
def test_a_function_that_the_main_thread_shares_with_a_worker_has_the_time_of_one(counters):
    profile = run_solver("shared_region", counters)
    (cores,) = [rank["cores"] for rank in table("ranks")]
    (dot,) = [row for row in table("code") if row["function"] == "dot" and not row["depth"]]
    assert dot["longest_seconds"] == approx(dot["self_seconds"] / cores, rel=0.2)
    assert named(profile["functions"], "dot")["seconds"] <= 1.01 * dot["longest_seconds"]


@each_source
def test_threads_that_come_and_go_are_sampled(counters):
    profile = run_solver("own_threads", counters)
    assert at(profile, "(other threads)/helper")["thread_seconds"] == approx(0.2, rel=0.25)


@pytest.mark.parametrize("flags", [[], ["-O0"]])  # From outside, a frame pointer ends the walk.
def test_sleep_is_the_time_of_the_routine_that_sleeps(flags):
    profile = run_solver("sleeping", "none", flags=flags)
    if not profile["time_routines"]:
        pytest.skip("the agent may not read the stacks of sleeping threads here")
    assert at(profile, "sleeping/checkpoint/nanosleep")["total_seconds"] > 0.3
    assert named(profile["phases"], "checkpoint")["time_split"]["blocked"] > 0.3


@each_source
def test_the_job_does_not_notice_the_samples(counters):
    program = build("tree/solver.c", *FLAGS)
    assert not mpirun(program, "unobtrusive", ranks=1, env={"MPROOF_COUNTERS": counters}).stdout
    assert at(merged(), "unobtrusive/spin")["total_seconds"] > 0


@pytest.mark.parametrize("counters", ["auto", "none"])
def test_fibers_signals_children_and_closed_libraries_survive_the_samples(counters):
    mpirun(build("tree/hazards.c", "-Wl,-z,now"), ranks=1, env={"MPROOF_COUNTERS": counters})
    assert at(merged(), "run_fiber/work")["total_seconds"] > 0


def test_an_old_loader_is_read_without_its_lock():
    assert not run(build("tree/old_loader.c", f"-I{SOURCE}", "-D_GNU_SOURCE"), timeout=20).stdout


@x86_only
@pytest.mark.parametrize("counters, flags", [("none", ["-O0"]), ("software", []), ("auto", ["-DNO_TABLE"])])
def test_callers_are_found_past_a_kernel_with_wrong_unwind_tables(counters, flags):
    profile = run_solver("bad_tables", counters, flags=flags)
    # Only in its last two instructions may frames that have returned be taken for its callers.
    anywhere = sum(row["total_seconds"] for row in profile["call_tree"] if row["name"] == "careless")
    assert at(profile, "bad_tables/multiply/careless")["total_seconds"] > max(0.1, 0.7 * anywhere)


@x86_only
def test_the_caller_whose_data_are_in_memory_gets_a_shared_kernels_traffic():
    profile = run_solver("shared_loads", "software")
    in_memory = at(profile, "shared_loads/in_memory")
    assert in_memory["dram_bytes"] > 0.75 * named(profile["functions"], "chase")["dram_bytes"] > 0


def test_a_killed_rank_keeps_its_tree():
    profile = run_solver("ends_early", "none", check=False)
    assert not profile["complete"] and at(profile, "assemble/spin")["total_seconds"] > 0


def test_a_stripped_program_is_named_by_its_libraries():
    profile = run_solver("cancelling", "none", ranks=2, flags=["-s"])
    assert named(profile["libraries"], "solver")["seconds"] > 0.2 and profile["functions"][0]["library"] == "solver"
    assert len({row["name"] for row in profile["phases"]}) == len(profile["phases"]) > 1


@pytest.mark.parametrize("counters", ["auto", "none"])
def test_python_functions_are_the_phases_also_where_compiled_code_calls_mpi(counters):
    pytest.importorskip("mpi4py")
    mpirun("--mca", "mpi_yield_when_idle", 0, sys.executable, "-B", TESTS / "tree" / "solver.py",
           env={"MPROOF_COUNTERS": counters})
    profile = merged()
    energy = "Grid.énergie" if sys.version_info >= (3, 11) else "énergie"
    assert {"density", energy} <= {row["name"] for row in profile["phases"]}
    assert at(profile, f"<module>/main/{energy}/spin")["library"] == "solver.py"
    assert [path for path in paths(profile) if "/main/density/" in path and path.endswith("MPI_Barrier")]
    assert not [path for path in paths(profile) if "PyEval" in path]


def test_the_tree_is_printed_and_exported():
    profile = run_solver("cancelling", "none", ranks=2)
    text = mproof("merge", "run.h5").stdout
    assert all(word in text.split("Call tree")[1] for word in ("assemble", "solve", "Libraries"))
    mproof("export", "run.h5", "-o", "run.folded")
    lines = dict(line.rsplit(" ", 1) for line in Path("run.folded").read_text().splitlines())
    assert any(path.startswith("solver;main;") and path.endswith(";assemble;spin") for path in lines)
    assert 1e-6 * sum(map(int, lines.values())) == approx(profile["job"]["seconds"], rel=0.01)
