"""mproof doctor, on this machine and on played ones."""
import json
import os
import shutil

import pytest
from pytest import approx

import harness
from harness import named
from machines import CPUS, Machine, needs_double, x86


@harness.x86_only
def test_the_engine_is_checked_through_a_real_job_from_a_moved_install(tmp_path):
    moved = shutil.copytree(harness.PREFIX, tmp_path / "moved here", symlinks=True)
    os.mkdir("scratch")
    result = harness.run(moved / "bin/mproof", "doctor", "--json",
                         env={"TMPDIR": str(tmp_path / "scratch"), "MPROOF_COUNTERS": "none"})
    report = json.loads(result.stdout)
    assert [source["name"] for source in report["sources"]] == ["papi", "software", "uncore", "core", "model"]
    assert all(source["works"] != bool(source["reason"]) for source in report["sources"])
    assert "MPI" in report["mpi"] and report["cpu"]["name"] and not result.stderr

    software = named(report["sources"], "software")["checks"]
    assert {"DP scalar", "SP SSE", "DP from memory", "update"} <= {row["kernel"] for row in software}
    for row in software:
        assert row["counted"] == approx(row["expected"], rel=0 if row["metric"] == "FLOPs" else 1e-4)
    model = named(report["sources"], "model")["checks"]
    assert len(model) == 3 and all(row["counted"] == approx(row["expected"], rel=0.15) for row in model)
    assert not [name for name in os.listdir("scratch") if "mproof" in name]
    assert sorted(os.listdir()) == ["moved here", "scratch"]


@needs_double
def test_working_hardware_shows_its_events_and_expected_against_counted():
    text = Machine("skylake").doctor().stdout
    assert "Intel Skylake SP" in text and "FLOPs: papi; DRAM bytes: uncore" in text
    assert "multiplexed" in text and "skx_unc_imc*::UNC_M_CAS_COUNT:RD" in text
    hardware = text[text.index("(papi): works"):text.index("(software)")]
    (row,) = [line.split() for line in hardware.splitlines() if "SP SSE  " in line]
    assert row[-3] == row[-2] != "0" and row[-1] == "+0.00%"


@needs_double
@pytest.mark.parametrize("cpu, paranoid, source, reason, remedy", [
    ("zen 4", 4, "papi", "above 2", "sysctl -w kernel.perf_event_paranoid=2"),
    ("zen 4", 2, "uncore", "above 0", "sysctl -w kernel.perf_event_paranoid=0"),
    (CPUS["zen 4"].but(boxes={}), 0, "uncore", "no memory controllers", "amd_uncore"),
    (None, 2, "papi", "no hardware counters", "pmu=on"),
    (None, 4, "papi", "no hardware counters", "pmu=on"),
    (CPUS["zen 4"].but(cpuinfo=x86("Other", 1, 1)), 0, "core", "no recipe", "MPROOF_RECIPES"),
], ids=["locked", "no controllers for users", "no driver", "virtual", "virtual and locked", "unknown"])
def test_an_obstacle_comes_with_the_change_that_removes_it(cpu, paranoid, source, reason, remedy):
    row = named(Machine(cpu, paranoid).validate()["sources"], source)
    assert not row["works"] and reason in row["reason"] and remedy in row["remedy"]


@needs_double
def test_the_remedy_is_printed_and_takes_effect_at_once():
    machine = Machine("zen 5", paranoid=2)
    text = " ".join(machine.doctor().stdout.split())
    assert "to fix As root: sysctl -w kernel.perf_event_paranoid=0" in text
    assert "by their encodings" in text and "DRAM bytes: core" in text
    machine.write("proc/sys/kernel/perf_event_paranoid", "0\n")
    assert machine.job(("await", 0), ranks=1)["job"]["dram_source"] == "uncore"
