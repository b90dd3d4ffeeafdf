"""The profile is plain HDF5 for other tools, and mproof refuses a bad one with one clear line."""
import json
import os
import re
import shutil
from pathlib import Path

import h5py
import numpy
import pytest

from harness import SOURCE, merged, mproof, mpirun, need, run
from jobs import SHORT, generate, job, table


@pytest.fixture
def good():
    generate("-d", "run.h5")
    return Path("run.h5")


def refused(*paths):
    result = mproof("merge", *paths, check=False, timeout=30)
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert str(paths[-1]) in line
    return line


def test_h5dump_and_h5py_read_a_real_job():
    mpirun(*job(SHORT))
    dump = run(need("h5dump"), "-p", "run.h5").stdout
    assert "COMPRESSION DEFLATE" in dump and '"mproof"' in dump
    with h5py.File("run.h5") as file:
        assert (file.attrs["version"], file.attrs["world_size"], file.attrs["complete"]) == (2, 2, 1)
        for dataset in file.values():
            assert dataset.chunks and dataset.compression == "gzip" and dataset.shuffle and dataset.fletcher32
        seconds = list(file["ranks"]["seconds"])
        everything = str(dict(file.attrs)) + str(file["strings"][:].tobytes())
    assert seconds == pytest.approx([rank["seconds"] for rank in merged()["ranks"]], rel=1e-5)
    assert [phase["name"] for phase in table("phases")] == ["solve"]
    assert "OMPI_" not in everything


def test_the_format_page_names_every_table_and_column(good):
    page = set(re.findall(r"`(\w+)`", (SOURCE / "docs/format.md").read_text()))
    with h5py.File(good) as file:
        names = {*file, *file.attrs, *(column for dataset in file.values() for column in dataset.dtype.names or [])}
    assert [name for name in names - page if not re.fullmatch(r"(sizes|extra)_\d+", name)] == []


def test_files_that_are_no_profiles(good):
    Path("empty.h5").touch()
    Path("text.h5").write_text("time,flops\n" * 1000)
    Path("cut.h5").write_bytes(good.read_bytes()[:-100])
    os.mkfifo("pipe.h5")
    os.mkdir("folder")
    with h5py.File("foreign.h5", "w") as file:
        file["ranks"] = [1, 2]
    for path, words in [("missing.h5", "No such file"), ("empty.h5", "is empty"), ("text.h5", "not an mproof profile"),
                        ("cut.h5", "cut short"), ("pipe.h5", "not a regular file"), ("folder", "no profiles"),
                        ("foreign.h5", "not an mproof profile")]:
        assert words in refused(path)


def test_parts_that_do_not_belong_together():
    generate("-s", 1, "one/")
    generate("-s", 2, "two/")
    generate("-s", 1, "-r", 12, "larger/")
    assert "different job" in refused("one/0.h5", "two/4.h5")
    assert "different job" in refused("one/0.h5", "larger/6.h5")
    shutil.copy("one/4.h5", "copy.h5")
    assert "rank 4" in refused("one", "copy.h5")


def test_a_damaged_part_costs_only_its_own_node():
    generate("run-synthetic1.h5.parts/")
    first, second = sorted(Path("run-synthetic1.h5.parts").iterdir())
    shutil.copy(first, "run.h5")
    second.write_bytes(b"")
    for path in "run.h5", second.parent:
        os.utime(path, (0, 0))
    result = mproof("merge", "run.h5", "--json")
    assert f"{second} is empty; it is left out" in result.stderr
    assert json.loads(result.stdout)["ranks"] == merged(first)["ranks"]


def test_a_text_too_long_for_an_object_header_is_written_again(good):
    with h5py.File(good, "r+") as file:
        file.attrs["command"] = numpy.bytes_("x" * 70000)
    mproof("merge", good, "-o", "again.h5")
    with h5py.File("again.h5") as file:
        assert file.attrs["command"] == b"x" * 70000


def replace(file, name, **dataset):
    del file[name]
    file.create_dataset(name, **dataset)


def cell(name, column, value, row=0):
    def change(file):
        rows = file[name][:]
        rows[column][row] = value
        file[name][:] = rows
    return change


