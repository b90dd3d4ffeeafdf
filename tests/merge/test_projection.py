"""mproof compare --project on made-up profiles, and the ways in which roofs can be written."""
import json
import random
from pathlib import Path

import pytest
from pytest import approx

from harness import merged, mproof, named
from made import Profile, even_job, work

MIB = 2**20


def projected(roofs, profile="run.h5"):
    """The job's row, and the notes."""
    Path("next.json").write_text(roofs if isinstance(roofs, str) else json.dumps(roofs))
    result = json.loads(mproof("compare", "--json", profile, "--project", "next.json").stdout)
    rows = [row for row in result["changes"] if row["projected"]]
    return {**rows[0], "phases": rows[1:]}, " ".join(result["notes"])


def typed(profile, cores):
    """The node type of a made-up profile, as mproof roofs --json would write it."""
    roofs = {}
    for row in profile.tables["roofs"]:
        key = "gflops" if row.get("kind") else "gbytes_per_s"
        roof = roofs.setdefault(row["name"], {"name": row["name"], "curve": []})
        roof["curve"].append({"cores": row["cores"], key: row["rate"]})
        roof[key] = row["rate"] * cores / row["cores"]
        if row.get("kind"):
            roof.update(precision_bits=row["precision_bits"], vector_bits=row["vector_bits"],
                        fma=bool(row["fused"]))
    return {"type": "plain", "cores": cores, "roofs": list(roofs.values())}


def without(roofs, *keys):
    return [{key: value for key, value in roof.items() if key not in keys} for roof in roofs]


