#!/usr/bin/python3
"""Holds the automatic phases against the applications' own timers.

Usage: phases.py [SECONDS [PROGRAM...]]

For each part that an application's timers give 5% of the run or more, it prints that share, the
share of the phases that stand for it, and their names. Shares are those of the mean rank.
"""
import os
import re
import sys
import tempfile
from pathlib import Path

import programs
from harness import LIBRARY, merged, need, run
from programs import INPUTS, TWO_RANKS, steps

LEAST_SHARE, ALLOWED_POINTS = 0.05, 3


def numbers(pattern, text):
    return {name.strip(): float(seconds) for name, seconds in re.findall(pattern, text, re.M)}


def lammps(script, cells, each_second):
    def job(seconds):
        output = yield (*TWO_RANKS, need("lmp"), "-log", "none", "-in", script, "-var", "cells", cells,
                        "-var", "steps", steps(seconds, each_second))
        timers = numbers(r"^(\w+) +\| +\S+ +\| +(\S+) +\|.*\| +[\d.]+$", output)
        yield timers, {"Pair": "::Pair", "Kspace": "::PPPM", "Neigh": "::(Neighbor|NPair|NBin)",
                       "Comm": "::Comm", "Modify": "::(Modify|Fix)", "Output": "::Output"}
    return job


def gromacs(seconds):
    yield programs.gromacs(seconds)
    table = Path("md.log").read_text().split("T I M E   A C C O U N T I N G")[1].split("Total")[0]
    yield numbers(r"^ (\S.{20}) +\d+ +\d+ +\d+ +([\d.]+) ", table), {
        "Force": "dispatchNonbondedKernel|ListedForces", "PME mesh": "gmx_pme_do",
        "Neighbor search": "[pP]airlist|put_on_grid", "Constraints": "[cC]onstrain", "Update": "Update::",
        "Wait + Comm. F": "dd_move_f", "Comm. coord.": "dd_move_x", "Domain decomp.": "dd_partition",
        "Comm. energies": "compute_globals", "NB X/F buffer ops.": "convertCoordinates|add_nbat_f"}


def petsc(seconds):
    *launch, python, script, side, count = programs.petsc(seconds)
    output = yield *launch, "-x", "PETSC_OPTIONS=-log_view", python, script, side, count
    # KSPSolve holds all these events, MatMult the scatters, and PCApply VecPointwiseMult.
    timers = numbers(r"^((?:Mat|Vec(?!Scatter))\w+) +\d+ +\S+ +(\S+) ", output)
    yield timers, {**{name: f"^{name}$" for name in timers}, "VecPointwiseMult": "^PCApply$"}


def meep(seconds):
    output = yield *programs.meep(seconds), "timers"
    timers = numbers(r"^timer (\S+) (\S+)", output)
    yield timers, {"updating_B_and_D": "step_db", "updating_E_and_H": "update_eh",
                   "boundaries": "step_boundaries", "Fourier_transforms": "update_dfts"}


def openfoam(seconds):
    """It times only its equations' solution."""
    command = programs.openfoam(seconds)
    control = Path("system/controlDict")
    count = steps(seconds, 50, 0.2)
    control.write_text(control.read_text().replace("1000000", str(count)) + "profiling { active true; }\n")
    yield command
    timers = {}
    for path in Path().glob("processor*/*/uniform/profiling"):
        for name, spent in re.findall(r'description +"(fvMatrix::solve\.[pU])\w?";.*?totalTime +(\S+);',
                                      path.read_text(), re.S):
            timers[name] = timers.get(name, 0) + float(spent) / 2
    yield timers, {"fvMatrix::solve.p": "fvMatrix<double>::solve|PCG|DIC",
                   "fvMatrix::solve.U": r"fvMatrix<(Foam::)?Vector<double> ?>::solve|smoothSolver"}


def python(seconds):
    output = yield *TWO_RANKS, sys.executable, INPUTS / "flow.py", steps(seconds, 140)
    timers = numbers(r"^timer (\S+) (\S+)", output)
    yield timers, {name: f"^{name}$" for name in timers}


JOBS = {"lammps_lj": lammps(INPUTS.parent.parent / "engine" / "melt.in", 20, 180),
        "lammps_eam": lammps(INPUTS / "copper.in", 16, 140),
        "lammps_pppm": lammps(INPUTS / "salt.in", 14, 70),
        "gromacs": gromacs, "petsc": petsc, "meep": meep, "openfoam": openfoam, "python": python}


def measure(name, seconds):
    """Returns the largest difference, in points."""
    job = JOBS[name](seconds)
    output = run("mpirun", "-x", f"LD_PRELOAD={LIBRARY}", "-x", "MPROOF_OUTPUT=run.h5", "-x",
                 "MPROOF_ROOFS=none", *next(job), timeout=900).stdout
    Path("output.txt").write_text(output)
    timers, patterns = job.send(output)
    profile, worst = merged(), 0
    elapsed = profile["job"]["seconds"]
    for part, spent in timers.items():
        if spent < LEAST_SHARE * elapsed:
            continue
        phases = [row for row in profile["phases"] if re.search(patterns.get(part, "$^"), row["name"])]
        share = sum(row["time_share"] for row in phases)
        worst = max(worst, 100 * abs(share - spent / elapsed))
        print(f"{name:12} {part:20} {spent / elapsed:6.1%} {share:6.1%}  "
              f"{', '.join(row['name'] for row in phases)}", flush=True)
    return worst if timers else 100


def main():
    seconds, names = float(sys.argv[1]) if sys.argv[1:] else 10, sys.argv[2:] or JOBS
    print(f"{'':12} {'its timer':20} {'share':>6} {'phases':>6}")
    worst = 0
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            worst = max(worst, measure(name, seconds))
    print(f"the largest difference is {worst:.1f} points")
    return worst > ALLOWED_POINTS


if __name__ == "__main__":
    sys.exit(main())
