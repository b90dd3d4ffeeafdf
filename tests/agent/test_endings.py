"""However a job ends, it ends as it would have, and what was measured is kept."""
import os
import signal
from pathlib import Path

import pytest

from harness import LIBRARY, MPROOF, TESTS, merged, mproof, mpirun, named, need, run, x86_only
from jobs import (ENDED_EARLY, FINALIZED, PROFILED, PROMPT, SHORT, STILL_RUNNING, agents, endings,
                  exports, files, finished, generate, in_namespaces, job, own_lines, processes, saved_so_far, send, settle,
                  started, table, until, with_stopped_clock)
from mpi.families import MPICH

OPEN_PHASE = "init begin=done end=done begin=open sleep=20 barrier barrier"


def test_a_clean_end_leaves_one_whole_profile_and_a_summary():
    result = mpirun(*job(SHORT), env={"MPROOF_OUTPUT": None})
    (name,) = files()
    assert name.startswith("mproof-job-") and name.endswith(".h5")
    assert endings(name) == {0: FINALIZED, 1: FINALIZED}
    assert merged(name)["complete"]
    totals, hint = result.stderr.splitlines()
    assert totals.startswith("mproof: 2 ranks on 1 node, ") and hint.endswith(f"mproof merge {name}")
    assert result.stdout == ""
    settle()


@pytest.mark.parametrize("name", ["it's `id` #1.h5", "-o[1].h5"])
def test_the_summary_s_command_can_be_pasted(name):
    hint = run(*job(SHORT), env={**PROFILED, "MPROOF_OUTPUT": name}).stderr.splitlines()[-1]
    assert "solve" in run("sh", "-c", f"'{MPROOF}' merge {hint.split('mproof merge ')[1]}").stdout


def test_quiet_drops_the_summary():
    assert mpirun(*job(SHORT), env={"MPROOF_QUIET": 1}).stderr == ""


def test_each_mistaken_setting_gets_one_line_for_the_whole_job():
    result = mpirun(*job(SHORT), env={"MPROOF_QUIET": 1, "MPROOF_OUPUT": "a.h5", "MPROOF_COUNTERS": "pappy"})
    misspelt, bad = result.stderr.splitlines()
    assert "did you mean MPROOF_OUTPUT?" in misspelt and '"pappy"' in bad and "using auto" in bad


@pytest.mark.parametrize("end", ["exit=3", "abort=7", "raise=11", "raise=15", "raise=9"])
def test_one_rank_ends_early(end):
    command = ["sh", "-c", 'ulimit -c 0; exec "$@"', "sh", *job(f"{OPEN_PHASE} 1:{end} receive=1")]
    native = run("mpirun", "-np", 2, *command, env=PROMPT, check=False)
    profiled = run("mpirun", "-np", 2, *exports(), *command, env=PROMPT, check=False)
    assert (profiled.returncode, profiled.stdout) == (native.returncode, native.stdout)
    result = merged()
    assert not result["complete"] and result["warnings"]
    assert endings() == {0: ENDED_EARLY, 1: ENDED_EARLY}
    assert named(result["phases"], "open")["seconds"] >= 0.02
    assert named(result["phases"], "done")["calls"] > 0
    assert files() == ["run.h5"]


def test_hydra_s_exit_code_is_the_failing_rank_s():
    """With ranks left to kill, Hydra's own exit code is a race, which a held stream makes it lose."""
    program = MPICH.build("../agent/job.c")
    assert MPICH.run(program, "init", "exit=4", ranks=1, check=False).returncode == 4
    Path("look.sh").write_text('readlink /proc/$1/fd/1 /proc/$1/fd/2 >>ranks; cd /proc\n'
                               'for agent in $(grep -lx mproof-agent [0-9]*/comm | cut -d/ -f1); do\n'
                               '  test ! $agent/cwd -ef $1/cwd || readlink $agent/fd/* >>$1/cwd/agent; done\n')
    MPICH.run(program, "init", "shell=sh look.sh $PPID", "barrier", "0:exit=4", "receive=0", check=False)
    held = set(Path("agent").read_text().splitlines())
    assert held and held.isdisjoint(Path("ranks").read_text().splitlines())
    settle()
    assert endings() == {0: ENDED_EARLY, 1: ENDED_EARLY}


