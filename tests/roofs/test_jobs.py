"""Roofs in real jobs: the cache, roofs files, and the kernels' declared work."""
import json
import os
from pathlib import Path

import pytest

from harness import BUILD, SOURCE, build, merged, mpirun, mproof, named, x86_only


def job(roofs="auto", **env):
    """The roofs of a small one-rank job, and its profile."""
    mpirun("--bind-to", "core", BUILD / "examples" / "triad", 1000, 1, ranks=1,
           env={"MPROOF_ROOFS": roofs, "XDG_CACHE_HOME": Path("cache").resolve(), **env})
    profile = merged()
    return profile["nodes"][0]["roofs"], profile


def bandwidth(roofs, name):
    return named(roofs, name)["gbytes_per_s"]


def write(path, **content):
    Path(path).write_text(json.dumps(content))
    return path


@pytest.fixture(scope="module")
def first_entry(tmp_path_factory):
    """The name and content of what a first job caches."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("first"))
        roofs, _ = job()
        (entry,) = Path("cache/mproof").glob("roofs-*")
        content = json.loads(entry.read_text())
    assert bandwidth(roofs, "DRAM") == pytest.approx(bandwidth(content["roofs"], "DRAM"), rel=1e-3)
    return entry.name, content


@pytest.fixture
def cache(first_entry):
    """A cache in which every rate is one that no benchmark gives."""
    name, content = first_entry
    roofs = [{**roof, "gflops" if "gflops" in roof else "gbytes_per_s": 77777, "disturbed": False,
              "curve": None} for roof in content["roofs"]]
    Path("cache/mproof").mkdir(parents=True)
    return write(Path("cache/mproof", name), **{**content, "roofs": roofs})


def test_a_later_job_measures_only_what_was_disturbed(cache):
    content = json.loads(cache.read_text())
    named(content["roofs"], "DP scalar").update(gflops=1e-6, disturbed=True)
    write(cache, **content)
    roofs, _ = job()
    assert bandwidth(roofs, "DRAM") == named(roofs, "SP scalar")["gflops"] == 77777
    for where in roofs, json.loads(cache.read_text())["roofs"]:
        assert 1e-6 < named(where, "DP scalar")["gflops"] < 77777, "it is neither of the cached rates"


def test_without_a_home_the_cache_is_a_private_temporary_folder(cache):
    cache.parent.rename(f"mproof-cache-{os.geteuid()}")
    roofs, _ = job(XDG_CACHE_HOME="", HOME=Path("none").resolve(), TMPDIR=Path.cwd())
    assert bandwidth(roofs, "DRAM") == 77777


def test_a_file_does_the_same_at_run_time_and_at_merge_time(cache):
    Path("mine.json").write_text("\ufeff" + json.dumps({"roofs": [
        {"name": "dram", "gbytes_per_s": 12.5}, {"name": "SP scalar", "hide": True},
        {"name": "Network", "gbytes_per_s": 3}],
        "points": [{"name": "GPU kernel", "flops": 1e12, "bytes": 1e11, "seconds": 0.5}]}))
    job()
    for profile in merged("run.h5", "--roofs", "mine.json"), job("mine.json")[1]:
        roofs = profile["nodes"][0]["roofs"]
        assert (bandwidth(roofs, "DRAM"), bandwidth(roofs, "Network")) == (12.5, 3)
        assert named(roofs, "DP scalar")["gflops"] == 77777
        assert "SP scalar" not in [roof["name"] for roof in roofs]
        point = named(profile["points"], "GPU kernel")
        assert (point["gflops"], point["intensity"]) == (2000, 10)
    assert bandwidth(json.loads(cache.read_text())["roofs"], "DRAM") == 77777


def test_a_file_with_every_roof_spares_the_measuring(first_entry):
    roofs, _ = job(write("saved.json", **first_entry[1]))
    assert len(roofs) == len(first_entry[1]["roofs"])
    assert not list(Path("cache").glob("*/roofs-*"))


@pytest.mark.parametrize("text, warning", [
    ('{"roofs": [', "could not be used"),
    ('{"type": "other-9c-abcdef", "roofs": [{"name": "DRAM", "gbytes_per_s": 1}]}', "is not for")])
def test_an_unusable_file_leaves_the_measured_roofs_and_a_warning(cache, text, warning):
    Path("bad.json").write_text(text)
    roofs, profile = job("bad.json")
    assert bandwidth(roofs, "DRAM") == 77777
    assert any("bad.json" in line and warning in line for line in profile["warnings"])


def test_merge_names_the_file_and_the_line_or_field():
    job("none")
    for content, message in [
            (b'{\n"roofs": [\n{"name": "a",}]}', "line 3"), (b"", "line 1"),
            (b'{"roofs": [{"name": "a", "gflop": 1}]}', 'did you mean "gflops"'),
            ('{"roofs": []}'.encode("utf-16"), "not UTF-8"), (b"[" * 100000, "depth"),
            (b" " * (5 << 20), "too large")]:
        Path("bad.json").write_bytes(content)
        result = mproof("merge", "run.h5", "--roofs", "bad.json", check=False)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
        assert "bad.json" in result.stderr and message in result.stderr


@x86_only
def test_kernels_do_the_work_that_they_declare():
    program = build("roofs/run_kernels.c", f"-I{SOURCE}", SOURCE / "roofs/kernels/x86_64/kernels.c")
    lines = mpirun(program, ranks=1, env={"MPROOF_COUNTERS": "software"}).stdout.splitlines()
    phases = merged()["phases"]
    assert len(lines) >= 12
    for name, flops, operand_bytes in (line.split(",") for line in lines):
        phase = named(phases, name)
        assert phase["flops"] == int(flops), name
        assert phase["l1_bytes"] == pytest.approx(int(operand_bytes), rel=0.02, abs=20000), name
