"""What is recorded of MPI calls, from each language and under each MPI."""
import collections
import math
from pathlib import Path

import pytest

from families import HERE, OURS, calls_and_bytes, each_family, matrix, phase_calls, table
from harness import merged, named


def expectations():
    """Sums up what the ranks of calls.c wrote down."""
    sums = {"call": collections.Counter(), "message": collections.Counter()}
    counts = collections.Counter()
    for path in Path().glob("expected.*"):
        for kind, *key, size in map(str.split, path.read_text().splitlines()):
            key = key[0] if kind == "call" else tuple(map(int, key))
            sums[kind][key] += int(size)
            counts[key] += 1
    return [{key: (counts[key], size) for key, size in sizes.items()} for sizes in sums.values()]


@each_family
def test_calls_bytes_sizes_and_matrix_are_exact(mpi):
    mpi.run_unchanged(mpi.build("calls.c"), ranks=3)
    calls, messages = expectations()
    assert calls_and_bytes() == calls
    assert matrix() == messages

    source = (HERE / "calls.c").read_text().splitlines()
    sites = table("calls")
    for site in sites:
        assert site["file"].endswith("calls.c")
        assert site["name"].split("_", 1)[1] in source[site["line"] - 1]
    # Three ranks post 426 receives each, which get 0 to 6 integers.
    (posted,) = [site for site in sites if site["name"] == "MPI_Irecv" and site["calls"] > 3]
    got = [4 * (i % 7) for count in (400, 5, 5, 5, 5, 5, 1) for i in range(count)] * 3
    assert [posted[f"sizes_{size_bin}"] for size_bin in range(5)] == [
        got.count(0), 0, sum(0 < size < 16 for size in got), sum(size >= 16 for size in got), 0]


def test_a_program_with_its_own_allocator():
    OURS.run(OURS.build("calls.c", "-fno-builtin", HERE / "allocator.c"), ranks=3)
    assert [calls_and_bytes(), matrix()] == expectations()


@each_family
@pytest.mark.parametrize("binding", ["HEADER", "MODULE", "F08"])
def test_fortran_calls_are_counted_once(mpi, binding):
    lenient = ["-fallow-argument-mismatch", "-w"] if binding != "F08" else []
    mpi.run_unchanged(mpi.build("calls.F90", f"-DUSE_{binding}", "-ffree-line-length-none",
                                *lenient, HERE / "barrier.c"))
    per_rank = {"Irecv": (3, 120), "Isend": (3, 120), "Waitany": (2, 0), "Waitall": (2, 0),
                "Send": (1, 12), "Recv": (1, 12), "Allreduce": (1, 20), "Allgather": (1, 8),
                "Alltoallw": (1, 16), "Bcast": (1, 24), "Type_commit": (1, 0),
                "File_open": (1, 0),
                "File_write_at": (1, 16), "File_close": (1, 0), "Barrier": (2, 0)}
    assert calls_and_bytes() == {f"MPI_{name}": (2 * calls, 2 * size)
                                 for name, (calls, size) in per_rank.items()}
    assert matrix() == {(0, 1): (4, 132), (1, 0): (4, 132)}
    assert phase_calls() == {"exchange": 3, "region 7": 1}
    assert {Path(site["file"]).name for site in table("calls")} == {"calls.F90", "barrier.c"}
    assert Path("from fortran").stat().st_size == 32


@each_family
def test_many_threads_in_mpi(mpi):
    mpi.run_unchanged(mpi.build("jobs.c"), "threads", ranks=1)
    calls, size = 8 * 2000, 8 * 2000 // 8 * sum(range(8))
    assert calls_and_bytes() == {
        "MPI_Irecv": (calls, size), "MPI_Send": (calls, size), "MPI_Wait": (calls, 0),
        "MPI_Barrier": (calls, 0), "MPI_Comm_dup": (8, 0)}
    assert matrix() == {(0, 0): (calls, size)}
    (rank,) = table("ranks")
    # How much the threads work while others are inside MPI is up to the scheduler.
    if any("time in MPI and balance are unknown" in row["text"] for row in table("warnings")):
        assert math.isnan(rank["mpi_seconds"])
    else:
        assert 0 < rank["mpi_seconds"] < rank["seconds"]


