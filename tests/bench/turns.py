"""Times jobs on a noisy machine: they take short turns, so that all meet the same noise.

A job's own clocks go on while it is stopped. So such a run gives the time that each job was let
run, and nothing that a job measures itself: no time or rate of a profile, and no count that is
estimated from times.
"""
import ctypes
import math
import os
import select
import signal
import statistics
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from harness import ENVIRONMENT

PR_SET_CHILD_SUBREAPER = 36
# Ranks poll flat out, as they do by default, and not politely as in the tests.
SPINNING = {"OMPI_MCA_mpi_yield_when_idle": "0"}


class JobFailed(Exception):
    pass


def job_environment(folder):
    return {**ENVIRONMENT, **SPINNING, **os.environ, "PWD": str(folder)}


def adopt_orphans():
    """Keeps daemons, such as mproof's agent, among the job's descendants, so that they stop too."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def signal_tree(pid, number):
    """A parent comes before its children: once it is stopped, it can start no more of them."""
    with suppress(ProcessLookupError, FileNotFoundError):
        os.kill(pid, number)
        children = []
        for thread in os.listdir(f"/proc/{pid}/task"):
            with suppress(ProcessLookupError, FileNotFoundError):
                children += Path(f"/proc/{pid}/task/{thread}/children").read_text().split()
        for child in children:
            signal_tree(int(child), number)


class Job:
    """A command that runs in a folder, and writes all that it prints to `output` there."""

    def __init__(self, command, folder):
        self.command, self.folder = [str(word) for word in command], Path(folder)
        self.process = None
        self.turns = []  # The start and end of each, by CLOCK_MONOTONIC.

    def take_turn(self, seconds):
        """Returns whether the job has ended."""
        start = time.monotonic()
        if self.process:
            signal_tree(self.process.pid, signal.SIGCONT)
        else:
            with open(self.folder / "output", "w") as output:
                self.process = subprocess.Popen(
                    self.command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=output,
                    stderr=output, preexec_fn=adopt_orphans, env=job_environment(self.folder))
        # Popen.wait() would poll, and notice the end late.
        descriptor = os.pidfd_open(self.process.pid)
        ended = select.select([descriptor], [], [], seconds)[0]
        os.close(descriptor)
        if not ended:
            signal_tree(self.process.pid, signal.SIGSTOP)
        self.turns.append((start, time.monotonic()))
        if ended and self.process.wait():
            raise JobFailed(f"exit status {self.process.returncode} of {' '.join(self.command)}\n"
                            f"{self.output()[-2000:]}")
        return bool(ended)

    def seconds(self, start=0, end=math.inf):
        """How long the job was let run between two readings of CLOCK_MONOTONIC."""
        return sum(max(0, min(end, stop) - max(start, go)) for go, stop in self.turns)

    def output(self):
        return (self.folder / "output").read_text(errors="replace")

    def abandon(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()  # mpirun then ends its ranks, and removes their shared memory.
            signal_tree(self.process.pid, signal.SIGCONT)
            try:
                self.process.wait(5)
            except subprocess.TimeoutExpired:
                signal_tree(self.process.pid, signal.SIGKILL)


def take_turns(jobs, turn_seconds, limit_seconds):
    """Runs the jobs to their ends. The last one that is left is not stopped any more."""
    # Python's default would end this process at once, and leave the jobs stopped for ever.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    waiting = list(jobs)
    try:
        while waiting:
            job = waiting.pop(0)
            left = limit_seconds - job.seconds()
            if left <= 0:
                raise JobFailed(f"over {limit_seconds:g} s for {' '.join(job.command)}")
            if not job.take_turn(min(turn_seconds, left) if waiting else left):
                waiting.append(job)
    finally:
        for job in jobs:
            job.abandon()


def mean_of(values, form):
    """The mean of independent runs as text, with the half-width of its 95% interval if it has one."""
    if len(values) < 2:
        return f"{values[0]:{form}}" if values else "-"
    # Student's t. From 5 degrees of freedom on, the formula is within 1%.
    freedom = len(values) - 1
    t = (12.71, 4.30, 3.18, 2.78)[freedom - 1] if freedom < 5 else 1.96 + 2.4 / (freedom - 1)
    margin = t * statistics.stdev(values) / math.sqrt(len(values))
    return f"{statistics.mean(values):{form}} ±{margin:{form.lstrip('+')}}"