def retyped(name, column, kind):
    def change(file):
        rows = file[name][:]
        kinds = [(other, kind if other == column else rows.dtype[other]) for other in rows.dtype.names]
        replace(file, name, shape=rows.shape, dtype=[pair for pair in kinds if pair[1]])
    return change


def attribute(name, value):
    return lambda file: file.attrs.create(name, value)


def claims(name, rows):
    return lambda file: replace(file, name, shape=(rows,), dtype=file[name].dtype, chunks=(1,))


def links_out(file):
    del file["calls"]
    file["calls"] = h5py.ExternalLink("other.h5", "calls")


DAMAGE = [
    (attribute("version", 99), "newer mproof"),
    (attribute("version", "one"), "version"),
    (attribute("world_size", 2**40), "world_size"),
    (attribute("world_size", [8, 8]), "world_size"),
    (attribute("world_size", 7), "ranks claims 8 rows"),
    (attribute("job", 5), "job"),
    (lambda file: file.pop("phases"), "phases is missing"),
    (links_out, "calls is missing"),
    (lambda file: replace(file, "ranks", data=file["ranks"][:].reshape(2, 4)), "one-dimensional"),
    (lambda file: replace(file, "ranks", data=numpy.zeros(8)), "wrong type"),
    (lambda file: replace(file, "ranks", data=file["ranks"][:0]), "does not exist"),
    (lambda file: replace(file, "strings", data=numpy.zeros(9, "u1")), "twice"),
    (lambda file: replace(file, "series", shape=(1,), dtype=file["series"].dtype, external=[("other.h5", 0, 48)]), "stored"),
    (retyped("ranks", "node", None), "node of ranks"),
    (retyped("ranks", "node", "i4"), "node of ranks"),
    (retyped("ranks", "seconds", "S8"), "seconds of ranks"),
    (claims("rank_phases", 2**50), "claims"),
    (claims("series", 1000), "not all stored"),
    (cell("ranks", "node", 2), "node in row 0 of ranks"),
    (cell("ranks", "rank", 1), "rank 1 twice"),
    (cell("ranks", "ending", 9), "ending"),
    (cell("ranks", "seconds", numpy.nan), "not a number"),
    (cell("ranks", "flops", -1), "negative"),
    (cell("ranks", "flops", numpy.inf), "absurdly large"),
    (cell("nodes", "name", 10**6), "text"),
    (cell("phases", "parent", 1, row=1), "inside itself"),
    (cell("rank_phases", "phase", 1), "twice"),
    (cell("messages", "to", 8), "not a rank"),
]


def test_damage_is_named(good):
    shutil.copy(good, "other.h5")
    for change, words in DAMAGE:
        shutil.copy(good, "bad.h5")
        with h5py.File("bad.h5", "r+") as file:
            change(file)
        assert words in refused("bad.h5")


def test_damage_that_no_checksum_covers_costs_neither_a_crash_nor_a_job_s_profile():
    with h5py.File("run.h5", "w", libver="earliest") as file:
        file.attrs["format"] = numpy.bytes_("mproof")
    damaged = bytearray(Path("run.h5").read_bytes())
    damaged[damaged.index(b"format") - 1] = 255  # the size of the attribute's dataspace
    Path("run.h5").write_bytes(damaged)
    refused("run.h5")
    mpirun(*job(SHORT), ranks=1)
    assert merged()["complete"] and Path("run-earlier.h5").read_bytes() == damaged


def test_a_file_that_other_tools_rewrote_gives_the_same_result(good):
    run(need("h5repack"), "-f", "NONE", "-l", "CONTI", good, "plain.h5")
    shutil.copy(good, "shuffled.h5")
    with h5py.File("shuffled.h5", "r+") as file:
        rows = file["rank_phases"][:]
        replace(file, "rank_phases", data=rows.astype([(name, rows.dtype[name].newbyteorder(">")) for name in rows.dtype.names])[::-1])
    assert merged("plain.h5") == merged(good) == merged("shuffled.h5")


def test_a_rank_with_twenty_phases_takes_less_than_a_kilobyte():
    generate("-r", 5000, "-n", 40, "-p", 20, "run.h5")
    assert Path("run.h5").stat().st_size < 5000 * 1000
