#!/usr/bin/python3
"""How right projected times are, for the changes that one machine with two cores allows.

  one core   Two ranks are projected onto one core, and held against one rank.
  neighbour  One rank is projected onto the roofs that are left, and half the last cache, beside a
             program that streams through memory on the other core.
  KERNELS    Two ranks are projected onto a node without the wider peaks, and held against OpenBLAS
             with those kernels.

Each line has the measured and the projected slow-down, the projection's range, and its error.
Roofs are measured just before each run, since a hypervisor may move the cores between caches.
"""
import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[1]))  # For a run by hand.
import options  # noqa: E402
from harness import cpu_has, run  # noqa: E402
from programs import ONE_THREAD, PROGRAMS  # noqa: E402

# The widest vectors of some of OpenBLAS's kernels, and whether they use FMA.
KERNELS = {"Haswell": (256, True), "Sandybridge": (256, False), "Nehalem": (128, False)}
NEIGHBOURS = {"idle": "print(flush=True)\nwhile True: pass",
              "streaming": "import numpy; a = numpy.ones(1 << 25); print(flush=True)\nwhile True: a += 1"}
# A rank that yields hands its core to any other program, which one rank alone never does.
KEEP_CORES = "--mca", "mpi_yield_when_idle", 0


def with_numpy(setup, statement, each_second):
    """The ranks share out the repeats."""
    return lambda seconds: (*ONE_THREAD, sys.executable, "-c",
                            f"from numpy import *; {setup}; from mpi4py import MPI\n"
                            f"for _ in range({round(each_second * seconds)} // MPI.COMM_WORLD.size): {statement}")


def application(name):
    return lambda seconds: PROGRAMS[name](seconds)[2:]  # Without its number of ranks.


SUBJECTS = {"lammps": application("lammps"), "petsc": application("petsc"), "meep": application("meep"),
            "espresso": application("espresso"),
            "stream": with_numpy("a = ones(1 << 25); b = a + 1", "a += b", 60),
            "dgemm": with_numpy("a = ones((1500, 1500))", "a @ a", 30)}


def parse_options():
    parser = options.new_parser(__doc__, repeats=1)
    parser.add_argument("subjects", nargs="*", metavar="SUBJECT", help=f"some of {' '.join(SUBJECTS)} (default: all)")
    parser.add_argument("-s", "--seconds", type=options.positive(float), default=2, help="about how long a run on two cores is")
    parser.add_argument("--folder", type=Path, help="keeps roofs and profiles here, and uses them again")
    return options.parse(parser)


def mproof(*words, before=()):
    return json.loads(run(*before, OPTIONS.install / "bin/mproof", *words, "--json").stdout)


@contextlib.contextmanager
def neighbour(kind):
    """Even the idle one spins, so that nothing else runs on its core."""
    process = subprocess.Popen(["taskset", "-c", "1", sys.executable, "-c", NEIGHBOURS[kind]], stdout=subprocess.PIPE)
    try:
        process.stdout.readline()
        yield
    finally:
        process.kill()
        process.wait()


def profile(path, ranks, words, beside=None):
    """Returns the path, and the roofs of the run."""
    roofs = Path(path).with_suffix(".json")
    if not Path(path).exists():
        with neighbour(beside) if beside else contextlib.nullcontext():
            on_its_cores = "env", f"XDG_CACHE_HOME={Path.cwd()}", "taskset", "-c", f"0-{ranks - 1}"
            roofs.write_text(json.dumps(mproof("roofs", before=on_its_cores)))
            run("mpirun", *KEEP_CORES, "-np", ranks, *options.preload(OPTIONS.install, "default"),
                "-x", f"MPROOF_ROOFS={roofs.resolve()}", *words)
        Path("run.h5").rename(path)
    return path, json.loads(roofs.read_text())


def report(subject, change, first, second, roofs):
    Path("next.json").write_text(json.dumps(roofs))
    before, after, projected = mproof("compare", first, second, "--project", "next.json")["changes"][:3]
    unit = before["seconds"] - before["tool_seconds"]
    truth = after["seconds"] - after["tool_seconds"]
    low, high = projected["seconds_low"], projected["seconds_high"]
    print(f"{subject:10}{change:13}{truth / unit:6.2f}{projected['seconds'] / unit:6.2f}  {low / unit:.2f} to {high / unit:.2f}"
          f"{100 * (projected['seconds'] / truth - 1):+7.1f}%{'' if low <= truth <= high else '  outside'}", flush=True)


def measure(subject, name):
    words = SUBJECTS[subject](OPTIONS.seconds)
    # OpenBLAS may not know that a new CPU has AVX-512.
    widest = ("-x", "OPENBLAS_CORETYPE=SkylakeX") if subject == "dgemm" and cpu_has("avx512f") else ()
    two, whole = profile(f"{name}-two.h5", 2, (*widest, *words))
    one, alone = profile(f"{name}-one.h5", 1, (*widest, *words), "idle")
    beside, crowded = profile(f"{name}-beside.h5", 1, (*widest, *words), "streaming")
    crowded["caches"][-1]["bytes"] //= 2
    report(subject, "one core", two, one, alone)
    report(subject, "neighbour", one, beside, crowded)
    for kernels, (bits, fma) in KERNELS.items() if subject == "dgemm" else ():
        narrow = [roof for roof in whole["roofs"] if roof.get("vector_bits", 0) <= bits and roof.get("fma", False) <= fma]
        held, _ = profile(f"{name}-{kernels}.h5", 2, ("-x", f"OPENBLAS_CORETYPE={kernels}", *words))
        report(subject, kernels, two, held, {**whole, "roofs": narrow})


OPTIONS = parse_options()
with tempfile.TemporaryDirectory() as scratch:
    (OPTIONS.folder or Path(scratch)).mkdir(exist_ok=True)
    os.chdir(OPTIONS.folder or scratch)
    for repeat in range(OPTIONS.repeats):
        for subject in OPTIONS.subjects or SUBJECTS:
            measure(subject, f"{subject}{repeat}")
