"""Writes random x86-64 functions that use registers, flags and memory as no compiler would.

Each takes the state that differential.c lays out, and adds its own FLOPs up in r15.
"""
import random

REGISTERS = ["rax", "rcx", "rdx", "rbx", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12"]
LOW_HALVES = ["eax", "ecx", "edx", "ebx", "ebp", "esi", "edi", "r8d", "r9d", "r10d", "r11d", "r12d"]
LOW_BYTES = ["al", "cl", "dl", "bl", "bpl", "sil", "dil", "r8b", "r9b", "r10b", "r11b", "r12b"]
CONDITIONS = ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"]
SAVED = ["rbx", "rbp", "r12", "r13", "r14", "r15"]


class Generator:
    """r14 points to scratch memory, and r13 is a small index into it."""

    def __init__(self, seed, features):
        self.random = random.Random(seed)
        self.features = features
        self.labels = 0
        self.callees = []

    def label(self):
        self.labels += 1
        return f".L{self.labels}"

    def memory(self):
        offset = 8 * self.random.randrange(64)
        return self.random.choice([f"[r14+{offset}]", f"[r14+r13*8+{offset}]", "[r14+r13*8]",
                                   f"[rip+shared+{offset}]", f"[rip+shared+{offset}]"])

    def integer(self):
        pick = self.random.choice
        a, b, e, f = pick(REGISTERS), pick(REGISTERS), pick(LOW_HALVES), pick(LOW_HALVES)
        alu = pick(["add", "sub", "adc", "sbb", "and", "or", "xor", "cmp", "test", "mov"])
        shift = pick(["shl", "shr", "sar", "rol", "rcr"])
        at, condition = self.memory(), pick(CONDITIONS)
        return pick([
            f"{alu} {a}, {b}", f"{alu} {e}, {f}", f"{alu} {pick(LOW_BYTES)}, {pick(LOW_BYTES)}",
            f"{alu} {a}, {at}", f"{alu} {at}, {a}", f"{alu} dword ptr {at}, 305419896",
            f"{pick(['inc', 'dec', 'neg', 'not', 'bswap'])} {a}", f"inc qword ptr {at}",
            f"{shift} {a}, cl", f"{shift} {e}, {self.random.randrange(34)}", f"imul {a}, {at}, 77",
            f"mul qword ptr {at}", f"cmov{condition} {e}, {at}", f"set{condition} byte ptr {at}",
            f"bsf {a}, {at}", f"bt {a}, {b}", f"xchg {a}, {at}", f"lock cmpxchg {at}, {a}",
            f"lock xadd {at}, {e}", f"lea {a}, {at}", f"lea {e}, {at}", "cmc", "lahf", "sahf", "cqo",
            f"mov {a}, {self.random.getrandbits(63)}", f"movzx r13d, {pick(LOW_BYTES)}",
            f"push qword ptr {at}; pop {a}", f"pushfq; pop qword ptr {at}",
            f"mov [rsp-24], {a}; add {b}, {at}; add {b}, [rsp-24]", f"movq xmm3, {a}",
            f"mov {a}, fs:0x28; xor {a}, fs:0x28"])

    def floating(self):
        x, y, z = (self.random.randrange(16) for _ in range(3))
        at = self.memory()
        choices = [(f"addsd xmm{x}, {at}", 1), (f"mulps xmm{x}, xmm{y}", 4), (f"movups {at}, xmm{x}", 0),
                   (f"ucomisd xmm{x}, {at}", 0), (f"movups xmm{x}, {at}", 0),
                   (f"fld qword ptr {at}; fadd st(0), st(0); fstp qword ptr {at}", 1)]
        if "avx2" in self.features:
            choices += [(f"vfmadd231pd ymm{x}, ymm{y}, {at}", 8), (f"vmovups {at}, ymm{x}", 0),
                        (f"vshufps ymm{x}, ymm{y}, {at}, 27", 0), (f"andn rbx, rsi, {at}", 0),
                        (f"vpsrld ymm9, ymm{y}, 25; vpcmpeqd ymm1, ymm1, ymm1; "
                         "vgatherdps ymm2, [r14+ymm9*8+16], ymm1", 0)]
        if "avx512f" in self.features:
            mask = self.random.randrange(1, 3)
            choices += [(f"vaddpd zmm{x + 16}{{k{mask}}}, zmm{y}, {at}", 8),
                        (f"vfmadd213ps zmm{x}{{k{mask}}}{{z}}, zmm{y + 16}, zmm{z}", 32),
                        (f"kmovw k{mask}, {self.random.choice(LOW_HALVES)}", 0),
                        (f"vmovups {at}{{k{mask}}}, zmm{x + 16}", 0),
                        (f"vpsrlq zmm25, zmm{y}, 57; kxnorw k3, k3, k3; "
                         f"vscatterqpd [r14+zmm25*8]{{k3}}, zmm{x}", 0)]
        code, flops = self.random.choice(choices)
        return f"{code}; lea r15, [r15+{flops}]"

    def string(self):
        operation = self.random.choice(["rep movsq", "rep stosb", "repe cmpsb", "repne scasb"])
        direction = self.random.choice(["cld", "std"])
        return (f"lea rsi, [r14+2048]; lea rdi, [r14+r13+1024]; mov ecx, {self.random.randrange(9)}; "
                f"{direction}; {self.integer_apart_from_strings()}; {operation}; cld")

    def integer_apart_from_strings(self):
        skip = self.label()
        return f"j{self.random.choice(CONDITIONS)} {skip}; add rbx, {self.memory()}; {skip}:"

    def call(self, depth):
        callee, slot, away = self.label(), self.label(), self.label()
        body = self.sequence(depth + 1)
        kind = self.random.randrange(7)
        ending = ["ret 8", f"lea r12, [rip+{away}]; mov [rsp], r12; ret"][kind] if kind < 2 else "ret"
        self.callees.append(f"{callee}: {body}; {ending}\n.data; {slot}: .quad {callee}; .text")
        return [f"push rax; call {callee}", f"call {callee}; not rax; {away}:",
                f"call [rip+{slot}]", f"lea r11, [rip+{callee}]; call r11",
                f"lea rax, [rip+{slot}-8]; call [rax+8]", f"call {callee}",
                # Its usual caller ignores the flags that it returns, and the other one does not.
                f"push 5; {away}: call {callee}; sub qword ptr [rsp], 1; jnz {away}; "
                f"lea rsp, [rsp+8]; call {callee}; pushfq; pop rbx"][kind]

    def control(self, depth):
        first, second, end = self.label(), self.label(), self.label()
        condition, trips = self.random.choice(CONDITIONS), self.random.randrange(1, 20)
        kind = self.random.randrange(7)
        if kind > 4:
            return self.call(depth)
        body = self.sequence(depth + 1)
        return [
            f"j{condition} {end}; {body}; {end}:",
            f"jrcxz {first}; jmp {second}; {first}: jmp {end}; {second}: {body}; {end}:",
            f"push {trips}; {first}: {body}; dec qword ptr [rsp]; jnz {first}; lea rsp, [rsp+8]",
            f"mov ecx, {trips}; {first}: adc rax, [r14+rcx*8]; loop {first}; {body}",
            f"lea r9, [rip+{first}]; lea r8, [rip+{end}]; cmov{condition} r9, r8; jmp r9; "
            f"{first}: {body}; {end}:"][kind]

    def sequence(self, depth):
        makers = [self.integer] * 10 + [self.floating] * 4 + [self.string]
        makers += [lambda: self.control(depth)] * (6 - 2 * depth)
        return "\n".join(self.random.choice(makers)() for _ in range(self.random.randrange(1, 9))) + "\n"

    def function(self, name):
        body = "".join(self.sequence(0) for _ in range(3))
        return "\n".join([
            f"{name}:", *(f"push {reg}" for reg in SAVED), "push rdi; mov r15, rdi",
            "lea r14, [r15+4096]; xor r13d, r13d; mov eax, 0xe7; xor edx, edx; xrstor [r15+512]",
            *(f"mov {reg}, [r15+{8 * i}]" for i, reg in enumerate(REGISTERS)),
            "cmp rax, rbx; mov r15d, 0", body, "xchg r15, [rsp]",
            *(f"mov [r15+{8 * i}], {reg}" for i, reg in enumerate(REGISTERS)),
            "pushfq; pop qword ptr [r15+96]; pop qword ptr [r15+104]",
            "mov eax, 0xe7; xor edx, edx; xsave [r15+512]",
            *(f"pop {reg}" for reg in reversed(SAVED)), "ret"])


def assembly(seed, count, features):
    generator = Generator(seed, features)
    functions = [generator.function(f"function{i}") for i in range(count)]
    table = ", ".join(f"function{i}" for i in range(count))
    return "\n".join([
        ".intel_syntax noprefix; .text", *functions, *generator.callees,
        f".data; .globl functions; functions: .quad {table}, 0",
        ".globl shared_memory; shared_memory: .quad shared; shared: .zero 1024",
        ".size functions, shared_memory - functions; .size shared_memory, 8",
        '.section .note.GNU-stack, "", @progbits', ""])