def test_a_failing_exit_after_finalize_delays_no_rank():
    steps = "init finalize 0:results=results.txt 0:exit=3 1:await=never"
    result = run("mpirun", "-np", 2, *exports(), *job(steps), env=PROMPT, check=False)
    assert result.returncode == 3
    assert Path("results.txt").read_text().split() == [str(line) for line in range(1000)]
    settle()
    assert merged()["complete"]


def test_no_rank_waits_for_a_stopped_agent():
    with started("mpirun", "-np", 2, *exports(), *job("init barrier create=ready await=go finalize")) as process:
        until(Path("ready").exists)
        send(agents(), signal.SIGSTOP)
        Path("go").touch()
        until(lambda: not processes("job"))
        send(agents(), signal.SIGCONT)
        assert finished(process).returncode == 0
    assert merged()["complete"]


def test_merge_waits_for_the_agent_of_a_job_that_has_just_died():
    with started(*job(f"{OPEN_PHASE} create=ready await=go raise=9"), env=PROFILED) as process:
        until(Path("ready").exists)
        send(agents(), signal.SIGSTOP)
        Path("go").touch()
        process.wait()
        with started(MPROOF, "merge", "./run.h5", env=with_stopped_clock()) as reader:
            until(Path("waiting").exists)
            send(agents(), signal.SIGCONT)
            assert "open" in finished(reader).stdout
    assert endings() == {0: ENDED_EARLY}


def test_a_healthy_job_finds_no_dangling_link_in_its_folder():
    look = "shell=find${IFS}.${IFS}-maxdepth${IFS}1${IFS}-ignore_readdir_race${IFS}-type${IFS}l>>links"
    mpirun(*job(f"init {look} barrier finalize {look}"))
    assert Path("links").read_text() == ""


@pytest.mark.parametrize("end", ["raise=9", "finalize exit=3"])
def test_a_failure_takes_the_name_while_the_first_save_is_held_up(end):
    lock = Path(".run.h5.lock")
    lock.mkdir()

    def is_held():
        lock.touch()  # or it would be taken for a dead holder's
        return Path("run.h5").is_symlink()

    with started("mpirun", "-np", 2, *exports(), *job(f"init barrier {end}"), env=PROMPT) as process:
        until(is_held)
        lock.rmdir()
        assert len(merged()["ranks"]) == 2
        finished(process)


def test_the_placeholder_of_a_killed_job_is_explained_and_gives_way():
    Path("run.h5").symlink_to("not-yet-saved-by-job-7")
    os.utime("run.h5", (0, 0), follow_symlinks=False)
    refusal = mproof("merge", "run.h5", check=False)
    assert refusal.returncode == 1 and "run.h5" in refusal.stderr and "before it could save" in refusal.stderr
    mpirun(*job(SHORT), ranks=1)
    assert files() == ["run.h5"] and merged()["complete"]


@pytest.mark.parametrize("end, code, ending", [("abort=7", 7, ENDED_EARLY), ("exit=0", 0, ENDED_EARLY),
                                               ("finalize exit=3", 3, FINALIZED)])
def test_figures_are_safe_before_a_scheduler_kills_the_agent_with_the_job(end, code, ending):
    """Like a step of Slurm's, a PID namespace kills all that is left in it."""
    step = [*in_namespaces("--pid", "--fork", "--mount-proc"), "sh", "-c", '"$@"; exit', "sh"]
    result = run(*step, "env", *(f"{name}={value}" for name, value in PROFILED.items()), *job(f"{OPEN_PHASE} {end}"),
                 env={"OMPI_MCA_ess_singleton_isolated": "1"}, check=False)
    assert result.returncode == code
    assert endings() == {0: ending} and named(merged()["phases"], "open")["seconds"] >= 0.02


def waits_at_exit(process):
    """Or has ended. A rank ignores SIGTERM from when it has told all its other threads to stand still."""
    if process.poll() is not None:
        return True
    ignored = int(Path(f"/proc/{process.pid}/status").read_text().split("SigIgn:")[1].split()[0], 16)
    return ignored >> signal.SIGTERM - 1 & 1


