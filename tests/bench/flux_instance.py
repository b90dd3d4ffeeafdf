#!/usr/bin/python3
"""Real Flux on three nodes made of namespaces, with a job ended in each way that Flux offers.

It needs flux-core's `flux` in PATH. The brokers have a network of their own, and end with it.
Usage: flux_instance.py [CASE...]
"""
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agent.jobs import SHORT, agents, job, own_lines, private_network, until
from harness import BUILD, ENVIRONMENT, MPROOF, merged, mproof, run
from mpi.families import MPICH

ALL = ["-N", 3, "-n", 5]
HELD = "init begin=early end=early sleep=1500 begin=last barrier 0:create=ready await=never"
NODE = """#!/bin/sh
exec unshare --uts --mount sh -ec 'hostname node$PMI_RANK; mount -t tmpfs none /dev/shm; exec "$@"' sh "$@"
"""


def flux(verb, *options, steps, **more):
    return mproof("run", "-o", "run.h5", "--", "flux", verb, *ALL, *options, *job(steps), **more)


def open_mpi():
    lines = own_lines(flux("run", steps=SHORT).stderr)
    assert len(lines) == 2 and os.listdir() == ["run.h5"], (lines, list(Path().rglob("*")))


def cyclic():
    flux("run", "--taskmap=cyclic", steps=SHORT)


def mpich():
    if not MPICH.library.exists():
        run("make", "-C", BUILD, "other-mpi", timeout=600)
    run("flux", "run", *ALL, "env", f"LD_PRELOAD={MPICH.library}", "MPROOF_OUTPUT=run.h5",
        MPICH.build("../agent/job.c"), *SHORT.split())


def batch():
    """Each batch job is an instance of its own, and a job of one must not be taken for another's."""
    step = f"{MPROOF} run -- flux run -N 3 -n 5 {' '.join(map(str, job(SHORT)))}"
    for _ in range(2):
        run("flux", "job", "status", run("flux", "batch", "-N", 3, "--wrap", step).stdout.strip())
    first, second = Path().glob("mproof-job-*.h5")
    assert merged(first)["complete"]
    second.rename("run.h5")


def failing_exit():
    assert flux("run", steps="init begin=last barrier finalize exit=3", check=False).returncode == 3


def abort():
    assert flux("run", steps="init sleep=1500 begin=last barrier 4:abort=7 receive=4", check=False).returncode


def crash():
    assert flux("run", "-o", "exit-on-error", steps="init sleep=1500 begin=last barrier 4:raise=11 receive=4",
                check=False).returncode


def cancel():
    number = flux("submit", steps=HELD).stdout.strip()
    until(Path("ready").exists)
    run("flux", "cancel", number)
    assert run("flux", "job", "status", number, check=False).returncode


def time_limit():
    assert flux("run", "--time-limit=5s", steps=HELD, check=False).returncode


WHOLE = [open_mpi, cyclic, mpich, batch, failing_exit]
CUT_SHORT = [abort, crash, cancel, time_limit]

if not shutil.which("flux"):
    print("skipped: it needs Flux")
elif "INSIDE" not in os.environ:
    with tempfile.TemporaryDirectory() as top:
        Path(top, "node").write_text(NODE)
        os.chmod(f"{top}/node", 0o755)
        Path(top, "hosts").write_text("127.0.0.1 localhost node0 node1 node2\n")
        own_hosts = ["unshare", "--mount", "sh", "-ec", f'mount --bind {top}/hosts /etc/hosts; exec "$@"', "sh"]
        sys.exit(subprocess.call([*private_network(with_address=True), *own_hosts, "flux", "start", "--test-size=3",
                                  f"--wrap={top}/node", sys.executable, *sys.argv], env={**os.environ, "INSIDE": top}))
else:
    ENVIRONMENT.update(MPROOF_ROOFS="none", UCX_TLS="self,posix,tcp", UCX_NET_DEVICES="lo",
                       OMPI_MCA_btl="self,vader,tcp", OMPI_MCA_btl_tcp_if_include="lo")
    for case in WHOLE + CUT_SHORT:
        if sys.argv[1:] and case.__name__ not in sys.argv[1:]:
            continue
        os.chdir(tempfile.mkdtemp(dir=os.environ["INSIDE"]))
        start = time.monotonic()
        case()
        profile = merged()
        print(f"{case.__name__:12} {time.monotonic() - start:5.1f} s; {profile['job']['seconds']:5.1f} s saved;",
              " ".join(f"{rank['node']}:{rank['ending']}" for rank in profile["ranks"]), flush=True)
        assert len(profile["ranks"]) == 5 and len(profile["nodes"]) == 3 and profile["complete"] == (case in WHOLE)
        until(lambda: not agents())
