"""Real programs in Fortran and Python get a roofline with phases that a person recognises."""
import re
import sys
from pathlib import Path

import pytest

from families import HERE, OPEN_MPI, calls_and_bytes, matrix, phase_calls
from harness import PREFIX, merged, need, x86_only

pytestmark = x86_only
ONE_THREAD = "env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"
PSEUDOPOTENTIALS = Path("/usr/share/espresso/pseudo")


def run_heat(*arguments, run=OPEN_MPI.run):
    pytest.importorskip("mpi4py")
    return run(*ONE_THREAD, f"PYTHONPATH={PREFIX}/share/mproof", sys.executable, "-B",
               HERE / "heat.py", *arguments)


def test_mpi4py_gets_a_roofline():
    run_heat(run=OPEN_MPI.run_unchanged)
    profile = merged()
    assert profile["complete"] and profile["job"]["intensity"] > 0
    assert calls_and_bytes()["MPI_Sendrecv"] == (20, 160)


def test_python_marks_phases():
    run_heat("marked", run=OPEN_MPI.run_unchanged)
    assert phase_calls() == {"diffuse": 10, "énergie": 10}
    flops = {row["name"]: row["flops"] for row in merged()["phases"] if not row["automatic"]}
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
    assert any(row["name"] == "MPI_Allreduce" and row["depth"] > 3 for row in profile["call_tree"])
    assert any(row["name"].startswith("pw.x") for row in profile["libraries"])


def test_the_lammps_matrix_equals_that_of_open_mpi_s_own_monitor():
    monitor = {"OMPI_MCA_pml": "ob1,monitoring", "OMPI_MCA_pml_monitoring_enable": 2,
               "OMPI_MCA_pml_monitoring_enable_output": 3,
               "OMPI_MCA_pml_monitoring_filename": "monitor"}
    OPEN_MPI.run(*ONE_THREAD, need("lmp"), "-in", HERE / "melt.in", ranks=3, env=monitor)
    lines = "".join(path.read_text() for path in Path().glob("monitor.*.prof"))
    reference = {(int(source), int(target)): (int(messages), int(size))
                 for source, target, size, messages
                 in re.findall(r"^E\t(\d+)\t(\d+)\t(\d+) bytes\t(\d+) msgs", lines, re.M)}
    assert len(reference) == 6 and matrix() == reference
    totals = calls_and_bytes()
    assert totals["MPI_Irecv"][1] == totals["MPI_Send"][1]
