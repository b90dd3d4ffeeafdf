"""A program that asks which calls exist finds those of its own MPI, whatever the library was built for."""
import sys

import pytest

from families import HERE, MPICH, OPEN_MPI, calls_and_bytes, each_family
from harness import LIBRARY, need, run

AS_PLUGIN = "import ctypes, sys; ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL).main()"


@each_family
@pytest.mark.parametrize("built_for", [OPEN_MPI, MPICH], ids=lambda family: "built for " + family.name)
@pytest.mark.parametrize("is_plugin", [False, True], ids=["linked", "plugin"])
def test_no_call_is_found_that_the_mpi_lacks(mpi, built_for, is_plugin):
    if not built_for.library.exists():
        pytest.skip(f"there is no build for {built_for.name}")
    command = ([sys.executable, "-c", AS_PLUGIN, mpi.build("optional.c", "-shared", "-fPIC", "-DPLUGIN")]
               if is_plugin else [mpi.build("optional.c", "-fPIE", "-pie", "-Wl,-z,now")])
    native = mpi.run(*command, ranks=1, preload=False).stdout
    assert "sent: 0" in native
    assert mpi.run(*command, ranks=1, env={"LD_PRELOAD": built_for.library}).stdout == native
    if built_for is mpi:
        assert list(calls_and_bytes()) == ["MPI_Send_c" if "after: weak 1" in native else "MPI_Send"]


def test_a_program_without_mpi_finds_none():
    run(need("cc"), "-DWITHOUT_MPI", "-fPIE", "-pie", HERE / "optional.c", "-o", "serial")
    result = run("./serial", env={"LD_PRELOAD": str(LIBRARY)})
    assert (result.stdout, result.stderr) == ("barrier: 0\n", "")
