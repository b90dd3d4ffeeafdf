"""Waits for CUDA, HIP and Level Zero against doubles, and OpenCL's kernels on the real PoCL."""
import json
import re
from pathlib import Path

import h5py
import pytest

from harness import build, merged, mpirun, mproof, named

BUFFER_BYTES = 4 << 14


def test_waits_are_device_time_once_and_their_spinning_is_no_work():
    program = build("devices/waits.c", build("devices/drivers.c", "-shared", "-fPIC"))
    *results, seconds = mpirun(program, ranks=1).stdout.split()
    assert results == ["1", "2", "3", "4"]
    result = merged()
    job = result["job"]
    assert 0.079 < job["time_split"]["device"] < 1.01 * float(seconds)
    assert job["time_split"]["mpi"] > 0.019
    assert (job["flops"] or 0) < 100
    assert all(function["seconds"] < job["seconds"] - 0.079 for function in result["functions"])
    assert named(result["call_tree"], "(waiting for the device)")["self_seconds"] == pytest.approx(
        job["time_split"]["device"], rel=0.01)
    assert job["device_apis"] == "CUDA and HIP and Level Zero"
    assert [job["to_device_bytes"], job["device_busy_share"], result["kernels"]] == [None, None, []]


def test_opencl_kernels_match_the_programs_own_events_and_it_notices_nothing():
    if not Path("/usr/include/CL/cl.h").exists():
        pytest.skip("OpenCL's headers are not installed")
    program = build("devices/opencl.c", "-lOpenCL")
    native = mpirun(program, ranks=1, preload=False).stdout
    if "no device" in native:
        pytest.skip("there is no OpenCL device")
    profiled = mpirun(program)
    assert sorted(profiled.stdout.splitlines()) == sorted(2 * native.splitlines())
    own = {int(rank): (int(run) / 1e9, int(queued) / 1e9)
           for rank, run, queued in re.findall(r"add (\d) (\d+) (\d+)", profiled.stderr)}

    Path("roofs.json").write_text(json.dumps({"roofs": [{"name": "device", "gbytes_per_s": 5000}]}))
    result = merged("run.h5", "--roofs", "roofs.json")
    add, scale = named(result["kernels"], "add"), named(result["kernels"], "scale")
    slowest = max(own, key=own.get)
    total = own[0][0] + own[1][0]
    assert [add["calls"], scale["calls"], add["slowest_rank"]] == [5, 12, slowest]
    assert [add["seconds"], add["queued_seconds"], add["load_balance"]] == pytest.approx(
        [own[slowest][0], (own[0][1] + own[1][1]) / 2, total / 2 / own[slowest][0]], rel=0.002)
    assert [add["read_bytes"], add["write_bytes"], scale["bytes"]] == [n * BUFFER_BYTES for n in (5, 5, 24)]
    assert add["bytes_estimated"]
    assert add["write_share"] == pytest.approx(5 * BUFFER_BYTES / total / 5000e9, rel=0.002)
    assert [[rank["to_device_bytes"], rank["from_device_bytes"]] for rank in result["ranks"]] == 2 * [
        [BUFFER_BYTES + 100, BUFFER_BYTES]]
    job = result["job"]
    assert job["from_device_bytes"] == result["nodes"][0]["from_device_bytes"] == 2 * BUFFER_BYTES
    assert job["time_split"]["device"] > 0
    assert all(rank["device_busy_share"] * rank["seconds"] > own[rank["rank"]][0] for rank in result["ranks"])
    assert re.search(r"Device kernels.*\n(.*\n)?  add .* ~", mproof("merge", "run.h5").stdout)

    assert advice_when(busy_share=0.1) == pytest.approx([90], rel=0.2)
    assert advice_when(busy_share=0.9) == []


def advice_when(busy_share):
    """The seconds at stake for an idle device, had the job taken 100 s."""
    with h5py.File("run.h5", "r+") as profile:
        for table, column, value in ("ranks", "seconds", 100), ("devices", "busy_seconds", 100 * busy_share):
            rows = profile[table][:]
            rows[column] = value
            profile[table][:] = rows
    return [advice["seconds"] for advice in merged()["advice"] if advice["kind"] == "device_idle"]
