"""How long the result of a validation lasts, and who shares it."""
from pathlib import Path

import pytest

import harness
from agent.jobs import cluster
from machines import AWAIT_CONTROLLERS, CPUS, Machine, needs_double, warned, work

pytestmark = needs_double

GB = 10**9
ZEN = CPUS["zen 4"]
DISTURBED = ZEN.but(boxes={"amd_umc_%d": (12, {0x10A: {"read": 1 / 256}, 0x20A: {"written": 1 / 768}})})
MISCOUNTING = ZEN.but(events={**ZEN.events, 0x1F03: {"dp": 0.5}})


@pytest.mark.parametrize("cpu, free_mebibytes, first", [
    (ZEN, 20, ("papi", "model")), (DISTURBED, 64000, ("papi", "core")), (MISCOUNTING, 64000, ("software", "uncore")),
], ids=["no room", "a neighbour", "wrong FLOPs"])
def test_a_failure_ends_with_its_job_and_a_success_is_kept(cpu, free_mebibytes, first):
    machine = Machine(cpu)
    machine.write("proc/meminfo", f"MemAvailable: {free_mebibytes << 10} kB\n")
    job = machine.job(*[AWAIT_CONTROLLERS] * (first[1] == "uncore"), ranks=1)["job"]
    assert (job["flops_source"], job["dram_source"]) == first
    machine.write("proc/meminfo", f"MemAvailable: {64 << 20} kB\n")
    machine.play(ZEN)
    for validates in True, False:
        profile = machine.job(AWAIT_CONTROLLERS, ranks=1)
        assert (profile["job"]["flops_source"], profile["job"]["dram_source"]) == ("papi", "uncore")
        assert bool(machine.opened("mproof-validate")) == validates and not warned(profile, "dropped")


def test_a_failure_in_doctor_or_damage_has_the_next_job_check_again():
    machine = Machine(ZEN)
    machine.job(ranks=1)
    (cached,) = (machine.root / "cache/mproof").glob("counters-*")
    cached.write_text(cached.read_text()[:200])
    assert machine.job(work(dp=GB), ranks=1)["job"]["flops"] == GB and machine.opened("mproof-validate")
    machine.play(MISCOUNTING)
    machine.doctor()
    assert machine.job(work(dp=GB), ranks=1)["job"]["flops_source"] == "software"


@pytest.mark.parametrize("watchdog, held, provisional", [(0, 0, False), (1, 1, False), (0, 1, True), (1, 2, True)])
def test_a_choice_made_while_another_program_holds_counters_is_not_kept(watchdog, held, provisional):
    machine = Machine(ZEN)
    machine.write("proc/sys/kernel/nmi_watchdog", f"{watchdog}\n")
    assert machine.validate({"DOUBLE_COUNTERS_HELD": held})["provisional"] == provisional


def test_a_large_cache_needs_no_large_allowance_of_memory():
    machine = Machine("granite rapids")
    machine.write("proc/meminfo", f"MemAvailable: {200 << 10} kB\n")
    report = machine.validate({"HWLOC_SYNTHETIC": "pack:1 l3:1(size=504MB) core:2 pu:1", "DOUBLE_CACHE_BYTES": 504 << 20})
    assert all(source["works"] for source in report["sources"]) and not report["provisional"]


def test_all_nodes_of_a_type_use_the_same_sources():
    """Each has a cache of its own, and the one without room would by itself choose otherwise."""
    for node, free_mebibytes in ("a", 20), ("b", 64000), ("c", 64000):
        machine = Machine(ZEN, paranoid=2, name=f"machine-{node}")
        machine.write("proc/meminfo", f"MemAvailable: {free_mebibytes << 10} kB\n")
        settings = machine.environment({"LD_PRELOAD": machine.prefix / "lib/libmproof.so", "MPROOF_OUTPUT": "run.h5",
                                        "MPROOF_ROOFS": "none"})
        Path(f"{node}.env").write_text("".join(f"export {name}='{value}'\n" for name, value in settings.items()))
    harness.run(*cluster("a:1,b:1,c:1"), "sh", "-c", '. ./$NODE.env; exec "$0"', harness.build("papi/job.c", "-pthread"))
    nodes = harness.merged()["nodes"]
    assert len(nodes) == 3 and {node["dram_source"] for node in nodes} in ({"core"}, {"model"})
