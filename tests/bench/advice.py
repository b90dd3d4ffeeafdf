#!/usr/bin/python3
"""How often each program of examples/pitfalls.c gets its advice, by this machine's clock and roofs."""
import os
import tempfile

from agent.jobs import cluster, exports
from harness import BUILD, merged, mpirun, run

RUNS = int(os.environ.get("RUNS", 3))
PITFALLS = BUILD / "examples/pitfalls"
SETTINGS = {"MPROOF_COUNTERS": "software", "MPROOF_ROOFS": "auto"}
KINDS = ["memory_bound", "strided_access", "scalar", "gathers", "imbalance", "thread_imbalance",
         "waiting", "messages", "slow_node"]


def is_advised(kind, *repaired):
    if kind == "slow_node":
        run(*cluster("a:1,b:1"), *exports(**SETTINGS), PITFALLS, kind, *repaired)
    elif kind == "thread_imbalance":
        mpirun("--bind-to", "none", PITFALLS, kind, *repaired, ranks=1, env=SETTINGS)
    else:
        mpirun(PITFALLS, kind, *repaired, env=SETTINGS)
    return any(advice["kind"] == kind for advice in merged()["advice"])


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    print(f"advised, of {RUNS} runs  faulty  repaired")
    for kind in KINDS:
        faulty, repaired = (sum(is_advised(kind, *words) for _ in range(RUNS))
                            for words in ([], ["repaired"]))
        print(f"{kind:20}{faulty:7}{repaired:10}")
