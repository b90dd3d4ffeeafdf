#!/usr/bin/python3
"""Real Apptainer, with a container for each rank, in the mode that needs no setuid helper.

The image holds the program, and borrows the host's libraries. It needs apptainer, mksquashfs and
squashfuse_ll in PATH, as conda-forge's package has them.
"""
import os
import shutil
import sys
import tempfile
from pathlib import Path

from agent.jobs import PROMPT, job, private_network
from harness import MPROOF, PREFIX, merged, run

START = "init begin=solve work=1000000 sleep=600 barrier"
# The steps that end the job, and the ending of its first rank, whose container holds the agent.
CASES = [("finalize", "finalized"), ("finalize 1:sleep=1500", "finalized"), ("0:abort=3 receive=0", "early"),
         ("0:exit=3 receive=0", "early"), ("0:raise=9 receive=0", None)]
# Open MPI's shared memory crashes by itself when two ranks have one process ID.
OVER_LOOPBACK = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
# Apptainer leaves squashfuse running when mpirun kills it. This ends that, a while after the job.
OWN_PROCESSES = ["unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", '"$@"; sleep 1', "sh"]


def build_image():
    for folder in "usr", "etc", "opt", "tmp", "var/tmp", "root", "proc", "sys", "dev":
        os.makedirs(f"image/{folder}")
    for link in "bin", "lib", "lib64", "sbin":
        os.symlink(f"usr/{link}", f"image/{link}")
    for name in "passwd", "group":
        Path(f"image/etc/{name}").touch()
    shutil.copy(job("")[0], "image/opt/job")
    run("apptainer", "build", "image.sif", "image")


if not shutil.which("apptainer"):
    print("skipped: it needs apptainer")
    sys.exit()
with tempfile.TemporaryDirectory() as top:
    os.chdir(top)
    os.environ.update(APPTAINER_BIND=f"/usr,/etc/alternatives,/etc/ld.so.cache,{PREFIX},{top}", MPROOF_ROOFS="none",
                      APPTAINER_CONFIGDIR=f"{top}/settings")
    build_image()
    for options in [], ["--pid"]:
        for end, ending in CASES:
            os.chdir(tempfile.mkdtemp(dir=top))
            result = run(*private_network(), *OWN_PROCESSES, MPROOF, "run", "-o", "run.h5", "--", "mpirun", "-np", 2, "apptainer", "exec",
                         "--userns", *options, f"{top}/image.sif", "/opt/job", *f"{START} {end}".split(),
                         env={**PROMPT, **OVER_LOOPBACK}, check=False)
            profile = merged()
            endings = [rank["ending"] for rank in profile["ranks"]]
            print(f"{' '.join(options):6}{end:24}", *endings, flush=True)
            assert len(endings) == 2 and ending in (None, endings[0])
            assert any(site["function"] == "main" for site in profile["sites"]) or not ending
            assert "Terminating squashfuse" not in result.stderr or ending != "finalized", result.stderr
