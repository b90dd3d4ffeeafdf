#!/usr/bin/python3
"""Time and memory of mproof merge and compare, on generated profiles from tiny to very large."""
import json
import os
import tempfile

from harness import BUILD, run, time_mproof

JOBS = {  # the options of the generator
    "2 ranks, 5 phases, all tables": "-r 2 -n 1 -p 5 -d",
    "64 ranks, 10,000 phases": "-r 64 -n 1 -p 10000",
    "10,000 ranks, 20 phases": "-r 10000 -n 80 -p 20 -t 2",
    "100,000 ranks, 20 phases": "-r 100000 -n 800 -p 20 -t 2",
    "100,000 ranks, all tables": "-r 100000 -n 800 -p 20 -t 2 -d",
}
COMMANDS = ["merge run.h5", "merge run.h5 --json", "compare run.h5 run.h5",
            "compare run.h5 --project roofs.json"]

with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    with open("roofs.json", "w") as roofs:
        json.dump({"cores": 128, "roofs": [{"name": "DRAM", "gbytes_per_s": 500},
                                           {"name": "peak", "gflops": 9000}]}, roofs)
    for job, options in JOBS.items():
        run(BUILD / "tests/agent/generate", *options.split(), "run.h5")
        print(job)
        for command in COMMANDS:
            seconds, megabytes = time_mproof(*command.split())
            print(f"  {command:38}{seconds:7.3f} s{megabytes:6.0f} MB")
