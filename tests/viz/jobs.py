"""Profiles for the tests of charts and exports."""
import sys

from harness import BUILD, TESTS, run

sys.path.append(str(TESTS / "merge"))
from made import Profile, even_job, work  # noqa: E402

__all__ = ["Profile", "even_job", "work", "generated", "awkward", "AWKWARD_NAMES"]

AWKWARD_NAMES = {  # as a program gives them, and as they are shown
    b"<img src=x onerror=alert(1)>": "<img src=x onerror=alert(1)>",
    b"</script></svg><!--": "</script></svg><!--",
    b"]]>&amp; \"a\", 'b'": "]]>&amp; \"a\", 'b'",
    b"=1+2": "=1+2",
    b"`touch ran` @x %s%n": "`touch ran` @x %s%n",
    b"'.system('touch ran').'": "'.system('touch ran').'",
    b"bad\xff\xc3 \x1b[2J\n": "bad\\xff\\xc3 \\x1b[2J\\x0a",
    "größe_求解".encode(): "größe_求解",
    "odd\uffff".encode(): "odd\\xef\\xbf\\xbf",
}


def generated(options, path="run.h5"):
    run(BUILD / "tests/agent/generate", *options.split(), path)
    return path


def awkward():
    """A job with one of those names wherever a user can put a name."""
    names = list(AWKWARD_NAMES)
    profile = Profile()
    profile.attributes.update(program=names[0], command=names[1])
    profile.type(name=names[2])
    profile.add("roofs", name=names[0], cores=1, rate=33, spread=0)
    for index, name in enumerate(names):
        profile.node(name=name, cores=1)
        profile.rank(8 + index / 10, 10, node=index, **work(20 + index, 10))
        profile.add("series", node=index, start_seconds=0, seconds=10, flops=1e9, mpi_share=0.1)
    for index, name in enumerate(names):
        profile.phase(name, *[(0.8, 1, work(1 + index, 2**-index))] * len(names))
        profile.code(name, 0.5, depth=0, line=index, file=name, **work(1 + index, 1))
        profile.call("MPI_Send", 1, function=name)
        profile.add("warnings", text=name)
    return profile.write()
