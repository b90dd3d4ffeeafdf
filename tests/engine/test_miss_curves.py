"""The traffic of known patterns behind caches of other sizes, from one run."""
import json
from pathlib import Path

import pytest

from engine.test_counts import CACHE_BYTES, run_patterns
from harness import mproof, x86_only

pytestmark = x86_only

# For a cache of so many times the run's: the traffic, as a multiple of that in the run.
SIZES = [1 / 4, 1 / 2, 2, 8]
EXPECTED = {
    "triad": [1, 1, 1, 1],
    "just_beyond": [1, 1, 0, 0],
    "sum": [1, 1, 1, 0],
    "in_place": [1, 1, 1, 0],
    "random_reads": [15 / 12, 14 / 12, 8 / 12, 0],
    "streaming": [1, 1, 1, 0.5],
}


@pytest.mark.parametrize("model", ["sampled", "always"])
def test_traffic_at_other_sizes(model):
    _, moved = run_patterns(0.1 if model == "sampled" else 0.04, *EXPECTED, "just_fits", MPROOF_MODEL=model)
    (path,) = Path().glob("*.h5")
    curves = json.loads(mproof("export", path, "--table", "miss_curves", "--format", "json").stdout)
    at = {(row["phase"], row["relative_size"]): row for row in curves}
    assert at[None, 1]["cache_bytes"] == CACHE_BYTES
    for name, factors in EXPECTED.items():
        for size, factor in zip(SIZES, factors):
            row, own = at[name, size], sum(moved[name])
            assert row["dram_bytes_low"] - 0.1 * own <= factor * own <= row["dram_bytes_high"] + 0.1 * own, row
            if model == "always":
                assert row["dram_bytes"] == pytest.approx(factor * own, abs=0.1 * own), row
    assert at["just_fits", 1 / 2]["miss_ratio"] == pytest.approx(4 / 3, rel=0.1)
    chart = mproof("export", path, "--chart", "miss-curves").stdout
    assert all(text in chart for text in ("Whole job", "just_beyond", "4 MiB", "this run")) and "nan" not in chart

    Path("next.json").write_text(json.dumps({"caches": [{"name": "L3", "bytes": CACHE_BYTES / 2}]}))
    Path("own.json").write_text(json.dumps({"roofs": [{"name": "DRAM", "gbytes_per_s": 1}, {"name": "peak", "gflops": 99}]}))
    changes = json.loads(mproof("compare", path, "--json", "--roofs", "own.json", "--project", "next.json").stdout)["changes"]
    (fits,) = [row for row in changes if row["phase"] == "just_fits" and row["projected"]]
    assert fits["dram_bytes"] == pytest.approx(at["just_fits", 1 / 2]["dram_bytes"])
    assert fits["speedup_over_first"] < 1 and fits["cause"] == "traffic"
