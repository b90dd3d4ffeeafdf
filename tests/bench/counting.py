#!/usr/bin/python3
"""What counting costs real programs, and how right its FLOPs and rates are.

A figure with ± is a mean over the repeats, with the half-width of its 95% interval.

  slowdown  Of the whole mpirun, beside a native job that it takes turns with.
  FLOPs     The largest error of any repeat, against arithmetic or else the first software run.
  stated    The largest flops_error, and in how many runs it covered the error.
  rate      The error of the job's GFLOP/s, against exact FLOPs over the native time from MPI_Init
            to MPI_Finalize.
  hot rate  The largest such error of a phase or function that has 5% of the FLOPs and a fifth of
            the time. Its native time is its share in a run with MPROOF_COUNTERS=none.
  part      The largest FLOP error of a function or marked phase that has 5% of the FLOPs.

Profiles come from plain runs, since a job's clocks go on while it waits for its turn. The machine's
speed drifts between runs, so the native time for a rate is scaled by how long the profiled job
took in the plain run, over how long it took in turns. If stops make mproof work harder, the
slowdown is too high and the rate too low: a turn longer than the run gives plain pairs to compare.
"""
import json
import math
import os
import re
import shlex
import shutil
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[1]))  # For a run by hand.
import options  # noqa: E402
import pytest  # noqa: E402
from harness import ENVIRONMENT, build, run  # noqa: E402
from programs import GROUPS, PROGRAMS  # noqa: E402
from turns import SPINNING, Job, JobFailed, mean_of, take_turns  # noqa: E402

LARGE_PART = 0.05
HOT_SHARE = 0.2  # Of the time. Samples tell shorter times too roughly.
# Arithmetic leaves out the few FLOPs of the C library and of MPI.
STRAY_FLOPS = 1000
ROW = "{:15}{:9}{:>9}{:>16}{:>10}{:>15}{:>14}{:>12}{:>10}{:>9}  {}"


def parse_options():
    parser = options.new_parser(__doc__, repeats=3, epilog="\n".join(
        f"{group}: {' '.join(names)}" for group, names in GROUPS.items()))
    add, seconds = parser.add_argument, options.positive(float)
    add("programs", nargs="*", metavar="PROGRAM", help="a program or a group (default: all)")
    add("-s", "--seconds", type=seconds, default=5, help="about how long a native run is (default: 5)")
    add("--only", choices=("slowdown", "counts"), help="only the runs in turns, or the plain ones")
    add("--turn", type=seconds, default=0.1, help="the seconds of a turn (default: 0.1)")
    add("--folder", type=Path,
        help="keeps inputs, outputs and profiles here, and uses the exact counts found here again")
    add("--prepare", type=Path, metavar="FOLDER",
        help="only writes one program's inputs here, and prints its command lines")
    chosen = options.parse(parser)
    chosen.programs = [name for word in chosen.programs or GROUPS for name in GROUPS.get(word, [word])]
    for name in set(chosen.programs) - set(PROGRAMS):
        parser.error(f"there is no program {name}")
    if chosen.prepare and len(chosen.programs) != 1:
        parser.error("--prepare takes one program")
    return chosen


def write_inputs(name, folder):
    """Returns the words that follow mpirun."""
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    return PROGRAMS[name](OPTIONS.seconds)


def preload(mode):
    return options.preload(OPTIONS.install, mode)


def print_commands(name, folder):
    words = write_inputs(name, folder)
    print(f"cd {shlex.quote(str(folder))}")
    print("export", *(shlex.quote(f"{key}={value}") for key, value in {**ENVIRONMENT, **SPINNING}.items()))
    for mode in "native", *OPTIONS.modes:
        exports = () if mode == "native" else preload(mode)
        print(shlex.join(map(str, ("mpirun", *exports, *words))), " #", mode)


