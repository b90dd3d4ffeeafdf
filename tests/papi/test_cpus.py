"""Each CPU's recipe, through the real PAPI and libpfm4, against the double for the kernel."""
import h5py
import numpy
import pytest
from pytest import approx

from harness import named
from machines import (AWAIT_CONTROLLERS, BARRIER, COUNTS_WRITES, CPUS, HARDWARE, OLD_KERNEL, RAW, UMC, XEON_MAX_HBM,
                      ZEN4_FABRIC, Machine, has_bursts, imc, knights_memory, needs_double, on_rank, phase,
                      warned, work)

pytestmark = needs_double

GB = 10**9
SPLIT_256 = {0x01C7, 0x02C7, 0x04C7, 0x08C7, 0x10C7, 0x20C7}
MERGED_512 = {0x03C7, 0x04C7, 0x18C7, 0x60C7, 0x80C7}
NARROW = dict(dp=3e6, dp128=20e6, dp256=400e6, sp=5e6, sp128=60e6, sp256=800e6)
WIDE = dict(NARROW, dp512=8 * GB, sp512=16 * GB)


def encodings(events):
    return {(event.config, event.config1) if event.config1 else event.config for event in events}


def count(profile, metric):
    return named(profile["counts"], metric)["count"]


def two_phases(flops):
    """In all: the FLOPs twice, 24 GB read and 6 GB written; rank 1 streams three times as much."""
    return (AWAIT_CONTROLLERS, phase("compute", work(read=2 * GB, written=GB / 2, **flops)),
            phase("stream", on_rank(0, work(read=5 * GB, written=1.25 * GB)),
                  on_rank(1, work(read=15 * GB, written=3.75 * GB))), BARRIER)


@pytest.mark.parametrize("name, flops, core, memory, boxes", [
    ("broadwell", NARROW, SPLIT_256 | {(0x1B7, 0x3FBC0001B3)}, {0x304, 0xC04}, 4),
    ("skylake", WIDE, MERGED_512 | {(0x1B7, 0x3F940005B3)}, {0x304, 0xC04}, 6),
    ("sapphire rapids", WIDE, MERGED_512 | {(0x12A, 0x73C004477)},
     {0xCF05, 0xF005}, 8),
    ("zen 2", NARROW, {0xF03, 0x4843, 0x485A, 0x1F72}, set(CPUS["zen 2"].boxes["amd_df"][1]), 1),
    ("zen 3", NARROW, {0xF03, 0x4844, 0x1F72}, set(CPUS["zen 2"].boxes["amd_df"][1]), 1),
    ("zen 4", WIDE, {0x1F03, 0x4844, 0x1F72}, {0x10A, 0x20A}, 12),
    ("zen 5", WIDE, {0xF03, 0x100004865}, {0x10A, 0x20A}, 12),
])
@pytest.mark.parametrize("mode", ["auto", "papi"])
def test_a_job_counts_with_hardware(mode, name, flops, core, memory, boxes):
    machine = Machine(name)
    profile = machine.job(*two_phases(flops), env={"MPROOF_COUNTERS": mode})
    has_engine = mode == "auto" and has_bursts

    in_ranks, in_agent = machine.opened("job"), machine.opened("mproof-agent")
    raw = [event for event in in_ranks if event.type == RAW]
    assert encodings(raw) == core and len(raw) == 2 * len(core)
    assert not any(event.grouped for event in in_ranks)
    assert encodings(in_agent) == memory and len(in_agent) == boxes * len(memory)

    job, multiplexed = profile["job"], name == "skylake"
    assert (job["flops_source"], job["dram_source"]) == ("papi", "uncore")
    assert (job["l1_bytes"] is not None) == has_engine == warned(profile, "cycles", "include", "bursts")
    assert job["flops"] == approx(2 * sum(flops.values()), rel=1e-5 if multiplexed else 0)
    assert job["dram_bytes"] == approx(30 * GB, rel=1e-3)
    for row in job, *profile["nodes"]:
        assert row["dram_estimated"] == warned(profile, "controllers", "multiplexed") == (name in ("zen 2", "zen 3"))
    assert job["counter_running_fraction"] == approx(4 / 6 if multiplexed else 1, rel=1e-3)
    assert warned(profile, "too few counters", "multiplexed") == multiplexed
    assert warned(profile, "do not tell reads from writes") == (name in ("zen 2", "zen 3"))
    assert (job["dram_read_bytes"] is None) == (name in ("zen 2", "zen 3"))
    if name not in ("zen 2", "zen 3"):
        assert job["dram_write_bytes"] == approx(6 * GB, rel=1e-3)
    assert job["instructions"] > 0
    assert (job["cycles"] is not None) == any(event[1:3] == (HARDWARE, 0) for event in in_ranks)

    compute, stream = named(profile["phases"], "compute"), named(profile["phases"], "stream")
    assert (compute["flops"], stream["flops"]) == (job["flops"], 0)
    assert (compute["dram_bytes"], stream["dram_bytes"]) == approx((5 * GB, 25 * GB), rel=1e-3)
    assert [rank["dram_bytes"] for rank in profile["ranks"]] == approx([8.75 * GB, 21.25 * GB], rel=1e-3)
    assert stream["dram_estimated"] and profile["ranks"][0]["dram_estimated"]
    assert sum(row["dram_gbytes_per_s"] * row["seconds"] for row in profile["series"]) == approx(30, rel=1e-2)
    if name == "broadwell":
        for kind, amount in flops.items():
            assert count(profile, f"flops_{kind[:2]}_{kind[2:] or 'scalar'}") == 2 * amount
        assert count(profile, "flops_dp") == 2 * 423e6
    else:
        assert (count(profile, "flops_dp") is not None) == has_engine


