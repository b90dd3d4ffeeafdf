"""Neoverse cores count what passes beyond L2. MPROOF_COUNTERS=papi stands for the lack of an engine there."""
import json
from pathlib import Path

import pytest
from pytest import approx

from harness import merged, mproof, named
from machines import AWAIT_CONTROLLERS, CPUS, NEOVERSE_TRAFFIC, READS, Machine, needs_double, phase, warned, work

pytestmark = needs_double

GB = 10**9
ON_ARM = {"MPROOF_COUNTERS": "papi"}
STEPS = (phase("stream", work(dp=GB, read=6 * GB, written=2 * GB), ("sleep", 20)),
         phase("compute", work(dp128=50 * GB, read=GB), ("sleep", 20)))


@pytest.mark.parametrize("name", ["grace", "neoverse v1"])
def test_a_user_without_privileges_gets_the_roofline_of_l3(name):
    machine = Machine(name, paranoid=2)
    machine.job(*STEPS, ranks=1, env=ON_ARM)
    Path("roofs.json").write_text(json.dumps({"roofs": [
        {"name": "L3", "gbytes_per_s": 1000}, {"name": "DRAM", "gbytes_per_s": 300}, {"name": "Peak", "gflops": 4000}]}))
    profile = merged("run.h5", "--roofs", "roofs.json")
    stream, compute = named(profile["phases"], "stream"), named(profile["phases"], "compute")
    assert (stream["l3_bytes"], stream["limit"], stream["bound_gflops"]) == (8 * GB, "L3", approx(125))
    assert (compute["flops"], compute["bound"]) == (50 * GB, "compute")
    assert profile["job"]["l3_bytes"] == 9 * GB and profile["job"]["dram_bytes"] is None
    assert warned(profile, "the roofline is that of L3") and not warned(profile, "not counted")
    assert named(machine.validate()["sources"], "core")["level"] == "L3"
    text = mproof("merge", "run.h5", "--roofs", "roofs.json").stdout
    assert "FLOP per L3 byte" in text and "look for latency" not in text
    mproof("export", "run.h5", "--roofs", "roofs.json", "-o", "roofline.svg")
    assert "stream" in Path("roofline.svg").read_text()


@pytest.mark.parametrize("changes, events", [
    ({0x61: {"written": 1 / 32, "read": 1 / 32, "updated": -1 / 32}}, [0x60, 0x61]),
    ({0x60: {"read": 1 / 64}}, [0x17, 0x18]),
    ({0x60: {}, 0x17: {"read": 0.1 / 64}, 0x18: READS}, []),
], ids=["clean lines go to L3 too", "another width of bus", "no prefetches"])
def test_only_events_that_see_all_traffic_are_taken(changes, events):
    cpu = CPUS["grace"]
    plan = Machine(cpu.but(events={**cpu.events, **changes}), paranoid=2).validate()["plan"]
    assert [event["config"] for event in plan["events"] if event["config"] in NEOVERSE_TRAFFIC] == events


@pytest.mark.parametrize("name", ["grace", "graviton 4"])
def test_the_controllers_bytes_are_shared_out_by_l3_bytes(name):
    profile = Machine(name).job(AWAIT_CONTROLLERS, *STEPS, ranks=1, env=ON_ARM)
    assert (profile["job"]["dram_source"], profile["job"]["dram_bytes"]) == ("uncore", approx(9 * GB, rel=1e-2))
    assert [named(profile["phases"], phase)["dram_bytes"] for phase in ("stream", "compute")] == approx(
        [8 * GB, GB], rel=1e-2)
    assert not warned(profile, "L3") and not warned(profile, "time outside MPI")
