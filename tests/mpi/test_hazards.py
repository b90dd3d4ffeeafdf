"""The job is the same with the preload as without it."""
from pathlib import Path

import pytest

from families import HERE, MPICH, OPEN_MPI, OURS, calls_and_bytes, each_family, phase_calls
from harness import LIBRARY, merged, named, run, x86_only

SHARED = "-shared", "-fPIC"


def messages(result):
    return [line for line in result.stderr.splitlines() if line.startswith("mproof:")]


@each_family
def test_mpi_called_from_callbacks(mpi):
    result = mpi.run_unchanged(mpi.build("jobs.c"), "callbacks")
    assert result.stdout.count("callback 1 0") == 4
    assert calls_and_bytes() == {"MPI_Comm_dup": (2, 0), "MPI_Allreduce": (2, 8),
                                 "MPI_Comm_free": (2, 0)}


def test_errors_that_throw_jump_or_return():
    OURS.run_unchanged(OURS.build("throws.cpp", "-DOMPI_SKIP_MPICXX"))
    assert merged()["complete"]
    assert calls_and_bytes() == {"MPI_Send": (6, 0), "MPI_Barrier": (4, 0)}


def test_ignored_statuses_leave_the_result_of_a_failed_wait_alone():
    OPEN_MPI.run_unchanged(OPEN_MPI.build("jobs.c"), "truncation")


@pytest.mark.parametrize("source, arguments, ranks", [("calls.c", [], 3), ("jobs.c", ["crowd"], 1)])
def test_no_handle_is_made_that_the_program_does_not_make(source, arguments, ranks):
    """Open MPI's tables of handles can break when threads add to them at once."""
    program = OPEN_MPI.build(source, "-rdynamic", HERE / "handles.c")
    assert OPEN_MPI.run_unchanged(program, *arguments, ranks=ranks).stdout.count("handles") == ranks


@x86_only
def test_children_leave_the_profile_alone():
    OURS.run_unchanged("sh", "-c", f"true; {OURS.build('jobs.c')} children")
    assert [path.name for path in Path().iterdir()] == ["run.h5"]
    assert phase_calls() == {"parent": 2}
    profile = merged()
    assert profile["complete"] and named(profile["phases"], "parent")["flops"] == 2000


def test_a_process_without_mpi_sees_nothing():
    result = run("sh", "-c", "ls /proc/self/fd; ls -A", env={"LD_PRELOAD": str(LIBRARY)})
    assert (result.stdout, result.stderr) == (run("sh", "-c", "ls /proc/self/fd").stdout, "")


def test_errno_floating_point_state_and_sleep_are_untouched():
    OURS.run_unchanged(OURS.build("jobs.c"), "process_state", ranks=1)
    assert named(merged()["phases"], "sleep")["seconds"] >= 0.06


@each_family
@pytest.mark.parametrize("plugin", ["barrier.c", "plugin.f90"])
def test_mpi_inside_a_private_plugin(mpi, plugin):
    host = mpi.build("host.c", "-Wl,--as-needed")
    assert "libmpi" not in run("ldd", host).stdout
    mpi.run_unchanged(host, mpi.build(plugin, *SHARED))
    assert calls_and_bytes() == {"MPI_Barrier": (2, 0)}


def test_a_host_that_calls_libmpi_directly_gets_a_notice():
    result = OURS.run(OURS.build("host.c", "-Wl,--as-needed"), OURS.build("barrier.c", *SHARED),
                      "directly")
    (notice,) = messages(result)
    assert "no MPI call was intercepted" in notice


@pytest.mark.parametrize("order", ["after", "before and chaining", "before"])
def test_beside_another_pmpi_tool(order):
    tool = OURS.build("other_tool.c", *SHARED, *(["-DCHAINS"] if "chaining" in order else []))
    preload = f"{LIBRARY}:{tool}" if order == "after" else f"{tool}:{LIBRARY}"
    result = OURS.run(OURS.build("jobs.c"), "barriers", env={"LD_PRELOAD": preload})
    assert result.stdout.count("the other tool saw 3") == 2
    if order == "before":
        (notice,) = messages(result)
        assert "another tool comes first" in notice
    else:
        assert calls_and_bytes() == {"MPI_Barrier": (6, 0)}


@pytest.mark.parametrize("mpi, other, words", [
    (MPICH, OPEN_MPI, "built for Open MPI, but the program uses MPICH"),
    (OPEN_MPI, MPICH, "built for MPICH, but the program uses Open MPI"),
], ids=["mpich", "openmpi"])
@pytest.mark.parametrize("language", ["C", "Fortran"])
def test_a_build_for_another_mpi_steps_aside(mpi, other, words, language):
    if not other.library.exists():
        pytest.skip(f"there is no build for {other.name}")
    program, ranks = (mpi.build("calls.c"), 3) if language == "C" else (
        mpi.build("calls.F90", "-DUSE_F08", "-ffree-line-length-none", HERE / "barrier.c"), 2)
    result = mpi.run(program, ranks=ranks, preload=False, env={"LD_PRELOAD": other.library})
    (line,) = result.stderr.splitlines()
    assert words in line and len(result.stdout.splitlines()) == 3 * (1 if language == "C" else 2)
    assert not list(Path().glob("*.h5"))
