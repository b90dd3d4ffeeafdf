"""The line with which scripts/test ends."""
from pathlib import Path

from harness import SOURCE, run

LOGS = {
    "pytest": ("FAIL", "1 failed, 3 passed, 2 skipped, 1 warning, 1 error in 61.20s (0:01:01)\n"),
    "cmocka": ("FAIL", "[  PASSED  ] 4 test(s).\n[  SKIPPED ] 1 test(s), listed below:\n"
                       "[  FAILED  ] tests: 2 test(s), listed below:\n[  FAILED  ] a_case\n"),
    "leaked": ("FAIL", "[  PASSED  ] 5 test(s).\nERROR: LeakSanitizer\n"),
    "script": ("PASS", ""),
    "absent": ("SKIP", "skipped: no pytest\n"),
}


def test_cases_are_counted_and_no_failure_is_lost():
    for name, (result, log) in LOGS.items():
        Path(f"{name}.trs").write_text(f":test-result: {result}\n:global-test-result: {result}\n")
        Path(f"{name}.log").write_text(log)
    counted = run("awk", "-f", SOURCE / "scripts" / "count-tests.awk", *Path().glob("*.trs"))
    assert counted.stdout == "13 passed, 5 failed, 4 skipped\n"
