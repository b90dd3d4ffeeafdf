#!/usr/bin/python3
"""Real Slurm on three nodes made of namespaces, with a job ended in each way that Slurm offers.

It needs root and Debian's slurmctld, slurmd and slurm-client, and takes two minutes, most of them
for the time limit. The daemons have a network and a PID namespace of their own, and end with it.
Usage: slurm.py [CASE...]
"""
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agent.jobs import SHORT, agents, job, own_lines, private_network, until
from harness import BUILD, ENVIRONMENT, LIBRARY, MPROOF, merged, mproof, run
from mpi.families import MPICH

NODES = "abc"
ALL = ["-N", 3, "-n", 5]
HELD = "init begin=early end=early sleep=1500 begin=last barrier 0:create=ready await=never"
CONFIGURATION = """
ClusterName=mproof
SlurmctldHost=head(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/%n.pid
SlurmdSpoolDir={0}/%n
TmpFS={0}/%n
StateSaveLocation={0}
SlurmctldLogFile={0}/slurmctld.log
SlurmdLogFile={0}/%n.log
TaskProlog={0}/prolog
KillWait=5
NodeName=a NodeAddr=127.0.0.1 Port=7001 CPUs=2
NodeName=b NodeAddr=127.0.0.1 Port=7002 CPUs=2
NodeName=c NodeAddr=127.0.0.1 Port=7003 CPUs=2
PartitionName=all Nodes=ALL Default=YES
"""
# A cluster tracks a step by a cgroup, which catches the agent too. This machine's cgroups are not
# ours to change, so the step's daemon adopts the agent instead, and then finds it among its children.
ADOPT = """
#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
__attribute__((constructor)) static void adopt(void) {
    if (!strcmp(program_invocation_short_name, "slurmstepd")) prctl(PR_SET_CHILD_SUBREAPER, 1UL);
}"""


def set_prolog(*lines):
    Path(os.environ["SLURM_CONF"]).with_name("prolog").write_text("\n".join(["#!/bin/sh", *lines, ""]))


def start_slurm(folder):
    os.environ["SLURM_CONF"] = f"{folder}/slurm.conf"
    ENVIRONMENT.update(MPROOF_ROOFS="none", UCX_TLS="self,posix,tcp", UCX_NET_DEVICES="lo",
                       OMPI_MCA_btl="self,vader,tcp", OMPI_MCA_btl_tcp_if_include="lo")
    Path("slurm.conf").write_text(CONFIGURATION.format(folder))
    Path("cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    Path("hosts").write_text("127.0.0.1 localhost head a b c\n")
    Path("adopt.c").write_text(ADOPT)
    set_prolog()
    os.chmod("prolog", 0o755)
    run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "adopt.c", "-o", "adopt.so")
    run("sh", "-ec", "hostname head; mount --bind hosts /etc/hosts; mount -t tmpfs none /sys/fs/cgroup")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.Popen(["slurmctld", "-D"], **quiet)
    for node in NODES:
        os.mkdir(node)
        script = f"hostname {node}; mount -t tmpfs none /dev/shm; LD_PRELOAD={folder}/adopt.so exec slurmd -D -N {node}"
        subprocess.Popen(["unshare", "--uts", "--mount", "sh", "-ec", script], **quiet)
    until(lambda: run("sinfo", "-ho", "%D %t", check=False).stdout.split() == ["3", "idle"])


def srun(*options, steps, **more):
    return mproof("run", "-o", "run.h5", "--", "srun", "--mpi=pmix", *ALL, *options, *job(steps), **more)


def submit(*options):
    script = f"{MPROOF} run -o run.h5 -- srun --mpi=pmix {' '.join(map(str, job(HELD)))}"
    number = run("sbatch", "--parsable", *ALL, *options, "--wrap", script).stdout.strip()
    until(Path("ready").exists)
    return number


def await_end(number):
    until(lambda: not run("squeue", "-hj", number).stdout, 180)


def open_mpi():
    lines = own_lines(srun(steps=SHORT).stderr)
    assert len(lines) == 2 and os.listdir() == ["run.h5"], (lines, list(Path().rglob("*")))


def cyclic():
    srun("-m", "cyclic", steps=SHORT)


def mpich():
    if not MPICH.library.exists():
        run("make", "-C", BUILD, "other-mpi", timeout=600)
    run("srun", "--mpi=pmi2", *ALL, "env", f"LD_PRELOAD={MPICH.library}", "MPROOF_OUTPUT=run.h5",
        MPICH.build("../agent/job.c"), *SHORT.split())


def mpirun():
    mproof("run", "-o", "run.h5", "--", "salloc", *ALL, "mpirun", "--bind-to", "none", *job(SHORT))


def failing_exit():
    assert srun(steps="init begin=last barrier finalize exit=3", check=False).returncode == 3


def abort():
    assert srun(steps="init sleep=1500 begin=last barrier 4:abort=7 receive=4", check=False).returncode


def crash():
    assert srun("-K", steps="init sleep=1500 begin=last barrier 4:raise=11 receive=4", check=False).returncode


def scancel():
    run("scancel", number := submit())
    await_end(number)


def time_limit():
    await_end(submit("--time=1"))


def always_on():
    """The recipe in docs/site.md."""
    os.mkdir("site")
    os.chmod("site", 0o1733)
    set_prolog(f'echo "export LD_PRELOAD={LIBRARY}${{LD_PRELOAD:+:$LD_PRELOAD}}"',
               f'echo "export MPROOF_OUTPUT=${{MPROOF_OUTPUT:-{Path.cwd()}/site/}}"', 'echo "export MPROOF_QUIET=1"')
    step = f"srun --mpi=pmix {' '.join(map(str, job(SHORT)))}"
    run("sbatch", "--wait", *ALL, "-o", "output", "--wrap", f"srun true; {step}; {step}")
    set_prolog()
    jobs = json.loads(mproof("jobs", "site", "--json").stdout)["jobs"]
    output = Path("output").read_text()
    assert [row["complete"] for row in jobs] == [True, True] and "mproof" not in output, output
    os.rename(jobs[0]["path"], "run.h5")


WHOLE = [open_mpi, cyclic, mpich, mpirun, failing_exit, always_on]
CUT_SHORT = [abort, crash, scancel, time_limit]

if not shutil.which("slurmd") or os.geteuid() != 0:
    print("skipped: it needs root and Slurm")
elif os.getppid() != 1 or "INSIDE" not in os.environ:
    own = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--uts", "sh", "-c", '"$@"; exit', "sh"]
    sys.exit(subprocess.call([*private_network(with_address=True), *own, sys.executable, *sys.argv], env={**os.environ, "INSIDE": "1"}))
else:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as top:
        os.chdir(top)
        start_slurm(top)
        for case in WHOLE + CUT_SHORT:
            if sys.argv[1:] and case.__name__ not in sys.argv[1:]:
                continue
            os.chdir(tempfile.mkdtemp(dir=top))
            start = time.monotonic()
            case()
            profile = merged()
            endings = [rank["ending"] for rank in profile["ranks"]]
            print(f"{case.__name__:12} {time.monotonic() - start:5.1f} s; {profile['job']['seconds']:5.1f} s saved;",
                  " ".join(f"{rank['node']}:{rank['ending']}" for rank in profile["ranks"]), flush=True)
            assert len(endings) == 5 and len(profile["nodes"]) == 3 and profile["complete"] == (case in WHOLE)
            until(lambda: not agents())
