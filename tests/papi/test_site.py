"""What a site can change without a rebuild: recipes, and events of its own."""
from pathlib import Path

import h5py
import pytest

from harness import named
from machines import ALL_FLOPS, CPUS, READS, Cpu, Machine, needs_double, phase, warned, work, x86

pytestmark = needs_double

GB = 10**9
NEW_CPU = Cpu(x86("AuthenticAMD", 0x1B, 0x12), "", 6, {0x7703: ALL_FLOPS, (0x44, 0x99): READS})
RECIPE = """\
# Für die neuen Knoten
cpu Next year's
    match AuthenticAMD 0x1b 0-15,0x12
    flops all
    core reads
set all
    event - 0x7703 1 flops
set reads
    misses writes
    event - 0x44,0x99 64 dram_read_bytes
"""


def site_file(content):
    Path("site.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return {"MPROOF_RECIPES": "site.txt"}


def test_a_file_adds_a_cpu():
    machine = Machine(NEW_CPU)
    assert machine.job(work(dp=GB), ranks=1)["job"]["flops_source"] == "software"
    job = machine.job(work(dp=GB, read=64e6), ranks=1, env=site_file(RECIPE))["job"]
    assert (job["flops"], job["flops_source"], job["dram_read_bytes"]) == (GB, "papi", 64e6)


def test_a_file_in_the_install_overrides_a_cpu_or_a_set():
    machine = Machine("sapphire rapids", private_install=True)
    site = machine.prefix / "lib/mproof/site-recipes.txt"
    site.write_text("cpu Ours\nmatch GenuineIntel 6 143\npmu spr\nflops avx512-split\n")
    report = machine.validate()
    assert report["cpu"]["recipe"] == "Ours" and len(named(report["sources"], "papi")["events"]) == 8
    site.write_text("set sapphire-offcore\nevent OCR:READS_TO_CORE_DRAM - 64 dram_read_bytes\n")
    report = machine.validate()
    assert named(report["sources"], "core")["events"] == ["spr::OCR:READS_TO_CORE_DRAM"]
    assert named(report["sources"], "core")["works"] and report["plan"]["events"][0]["config1"] == 0x73C004477


def test_a_name_that_counts_something_else_gives_way_to_the_encoding():
    report = Machine("skylake").validate(site_file(
        "set skylake-offcore\nevent INST_RETIRED:ANY_P 0x1b7,0x3f940005b3 64 dram_read_bytes\n"))
    assert named(report["sources"], "core")["events"] == ["cpu/config=0x1b7,config1=0x3f940005b3/"]


def test_an_encoding_that_counts_something_else_is_never_fallen_back_on():
    plan = Machine("zen 4").validate(site_file("set zen4-total\nevent RETIRED_SSE_AVX_FLOPS:ANY 0x4844 1 flops\n"))["plan"]
    (flops,) = [event for event in plan["events"] if "FLOPS" in event["name"]]
    assert flops["config"] == 0x1F03


@pytest.mark.parametrize("content", [
    RECIPE.replace("\n", "\r\n"), RECIPE.replace("\n", "\r"), "\ufeff" + RECIPE, RECIPE.rstrip(),
    RECIPE.upper(), RECIPE.replace(" ", " \t ").replace("\n", "  \n\n"), RECIPE.encode("latin-1"),
    RECIPE.replace("0-15,0x12", "018"), RECIPE.replace("0-15,0x12", "0-15, 0x12"),
    RECIPE.replace("0x44,0x99", "0x44, 0x99"), RECIPE.replace(" ", "\u00a0"),
], ids=["crlf", "cr", "bom", "no last newline", "upper case", "spaces", "latin-1", "leading zero",
        "space in a list", "space in an encoding", "no-break spaces"])
def test_a_file_may_be_typed_and_saved_in_any_usual_way(content):
    machine = Machine(NEW_CPU)
    assert machine.validate(site_file(content))["plan"]["events"] == machine.validate(site_file(RECIPE))["plan"]["events"]


@pytest.mark.parametrize("content, message", [
    (RECIPE.replace("0x7703", "0x77g3"), "site.txt:7: the encoding"),
    (RECIPE.replace(" 1 flops", " 1.5 flops"), "site.txt:7: the weight"),
    (RECIPE.replace(" 1 flops", " 1 flop"), "site.txt:7: expected metrics"),
    (RECIPE.replace("0x1b 0-15", "0x1b 15-0"), "site.txt:3: expected: match"),
    (RECIPE.replace("flops all", "flop all"), "site.txt:4: the rows of a cpu"),
    (RECIPE.replace("flops all", "flops al"), "the set al, named under flops for Next year's, is not defined"),
    (RECIPE.replace("flops all", "flops reads"), "does not count flops"),
    (RECIPE.replace("core reads", "memory reads"), "must name a kernel PMU"),
    (RECIPE.replace("core reads", "memory reads").replace("read_bytes", "read_bytes box"), "both reads and writes"),
    (RECIPE.replace("dram_read_bytes", "dram_bytes"), "which is for memory controllers"),
    (RECIPE.replace("    match AuthenticAMD 0x1b 0-15,0x12\n", ""), "Next year's has no match row"),
    (RECIPE + "event - 1 1 flops\n" * 48, "site.txt:58: a set has at most 48 events"),
    ("set a\n" * 2000, "more than 1000"),
    ("#" * 2**21, "larger than 1 MiB"),
    (RECIPE.encode("utf-16"), "UTF-16"),
    (None, "site.txt: No such file"),
], ids=lambda value: value if isinstance(value, str) and len(value) < 80 else "")
def test_doctor_names_the_mistake_in_a_file(content, message):
    env = site_file(content) if content else {"MPROOF_RECIPES": "site.txt"}
    result = Machine(NEW_CPU).doctor(env=env, check=False)
    assert result.returncode == 1 and message in result.stderr and result.stderr.count("\n") == 1


def test_a_job_goes_on_without_a_bad_file():
    profile = Machine("zen 4").job(work(dp=GB), ranks=1, env=site_file("set zen4-total\nevnt\n"))
    assert profile["job"]["flops"] == GB and warned(profile, "ignored", "site.txt:2")


def test_named_events_and_presets_are_recorded_for_each_phase():
    """Forcing libpfm4's PMU is what gives PAPI its presets here."""
    env = {"LIBPFM_FORCE_PMU": "skx", "DOUBLE_PMUS": None, "LIBPFM_ENCODE_INACTIVE": None,
           "MPROOF_EVENTS": "FP_ARITH_INST_RETIRED:SCALAR_SINGLE, NO_SUCH_EVENT,papi_dp_ops"}
    profile = Machine(CPUS["skylake"].but(counters=16), paranoid=2).job(
        phase("single", work(sp=5e6)), phase("double", work(dp=1e6, dp256=8e6, dp512=16e6)), env=env)
    keys = "event_FP_ARITH_INST_RETIRED:SCALAR_SINGLE", "event_papi_dp_ops"
    assert [[named(profile["phases"], name)[key] for key in keys]
            for name in ("single", "double")] == [[10e6, 0], [0, 50e6]]
    assert profile["job"]["flops"] == 60e6 and warned(profile, "NO_SUCH_EVENT is not recorded")
    assert profile["job"]["dram_bytes"] is profile["job"]["intensity"] is None, "no source counts writes"
    with h5py.File("run.h5") as file:
        assert file.attrs["extra_3"] == b"papi_dp_ops", "as on nodes that have the second event"


def test_a_named_event_keeps_its_modifiers():
    machine = Machine("zen 4")
    machine.job(ranks=1, env={"MPROOF_EVENTS": "perf_event:::amd64_fam19h_zen4::RETIRED_INSTRUCTIONS:u=1:k=1:c=2"})
    assert [event.config for event in machine.opened("job") if not event.user_only] == [2 << 24 | 0xC0]


def test_a_file_can_name_events_too():
    names = [f"skx::FP_ARITH_INST_RETIRED:{bits}B_PACKED_{kind}"
             for bits in (128, 256, 512) for kind in ("SINGLE", "DOUBLE")][:5]
    plan = Machine("skylake").validate(site_file("".join(f"extra {name}\n" for name in names)))["plan"]
    assert plan["extra_names"] == names[:4] and "at most 4" in plan["notes"][0]