@pytest.mark.parametrize("name", CPUS)
def test_every_recipe_gives_the_known_answers_by_name_and_by_encoding(name):
    cpu, machine = CPUS[name], Machine(name)
    report, without_papi = machine.validate(), machine.validate(None, "--without-papi")
    for events in "events", "memory_events":
        for key in "config", "config1", "weight":
            assert [event[key] for event in report["plan"][events]] == [event[key] for event in without_papi["plan"][events]]
    works = {source["name"]: source["works"] for source in report["sources"]}
    assert works == {"papi": name not in ("haswell", "neoverse n1", "knights landing"),
                     "uncore": bool(cpu.boxes), "core": name != "power9"}
    assert report["provisional"] == (name == "knights landing")
    assert report["plan"]["multiplexed"] == (name in ("skylake", "power9"))
    # A name is dropped if PAPI does not know it, or if it counts something else.
    unnamed = [event["config"] for event in report["plan"]["events"] if not event["name"]]
    if cpu.pmus:
        assert unnamed == ([0x4843] if name == "zen 1" else [])
    if "unc_" in cpu.pmus:
        assert all(event["name"] for event in report["plan"]["memory_events"])


@pytest.mark.parametrize("name, pmus", [
    ("ice lake", "icx " + imc("icx_unc_imc", 8)), ("sapphire rapids", "spr " + imc("spr_unc_imc", 8)),
    ("emerald rapids", "emr " + imc("spr_unc_imc", 8)), ("granite rapids", "gnr " + imc("gnr_unc_imc", 12)),
    ("zen 5", "amd64_fam1ah_zen5")], ids=lambda text: text[:15])
def test_a_newer_papi_knows_the_newer_names(name, pmus):
    report = Machine(CPUS[name].but(pmus=pmus, counters=10)).validate()
    assert all(source["works"] for source in report["sources"])
    if [int(part) for part in report["papi"]["version"].split(".")] >= [7, 2]:
        named_boxes = report["plan"]["memory_events"] if "unc_" in pmus else []
        assert all(event["name"] for event in report["plan"]["events"] + named_boxes)


@pytest.mark.parametrize("name, counters, flops, multiplexed", [
    ("broadwell", 5, {0x03C7, 0x04C7, 0x18C7, 0x20C7}, False),
    ("broadwell", 4, {0x03C7, 0x04C7, 0x18C7, 0x20C7}, True),
    ("skylake", 8, MERGED_512, False),
    ("skylake", 9, SPLIT_256 | {0x40C7, 0x80C7}, False),
    ("ice lake", 10, SPLIT_256 | {0x40C7, 0x80C7}, False),
    ("zen 1", 7, {0xF003, 0x0F03}, False),
    ("zen 1", 5, {0xFF03}, False),
    ("zen 5", 7, {0x0F03, 0x8F03, 0xAF03}, False),
])
def test_the_best_set_that_fits_is_taken(name, counters, flops, multiplexed):
    plan = Machine(CPUS[name].but(counters=counters)).validate()["plan"]
    raw = [event for event in plan["events"] if event["type"] == RAW]
    assert {event["config"] for event in raw if event["weight"] != 64} == flops
    assert all(event["name"] or event["config"] == 0x4843 for event in raw) or name == "zen 5"
    assert plan["multiplexed"] == multiplexed


