#!/usr/bin/python3
"""Runs each threaded test of the software engine, and each with an event between bursts, many times in a row.
Usage: threads.py [RUNS]"""
import os
import sys
import tempfile
from pathlib import Path

from bursts import test_jobs
from engine.guests import THREADED, run_guest
from harness import merged, named

runs = int(sys.argv[1]) if sys.argv[1:] else 200
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for source, scenario in THREADED:
        for _ in range(runs):
            flops = int(run_guest(source, scenario).stdout)
            profile = merged()
            assert named(profile["phases"], "work")["flops"] == flops, scenario
            assert not profile["job"]["undercounted"], profile["warnings"]
            Path("run.h5").unlink()
        print(f"{scenario:20} {runs} runs, all exact", flush=True)
    for event in test_jobs.REGULAR_EVENTS:
        for _ in range(runs):
            test_jobs.test_regular_work_comes_out_exact(event)
            Path("run.h5").unlink()
        print(f"{event:20} {runs} runs in bursts, all exact", flush=True)
