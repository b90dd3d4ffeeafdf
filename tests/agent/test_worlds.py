"""Each MPI_COMM_WORLD gets a profile of its own, whatever variables it shares with another."""
import os
import shlex
from pathlib import Path

import pytest

from harness import MPROOF, merged, need, run
from jobs import job, settle

SETTINGS = {"MPROOF_ROOFS": "none", "OMPI_MCA_ess_singleton_isolated": "1"}
STEP = f"SLURM_JOB_ID={os.getpid()} SLURM_STEP_ID=0 OMPI_MCA_schizo=^slurm OMPI_MCA_ess=singleton"


def task(name, others):
    """A program that has one phase, and stays in it until the others have begun theirs."""
    awaits = " ".join(f"await={other}" for other in others)
    return shlex.join(map(str, job(f"init barrier begin={name} create={name} {awaits} end={name} finalize")))


def profiles(script, *options):
    run(MPROOF, "run", *options, "--", "sh", "-c", script, env=SETTINGS)
    settle()
    assert not list(Path().rglob(".*"))
    return [merged(path) for path in Path().rglob("*.h5")]


def at_once(start, names="abc"):
    """Each gets a scratch folder of its own, since Open MPI races with itself to make a shared one."""
    return "".join(f"mkdir tmp{name}; TMPDIR=$PWD/tmp{name} {start} {task(name, names)} & " for name in names) + "wait"


def worlds(found):
    assert all(profile["complete"] for profile in found)
    assert not any("left out" in warning for profile in found for warning in profile["warnings"])
    return sorted(("".join(phase["name"] for phase in profile["phases"]), len(profile["ranks"])) for profile in found)


@pytest.mark.parametrize("variables, options", [
    ("", []),
    ("", ["-o", "run.h5"]),
    ("PMI_JOBID=7", ["-o", "folder"]),
    (STEP, []),
    (f"{STEP} SLURM_STEP_NUM_TASKS=3 SLURM_STEP_TASKS_PER_NODE=3", ["-o", "run.h5"]),
    ("OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_LOCAL_SIZE=2", []),
], ids=["plain", "file", "folder", "step", "srun", "inherited"])
def test_programs_started_at_once_and_then_another(variables, options):
    os.mkdir("folder")
    found = profiles(f"{at_once(variables)}; {variables} {task('d', '')}", *options)
    assert worlds(found) == [("a", 1), ("b", 1), ("c", 1), ("d", 1)]


def test_launchers_started_at_once():
    assert worlds(profiles(at_once("mpirun -np 2", "ab"), "-o", "run.h5")) == [("a", 2), ("b", 2)]


def test_worlds_that_nothing_tells_apart_lose_no_rank_and_say_so():
    """The second begins after the first has, so that no ranks are swapped."""
    Path("hide.c").write_text("""
        #include <dlfcn.h>
        #include <string.h>
        /* Keeps the launcher's names from mproof, but not from MPI. */
        char *getenv(const char *name) {
            Dl_info caller;
            char *(*real)(const char *) = dlsym(RTLD_NEXT, "getenv");
            return dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libmproof") &&
                (!strncmp(name, "OMPI_", 5) || !strncmp(name, "PMIX_", 5)) ? NULL : real(name);
        }""")
    run(need("cc"), "-D_GNU_SOURCE", "-shared", "-fPIC", "hide.c", "-o", "hide.so")
    unnamed = "mpirun -np 2 env LD_PRELOAD=$PWD/hide.so:$LD_PRELOAD"
    found = profiles(f"{unnamed} {task('a', 'b')} & until test -e a; do sleep 0.01; done; {unnamed} {task('b', '')}; wait")
    assert worlds(found) == [("a", 2), ("b", 2)]
    assert all(any("under one name" in warning for warning in profile["warnings"]) for profile in found)
