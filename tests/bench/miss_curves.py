#!/usr/bin/python3
"""How right the miss-ratio curve of one run is for caches of other sizes.

Each figure is the curve's error in % against a run with MPROOF_MODEL=always and a last cache of
that size, with ! where the curve's range does not cover it. Where that run has less than a tenth of
the traffic at the machine's own size, the error is a share of this.
"""
import json
import os
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[1]))  # For a run by hand.
import options  # noqa: E402
from harness import build, run  # noqa: E402
from programs import ONE_RANK, PROGRAMS  # noqa: E402

SUBJECTS = ["patterns", "petsc", "lammps", "openfoam"]
SIZES = [1 / 4, 1 / 2, 1, 2, 4, 8]


def parse_options():
    parser = options.new_parser(__doc__, repeats=2)
    parser.add_argument("subjects", nargs="*", metavar="SUBJECT", help=f"patterns, or a program (default: {' '.join(SUBJECTS)})")
    parser.add_argument("-s", "--seconds", type=options.positive(float), default=4, help="about how long a native run is")
    parser.add_argument("--cache", type=options.positive(int), default=32, help="the last cache in MiB (default: 32)")
    parser.add_argument("--folder", type=Path, help="keeps inputs here, and uses its always-on runs again")
    return options.parse(parser)


def table(name, mode, size, *words):
    Path("run.h5").unlink(missing_ok=True)
    machine = f"package:1 l3:1(size={int(size * OPTIONS.cache) << 20}) l2:2(size=1048576) l1d:1(size=49152) core:1 pu:1"
    run("mpirun", *options.preload(OPTIONS.install, mode), "-x", f"HWLOC_SYNTHETIC={machine}", *words, timeout=900)
    return json.loads(run(OPTIONS.install / "bin/mproof", "export", "run.h5", "--table", name, "-f", "json").stdout)


def truths(size, name, words):
    """By phase for the patterns, else for the job."""
    kept = Path(f"always-{size:g}.json")
    if not kept.exists():
        rows = table(name, "software", size, "-x", "MPROOF_MODEL=always", *words)
        kept.write_text(json.dumps([(row.get("name"), row["dram_bytes"]) for row in rows]))
    return dict(json.loads(kept.read_text()))


def measure(subject):
    if subject == "patterns":
        words = *ONE_RANK, build("engine/patterns.c", "-O3", "-fopenmp"), OPTIONS.cache << 20, OPTIONS.seconds / 16
    else:
        words = PROGRAMS[subject](OPTIONS.seconds)
    exact = {size: truths(size, "phases" if subject == "patterns" else "job", words) for size in SIZES}
    for mode in OPTIONS.modes * OPTIONS.repeats:
        curve = {(row["phase"], row["relative_size"]): row for row in table("miss_curves", mode, 1, *words)}
        for phase in exact[1]:
            figures = []
            for size in SIZES:
                row, truth = curve[phase, size], exact[size][phase]
                floor = max(exact[1][phase], exact[SIZES[0]][phase] / 10, 1e8)
                scale = truth if truth > floor / 10 else floor
                covers = row["dram_bytes_low"] - scale / 100 <= truth <= row["dram_bytes_high"] + scale / 100
                figures.append(f"{100 * (row['dram_bytes'] - truth) / scale:+7.1f}{' ' if covers else '!'}")
            print(f"{phase or subject:14}{mode:9}", *figures, " of", *(f"{exact[size][phase] / 1e9:.3g}" for size in SIZES), "GB", flush=True)


OPTIONS = parse_options()
print(f"{'times the cache':23}", *(f"{size:7g} " for size in SIZES))
with tempfile.TemporaryDirectory() as scratch:
    top = (OPTIONS.folder or Path(scratch)).resolve()
    for subject in OPTIONS.subjects or SUBJECTS:
        folder = top / f"{subject}-{OPTIONS.seconds:g}-{OPTIONS.cache}"
        folder.mkdir(parents=True, exist_ok=True)
        os.chdir(folder)
        measure(subject)