class Benchmark:
    """The runs of one program. Each job has its own copy of the inputs."""

    def __init__(self, name, folder):
        self.folder = folder
        self.words = write_inputs(name, folder / "inputs")
        self.limit_seconds = 120 + 20 * OPTIONS.seconds
        self.in_turns = {mode: [] for mode in ("native", *OPTIONS.modes)}  # Seconds.
        self.native_spans = []  # Seconds from MPI_Init to MPI_Finalize.
        self.plain = {mode: [] for mode in OPTIONS.modes}  # Profiles.
        self.uncounted = []  # Profiles without the engine.

    def job(self, label, exports):
        shutil.rmtree(self.folder / label, ignore_errors=True)
        shutil.copytree(self.folder / "inputs", self.folder / label)
        return Job(("mpirun", *exports, *self.words), self.folder / label)

    def run_in_turns(self, repeat):
        span_library = build("bench/mpi_span.c", "-shared", "-fPIC")
        jobs = {"native": self.job("turns-native", ("-x", f"LD_PRELOAD={span_library}")),
                **{mode: self.job(f"turns-{mode}", preload(mode)) for mode in OPTIONS.modes}}
        order, first = list(jobs.values()), repeat % len(jobs)
        take_turns(order[first:] + order[:first], OPTIONS.turn, self.limit_seconds)
        for mode, job in jobs.items():
            self.in_turns[mode].append(job.seconds())
        span = (jobs["native"].folder / "span").read_text().split()
        self.native_spans.append(jobs["native"].seconds(*map(float, span)))

    def run_plain(self, mode):
        """The profile, with the whole mpirun's seconds and the FLOPs that the program printed."""
        job = self.job(f"plain-{mode}", preload(mode))
        take_turns([job], math.inf, self.limit_seconds)
        profile = json.loads(
            run(OPTIONS.install / "bin" / "mproof", "merge", job.folder / "run.h5", "--json").stdout)
        printed = re.search(r"^flops: (\d+)$", job.output(), re.M)
        return {**profile, "mpirun_seconds": job.seconds(), "printed_flops": printed and int(printed[1])}

    def exact_profile(self):
        kept = self.folder / "exact.json"
        if self.plain.get("software") or not kept.exists():
            kept.write_text(json.dumps((self.plain.get("software") or [self.run_plain("software")])[0]))
        return json.loads(kept.read_text())

    def measure(self):
        if OPTIONS.only != "counts":
            # Otherwise the first job would read the program from disk for the others.
            warm_up = self.job("turns-native", ())
            warm_up.take_turn(0.5)
            warm_up.abandon()
        for repeat in range(OPTIONS.repeats):
            if OPTIONS.only != "counts":
                self.run_in_turns(repeat)
            if OPTIONS.only != "slowdown":
                for mode in OPTIONS.modes:
                    self.plain[mode].append(self.run_plain(mode))
            if not OPTIONS.only:
                self.uncounted.append(self.run_plain("none"))

    def slowdowns(self, mode):
        return [on / off for on, off in zip(self.in_turns[mode], self.in_turns["native"])]

    def native_seconds(self, mode):
        """For each plain run."""
        return [span * profile["mpirun_seconds"] / in_turns
                for profile, span, in_turns in zip(self.plain[mode], self.native_spans, self.in_turns[mode])]

    def rate_errors(self, mode, exact_flops):
        return [rate_error(profile["job"], exact_flops, seconds)
                for profile, seconds in zip(self.plain[mode], self.native_seconds(mode))
                if exact_flops and profile["job"]["gflops"] is not None]

    def hot_rate_errors(self, mode, exact):
        """The worst of each run."""
        worst, flops = [], {key: part["flops"] or 0 for key, part in timed_parts(exact).items()}
        for profile, uncounted, seconds in zip(self.plain[mode], self.uncounted, self.native_seconds(mode)):
            parts = timed_parts(profile)
            shares = {key: part["seconds"] / uncounted["job"]["seconds"]
                      for key, part in timed_parts(uncounted).items()}
            errors = [rate_error(parts[key], flops[key], shares[key] * seconds)
                      for key in parts.keys() & flops.keys() & shares.keys()
                      if shares[key] >= HOT_SHARE and parts[key]["gflops"]
                      and flops[key] >= LARGE_PART * exact["job"]["flops"] > 0]
            worst += [max(errors, key=abs)] if errors else []
        return worst


def rate_error(totals, exact_flops, native_seconds):
    return 100 * (1e9 * totals["gflops"] * native_seconds / exact_flops - 1)


def timed_parts(profile):
    return {(table, part["name"]): part for table in ("phases", "functions") for part in profile[table]}