def test_zen_4_without_its_controllers_driver_uses_the_data_fabric():
    machine = Machine(CPUS["zen 4"].but(boxes=ZEN4_FABRIC, box_counters=16))
    profile = machine.job(AWAIT_CONTROLLERS, work(read=8 * GB, written=2 * GB, remote_read=3 * GB, remote_written=GB),
                          ranks=1)
    assert encodings(machine.opened("mproof-agent")) == set(ZEN4_FABRIC["amd_df"][1])
    job = profile["job"]
    assert (job["dram_read_bytes"], job["dram_write_bytes"]) == approx((11 * GB, 3 * GB), rel=1e-3)
    assert warned(profile, "controllers", "multiplexed") and job["dram_estimated"]


def test_node_bytes_do_not_change_with_the_number_of_ranks():
    machine = Machine(CPUS["zen 5"].but(boxes=UMC))
    for ranks in 1, 2, 4:
        profile = machine.job(AWAIT_CONTROLLERS, work(read=12 * GB / ranks, written=4 * GB / ranks),
                              BARRIER, ranks=ranks)
        assert profile["nodes"][0]["dram_bytes"] == approx(16 * GB, rel=1e-3)
        assert len(machine.opened("mproof-agent")) == 24
        assert all(event.cpu == -1 for event in machine.opened("job"))
        assert bool(machine.opened("mproof-validate")) == (ranks == 1), "the validation is made once"


def test_each_socket_is_read_once():
    machine = Machine("skylake", sockets=2)
    profile = machine.job(AWAIT_CONTROLLERS, on_rank(0, work(socket=0, read=3 * GB)),
                          on_rank(1, work(socket=1, read=5 * GB)), BARRIER)
    assert sorted(event.cpu for event in machine.opened("mproof-agent")) == [0] * 12 + [1] * 12
    assert profile["job"]["dram_bytes"] == approx(8 * GB, rel=1e-3)


@pytest.mark.parametrize("mode, done, dram, mcdram", [
    ("flat", dict(read=2 * GB, written=GB, fast_read=9 * GB, fast_written=3 * GB), 3, 12),
    ("cache", dict(read=8 * GB, written=2 * GB), 2, 8),
])
def test_knights_landing_keeps_ddr_and_mcdram_apart(mode, done, dram, mcdram):
    memory = knights_memory(0.25 if mode == "cache" else None)
    machine = Machine(CPUS["knights landing"].but(boxes=memory))
    profile = machine.job(AWAIT_CONTROLLERS, phase("stream", work(**done)), ranks=1)
    in_agent = machine.opened("mproof-agent")
    assert encodings(in_agent) == {0x103, 0x203, 0x101, 0x102, 0x402, 0x802}
    assert len(in_agent) == 44
    assert encodings(event for event in machine.opened("job") if event.type == RAW) == {
        (0x1B7, 0x181808000), (0x2B7, 0x180608000)}
    for row in profile["job"], named(profile["phases"], "stream"):
        assert row["hbm_bytes"] == approx(mcdram * GB, rel=1e-2)
    assert profile["job"]["dram_bytes"] == approx(dram * GB, rel=1e-2)
    assert (profile["job"]["flops_source"], profile["job"]["dram_source"]) == ("software", "uncore")
    assert warned(profile, "FLOPs was dropped", "-50%")


