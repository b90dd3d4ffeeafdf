"""Builds test programs, and runs them and mproof from the staged install."""
import hashlib
import json
import os
import platform
import shutil
import statistics
import subprocess
import time
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent
SOURCE = TESTS.parent
BUILD = Path(os.environ.get("TEST_BUILD", SOURCE / "build"))
PREFIX = Path(os.environ.get("TEST_PREFIX", BUILD / "stage"))
LIBRARY = PREFIX / "lib" / "libmproof.so"
MPROOF = PREFIX / "bin" / "mproof"

x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")

ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "XDG_CACHE_HOME": str(BUILD / "test-cache"),
}
# The mpirun of Open MPI 4 is orterun. That of version 5 refuses this setting.
if shutil.which("mpirun") and Path(shutil.which("mpirun")).resolve().name == "orterun":
    ENVIRONMENT["OMPI_MCA_oob_tcp_if_include"] = "lo"
HEADERS = sorted(TESTS.rglob("*.h"))
COMPILERS = {".c": "mpicc", ".cpp": "mpicxx", ".f90": "mpif90", ".F90": "mpif90"}


def need(program):
    """The path of a program; skips the test where it is not installed."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def cpu_has(flag):
    return flag in Path("/proc/cpuinfo").read_text().split()


def run(*command, env=None, check=True, timeout=120):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            errors="replace", stdin=subprocess.DEVNULL, timeout=timeout,
                            env={**os.environ, **ENVIRONMENT, **(env or {})})
    assert not check or result.returncode == 0, f"{command}\n{result.stdout}\n{result.stderr}"
    return result


def build(source, *flags):
    """Compiles a program, named relative to tests/, once for each set of flags."""
    source = TESTS / source
    key = hashlib.sha1(b"".join(path.read_bytes() for path in [source, *HEADERS]) +
                       repr(flags).encode()).hexdigest()[:10]
    program = BUILD / "test-programs" / key / source.stem
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        partial = program.with_suffix(f".{os.getpid()}")
        run(need(COMPILERS[source.suffix]), "-O2", "-g", f"-I{PREFIX}/include", source, *flags,
            "-lm", "-o", partial)
        partial.rename(program)
    return program


def mpirun(*command, ranks=2, preload=True, env=None, **options):
    """Runs a job. With the preload, its profile is run.h5 unless env says otherwise."""
    settings = {"LD_PRELOAD": LIBRARY, "MPROOF_OUTPUT": "run.h5", "MPROOF_ROOFS": "none"}
    exported = {**(settings if preload else {}), **(env or {})}
    exports = [word for name, value in exported.items() if value is not None
               for word in ("-x", f"{name}={value}")]
    return run("mpirun", "-np", ranks, *exports, *command, **options)


def mproof(*arguments, **options):
    return run(MPROOF, *arguments, **options)


def merged(path="run.h5", *arguments):
    return json.loads(mproof("merge", path, "--json", *arguments).stdout)


def named(rows, name):
    """The one row of a JSON table that has this name."""
    (row,) = [row for row in rows if row["name"] == name]
    return row


def time_mproof(*arguments, repeats=3):
    """For benchmarks: the median seconds and the most megabytes that a command takes."""
    seconds, kibibytes = [], []
    for _ in range(repeats):
        started = time.perf_counter()
        process = subprocess.Popen([MPROOF, *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        seconds.append(time.perf_counter() - started)
        kibibytes.append(usage.ru_maxrss)
    return statistics.median(seconds), max(kibibytes) * 1024 / 1e6
