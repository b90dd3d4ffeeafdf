"""An independent count of FLOPs: callgrind's executions of each instruction, named by objdump."""
import re
from collections import Counter, defaultdict
from pathlib import Path

from harness import mpirun, need, run

SLOT_BYTES = 32
MPI_LIBRARY = re.compile(r"/(libmpi|libopen-|libpmix|mca_|libhwloc)")
ARITHMETIC = re.compile(r"v?(?:(fn?m(?:add|sub|addsub|subadd)\d+)|h?add|h?sub|addsub|mul|div|"
                        r"r?sqrt|rcp|min|max)([sp])([sd])$")


def executions(path):
    """{object: {address: times}}; the line after "calls=" is a callee's total, not a count."""
    counts, after_call = defaultdict(Counter), False
    for line in Path(path).read_text(errors="replace").splitlines():
        if line.startswith("ob="):
            current = counts[line[3:]]
        elif line.startswith("0x") and not after_call:
            address, times = line.split()[:2]
            current[int(address, 16)] += int(times)
        after_call = line.startswith("calls=")
    return counts


def disassemble(path, addresses):
    """Just these instructions: each is cut out and padded to a slot of its own."""
    image = Path(path).read_bytes()
    loads = [[int(field, 16) for field in line.split()[1:5]]
             for line in run("readelf", "-lW", path).stdout.splitlines() if " LOAD " in line]
    offsets = [offset + address - start for address in addresses
               for offset, start, _, size in loads if start <= address < start + size]
    assert len(offsets) == len(addresses)
    Path("slots").write_bytes(b"".join(image[at:at + 15].ljust(SLOT_BYTES, b"\x90") for at in offsets))
    listing = run("objdump", "-D", "-b", "binary", "-m", "i386:x86-64", "--no-show-raw-insn", "slots")
    return [text for at, text in re.findall(r"^ *([0-9a-f]+):\t(.*)", listing.stdout, re.M)
            if int(at, 16) % SLOT_BYTES == 0]


def flops_of(instruction):
    mnemonic = instruction.split()[0]
    if re.match(r"fi?(add|sub|mul|div|sqrt)", mnemonic):
        return 1
    match = ARITHMETIC.match(mnemonic)
    if not match:
        return 0
    fused, shape, precision = match.groups()
    lanes = (32 if "ymm" in instruction else 16) // (8 if precision == "d" else 4)
    return (2 if fused else 1) * (lanes if shape == "p" else 1)


def count_flops(*command):
    mpirun(need("valgrind"), "-q", "--tool=callgrind", "--dump-instr=yes", "--dump-line=no",
           "--compress-pos=no", "--compress-strings=no", "--skip-plt=no", "--read-inline-info=no",
           "--callgrind-out-file=counts", *command, ranks=1, preload=False, timeout=900)
    return sum(flops_of(instruction) * times
               for path, counts in executions("counts").items()
               if Path(path).is_file() and not MPI_LIBRARY.search(path)
               for instruction, times in zip(disassemble(path, list(counts)), counts.values()))
