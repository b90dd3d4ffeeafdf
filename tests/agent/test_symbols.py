"""Functions and call sites are named from whatever the program's files still hold."""
import shutil
import sys
from pathlib import Path

import pytest

from harness import TESTS, build, merged, mpirun, mproof, named, need, run, x86_only
from jobs import exports, finished, job, started, table, until

EXACT = {"MPROOF_COUNTERS": "software", "OMP_NUM_THREADS": "1"}


def line_of(text, source="sites.cpp"):
    lines = (TESTS / "agent" / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def names_program():
    return build("agent/names.cpp", "-fopenmp", "-DOMPI_SKIP_MPICXX")


def barrier_site():
    mpirun("./sites", ranks=1)
    site = named(table("calls"), "MPI_Barrier")
    return site["function"], site["object"], Path(site["file"]).name, site["line"]


def test_names_and_lines_come_from_a_separate_debug_file_or_else_from_offsets():
    shutil.copy(build("agent/sites.cpp", "-O1", "-DOMPI_SKIP_MPICXX"), "sites")
    (start,) = [line.split()[0] for line in run("nm", "sites").stdout.splitlines() if "exchange" in line]
    run(need("objcopy"), "--only-keep-debug", "--compress-debug-sections", "sites", "sites.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=sites.debug", "sites")
    call = line_of("MPI_Barrier")
    assert barrier_site() == ("mesh::exchange", "sites", "sites.cpp", call)

    with open("sites.debug", "ab") as debug_file:
        debug_file.write(b"of another build")
    assert barrier_site() == (f"sites+{int(start, 16):#x}", "sites", "", 0)


def test_a_program_rebuilt_during_the_run_lends_no_wrong_names():
    shutil.copy(job("")[0], "job")
    with started("mpirun", "-np", 1, *exports(), "./job", *"init create=ready await=go barrier finalize".split()) as process:
        until(Path("ready").exists)
        run("objcopy", "--prefix-symbols=rebuilt_", "job", "new")
        Path("new").replace("job")
        Path("go").touch()
        finished(process)
    assert not any("rebuilt_" in call["function"] for call in table("calls"))
    assert named(table("calls"), "MPI_Barrier")["calls"] == 1


@x86_only
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_regions_lambdas_overloads_and_stubs_have_names_of_their_own(compiler):
    program = names_program()
    if compiler != "g++":
        program = "./names"
        if run("mpicxx", "-O2", "-g", "-gdwarf-4", "-fopenmp", "-DOMPI_SKIP_MPICXX", TESTS / "agent/names.cpp",
               "-o", program, env={"OMPI_CXX": need(compiler)}, check=False).returncode:
            pytest.skip("clang has no OpenMP library")
    mpirun(program, ranks=1, env=EXACT)
    result = merged()
    names = [function["name"] for function in result["functions"]]
    first, second, template, doubles, integers = (
        line_of(f"// {mark}", "names.cpp") for mark in ["first", "second", "of the", "of doubles", "of integers"])
    assert {f"relax (omp line {first})", f"relax (omp line {second})", "exp", "exp@plt",
            f"Range<void (*)(int)>::run (omp line {template})"} <= set(names)
    assert named(result["functions"], f"relax (omp line {first})")["flops"] == 20 * 4000 * 2
    assert [name for name in names if "advance_all_the_positions" in name and f"(omp line {template})" in name]
    overloads = sorted(int(name.split(":")[1][:-1]) for name in names if name.startswith("scale (names.cpp:"))
    assert doubles <= overloads[0] < integers <= overloads[1]
    for table_name in "functions", "loops":
        assert len({row["name"] for row in result[table_name]}) == len(result[table_name])
    assert not [row["name"] for row in merged()["call_tree"] if "omp_outlined" in row["name"]]


@x86_only
def test_each_program_of_a_coupled_job_is_named():
    for name in "ocean", "ice":
        shutil.copy(names_program(), name)
    mpirun("./ocean", "deep", ":", "-np", 1, *exports(**EXACT), "./ice", ranks=1, env=EXACT)
    result = merged()
    assert (result["job"]["program"], result["job"]["command"]) == ("ocean + ice", "./ocean deep : ./ice")
    assert [rank["program"] for rank in result["ranks"]] == ["ocean", "ice"]
    assert {"main (ocean)", "main (ice)"} <= {function["name"] for function in result["functions"]}
    text = mproof("merge", "run.h5", "--all").stdout
    assert "./ocean deep : ./ice" in text and "(ocean)" in text and "(ice)" in text


@pytest.mark.parametrize("mishap", ["delete", "move"])
def test_a_program_keeps_its_names_when_its_file_is_deleted_or_its_code_is_moved(mishap):
    shutil.copy(names_program(), "names")
    mpirun("./names", mishap, ranks=1, env={"OMP_NUM_THREADS": "1"})
    site = named(merged()["sites"], "MPI_Barrier")
    assert (site["function"], site["object"], site["line"]) == ("main", "names", line_of("MPI_Barrier", "names.cpp"))


@x86_only
def test_a_perf_map_names_generated_code_on_every_rank():
    for path in mpirun(build("agent/perf_map.c"), env=EXACT).stdout.split():
        Path(path).unlink()
    assert {function["name"]: function["flops"] for function in merged()["functions"] if function["flops"]} == {
        "JIT:sum a@b.js": 4000, "generated code": 2000}


@x86_only
def test_numba_functions_are_named_without_a_perf_map():
    pytest.importorskip("numba")
    mpirun(sys.executable, "-B", TESTS / "agent/compiled.py", ranks=1, env=EXACT)
    functions = merged()["functions"]
    assert [sum(function["flops"] for function in functions if f"__main__::{name}" in function["name"])
            for name in ("smooth", "damp")] == [2e6, 1e6]
