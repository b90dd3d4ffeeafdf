#!/usr/bin/python3
"""The nanoseconds that mproof adds to an MPI call in a tight loop, on two bound cores.

A native job and one for each tool live side by side, and take turns at batches of some
milliseconds while the others sleep. Each batch is compared with the native one of its round. The
mean of those differences includes what a tool does now and then; their median leaves that out, and
with it the machine's noise. A job keeps its luck in where its memory lies, so the 95% intervals are
over repeats with new jobs.
"""
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[1]))  # For a run by hand.
import options  # noqa: E402
from harness import build  # noqa: E402
from turns import job_environment, mean_of  # noqa: E402

BATCH_CALLS = {"allreduce": 20000, "hop": 20000, "test": 100000}
PROGRAMS = {"c": ["call_cost.c"], "fortran": ["call_cost.f90"], "threads": ["call_cost.c", "two"]}
ROW = "{:9}{:11}{:16}{:>16}{:>16}"


def parse_options():
    parser = options.new_parser(__doc__, repeats=9)
    add = parser.add_argument
    for flag, known in ("--calls", BATCH_CALLS), ("--programs", PROGRAMS):
        add(flag, type=options.some_of(known), default=",".join(known), help="some of %(default)s")
    add("--rounds", type=options.positive(int), default=100, help="in each repeat (default: 100)")
    add("--beside", action="append", default=[], metavar="TOOL",
        help="also measures eztrace, or the preload library at this path")
    return options.parse(parser)


def words_of_tool(tool):
    if tool == "eztrace":
        return shutil.which(tool) or sys.exit("eztrace is not installed"), "-t", "openmpi"
    if not os.path.isfile(tool):
        sys.exit(f"there is no library {tool}")
    return "-x", f"LD_PRELOAD={os.path.abspath(tool)}"


@contextmanager
def sleeping_job(*words):
    """Starts a job, and gives a function that has it answer one request."""
    with tempfile.TemporaryDirectory() as folder:
        pipes = []
        for rank in 0, 1:
            os.mkfifo(f"{folder}/turn{rank}")
            # Opened for reading too, or this would wait for the rank.
            pipes.append(open(f"{folder}/turn{rank}", "r+b", buffering=0))
        job = subprocess.Popen(["mpirun", "-np", "2", "--bind-to", "core", *words], cwd=folder, text=True,
                               stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                               env=job_environment(folder))

        def ask(name, calls):
            for pipe in pipes:
                pipe.write(f"{name} {calls}\n".encode())
            printed = ""
            for line in job.stdout:
                if line.startswith("answer "):
                    return float(line.split()[1])
                printed += line
            sys.exit(f"{' '.join(map(str, job.args))} ended early:\n{printed}")
        try:
            ask("hop", 2)  # The job has started, and is out of the others' way.
            yield ask
        finally:
            for pipe in pipes:
                pipe.close()
            printed, _ = job.communicate(timeout=60)
        if job.returncode:
            sys.exit(f"exit status {job.returncode} of {' '.join(map(str, job.args))}:\n{printed}")


def batches_in_turns(jobs, call):
    """The nanoseconds of one call in each batch of each job. The first round only warms up."""
    batches, tools = {tool: [] for tool in jobs}, list(jobs)
    for number in range(1 + OPTIONS.rounds):
        first = number % len(tools)
        for tool in tools[first:] + tools[:first]:
            batches[tool].append(jobs[tool](call, BATCH_CALLS[call]))
    return {tool: times[1:] for tool, times in batches.items()}


def one_repeat(tools, command, with_memory):
    """For each call and tool, what each batch took more than the native one."""
    with ExitStack() as stack:
        jobs = {tool: stack.enter_context(sleeping_job(*words, *command)) for tool, words in tools.items()}
        figures = {call: batches_in_turns(jobs, call) for call in OPTIONS.calls}
        if with_memory:
            figures["peak MiB"] = {tool: [ask("memory", 0)] for tool, ask in jobs.items()}
    return {(name, tool): values if tool == "native" else
            [value - native for value, native in zip(values, by_tool["native"])]
            for name, by_tool in figures.items() for tool, values in by_tool.items()}


OPTIONS = parse_options()
TOOLS = {"native": (), **{mode: options.preload(OPTIONS.install, mode) for mode in OPTIONS.modes},
         **{os.path.basename(tool): words_of_tool(tool) for tool in OPTIONS.beside}}
print(ROW.format("", "", "", "mean", "median"))
for program in OPTIONS.programs:
    source, *arguments = PROGRAMS[program]
    command = build(f"bench/{source}", "-pthread"), *arguments
    repeats = [one_repeat(TOOLS, command, source.endswith(".c")) for _ in range(OPTIONS.repeats)]
    for name, tool in repeats[0]:
        form = ".1f" if tool == "native" else "+.1f"
        print(ROW.format(program, name, tool, *(
            mean_of([average(repeat[name, tool]) for repeat in repeats], form)
            for average in (statistics.mean, statistics.median))), flush=True)
