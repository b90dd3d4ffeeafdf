"""An install works wherever it is moved to."""
import json
import shutil
from pathlib import Path

import pytest

from harness import BUILD, PREFIX, SOURCE, mpirun, named, need, run


@pytest.fixture
def moved():
    return Path(shutil.copytree(PREFIX, "elsewhere", symlinks=True)).resolve()


def test_nothing_installed_loads_from_the_build_tree(moved):
    programs = [path for path in moved.rglob("*")
                if path.is_file() and path.read_bytes().startswith(b"\x7fELF")]
    assert len(programs) >= 3
    for program in programs:
        assert str(BUILD) not in run("readelf", "--dynamic", program).stdout


def test_thread_local_storage_fits_where_the_loader_has_little_to_spare():
    """As under LD_AUDIT, where a larger block keeps the program from starting."""
    (segment,) = [line.split() for line in run("readelf", "-lW", PREFIX / "lib" / "libmproof.so").stdout.splitlines()
                  if line.split()[:1] == ["TLS"]]
    assert int(segment[5], 16) <= 1024


def test_pkg_config_builds_and_profiles_a_program(moved):
    def ask(*options):
        return run(need("pkg-config"), *options, "mproof",
                   env={"PKG_CONFIG_PATH": str(moved / "lib" / "pkgconfig")}).stdout.split()

    run("mpicc", SOURCE / "examples" / "triad.c", *ask("--cflags", "--libs"), "-o", "triad")
    (preload,) = ask("--variable=preload")
    assert Path(preload).resolve() == moved / "lib" / "libmproof.so"
    mpirun("./triad", 1000, 1, env={"LD_PRELOAD": preload})
    profile = json.loads(run(moved / "bin" / "mproof", "merge", "run.h5", "--json").stdout)
    assert profile["complete"] and named(profile["mpi"], "MPI_Barrier")["calls"] == 4


def test_the_module_file_follows_a_link_to_its_install(moved):
    (module,) = (moved / "share" / "modulefiles" / "mproof").iterdir()
    Path("site/mproof").mkdir(parents=True)
    Path("site/mproof/1").symlink_to(module)
    script = run(need("modulecmd"), "sh", "load", "mproof",
                 env={"MODULEPATH": str(Path("site").resolve())}).stdout
    assert run("sh", "-c", script + "command -v mproof").stdout.strip() == f"{moved}/bin/mproof"
