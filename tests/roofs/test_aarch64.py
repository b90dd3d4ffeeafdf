"""The NEON and SVE kernels under QEMU: the instructions that each runs add up to what it declares."""
import re
from pathlib import Path

import pytest

from harness import SOURCE, TESTS, need, run


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """Its path, the address of `boundary`, and the instructions of the kernels by their addresses."""
    path = tmp_path_factory.mktemp("aarch64") / "kernels"
    need("qemu-aarch64")
    run(need("aarch64-linux-gnu-gcc"), "-O2", "-static", f"-I{SOURCE}", TESTS / "roofs/aarch64_kernels.c",
        SOURCE / "roofs/kernels/aarch64/kernels.c", "-o", path)
    symbols = [line.split() for line in run("aarch64-linux-gnu-nm", "-S", path).stdout.splitlines()]
    spans = {words[3]: (int(words[0], 16), int(words[0], 16) + int(words[1], 16)) for words in symbols
             if len(words) == 4 and re.fullmatch(r"boundary|[a-z0-9]+_(scalar|neon|sve)(_fma)?", words[3])
             and not words[3].startswith("_")}
    listing = run("aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn",
                  f"--stop-address={max(end for _, end in spans.values())}", path).stdout
    instructions = {int(address, 16): text for address, text in re.findall(r"(?m)^ +([0-9a-f]+):\t(.*)", listing)}
    return path, spans, instructions


def cost(instruction, sve_bits):
    """FLOPs and operand bytes. Registers that are saved on the stack are no part of the work."""
    arithmetic = re.match(r"(fadd|fmul|fmadd|fmla)\t([dsvz])\d+(?:\.\d*([ds]))?", instruction)
    if arithmetic:
        name, register, lane = arithmetic.groups()
        lanes = {"v": 128, "z": sve_bits}[register] // {"d": 64, "s": 32}[lane] if lane else 1
        return lanes * (2 if name in ("fmadd", "fmla") else 1), 0
    if re.match(r"(ld1d|st1d)\t", instruction):
        return 0, sve_bits // 8
    return 0, 32 if re.match(r"(ldp|stp)\tq0", instruction) else 0


@pytest.mark.parametrize("sve_bits", [0, 128, 256, 384, 512, 2048])
def test_each_kernel_does_what_it_declares(program, sve_bits):
    path, spans, instructions = program
    cpu = f"max,sve-default-vector-length={sve_bits // 8}" if sve_bits else "neoverse-n1"
    one_by_one = "-one-insn-per-tb" if "-one-insn-per-tb" in run("qemu-aarch64", "-h", check=False).stdout else "-singlestep"
    ranges = ",".join(f"{start:#x}+{end - start:#x}" for start, end in spans.values())
    declared = run("qemu-aarch64", "-cpu", cpu, one_by_one, "-d", "exec,nochain", "-dfilter", ranges,
                   "-D", "trace", path).stdout
    counted, used_sve_moves = [], False
    for address in re.findall(r"(?m)^Trace .*?\[[0-9a-f]+/([0-9a-f]+)/", Path("trace").read_text()):
        instruction = instructions[int(address, 16)]
        if int(address, 16) == spans["boundary"][0]:
            counted.append((0, 0))
        counted[-1] = tuple(map(sum, zip(counted[-1], cost(instruction, sve_bits))))
        used_sve_moves |= instruction.startswith("ld1d")

    rows = [line.split(",") for line in declared.splitlines()]
    assert counted == [(int(flops), int(moved)) for _, _, flops, moved in rows] and (0, 0) not in counted
    assert {name: int(bits) for name, bits, _, _ in rows if "SVE" in name} == dict.fromkeys(
        ["DP SVE", "DP SVE FMA", "SP SVE", "SP SVE FMA"] * bool(sve_bits), sve_bits)
    assert used_sve_moves == (sve_bits in (256, 512))
