"""A library that is loaded where a closed one was keeps its own call sites and call paths."""
import os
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


def callers_of_callback(profile):
    """Each with its own caller, which only the plugin's unwind rules can find."""
    rows = {row["id"]: row for row in profile["call_tree"]}
    callers = [rows[row["parent_id"]] for row in rows.values() if row["name"] == "callback"]
    return {(rows[row["parent_id"]]["name"], row["name"]) for row in callers if row["name"] != "(unknown callers)"}


BOTH_PLUGINS = {("main", "aaa"), ("main", "bbb")}


@pytest.mark.parametrize("how, counters", [
    ("plain", "none"), ("plain", "software"), ("dlmopen", "none"), ("thread", "none"),
    pytest.param("plain", "papi", marks=needs_double),
    pytest.param("deepbind", "software", marks=x86_only)])
def test_each_library_keeps_its_calls_and_their_paths(how, counters):
    profile = reload(how, 3, counters)
    assert counters != "papi" or profile["job"]["flops_source"] == "papi"
    assert barriers(profile) == {"aaa": 3, "bbb": 6}
    assert callers_of_callback(profile) == BOTH_PLUGINS


def test_frames_are_unwound_by_the_new_librarys_rules():
    assert callers_of_callback(reload("plain", 2, "none", bbb=["-DROOM=512"])) == BOTH_PLUGINS


def test_more_reloads_than_a_rank_has_rows_for():
    profile = reload("plain", 2100, "none")
    assert barriers(profile) == {"aaa": 2100, "bbb": 4200}


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)])
def test_library_rebuilt_under_one_path_lends_no_names_to_the_old_one(flags):
    # The old one has its own names only if a save came while its file was there.
    assert barriers(reload("rebuilt", 1, "none", *flags)) in ({"same.so": 1, "bbb": 2}, {"aaa": 1, "bbb": 2})
