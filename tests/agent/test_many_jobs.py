"""mproof jobs, and mproof merge on a pattern that matches several jobs."""
import csv
import io
import json
import os
import pwd
import shutil
from pathlib import Path

import h5py
import pytest

from harness import merged, mproof, named, need, run
from jobs import generate
from merge.made import Profile, even_job

HOUR = 3600
NOON = 1772366400  # 2026-03-01T12:00:00Z


def write(profile, path, program="solver", started=NOON):
    profile.attributes.update(program=program, job=Path(path).stem)
    profile.tables["nodes"][0]["started_seconds"] = started
    return profile.write(path)


def uneven(hours):
    """Of two ranks on two cores, one waits for half of the run."""
    profile = Profile()
    profile.rank(hours * HOUR, hours * HOUR)
    profile.rank(hours * HOUR / 2, hours * HOUR)
    return profile


def listed(*paths):
    return json.loads(mproof("jobs", *paths, "--json").stdout)


@pytest.fixture
def site():
    os.makedirs("site/march")
    write(uneven(1), "site/small.h5")
    write(uneven(4), "site/march/large.h5")
    write(even_job(10 * HOUR), "site/even.h5", "stream")
    Path("site/notes.txt").write_text("no profile")


def test_rows_and_totals_are_arithmetic_and_sorted_by_what_is_at_stake(site):
    os.symlink("small.h5", "site/the-same.h5")
    result = listed("site", "./site/small.h5", "site/march/")
    assert [job["path"] for job in result["jobs"]] == ["site/march/large.h5", "site/small.h5", "site/even.h5"]
    large, _, even = result["jobs"]
    assert (large["date"], large["user"]) == ("2026-03-01T12:00:00Z", pwd.getpwuid(os.geteuid()).pw_name)
    assert (large["program"], large["node_type"], large["core_hours"], large["parallel_efficiency"]) == ("solver", "plain", 8, 0.75)
    assert (large["finding"], large["core_hours_at_stake"], large["roof_share"]) == ("imbalance", 2, None)
    assert (even["core_hours"], even["finding"], even["core_hours_at_stake"]) == (20, None, 0)
    assert [(row["program"], row["jobs"], row["core_hours"]) for row in result["programs"]] == [("solver", 2, 10), ("stream", 1, 20)]
    assert result["programs"][0]["core_hours_at_stake"] == 2.5
    for job in result["jobs"]:
        assert job["finding"] == next((advice["kind"] for advice in merged(job["path"])["advice"]), None)


def test_a_program_s_means_are_weighted_and_leave_out_what_is_unknown():
    write(uneven(1), "a.h5")
    write(even_job(3 * HOUR, dram=5 * 3 * HOUR, flops=HOUR), "b.h5")
    (program,) = listed(".")["programs"]
    assert (program["parallel_efficiency"], program["roof_share"]) == ((2 * 0.75 + 6) / 8, 0.5)
    assert program["roof_share_estimated"], "its bytes come from the cache model"


def test_python_s_jobs_are_told_apart_by_their_scripts():
    commands = {"flow.py": "/usr/bin/python3 -u -X faulthandler cases/flow.py 8", "heat.py": "python3 -m mpi4py heat.py",
                "solver.main": "python3 -m solver.main input", "python3": "python3 -c import sys"}
    for number, command in enumerate(commands.values()):
        profile = even_job(HOUR * (9 - number))
        profile.attributes["command"] = command
        write(profile, f"{number}.h5", "python3")
    assert [row["program"] for row in listed(".")["programs"]] == list(commands)


def test_text_and_csv_show_the_same_and_names_stay_text(site):
    write(uneven(9), "site/odd.h5", '=cmd,"x"\x1b[2J')
    text = mproof("jobs", "site", env={"TZ": "UTC"}).stdout
    assert "\x1b" not in text
    assert text.splitlines()[2].split()[2:] == ["solver", "plain", "8.00", "75%", "-", "2.00", "imbalance", "site/march/large.h5"]
    assert any(line.split()[:4] == ["all", "programs", "4", "48.0"] for line in text.splitlines())
    assert "and 3 more" in mproof("jobs", "site", "--top", 1).stdout
    for table in "jobs", "programs":
        rows = list(csv.DictReader(io.StringIO(mproof("jobs", "site", "--csv", "--table", table).stdout)))
        assert [float(row["core_hours"]) for row in rows] == [row["core_hours"] for row in listed("site")[table]]
        assert rows[0]["program"] == '\'=cmd,"x"\\x1b[2J'


