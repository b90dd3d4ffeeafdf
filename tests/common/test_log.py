"""The debug log: its setting, its lines, its bounds, and a job that writes one."""
import re
import socket
import time
from pathlib import Path

import pytest
from harness import BUILD, build, merged, mpirun, need, run, x86_only

WRITER = BUILD / "tests" / "common" / "log_writer"
JOB = "common/empty_job.c"


def lines(pattern="*.log"):
    """Each line as time, host, process, thread, part, level and text."""
    return [line.split(" ", 6) for path in sorted(Path("mproof-log").glob(pattern))
            for line in path.read_text().splitlines()]


@pytest.mark.parametrize("setting, parts", [
    ("info", ["rank"]), (" Debug ", ["rank", "engine"]), ("trace,rank:off", ["engine", "agent"]),
    ("AGENT : trace , engine:info,", ["agent"]), ("engine", ["engine"]),
    ("", []), ("off", []), ("trace,engin:info", []), ("rank:loud", []), ("info:trace", [])])
def test_setting_chooses_parts_and_levels(setting, parts):
    run(WRITER, env={"MPROOF_LOG": setting})
    assert [line[4] for line in lines()] == parts
    assert Path("mproof-log").exists() == bool(parts)


def test_line_says_when_where_and_what():
    before = time.time()
    run(WRITER, env={"MPROOF_LOG": "debug"})
    (when, host, process, thread, *rest), unsupported = lines()
    assert before - 1e-3 <= float(when) <= time.time()
    assert (host, thread) == (socket.gethostname(), process)
    assert Path(f"mproof-log/{host}-{process}.log").exists()
    assert rest == ["rank", "info",
                    "-7 -9223372036854775808 4294967295 0 beef 0x10 c two?lines abc 100%"]
    assert unsupported[6] == "1, then %f and %s"


@pytest.mark.parametrize("ulimit, count, most", [("unlimited", 22000, 4 << 20), (16, 200, 8192)])
def test_latest_lines_are_kept_within_the_bound(ulimit, count, most):
    run("bash", "-c", f'ulimit -f {ulimit}; exec "$@"', "-", WRITER, count, "x" * 1000,
        env={"MPROOF_LOG": "mpi:trace"})
    assert all(path.stat().st_size <= most + 400 for path in Path("mproof-log").iterdir())
    numbers = [int(line[6].split()[0]) for line in lines("*.old") + lines()]
    assert 0 < numbers[0] and numbers == list(range(numbers[0], count))


def test_link_in_place_of_the_folder_is_not_followed():
    Path("elsewhere").mkdir()
    Path("mproof-log").symlink_to("elsewhere")
    run(WRITER, env={"MPROOF_LOG": "trace"})
    assert lines() == []


@x86_only
def test_log_touches_no_register_that_the_engine_leaves_unsaved():
    code = run(need("objdump"), "-d", BUILD / ".libs" / "liblog.a").stdout
    assert "<mproof_log_write>" in code and not re.search(r"%([xyz]?mm|st)", code)


def test_failed_assertion_ends_only_a_test_build():
    checked = "#define MPROOF_ASSERTIONS" in (BUILD / "config.h").read_text()
    result = run("bash", "-c", 'ulimit -c 0; exec "$@"', "-", WRITER, 0, check=False)
    assert (result.returncode < 0) == ("assertion failed: argc != 2" in result.stderr) == checked


def test_each_rank_of_a_job_writes_a_log():
    result = mpirun(build(JOB), env={"MPROOF_LOG": "trace", "MPROOF_QUIET": 1})
    assert (result.stdout, result.stderr) == ("", "")
    assert len({line[2] for line in lines() if line[4] == "counters"}) >= 2
    assert len(merged()["ranks"]) == 2


def test_bad_value_gets_one_line_and_no_log():
    result = mpirun(build(JOB), env={"MPROOF_LOG": "engin:trace", "MPROOF_QUIET": 1})
    (line,) = result.stderr.splitlines()
    assert line.startswith('mproof: MPROOF_LOG is "engin:trace" but must be')
    assert not Path("mproof-log").exists()
