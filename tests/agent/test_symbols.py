"""Call sites are named from whatever the program's files still hold."""
import shutil
from pathlib import Path

from harness import TESTS, build, mpirun, named, need, run
from jobs import exports, finished, job, started, table, until

LINES = (TESTS / "agent/sites.cpp").read_text().splitlines()


def line_of(text):
    return next(number for number, line in enumerate(LINES, 1) if text in line)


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
    assert f"mesh::exchange (sites.cpp:{call}) < main (sites.cpp:{line_of('exchange(1)')}): MPI_Barrier" in [
        phase["name"] for phase in table("phases")]

    with open("sites.debug", "ab") as debug_file:
        debug_file.write(b"of another build")
    assert barrier_site() == (f"sites+{int(start, 16):#x}", "sites", "", 0)
    assert sum(phase["name"].endswith("MPI_Barrier") for phase in table("phases")) == 2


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
