"""Real programs in Fortran and Python get a roofline with phases that a person recognises."""
import re
import sys
from pathlib import Path

import pytest

from families import HERE, OPEN_MPI, calls_and_bytes, phase_calls
from harness import PREFIX, merged, need, x86_only

pytestmark = x86_only
ONE_THREAD = "env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"
PSEUDOPOTENTIALS = Path("/usr/share/espresso/pseudo")


def run_heat(*arguments, run=OPEN_MPI.run):
    pytest.importorskip("mpi4py")
    return run(*ONE_THREAD, f"PYTHONPATH={PREFIX}/share/mproof", sys.executable, "-B",
               HERE / "heat.py", *arguments)


def test_mpi4py_phases_are_named_after_python_frames():
    run_heat(run=OPEN_MPI.run_unchanged)
    profile = merged()
    assert profile["complete"] and profile["job"]["intensity"] > 0
    assert calls_and_bytes()["MPI_Sendrecv"] == (20, 160)
    # comm.allreduce broadcasts twice: the size of its result, then the result.
    for function, calls, flops_per_cell in ("diffuse", 10, 5), ("energy", 20, 2):
        (phase,) = [row for row in profile["phases"]
                    if re.search(rf"{function} \(heat.py:\d+\) < main \(heat.py", row["name"])]
        assert phase_calls()[phase["name"]] == calls
        # The first stretch also sets the rod up.
        assert 1 <= phase["flops"] / (2 * 10 * 200000 * flops_per_cell) < 1.5


def test_python_marks_phases():
    run_heat("marked", run=OPEN_MPI.run_unchanged)
    assert phase_calls() == {"diffuse": 10, "énergie": 10}
    flops = {row["name"]: row["flops"] for row in merged()["phases"]}
    assert flops == pytest.approx({"diffuse": 20e6, "énergie": 8e6}, rel=0.001)


def test_quantum_espresso():
    if not PSEUDOPOTENTIALS.exists():
        pytest.skip("Quantum ESPRESSO's data is not installed")
    command = (*ONE_THREAD, f"ESPRESSO_PSEUDO={PSEUDOPOTENTIALS}", need("pw.x"), "-in",
               HERE / "silicon.in")
    native, profiled = (re.findall(r"total energy +=.*", OPEN_MPI.run(*command, preload=on).stdout)
                        for on in (False, True))
    assert profiled == native and len(native) > 2

    profile = merged()
    assert profile["complete"] and profile["job"]["flops"] > 1e7
    assert sum(row["flops"] for row in profile["phases"]) == profile["job"]["flops"]
    reductions = [row for row in profile["phases"] if "MPI_Allreduce" in row["name"]]
    assert len(reductions) > 10
