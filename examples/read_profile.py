#!/usr/bin/env python3
"""Reads a profile with h5py and pandas, and prints each marked phase's rate, intensity and balance.

usage: read_profile.py PROFILE
"""
import sys

import h5py
import pandas


def read_table(profile, name):
    """A table as a data frame, with texts in place of their numbers."""
    texts = profile["strings"][:].tobytes().decode(errors="backslashreplace").split("\0")
    frame = pandas.DataFrame(profile[name][:])
    for column, unit in zip(frame.columns, profile[name].attrs["units"]):
        if unit in ("text", b"text"):
            frame[column] = [texts[number] for number in frame[column]]
    return frame


def summarise_phases(profile):
    rows = read_table(profile, "rank_phases")
    rows["phase"] = read_table(profile, "phases")["name"].to_numpy()[rows["phase"]]
    rows["dram_bytes"] = rows["dram_read_bytes"] + rows["dram_write_bytes"]
    # The time that counting took is neither the program's work nor its elapsed time.
    rows["outside_mpi"] = rows["seconds"] - rows["mpi_seconds"].fillna(0)
    rows["useful"] = (rows["outside_mpi"] - rows["tool_ns"].fillna(0) / 1e9).clip(lower=0)

    phases = rows.groupby("phase")
    longest = phases[["seconds", "outside_mpi", "useful"]].max()
    own_seconds = longest["seconds"] - (longest["outside_mpi"] - longest["useful"])
    # NaN means unknown, and so is a sum over one.
    totals = phases[["flops", "dram_bytes", "mpi_seconds"]].agg(lambda rows: rows.sum(skipna=False))
    return pandas.DataFrame({
        "seconds": longest["seconds"],
        "gflops": totals["flops"] / own_seconds / 1e9,
        "intensity": totals["flops"] / totals["dram_bytes"].where(totals["dram_bytes"] > 0),
        "load_balance": (phases["useful"].mean() / longest["useful"]).where(totals["mpi_seconds"].notna()),
    }).sort_values("seconds", ascending=False)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with h5py.File(sys.argv[1], "r") as file:
        if not len(file["phases"]):
            sys.exit("The program marks no phases. For automatic ones, run mproof export --table rank_phases.")
        print(summarise_phases(file))
