"""Holds the table of calls against the installed MPI libraries."""
import re
from pathlib import Path

import pytest

from families import HERE, OURS, each_family
from harness import LIBRARY, SOURCE, need, run

# Calls that only read or change the library's own tables.
LOCAL = re.compile(r"""MPI_(?!Type_commit|Group_from_session_pset)(
    (T|Type|Group|Info|Op|Attr|Keyval|Errhandler|Error|(Add|Remove)_error|Abi|Status|Grequest|Aint)_.*
  | \w+_(c2f|f2c|toint|fromint|attach_buffer(_c)?|errhandler|keyval|attr|get_name|set_name|get_info|get_group)
  | (Pack(_external)?_size|Get_elements|Session_set|Register_datarep|Get_count).*
  | Get_(address|version|library_version|processor_name|hw_resource_info) | Address | Wtime | Wtick
  | Initialized | Finalized | Is_thread_main | Query_thread | Test_cancelled | Dims_create
  | Comm_(compare|group|rank|size|remote_group|remote_size|test_inter|get_parent)
  | Cart_(coords|get|map|rank|shift) | Cartdim_get | Graph_(get|map) | Graphdims_get | Topo_test
  | (Dist_graph|Graph)_neighbors(_count)? | Buffer_attach(_c)?
  | Win_shared_query(_c)?
  | File_get_(amode|atomicity|byte_offset|position|type_extent(_c)?|view)
)$""", re.VERBOSE)

# The C type of each parameter that the wrappers read; COUNT depends on the form.
TYPES = {
    "COUNT": "count rootcount", "COUNT*": "counts rootcounts", "MPI_Count": "bigcount",
    "MPI_Datatype": "type roottype", "MPI_Datatype*": "types", "MPI_Comm": "comm", "MPI_Win": "win",
    "int": "peer root partitions length level", "int*": "flag index outcount indices",
    "MPI_Request*": "request requests", "MPI_Status*": "status statuses", "MPI_Session*": "session",
}
TYPE_OF = {role: c_type for c_type, roles in TYPES.items() for role in roles.split()}


def c_type(parameter):
    words = re.findall(r"\w+", re.sub(r"\bconst\b|\[.*?\]", "", parameter))
    return words[0] + "*" * len(re.findall(r"[*[]", parameter)) if words else "..."


def declared(mpi):
    """Each function of mpi.h with its parameters' types. Leaves the header's text in mpi.i."""
    Path("header.c").write_text((SOURCE / "pmpi/header.h").read_text())
    run(mpi.tool("mpicc"), "-E", "-P", "header.c", "-o", "mpi.i")
    prototypes = re.findall(r"\bP(MPIX?_\w+)\s*\(([^()]*)\)", Path("mpi.i").read_text())
    return {name: [c_type(parameter) for parameter in parameters.split(",") if parameter != "void"]
            for name, parameters in prototypes}


def tabled():
    listing = run("awk", "-v", "list=1", "-f", SOURCE / "pmpi/generate.awk", "mpi.i",
                  SOURCE / "pmpi/calls.txt").stdout
    return {words[0]: words[1:] for words in map(str.split, listing.splitlines())}


def exported(library):
    listing = run(need("nm"), "-D", "--defined-only", library).stdout
    return {line.split()[-1] for line in listing.splitlines()}


@each_family
def test_every_call_that_communicates_is_in_the_table(mpi):
    functions = declared(mpi)
    assert len(functions) > 350
    standard = {name for name in functions if name.startswith("MPI_")}
    assert {name for name in standard if not LOCAL.match(name)} == standard & set(tabled())


@each_family
def test_parameters_agree_with_the_header(mpi):
    functions = declared(mpi)
    for name, parameters in tabled().items():
        assert len(parameters) == len(functions[name]), name
        count = "MPI_Count" if name.endswith("_c") else "int"
        for parameter, actual in zip(parameters, functions[name]):
            if parameter in TYPE_OF:
                assert actual == TYPE_OF[parameter].replace("COUNT", count), (name, parameter)
            if parameter.endswith("buf"):
                assert actual == "void*", (name, parameter)
            if not parameter.endswith(":c"):
                assert parameter.endswith(":text") == actual.startswith("char*"), (name, parameter)


@each_family
def test_every_fortran_entry_of_those_calls_is_wrapped(mpi):
    if not mpi.library.exists():
        pytest.skip(f"there is no build for {mpi.name}")
    declared(mpi)
    names = {name.lower() for name in tabled()}
    program = mpi.build("calls.F90", "-DUSE_F08", "-ffree-line-length-none", HERE / "barrier.c")
    libraries = re.findall(r"=> (\S*libmpi\S*)", run("ldd", program).stdout)
    wanted = {symbol for library in libraries for symbol in exported(library)
              if re.sub(r"(_cptr|_f08(ts)?)?_(large_|_)?$", "", symbol) in names - {symbol}}
    assert len(wanted) > 500
    assert not {symbol for symbol in wanted - exported(mpi.library)
                if not symbol.endswith("_cptr__")}


def test_the_library_brings_nothing_else_into_the_program():
    declared(OURS)
    assert {symbol for symbol in exported(LIBRARY) if symbol.startswith("MPI")} == set(tabled())
    interposed = {"dlopen", "dlmopen", "dlclose", "mprotect", "pkey_mprotect", "pthread_create",
                  "thrd_create", "sigaction", "__sigaction", "signal", "bsd_signal", "sysv_signal",
                  "__sysv_signal", "sigset", "siginterrupt", "sigaltstack", "pthread_cancel", "getenv",
                  "sched_yield", "__gmon_start__"}
    assert not [symbol for symbol in exported(LIBRARY) - interposed
                if not re.match("MPIX?_|mpix?_|mproof_phase_(begin|end)$|__asan_default_options$", symbol)]
    assert not re.search("libmpi|hdf5|papi|jansson|libdw", run("ldd", LIBRARY).stdout)
