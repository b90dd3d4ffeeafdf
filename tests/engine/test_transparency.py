"""Awkward programs notice nothing and are counted exactly, or the profile says what is missing."""
import os
import shutil

import pytest
from engine.generator import assembly
from engine.guests import OTHERS, THREADED, plugin, run_guest
from harness import build, cpu_has, merged, mpirun, named, need, run, x86_only

pytestmark = x86_only

SOFTWARE = {"MPROOF_COUNTERS": "software"}
BURSTS = {"MPROOF_COUNTERS": "auto", "MPROOF_MODEL": "none", "BETWEEN_BURSTS": "1"}


@pytest.mark.parametrize("source, scenario", THREADED + OTHERS)
def test_awkward_program_is_counted_exactly(source, scenario):
    flops = int(run_guest(source, scenario).stdout)
    profile = merged()
    assert named(profile["phases"], "work")["flops"] == flops
    assert not profile["job"]["undercounted"]
    assert not any("not counted" in warning for warning in profile["warnings"])


@pytest.mark.parametrize("source, scenario", THREADED + OTHERS)
def test_awkward_program_notices_nothing_between_bursts(source, scenario):
    run_guest(source, scenario, env=BURSTS)
    profile = merged()
    assert profile["complete"] and not profile["job"]["undercounted"]
    assert named(profile["phases"], "step")["flops_estimated"]


@pytest.mark.parametrize("counters", ["auto", "software", "none"])
@pytest.mark.parametrize("scenario", ["locked_memory", "locked_from_the_start"])
def test_mlockall_does_not_fill_in_what_is_only_reserved(scenario, counters):
    native = run_guest("threads.c", scenario, preload=False, check=False)
    if native.returncode:
        pytest.skip("this user may not lock so much memory")
    result = run_guest("threads.c", scenario, env={"MPROOF_COUNTERS": counters})
    added_mib = (int(result.stdout.split()[0]) - int(native.stdout.split()[0])) / 1024
    assert added_mib < (8 if counters == "none" else 32) and merged()["complete"]


def test_taking_over_a_thread_cuts_no_call_short():
    flops = int(run_guest("threads.c", "old_long_calls").stdout)
    assert named(merged()["phases"], "work")["flops"] == flops


def test_a_library_loaded_where_a_closed_one_was_gets_its_own_flops():
    run_guest("code.c", "reloading")
    with pytest.importorskip("h5py").File("run.h5") as file:
        rows = [row for row in file["code"][:] if row["flops_dp_128"] or row["flops_sp_128"]]
    assert len(rows) == 2
    assert sorted(row["flops"] / row["entries"] for row in rows) == [2, 4]
    assert rows[0]["entries"] == rows[1]["entries"]


@pytest.mark.parametrize("seed, linking, model, arguments", [
    (1, "-pie", "none", []), (2, "-pie", "always", ["signals"]),
    (3, "-no-pie", "sampled", ["signals"]), (4, "-shared", "always", [])])
def test_generated_code_leaves_the_same_registers_flags_and_memory(
        seed, linking, model, arguments, tmp_path):
    seed += 4 * int(os.environ.get("TEST_SEED", 0))
    features = [flag for flag in ("avx2", "avx512f") if cpu_has(flag)]
    code = tmp_path / "generated.s"
    code.write_text(assembly(seed, 60, features))
    if linking == "-shared":  # within reach of the engine's copy, as a program's own data is not
        run("cc", "-shared", code, "-o", tmp_path / "generated.so")
        code, linking = tmp_path / "generated.so", "-pie"
    program = build("engine/differential.c", str(code), linking, f"-DSEED={seed}")
    result = mpirun(program, *arguments, ranks=1,
                    env={**SOFTWARE, "MPROOF_MODEL": model})
    assert named(merged()["phases"], "work")["flops"] == int(result.stdout) > 0


@pytest.mark.parametrize("policy", ["active", "passive"])
def test_workers_count_in_the_ranks_phase_and_apart(policy):
    run_guest("threads.c", "openmp", env={"OMP_WAIT_POLICY": policy})
    profile = merged()
    even, odd = named(profile["phases"], "even"), named(profile["phases"], "odd")
    assert (even["flops"], odd["flops"]) == (6_000_000, 18_000_000)
    assert even["l1_bytes"] < 100_000, "spinning at the barrier must not count as work"
    h5py = pytest.importorskip("h5py")
    with h5py.File("run.h5") as file:
        assert sorted(file["threads"]["flops"]) == [4_001_000, 8_000_000, 12_000_000]


