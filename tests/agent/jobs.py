"""Runs job.c in the foreground or background, on one node or several, and watches its agents."""
import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import h5py
import pytest

from harness import BUILD, ENVIRONMENT, LIBRARY, TESTS, build, merged, need, run

FINALIZED, ENDED_EARLY, STILL_RUNNING = range(3)
SHORT = "init begin=solve work=1000 barrier end=solve finalize"
PROFILED = {"LD_PRELOAD": LIBRARY, "MPROOF_OUTPUT": "run.h5", "MPROOF_ROOFS": "none"}
# Without this, mpirun sleeps for seconds between the signals that end a failed job.
PROMPT = {"OMPI_MCA_odls_base_sigkill_timeout": "0"}
IS_OPEN_MPI_4 = "OMPI_MCA_oob_tcp_if_include" in ENVIRONMENT


def job(steps):
    return [build("agent/job.c"), *steps.split()]


def exports(**changes):
    return [word for name, value in {**PROFILED, **changes}.items() if value is not None
            for word in ("-x", f"{name}={value}")]


def in_namespaces(*kinds):
    """The start of a command that runs as root in namespaces of its own."""
    command = [need("unshare"), *([] if os.geteuid() == 0 else ["--map-root-user"]), *kinds]
    if run(*command, "--uts", "--mount", "mount", "-t", "tmpfs", "none", "/dev/shm", check=False).returncode:
        pytest.skip("this user cannot make namespaces")
    return command


def private_network(with_address=not IS_OPEN_MPI_4):
    """Slurm's and Open MPI 5's daemons need an address beside 127.0.0.1. What is sent to it still takes the loopback."""
    links = ["link set lo up", "link add name own type veth peer name other", "address add 10.0.0.1/24 dev own",
             "link set own up", "link set other up"]
    script = "".join(f"{need('ip')} {step} && " for step in (links if with_address else links[:1]))
    return [*in_namespaces("--net"), "sh", "-c", f'{script}exec "$@"', "sh"]


def cluster(hosts):
    """mpirun for nodes such as "a:2,b:1", with all their traffic on a private loopback."""
    parameters = {"btl": "self,vader,tcp", "btl_tcp_if_include": "lo"}
    if IS_OPEN_MPI_4:
        parameters |= {"plm_rsh_agent": TESTS / "agent/node.sh", "plm_rsh_no_tree_spawn": 1,
                       "if_base_do_not_resolve": 1, "routed": "direct"}
    daemons = {} if IS_OPEN_MPI_4 else {"plm_ssh_agent": TESTS / "agent/node.sh", "plm_ssh_no_tree_spawn": 1,
                                        "prte_do_not_resolve": 1}
    return [*private_network(), "mpirun", "--bind-to", "none", "-H", hosts,
            *(word for name, value in parameters.items() for word in ("--mca", name, value)),
            *(word for name, value in daemons.items() for word in ("--prtemca", name, value))]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


def processes(program, node=None):
    """The processes of a program that work in this test's folder, and so were started by it."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "cwd").samefile(".") and (process / "exe").readlink().name == program \
                    and (not node or f"NODE={node}".encode() in (process / "environ").read_bytes().split(b"\0")):
                found.append(int(process.name))
    return sorted(found)


def agents(node=None):
    return processes("mproof-agent", node)


def send(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def settle():
    """Waits for the agents to end, which each must do by itself."""
    until(lambda: not agents())


@contextlib.contextmanager
def started(*command, env=None):
    process = subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL,
                               stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                               env={**os.environ, **ENVIRONMENT, **PROMPT, **(env or {})})
    try:
        yield process
    finally:
        if process.poll() is None:
            send(processes("job") + agents() + [process.pid], signal.SIGKILL)
        process.wait()


def with_stopped_clock():
    """The variable for a process whose waits never run out; see stopped_clock.c."""
    double = build("agent/stopped_clock.c", "-D_GNU_SOURCE", "-shared", "-fPIC", "-Wl,--as-needed")
    return {"LD_PRELOAD": str(double)}


def finished(process):
    output, errors = process.communicate(timeout=60)
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


def table(name, path="run.h5"):
    """The rows of a table as dictionaries, with their texts looked up."""
    with h5py.File(path) as file:
        texts = file["strings"][:].tobytes().decode(errors="replace").split("\0")
        rows, units = file[name][:], file[name].attrs["units"]
    return [{column: texts[row[column]] if unit == b"text" else row[column]
             for column, unit in zip(rows.dtype.names, units)} for row in rows]


def endings(path="run.h5"):
    return {rank["rank"]: rank["ending"] for rank in table("ranks", path)}


def saved_so_far(test, path="run.h5"):
    """Waits until what mproof merge finds at the path passes a test, and returns it."""
    until(Path(path).exists)
    return until(lambda: test(result := merged(path)) and result)


def files():
    return sorted(os.listdir())


def own_lines(text):
    return [line for line in text.splitlines() if line.startswith("mproof: ")]


def generate(*arguments):
    run(BUILD / "tests/agent/generate", *arguments)
