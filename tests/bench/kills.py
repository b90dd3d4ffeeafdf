#!/usr/bin/python3
"""Kills parts of a job at seeded random moments, all in one folder and with one output path.

No kill may leave a hang, an unreadable file, or a profile wrongly marked complete.
Usage: kills.py [FIRST_SEED [COUNT]]
"""
import collections
import os
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

from agent.jobs import agents, cluster, exports, finished, job, processes, send, settle, started
from harness import merged, named

RANKS = 3
STEPS = 10
LAUNCHERS = {"one node": lambda: ["mpirun", "-np", RANKS], "two nodes": lambda: cluster("a:2,b:1")}
VICTIMS = {
    "a rank": lambda ranks, daemons, pick: pick(ranks),
    "all ranks": lambda ranks, daemons, pick: ranks,
    "an agent": lambda ranks, daemons, pick: pick(daemons),
    "ranks and agents": lambda ranks, daemons, pick: daemons + ranks,
}


def spin_until(condition, process):
    while not condition() and process.poll() is None:
        time.sleep(0.0002)


def wait_for_moment(moment, dice, process):
    """Returns the ranks and agents, which are looked up early because that takes a while."""
    if moment == "start-up":
        spin_until(agents, process)
        time.sleep(dice.uniform(0, 0.2) * dice.random())
        return processes("job"), agents()
    spin_until(Path("running").exists, process)
    found = processes("job"), agents()
    if moment == "mid-run":
        time.sleep(dice.uniform(0, 0.4))
        return found
    if moment == "final write":
        spin_until(Path("finalizing-0").exists, process)
    spin_until(Path(".run.h5.lock").exists, process)
    time.sleep(dice.uniform(0, 0.003))
    return found


def check(seed, checked):
    outcome = "nothing saved yet"
    for path in filter(Path.exists, set(Path().glob("*.h5")) - checked):
        profile = merged(path)
        if path.name != "run.h5":
            checked.add(path)
        if not any(phase["name"] == f"round{seed}" for phase in profile["phases"]):
            continue
        outcome = "complete" if profile["complete"] else "incomplete"
        if profile["complete"]:
            assert all(Path(f"finalizing-{rank}").exists() for rank in range(RANKS))
            assert named(profile["mpi"], "MPI_Barrier")["calls"] == RANKS * (STEPS + 1)
    return outcome


def kill_once(seed, checked):
    dice = random.Random(seed)
    layout, victim = dice.choice(list(LAUNCHERS)), dice.choice(list(VICTIMS))
    moment = dice.choice(["start-up", "mid-run", "periodic write", "final write"])
    number = dice.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM])
    marks = [f"{rank}:create=finalizing-{rank}" for rank in range(RANKS)]
    for mark in [*Path().glob("finalizing-*"), *Path().glob("running")]:
        mark.unlink()
    steps = ["init", f"begin=round{seed}", "barrier", "create=running",
             *STEPS * ["work=100000", "sleep=40", "barrier"], *marks, "finalize"]
    with started(*LAUNCHERS[layout](), *exports(), *job(" ".join(steps))) as process:
        ranks, daemons = wait_for_moment(moment, dice, process)
        send(VICTIMS[victim](ranks, daemons, lambda pids: dice.sample(pids, len(pids))[:1]), number)
        finished(process)
    settle()
    return moment, check(seed, checked)


def main(first=0, count=200):
    outcomes, checked = collections.Counter(), set()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for seed in range(first, first + count):
            print(f"seed {seed}", end="\r", flush=True)
            outcomes[kill_once(seed, checked)] += 1
    for (moment, outcome), times in sorted(outcomes.items()):
        print(f"{moment:16}{outcome:20}{times:4}")


main(*map(int, sys.argv[1:]))
