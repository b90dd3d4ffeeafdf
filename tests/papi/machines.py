"""Machines for the double to play: what each encoding counts there, apart from mproof's recipes."""
import collections
import dataclasses
import functools
import json
import shutil
import platform
import re
import struct
from pathlib import Path

import harness

QUANTITIES = ["dp", "dp128", "dp256", "dp512", "sp", "sp128", "sp256", "sp512", "scalar_ops",
              "packed_ops", "read", "written", "updated", "remote_read", "remote_written", "fast_read",
              "fast_written", "ns"]
LANES = dict(dp=1, dp128=2, dp256=4, dp512=8, sp=1, sp128=4, sp256=8, sp512=16)
HARDWARE, RAW, FIRST_BOX, ALL_BOXES = 0, 4, 20, -1
FAULTS = ["none", "falling", "stale counts", "stale readings", "no running time", "unreadable", "slow readings"]
LINE = 1 / 64

needs_double = harness.x86_only


@dataclasses.dataclass
class Cpu:
    cpuinfo: str
    pmus: str  # libpfm4's, separated by spaces
    counters: int
    events: dict  # config, or (config, config1), to what a unit of each quantity adds
    boxes: dict = dataclasses.field(default_factory=dict)  # PMU to (how many, events)
    vector_bits: int = 512
    box_counters: int = 4
    fixed_counters: bool = True

    def but(self, **changes):
        return dataclasses.replace(self, **changes)


def x86(vendor, family, model, stepping=1):
    return (f"processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\n"
            f"model name\t: Played\nstepping\t: {stepping}\ncpu MHz\t\t: 2000.000\n\n")


def intel(model, stepping=1):
    return x86("GenuineIntel", 6, model, stepping)


def arm(implementer, part):
    return f"processor\t: 0\nCPU implementer\t: {implementer:#x}\nCPU part\t: {part:#05x}\n\n"


def masked(event, bits):
    """Every unit mask of an event, each counting the sum of its bits."""
    return {mask << 8 | event: {name: rate for bit, counts in enumerate(bits) if mask >> bit & 1
                                for name, rate in counts.items()} for mask in range(1, 256)}


def instructions(*classes):
    return [{name: 1 / LANES[name]} for name in classes]


def cas(read, write, channels, pmu="uncore_imc_%d", prefix="", size=64):
    return {pmu: (channels, {read: {prefix + "read": 1 / size / channels},
                             write: {prefix + "written": 1 / size / channels}})}


FP_ARITH = masked(0xC7, instructions("dp", "sp", "dp128", "sp128", "dp256", "sp256", "dp512", "sp512"))
ALL_FLOPS = dict.fromkeys(LANES, 1)
DP_FLOPS = {name: 1 for name in LANES if name.startswith("dp")}
SP_FLOPS = {name: 1 for name in LANES if name.startswith("sp")}
READS, HALF_THE_READS = {"read": LINE}, {"read": LINE / 2}


def imc(prefix, channels):
    return " ".join(f"{prefix}{channel}" for channel in range(channels))


def offcore(event, sees_updates=False):
    """Intel's table says that the second counts requests for ownership, which an update does not make."""
    reads = 0x73C000477 if event == 0x1B7 else 0x73C004477
    return {**FP_ARITH, (event, reads): READS, (event, 0xFBFF80822): {"written": LINE, "updated": 0 if sees_updates else -LINE}}


def fabric(events):
    return {"amd_df": (1, events)}


def zen(family, model, pmu, events, boxes, **more):
    return Cpu(x86("AuthenticAMD", family, model), pmu, 6, events, boxes, fixed_counters=False,
               **{"vector_bits": 256, **more})