def flops_of_parts(profile):
    parts = Counter()
    for function in profile["functions"]:
        # A function without a symbol is also named by a caller, if samples have met it.
        parts[function["name"].split(" in ")[0]] += function["flops"] or 0
    for phase in profile["phases"]:
        if not phase["automatic"]:
            parts[f"phase {phase['name']}"] += phase["flops"] or 0
    return parts


def worst_part(profiles, exact):
    large = {name: flops for name, flops in flops_of_parts(exact).items()
             if flops >= max(LARGE_PART * exact["job"]["flops"], STRAY_FLOPS)}
    errors = [(100 * (parts[name] / flops - 1), name)
              for parts in map(flops_of_parts, profiles) for name, flops in large.items()]
    if not errors:
        return "-", ""
    error, name = max(errors, key=lambda pair: abs(pair[0]))
    return f"{error:+.2f}", name[:40]


def flop_errors(jobs, exact_flops):
    errors = [job["flops"] - exact_flops for job in jobs]
    stated = [job.get("flops_error") or 0 for job in jobs]
    covered = sum(abs(error) <= margin + STRAY_FLOPS for error, margin in zip(errors, stated))
    if not exact_flops:
        return "-", f"{covered}/{len(jobs)}"
    return (f"{100 * max(errors, key=abs) / exact_flops:+.3f}",
            f"{100 * max(stated) / exact_flops:.3f}  {covered}/{len(jobs)}")


def print_rows(name, benchmark):
    exact = benchmark.exact_profile() if OPTIONS.only != "slowdown" else None
    natives = benchmark.in_turns["native"]
    for mode, profiles in benchmark.plain.items():
        jobs = [profile["job"] for profile in profiles]
        counts = ["-"] * 6 + [""]
        if jobs and all(job["flops"] is not None for job in jobs):
            flops = exact["job"]["flops"] if exact["printed_flops"] is None else exact["printed_flops"]
            traffic = [job["dram_bytes"] / 1e9 for job in jobs if job["dram_bytes"] is not None]
            counts = [*flop_errors(jobs, flops), mean_of(benchmark.rate_errors(mode, flops), "+.1f"),
                      mean_of(benchmark.hot_rate_errors(mode, exact), "+.1f"),
                      f"{statistics.mean(traffic):.4g}" if traffic else "-", *worst_part(profiles, exact)]
        print(ROW.format(name, mode, f"{statistics.mean(natives):.2f}" if natives else "-",
                         mean_of(benchmark.slowdowns(mode), ".3f"), *counts), flush=True)


def print_geometric_means(benchmarks):
    """Each repeat gives one geometric mean over a group's programs."""
    for group, names in GROUPS.items():
        members = [benchmarks[name] for name in names if name in benchmarks]
        for mode in OPTIONS.modes if len(members) > 1 else ():
            means = list(map(statistics.geometric_mean, zip(*(member.slowdowns(mode) for member in members))))
            print(f"geometric mean of {len(members)} of the {len(names)} in {group}, {mode}:",
                  mean_of(means, ".3f"))


def measure_all(folder):
    """Returns whether every program that is installed ran."""
    print(ROW.format("", "mode", "native s", "slowdown", "FLOPs %", "stated %", "rate %", "hot rate %",
                     "DRAM GB", "part %", ""))
    benchmarks, all_ran = {}, True
    for name in OPTIONS.programs:
        try:
            benchmark = Benchmark(name, folder / f"{name}-{OPTIONS.seconds:g}")
            benchmark.measure()
            print_rows(name, benchmark)
            benchmarks[name] = benchmark
        except pytest.skip.Exception as reason:
            print(f"{name:15}skipped: {reason}", flush=True)
        except (JobFailed, AssertionError) as failure:
            print(f"{name:15}FAILED: {failure}", flush=True)
            all_ran = False
    if OPTIONS.only != "counts":
        print_geometric_means(benchmarks)
    return all_ran


OPTIONS = parse_options()
if OPTIONS.prepare:
    print_commands(OPTIONS.programs[0], OPTIONS.prepare.resolve())
else:
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not measure_all((OPTIONS.folder or Path(scratch)).resolve()))
