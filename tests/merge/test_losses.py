"""The time split, its advice and the headline, on profiles with chosen figures."""
import random
import re

import pytest
from pytest import approx

from harness import mproof
from made import Profile, even_job, work

KINDS = "file_io", "system_call", "page_fault", "blocked", "descheduled", "device"


def split(**seconds):
    return {f"{kind}_seconds": seconds.get(kind, 0) for kind in KINDS}


def job(*ranks, node=None, **counts):
    """Each of `ranks` holds the columns of one that differ from a rank that computes for 10 s."""
    profile = Profile()
    profile.type(cores=(node or {}).get("cpus", 2))
    profile.node(**{"cpus": 2, "agent_seconds": 0, **(node or {})})
    for columns in ranks:
        columns = {"useful": 10, "threads": 1, "cpus": 1, "cpu_list": "0", "queued_seconds": 0,
                   **split(), **work(**counts), **columns}
        profile.rank(seconds=10, **columns)
    return profile


def summary(profile):
    return " ".join(mproof("merge", profile.write()).stdout.split())


def test_any_stored_split_adds_up_and_has_no_negative_part():
    choose = random.Random(16)
    ranks = [{"useful": choose.uniform(0, 10), **split(**{kind: choose.expovariate(1) for kind in KINDS})}
             for _ in range(50)]
    result = job(*ranks).merged()
    for row in result["job"], *result["nodes"], *result["ranks"]:
        assert sum(row["time_split"].values()) == approx(10) and min(row["time_split"].values()) >= 0
        assert row["page_fault_seconds"] <= row["time_split"]["kernel"]


def test_a_profile_without_a_split_knows_only_mpi():
    known = {kind: seconds for kind, seconds in even_job(4, useful=3).merged()["job"]["time_split"].items()
             if seconds is not None}
    assert known == {"mpi": 1}


FRESH = {**split(page_fault=6), "page_faults": 1000}


@pytest.mark.parametrize("ranks, kind, seconds", [
    ([{}, {}], None, None),
    ([split(file_io=4)] * 2, "file_io", 4),
    ([split(file_io=0.8)] * 2, None, None),
    ([{**split(file_io=1.5), "tool_ns": 2e9}] * 2, None, None),  # It may all be mproof's delay.
    ([split(file_io=6), {"useful": 4}], "file_io", 6),  # The imbalance is its effect.
    ([split(blocked=9)] * 2, "sleeping", 9),
    ([{**FRESH, "repeated_page_faults": 900}] * 2, "page_faults", 5.4),
    ([{**FRESH, "repeated_page_faults": 10}] * 2, None, None),
    ([split(device=9)] * 2, None, None),
])
def test_the_first_advice_on_time(ranks, kind, seconds):
    assert [(row["kind"], row["seconds"]) for row in job(*ranks).merged()["advice"][:1]] \
        == ([(kind, approx(seconds))] if kind else [])


@pytest.mark.parametrize("ranks, balance, kinds", [
    ([{}, split(blocked=7.5)], 0.625, ["imbalance"]),  # It naps until the other has finished.
    ([split(blocked=7.5), {"useful": 2.5}], 0.625, ["sleeping", "imbalance"]),  # The other waits for it.
    ([split(blocked=5)] * 2, 1, ["sleeping"]),
    ([{}, {**split(blocked=7.5), "threads": 2, "cpus": 2}], 1, ["sleeping"]),
])
def test_sleep_is_a_load_only_if_it_holds_others_up(ranks, balance, kinds):
    result = job(*ranks, node={"cpus": 3}).merged()
    assert result["job"]["load_balance"] == approx(balance)
    assert [row["kind"] for row in result["advice"]] == kinds


@pytest.mark.parametrize("callee, written, kinds", [
    ("snprintf", 1e8, ["file_io"]), ("snprintf", 100, []), ("fsync", 100, ["file_io"])])
def test_text_that_reaches_no_file_is_not_output(callee, written, kinds):
    profile = job({**split(file_io=5), "io_read_bytes": 0, "io_write_bytes": written})
    profile.add("time_routines", kind=KINDS.index("file_io"), function="label", callee=callee, seconds=5)
    assert [row["kind"] for row in profile.merged()["advice"]] == kinds


@pytest.mark.parametrize("faulting, kinds", [("fill", {"page_faults"}), ("other", {"page_faults", "narrow_vectors"})])
def test_page_faults_in_a_kernel_are_not_put_down_to_its_vectors(faulting, kinds):
    profile = job({**split(page_fault=9), "page_faults": 1000, "repeated_page_faults": 300}, **in_width(128, 200))
    profile.code("fill", 10, depth=0, **work(**in_width(128, 200)))
    profile.add("time_routines", kind=KINDS.index("page_fault"), function=faulting, seconds=9)
    assert {row["kind"] for row in profile.merged()["advice"]} == kinds


def test_waiting_for_a_rank_that_mproof_holds_up_is_not_the_programs():
    for tool_ns, kinds in (0, ["waiting"]), (1.5e9, []):
        profile = job(*[{"useful": 7.5, "tool_ns": tool_ns}] * 2)
        profile.call("MPI_Recv", 5, 5)
        assert [row["kind"] for row in profile.merged()["advice"]] == kinds


def test_an_imbalance_in_output_is_not_put_down_to_work():
    assert "the mean is 6.00 s. Most of that time is file I/O." in summary(job(split(file_io=8), {"useful": 2}))


def test_sleep_beside_a_working_thread_costs_nothing():
    profile = job(split(blocked=9))
    profile.add("threads", thread=1, busy_seconds=9.8, wait_seconds=0)
    assert profile.merged()["advice"] == []