def test_each_file_that_cannot_be_read_costs_one_line(site):
    good = Path("site/small.h5").read_bytes()
    Path("site/bad-cut.h5").write_bytes(good[:len(good) // 2])
    Path("site/bad-empty.h5").touch()
    Path("site/bad-failed.h5").symlink_to("not-yet-saved-by-job-7")
    os.mkfifo("site/bad-pipe.h5")
    with h5py.File("site/bad-foreign.h5", "w") as file:
        file["ranks"] = [1]
    result = mproof("jobs", "site", "bad-missing.h5", "--json")
    assert len(json.loads(result.stdout)["jobs"]) == 3
    assert [line.split()[1].split("bad-")[1] for line in result.stderr.splitlines()] == \
        ["cut.h5", "empty.h5", "failed.h5", "foreign.h5", "pipe.h5", "missing.h5"]
    assert mproof("jobs", "site/bad-cut.h5", check=False).returncode == 1


def test_a_reader_that_crashes_costs_only_its_file(site):
    Path("crash.c").write_text("""
        #include <dlfcn.h>
        #include <signal.h>
        #include <string.h>
        long H5Fopen(const char *path, unsigned flags, long access) {
            if (strstr(path, "large") || strstr(path, "even")) raise(SIGSEGV);
            return ((long (*)(const char *, unsigned, long))dlsym(RTLD_NEXT, "H5Fopen"))(path, flags, access);
        }""")
    run(need("cc"), "-D_GNU_SOURCE", "-shared", "-fPIC", "crash.c", "-o", "crash.so")
    result = mproof("jobs", "site", "--json", env={"LD_PRELOAD": "./crash.so"})
    assert [job["path"] for job in json.loads(result.stdout)["jobs"]] == ["site/small.h5"]
    assert ["is damaged" in line for line in result.stderr.splitlines()] == [True, True]


def test_a_killed_job_s_parts_count_once_with_or_without_its_profile():
    for seed in 1, 2, 3:
        generate("-s", seed, f"run-synthetic{seed}.h5.parts/")
    shutil.copy("run-synthetic1.h5.parts/0.h5", "run.h5")
    Path("run-synthetic2.h5").symlink_to("not-yet-saved-by-job-synthetic2")
    assert sorted((job["id"], job["ranks"]) for job in listed(".")["jobs"]) == [(f"synthetic{seed}", 8) for seed in (1, 2, 3)]


def test_an_empty_folder_and_bad_options_are_named():
    assert "no profiles" in mproof("jobs", ".", check=False).stderr
    for options in ["--json", "--csv"], ["--table", "programs"], ["--top", "0"]:
        assert mproof("jobs", ".", *options, check=False).returncode == 2


def test_merge_lists_several_jobs_and_shows_the_one_that_started_last():
    write(uneven(2), "mproof-solver-b.h5", started=NOON + 60)
    write(uneven(1), "mproof-solver-a.h5")
    write(uneven(3), "mproof-solver-c.h5", started=NOON - 60)
    Path("mproof-solver-d.h5").touch()
    paths = sorted(Path().iterdir())
    result = mproof("merge", *paths, "--json", env={"TZ": "UTC"})
    assert json.loads(result.stdout) == merged("mproof-solver-b.h5")
    damaged, choice, *jobs, _ = result.stderr.splitlines()
    assert "mproof-solver-d.h5" in damaged and choice.endswith("newest, mproof-solver-b.h5")
    assert [line.split()[2:4] for line in jobs] == [
        ["12:01:00", "mproof-solver-b.h5"], ["12:00:00", "mproof-solver-a.h5"], ["11:59:00", "mproof-solver-c.h5"]]
    assert "different job" in mproof("merge", *paths[:2], "-o", "whole.h5", check=False).stderr


def test_merge_joins_all_files_of_the_newest_job():
    write(uneven(1), "old.h5")
    generate("parts/")
    for rank in 0, 4:
        shutil.copy(f"parts/{rank}.h5", f"new-{rank}.h5")
    result = merged("new-0.h5", "old.h5", "new-4.h5")
    assert result["complete"] and named(result["nodes"], "node1")