def test_a_rank_waits_only_after_its_destructors_and_keeps_its_status():
    with started(*job("init create=ready await=go finalize last=written exit=3"), env=PROFILED) as process:
        until(Path("ready").exists)
        send(agents(), signal.SIGSTOP)
        Path("go").touch()
        until(lambda: waits_at_exit(process))
        assert Path("written").exists()
        process.terminate()
        send(agents(), signal.SIGCONT)
        assert finished(process).returncode == 3
    assert merged()["complete"]


@pytest.mark.parametrize("end, code", [("finalize", 0), ("exit=3", 3)])
def test_other_threads_stand_still_while_a_rank_waits(end, code):
    with started(*job(f"init quitter=cue create=ready await=go {end}"), env=PROFILED) as process:
        until(Path("ready").exists)
        send(agents(), signal.SIGSTOP)
        Path("go").touch()
        until(lambda: waits_at_exit(process))
        Path("cue").touch()
        send(agents(), signal.SIGCONT)
        assert finished(process).returncode == code


@x86_only
def test_a_fortran_program_s_units_are_closed_at_native_speed():
    """The libraries' destructors run outside the engine, which shows if one of them finalizes."""
    Path("last.c").write_text("#include <mpi.h>\nvolatile double sum;\n"
                              "__attribute__((destructor)) void last(void) {\n"
                              " for (int i = 0; i < 1000000; i++) sum += 1;\n MPI_Finalize(); }")
    Path("main.f90").write_text("use mpi\ncall MPI_Init(i)\nwrite(10, *) 'result'\nstop\nend")
    run("mpicc", "-shared", "-fPIC", "last.c", "-o", "last.so")
    run(need("mpif90"), "main.f90", "-Wl,--no-as-needed", "./last.so", "-o", "main")
    mpirun("./main", ranks=1, env={"MPROOF_COUNTERS": "software"})
    (rank,) = table("ranks")
    assert Path("fort.10").read_text().split() == ["result"]
    assert rank["flops"] < 1000000 and rank["undercounted"]
    assert any("destructor" in warning for warning in merged()["warnings"])


def test_a_thread_that_is_blocked_in_a_read_does_not_hang_the_exit():
    command = job("init reader finalize print=done")
    if run("timeout", 10, *command, check=False).returncode:
        pytest.skip("this C library's own exit waits for the stream")
    assert run(*command, env=PROFILED, timeout=30).stdout == "done\n"
    assert merged()["complete"]


def test_an_unfinished_profile_outlasts_the_next_program_of_its_step():
    step = {**PROFILED, "SLURM_JOB_ID": str(os.getpid()), "SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "2",
            "SLURM_STEP_TASKS_PER_NODE": "1(x2)", "OMPI_MCA_schizo": "^slurm", "OMPI_MCA_ess": "singleton"}
    for steps in "init begin=first exit=1", SHORT:
        run(*job(steps), env=step, check=False)
        settle()
    (earlier,) = Path().glob("run-*.h5")
    assert named(merged(earlier)["phases"], "first") and named(merged()["phases"], "solve")


def test_a_job_that_ends_during_a_save_leaves_one_profile():
    """The first rank's symbols take long to read, and meanwhile the second one finalizes."""
    Path("symbols.s").write_text("".join(f".type f{i}, %function\nf{i}: nop\n.size f{i}, .-f{i}\n"
                                         for i in range(300000)))
    run("mpicc", "-pthread", "-Wl,-z,noexecstack", f"-I{TESTS.parent}/include", TESTS / "agent/job.c", "symbols.s",
        "-o", "large")
    steps = "init barrier 1:create=ready 1:await=go finalize".split()
    with started("mpirun", "-np", 2, *exports(), "./large", *steps) as process:
        until(Path("ready").exists)
        (agent,) = agents()
        until(lambda: Path("run.h5").exists() or len(os.listdir(f"/proc/{agent}/task")) > 1)
        Path("go").touch()
        finished(process)
    assert [path.name for path in Path().glob("*.h5")] == ["run.h5"] and merged()["complete"]


