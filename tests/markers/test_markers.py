"""The markers that programs carry for other tools become phases, and those tools keep working."""
import ctypes.util
import platform
import sys
from pathlib import Path

import pytest

from harness import TESTS, build, merged, mpirun

EXACT = {"MPROOF_COUNTERS": "software"} if platform.machine() == "x86_64" else {}
NESTED = {"outer": 3, "inner": 2}  # thousands of FLOPs in each of three calls


def library(name):
    return "-l:" + (ctypes.util.find_library(name) or pytest.skip(f"lib{name} is not installed"))


def shared(source, *flags):
    return build(f"markers/{source}", "-shared", "-fPIC", *flags)


def marked_program(*flags):
    return build("markers/marked.c", shared("doubles.c"), *flags)


def marked_phases(*command, env=None):
    """The marked phases of a job that prints the same with the preload as without it."""
    native = mpirun(*command, ranks=1, preload=False, env=env)
    profiled = mpirun(*command, ranks=1, env={**EXACT, **(env or {})})
    assert (profiled.stdout, profiled.stderr.count("Warning")) == (native.stdout, native.stderr.count("Warning"))
    result = merged()
    assert not [warning for warning in result["warnings"] if 'phase "' in str(warning)]
    return {phase["name"]: phase for phase in result["phases"] if not phase["automatic"]}, native.stdout


def assert_work(phases, thousands):
    assert {name: phase["calls"] for name, phase in phases.items()} == dict.fromkeys(thousands, 3)
    if EXACT:
        assert {name: phase["flops"] / 3000 for name, phase in phases.items()} == thousands


def test_likwid_regions_in_a_program_that_is_bound_at_once():
    phases, _ = marked_phases(marked_program("-Wl,--no-as-needed,-z,now,-z,relro", "-fno-plt", library("likwid")), "likwid")
    assert_work(phases, NESTED)


def test_caliper_regions_functions_and_loops():
    phases, output = marked_phases(marked_program(), "caliper")
    assert_work(phases, {**NESTED, "loop": 2})
    assert [phases[name]["parent"] for name in ("outer", "loop", "inner")] == [None, "outer", "loop"]
    assert output.count("begin inner") == 3


def test_markers_that_nest_too_deeply_are_reported():
    phases, _ = marked_phases(marked_program(), "deep")
    assert list(phases) == ["outer"] and "nested more than 32 deep" in str(merged()["warnings"])


@pytest.mark.parametrize("with_tool", [False, True])
def test_nvtx_ranges(with_tool):
    phases, output = marked_phases(marked_program(), "nvtx",
                                   env={"NVTX_INJECTION64_PATH": shared("tool.c") if with_tool else None})
    assert phases.pop("early")["flops"] in (0, None)
    assert_work(phases, NESTED)
    assert output.count("tool: push inner") == 3 * with_tool


def test_nvtx_functions_of_a_library_that_loads_no_tool():
    phases, _ = marked_phases(marked_program(), "nvtx", env={"WITHOUT_TOOLS": 1})
    assert_work({"inner": phases["inner"]}, {"inner": 2})


@pytest.mark.parametrize("variable", [None, "KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"])
def test_newer_kokkos_neither_warns_nor_fences_nor_aborts(variable):
    phases, output = marked_phases(marked_program(), "kokkos", env=variable and {variable: shared("tool.c")})
    assert_work(phases, {"inner": 2})
    assert ("fence" in output) == bool(variable)


@pytest.mark.parametrize("tool_from", [None, "variable", "command"])
def test_real_kokkos(tool_from):
    program = build("markers/kokkos.cpp", "-DOMPI_SKIP_MPICXX", library("trilinos_kokkoscore"))
    phases, output = marked_phases(
        program, *[f"--kokkos-tools-library={shared('tool.c')}"] * (tool_from == "command"),
        env={"KOKKOS_PROFILE_LIBRARY": shared("tool.c") if tool_from == "variable" else None})
    assert_work(phases, NESTED)
    assert ("tool: end 103\ntool: finalize" in output) == bool(tool_from)


def test_petsc_stages_from_python():
    petsc = next(Path("/usr/lib/petscdir").glob("*/*-real/lib/python3/dist-packages"), None)
    mpirun(sys.executable, "-B", TESTS / "markers/stages.py", ranks=1,
           env={"MPROOF_COUNTERS": "none", "PYTHONPATH": petsc or pytest.skip("petsc4py is not installed")})
    assert {(phase["name"], phase["parent"], phase["calls"]) for phase in merged()["phases"]
            if not phase["automatic"]} == {("outer", None, 3), ("inner", "outer", 3)}


def test_a_probe_finds_nothing_of_ours_and_a_library_may_be_opened_again():
    symbols = ("cali_begin_region likwid_markerStartRegion PetscLogStagePush nvtxRangePushA InitializeInjectionNvtx2 "
               "kokkosp_begin_parallel_for cudaDeviceSynchronize hipDeviceSynchronize clFinish").split()
    phases, output = marked_phases(build("markers/probe.c"), shared("doubles.c", "-Wl,--hash-style=sysv"), *symbols)
    assert output.startswith("weak: 0 0\n" + "".join(f"{symbol}: 0\n" for symbol in symbols) + "begin opened")
    assert phases["opened"]["calls"] == 2
