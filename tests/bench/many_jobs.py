#!/usr/bin/python3
"""How long mproof jobs takes over 10,000 copies of a profile, by default one of LAMMPS on 2 ranks.

Usage: many_jobs.py [PROFILE]
"""
import os
import shutil
import sys
import tempfile

from harness import TESTS, mpirun, need, time_mproof

COPIES = 10000

given = [os.path.abspath(path) for path in sys.argv[1:]]
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    if not given:
        mpirun(need("lmp"), "-in", TESTS / "mpi/melt.in", env={"MPROOF_ROOFS": "auto"})
    (profile,) = given or ["run.h5"]
    os.mkdir("site")
    for number in range(COPIES):
        shutil.copy(profile, f"site/{number}.h5")
    seconds, megabytes = time_mproof("jobs", "site", "--json", repeats=1)
    print(f"{COPIES} profiles of {os.path.getsize(profile) / 1e3:.0f} kB on {len(os.sched_getaffinity(0))} CPUs: "
          f"{seconds:.1f} s, {megabytes:.0f} MB in the largest process")
