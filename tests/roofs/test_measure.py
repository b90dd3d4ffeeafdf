"""mproof roofs. Rates are compared with other tools in tests/bench/roofs.py, not here."""
import json
import os
import platform
from pathlib import Path

import pytest

from harness import MPROOF, build, cpu_has, mproof, named, need, run


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    result = run("taskset", "-c", cpus, MPROOF, "roofs", "--json",
                 env={"XDG_CACHE_HOME": str(cache)})
    return json.loads(result.stdout), cache


def widths():
    if platform.machine() == "aarch64":
        return ["scalar", "scalar FMA", "NEON", "NEON FMA"] + ["SVE", "SVE FMA"] * cpu_has("sve")
    if platform.machine() != "x86_64":
        return ["scalar", "vector"]
    by_flag = {"sse2": ["scalar", "SSE"], "avx": ["AVX"], "avx512f": ["AVX-512", "AVX-512 FMA"],
               "fma": ["scalar FMA", "SSE FMA", "AVX FMA"]}
    return [width for flag, names in by_flag.items() if cpu_has(flag) for width in names]


def test_every_width_and_precision_of_this_cpu_has_a_roof(measured):
    compute = {roof["name"] for roof in measured[0]["roofs"] if roof.get("gflops", 0) > 0}
    assert compute == {f"{precision} {width}" for precision in ("DP", "SP") for width in widths()}


def test_every_cache_level_and_dram_has_a_curve_with_spreads(measured):
    roofs, cores = measured[0]["roofs"], measured[0]["cores"]
    caches = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    levels = {"L" + size.with_name("level").read_text().strip() for size in caches} - {"L4"}
    for name in levels | {"DRAM"}:
        roof = named(roofs, name)
        assert roof["gbytes_per_s"] > 0 and 0 <= roof["spread"] <= 1
        if cores > 1:
            assert [point["cores"] for point in roof["curve"]] == [1, 2]
            assert roof["curve"][-1]["gbytes_per_s"] == roof["gbytes_per_s"]


def test_the_result_is_cached_privately(measured):
    result, cache = measured
    (entry,) = (cache / "mproof").iterdir()
    assert result["type"] in entry.name and entry.stat().st_mode & 0o077 == 0
    assert named(json.loads(entry.read_text())["roofs"], "DRAM")["gbytes_per_s"] == pytest.approx(
        named(result["roofs"], "DRAM")["gbytes_per_s"], rel=1e-5)


@pytest.mark.parametrize("time_slice_ns", [0, 20_000_000])
def test_a_crowded_core_still_gets_every_roof(measured, time_slice_ns):
    clock = build("roofs/crowded_clock.c", "-shared", "-fPIC", f"-DTIME_SLICE_NS={time_slice_ns}")
    result = run("taskset", "-c", min(os.sched_getaffinity(0)), MPROOF, "roofs", "--json",
                 env={"XDG_CACHE_HOME": str(Path.cwd()), "LD_PRELOAD": str(clock)})
    roofs = json.loads(result.stdout)["roofs"]
    assert [roof["name"] for roof in roofs] == [roof["name"] for roof in measured[0]["roofs"]]
    assert all(roof.get("disturbed") for roof in roofs)


def test_another_topology_is_another_type_and_an_unwritable_cache_only_a_notice(measured):
    Path("file").touch()
    result = mproof("roofs", env={"HWLOC_SYNTHETIC": "pack:1 core:1 pu:1",
                                  "XDG_CACHE_HOME": str(Path("file").resolve())})
    assert "-1c-" in result.stdout and measured[0]["type"] not in result.stdout
    assert "DRAM" in result.stdout and "DP scalar" in result.stdout
    assert "cannot cache the roofs" in result.stderr


def test_the_kinds_of_core_of_a_hybrid_cpu_do_not_share_their_roofs():
    first, *others = sorted(os.sched_getaffinity(0))
    if not others:
        pytest.skip("needs two CPUs")
    run(need("lstopo-no-graphics"), "-i", f"pack:1 core:{others[0] + 1} pu:1", "plain.xml")
    for source, target, cpu, efficiency in ("plain.xml", "one.xml", first, 0), ("one.xml", "two.xml", others[0], 1):
        run(need("hwloc-annotate"), source, target, "--", "none", "--", "cpukind", hex(1 << cpu), efficiency, 0)
    for cpu in first, others[0]:
        run(need("taskset"), "-c", cpu, MPROOF, "roofs",
            env={"HWLOC_XMLFILE": "two.xml", "XDG_CACHE_HOME": str(Path.cwd())})
    assert len(list(Path("mproof").iterdir())) == 2
