#!/usr/bin/python3
"""What counting with hardware costs a rank.

The kernel is the real one, but each hardware event is swapped for a software event, so this runs
without a PMU. A real counter adds the cost of reading its register.
"""
import os
import statistics
import sys
import tempfile

import harness

sys.path.append(str(harness.TESTS / "papi"))
from machines import Machine

RUNS = 7
CASES = [("no counters", "zen 4", "none"), ("3 + 2 events", "zen 4", "papi"),
         ("6 + 2 events", "sapphire rapids", "papi")]


def measure(cpu, mode):
    machine = Machine(cpu, paranoid=2)
    machine.doctor()
    program = harness.build("bench/counters.c")
    env = {"DOUBLE_REAL_KERNEL": 1, "MPROOF_COUNTERS": mode}
    runs = [machine.mpirun(program, ranks=1, env=env).stdout.split() for _ in range(RUNS)]
    assert harness.merged()["job"]["flops_source"] == (None if mode == "none" else "papi")
    return [statistics.median(map(float, column)) for column in zip(*runs)]


def main():
    harness.run("make", "-C", harness.BUILD, "tests/papi/double.la", "tests/papi/mproof-validate")
    print(f"{'':28}{'MPI_Init ms':>12}{'peak MiB':>10}{'allreduce ns':>14}"
          f"{'rare pair ns':>14}{'frequent pair ns':>18}")
    with tempfile.TemporaryDirectory() as scratch:
        for index, (title, cpu, mode) in enumerate(CASES):
            os.mkdir(f"{scratch}/{index}")
            os.chdir(f"{scratch}/{index}")
            figures = measure(cpu, mode)
            print(f"{title:28}" + "".join(
                f"{figure:{width}.1f}" for figure, width in zip(figures, (12, 10, 14, 14, 18))))


if __name__ == "__main__":
    main()