def test_merge_gets_the_figures_of_this_moment_from_a_running_job():
    steps = "init create=ready await=more begin=later create=begun await=go end=later finalize"
    with started(*job(steps), env=PROFILED) as process:
        until(Path("ready").exists)
        assert not merged()["complete"]
        Path("more").touch()
        until(Path("begun").exists)
        assert named(merged()["phases"], "later")["calls"] == 1
        Path("go").touch()
        finished(process)


def test_a_hung_job_shows_its_calls_and_survives_the_loss_of_its_agent():
    with started("mpirun", "-np", 2, *exports(), *job("init begin=stuck 0:receive=1 barrier")) as process:
        until(lambda: Path("run.h5").exists() and
              [rank["current_call"] for rank in table("ranks")] == ["MPI_Recv", "MPI_Barrier"])
        first = merged()["job"]["seconds"]
        send(agents(), signal.SIGUSR1)
        saved_so_far(lambda result: result["job"]["seconds"] > first)
        text = mproof("merge", "run.h5").stdout
        assert "MPI_Recv" in text and "MPI_Barrier" in text
        send(agents() + processes("job"), signal.SIGKILL)
        finished(process)
    assert endings() == {0: STILL_RUNNING, 1: STILL_RUNNING}
    assert not merged()["complete"] and named(merged()["phases"], "stuck")

    mpirun(*job(SHORT))
    assert merged()["complete"]
    (earlier,) = Path().glob("run-*.h5")
    assert named(merged(earlier)["phases"], "stuck")


def test_the_agent_outlasts_a_scheduler_s_sigterm():
    with started("mpirun", "-np", 2, *exports(), *job(f"{OPEN_PHASE} create=ready await=never")) as process:
        until(Path("ready").exists)
        send(agents() + processes("job"), signal.SIGTERM)
        finished(process)
    settle()
    assert endings() == {0: ENDED_EARLY, 1: ENDED_EARLY}


def test_a_job_goes_on_when_its_agent_is_killed():
    with started(*job("init create=ready await=go finalize print=done"), env=PROFILED) as process:
        until(Path("ready").exists)
        send(agents(), signal.SIGKILL)
        Path("go").touch()
        result = finished(process)
    assert (result.returncode, result.stdout) == (0, "done\n")


def test_an_earlier_profile_never_passes_for_that_of_a_job_that_died_in_mpi_init():
    generate("run.h5")
    assert run("mpirun", "-np", 1, *exports(OMPI_MCA_pml="missing"), *job(SHORT), env=PROMPT, check=False).returncode
    settle()
    assert files() == ["run-synthetic1.h5"]


def test_a_forked_daemon_keeps_neither_the_agent_nor_the_launcher():
    try:
        run("mpirun", "-np", 1, *exports(), *job("init daemon=over exit=1"), env=PROMPT, check=False)
        settle()
        assert processes("job") and endings() == {0: ENDED_EARLY}
    finally:
        Path("over").touch()


@pytest.mark.parametrize("launcher", [[], ["mpirun", "-np", 2]])
def test_the_profile_is_whole_on_return_when_nobody_waits_for_the_streams(launcher):
    script = f'LD_PRELOAD={LIBRARY} "$@" >/dev/null 2>>errors && cp run.h5 on-return.$$ && mv -f on-return.$$ on-return.h5'
    run(*launcher, "sh", "-c", script, "sh", *job(SHORT), env={**PROFILED, "LD_PRELOAD": ""})
    assert merged("on-return.h5")["complete"]
    assert len(own_lines(Path("errors").read_text())) == 2


def test_merging_onto_another_job_s_profile_keeps_that():
    generate("other.h5")
    other = merged("other.h5")["job"]
    mpirun(*job(SHORT))
    for _ in range(2):
        mproof("merge", "run.h5", "-o", "other.h5")
    assert files() == ["other-synthetic1.h5", "other.h5", "run.h5"]
    assert merged("other-synthetic1.h5")["job"] == other and merged("other.h5") == merged()