def knights_memory(miss_ratio=None):
    """Flat mode, or with a miss ratio cache mode, where all traffic is MCDRAM's at first."""
    if miss_ratio is None:
        ddr, fast, misses = cas(0x103, 0x203, 6), cas(0x101, 0x102, 8, "uncore_edc_eclk_%d", "fast_"), {}
    else:
        misses = {"read": miss_ratio * LINE / 16}
        ddr = {"uncore_imc_%d": (6, {0x103: {"read": miss_ratio * LINE / 6}, 0x203: {}})}
        fast = {"uncore_edc_eclk_%d": (8, {0x101: {"read": LINE / 8},
                                           0x102: {"written": LINE / 8, "read": miss_ratio * LINE / 8}})}
    return {**ddr, **fast, "uncore_edc_uclk_%d": (8, {0x402: misses, 0x802: misses})}


# 0x37 is played without prefetches, which bring in most of a stream. The bus moves 32 bytes a beat.
NEOVERSE_TRAFFIC = {0x37: {"read": LINE / 10}, 0x60: {"read": 1 / 32}, 0x61: {"written": 1 / 32},
                    0x17: READS, 0x18: {"written": LINE}}


def neoverse(part, bits):
    """Its widest kernels count as SVE, once for each 128 bits, and narrower ones as NEON."""
    is_sve = {name: name.endswith(str(bits)) for name in LANES}
    return Cpu(arm(0x41, part), "", 6, {0x80C1: {name: 1 for name in LANES if not is_sve[name]},
                                        0x80C0: {name: 128 / bits for name in LANES if is_sve[name]},
                                        **NEOVERSE_TRAFFIC}, vector_bits=bits)


def mesh(node_type):
    return {"arm_cmn_%d": (1, {0xD << 16 | node_type: {"read": LINE, "written": LINE}})}


SANDY_FLOPS = dict(zip([0x8010, 0x1010, 0x211, 0x2010, 0x4010, 0x111],
                       instructions("dp", "dp128", "dp256", "sp", "sp128", "sp256")))
ZEN2_FABRIC = fabric({config: {"read": LINE / 8, "written": LINE / 8} for config in
                      (0x3807, 0x3847, 0x3887, 0x38C7, 0x100003807, 0x100003847, 0x100003887,
                       0x1000038C7)})
