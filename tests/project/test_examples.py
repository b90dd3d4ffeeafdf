"""The examples solve their problems, and their profiles agree with their arithmetic."""
import re

import pytest

from harness import BUILD, merged, mpirun, named, x86_only

CG = BUILD / "examples" / "cg"
TRIAD = BUILD / "examples" / "triad"


@pytest.mark.parametrize("ranks, options", [(1, []), (3, ["--imbalance", 5, "--strided"])])
def test_cg_finds_the_known_solution(ranks, options):
    output = mpirun(CG, "--size", 12, *options, ranks=ranks, preload=False).stdout
    assert float(re.search(r"error (\S+)", output)[1]) < 1e-10


@x86_only
def test_cg_shares_out_its_stencil_as_the_dial_says():
    mpirun(CG, "--size", 42, "--iterations", 10, "--imbalance", 3,
           env={"MPROOF_COUNTERS": "software"})
    profile = merged()
    assert named(profile["phases"], "stencil")["flops"] == 7 * 42**3 * 10
    assert named(profile["phases"], "halo")["flops"] == 0
    first, second = (rank["flops"] for rank in profile["ranks"])
    assert first / second == pytest.approx(31 / 11, rel=0.01)


@x86_only
def test_triad_prints_the_flops_that_are_counted():
    output = mpirun(TRIAD, 1000, 7, env={"MPROOF_COUNTERS": "software"}).stdout
    assert output.startswith("triad: 28000 FLOPs")
    assert named(merged()["phases"], "triad")["flops"] == 28000