def test_hundreds_of_threads_whose_receives_another_completes():
    OURS.run(OURS.build("jobs.c"), "crowd", ranks=1)
    assert calls_and_bytes() == {"MPI_Irecv": (300, 1200), "MPI_Send": (300, 1200),
                                 "MPI_Wait": (300, 0)}
    receives = named(table("calls"), "MPI_Irecv")
    assert (receives["sizes_0"], receives["sizes_2"]) == (0, 300)


def test_a_thread_that_ends_inside_mpi_has_left_it():
    OURS.run(OURS.build("jobs.c"), "thread_ends_inside", ranks=1)
    assert calls_and_bytes() == {"MPI_Send": (1, 0)}
    (rank,) = table("ranks")
    assert rank["seconds"] - rank["mpi_seconds"] > 0.19


@each_family
def test_sessions_need_no_mpi_init(mpi):
    if "has sessions" not in mpi.run_unchanged(mpi.build("jobs.c"), "sessions").stdout:
        pytest.skip(f"{mpi.name} has no sessions")
    profile = merged()
    assert profile["complete"] and not profile["job"]["flops"] and not table("warnings")
    assert calls_and_bytes() == {"MPI_Comm_create_from_group": (2, 0), "MPI_Comm_free": (2, 0),
                                 "MPI_Group_from_session_pset": (2, 0),
                                 "MPI_Sendrecv_replace": (2, 8)}
    assert matrix() == {(0, 1): (1, 4), (1, 0): (1, 4)}


def test_waiting_is_told_from_transfer():
    OURS.run(OURS.build("jobs.c"), "waiting")
    sites = table("calls")
    # On two ranks, no more than 40 us of a small call are transfer.
    for site in sites:
        if site["name"] in ("MPI_Barrier", "MPI_Recv", "MPI_Sendrecv_replace"):
            assert site["wait_seconds"] >= site["seconds"] - site["calls"] * 41e-6
    assert named(sites, "MPI_Sendrecv_replace")["wait_seconds"] > 0.099
    polls = named(sites, "MPI_Test")
    assert polls["wait_seconds"] == polls["seconds"] > 0
    copy = named(sites, "MPI_Sendrecv")
    assert copy["seconds"] - copy["wait_seconds"] > 40 * 4e6 / 1e12
    early, late = table("ranks")
    assert late["seconds"] - late["mpi_seconds"] > 0.199
    assert 0.099 < early["wait_seconds"] <= early["mpi_seconds"] <= early["seconds"]


@pytest.mark.parametrize("counters", ["none", "auto"])
def test_polls_and_the_sleep_between_them_are_waiting(counters):
    OURS.run(OURS.build("jobs.c"), "polling", ranks=1,
             env={"OMPI_MCA_mpi_yield_when_idle": 0, "MPROOF_COUNTERS": counters})
    assert calls_and_bytes() == {"MPI_Iprobe": (100000, 0)}
    (rank,) = table("ranks")
    assert rank["wait_seconds"] == rank["mpi_seconds"] > 50 * 0.0009


def test_a_polling_rank_that_loses_its_core_is_still_waiting():
    result = OURS.run(OURS.build("jobs.c"), "crowded_out",
                      env={"OMPI_MCA_mpi_yield_when_idle": 0, "MPROOF_COUNTERS": "none"})
    assert table("ranks")[1]["mpi_seconds"] > 0.7 * float(result.stdout)


def test_memory_does_not_grow_with_the_job():
    grown_kib = int(OURS.run(OURS.build("jobs.c"), "growth", ranks=1).stdout)
    assert grown_kib < 512
    assert calls_and_bytes()["MPI_Isend"] == (501000, 4 * 501000)