ZEN4_FABRIC = fabric({(0x1F + 0x40 * n) % 256 | (n // 4) << 32 | mask: {quantity: LINE / 12}
                      for n in range(12)
                      for mask, quantity in ((0x700FE00, "read"), (0x700FF00, "written"),
                                             (0xB00FE00, "remote_read"), (0xB00FF00, "remote_written"))})
# Intel's PCM takes each command to HBM for 32 bytes.
XEON_MAX_HBM = cas(0xCF05, 0xF005, 4, "uncore_hbm_%d", "fast_", size=32)
UMC = cas(0x10A, 0x20A, 12, "amd_umc_%d")
KNIGHTS_EVENTS = {0x20C2: {"scalar_ops": 1}, 0x40C2: {"packed_ops": 1},
                  (0x1B7, 0x181808000): READS, (0x2B7, 0x180608000): {"fast_read": LINE}}

CPUS = {
    "sandy bridge": Cpu(intel(0x2D), "snb_ep " + imc("snbep_unc_imc", 4), 8,
                        {**SANDY_FLOPS, (0x1B7, 0x3FFFC001B3): READS}, cas(0x304, 0xC04, 4), 256),
    "ivy bridge": Cpu(intel(0x3E), "ivb_ep " + imc("ivbep_unc_imc", 4), 8,
                      {**SANDY_FLOPS, (0x1B7, 0x3FFFC001B3): READS}, cas(0x304, 0xC04, 4), 256),
    "haswell": Cpu(intel(0x3F), "hsw_ep " + imc("hswep_unc_imc", 4), 4,
                   {(0x1B7, 0x3FB84001B3): READS}, cas(0x304, 0xC04, 4), 256),
    "broadwell": Cpu(intel(0x4F), "bdw_ep " + imc("bdx_unc_imc", 4), 8,
                     {**FP_ARITH, (0x1B7, 0x3FBC0001B3): READS}, cas(0x304, 0xC04, 4), 256),
    "skylake": Cpu(intel(0x55, 4), "skx " + imc("skx_unc_imc", 6), 4,
                   {**FP_ARITH, (0x1B7, 0x3F940005B3): READS}, cas(0x304, 0xC04, 6)),
    "cascade lake": Cpu(intel(0x55, 7), "clx " + imc("skx_unc_imc", 6), 8,
                        {**FP_ARITH, (0x1B7, 0x3F940005B3): READS}, cas(0x304, 0xC04, 6)),
    "ice lake": Cpu(intel(0x6A), "icx", 8, offcore(0x1B7), cas(0xF04, 0x3004, 8)),
    "sapphire rapids": Cpu(intel(0x8F), "spr", 8, offcore(0x12A), cas(0xCF05, 0xF005, 8)),
    "emerald rapids": Cpu(intel(0xCF), "", 8, offcore(0x12A), cas(0xCF05, 0xF005, 8)),
    "granite rapids": Cpu(intel(0xAD), "", 8, offcore(0x12A), {"uncore_imc_%d": (12, {
        config: {quantity: LINE / 24} for config, quantity in
        ((0xCF05, "read"), (0xCF06, "read"), (0xF005, "written"), (0xF006, "written"))})}),
    "knights landing": Cpu(intel(0x57), " ".join([
        "knl", imc("knl_unc_imc", 6), imc("knl_unc_edc_eclk", 8), imc("knl_unc_edc_uclk", 8)]),
        2, KNIGHTS_EVENTS, knights_memory()),
    "zen 1": zen(0x17, 1, "amd64_fam17h_zen1",
                 {0xF003: DP_FLOPS, 0xF03: SP_FLOPS, 0xFF03: ALL_FLOPS, 0x4843: {},
                  0x485A: HALF_THE_READS, 0x3F72: HALF_THE_READS},
                 fabric(dict.fromkeys((0x3807, 0x3847), {"read": LINE / 2, "written": LINE / 2}))),
    "zen 2": zen(0x17, 0x31, "amd64_fam17h_zen2",
                 {0xF03: ALL_FLOPS, 0x4843: {}, 0x485A: HALF_THE_READS, 0x1F72: HALF_THE_READS},
                 ZEN2_FABRIC),
    "zen 3": zen(0x19, 1, "amd64_fam19h_zen3",
                 {0xF03: ALL_FLOPS, 0x4844: HALF_THE_READS, 0x1F72: HALF_THE_READS}, ZEN2_FABRIC),
    "zen 4": zen(0x19, 0x11, "amd64_fam19h_zen4",
                 {0x1F03: ALL_FLOPS, 0x4844: HALF_THE_READS, 0x1F72: HALF_THE_READS}, UMC,
                 vector_bits=512),
    "zen 5": zen(0x1A, 2, "", {0xF03: ALL_FLOPS, 0x8F03: {"dp": 1}, 0xAF03: {**DP_FLOPS, "dp": 0},
                               0x100004865: READS}, UMC, vector_bits=512),
    "neoverse n1": Cpu(arm(0x41, 0xD0C), "", 6, NEOVERSE_TRAFFIC, mesh(0x5), 128),
    "neoverse v1": neoverse(0xD40, 256).but(boxes=mesh(0x5)),
    "graviton 4": neoverse(0xD4F, 128).but(boxes=mesh(0x200)),
    "grace": neoverse(0xD4F, 128).but(boxes={"nvidia_scf_pmu_%d": (1, {
        0x1A5: {"read": 1 / 32}, 0x1DB: {"written": 1}})}),
    "a64fx": Cpu(arm(0x46, 1), "", 8, {
        0x80C1: {"dp": 1, "sp": 1}, 0x80C0: {name: 1 / 4 for name in LANES if LANES[name] > 1},
        0x80C7: {"dp": 1}, 0x80C6: {name: 1 / 4 for name in DP_FLOPS if name != "dp"},
        0x17: {"read": 2 / 256}, 0x325: {"read": 0.5 / 256}, 0x326: {"read": 0.5 / 256},
        0x18: {"written": 1 / 256}}),
    "power9": Cpu("processor\t: 0\ncpu\t\t: POWER9\nrevision\t: 2.2 (pvr 004e 1202)\n\n", "", 1,
                  {0x45050: {"dp": 1, "sp": 1}, 0x4D052: {"dp128": 1 / 2},
                   0x45052: {"sp128": 1 / 4}, 0x4D054: {}}, vector_bits=128),
}
# No source rules out that some of these CPUs count updates too.
COUNTS_WRITES = CPUS["ice lake"].but(events=offcore(0x1B7, sees_updates=True))


@functools.lru_cache
def install(folder):
    """A moved copy of the install, whose validation tells the double of its known work."""
    prefix = folder / "install"
    shutil.copytree(harness.PREFIX, prefix, symlinks=True)
    shutil.copy(harness.BUILD / "tests/papi/mproof-validate", prefix / "lib/mproof/mproof-validate")
    return prefix


Opened = collections.namedtuple("Opened", "program type config config1 cpu user_only grouped")


class Machine:
    """Writes what the double needs into the test's folder, and runs things there."""

    def __init__(self, cpu, paranoid=0, sockets=1, private_install=False, name="machine"):
        self.cpu = CPUS[cpu] if isinstance(cpu, str) else cpu or Cpu(intel(0x8F), "", 0, {})
        self.root = Path.cwd() / name
        self.prefix = install(Path.cwd() if private_install else Path.cwd().parent)
        self.write("proc/cpuinfo", self.cpu.cpuinfo)
        self.write("proc/sys/kernel/perf_event_paranoid", f"{paranoid}\n")
        self.write("proc/sys/kernel/nmi_watchdog", "0\n")
        self.write("proc/stat", "cpu  0 0 0 0\n")
        self.add_pmu("software", 1)
        self.write_silicon(sockets)
        self.env = {"LD_AUDIT": harness.BUILD / "tests/papi/.libs/double.so",
                    "DOUBLE_ROOT": self.root, "DOUBLE_PMUS": f" {self.cpu.pmus} ",
                    "DOUBLE_VECTOR_BITS": self.cpu.vector_bits, "LIBPFM_ENCODE_INACTIVE": 1,
                    "XDG_CACHE_HOME": self.root / "cache", "MPROOF_QUIET": 1,
                    "HWLOC_SYNTHETIC": f"pack:{sockets} l3:1(size=4MB) core:{2 // sockets} pu:1"}

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def play(self, cpu):
        """The counters behave otherwise from now on, while the kernel shows the same PMUs."""
        self.cpu = cpu
        self.write_silicon(1)

    def set_topology(self, description, hbm_node=None):
        harness.run(harness.need("lstopo-no-graphics"), "-f", "-i", description, self.root / "topology.xml")
        node = f'type="NUMANode" os_index="{hbm_node}"'
        self.write("topology.xml", (self.root / "topology.xml").read_text().replace(node, node + ' subtype="HBM"'))
        self.env.update(HWLOC_SYNTHETIC=None, HWLOC_XMLFILE=self.root / "topology.xml")

    def others_work(self, cpu, seconds):
        """The step of a job from which /proc/stat shows that much more user time on one CPU."""
        self.write("busy", f"cpu  {100 * seconds} 0 0 0\ncpu{cpu} {100 * seconds} 0 0 0\n")
        return "move", f"{self.root}/busy:{self.root}/proc/stat"

    def add_pmu(self, name, number, cpumask=""):
        for folder in ("sys/bus/event_source/devices", "sys/devices"):
            for file, text in ("type", number), ("cpumask", cpumask), ("perf_event_mux_interval_ms", 1):
                self.write(f"{folder}/{name}/{file}", f"{text}\n")

    def write_silicon(self, sockets):
        cpu, rows = self.cpu, []

        def add(pmu, encoding, taken, counters, counts):
            encoding = encoding if isinstance(encoding, tuple) else (encoding, 0)
            rows.append([pmu, *encoding, taken, counters, *(counts.get(name, 0) for name in QUANTITIES)])

        if cpu.counters:
            self.add_pmu("cpu", RAW)
            for config in 0, 1:
                add(HARDWARE, config, not cpu.fixed_counters, cpu.counters, {"ns": 3 - config})
            for encoding, counts in cpu.events.items():
                is_pair = not cpu.fixed_counters and encoding & 0xFF == 3
                add(RAW, encoding, 1 + is_pair, cpu.counters, counts)
        boxes = [(name.replace("%d", str(i)), events)
                 for name, (count, events) in cpu.boxes.items() for i in range(count)]
        # It counts the same traffic again, and must not be taken for a channel.
        boxes += [("uncore_imc_free_running_0", {0x304: READS, 0xCF05: READS})] * bool(boxes)
        for number, (name, events) in enumerate(boxes, FIRST_BOX):
            self.add_pmu(name, number, "0,1" if sockets == 2 else "0")
            for config, counts in events.items():
                add(number, config, 1, cpu.box_counters, {**counts, "ns": 1e-7 * bool(counts)})
        (self.root / "silicon").write_bytes(b"".join(struct.pack(f"{len(row)}d", *row) for row in rows))
        (self.root / "state").write_bytes(bytes(4096))

    def environment(self, env):
        return {name: str(value) for name, value in {**self.env, **(env or {})}.items()
                if value is not None}

    def mpirun(self, *command, env=None, **options):
        """Forgets an earlier job's doings, but not its validation."""
        (self.root / "state").write_bytes(bytes(4096))
        (self.root / "log").write_text("")
        preload = {"LD_PRELOAD": self.prefix / "lib/libmproof.so"} if options.get("preload", True) else {}
        return harness.mpirun(*command, env=self.environment({**preload, **(env or {})}), **options)

    def job(self, *steps, **options):
        """Runs job.c and returns the merged profile."""
        self.result = self.mpirun(harness.build("papi/job.c", "-pthread"),
                                  *(word for step in steps for word in step), **options)
        return harness.merged()

    def validate(self, env=None, *arguments):
        return json.loads(harness.run(self.prefix / "lib/mproof/mproof-validate", *arguments,
                                      env=self.environment(env)).stdout)

    def doctor(self, *arguments, env=None, **options):
        return harness.run(self.prefix / "bin/mproof", "doctor", *arguments,
                           env=self.environment(env), **options)

    def opened(self, program):
        """The events that a program enabled."""
        rows = [line.split() for line in (self.root / "log").read_text().splitlines()]
        return [Opened(name, *map(int, numbers)) for name, *numbers in rows if name == program]


AWAIT_CONTROLLERS = ("await", 0)
AWAIT_RANK_READING = ("await", 1)
BARRIER = ("allreduce", 1)
OLD_KERNEL = {"DOUBLE_RELEASE": "5.4.0"}
has_bursts = platform.machine() == "x86_64" and [int(n) for n in re.findall(r"\d+", platform.release())[:2]] >= [5, 10]


def amounts(socket=0, **quantities):
    return ",".join(str(int(number)) for number in
                    [socket, *(quantities.get(name, 0) for name in QUANTITIES[:-1])])


def work(**quantities):
    return "work", amounts(**quantities)


def phase(name, *steps):
    return ("begin", name, *(word for step in steps for word in step), "end", name)


def on_rank(rank, step):
    return ("only", rank, *step)


def sabotage(pmu, fault):
    return "sabotage", f"{pmu},{FAULTS.index(fault)}"


def warned(profile, *words):
    return any(all(word in warning for word in words) for warning in profile["warnings"])
