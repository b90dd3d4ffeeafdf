"""Gives a real job's profile the times of an ideal machine, which follow from its counts alone.

Tests of advice then hold whatever else runs here. tests/bench/advice.py uses the real clock.
"""
import json
from pathlib import Path

import h5py
import numpy

from harness import merged

SCALAR_GFLOPS, DRAM_GBYTES_PER_S, GATHER_SECONDS, CALL_SECONDS = 2, 10, 4e-9, 1e-6
SPLIT_COLUMNS = [f"{kind}_seconds" for kind in
                 ("file_io", "system_call", "page_fault", "blocked", "descheduled")]
ROOFS = {"replace": True, "cores": 1, "roofs": [
    {"name": "DRAM", "gbytes_per_s": DRAM_GBYTES_PER_S},
    *({"name": f"{bits}", "gflops": SCALAR_GFLOPS * (bits / 64 or 1), "precision_bits": 64,
       "vector_bits": bits} for bits in (0, 128, 256, 512))]}


def loop_seconds(rows):
    instructions = rows["flops_dp_scalar"] + sum(rows[f"flops_dp_{bits}"] * 64 / bits
                                                 for bits in (128, 256, 512))
    traffic = rows["dram_read_bytes"] + rows["dram_write_bytes"]
    return numpy.fmax(instructions / SCALAR_GFLOPS, traffic / DRAM_GBYTES_PER_S) / 1e9 \
        + rows["gathers"] * GATHER_SECONDS


def set_times(rows, useful, groups, transfers=0):
    """The rows of a group end together, with the last."""
    rows["seconds"] = [useful[groups == group].max() + transfers for group in groups]
    rows["mpi_seconds"] = rows["seconds"] - useful
    rows["wait_seconds"] = numpy.fmax(rows["mpi_seconds"] - transfers, 0)
    rows["tool_ns"] = 0


def analysed(slower=None):
    """What mproof merge says of run.h5 then. `slower` maps a rank to how much longer it takes."""
    with h5py.File("run.h5", "r+") as file:
        code, threads, ranks, phases, calls, nodes = (
            file[name][:] for name in ("code", "threads", "ranks", "rank_phases", "calls", "nodes"))
        # The cores in use are seen through the scheduler, so give each thread that computed its own.
        ranks["cores"] = numpy.bincount(threads["rank"], threads["flops"] > 0).clip(1)
        nodes["cores_used"] = numpy.bincount(ranks["node"], ranks["cores"])
        for column in *SPLIT_COLUMNS, "queued_seconds":
            ranks[column] = 0
        code["self_seconds"] = code["total_seconds"] = loop_seconds(code)
        seconds_per_flop = code["self_seconds"][code["depth"] == 0].sum() / ranks["flops"].sum()
        pace = seconds_per_flop * numpy.array([(slower or {}).get(rank, 1) for rank in ranks["rank"]])

        threads["busy_seconds"] = threads["flops"] * pace[threads["rank"]]
        threads["wait_seconds"] = calls["wait_seconds"] = 0
        calls["seconds"] = calls["calls"] * CALL_SECONDS
        set_times(ranks, ranks["flops"] * pace, numpy.zeros(len(ranks)),
                  calls["seconds"].sum() / len(ranks))
        set_times(phases, phases["flops"] * pace[phases["rank"]], phases["phase"])
        for name, rows in (("code", code), ("threads", threads), ("ranks", ranks),
                           ("rank_phases", phases), ("calls", calls), ("nodes", nodes)):
            file[name][:] = rows
    Path("roofs.json").write_text(json.dumps(ROOFS))
    return merged("run.h5", "--roofs", "roofs.json")
