"""Files of every released format open whole. The samples beside this test are never rewritten."""
import contextlib
import re
import shutil

import h5py
import numpy
import pytest
from agent.jobs import table
from harness import TESTS, merged, mproof, named

HERE = TESTS / "released"
NEWEST = HERE / "version2.h5"


@pytest.mark.parametrize("sample", sorted(HERE.glob("*.h5")), ids=lambda path: path.name)
def test_a_profile_keeps_every_row(sample):
    mproof("merge", sample, "-o", "run.h5")
    with h5py.File(sample) as file:
        names = [name for name in file if name != "strings"]
    assert len(names) >= 14
    for name in names:
        old, new = table(name, sample), table(name)
        numpy.testing.assert_equal([{column: row[column] for column in old[0]} for row in new], old)
    assert merged(sample)["job"]["flops"] == sum(rank["flops"] for rank in table("ranks", sample))


def test_a_roofs_file_of_version_1():
    profile = merged(HERE / "version1.h5", "--roofs", HERE / "version1.json")
    for node in profile["nodes"]:
        assert named(node["roofs"], "DRAM")["gbytes_per_s"] == 70
        assert named(node["roofs"], "DGEMM")["gflops"] == 250
        assert "L2" not in [roof["name"] for roof in node["roofs"]]
    assert named(profile["points"], "offloaded")["intensity"] == 0.5


@pytest.mark.parametrize("sample", sorted(HERE.glob("*.h5")), ids=lambda path: path.name)
def test_a_profile_written_again_has_the_same_figures(sample):
    mproof("merge", sample, "-o", "run.h5")
    assert merged() == merged(sample)


def test_there_is_a_sample_of_every_version():
    mproof("merge", HERE / "version1.h5", "-o", "run.h5")
    with h5py.File("run.h5") as file:
        versions = range(1, file.attrs["version"] + 1)
    for version in versions:
        with h5py.File(HERE / f"version{version}.h5") as file:
            assert file.attrs["version"] == version


def test_version_1_has_exact_flops_and_rates_that_the_engine_slowed():
    profile = merged(HERE / "version1.h5")
    totals = [profile["job"], *(row for name in ("nodes", "ranks", "phases", "functions", "loops") for row in profile[name])]
    assert {(row["flops_estimated"], row["flops_error"]) for row in totals} == {(False, 0)}
    assert {(row["flops_source"], row["rate_estimated"]) for row in totals} == {("software", True)}


@contextlib.contextmanager
def changed_copy():
    shutil.copyfile(NEWEST, "run.h5")
    with h5py.File("run.h5", "r+") as file:
        yield file


def set_columns(file, name, columns):
    """Rewrites a table with these (name, type) pairs. Columns that it has keep their values."""
    old = file.pop(name)[:]
    rows = numpy.ones(len(old), columns)
    for column in set(old.dtype.names) & set(rows.dtype.names):
        rows[column] = old[column]
    file[name] = rows


def drop_columns(file, name, dropped):
    kinds = file[name].dtype
    set_columns(file, name, [(column, kinds[column]) for column in kinds.names if not dropped(column, kinds[column])])


def assert_no_output_shows_nan():
    for command in ["merge", "run.h5", "--all"], ["compare", "run.h5", NEWEST], ["report", "run.h5", "-o-"]:
        assert not re.findall(r"(?:\bnan\b|\binf\b|\(null\)).{0,40}", mproof(*command).stdout.split("<script>")[0])


def test_a_newer_version_is_named():
    with changed_copy() as file:
        file.attrs.modify("version", 99)
    result = mproof("merge", "run.h5", check=False)
    assert result.returncode == 1 and "version 99" in result.stderr and "use a newer mproof" in result.stderr


def test_tables_columns_and_attributes_of_a_later_release_do_no_harm():
    with changed_copy() as file:
        for name in [name for name in file if name != "strings"]:
            kinds = file[name].dtype
            set_columns(file, name, [("kelvin", "f8"), *((column, kinds[column]) for column in kinds.names[::-1]),
                                     ("histogram", "f4", 300), ("label", "S9")])
        file["switch_ports"] = numpy.ones(3, [("parent", "u4")])
        file.create_group("racks")
        file.attrs["queue"] = "debug"
    assert merged() == merged(NEWEST)


@pytest.mark.parametrize("name, column, listed, keys", [
    ("ranks", "flops", "nodes", ["flops", "flops_error", "gflops", "intensity", "bound"]),
    ("ranks", "flops_error", "ranks", ["flops_error"]),
    ("ranks", "mpi_seconds", "nodes", ["load_balance", "mpi_seconds_mean"]),
    ("ranks", "dram_source", "ranks", ["dram_source"]),
    ("nodes", "shared_cores", "nodes", ["shared_cores"]),
    ("rank_phases", "calls", "phases", ["calls"]),
    ("node_phases", "flops_fma", "phases", ["fma_share"]),
    ("calls", "seconds", "mpi", ["seconds", "time_share"]),
    ("calls", "sizes_3", "sites", ["below_64"]),
    ("code", "strided_accesses", "loops", ["strided_share", "unit_share", "access"]),
    ("code", "file", "loops", ["file"]),
    ("series", "flops", "series", ["gflops"]),
])
def test_a_missing_column_is_unknown(name, column, listed, keys):
    with changed_copy() as file:
        drop_columns(file, name, lambda other, kind: other == column)
    assert all(merged(NEWEST)[listed][0][key] is not None for key in keys)
    assert {row[key] for row in merged()[listed] for key in keys} == {None}
    assert_no_output_shows_nan()


def test_a_profile_with_no_figure_but_its_elapsed_times():
    with changed_copy() as file:
        for name in [name for name in file if name != "strings"]:
            kept = {"ranks": "seconds", "rank_phases": "seconds", "roofs": "rate"}.get(name)
            drop_columns(file, name, lambda column, kind: kind.kind == "f" and column != kept)
        del file.attrs["command"]
    profile = merged()
    assert profile["job"]["seconds"] == merged(NEWEST)["job"]["seconds"] and profile["job"]["command"] is None
    assert {row["count"] for row in profile["counts"]} == {None} and profile["advice"] == []
    assert_no_output_shows_nan()
    mproof("merge", "run.h5", "-o", "again.h5")
    assert merged("again.h5") == profile


def test_missing_tables_leave_the_rest():
    with changed_copy() as file:
        for name in "roofs", "threads", "node_phases", "calls", "messages", "series", "code", "points", "warnings":
            del file[name]
    profile, whole = merged(), merged(NEWEST)
    assert [phase["flops"] for phase in profile["phases"]] == [phase["flops"] for phase in whole["phases"]]
    assert profile["mpi"] == profile["loops"] == profile["series"] == []
    assert profile["job"]["bound"] is profile["job"]["thread_balance"] is None
    assert {(phase["l2_bytes"], phase["flops_estimated"], phase["flops_error"]) for phase in profile["phases"]} == {(None, True, None)}
    assert_no_output_shows_nan()


def test_a_column_that_says_what_a_row_is_cannot_be_missing():
    with changed_copy() as file:
        drop_columns(file, "ranks", lambda column, kind: column == "node")
    assert "the column node of ranks is missing" in mproof("merge", "run.h5", check=False).stderr