@pytest.mark.parametrize("has_driver", [True, False])
def test_hbm_is_a_level_of_its_own_or_said_to_be_unknown(has_driver):
    cpu = CPUS["sapphire rapids"]
    machine = Machine(cpu.but(boxes={**cpu.boxes, **(XEON_MAX_HBM if has_driver else {})}))
    machine.set_topology("pack:1 [numa(memory=64GB)] [numa(memory=16GB)] l3:1(size=4MB) core:2 pu:1", hbm_node=1)
    checks = named(machine.validate()["sources"], "uncore")["checks"]
    assert any(row["kernel"] == "update in HBM" for row in checks) == has_driver
    profile = machine.job(AWAIT_CONTROLLERS, work(read=GB, fast_read=7 * GB, fast_written=2 * GB), ranks=1)
    assert profile["job"]["dram_bytes"] == approx(GB, rel=1e-2)
    assert profile["job"]["hbm_bytes"] == (approx(9 * GB, rel=1e-2) if has_driver else None)
    assert warned(profile, "HBM bytes are unknown") != has_driver


@pytest.mark.parametrize("name", ["ice lake", "granite rapids"])
def test_a_write_event_that_misses_updates_does_not_take_the_reads_with_it(name):
    machine = Machine(name, paranoid=2)
    profile = machine.job(work(dp=GB, read=3 * GB, written=GB, updated=GB), ("update", 64 << 20), ranks=1)
    job = profile["job"]
    assert (job["dram_source"], job["dram_read_bytes"]) == ("core", 3 * GB)
    assert job["dram_write_bytes"] == approx(64 << 20, rel=0.15)
    assert warned(profile, "miss writes, and prefetches", "writes come from the cache model")
    assert not warned(profile, "dropped")
    assert 0xFBFF80822 not in {event.config1 for event in machine.opened("job")}


def test_haswell_has_software_flops_with_measured_bytes():
    profile = Machine("haswell").job(*two_phases({}))
    job = profile["job"]
    assert (job["flops_source"], job["dram_source"]) == ("software", "uncore")
    assert job["dram_bytes"] == approx(30 * GB, rel=1e-3) and job["l1_bytes"] > 0
    assert job["cycles"] is None, "they would be those of the engine"
    assert named(profile["phases"], "stream")["dram_write_bytes"] == approx(5 * GB, rel=1e-2)


@pytest.mark.parametrize("name, mode, written", [("skylake", "papi", None), ("ice lake", "papi", None),
                                                 pytest.param(COUNTS_WRITES, "auto", 6 * GB, id="counts writes")])
def test_without_the_right_to_the_controllers_bytes_come_from_per_core_events(name, mode, written):
    machine = Machine(name, paranoid=2)
    profile = machine.job(*two_phases(WIDE)[1:], env={"MPROOF_COUNTERS": mode})
    job = profile["job"]
    assert (job["flops_source"], job["dram_source"], job["dram_estimated"]) == ("papi", "core", True)
    assert job["dram_read_bytes"] == approx(24 * GB, rel=1e-5)
    assert job["dram_write_bytes"] == written
    for row in job, *profile["nodes"], *profile["ranks"], *profile["phases"]:
        assert {row[key] is None for key in ("dram_bytes", "intensity")} == {written is None}
    with h5py.File("run.h5") as file:
        assert set(numpy.isnan(file["series"]["dram_bytes"])) == {written is None}
    assert warned(profile, "no total or intensity") == (written is None)
    assert warned(profile, "per-core events", "miss") and not warned(profile, "controllers")


@pytest.mark.parametrize("paranoid, first, modelled", [(2, BARRIER, True), (0, AWAIT_CONTROLLERS, False)])
def test_the_model_supplies_the_writes_that_no_hardware_counts(paranoid, first, modelled):
    profile = Machine("skylake", paranoid=paranoid).job(first, work(dp=GB, read=GB), ranks=1, env=OLD_KERNEL)
    job = profile["job"]
    assert (job["flops"], job["flops_source"]) == (approx(GB, rel=1e-3), "papi") and job["dram_write_bytes"] is not None
    assert warned(profile, "writes come from the cache model") == modelled == (job["l1_bytes"] is not None)


def test_without_any_events_for_bytes_they_come_from_the_model():
    job = Machine(CPUS["zen 5"].but(events={0xF03: {"dp": 1, **dict.fromkeys(WIDE, 1)}}, boxes={})).job(
        work(dp=GB))["job"]
    assert (job["flops"], job["flops_source"], job["dram_source"]) == (2 * GB, "papi", "model")
