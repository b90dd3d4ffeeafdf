"""Each rule of advice at its thresholds, on profiles with chosen figures."""
import pytest
from pytest import approx

from made import Profile, even_job, work

SCALAR = dict(flops=4, dram=0, l1=4, flops_dp_scalar=4, flops_sp_scalar=0, flops_fma=0)
VECTOR = dict(SCALAR, flops_dp_scalar=0, flops_dp_512=4)


def findings(profile):
    return {row["kind"]: row for row in profile.merged()["advice"]}


def job_with_loop(counts, seconds=1, **traits):
    profile = even_job(seconds, **counts)
    profile.code("kernel", seconds, **work(**{name: 2 * n for name, n in counts.items()}), **traits)
    return profile


def accesses(unit=0, strided=0, irregular=0):
    return {"unit_accesses": unit, "strided_accesses": strided, "irregular_accesses": irregular}


@pytest.mark.parametrize("counts, traits, kind, seconds", [
    (dict(flops=1, dram=9), {}, "memory_bound", 0.45),
    (dict(flops=1, dram=3), {}, None, 0),
    (dict(flops=1, dram=8, l1=1), accesses(strided=9), "strided_access", 0.99 * 7 / 8),
    (dict(flops=1, dram=0.8, l1=0.1), accesses(strided=9), None, 0),
    (dict(flops=1, dram=4, l1=2), accesses(unit=9), None, 0),
    (dict(flops=1, dram=0, l1=9), accesses(irregular=9), None, 0),
    (dict(flops=1, dram=0, l1=9), dict(gathers=4e8), "gathers", 0.4),
    (dict(flops=1, dram=0, l1=9), dict(gathers=4e5), None, 0),
    (SCALAR, {}, "scalar", 4 / 6.25 - 4 / 100),
    (VECTOR, {}, None, 0),
    (SCALAR, dict(entries=100, iterations=300), None, 0),
    (SCALAR, accesses(irregular=9), None, 0),
])
def test_rules_for_loops(counts, traits, kind, seconds):
    found = findings(job_with_loop(counts, **traits))
    assert list(found) == ([kind] if kind else [])
    if kind:
        assert found[kind]["subject"] == "kernel at solver.c:10"
        assert found[kind]["seconds"] == approx(seconds)


def test_phases_stand_in_for_loops():
    assert findings(even_job(**SCALAR))["scalar"]["subject"] == "solve"
    assert findings(even_job(flops=1, dram=9))["memory_bound"]["subject"] == "solve"


def test_nothing_is_said_of_a_run_too_short_to_judge():
    profile = Profile()
    profile.rank(0.009, 0.009), profile.rank(0.001, 0.009)
    assert findings(profile) == {}


def test_a_rank_that_died_early_is_not_an_imbalance():
    profile = Profile()
    profile.rank(9, 9), profile.rank(1, 1, ending=1)
    assert findings(profile) == {}


def cluster(speeds, works):
    profile = Profile()
    longest = max(work / speed for work, speed in zip(works, speeds))
    for speed, flops in zip(speeds, works):
        node = profile.node()
        for _ in range(2):
            profile.rank(flops / speed, longest, node, **work(flops, 0, 1))
    return profile


def test_a_slow_node_is_named_instead_of_the_imbalance():
    (found,) = findings(cluster([1, 1, 0.5, 1], [2] * 4)).values()
    assert [found["kind"], found["subject"], found["seconds"]] == ["slow_node", "node2", 2]
    assert list(findings(cluster([0.5, 1], [2, 2]))) == ["slow_node"]


def test_a_node_with_more_work_is_not_slow():
    assert list(findings(cluster([1] * 4, [2, 2, 4, 2]))) == ["imbalance"]
    assert findings(cluster([1, 0.95, 1, 1], [2] * 4)) == {}


@pytest.mark.parametrize("useful, kind", [((1, 1), "waiting"), ((2, 0.1), "imbalance")])
def test_waiting_counts_only_where_imbalance_does_not_explain_it(useful, kind):
    profile = Profile()
    for seconds in useful:
        profile.rank(seconds, 2)
    profile.call("MPI_Recv", 4 - sum(useful), 4 - sum(useful), function="halo")
    assert list(findings(profile)) == [kind]


@pytest.mark.parametrize("call, calls, each, waiting, kind, title, seconds", [
    ("MPI_Testany", 2e7, 0, 2, "waiting", "Ranks poll", 1),
    ("MPI_Improbe", 2e7, 0, 2, "waiting", "Ranks poll", 1),
    ("MPI_Probe", 20, 0, 2, "waiting", "Ranks wait", 1),
    ("MPI_Allreduce", 2e6, 8, 1.5, "messages", "Many short calls add up", 1),
    ("MPI_Sendrecv", 200, 1e7, 0.2, "messages", "Moving data takes long", 0.9),
    ("MPI_Sendrecv", 200, 1e7, 1.5, "waiting", "Ranks wait", 0.75),
])
def test_what_takes_the_time_at_a_call_site(call, calls, each, waiting, kind, title, seconds):
    profile = even_job(2, useful=1)
    profile.call(call, 2, waiting, calls=calls, bytes=calls * each)
    (found,) = findings(profile).values()
    assert [found["kind"], found["title"], found["seconds"]] \
        == [kind, f"{title} at {call}", approx(seconds)]


def test_a_listening_thread_is_not_what_ranks_wait_for():
    profile = even_job(2, useful=1)
    profile.call("MPI_Recv", 4, 4), profile.call("MPI_Barrier", 2, 2)
    assert [row["subject"] for row in profile.merged()["advice"]] == ["MPI_Barrier"]


def test_a_phase_that_one_rank_runs_while_the_others_wait():
    profile = Profile()
    for useful in 3, 1, 1, 1:
        profile.rank(useful, 3)
    profile.phase("write", (2, 2))
    assert [(row["subject"], row["seconds"]) for row in profile.merged()["advice"]] \
        == [("write", 1.5)]


def test_an_imbalance_in_many_phases_is_the_jobs():
    profile = Profile()
    profile.rank(9, 9), profile.rank(3, 9)
    for name in "abc":
        profile.phase(name, (3, 3), (1, 3))
    assert [(row["subject"], row["seconds"]) for row in profile.merged()["advice"]][:2] \
        == [("job", 3), ("c", 1)]


def test_only_the_largest_few_are_kept():
    profile = Profile()
    profile.rank(50, 100), profile.rank(50, 100)
    for seconds in range(11, 17):
        profile.phase(f"p{seconds}", (seconds, seconds), (0, seconds))
    assert [row["subject"] for row in profile.merged()["advice"]] == ["p16", "p15", "p14"]
