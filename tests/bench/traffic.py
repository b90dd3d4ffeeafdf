#!/usr/bin/python3
"""How right the DRAM bytes are that windows of the cache model give.

Each figure is one run's error in %, with the stated error in brackets, and ! where that does not
cover it. Patterns are held against arithmetic, as a share of their L1 bytes where that gives 0.
Programs are held against one run with MPROOF_MODEL=always.

  watched    The share of the L1 bytes that windows saw.
  functions  How many of those with 2% of the traffic lie inside their stated error.
"""
import json
import os
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[1]))  # For a run by hand.
import options  # noqa: E402
import pytest  # noqa: E402
from engine.applications import lammps_command  # noqa: E402
from harness import build, named, run  # noqa: E402
from programs import ONE_RANK, PROGRAMS, TWO_RANKS, steps  # noqa: E402


def with_numpy(statement):
    script = f"from numpy import *; a = random.default_rng(1).random; from mpi4py import MPI; {statement}"
    return lambda seconds: (*ONE_RANK, sys.executable, "-c", script)


# The last two drift, and take about a second whatever length is asked for.
SUBJECTS = {**{name: PROGRAMS[name] for name in ("lammps", "espresso", "openfoam", "petsc", "hybrid", "hpcc")},
            "large_lammps": lambda seconds: (*TWO_RANKS, *lammps_command(40, steps(seconds, 25))),
            "dgemm": with_numpy("b = a((3000, 3000)); [b @ b for _ in range(5)]"),
            "sort": with_numpy("a(15_000_000).sort()"),
            "lu": with_numpy("linalg.slogdet(a((4500, 4500)))")}


def parse_options():
    parser = options.new_parser(__doc__, repeats=3)
    add = parser.add_argument
    add("subjects", nargs="*", metavar="SUBJECT",
        help=f"patterns, or some of {' '.join(SUBJECTS)} (default: all)")
    add("-s", "--seconds", type=options.positive(float), default=5,
        help="about how long a native run is (default: 5)")
    add("--folder", type=Path, help="keeps inputs and profiles here, and uses its always-on runs again")
    chosen = options.parse(parser)
    for name in set(chosen.subjects) - {"patterns", *SUBJECTS}:
        parser.error(f"there is no subject {name}")
    return chosen


def profile_of(mode, *words):
    Path("run.h5").unlink(missing_ok=True)
    output = run("mpirun", *options.preload(OPTIONS.install, mode), *words,
                 timeout=120 + 20 * OPTIONS.seconds).stdout
    return json.loads(run(OPTIONS.install / "bin" / "mproof", "merge", "run.h5", "--json").stdout), output


def covers(row, truth):
    return abs(row["dram_bytes"] - truth) <= (row["dram_error_bytes"] or 0)


def error_of(row, truth):
    scale = 100 / (truth or row["l1_bytes"])
    text = f"{(row['dram_bytes'] - truth) * scale:+.1f} ({row['dram_error_bytes'] * scale:.0f})"
    return f"{text:>14}{' ' if covers(row, truth) else '!'}"


def patterns():
    program = build("engine/patterns.c", "-O3", "-fopenmp")
    cache_bytes = next(line.split()[-1] for line in run("hwloc-info", "l3:0").stdout.splitlines()
                       if "cache size" in line)
    for mode in OPTIONS.modes:
        errors = {}
        for _ in range(OPTIONS.repeats):
            profile, output = profile_of(mode, *ONE_RANK, program, cache_bytes, OPTIONS.seconds / 16)
            for name, read, written in map(str.split, output.splitlines()):
                errors.setdefault(name, []).append(
                    error_of(named(profile["phases"], name), float(read) + float(written)))
        for name, figures in errors.items():
            print(f"{name:14}{mode:9}", *figures, flush=True)


def program(name):
    words, kept = SUBJECTS[name](OPTIONS.seconds), Path("always.json")
    if not kept.exists():
        kept.write_text(json.dumps(profile_of("software", "-x", "MPROOF_MODEL=always", *words)[0]))
    exact = json.loads(kept.read_text())
    truth = exact["job"]["dram_bytes"]
    large = {row["name"]: row["dram_bytes"] for row in exact["functions"] if row["dram_bytes"] > truth / 50}
    for mode in OPTIONS.modes:
        profiles = [profile_of(mode, *words)[0] for _ in range(OPTIONS.repeats)]
        inside = [covers(row, large[row["name"]])
                  for profile in profiles for row in profile["functions"] if row["name"] in large]
        print(f"{name:14}{mode:9}", *(error_of(profile["job"], truth) for profile in profiles),
              f" of {truth / 1e9:.3g} GB, watched {max(p['job']['watched_share'] for p in profiles):.1%},",
              f"functions {sum(inside)}/{len(inside)}", flush=True)


OPTIONS = parse_options()
with tempfile.TemporaryDirectory() as scratch:
    top = (OPTIONS.folder or Path(scratch)).resolve()
    for subject in OPTIONS.subjects or ["patterns", *SUBJECTS]:
        (top / f"{subject}-{OPTIONS.seconds:g}").mkdir(parents=True, exist_ok=True)
        os.chdir(top / f"{subject}-{OPTIONS.seconds:g}")
        try:
            patterns() if subject == "patterns" else program(subject)
        except pytest.skip.Exception as reason:
            print(f"{subject:14}skipped: {reason}")
