"""The dependences of loops against known answers."""
import re

import pytest
from harness import TESTS, build, cpu_has, merged, mpirun, mproof, need, x86_only

pytestmark = x86_only

ANSWER = re.compile(r"(?:/\*|!) ((?:(?:none|reduction|unsure|free|carried)(?::\d+)? ?)+)(?:\*/)?\n"
                    r"\s*(?:KERNEL\(|subroutine )(\w+)")
ALLOWED = {"unsure": ["carried", None], "free": ["none", None]}
WIDE = "-O3 -mavx2 -mfma"


def main_loop(loops, function, depth):
    """Compilers make several loops of one, for remainders and for arrays that overlap."""
    rows = [row for row in loops if row["function"] == function and row["depth"] == depth]
    return max(rows, key=lambda row: row["iterations"], default=None)


def wrong_verdicts(text, loops):
    answers = ANSWER.findall(text)
    assert len(answers) >= 4
    wrong = []
    for verdicts, function in answers:
        for depth, answer in enumerate(verdicts.split(), 1):
            word, _, distance = answer.partition(":")
            loop = main_loop(loops, function, depth) or {"dependence": "no loop"}
            if (loop["dependence"] not in ALLOWED.get(word, [word]) or
                    distance and loop["dependence_distance"] != int(distance)):
                wrong.append(f"{function} at depth {depth} is {answer}: {loop['dependence']}. "
                             f"{loop.get('dependence_note')}")
    return wrong


@pytest.mark.parametrize("source, compiler, flags", [
    *(("dependences.c", compiler, flags) for compiler in ("gcc", "clang") for flags in ("-O2", WIDE)),
    *(("dependences.cpp", compiler, flags) for compiler in ("g++", "clang++") for flags in ("-O2", "-O3")),
    *(("dependences.f90", "gfortran", f"{level} -fno-inline") for level in ("-O2", "-O3"))])
def test_loops_with_known_answers(source, compiler, flags, monkeypatch):
    if flags == WIDE and not cpu_has("avx2"):
        pytest.skip("needs AVX2")
    for variable in ["OMPI_CC", "OMPI_CXX", "OMPI_FC", "MPICH_CC", "MPICH_CXX", "MPICH_FC"]:
        monkeypatch.setenv(variable, str(need(compiler)))
    # The macro keeps the programs of two compilers apart in the cache.
    mpirun(build(f"engine/{source}", *flags.split(), f"-DBUILT_BY_{compiler.replace('+', 'x')}"), ranks=1)
    text, loops = (TESTS / "engine" / source).read_text(), merged()["loops"]
    wrong = wrong_verdicts(text, loops)
    assert not wrong, "\n".join(wrong)

    if source == "dependences.c":
        line = text[:text.index("a[i] = a[i - 16]")].count("\n") + 1
        loop = main_loop(loops, "sixteen_back", 1)
        assert loop["dependence_store"] == loop["dependence_load"] == f"dependences.c:{line}"
        assert loop["dependence_note"] in " ".join(mproof("merge", "run.h5", "--all").stdout.split())
