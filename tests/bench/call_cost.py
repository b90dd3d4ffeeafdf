#!/usr/bin/python3
"""What mproof adds to an MPI call, beside eztrace and the preload libraries in BENCH_PRELOADS."""
import os
import shutil
import statistics
import tempfile

from harness import build, mpirun

REPEATS = int(os.environ.get("BENCH_REPEATS", 9))
SPINNING = {"OMPI_MCA_mpi_yield_when_idle": 0}

TOOLS = {  # words before the program, and options of the job
    "mproof": ([], {}),
    "mproof, no counters": ([], {"env": {"MPROOF_COUNTERS": "none"}}),
    **({"eztrace": (["eztrace", "-t", "openmpi"], {"preload": False})}
       if shutil.which("eztrace") else {}),
    **{os.path.basename(path): ([], {"preload": False, "env": {"LD_PRELOAD": os.path.abspath(path)}})
       for path in os.environ.get("BENCH_PRELOADS", "").split()},
}
UNITS = {"test": "ns", "hop": "ns", "allreduce": "ns", "memory": "MiB"}


def measure(program, prefix, preload=True, env=None):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        output = mpirun(*prefix, *program, preload=preload, env={**SPINNING, **(env or {})}).stdout
        os.chdir("/")
    return {words[0]: float(words[1]) for words in map(str.split, output.splitlines())
            if words and words[0] in UNITS}


def print_row(label, runs):
    print(f"  {label:22}" + "".join(
        f"{name} {statistics.median(run[name] for run in runs):7.1f} {UNITS[name]}   "
        for name in runs[0]))


for source, *arguments in ["call_cost.c"], ["call_cost.f90"], ["call_cost.c", "with two threads"]:
    program = [build(f"bench/{source}", "-pthread"), *arguments]
    natives, added = [], {tool: [] for tool in TOOLS}
    for _ in range(REPEATS):
        for tool, (prefix, options) in TOOLS.items():
            natives.append(measure(program, [], preload=False))
            figures = measure(program, prefix, **options)
            added[tool].append({name: figures[name] - natives[-1][name] for name in figures})
    print(f"{' '.join([source, *arguments])}: medians of {REPEATS} paired runs; each tool's row is what it adds")
    print_row("native", natives)
    for tool, runs in added.items():
        print_row(tool, runs)