@pytest.mark.parametrize("seed", range(6))
def test_the_same_node_however_it_is_written_is_as_fast(seed):
    dice = random.Random(seed)
    whole, peak = dice.choice([2, 4, 48]), dice.uniform(20, 150)
    profile = Profile()
    profile.type(cores=whole, peak=peak, dram=dice.uniform(5, 30))
    fullest = dice.choice([1, whole // 2, whole])
    kind = f"flops_{dice.choice(['dp', 'sp'])}_{dice.choice(['scalar', '256', '512'])}"
    flops = dice.uniform(0.1, 5)
    counts = work(flops, dice.uniform(0, 0.2), 100, l2_bytes=dice.uniform(0, 60),
                  flops_fma=dice.choice([0, flops]), **{kind: flops})
    for cores in [fullest] * dice.choice([1, 3]) + [dice.randint(1, fullest)] * (seed % 2):
        node = profile.node(cores=cores)
        for _ in range(cores):
            profile.rank(dice.uniform(0.9, 1), 1.1, node, **counts)
    profile.phase("some", (0.5, 0.6, work(flops / 2, 0.1)))
    result, saved = profile.merged(), typed(profile, whole)
    job, node = result["job"], result["nodes"][0]
    dram, top = named(node["roofs"], "DRAM"), named(node["roofs"], "DP 512 FMA")["gflops"]
    ways = {
        "as saved": saved,
        "without curves": {**saved, "roofs": without(saved["roofs"], "curve")},
        "by names alone": {**saved, "roofs": without(saved["roofs"], "precision_bits", "vector_bits", "fma")},
        "in a list": [saved],
        "the job's roofs": {"roofs": job["roofs"]},
        "with the job's cores": {"cores": job["cores"], "roofs": job["roofs"]},
        "a node's roofs": node["roofs"],
        "a type": result["types"][0],
        "the table": result["roofs"],
        "all of the JSON": result,
        "one peak": {"roofs": [dram, {"name": "peak", "gflops": top}]},
        "one peak of doubles": {"cores": fullest, "roofs": [dram, {"name": "a", "gflops": top, "precision_bits": 64}]},
        "one peak of singles": {"roofs": [dram, {"name": "FP32", "gflops": 2 * top}]},
        "bandwidth alone": {"roofs": [dram]},
        "as ERT": {"empirical": {"gbytes": {"data": [["DRAM", dram["gbytes_per_s"]]]},
                                 "gflops": {"data": [["GFLOPs", top]]}, "metadata": {"MPI_PROCS": fullest}}},
    }
    for way, roofs in ways.items():
        row, _ = projected(roofs)
        for each in row, *row["phases"]:
            assert each["speedup_over_first"] == approx(1), way
            assert each["seconds_low"] <= each["seconds"] * (1 + 1e-9) <= each["seconds_high"] * (1 + 1e-8), way


@pytest.mark.parametrize("width, flops, speedup", [("scalar", 11, 1), ("256", 45, 1), ("512", 90, 0.5)])
def test_a_node_without_avx512_slows_only_code_that_uses_it(width, flops, speedup):
    profile = even_job(flops=flops, dram=0, flops_fma=flops, **{f"flops_dp_{width}": flops})
    profile.write()
    narrow = [roof for roof in typed(profile, 2)["roofs"] if roof.get("vector_bits") != 512]
    for roofs in narrow, [named(narrow, "DP 256 FMA")], [{"name": "peak", "gflops": 100}]:
        row, notes = projected({"cores": 2, "roofs": roofs})
        assert row["speedup_over_first"] == approx(speedup)
        is_given = any(roof["name"] == f"DP {width} FMA" for roof in roofs)
        assert (f"DP {width} FMA" in notes) != is_given
        assert ("L2" in notes) == (roofs is not narrow)


def test_code_far_below_its_roofs_does_not_follow_them():
    even_job(flops=3.5, dram=1.4).write()
    row, _ = projected({"cores": 2, "roofs": [{"name": "DRAM", "gbytes_per_s": 80}]})
    assert [row[f"{part}_share"] for part in ("bandwidth", "peak", "other")] == approx([0.205, 0.05, 0.745])
    assert row["seconds"] == approx(0.85) and row["cause"] == "bandwidth"
    assert 0.55 < row["seconds_low"] < 0.7 and 0.95 < row["seconds_high"] < 1.05
    # It does follow the number of cores.
    row, _ = projected({"cores": 4, "roofs": [{"name": "DRAM", "gbytes_per_s": 40}]})
    assert row["speedup_over_first"] == approx(2)
    # Or only in part, if every rank repeats some of it.
    assert 0.7 < row["seconds_high"] < 0.8


def test_the_time_in_mpi_accounts_for_what_more_cores_do_not_give():
    even_job(1, useful=0.8, flops=1, dram=0).write()
    row, _ = projected({"cores": 8, "roofs": [{"name": "DRAM", "gbytes_per_s": 80}]})
    assert row["speedup_over_first"] == approx(2.5)
    assert row["explanation"] == "4x the cores; despite 50% of the time in waiting and transfers against 20%"


def test_a_hidden_resource_counts_once_it_is_the_bottleneck():
    even_job(flops=90, dram=3).write()
    assert projected({"roofs": [{"name": "DRAM", "gbytes_per_s": 10}]})[0]["seconds"] == approx(1)
    row, _ = projected({"roofs": [{"name": "DRAM", "gbytes_per_s": 2}]})
    assert row["seconds"] == approx(3 / 0.9) and row["cause"] == "bandwidth"


def test_each_node_type_of_a_file_is_a_projection():
    even_job(flops=1, dram=9).write()
    Path("next.json").write_text(json.dumps(
        [{"type": name, "roofs": [{"name": "DRAM", "gbytes_per_s": rate}]} for name, rate in [("a", 10), ("b", 40)]]))
    result = json.loads(mproof("compare", "--json", "run.h5", "--project", "next.json").stdout)
    assert result["runs"][1:] == ["next.json: a (projected)", "next.json: b (projected)"]
    assert [row["speedup_over_first"] for row in result["changes"][:3]] == approx([1, 0.5, 2])


def test_cache_sizes_without_a_curve_change_nothing_and_say_so():
    even_job(flops=1, dram=9).write()
    row, notes = projected({"caches": [{"name": "l3", "bytes": 256 * MIB, "cores": 2}]})
    assert row["dram_bytes"] == 18e9 and "no reuse distances" in notes


def roofs_of(text):
    Path("roofs.txt").write_bytes(text.encode())
    return {roof["name"]: roof.get("gflops", roof.get("gbytes_per_s"))
            for roof in merged("run.h5", "--roofs", "roofs.txt")["job"]["roofs"]}


def test_empirical_roofline_toolkit():
    even_job(flops=1, dram=9).write()
    old = {"empirical": {
        "gbytes": {"data": [["L1", 800.5], ["DRAM", 50]], "metadata": {"OPENMP_THREADS": 1, "FLOPS": 1}},
        "gflops": {"data": [["GFLOPs", 120]], "metadata": {"OPENMP_THREADS": 2, "FLOPS": 16}},
        "metadata": {"MPI_PROCS": 2, "HOSTNAME": ["n1", [], ["127.0.1.1"]], "CONFIG": {"ERT_GPU": [False]}}},
        "spec": {"gbytes": {"data": [["DRAM", 60]]}, "gflops": {"data": []}}}
    assert roofs_of(json.dumps(old)) == {"L1": 400.25, "DRAM": 50, "FP64 GFLOPs": 60}
    old["empirical"]["gflops"]["data"] = [["FP64 GFLOPs", 120], ["FP32 GFLOPs", 240], ["FP16 GFLOPs", 900]]
    assert roofs_of(json.dumps(old)) == {"L1": 400.25, "DRAM": 50, "FP64 GFLOPs": 60, "FP32 GFLOPs": 120}
    assert merged("run.h5", "--roofs", "roofs.txt")["job"]["peak_gflops"] == 60


CARM = """Name:,mine,L1 Size:,32,L2 Size:,1024,L3 Size:,16384,,L1,L1,L2,L2,L3,L3,DRAM,DRAM,FP,FP,FP FMA,FP_FMA
Date,ISA,Precision,Threads,Loads,Stores,Interleaved,DRAM Bytes,FP Inst.,GB/s,I/Cycle,GB/s,I/Cycle,GB/s,I/Cycle,GB/s,I/Cycle,Gflop/s,I/Cycle,Gflop/s,I/Cycle
2025-01-02 10:00:00,avx2,dp,2,2,1,No,524288,add,500.5,2.9,200,1,90,0.5,30,0.1,48,2,96,2
2025-01-02 10:01:00,scalar,dp,2,2,1,No,524288,add,140,2.9,100,1,60,0.5,25,0.1,12,2,24,2

2025-01-02 10:02:00,avx2,dp,1,2,1,No,524288,add,260,2.9,100,1,50,0.5,20,0.1,24,2,48,2
2025-01-02 10:03:00,avx2,sp,2,2,1,No,524288,fma,0,0,0,0,0,0,0,0,192,2,0,0
2025-01-02 10:04:00,sse,dp,2,2,1,No,524288,div,0,0,0,0,0,0,0,0,3,0.2,0,0
"""


@pytest.mark.parametrize("text", [CARM, "\ufeff" + CARM.replace("\n", "\r\n"),
                                  CARM.replace("\n", "\r"),
                                  CARM.replace(",", ";").replace(".", ",")], ids=["plain", "CRLF", "CR", "semicolons"])
def test_carm_tool(text):
    even_job(flops=5, dram=0, flops_dp_scalar=5, flops_fma=0).write()
    assert roofs_of(text) == {"L1": 500.5, "L2": 200, "L3": 90, "DRAM": 30, "DP AVX2": 48, "DP AVX2 FMA": 96,
                              "DP scalar": 12, "DP scalar FMA": 24, "SP AVX2 FMA": 192}
    row, notes = projected(text)
    assert row["speedup_over_first"] == approx(12 / 12.5) and "share the L3" in notes


@pytest.mark.parametrize("isa, speedup", [("sve_vl4,dp", 0.96), ("sve_vl8,dp", 0.48), ("sve_vl8,sp", 0.48)])
def test_the_carm_tool_gives_the_width_of_sve_in_lanes(isa, speedup):
    even_job(flops=11, dram=0, flops_fma=11, flops_dp_scalar=11).write()
    row, _ = projected("".join(CARM.splitlines(True)[:3]).replace("avx2,dp", isa))
    assert row["speedup_over_first"] == approx(speedup)


MEMORY_CURVE = ("Name:,mine,L1 Size:,32,L2 Size:,1024,L3 Size:,16384,2,2,4,4,8,8,16,16,32,32,64,64,128,128\n"
                "Date,ISA,Precision,Threads,Loads,Stores,Interleaved," + ",Gbps,I/Cycle" * 7 + "\n"
                "2025-01-02 10:00:00,avx2,dp,2,2,1,No," + ",500,2.9" * 7 + "\n")


@pytest.mark.parametrize("text, message", [
    (MEMORY_CURVE, "line 1 is not as in"),
    (CARM.replace("L3,L3,DRAM,DRAM", "L2,L2,Global,Global"), "for a CPU"),
    ('{"empirical": {"gflops": {"data": [["GFLOPs", 9]]}, "metadata": {"MPI_PROCS": "4"}}}', "threads must be a number"),
    ("DRAM 50\npeak 100\n", "the CARM Tool's"),
    ('{"machine": {"bandwidth": 50}}', "Empirical Roofline Toolkit"),
    (CARM.replace(",90,", ",fast,"), "line 3 is not as in"),
    ("".join(CARM.splitlines(True)[:2]), "holds no rates"),
    ('{"empirical": {}}', 'needs "roofs"'),
    ('{"caches": [{"name": "L4", "bytes": 1e6}]}', "must be L1, L2 or L3"),
    ('{"caches": [{"name": "L3", "bytes": 32}]}', "caches[0].bytes is 32"),
    ('{"roofs": []}', "needs some roofs or cache sizes")], ids=range(11))
def test_other_files_are_told_what_is_expected(text, message):
    Path("roofs.txt").write_text(text)
    refusal = mproof("compare", even_job(flops=1, dram=9).write(), "--project", "roofs.txt", check=False)
    assert refusal.returncode == 1 and message in refusal.stderr
