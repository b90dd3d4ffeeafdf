#!/usr/bin/python3
"""Times mproof roofs, and sets the roofs beside the examples' rates and likwid-bench's."""
import json
import os
import re
import shutil
import tempfile
import time

from harness import BUILD, cpu_has, merged, mpirun, mproof, named, run

WIDEST = "avx512" if cpu_has("avx512f") else "avx"
PEAKS = {"DP scalar": "peakflops", "DP SSE": "peakflops_sse", "DP AVX": "peakflops_avx",
         "DP AVX FMA": "peakflops_avx_fma", "DP AVX-512 FMA": "peakflops_avx512_fma",
         "SP AVX-512 FMA": "peakflops_sp_avx512_fma"}
KILOBYTES_PER_CORE = {"L1": 24, "L2": 192, "L3": 4000, "DRAM": 400000}


def likwid(kernel, kilobytes, cores, label):
    """A fixed number of passes spares likwid-bench its slow search for one."""
    passes = max(5, 8000000 // kilobytes)
    output = run("likwid-bench", "-t", kernel, "-w", f"N:{kilobytes * cores}kB:{cores}",
                 "-i", passes).stdout
    return float(re.search(rf"{label}:\s+([\d.]+)", output)[1]) / 1000


def show_highest_dot(example, cores):
    mpirun(BUILD / "examples" / example, ranks=cores, env={"MPROOF_ROOFS": "auto"})
    phase = max(merged()["phases"], key=lambda phase: phase["roof_share"] or 0)
    print(f"{example}: the highest phase, {phase['name']}, is at {phase['roof_share']:.0%} of its roof")


def main():
    started = time.monotonic()
    result = json.loads(mproof("roofs", "--json").stdout)
    roofs, cores = result["roofs"], result["cores"]
    print(f"{len(roofs)} roofs on {cores} cores in {time.monotonic() - started:.2f} s, "
          f"{sum('disturbed' in roof for roof in roofs)} disturbed")
    for example in "triad", "cg":
        show_highest_dot(example, cores)
    if not shutil.which("likwid-bench"):
        return print("likwid-bench is not installed")

    def compare(name, ours, theirs):
        print(f"{name:16} {ours:8.1f}   likwid-bench {theirs:8.1f}   {ours / theirs:4.0%}")

    for roof in roofs:
        if roof["name"] in PEAKS:
            compare(roof["name"], roof["gflops"],
                    likwid(PEAKS[roof["name"]], 24, cores, "MFlops/s"))
    for level, kilobytes in KILOBYTES_PER_CORE.items():
        compare(level, named(roofs, level)["gbytes_per_s"],
                likwid(f"load_{WIDEST}", kilobytes, cores, "MByte/s"))


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    main()
