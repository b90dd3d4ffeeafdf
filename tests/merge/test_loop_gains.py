"""Dependences in words, the speed-ups and the advice on scalar code, on profiles with chosen figures."""
import pytest
from pytest import approx

from harness import mproof
from made import Profile, work

# As in profile/dependence.h.
FEW_ITERATIONS, NONE, REDUCTION, STORE_AFTER_LOAD, LOAD_AFTER_STORE, REGISTER = 1, 4, 5, 11, 13, 14
HAS_INNER_LOOPS, CALLS, STORES, STORES_BY_INDEX, REDUCES_FLOATS = 1, 2, 8, 16, 32


def job(dependence, features=STORES, dram=0, cores=4, **more):
    """One rank for 2 s, with 1 s in a scalar loop. Vectors have 8 lanes, and DRAM 10 GB/s a core up to 20."""
    counts = work(flops=4, dram=dram, l1=4, l2_bytes=0, flops_dp_scalar=4, flops_sp_scalar=0, flops_fma=0)
    profile = Profile()
    profile.type(cores=cores)
    profile.node(cores=1)
    profile.rank(2, 2, **counts)
    profile.code("kernel", 1, threads=1, dependence=dependence, loop_features=features, **{
        **counts, "entries": 1, "iterations": 1e9, "watched_iterations": 63, "unit_accesses": 9,
        "strided_accesses": 0, "irregular_accesses": 0, "nest_dram_bytes": dram * 1e9,
        "store_file": profile.text("solver.c"), "store_line": 12,
        "load_file": profile.text("solver.c"), "load_line": 11, **more})
    return profile


@pytest.mark.parametrize("profile, vectors, threads", [
    (job(NONE), 8, 4),
    (job(NONE, cores=1), 8, 1),
    (job(NONE, dram=7.9), 1 / (0.79 + 4 / 400), 20 / 7.9),
    (job(NONE, entries=1e6), 1 / (1 / 8 + 0.01), 1),
    (job(NONE, iterations=2), 2, 2),
    (job(NONE, unit_accesses=0, irregular_accesses=9, l1_bytes=16e9), 1 / (0.5 + 16 / 400), 4),
    (job(NONE, HAS_INNER_LOOPS), None, 4),
    (job(NONE, CALLS), None, 4),
    (job(REGISTER, dependence_distance=1), 1, 1),
    (job(LOAD_AFTER_STORE, dependence_distance=5), 4, 1),
    (job(LOAD_AFTER_STORE, STORES_BY_INDEX, dependence_distance=5), 1, 1),
    (job(FEW_ITERATIONS), None, None),
])
def test_speedups(profile, vectors, threads):
    (loop,) = profile.merged()["loops"]
    for change, speedup in ("vector", vectors), ("thread", threads):
        assert loop[f"{change}_speedup"] == approx(speedup, rel=1e-3)
        assert loop[f"{change}_job_speedup"] == approx(speedup and 2 / (1 + 1 / speedup), rel=1e-3)


@pytest.mark.parametrize("profile, title, evidence, remedy", [
    (job(NONE), "can be vectorised", "No dependence was seen in 63 iterations", "restrict"),
    (job(REDUCTION, REDUCES_FLOATS), "can be vectorised", "about 8.0 times", "omp simd reduction"),
    (job(LOAD_AFTER_STORE, dependence_distance=5), "can be vectorised", "5 iterations later", "safelen(5)"),
    (job(STORE_AFTER_LOAD, dependence_distance=1), "can be vectorised", "is overwritten", "second array"),
    (job(LOAD_AFTER_STORE, dependence_distance=1), "cannot be vectorised",
     "stored at solver.c:12 is loaded at solver.c:11, 1 iteration later", "change the algorithm"),
    (job(FEW_ITERATIONS), "one number at a time", "are scalar", "ask the compiler"),
])
def test_advice_says_what_hinders(profile, title, evidence, remedy):
    (advice,) = profile.merged()["advice"]
    assert advice["kind"] == "scalar"
    assert title in advice["title"] and evidence in advice["evidence"] and remedy in advice["remedy"]


@pytest.mark.parametrize("error_bytes, kinds", [(1e9, ["memory_bound"]), (20e9, [])])
def test_very_rough_bytes_do_not_make_a_loop_memory_bound(error_bytes, kinds):
    advice = job(NONE, dram=9, dram_error_bytes=error_bytes).merged()["advice"]
    assert [row["kind"] for row in advice] == kinds


def test_the_terminal_gives_the_verdict_or_the_reason():
    def table(profile):
        return " ".join(mproof("merge", profile.write()).stdout.partition("Loop dependences")[2].split())

    assert "kernel at solver.c:10 50% none ~8.00x ~1.78x ~4.00x ~1.60x No dependence" in table(job(NONE))
    assert "none ~8.00x ~1.78x No dependence" in table(job(NONE, cores=1)), "no core is idle"
    assert "50% unknown - - Too few" in table(job(FEW_ITERATIONS))
    assert table(job(0)) == ""
