"""The application never notices the agent, and jobs never disturb one another."""
import os
import shutil
from pathlib import Path

import pytest

from harness import BUILD, MPROOF, PREFIX, build, merged, mpirun, named, need, run, x86_only
from jobs import (IS_OPEN_MPI_4, PROFILED, SHORT, cluster, endings, exports, files, finished, in_namespaces,
                  job, own_lines, saved_so_far, settle, started, table, until)


def test_children_signals_and_descriptors_are_the_application_s_own():
    steps = job("watch init reap finalize descriptors reuse=reused sleep=50 reap")
    native = mpirun(*steps, ranks=1, preload=False)
    assert "wait: -1, No child processes; SIGCHLD: 0" in native.stdout
    assert mpirun(*steps, ranks=1).stdout == native.stdout
    assert Path("reused").read_bytes() == b""
    assert merged()["complete"]


def test_the_path_is_fixed_where_the_job_began():
    os.makedirs("a/b")
    mpirun(*job("chdir=a init chdir=b finalize"))
    assert [str(path) for path in Path().rglob("*.h5")] == ["run.h5"]


def test_only_some_ranks_are_preloaded():
    run("mpirun", "-np", 1, *job(SHORT), ":", "-np", 2, *exports(), *job(SHORT))
    result = merged()
    assert [rank["rank"] for rank in result["ranks"]] == [1, 2]
    assert not result["complete"] and any("rank 0" in warning.lower() for warning in result["warnings"])
    assert files() == ["run.h5"]


def test_two_programs_in_one_world_share_a_profile():
    shutil.copy(job("")[0], "other")
    default = exports(MPROOF_OUTPUT=None)
    run("mpirun", "-np", 1, *default, *job(SHORT), ":", "-np", 1, *default, "./other", *SHORT.split())
    (profile,) = Path().glob("*.h5")
    assert profile.name.startswith("mproof-job-") and merged(profile)["complete"]


def test_a_spawned_world_gets_a_profile_of_its_own():
    # Open MPI 5 hands a spawned world the launcher's environment, but not what -x names.
    inherited = {} if IS_OPEN_MPI_4 else PROFILED
    run(*cluster("localhost:3"), "-np", 1, *exports(), *job("init spawn=2 finalize"), env=inherited)
    settle()
    (children,) = Path().glob("run-*.h5")
    assert (len(endings()), len(endings(children))) == (1, 2)
    assert merged()["complete"] and named(merged(children)["phases"], "child")


def test_two_jobs_at_once_with_one_path():
    def held(name):
        return started("mpirun", "-np", 2, *exports(), *job(f"init begin={name} await={name} end={name} finalize"))

    def shows(name):
        return lambda result: [phase["name"] for phase in result["phases"]] == [name]

    with held("first") as first:
        saved_so_far(shows("first"))
        with held("second") as second:
            until(lambda: list(Path().glob("run-*.h5")))
            Path("first").touch()
            Path("second").touch()
            assert finished(first).returncode == finished(second).returncode == 0
    (aside,) = Path().glob("run-*.h5")
    assert shows("first")(merged(aside)) and shows("second")(merged())
    assert merged(aside)["complete"] and merged()["complete"]


def test_whatever_was_at_the_path_is_kept_and_no_link_is_followed():
    Path("precious").write_text("data")
    Path("run-earlier.h5").write_text("older")
    os.symlink("precious", "run.h5")
    mpirun(*job(SHORT), ranks=1)
    assert Path("precious").read_text() == Path("run-2-earlier.h5").read_text() == "data"
    assert Path("run-earlier.h5").read_text() == "older"
    assert merged()["complete"]


def test_a_lock_left_by_a_killed_agent_is_taken_over():
    os.makedirs(".run.h5.lock/agent-gone-1")
    Path(".run.h5.lock/agent-gone-1/draft").write_text("half")
    mpirun(*job(SHORT), ranks=1)
    assert files() == ["run.h5"] and merged()["complete"]


@x86_only
def test_a_rank_bound_by_openmp_still_has_all_its_cores():
    if int(run(need("hwloc-calc"), "-N", "core", run("hwloc-bind", "--get").stdout.strip()).stdout) < 2:
        pytest.skip("needs two cores")
    Path("hybrid.c").write_text("#include <mpi.h>\nvolatile double one = 1;\n"
                                "int main(void) {\n MPI_Init(0, 0);\n#pragma omp parallel\n"
                                " for (int i = 0; i < 1000000; i++) one = one * one;\n return MPI_Finalize(); }")
    run("mpicc", "-fopenmp", "hybrid.c", "-o", "hybrid")
    mpirun("--bind-to", "none", "./hybrid", ranks=1, env={"OMP_NUM_THREADS": 2, "OMP_PLACES": "cores"})
    assert [node["cores_used"] for node in table("nodes")] == [2]


def test_a_folder_as_the_output_gets_the_default_name():
    os.mkdir("profiles")
    mpirun(*job(SHORT), ranks=1, env={"MPROOF_OUTPUT": "profiles"})
    (profile,) = Path("profiles").iterdir()
    assert profile.name.startswith("mproof-job-")


def fallback_named_in(result):
    (line,) = [line for line in own_lines(result.stderr) if "cannot write" in line]
    return line.split("using ")[1].removesuffix(" instead")


