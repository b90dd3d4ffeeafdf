"""The end of a job on more nodes than one folder should hold; simulate_end.c plays them."""
import os
import shutil
from pathlib import Path

import pytest

from harness import BUILD, merged, mproof, run
from jobs import FINALIZED, STILL_RUNNING, endings, files, generate, own_lines

NODES = 40


def simulate(*options):
    """The lines that the job printed, its seconds, and the most operations of a node."""
    result = run(BUILD / "tests/agent/simulate_end", "-n", NODES, "-r", 2 * NODES, *options, check=False)
    if result.returncode == 77:
        pytest.skip("processes cannot be traced here")
    assert result.returncode == 0, result.stderr
    seconds, most, _ = map(float, result.stdout.split())
    return own_lines(result.stderr), seconds, most


def as_of_long_ago():
    """So that mproof merge does not wait for further parts."""
    for path in Path().iterdir():
        os.utime(path, (0, 0))


@pytest.mark.parametrize("options", [[], ["-u"]], ids=["two levels", "three levels"])
def test_groups_end_in_the_profile_that_one_join_gives(options):
    (totals, _), seconds, _ = simulate(*options)
    assert files() == ["run.h5"] and f"{2 * NODES} ranks on {NODES} nodes" in totals
    assert seconds < 2, "on the simulated clock, so nobody waited for a node that had finished"
    generate("-n", NODES, "-r", 2 * NODES, "-d", "direct.h5")
    grouped, direct = merged(), merged("direct.h5")
    assert grouped["complete"]
    for table in "ranks", "nodes", "types":
        assert grouped[table] == direct[table]


def test_dead_nodes_keep_their_last_save_and_leave_nothing_behind():
    simulate("-u", "-d", 2)
    assert files() == ["run.h5"]
    assert list(endings().values()) == (2 * NODES - 4) * [FINALIZED] + 4 * [STILL_RUNNING]


@pytest.mark.parametrize("late", [1, NODES - 1])
def test_late_nodes_add_their_parts_in_one_more_write(late):
    lines, _, _ = simulate("-l", late, "-s", 60)
    assert sum("for the roofline" in line for line in lines) == 2
    assert files() == ["run.h5"] and merged()["complete"]


def test_more_parts_than_an_agent_joins_stay_readable():
    (line,), _, most = simulate("-n", 300, "-r", 300, "-d", 299)
    assert "run-synthetic1.h5.parts" in line and most < 1000
    as_of_long_ago()
    assert [rank["ending"] for rank in merged()["ranks"]] == ["finalized"] + 299 * ["running"]


def test_a_final_part_in_one_group_wins_over_an_earlier_one_in_another():
    folder = Path("run-synthetic1.h5.parts")
    generate(f"{folder}/")
    generate("-p", 1, "earlier/")
    os.makedirs(folder / "group-1/group-2")
    shutil.move(folder / "4.h5", folder / "group-1/group-2")
    shutil.move("earlier/4.h5", folder / "4.running.h5")
    shutil.copy(folder / "0.h5", "run.h5")
    generate("whole.h5")
    as_of_long_ago()
    assert merged()["ranks"] == merged("whole.h5")["ranks"]
    mproof("merge", "run.h5", "-o", "run.h5")
    assert merged()["complete"]
