"""Runs jobs under Open MPI and under MPICH, and reads the tables of their profiles."""
import collections
import dataclasses
import functools
import hashlib
import os
import time
from pathlib import Path

import h5py
import pytest

from harness import BUILD, COMPILERS, HEADERS, LIBRARY, PREFIX, merged, need, mproof, run

HERE = Path(__file__).resolve().parent
# Shared memory only, and no pause between the signals that end a failed job.
LAUNCH = {"UCX_TLS": "self,posix,sysv", "OMPI_MCA_odls_base_sigkill_timeout": "0",
          "OMPI_MCA_osc": "^ucx", "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}
TIMEOUT = 120  # for a job that hangs, and so far beyond what a busy machine takes


@functools.cache
def default_family():
    return "mpich" if "HYDRA" in run(need("mpiexec"), "--version").stdout else "openmpi"


@dataclasses.dataclass
class Family:
    name: str  # as in Debian's mpicc.<name>
    library: Path

    def tool(self, program):
        return need(program if self.name == default_family() else f"{program}.{self.name}")

    def build(self, source, *flags):
        """Compiles a program of this folder, once for each set of flags."""
        inputs = [HERE / source, *HEADERS, *(PREFIX / "include").iterdir()]
        key = hashlib.sha1(repr(([path.read_bytes() for path in inputs], flags)).encode())
        program = BUILD / "test-programs" / f"{self.name}-{key.hexdigest()[:10]}" / inputs[0].stem
        if not program.exists():
            program.parent.mkdir(parents=True, exist_ok=True)
            partial = program.with_suffix(f".{os.getpid()}")
            run(self.tool(COMPILERS[inputs[0].suffix]), "-O1", "-g", f"-I{PREFIX}/include",
                inputs[0], *flags, "-pthread", "-lm", "-o", partial)
            partial.rename(program)
        return program

    def run(self, *command, ranks=2, preload=True, env=None, **options):
        if preload and not self.library.exists():
            pytest.skip(f"there is no build for {self.name}; make check makes one")
        settings = {"LD_PRELOAD": self.library, "MPROOF_OUTPUT": "run.h5", "MPROOF_ROOFS": "none",
                    "MPROOF_QUIET": 1}
        exported = {**(settings if preload else {}), **(env or {})}
        local = ["-launcher", "fork", "-localhost", "127.0.0.1"] if self.name == "mpich" else []
        return run(self.tool("mpiexec"), *local, "-n", ranks, "env",
                   *(f"{name}={value}" for name, value in exported.items()), *command,
                   env=LAUNCH, timeout=TIMEOUT, **options)

    def run_unchanged(self, *command, env=None, **options):
        """Runs a job without and with the preload, which must make no difference to it."""
        native = self.run(*command, preload=False, **options)
        profiled = self.run(*command, env=env, **options)
        assert profiled.returncode == native.returncode
        assert sorted(profiled.stdout.splitlines()) == sorted(native.stdout.splitlines())
        assert profiled.stderr == native.stderr
        return profiled


def find_family(name, mark):
    is_ours = LIBRARY.exists() and mark in LIBRARY.read_bytes()
    return Family(name, LIBRARY if is_ours else LIBRARY.with_name("libmproof-other.so"))


OPEN_MPI = find_family("openmpi", b"built for Open MPI")
MPICH = find_family("mpich", b"built for MPICH")
OURS = MPICH if MPICH.library == LIBRARY else OPEN_MPI
each_family = pytest.mark.parametrize("mpi", [OPEN_MPI, MPICH], ids=lambda family: family.name)


def wait_for_profile():
    """The launcher of a failed job does not wait for it."""
    deadline = time.monotonic() + TIMEOUT
    while not Path("run.h5").exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    mproof("merge", "run.h5")  # waits for the last save


def table(name, path="run.h5"):
    """The rows of one of a profile's tables, with text looked up."""
    with h5py.File(path) as file:
        strings = file["strings"][:].tobytes().decode(errors="replace").split("\0")
        dataset = file[name]
        units = dict(zip(dataset.dtype.names, dataset.attrs["units"]))
        return [{column: strings[value] if units[column] in ("text", b"text") else value
                 for column, value in zip(units, row)} for row in dataset[:].tolist()]


def calls_and_bytes():
    return {row["name"]: (row["calls"], row["bytes"]) for row in merged()["mpi"]}


def matrix():
    pairs = collections.defaultdict(lambda: (0, 0))
    for row in table("messages"):
        messages, size = pairs[row["from"], row["to"]]
        pairs[row["from"], row["to"]] = messages + row["messages"], size + row["bytes"]
    return dict(pairs)


def phase_calls(rank=0):
    """How often a rank went through each phase."""
    names = [row["name"] for row in table("phases")]
    return {names[row["phase"]]: row["calls"] for row in table("rank_phases")
            if row["rank"] == rank}


def phase_warnings():
    return [row["text"] for row in table("warnings") if "phase" in row["text"]]
