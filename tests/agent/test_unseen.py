"""The agent holds no pipe of the application's, is no child of it, and writes to no file of it."""
import os
from pathlib import Path

import pytest

from harness import LIBRARY, merged, mpirun, run
from jobs import FINALIZED, PROFILED, SHORT, endings, in_namespaces, job, own_lines, settle
from mpi.families import each_family

LAUNCHERS = pytest.mark.parametrize("launcher", [[], ["mpirun", "-np", 1]], ids=["alone", "mpirun"])
# Without this, a program that Open MPI starts alone has a daemon for a child.
ALONE = {**PROFILED, "OMPI_MCA_ess_singleton_isolated": "1"}


@each_family
def test_a_rank_waits_for_its_own_filter(mpi):
    steps = ["filter=cat >>log", *"init print=result close=1 close=2 children finalize".split()]
    mpi.run(mpi.build("../agent/job.c"), *steps, env={"MPROOF_QUIET": 0})
    assert endings() == {0: FINALIZED, 1: FINALIZED}
    assert Path("log").read_text() == 2 * "result\n"


@LAUNCHERS
@pytest.mark.parametrize("script", ['"$@" 2>&1 | { cat >log; touch done; }',
                                    '{ cat fifo >log; touch done; } & "$@" >fifo 2>&1',
                                    'exec > >(cat >log; touch done) 2>&1; exec "$@"'])
def test_a_rank_waits_for_the_filter_that_a_shell_gave_it(launcher, script):
    os.mkfifo("fifo")
    run(*launcher, "bash", "-c", script, "bash", *job("init print=result close=1 close=2 await=done finalize"),
        env=ALONE, timeout=60)
    assert endings() == {0: FINALIZED} and Path("log").read_text() == "result\n"


@LAUNCHERS
def test_the_summary_goes_through_the_filter_on_standard_error(launcher):
    Path("run.h5").write_text("earlier")
    run(*launcher, "sh", "-c", '"$@" 2>&1 | cat >log', "sh", *job(SHORT), env=ALONE)
    moved, totals, _ = own_lines(Path("log").read_text())
    assert "run-earlier.h5" in moved and "1 rank on 1 node" in totals


@pytest.mark.parametrize("end", ["", "_exit=0"])
def test_the_first_process_of_a_container_has_no_child_and_keeps_its_profile(end):
    container = [*in_namespaces("--pid", "--fork", "--kill-child", "--mount-proc"), "env"]
    steps = job(f"watch init children finalize children {end}")
    result = mpirun(*container, f"LD_PRELOAD={LIBRARY}", *steps, ranks=1, env={"LD_PRELOAD": None}, timeout=60)
    assert result.stdout == 2 * "0 children; SIGCHLD: 0; subreaper: 0\n"
    assert endings() == {0: FINALIZED}


def test_a_subreaper_has_no_child():
    result = mpirun(*job("subreaper watch init children reap finalize children"), ranks=1, timeout=60)
    none = "0 children; SIGCHLD: 0; subreaper: 1\n"
    assert result.stdout == f"{none}wait: -1, No child processes; SIGCHLD: 0\n{none}"
    assert endings() == {0: FINALIZED}


def test_a_subreaper_above_the_rank_gets_the_rank_s_exit_code():
    assert run(*job("subreaper wrap init finalize exit=5"), env=ALONE, check=False).returncode == 5
    assert endings() == {0: FINALIZED}


@LAUNCHERS
@pytest.mark.parametrize("redirection, steps", [
    ("", "close=2 data=data init"),
    ("2>&-", "data=data init"),
    ("", "init close=2 data=data"),
    ("2>errors", "close=1 data=data close=2 data=data init"),
])
def test_no_line_lands_in_a_file_that_took_a_standard_descriptor(launcher, redirection, steps):
    run(*launcher, "sh", "-c", f'exec "$@" {redirection}', "sh", *job(f"{steps} finalize"),
        env={**ALONE, "MPROOF_MISSPELT": "1"})
    settle()
    assert Path("data").read_text() in ("data in 2\n", "data in 1\ndata in 2\n")
    assert merged()["complete"]


def test_a_job_with_no_standard_descriptors_is_profiled():
    run("sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh", *job(SHORT), env=ALONE)
    assert merged()["complete"]
