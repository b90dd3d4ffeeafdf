"""Profiles that are valid but make no sense still give valid output, and keep the invariants."""
import json
import math
import os
import random
import re
from pathlib import Path

import h5py
import pytest

from harness import BUILD, mproof, run

ODD_REALS = [0, 0, 5e-324, 1e-300, 1e-9, 1, 1e9, 1e30]
ODD_COUNTS = [0, 1, 3, 64]
COUNTS = {"cores", "cores_used", "shared_cores", "threads", "line", "depth", "precision_bits",
          "vector_bits"}
MAY_BE_UNKNOWN = {"flops", "l1_bytes", "dram_read_bytes", "dram_write_bytes", "tool_ns", "flops_dp",
                  "flops_dp_scalar", "flops_fma", "l2_bytes", "mpi_seconds", "wait_seconds"}
EFFICIENCIES = ["load_balance", "communication_efficiency", "parallel_efficiency", "between_nodes",
                "within_nodes"]


def spoil(path, chance):
    share = chance.choice([0.02, 0.2, 0.9])
    with h5py.File(path, "r+") as file:
        for table in (file[name] for name in file if name != "strings"):
            rows = table[:]
            for column in rows.dtype.names:
                values = (ODD_REALS + [math.nan] * (column in MAY_BE_UNKNOWN and "/rank" in table.name)
                          if rows.dtype[column].kind == "f" else ODD_COUNTS * (column in COUNTS))
                for row in range(len(rows) if values else 0):
                    if chance.random() < share:
                        rows[column][row] = chance.choice(values)
            table[:] = rows


def refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_SEEDS", 10))))
def test_odd_values(seed):
    chance = random.Random(seed)
    for path in "a.h5", "b.h5":
        run(BUILD / "tests/agent/generate", "-r", chance.choice([3, 7]), "-n", 3, "-t", 2, "-p", 3,
            "-d", path)
        spoil(path, chance)
    Path("next.json").write_text('{"roofs": [{"name": "DRAM", "gbytes_per_s": 9}, '
                                 '{"name": "peak", "gflops": 9}], "cores": 2}')

    result = json.loads(mproof("merge", "a.h5", "--json").stdout, parse_constant=refuse_constant)
    for row in [result["job"], *result["nodes"], *result["phases"]]:
        assert all(row[key] is None or 0 <= row[key] <= 1 + 1e-9 for key in EFFICIENCIES)
        spread = [row[f"useful_seconds_{key}"] for key in ("min", "median", "max")]
        assert spread == [None] * 3 or spread == sorted(spread)
    for command in (["merge", "a.h5", "--node", "node[12]"], ["compare", "a.h5"],
                    ["compare", "a.h5", "b.h5"], ["export", "a.h5", "b.h5"], ["report", "a.h5", "-o-"]):
        text = mproof(*command).stdout.split("<script>")[0]
        assert not [line for line in text.splitlines() if re.search(r"\bnan\b|\binf\b|\(null\)", line)]
    projected = mproof("compare", "a.h5", "--project", "next.json", "--json", check=False)
    assert "cannot project" in projected.stderr or json.loads(projected.stdout)["changes"]