@pytest.mark.parametrize("source, scenario, cause", [
    ("code.c", "uncopyable", "cannot copy"), ("code.c", "restartable", "cannot copy"),
    ("signals.c", "jumps_out_of_mpi", "jumped out"), ("code.c", "tiles", "AMX")])
def test_missing_work_is_never_silent(source, scenario, cause):
    result = run_guest(source, scenario, check=False)
    if result.returncode == 77:
        pytest.skip("this system has no restartable sequences")
    assert result.returncode == 0
    profile = merged()
    assert profile["job"]["undercounted"]
    assert any(cause in warning for warning in profile["warnings"])
    if scenario == "uncopyable":
        assert named(profile["phases"], "afterwards")["flops"] == 700


def test_a_pool_that_a_callback_starts_is_not_left_out_in_silence():
    run_guest("threads.c", "pool_from_callback")
    assert any("started inside an MPI call" in warning for warning in merged()["warnings"])


def test_a_pause_is_left_out_of_functions_and_threads_too():
    flops = int(run_guest("code.c", "paused").stdout)
    profile = merged()
    assert profile["job"]["flops"] == named(profile["functions"], "work")["flops"] == flops
    with pytest.importorskip("h5py").File("run.h5") as file:
        assert list(file["threads"]["flops"]) == [flops]


def test_without_executable_memory_the_job_runs_and_counts_are_null():
    result = run_guest("code.c", "refused", check=False)
    if result.returncode == 77:
        pytest.skip("this kernel cannot be made to refuse executable memory")
    profile = merged()
    assert result.returncode == 0 and profile["job"]["flops"] is None
    assert any("executable memory" in warning for warning in profile["warnings"])


def test_a_program_named_like_a_part_of_mpi_is_counted():
    for name in ["mca_solver", "libmpi_utils.so"]:
        shutil.copy(build("engine/code.c", "-fopenmp", "-rdynamic"), name)
        result = mpirun(f"./{name}", "fibers_and_jumps", ranks=1, env=SOFTWARE)
        assert named(merged()["phases"], "work")["flops"] == int(result.stdout)


def test_a_build_with_address_sanitizer_runs_and_is_counted():
    result = mpirun(build("engine/code.c", "-fsanitize=address"), "jit_protected", ranks=1,
                    env={**SOFTWARE, "ASAN_OPTIONS": "detect_leaks=0"})
    assert named(merged()["phases"], "work")["flops"] == int(result.stdout)


def test_a_build_with_thread_sanitizer_runs_natively_and_gets_no_reports():
    command = [build("engine/code.c", "-fsanitize=thread"), "floating_point_state"]
    if mpirun(*command, ranks=1, preload=False, check=False).returncode:
        pytest.skip("this MPI or kernel does not get along with ThreadSanitizer")
    mpirun(*command, ranks=1, env=SOFTWARE)
    assert any("ThreadSanitizer" in warning for warning in merged()["warnings"])


def test_under_a_debugger_the_program_runs_natively():
    program = build("engine/code.c", "-fopenmp", "-rdynamic")
    result = mpirun(need("gdb"), "-nx", "-batch", "-readnever", "-ex", "run", "--args", program,
                    "reloading", ranks=1, check=False,
                    env={**SOFTWARE, "PLUGIN_2": plugin("DOUBLE"), "PLUGIN_4": plugin("SINGLE")})
    if "ptrace" in result.stderr:
        pytest.skip("programs may not be traced here")
    profile = merged()
    assert "exited normally" in result.stdout and profile["job"]["flops"] is None
    assert any("debugger" in warning for warning in profile["warnings"])


def test_a_crash_gives_open_mpis_backtrace_and_keeps_the_counts():
    native = run_guest("signals.c", "crash_here", check=False, preload=False)
    result = run_guest("signals.c", "crash_here", check=False)

    def frames(text):
        return [line.split("(")[-1].split(")")[0] for line in text.splitlines() if ")[0x" in line]
    assert result.returncode == native.returncode
    assert frames(result.stderr) == frames(native.stderr)
    assert any(frame.startswith("crash_here") for frame in frames(result.stderr))
    assert named(merged()["phases"], "work")["flops"] == 4321
