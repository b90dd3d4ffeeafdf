"""Real programs, in a size for tests and one for benchmarks, and the results that they print."""
import glob
import re
import sys
from pathlib import Path

import pytest
from harness import SOURCE, TESTS, build, mpirun, need

HERE = TESTS / "engine"
PSEUDOPOTENTIALS = Path("/usr/share/espresso/pseudo")


def run_job(*command, preload, env=None, ranks=2):
    settings = {"OMP_NUM_THREADS": 1, "OPENBLAS_NUM_THREADS": 1, "MPROOF_COUNTERS": "software"}
    return mpirun(*command, ranks=ranks, preload=preload, env={**settings, **(env or {})},
                  timeout=900).stdout


def lammps_command(cells, steps):
    return (need("lmp"), "-log", "none", "-in", HERE / "melt.in", "-var", "cells", cells,
            "-var", "steps", steps)


def lammps(large, **options):
    output = run_job(*lammps_command(*((40, 140) if large else (10, 100))), **options)
    return re.search(r"^ *Step .*?(?=^Loop)", output, re.M | re.S).group().splitlines()


def write_hpcc_input(order):
    # Two lines of title, the output, one size, one block size, a 1 x 2 grid, HPL's variants;
    # then a separator and no further sizes for PTRANS.
    values = ["", "", "HPL.out", 8, 1, order, 1, 96, 0, 1, 1, 2, 16.0,
              1, 2, 1, 4, 1, 2, 1, 1, 1, 1, 1, 1, 2, 64, 0, 0, 1, 8, "", 0, 0, 0, 0]
    Path("hpccinf.txt").write_text("".join(f"{value} #\n" for value in values))


def hpcc(large, **options):
    write_hpcc_input(5000 if large else 200)
    Path("hpccoutf.txt").unlink(missing_ok=True)
    # On a busy machine, each of its many ping-pongs would otherwise give away a whole time slice.
    run_job("--mca", "mpi_yield_when_idle", 0, need("hpcc"), **options)
    return re.findall(r"^(?:Success|MPIRandomAccess_Errors)=.*",
                      Path("hpccoutf.txt").read_text(), re.M)


def espresso(large, **options):
    if not PSEUDOPOTENTIALS.exists():
        pytest.skip("Quantum ESPRESSO's data is not installed")
    deck = (TESTS / "mpi" / "silicon.in").read_text()
    if large:
        deck = deck.replace("ecutwfc = 14", "ecutwfc = 90, nbnd = 16").replace("2 2 2", "8 8 8")
    Path("silicon.in").write_text(deck)
    output = run_job("-x", f"ESPRESSO_PSEUDO={PSEUDOPOTENTIALS}", need("pw.x"), "-in", "silicon.in",
                     **options)
    return re.findall(r"total energy +=.*", output)


def petsc(large, **options):
    if not glob.glob("/usr/lib/petscdir/*/*-real/lib/python3/dist-packages/petsc4py"):
        pytest.skip("petsc4py is not installed")
    sizes = (1400, 1200) if large else (200, 100)
    return run_job(sys.executable, HERE / "laplace.py", *sizes, **options).splitlines()


def numba(large, **options):
    pytest.importorskip("numba")
    sizes = (4000, 150) if large else (2000, 5)
    return run_job(sys.executable, HERE / "bodies.py", *sizes, **options).splitlines()


def hybrid(large, env=None, **options):
    program = build(SOURCE / "examples" / "hybrid.c", "-fopenmp")
    return run_job("--bind-to", "none", program, *((3000, 2000) if large else (300, 200)), ranks=1,
                   env={"OMP_NUM_THREADS": 2, **(env or {})}, **options).splitlines()
