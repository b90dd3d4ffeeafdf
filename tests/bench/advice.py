#!/usr/bin/python3
"""How often a planted mistake gets the right first advice, and a healthy job none.

It needs two quiet cores. RUNS sets the rounds, and CASES chooses jobs by patterns, as in
CASES='lammps* file_io'. With KEEP=FOLDER, each job's last profile is left there.
"""
import collections
import contextlib
import fnmatch
import glob
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import programs
import pytest
from engine import applications
from harness import BUILD, ENVIRONMENT, LIBRARY, SOURCE, cpu_has, merged, need, run
from programs import ONE_RANK, TWO_RANKS

RUNS = int(os.environ.get("RUNS", 10))
CASES = os.environ.get("CASES", "*").split()
KEEP = os.environ.get("KEEP") and Path(os.environ["KEEP"]).resolve()
CPUS = sorted(os.sched_getaffinity(0))[:2]

# Each of these writes a job's inputs into the current folder, and returns what follows `mpirun`.


def pitfall(name, *repaired, launch=TWO_RANKS):
    if name == "masked_lanes" and not cpu_has("avx512f"):
        pytest.skip("needs AVX-512")
    return *launch, BUILD / "examples/pitfalls", name, *repaired


def hybrid(ranks, threads, binding, steps=3000):
    return ("-np", ranks, "--bind-to", binding, "-x", f"OMP_NUM_THREADS={threads}",
            programs.compiled(SOURCE / "examples/hybrid.c", "-fopenmp", "-O3", "-march=native"),
            700, steps)


def lammps(*edits, steps=250, launch=TWO_RANKS):
    deck = (applications.HERE / "melt.in").read_text()
    for old, new in edits:
        deck = deck.replace(old, new)
    Path("melt.in").write_text(deck)
    return *launch, need("lmp"), "-log", "none", "-in", "melt.in", "-var", "cells", 14, "-var", "steps", steps


def lammps_uneven():
    return lammps(("fix motion", "balance 1.0 x 0.8 y uniform z uniform\nfix motion"),
                  ("units lj", "units lj\nprocessors 2 1 1"), steps=160)


def lammps_dump(every, steps):
    return lammps(("fix motion", f"dump all all atom {every} melt.dump\nfix motion"), steps=steps)


def espresso(*launch):
    return *launch, *programs.espresso(0.6)


def espresso_reference_blas():
    folders = glob.glob("/usr/lib/*/blas") + glob.glob("/usr/lib/*/lapack")
    if len(folders) < 2:
        pytest.skip("the reference BLAS is not installed")
    return espresso("-x", f"LD_LIBRARY_PATH={':'.join(folders)}")


@contextlib.contextmanager
def another_job():
    with subprocess.Popen([need("taskset"), "-c", str(CPUS[-1]), sys.executable, "-c", "while True: pass"]) as other:
        try:
            yield ()
        finally:
            other.kill()


@contextlib.contextmanager
def node_memory(megabytes):
    """The job alone sees a node of this size."""
    Path("meminfo").write_text(f"MemTotal: {megabytes * 1000} kB\n")
    yield (need("unshare"), "--map-root-user", "--mount", "sh", "-c",
           'mount --bind meminfo /proc/meminfo && exec "$@"', "sh")


Case = collections.namedtuple("Case", "name advice job setting", defaults=[partial(contextlib.nullcontext, ())])
UNBOUND = "--bind-to", "none"
ON_ONE_CORE = *UNBOUND, "-np", 2, "taskset", "-c", CPUS[0]
FILLS_MEMORY = partial(pitfall, "strided_access", "repaired", launch=ONE_RANK)


def with_repair(name, advice=None, **options):
    return [Case(name, advice or name, partial(pitfall, name, **options)),
            Case(f"{name}_repaired", None, partial(pitfall, name, "repaired", **options))]


ALL = [
    Case("lammps", None, lammps),
    Case("lammps_uneven", "imbalance", lammps_uneven),
    Case("lammps_dump", "file_io", partial(lammps_dump, 1, 80)),
    Case("lammps_rare_dump", None, partial(lammps_dump, 100, 250)),
    Case("lammps_one_rank", None, partial(lammps, steps=120, launch=ONE_RANK)),
    Case("lammps_one_core", "shared_cores", partial(lammps, steps=20, launch=ON_ONE_CORE)),
    Case("lammps_shared_node", "shared_cores", partial(lammps, steps=120), another_job),
    Case("espresso", None, espresso),
    Case("espresso_reference_blas", "slow_library", espresso_reference_blas),
    Case("gromacs_sse", "narrow_vectors", partial(programs.gromacs, 0.9)),
    Case("hybrid", None, partial(hybrid, 1, 2, "none")),
    Case("hybrid_too_many_threads", "shared_cores", partial(hybrid, 2, 2, "none", steps=40)),
    Case("hybrid_one_core", "shared_cores", partial(hybrid, 1, 2, "core")),
    Case("memory_tight", "memory_use", FILLS_MEMORY, partial(node_memory, 160)),
    Case("memory_ample", None, FILLS_MEMORY, partial(node_memory, 400)),
    *with_repair("page_faults"),
    *with_repair("masked_lanes", "narrow_vectors"),
    *(Case(name, None, partial(programs.PROGRAMS[name], seconds))
      for name, seconds in [("meep", 2), ("openfoam", 1), ("cp2k", 2), ("mpi4py", 1)]),
    *(case for name in ("file_io", "sleeping", "narrow_vectors", "imbalance", "waiting", "messages",
                        "scalar", "gathers", "strided_access", "memory_bound")
      for case in with_repair(name)),
    *with_repair("thread_imbalance", launch=(*UNBOUND, "-np", 1)),
]


def first_advice(case, words):
    Path("run.h5").unlink(missing_ok=True)
    with case.setting() as prefix:
        run(*prefix, "taskset", "-c", ",".join(map(str, CPUS)), "mpirun", "-x", f"LD_PRELOAD={LIBRARY}",
            "-x", "MPROOF_OUTPUT=run.h5", *words,
            env={"OMPI_MCA_mpi_yield_when_idle": "0", "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", ENVIRONMENT["XDG_CACHE_HOME"])})
    if KEEP:
        shutil.copy("run.h5", KEEP / f"{case.name}.h5")
    return next((advice["kind"] for advice in merged()["advice"]), None)


def score(case):
    """Prints a row, and returns whether nine runs in ten were right."""
    try:
        words = case.job()
        firsts = [first_advice(case, words) for _ in range(RUNS)]
    except pytest.skip.Exception as reason:
        print(f"{case.name:28}skipped: {reason}")
        return True
    wrong = collections.Counter(kind or "nothing" for kind in firsts if kind != case.advice)
    right = firsts.count(case.advice)
    print(f"{case.name:28}{case.advice or 'nothing':17}{right:2} of {RUNS:<4}"
          f"{', '.join(f'{kind} {count}' for kind, count in wrong.items())}", flush=True)
    return right >= 0.9 * RUNS


print(f"{'job':28}{'first advice':17}{'right':10}instead")
verdicts = []
for chosen in ALL:
    if any(fnmatch.fnmatch(chosen.name, pattern) for pattern in CASES):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            verdicts.append(score(chosen))
print(f"{sum(verdicts)} of {len(verdicts)} jobs meet the target of 9 right in 10")
