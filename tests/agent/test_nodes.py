"""Several nodes, really launched by mpirun, each with its own name, environment and agent."""
import json
import os
import shutil
import signal
from pathlib import Path

from harness import MPROOF, merged, mproof, named, run
from jobs import (ENDED_EARLY, FINALIZED, SHORT, STILL_RUNNING, agents, cluster, endings, exports,
                  files, finished, job, own_lines, processes, saved_so_far, send,
                  settle, started, until, with_stopped_clock)

HELD = "init begin=solve barrier await=go end=solve finalize"


def placement(result):
    return [rank["node"] for rank in result["ranks"]]


def test_uneven_nodes_of_two_types_end_in_one_file():
    Path("c.sh").write_text("export HWLOC_SYNTHETIC='package:1 l3:1 core:4 pu:1'")
    for node in "abc":
        with open(f"{node}.sh", "a") as script:
            script.write(f"\ntrap 'ls -A /dev/shm >{node}.shm' EXIT")
    result = run(*cluster("a:2,b:1,c:3"), *exports(), *job(SHORT))
    profile = merged()
    assert profile["complete"] and placement(profile) == list("aabccc")
    types = [node["type"] for node in profile["nodes"]]
    assert types[0] == types[1] != types[2]
    assert [phase["name"] for phase in profile["phases"]] == ["solve"]
    totals, _ = own_lines(result.stderr)
    assert "6 ranks on 3 nodes" in totals
    settle()
    assert [name for name in files() if not name.endswith((".sh", ".shm"))] == ["run.h5"]
    assert not any("mproof" in path.read_text() for path in Path().glob("*.shm"))


def test_variables_that_only_one_node_has():
    os.mkdir("out")
    Path("b.sh").write_text("export MPROOF_OUTPUT=out/named.h5 MPROOF_JOB=7 PMI_JOBID=7.0")
    run(*cluster("a:1,b:1,c:1"), *exports(MPROOF_OUTPUT=None), *job(SHORT))
    assert (files(), os.listdir("out")) == (["b.sh", "out"], ["named.h5"])
    assert merged("out/named.h5")["complete"]


def test_nodes_that_share_only_the_output_s_folder_finish_together():
    os.mkdir("local")
    for node in "ab":
        Path(f"{node}.sh").write_text("mount -t tmpfs none local")
    result = run(*cluster("a:1,b:1"), "--wdir", Path("local").resolve(), *exports(MPROOF_OUTPUT="../run.h5"), *job(SHORT))
    totals, _ = own_lines(result.stderr)
    assert "2 ranks on 2 nodes" in totals and files() == ["a.sh", "b.sh", "local", "run.h5"]


def test_different_programs_on_different_nodes_agree_on_a_name():
    shutil.copy(job("")[0], "other")
    default = exports(MPROOF_OUTPUT=None)
    run(*cluster("a:1"), "-np", 1, *default, *job(SHORT), ":", "-H", "b:1", "-np", 1, *default, "./other", *SHORT.split())
    (profile,) = Path().glob("*.h5")
    assert merged(profile)["complete"] and placement(merged(profile)) == ["a", "b"]


def test_a_running_job_is_merged_and_a_dead_node_costs_only_its_part():
    with started(*cluster("a:1,b:2"), *exports(), *job(HELD)) as process:
        running = saved_so_far(lambda result: len(result["ranks"]) == 3)
        assert not running["complete"] and placement(running) == list("abb")
        send(agents("b") + processes("job", "b"), signal.SIGKILL)
        assert finished(process).returncode != 0
    settle()
    assert endings() == {0: ENDED_EARLY, 1: STILL_RUNNING, 2: STILL_RUNNING}
    assert files() == ["run.h5"]


def test_merge_on_another_host_waits_for_a_node_that_is_late_after_a_failure():
    steps = "init create=ready await=go begin=last barrier 0:abort=3 receive=0"
    with started(*cluster("a:1,b:1"), *exports(), *job(steps)) as process:
        until(Path("ready").exists)
        late = agents("b")
        send(late, signal.SIGSTOP)
        Path("go").touch()
        until(lambda: not processes("job") and (list(Path().glob("*.parts/0.h5")) or not agents("a")))
        with started(MPROOF, "merge", "run.h5", "--json", env=with_stopped_clock()) as reader:
            until(Path("waiting").exists)
            send(late, signal.SIGCONT)
            profile = json.loads(finished(reader).stdout)
        finished(process)
    assert placement(profile) == ["a", "b"] and named(profile["phases"], "last")
    assert not any("Still running" in warning for warning in profile["warnings"])


def test_a_slow_node_adds_its_part_when_it_can():
    with started(*cluster("a:1,b:1"), *exports(), *job(HELD)) as process:
        saved_so_far(lambda result: len(result["ranks"]) == 2)
        slow = agents("b")
        send(slow, signal.SIGSTOP)
        Path("go").touch()
        until(lambda: send(slow, signal.SIGSTOP) or not agents("a"))
        assert endings()[0] == FINALIZED
        send(slow, signal.SIGCONT)
        assert finished(process).returncode == 0
    assert merged()["complete"] and files() == ["go", "run.h5"]


def test_a_node_that_cannot_see_the_shared_folder_keeps_its_part_elsewhere():
    os.makedirs("shared/results")
    Path("b.sh").write_text("mount -t tmpfs none shared")
    result = run(*cluster("a:2,b:1"), *exports(MPROOF_OUTPUT="shared/results/run.h5"), *job(SHORT))
    shared = merged("shared/results/run.h5")
    assert not shared["complete"] and placement(shared) == ["a", "a"]
    (loose,) = Path().glob("*.h5")
    assert any(line.startswith("mproof: b cannot write") and loose.name in line for line in own_lines(result.stderr))
    mproof("merge", "shared/results/run.h5", loose, "-o", "whole.h5")
    assert merged("whole.h5")["complete"]


def test_the_parts_of_a_killed_job_follow_its_profile_when_the_next_job_moves_it():
    with started(*cluster("a:1,b:1"), *exports(), *job(HELD)) as process:
        saved_so_far(lambda result: len(result["ranks"]) == 2)
        send(agents() + processes("job"), signal.SIGKILL)
        finished(process)
    run(*cluster("a:1,b:2"), *exports(), *job(SHORT))
    assert merged()["complete"] and len(merged()["ranks"]) == 3
    (earlier,) = Path().glob("run-*.h5")
    assert placement(merged(earlier)) == ["a", "b"] and not merged(earlier)["complete"]
