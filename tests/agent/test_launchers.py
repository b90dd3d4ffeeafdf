"""Each launcher's ranks find their job. PALS and Flux are played by their documented variables."""
from pathlib import Path

import pytest

from harness import LIBRARY, TESTS, merged, need, run
from jobs import SHORT, cluster, exports, files, in_namespaces, job, own_lines, private_network
from mpi.families import MPICH

# Each turns the variables of Open MPI's mpirun into those of another launcher.
PALS = "PALS_APID=$ID PALS_LOCAL_SIZE=$OMPI_COMM_WORLD_LOCAL_SIZE PALS_LOCAL_RANKID=$OMPI_COMM_WORLD_LOCAL_RANK"
FLUX = ("FLUX_JOB_ID=${F}D2e73NP FLUX_JOB_ID_PATH=/$F$ID/${F}D2e73NP FLUX_JOB_SIZE=$OMPI_COMM_WORLD_SIZE "
        "FLUX_JOB_NNODES=2 FLUX_TASK_LOCAL_ID=$OMPI_COMM_WORLD_LOCAL_RANK")
# The step by which Slurm started the launcher's daemons, as only one node sees it.
OUTER_STEP = "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1"


def disguised(variables, steps):
    return ["sh", "-c", f'exec env {variables} $OUTER env -u OMPI_COMM_WORLD_SIZE "$@"', "sh", *job(steps)]


@pytest.mark.parametrize("variables, prefix", [(PALS, ""), (FLUX, "fD2e73NP_")], ids=["pals", "flux"])
def test_two_nodes_make_one_profile(variables, prefix):
    Path("a.sh").write_text("export F=ƒ")
    Path("b.sh").write_text(f"export F=f OUTER='{OUTER_STEP} OMPI_MCA_schizo=^slurm'")
    result = run(*cluster("a:2,b:1"), *exports(MPROOF_OUTPUT=None, ID=2), *disguised(variables, SHORT))
    (name,) = set(files()) - {"a.sh", "b.sh"}
    assert name.startswith(f"mproof-job-{prefix}") and merged(name)["complete"]
    assert "3 ranks on 2 nodes" in own_lines(result.stderr)[0]


def test_under_pals_the_agent_learns_the_job_s_size_from_mpi():
    run("mpirun", "-np", 2, *exports(ID=2, MPROOF_LOG="agent:info"), *disguised(PALS, "init await=run.h5 finalize"))
    log = "".join(path.read_text() for path in Path("mproof-log").iterdir())
    assert "spaces its saves for 2 ranks" in log


@pytest.mark.parametrize("options", [[], ["-pmi-port"]])
def test_hydra_s_nodes_agree_on_their_job(options):
    hydra = [*private_network(), MPICH.tool("mpiexec"), "-launcher", "rsh", "-launcher-exec", TESTS / "agent/node.sh",
             "-localhost", "127.0.0.1", "-hosts", "a:2,b:1", "-n", 3, *options]
    if not MPICH.library.exists():
        pytest.skip("there is no build for MPICH; make check makes one")
    for node in "ab":  # PMI_PORT names the node
        Path(f"{node}.sh").write_text("mount --bind hosts /etc/hosts")
    Path("hosts").write_text("127.0.0.1 localhost a b\n")
    run(*hydra, "env", f"LD_PRELOAD={MPICH.library}", "MPROOF_ROOFS=none", MPICH.build("../agent/job.c"), *SHORT.split())
    (name,) = Path().glob("*.h5")
    assert merged(name)["complete"] and [rank["node"] for rank in merged(name)["ranks"]] == list("aab")
    assert files() == ["a.sh", "b.sh", "hosts", name.name]


def test_a_rank_waits_for_the_agent_in_its_container():
    """Apptainer takes the image away when the rank has gone, whatever the launcher waits for."""
    script = f'LD_PRELOAD={LIBRARY} "$@" && cp run.h5 on-return.h5'
    container = [need("unshare"), "--mount", "sh", "-c", script, "sh"]
    run(*in_namespaces("--mount"), "mpirun", "-np", 1, *exports(LD_PRELOAD=None, MPROOF_LOG="agent:info"), *container, *job(SHORT))
    assert merged("on-return.h5")["complete"]
    assert "launcher's pipe: 0" in "".join(path.read_text() for path in Path("mproof-log").iterdir())
