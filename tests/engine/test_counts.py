"""FLOPs, bytes, functions and loops against arithmetic."""
import pytest
from harness import TESTS, build, cpu_has, merged, mpirun, named, run, x86_only

pytestmark = x86_only

CACHE_BYTES = 4 << 20
SOFTWARE = {"MPROOF_COUNTERS": "software"}
SMALL_CACHE = {**SOFTWARE, "HWLOC_SYNTHETIC":
               f"package:1 l3:1(size={CACHE_BYTES}) l2:2(size=524288) l1d:1(size=32768) core:1 pu:1"}


def expectations(result):
    return {name: [int(figure) for figure in figures]
            for name, *figures in map(str.split, result.stdout.splitlines())}


def test_kernels_of_every_width_and_precision():
    h5py = pytest.importorskip("h5py")
    program = build("engine/kernels.c", "-fno-tree-vectorize")
    expected = expectations(mpirun(program, ranks=1, env=SOFTWARE))
    assert len(expected) >= 14
    phases = merged()["phases"]
    for name, (flops, operand_bytes) in expected.items():
        assert named(phases, name)["flops"] == flops, name
        if operand_bytes:  # the rest is the stack, and the first call of the phase markers
            assert operand_bytes <= named(phases, name)["l1_bytes"] < operand_bytes + 10_000, name

    with h5py.File("run.h5") as file:
        (rank,) = file["ranks"][:]
    for form in ["dp_scalar", "sp_scalar", "dp_128", "sp_128", "dp_256", "sp_256", "sp_512", "x87"]:
        assert rank[f"flops_{form}"] == sum(flops for name, (flops, _) in expected.items()
                                            if name.endswith(form)), form
    if cpu_has("avx512f"):
        assert rank["flops_masked"] == expected["masked"][0] * 3 // 8
        assert named(phases, "triad_dp_512")["fma_share"] == 1
    assert named(phases, "triad_dp_128")["fma_share"] == 0


@pytest.mark.parametrize("model", ["sampled", "always"])
def test_dram_bytes_of_known_patterns(model):
    result = mpirun("--bind-to", "none", build("engine/patterns.c", "-O3"), CACHE_BYTES, 0.1, ranks=1,
                    env={**SMALL_CACHE, "MPROOF_MODEL": model})
    phases = merged()["phases"]
    expected = expectations(result)
    if model == "sampled":  # where their windows fall depends on the clock; the benchmark has them
        del expected["both_sizes"], expected["both_places"]
    for name, (read, written) in expected.items():
        phase = named(phases, name)
        slack = 0.02 * phase["l1_bytes"] if not read else 0.01 * read
        assert phase["dram_read_bytes"] == pytest.approx(read, rel=0.1, abs=slack), name
        assert phase["dram_write_bytes"] == pytest.approx(written, rel=0.1, abs=slack), name
        assert phase["dram_estimated"] and phase["dram_error_bytes"] is not None

    # Four rows of 16 kB miss L1 and stay in L2; an array of 3/4 of L3 misses L2.
    stencil, just_fits = named(phases, "stencil"), named(phases, "just_fits")
    assert stencil["l3_bytes"] == pytest.approx(stencil["dram_bytes"], rel=0.1)
    assert stencil["l2_bytes"] > 1.3 * stencil["l3_bytes"]
    assert just_fits["l3_bytes"] == pytest.approx(just_fits["l1_bytes"] * 4 / 3, rel=0.1)


def test_ranks_share_the_last_cache():
    mpirun("--bind-to", "none", build("engine/patterns.c", "-O3"), CACHE_BYTES, 0.1, "just_fits",
           env=SMALL_CACHE)
    phase = named(merged()["phases"], "just_fits")
    assert phase["dram_bytes"] == pytest.approx(phase["l1_bytes"] * 4 / 3, rel=0.1)


def loop_at(profile, marker):
    lines = (TESTS / "engine" / "nests.cpp").read_text().splitlines()
    (number,) = [i for i, line in enumerate(lines, 1) if line.endswith(f"// {marker}")]
    (loop,) = [loop for loop in profile["loops"] if loop["line"] == number]
    assert loop["file"].endswith("nests.cpp")
    return loop


def test_functions_and_loops():
    mpirun(build("engine/nests.cpp", "-O1", "-fno-math-errno"), env=SOFTWARE)
    profile = merged()
    calls, rows, columns = 2 * 40, 500, 1000
    points = calls * rows * columns
    function = named(profile["functions"], "grid::smooth")
    assert (function["entries"], function["flops"]) == (calls, 2 * points + calls * rows)

    outer, inner = loop_at(profile, "rows"), loop_at(profile, "columns")
    assert (outer["depth"], outer["entries"], outer["iterations"]) == (1, calls, calls * rows)
    assert (inner["depth"], inner["entries"], inner["iterations"]) == (2, calls * rows, points)
    assert (inner["flops"], inner["l1_bytes"], inner["divides"]) == (2 * points, 16 * points, points)
    assert (outer["flops"], outer["square_roots"]) == (calls * rows,) * 2
    assert inner["vector_share"] == 0 and inner["unit_share"] > 0.9
    assert outer["total_seconds"] >= inner["seconds"] > outer["seconds"]
    assert loop_at(profile, "transposed")["strided_share"] > 0.9
    assert loop_at(profile, "indirect")["irregular_share"] > 0.3
    assert loop_at(profile, "indirect")["conversions"] == points

    main, steps = named(profile["functions"], "main"), loop_at(profile, "steps")
    assert main["total_seconds"] >= steps["total_seconds"] > function["seconds"] > main["seconds"]
    assert sum(row["flops"] for row in profile["functions"]) == profile["job"]["flops"]


def test_stripped_code_is_named_by_object_and_offset():
    program = build("engine/nests.cpp", "-O1", "-fno-math-errno")
    (start,) = [line.split()[0] for line in run("nm", "-C", program).stdout.splitlines()
                if "grid::smooth" in line]
    run("strip", program, "-o", "bare")
    mpirun("./bare", ranks=1, env=SOFTWARE)
    assert named(merged()["functions"], f"bare+{int(start, 16):#x}")["entries"] == 40