@pytest.mark.parametrize("rank, node, title", [
    ({"threads": 4, "queued_seconds": 7}, {"cpus": 8}, "4 threads share 1 core"),
    ({"threads": 2, "cpus": 2, "queued_seconds": 5}, {}, "4 threads share 2 cores"),
    ({"threads": 2, "queued_seconds": 2}, {"cpus": 8, "agent_seconds": 1.5}, "2 threads share 1 core"),
    ({"queued_seconds": 5}, {}, "Other processes take the job's cores"),
    ({"queued_seconds": 2}, {"agent_seconds": 1.5}, None),
    ({"threads": 4, "queued_seconds": 0.1}, {}, None),
])
def test_who_has_the_cores(rank, node, title):
    assert [(row["kind"], row["title"]) for row in job(rank, rank, node=node).merged()["advice"]] \
        == ([("shared_cores", title)] if title else [])


@pytest.mark.parametrize("peak, kinds", [(90, ["memory_use", "file_io"]), (60, ["file_io"])])
def test_memory_near_its_limit_comes_first(peak, kinds):
    profile = job(split(file_io=5), node={"peak_memory_bytes": peak, "memory_limit_bytes": 100})
    assert [row["kind"] for row in profile.merged()["advice"]] == kinds


def in_width(bits, flops, **more):
    widths = {f"flops_{precision}_{width}": 0 for precision in ("dp", "sp") for width in ("scalar", 128, 256, 512)}
    return {"flops": flops, "dram": 0, "l1": 1, **widths, f"flops_dp_{bits}": flops, "flops_fma": flops, **more}


@pytest.mark.parametrize("function, library, counts, kind", [
    ("kernel", "solver", in_width(128, 20), "narrow_vectors"),
    ("kernel", "solver", in_width(128, 20, dram=9, l1=9), None),
    ("kernel", "solver", in_width(256, 15), None),
    ("kernel", "solver", in_width(256, 45), "narrow_vectors"),
    ("dgemm_kernel", "libopenblas.so.0", in_width(256, 45), None),
    ("dgemm_kernel", "libopenblas.so.0", in_width(128, 20), "narrow_vectors"),
    ("kernel", "solver", in_width(512, 90), None),
    ("kernel", "solver", in_width(512, 90, flops_masked=70), "narrow_vectors"),
    ("zgemm_", "libblas.so.3", in_width(128, 10), "slow_library"),
    ("dgemm_", "solver", {}, "slow_library"),
    ("dgemm_", "libopenblas.so.0", {}, None),
    ("dgemm_", "libblas.so.3", in_width(512, 80), None),
    ("dgemm_kernel_HASWELL", "libblas.so.3", {}, None),
])
def test_how_the_code_was_built(function, library, counts, kind):
    profile = even_job(**counts)
    profile.code(function, 1, depth=0, object=library, **work(**{name: 2 * n for name, n in counts.items()}))
    assert [row["kind"] for row in profile.merged()["advice"] if row["kind"] != "memory_bound"] == [kind] * bool(kind)


@pytest.mark.parametrize("rank, counts, said, unsaid", [
    ({}, dict(flops=10, dram=90), ["no large loss", "memory-bound, at 90% of the DRAM roof"], []),
    ({}, dict(flops=10, dram=0, l1=1), ["at 1% of the DP 512 FMA roof, the nearest", "nothing found"], ["-bound"]),
    (split(file_io=8), dict(flops=180, dram=0, l1=1),
     ["in file I/O for 80% of the time", "compute-bound, at 90%", "18% of the CPU's widest peak"], []),
    ({"useful": 3, "tool_ns": 1e9}, dict(flops=1, dram=1), ["in MPI for 70% of the time", "MPI 70%"], ["-bound"]),
    (split(device=9), dict(flops=1, dram=1), ["waits for its device for 90%"], ["-bound", "look for latency"]),
    ({}, dict(flops=1, dram=10, l1=20, dram_error_bytes=20), ["~2.00 GB/s of DRAM, but very rough: anything up to ~6.00"], ["+-2"]),
    ({}, dict(flops=100, dram=1e-7, l1=100, dram_error_bytes=1e-5), ["data stay in cache: at most ~20.2 kB", " cached "], ["e9", "+-"]),
])
def test_the_headline(rank, counts, said, unsaid):
    text = summary(job(rank, rank, **counts))
    assert [words for words in said if words not in text] == []
    assert [words for words in unsaid if words in text] == []


def test_the_headline_agrees_with_the_first_advice():
    profile = even_job(useful=0.85, **in_width(128, 10))
    profile.code("zgemm_", 0.8, depth=0, object="libblas.so.3", **work(**in_width(128, 20)))
    text = summary(profile)
    assert re.search(r"the largest loss, about (\d+)% of the time: the BLAS is the slow .* at stake \(\1%\)", text)
    assert "look for latency" not in text
    assert "waiting for other ranks; above all, writing output takes long" in summary(job(split(file_io=7), {"useful": 2}))


def test_a_kernel_that_is_vectorised_throughout_gains_beyond_its_arithmetic():
    profile = even_job(**in_width(128, 8))
    profile.code("kernel", 0.4, depth=0, **work(**in_width(128, 16)))
    (advice,) = profile.merged()["advice"]
    # Its arithmetic takes 0.16 s at the roof. That, and half of the rest, can go twice as fast.
    assert [advice["kind"], advice["seconds"]] == ["narrow_vectors", approx((0.16 + 0.24 / 2) / 2)]
