"""Real programs give the same results with the preload, and plausible counts."""
import sys

import pytest
from engine import applications, callgrind
from harness import TESTS, merged, mpirun, named, x86_only

pytestmark = x86_only


# Quantum ESPRESSO is in the tests of the MPI wrappers.
@pytest.mark.parametrize("name", ["lammps", "hpcc", "petsc", "numba", "hybrid"])
def test_same_results(name):
    application = getattr(applications, name)
    results = application(large=False, preload=True)
    assert results and results == application(large=False, preload=False)
    profile = merged()
    assert profile["complete"] and not profile["job"]["undercounted"]
    assert profile["job"]["dram_source"] == "model" and profile["job"]["flops"] > 1e7
    if name == "hpcc":
        assert "Success=1" in results
    if name == "numba":
        generated = [row["flops"] for row in profile["functions"] if row["library"] == "[generated]"]
        assert sum(generated) == 2 * 5 * 11 * 2000**2
    if name == "hybrid":
        assert named(profile["phases"], "relax")["flops"] == 200 * 4 * 300 * 298


def test_lammps_flops_agree_with_callgrind():
    command = applications.lammps_command(8, 40)
    applications.run_job(*command, ranks=1, preload=True)
    assert merged()["job"]["flops"] == pytest.approx(callgrind.count_flops(*command), rel=1e-4)


def test_brief_functions_with_many_flops_are_listed_in_a_large_program():
    pytest.importorskip("mpi4py")
    mpirun(sys.executable, TESTS / "bench" / "inputs" / "interpreter.py", 1000, ranks=1)
    profile = merged()
    assert sum(row["flops"] for row in profile["functions"]) > 0.97 * profile["job"]["flops"]
