#!/usr/bin/python3
"""How long a stalled agent holds up the end of a job, and that its figures arrive even so."""
import fcntl
import os
import signal
import tempfile
import time
from pathlib import Path

from agent.jobs import agents, exports, finished, job, send, settle, started, until
from harness import merged


def hang_the_file_system():
    """Whoever opens a leased file sleeps until the lease is given up."""
    signal.signal(signal.SIGIO, signal.SIG_IGN)
    file = os.open("run.h5", os.O_RDWR)
    fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
    return lambda: os.close(file)


def stop_the_agent():
    send(agents(), signal.SIGSTOP)
    return lambda: None


for stall in [hang_the_file_system, stop_the_agent]:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        with started("mpirun", "-np", 2, *exports(), *job("init await=go finalize")) as process:
            until(Path("run.h5").exists)
            recover = stall()
            Path("go").touch()
            start = time.monotonic()
            assert finished(process).returncode == 0
        print(f"{stall.__name__.replace('_', ' ')}: mpirun returns after {time.monotonic() - start:.1f} s")
        recover()
        settle()
        assert merged()["complete"]
