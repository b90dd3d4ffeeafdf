"""The programs that counting.py measures, each on two cores.

Each function writes its inputs into the current folder and returns what follows `mpirun`. The
sizes give about the seconds asked for on the machine of docs/performance.md. Nothing is tuned or
balanced by the clock and all seeds are fixed, so that each run does the same FLOPs. A program that
knows its FLOPs by arithmetic prints them after "flops:".
"""
import glob
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest
from engine import applications
from harness import SOURCE, TESTS, build, need, run

INPUTS = TESTS / "bench" / "inputs"
ONE_THREAD = ("--bind-to", "core", "-x", "OMP_NUM_THREADS=1", "-x", "OPENBLAS_NUM_THREADS=1")
ONE_RANK, TWO_RANKS = ("-np", 1, *ONE_THREAD), ("-np", 2, *ONE_THREAD)


def steps(seconds, each_second, start_seconds=0.1):
    return max(1, round((seconds - start_seconds) * each_second))


def compiled(source, *flags):
    return build(source, f"-I{SOURCE / 'include'}", *flags)


def lammps(seconds):
    return *TWO_RANKS, *applications.lammps_command(32, steps(seconds, 46, 0.2))


def gromacs(seconds):
    gmx = need("gmx"), "-quiet", "-nobackup"
    # Whole copies of an equilibrated box fit together, and need no minimisation.
    run(*gmx, "genconf", "-f", "/usr/share/gromacs/top/spc216.gro", "-nbox", 3, 3, 3, "-o", "water.gro")
    run(*gmx, "grompp", "-f", INPUTS / "water.mdp", "-c", "water.gro", "-p", INPUTS / "water.top",
        "-o", "water.tpr")
    # -reprod also keeps FFTW from choosing its plans by timing them.
    return (*TWO_RANKS, need("gmx_mpi"), "-quiet", "-nobackup", "mdrun", "-s", "water.tpr",
            "-nsteps", steps(seconds, 150, 0.2), "-reprod", "-dlb", "no", "-notunepme", "-npme", 0,
            "-pin", "off", "-noconfout")


def meep(seconds):
    return *TWO_RANKS, sys.executable, INPUTS / "waveguide.py", steps(seconds, 220, 1.1)


def espresso(seconds):
    count = steps(seconds, 8, 0.2)
    # Steps by irrational fractions spread any number of k-points evenly.
    points = [" ".join(f"{point * prime ** 0.5 % 1 - 0.5:.6f}" for prime in (2, 3, 5)) + " 1\n"
              for point in range(1, count + 1)]
    Path("silicon.in").write_text(
        f"{(INPUTS / 'silicon.in').read_text()}K_POINTS crystal\n{count}\n{''.join(points)}")
    return *TWO_RANKS, need("pw.x"), "-in", "silicon.in"


def openfoam(seconds):
    home = "/usr/share/openfoam"
    shutil.copytree(INPUTS / "cavity", ".", dirs_exist_ok=True)
    with open("system/controlDict", "a") as control:
        control.write(f"endTime {steps(seconds, 50, 0.2) / 100};\n")
    for tool in ["blockMesh"], ["decomposePar", "-force"]:
        run(need(tool[0]), *tool[1:], env={"WM_PROJECT_DIR": home, "PWD": str(Path.cwd())})
    return *TWO_RANKS, "-x", f"WM_PROJECT_DIR={home}", need("icoFoam"), "-parallel"


def cp2k(seconds):
    Path("water.inp").write_text(
        f"@SET STEPS {steps(seconds, 3.8, 1.2)}\n{(INPUTS / 'water.cp2k').read_text()}")
    return *TWO_RANKS, need("cp2k.psmp"), "-i", "water.inp"


def petsc(seconds):
    # On a smaller grid the solver would converge before a long run is over.
    return *TWO_RANKS, sys.executable, TESTS / "engine" / "laplace.py", 2000, steps(seconds, 75, 0.6)


def mpi4py(seconds):
    return *TWO_RANKS, sys.executable, INPUTS / "interpreter.py", steps(seconds, 7800, 0.2)


def hybrid(seconds):
    return ("-np", 1, "--bind-to", "none", "-x", "OMP_NUM_THREADS=2",
            compiled(SOURCE / "examples" / "hybrid.c", "-fopenmp"), 3000, steps(seconds, 310))


def hpcc(seconds):
    # Its parts take time in proportion to the square or the cube of the matrix's order.
    applications.write_hpcc_input(round(5000 * (seconds / 9.7) ** (1 / 2.3)))
    return *TWO_RANKS, need("hpcc")


def irregular(pattern, seconds):
    return *TWO_RANKS, compiled(INPUTS / "irregular.c"), pattern, steps(seconds, 4000)


# The hard cases for a code cache follow. They can be many times slower in the engine, so they are
# sized to take a tenth of the seconds, or less.

def luajit(seconds):
    return *ONE_RANK, need("luajit"), INPUTS / "formulas.lua", steps(seconds, 2000, 0)


def rewritten_code(seconds):
    return *ONE_RANK, compiled(INPUTS / "rewritten_code.c"), steps(seconds, 1000, 0)


def python_alone(seconds):
    return *ONE_RANK, sys.executable, INPUTS / "interpreter.py", steps(seconds, 500, 0), "alone"


def wide_code(seconds):
    return *TWO_RANKS, compiled(INPUTS / "wide_code.c"), steps(seconds, 20000, 0)


def scalapack(seconds):
    """ScaLAPACK's tester of least squares: thousands of tiny problems, with many messages."""
    testers = glob.glob("/usr/lib/*/scalapack/openmpi-tests/xdls")
    if not testers:
        pytest.skip("ScaLAPACK's tester is not installed")
    # The tester takes at most 20 values in a list, so the length grows in two lists.
    grids = min(20, steps(seconds, 4, 0))
    blocks = [2 + i % 3 for i in range(min(20, steps(seconds, 8 / grids, 0)))]

    def counted(*lists):
        return [len(lists[0]), *(" ".join(map(str, values)) for values in lists)]
    lines = ["'Least squares'", "'Two ranks'", "'LS.out'", 6,
             *counted([13, 9, 29], [6, 23, 29]),  # Rows and columns.
             *counted(blocks),
             *counted([2, 4]), *counted([1, 2]),  # Right-hand sides, and their block sizes.
             *counted(([1, 2] * 10)[:grids], ([2, 1] * 10)[:grids]),
             8.0]  # The largest scaled residual that passes.
    Path("LS.dat").write_text("".join(f"{line}\n" for line in lines))
    return *TWO_RANKS, testers[0]


def by_name(*programs):
    return {program.__name__: program for program in programs}


GROUPS = {
    "applications": by_name(lammps, gromacs, meep, espresso, openfoam, cp2k, petsc, mpi4py, hybrid),
    "suites": by_name(hpcc),
    "patterns": {pattern: partial(irregular, pattern) for pattern in
                 ("regular", "shrinking", "spikes", "to_integer", "late_step", "marked")},
    "hard": by_name(luajit, rewritten_code, python_alone, wide_code, scalapack),
}
PROGRAMS = {name: program for group in GROUPS.values() for name, program in group.items()}
