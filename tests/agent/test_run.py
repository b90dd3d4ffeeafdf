"""mproof run gets the preload and the settings to every rank."""
import shutil
from pathlib import Path

import pytest

from harness import LIBRARY, MPROOF, PREFIX, TESTS, merged, mproof, need, run
from jobs import IS_OPEN_MPI_4, SHORT, cluster, job

SETTINGS = {"MPROOF_ROOFS": "none", "MPROOF_QUIET": "1"}
SHOW = ["printenv", "LD_PRELOAD", "MPROOF_ROOFS"]


def test_every_node_and_program_is_reached_and_an_earlier_preload_stays():
    mpirun = cluster("a:1")
    at = mpirun.index("mpirun")
    steps = job(f"{SHORT} variable=LD_PRELOAD")
    result = run(*mpirun[:at], MPROOF, "run", "-o", "run.h5", "--", *mpirun[at:], "-np", 1, *steps,
                 ":", "-H", "b:2", "-np", 2, *steps, env={**SETTINGS, "LD_PRELOAD": "libm.so.6"})
    assert result.stdout.split() == 3 * [f"LD_PRELOAD=libm.so.6:{LIBRARY.resolve()}"]
    assert "mproof" not in result.stderr
    profile = merged()
    assert profile["complete"] and [node["roofs"] for node in profile["nodes"]] == [[], []]


@pytest.mark.parametrize("launcher", [
    ["mpirun", "-x", "LD_PRELOAD=libm.so.6"],
    ["timeout", "100", "mpiexec", "--mca", "mca_base_env_list", "A=1;LD_PRELOAD=libm.so.6"],
    ["mpiexec.hydra", "-genvnone", "-genv", "LD_PRELOAD", "libm.so.6"],
])
def test_a_preload_on_the_command_line_stays(launcher):
    need(launcher[0])
    preload, roofs = mproof("run", "--", *launcher, "-np", 1, *SHOW, env=SETTINGS).stdout.split()
    assert sorted(preload.split(":")) == [str(LIBRARY.resolve()), "libm.so.6"] and roofs == "none"


@pytest.mark.parametrize("parameters", ["mca_base_env_list = A=x:y", "mca_base_env_list = A=x:y,B=1\nmca_base_env_list_delimiter = ,"])
def test_a_list_of_variables_in_open_mpi_s_parameter_file(parameters):
    Path(".openmpi").mkdir()
    Path(".openmpi/mca-params.conf").write_text(parameters + "\n")
    mpirun = cluster("a:1")
    at = mpirun.index("mpirun")
    result = run(*mpirun[:at], MPROOF, "run", "--", *mpirun[at:], *SHOW, "A", env={**SETTINGS, "HOME": str(Path.cwd())})
    # Open MPI 5 reads no delimiter from the file.
    native = "x:y" if IS_OPEN_MPI_4 else run(*mpirun, "printenv", "A", env={"HOME": str(Path.cwd())}).stdout.strip()
    assert result.stdout.split() == [str(LIBRARY.resolve()), "none", native]


def test_srun_s_own_preload_is_not_overridden_by_the_environment():
    shown = mproof("run", "--", TESTS / "agent/srun", "--export=ALL,LD_PRELOAD=libm.so.6", "./solver").stdout
    assert shown.splitlines()[1:3] == ["", f"--export=ALL,LD_PRELOAD=libm.so.6:{LIBRARY.resolve()}"]


def test_every_component_of_a_heterogeneous_step_is_reached():
    words = mproof("run", "--", TESTS / "agent/srun", "--export=NONE", "./a", ":", "--export=NONE", "./b").stdout.split()
    assert ["LD_PRELOAD" in word for word in words[1:]] == [True, False, False, True, False]


@pytest.mark.parametrize("option, kept", [("--export=NONE", []), ("--export=A,B=1", ["A", "B=1"])])
def test_srun_s_narrowed_exports_are_widened(option, kept):
    result = mproof("run", "--", TESTS / "agent/srun", option, "./solver", env={**SETTINGS, "SLURM_EXPORT_ENV": "NONE"})
    default, preload, given, program = result.stdout.split()
    ours = {"LD_PRELOAD", "MPROOF_JOB", *SETTINGS}
    assert set(default.split(",")) == ours
    assert set(given.removeprefix("--export=").split(",")) == ours | set(kept)
    assert (preload, program) == (str(LIBRARY.resolve()), "./solver")


def test_the_program_s_own_arguments_are_left_alone():
    own = ["./solver", "--export", "results.csv", "--launcher", "mpirun"]
    assert mproof("run", "--", TESTS / "agent/srun", "-n", 4, *own).stdout.split()[1:] == ["-n", "4", *own]
    assert mproof("run", "--", "echo", *own).stdout.split() == own
    shown = mproof("run", "--", "sh", "-c", "LD_PRELOAD=libm.so.6 printenv LD_PRELOAD").stdout
    assert shown == f"{LIBRARY.resolve()}:libm.so.6\n"


def test_ranks_find_their_job_in_slurm_s_variables():
    hidden = [word for name in ["OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"] for word in ("-u", name)]
    step = {"SLURM_JOB_ID": 4711, "SLURM_STEP_ID": 2, "SLURM_STEP_NUM_TASKS": 2, "SLURM_NODEID": 0,
            "SLURM_STEP_TASKS_PER_NODE": "2(x1)"}
    mproof("run", "--", "mpirun", "-np", 2, "env", *hidden, *(f"{name}={value}" for name, value in step.items()),
           *job(SHORT), env=SETTINGS)
    (profile,) = Path().iterdir()
    assert profile.name.startswith("mproof-job-4711_2_") and merged(profile)["complete"]


def test_the_exit_code_is_the_job_s_and_a_missing_launcher_is_named():
    assert mproof("run", "--", "sh", "-c", "exit 42", check=False).returncode == 42
    result = mproof("run", "--", "no-such-launcher", check=False)
    assert result.returncode == 1 and "no-such-launcher" in result.stderr
    assert mproof("run", check=False).returncode == 2


def test_an_install_moved_to_a_path_with_a_space():
    for folder in ["bin", "lib"]:
        shutil.copytree(PREFIX / folder, f"my tools/{folder}", symlinks=True)
    run("my tools/bin/mproof", "run", "-o", "run.h5", "--", "mpirun", "-np", 1, *job(SHORT), env=SETTINGS)
    assert merged()["complete"]