@pytest.mark.parametrize("output", ["missing/run.h5", "pipe"])
def test_an_unusable_path_falls_back_to_a_named_place(output):
    os.mkfifo("pipe")
    result = mpirun(*job(SHORT), ranks=1, env={"MPROOF_OUTPUT": output, "MPROOF_QUIET": 1})
    assert merged(fallback_named_in(result))["complete"]
    assert Path("pipe").is_fifo()


def test_a_full_disk_and_full_shared_memory():
    os.mkdir("full")
    script = ("mount -t tmpfs -o size=4k none full && mount -t tmpfs -o size=4k none /dev/shm && "
              'head -c 4096 /dev/zero >/dev/shm/filler && "$@" && ls -A full')
    result = run(*in_namespaces("--mount"), "sh", "-c", script, "sh", "mpirun", "-np", 1,
                 *exports(MPROOF_OUTPUT="full/run.h5"), *job(SHORT))
    assert "No space left" in result.stderr and result.stdout == ""
    assert merged(fallback_named_in(result))["complete"]


def test_a_file_system_that_refuses_locks():
    without_locks = build("agent/without_locks.c")
    assert run(without_locks, need("flock"), "probe", "true", check=False).returncode != 0
    mpirun(without_locks, *job(SHORT), env={"HDF5_USE_FILE_LOCKING": "TRUE"})
    assert "solve" in run(without_locks, MPROOF, "merge", "run.h5").stdout


def test_a_limit_on_file_size_never_kills_the_job():
    result = mpirun("sh", "-c", 'ulimit -f 2048; exec "$@"', "sh", *job(f"{SHORT} print=done"), ranks=1)
    assert result.stdout == "done\n"
    assert "unprofiled" in result.stderr or merged()["complete"]


def test_the_application_s_own_hdf5_is_not_the_agent_s():
    libraries = run("ldd", PREFIX / "lib/mproof/mproof-agent").stdout
    (name,) = [line.split()[0] for line in libraries.splitlines() if line.split()[0].startswith("libhdf5")]
    os.mkdir("own")
    Path("own.c").write_text('const char *H5open(void) { return "own HDF5"; }')
    Path("main.c").write_text("#include <mpi.h>\n#include <stdio.h>\nconst char *H5open(void);\n"
                              "int main(void) { MPI_Init(0, 0); puts(H5open()); return MPI_Finalize(); }")
    run(need("cc"), "-shared", "-fPIC", "own.c", f"-Wl,-soname,{name}", "-o", f"own/{name}")
    run("mpicc", "main.c", f"own/{name}", "-o", "main")
    result = mpirun("./main", ranks=1, env={"LD_LIBRARY_PATH": Path("own").resolve(), "HDF5_USE_FILE_LOCKING": "TRUE",
                                            "HDF5_VOL_CONNECTOR": "missing"})
    assert result.stdout == "own HDF5\n" and merged()["complete"]


def test_the_install_can_be_moved_and_the_build_tree_works():
    shutil.copytree(PREFIX / "lib", "moved/lib", symlinks=True)
    for library in ["./moved/lib/libmproof.so", BUILD / ".libs/libmproof.so"]:
        run(*job(f"chdir=moved {SHORT}"), env={**PROFILED, "LD_PRELOAD": str(library)})
        assert merged()["complete"]
        os.remove("run.h5")

    os.remove("moved/lib/mproof/mproof-agent")
    result = mpirun(*job(f"{SHORT} print=done"), env={"LD_PRELOAD": "./moved/lib/libmproof.so"})
    assert result.stdout == "done\ndone\n"
    (line,) = result.stderr.splitlines()
    assert "unprofiled" in line


def test_roofs_and_points_of_a_file_are_stored():
    Path("roofs.json").write_text('{"replace": true, "roofs": [{"name": "DRAM", "gbytes_per_s": 12.5}],'
                                  ' "points": [{"name": "gpu", "flops": 8, "bytes": 4, "seconds": 2}]}')
    mpirun(*job(SHORT), env={"MPROOF_ROOFS": "roofs.json"})
    assert [(roof["name"], roof["rate"]) for roof in table("roofs")] == [(b"DRAM", 12.5)]
    assert table("points") == [{"name": "gpu", "flops": 8, "bytes": 4, "seconds": 2}]


def test_the_series_adds_up_to_the_totals_and_shows_when_ranks_waited():
    def await_share(low, high):
        # The file alone would not do: after a save that found a rank inside MPI_Init, the news is in the parts.
        saved_so_far(lambda result: any(low <= row["mpi_share"] < high for row in result["series"]))

    steps = "init 0:create=first 1:create=second work=3000000 await=one 0:await=both barrier finalize"
    with started("mpirun", "-np", 2, *exports(), *job(steps)) as process:
        until(lambda: Path("first").exists() and Path("second").exists())
        await_share(0, 0.1)
        Path("one").touch()
        await_share(0.45, 0.55)
        Path("both").touch()
        assert finished(process).returncode == 0
    series, ranks = table("series"), table("ranks")
    for before, row in zip(series, series[1:]):
        assert row["start_seconds"] == before["start_seconds"] + before["seconds"]
    assert sum(row["seconds"] for row in series) >= max(rank["seconds"] for rank in ranks) - 1e-6
    assert sum(row["flops"] for row in series) == pytest.approx(sum(rank["flops"] for rank in ranks), nan_ok=True)
    assert series[0]["mpi_share"] < 0.1
