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


def run_patterns(seconds, *names, ranks=1, **settings):
    """The profile, and the bytes that each phase should have read and written."""
    result = mpirun("--bind-to", "none", build("engine/patterns.c", "-O3", "-fopenmp"), CACHE_BYTES, seconds,
                    *names, ranks=ranks, env={**SMALL_CACHE, **settings})
    return merged(), expectations(result)


PATTERNS = ["triad", "fits", "just_beyond", "just_fits", "sum", "in_place", "strided", "random_reads", "stencil",
            "wide_stencil", "sparse", "both_sizes", "both_places", "streaming", "string",
            *(["gather"] if cpu_has("avx2") else [])]


@pytest.mark.parametrize("settings", [{}, {"MPROOF_COUNTERS": "auto"}, {"MPROOF_MODEL": "always"}],
                         ids=["windows", "bursts", "always"])
def test_dram_bytes_of_known_patterns(settings):
    # Whether a brief phase gets a window depends on when the last one was, which test_traffic.c
    # holds on a clock of its own. Alone in a job, it has its warm-up round to borrow from.
    is_sampled = "MPROOF_MODEL" not in settings
    phases, expected = [], {}
    for names in [[name] for name in PATTERNS] if is_sampled else [PATTERNS]:
        profile, moved = run_patterns(0.1 if is_sampled else 0.03, *names, **settings)
        phases += profile["phases"]
        expected |= moved
    for name in PATTERNS:
        phase, (read, written) = named(phases, name), expected[name]
        slack = 0.02 * phase["l1_bytes"] if not read else 0.01 * read
        # Only samples tell these routines' data apart. test_traffic.c holds that to 10%.
        if name in ("both_sizes", "both_places") and is_sampled:
            slack = phase["dram_error_bytes"]
        assert phase["dram_read_bytes"] == pytest.approx(read, rel=0.1, abs=slack), name
        assert phase["dram_write_bytes"] == pytest.approx(written, rel=0.1, abs=slack), name
        assert phase["dram_estimated"] and phase["dram_error_bytes"] is not None

    # Four rows of 16 kB miss L1 and stay in L2; an array of 3/4 of L3 misses L2.
    stencil, just_fits = named(phases, "stencil"), named(phases, "just_fits")
    assert stencil["l3_bytes"] == pytest.approx(stencil["dram_bytes"], rel=0.1)
    assert stencil["l2_bytes"] > 1.3 * stencil["l3_bytes"]
    assert just_fits["l3_bytes"] == pytest.approx(just_fits["l1_bytes"] * 4 / 3, rel=0.1)


def test_ranks_share_the_last_cache():
    profile, _ = run_patterns(0.1, "just_fits", ranks=2)
    phase = named(profile["phases"], "just_fits")
    assert phase["dram_bytes"] == pytest.approx(phase["l1_bytes"] * 4 / 3, rel=0.1)


@pytest.mark.parametrize("source", ["software", "auto"])
def test_threads_share_the_lines_of_one_table(source):
    profile, _ = run_patterns(0.5, "shared_table", MPROOF_COUNTERS=source)
    phase = named(profile["phases"], "shared_table")
    assert phase["dram_bytes"] < 0.02 * phase["l1_bytes"]


@pytest.mark.parametrize("source", ["software", "auto"])
def test_a_phase_for_each_step_is_right_or_says_so(source):
    profile, expected = run_patterns(1, "steps", MPROOF_COUNTERS=source)
    assert len(expected) == 100
    for name, (read, _) in expected.items():
        phase = named(profile["phases"], name)
        assert abs(phase["dram_bytes"] - read) <= phase["dram_error_bytes"] + 0.1 * phase["l1_bytes"], name


def test_hard_patterns_and_their_functions_lie_inside_their_errors():
    profile, expected = run_patterns(0.1, "shrinking", "barely_beyond", "barely_fits")
    for name, moved in expected.items():
        phase = named(profile["phases"], name)
        assert abs(phase["dram_bytes"] - sum(moved)) <= phase["dram_error_bytes"] + 0.1 * sum(moved), name
    # It also has the round before each phase.
    function = named(profile["functions"], "sum_of")
    assert abs(function["dram_bytes"] - expected["barely_beyond"][0]) <= function["dram_error_bytes"]
    assert function["dram_error_bytes"] > 0.5 * function["l1_bytes"]


def test_without_the_model_dram_bytes_are_unknown():
    profile, _ = run_patterns(0.01, "triad", MPROOF_MODEL="none")
    assert profile["job"]["dram_bytes"] is None and profile["job"]["l1_bytes"] > 0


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


def test_a_short_loop_over_rows_is_not_taken_for_strided():
    mpirun(build("engine/nests.cpp", "-O2"), ranks=1, env={**SOFTWARE, "MPROOF_MODEL": "always"})
    loop = loop_at(merged(), "short")
    assert loop["unit_share"] == pytest.approx(0.8, abs=0.08), "one step in five goes to the next row"
    assert loop["strided_share"] < 0.05


def test_the_only_ranks_time_in_a_loop_is_the_nodes():
    mpirun(build("engine/nests.cpp", "-O1", "-fno-math-errno"), ranks=1, env=SOFTWARE)
    with pytest.importorskip("h5py").File("run.h5") as file:
        loops = [row for row in file["code"][:] if row["depth"]]
    assert len(loops) >= 5
    for loop in loops:
        assert loop["longest_seconds"] == pytest.approx(loop["self_seconds"], rel=1e-3, abs=1e-7)


def test_stripped_code_is_named_by_object_and_offset():
    program = build("engine/nests.cpp", "-O1", "-fno-math-errno")
    (start,) = [line.split()[0] for line in run("nm", "-C", program).stdout.splitlines()
                if "grid::smooth" in line]
    run("strip", program, "-o", "bare")
    mpirun("./bare", ranks=1, env=SOFTWARE)
    assert named(merged()["functions"], f"bare+{int(start, 16):#x}")["entries"] == 40
