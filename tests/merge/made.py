"""Profiles with chosen figures, written with h5py, so that the right answers are arithmetic."""
import functools
import math
import shutil
import tempfile

import h5py
import numpy

from harness import BUILD, merged, run

NO_ROW = 2**32 - 1
SOURCES = {None: 0, "papi": 1, "software": 2, "uncore": 3, "core": 4, "model": 5}
TEXT_COLUMNS = {"name", "cpu", "current_call", "function", "object", "file", "text", "cpu_list",
                "callee", "library", "path"}
BANDWIDTH, COMPUTE = 0, 1
GIGA = 1e9


@functools.cache
def template():
    """A file from the real writer, which supplies the layout."""
    file = tempfile.NamedTemporaryFile(suffix=".h5")
    run(BUILD / "tests/agent/generate", "-r", 2, "-n", 1, "-p", 1, "-d", file.name)
    return file


def work(flops=math.nan, dram=math.nan, l1=None, **more):
    """Counts in units of 1e9. A quarter of the DRAM bytes are writes."""
    counts = {"flops": flops, "l1_bytes": dram if l1 is None else l1,
              "dram_read_bytes": 0.75 * dram, "dram_write_bytes": 0.25 * dram, **more}
    return {name: count * GIGA for name, count in counts.items()}


class Profile:
    def __init__(self, world_size=None, job="made"):
        self.tables = {}
        self.strings = {b"": 0}
        self.attributes = {"job": job}
        self.world_size = world_size

    def add(self, table, **row):
        self.tables.setdefault(table, []).append(row)
        return len(self.tables[table]) - 1

    def type(self, name="plain", cores=2, dram=10, peak=100, roofs=True, origin=0):
        """Per core: `peak` GFLOP/s with 512-bit FMA. DRAM is `dram` GB/s a core, up to two."""
        row = self.add("types", name=name, cpu=name, cores=cores)
        if not roofs:
            return row
        common = {"type": row, "origin": origin, "spread": 0}
        for count in sorted({1, 2, cores}):
            self.add("roofs", **common, name="DRAM", cores=count, rate=dram * min(count, 2))
        for level, rate in ("L1", 400), ("L2", 100):
            self.add("roofs", **common, name=level, cores=1, rate=rate)
        for precision, bits in ("DP", 64), ("SP", 32):
            for width in 0, 256, 512:
                for fused in 0, 1:
                    self.add("roofs", **common, kind=COMPUTE, cores=1, precision_bits=bits,
                             vector_bits=width, fused=fused,
                             name=f"{precision} {width or 'scalar'}{' FMA' * fused}",
                             rate=peak / 16 * (width / bits or 1) * (1 + fused))
        return row

    def node(self, name=None, type=0, cores=2, **more):
        if "types" not in self.tables:
            self.type()
        name = name or f"node{len(self.tables.get('nodes', []))}"
        return self.add("nodes", name=name, type=type, cores_used=cores, started_seconds=0, **more)

    def rank(self, useful, seconds, node=0, flops_source="software", dram_source="model", **more):
        if "nodes" not in self.tables:
            self.node()
        return self.add("ranks", **{
            "rank": len(self.tables.get("ranks", [])), "node": node, "cores": 1,
            "flops_source": SOURCES[flops_source], "dram_source": SOURCES[dram_source],
            **times(useful, seconds), **more})

    def phase(self, name, *ranks, parent=NO_ROW, automatic=0):
        """Each of `ranks` is (useful, seconds), perhaps with counts after them, or None."""
        row = self.add("phases", name=name, parent=parent, automatic=automatic)
        for rank, figures in enumerate(ranks):
            if figures:
                self.add("rank_phases", rank=rank, phase=row, calls=1, **times(*figures[:2]),
                         **dict(*figures[2:]))
        return row

    def code(self, function, seconds, depth=1, threads=2, line=10, **more):
        self.add("code", **{"function": function, "object": "solver", "file": "src/solver.c",
                            "line": line, "offset": line, "depth": depth, "phase": NO_ROW,
                            "threads": threads, "self_seconds": seconds * threads,
                            "total_seconds": seconds * threads, **more})

    def call(self, name, seconds, wait_seconds=0, **more):
        self.add("calls", **{"name": name, "calls": 1, "bytes": 0, "seconds": seconds,
                             "wait_seconds": wait_seconds, **more})

    def text(self, value):
        value = value if isinstance(value, bytes) else value.encode()
        return self.strings.setdefault(value, len(self.strings))

    def array(self, rows, layout):
        array = numpy.zeros(len(rows), layout)
        for column in layout.names:
            unknown = math.nan if layout[column].kind == "f" and "sizes" not in column else 0
            is_text = column in TEXT_COLUMNS and layout[column].kind == "u"
            array[column] = [self.text(row.get(column, "")) if is_text
                             else row.get(column, unknown) for row in rows]
        assert all(column in layout.names for row in rows for column in row)
        return array

    def write(self, path="run.h5"):
        shutil.copy(template().name, path)
        with h5py.File(path, "r+") as file:
            for table in [name for name in file if name != "strings"]:
                array = self.array(self.tables.get(table, []), file[table].dtype)
                del file[table]
                file[table] = array
            del file["strings"]
            file["strings"] = numpy.frombuffer(b"\0".join(self.strings) + b"\0", numpy.uint8)
            file.attrs.modify("world_size", self.world_size or len(self.tables["ranks"]))
            for name, value in self.attributes.items():
                file.attrs[name] = numpy.bytes_(value)
        return path

    def merged(self, *arguments):
        return merged(self.write(), *arguments)


def times(useful, seconds):
    return {"seconds": seconds, "mpi_seconds": seconds - useful, "wait_seconds": seconds - useful}


def even_job(seconds=1, ranks=2, useful=None, machine=None, **counts):
    """Equal ranks on one node, each with these counts, and one phase that is all of the run."""
    profile = Profile()
    profile.type(**{"cores": ranks, **(machine or {})})
    profile.node(cores=ranks)
    useful = useful or seconds
    for _ in range(ranks):
        profile.rank(useful, seconds, **work(**counts))
    basic = work(*(counts.get(name, math.nan) for name in ("flops", "dram")), counts.get("l1"))
    profile.phase("solve", *[(useful, seconds, basic)] * ranks)
    profile.add("node_phases", **{name: ranks * count for name, count in work(**counts).items()})
    return profile
