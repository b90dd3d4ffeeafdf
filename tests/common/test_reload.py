"""A library that is loaded where a closed one was keeps its own call sites and call paths."""
import os
import re
import shutil
from collections import Counter

import pytest
from harness import build, merged, mpirun, x86_only
from papi.machines import Machine, needs_double


def reload(how, rounds, counters, *flags, bbb=()):
    """Runs aaa once and bbb twice in each round, and returns the profile."""
    builds = {"aaa": ["-DKERNEL=aaa"], "bbb": ["-DKERNEL=bbb", *bbb], "host": ["-DHOST"]}
    for seconds, (name, own) in enumerate(builds.items(), 1):
        shutil.copy(build("common/plugin.c", "-shared", "-fPIC", "-Wl,--as-needed", *own, *flags),
                    f"{name}.so")
        os.utime(f"{name}.so", (seconds, seconds))
    program = build("common/reload.c", "-pthread", "-ldl")
    launch = Machine("zen 4", 2, private_install=True).mpirun if counters == "papi" else mpirun
    output = launch(program, how, rounds, "aaa", "bbb", ranks=1,
                    env={"MPROOF_COUNTERS": counters}).stdout.split()
    if not any(a == b for a, b in zip(output[1::2], output[3::2])):
        pytest.skip("the loader gave the libraries different addresses")
    return merged("run.h5")


def barriers(profile):
    """Calls by function. One whose file is gone is named by its offset, which is left out."""
    calls = Counter()
    for site in profile["sites"]:
        if site["name"] == "MPI_Barrier":
            calls[site["function"].split("+")[0]] += site["calls"]
    return calls


def assert_no_call_path_is_wrong(profile):
    """The callers of MPI calls are sampled, so some may be unknown."""
    rows = {row["id"]: row for row in profile["call_tree"]}

    def path(row):
        return [*path(rows[row["parent_id"]]), row["name"]] if row["parent_id"] is not None else []
    paths = {" > ".join(path(row)) for row in rows.values() if row["name"] in ("MPI_Barrier", "MPI_Allreduce")}
    right = r"(.*main|\(unknown callers\)) > ((aaa|bbb) > MPI_Barrier|((aaa|bbb) > )?callback > MPI_Allreduce)"
    assert paths and [text for text in paths if not re.fullmatch(right, text)] == []


@pytest.mark.parametrize("how, counters", [
    ("plain", "none"), ("plain", "software"), ("dlmopen", "none"), ("thread", "none"),
    pytest.param("plain", "papi", marks=needs_double),
    pytest.param("deepbind", "software", marks=x86_only)])
def test_each_library_keeps_its_calls_and_their_paths(how, counters):
    profile = reload(how, 3, counters)
    assert counters != "papi" or profile["job"]["flops_source"] == "papi"
    assert barriers(profile) == {"aaa": 3, "bbb": 6}
    assert_no_call_path_is_wrong(profile)


def test_frames_are_unwound_by_the_new_librarys_rules():
    assert_no_call_path_is_wrong(reload("plain", 200, "none", bbb=["-DROOM=512"]))


def test_more_reloads_than_a_rank_has_rows_for():
    profile = reload("plain", 2100, "none")
    assert barriers(profile) == {"aaa": 2100, "bbb": 4200}
    assert_no_call_path_is_wrong(profile)


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)])
def test_library_rebuilt_under_one_path_lends_no_names_to_the_old_one(flags):
    assert barriers(reload("rebuilt", 2, "none", *flags)) == {"same.so": 2, "bbb": 4}
