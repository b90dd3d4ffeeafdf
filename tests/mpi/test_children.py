"""Work in child processes is not counted, and the profile says how much CPU time that was."""
import re
import sys

import pytest

from families import HERE, OPEN_MPI, OURS, table, wait_for_profile
from harness import LIBRARY, run, x86_only

pytestmark = x86_only
SOFTWARE = {"MPROOF_COUNTERS": "software"}


def child_warnings():
    return [row["text"] for row in table("warnings") if "child processes" in row["text"]]


def uncounted_seconds():
    (warning,) = child_warnings()
    assert all(row["undercounted"] for row in table("ranks"))
    return float(re.search(r"used ([\d.]+) s of CPU time", warning)[1])


@pytest.mark.parametrize("scenario", [
    "reaped", "not_reaped", "running_child_of_a_thread", "running_grandchild", "through_a_shell",
    "older_than_mpi", "exit_without_finalize"])
def test_the_time_of_a_child_is_stated(scenario):
    OURS.run(OURS.build("children.c"), scenario, ranks=1, env=SOFTWARE, check=False)
    wait_for_profile()
    # The kernel rounds down to hundredths of a second. The child counted twice would give 0.28.
    assert 0.13 <= uncounted_seconds() < 0.28


def test_a_python_pool_on_each_rank():
    pytest.importorskip("mpi4py")
    OPEN_MPI.run(sys.executable, "-B", HERE / "pool.py", env=SOFTWARE)
    assert uncounted_seconds() >= 0.36


@pytest.mark.parametrize("scenario, reason", [("discarded", "SIGCHLD is ignored"),
                                              ("killed", "was killed")])
def test_children_whose_time_is_unknown_are_mentioned(scenario, reason):
    OURS.run(OURS.build("children.c"), scenario, ranks=1, env=SOFTWARE, check=False)
    wait_for_profile()
    (warning,) = child_warnings()
    assert reason in warning and table("ranks")[0]["undercounted"]


def test_a_shell_command_earlier_work_and_the_daemons_get_no_warning():
    """Without a launcher, Open MPI starts a daemon as a child of the rank."""
    run(OURS.build("children.c"), "trivial", env={
        "LD_PRELOAD": str(LIBRARY), "MPROOF_OUTPUT": "run.h5", "MPROOF_ROOFS": "none", **SOFTWARE})
    wait_for_profile()
    assert not child_warnings() and not table("ranks")[0]["undercounted"]


def test_without_counters_nothing_is_undercounted():
    OURS.run(OURS.build("children.c"), "reaped", ranks=1, env={"MPROOF_COUNTERS": "none"})
    assert not child_warnings() and not table("ranks")[0]["undercounted"]
