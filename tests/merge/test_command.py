"""The frame of the mproof command: help, man pages, completion and exit codes."""
import re
import subprocess
from pathlib import Path

import pytest

from harness import MPROOF, PREFIX, merged, mproof, need, run
from made import even_job


def commands():
    listing = mproof("--help").stdout.split("Commands:")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+)", listing, re.MULTILINE)


def complete(*words):
    script = PREFIX / "share/bash-completion/completions/mproof"
    return run("bash", "-c", 'source "$0"; COMP_WORDS=(mproof "$@"); COMP_CWORD=$#; '
               '_mproof mproof "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}"',
               script, *words).stdout.split()


def test_help_man_pages_and_completion_agree():
    assert {"merge", "compare", "roofs"} <= set(commands()) <= set(complete(""))
    for command in commands():
        text = mproof(command, "--help").stdout
        options = re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", text, re.MULTILINE)
        assert f"mproof {command}" in text.split("Example:")[1]
        assert max(map(len, text.split("Example:")[0].splitlines())) <= 80
        assert complete(command, "--") == options
        page = (PREFIX / f"share/man/man1/mproof-{command}.1").read_text().replace("\\-", "-")
        assert all(option in page for option in options)


def test_every_chart_and_table_is_offered():
    for option, extension in ("--chart", "svg"), ("--table", "csv"):
        mproof("export", even_job().write(), "--all", "-f", extension, "-o", extension)
        written = {path.stem for path in Path(extension).iterdir()}
        # These need several runs, or reuse distances.
        written |= {"scaling", "miss-curves" if option == "--chart" else "changes"}
        assert set(complete("export", option, "")) == written
        assert written <= set(re.findall(r"[\w-]+", mproof("export", "--help").stdout))


def test_man_pages_are_valid():
    for page in (PREFIX / "share/man/man1").glob("mproof*.1"):
        assert run(need("groff"), "-man", "-ww", "-z", page).stderr == ""


@pytest.mark.parametrize("arguments, words", [
    ([], "Usage"),
    (["mrege"], 'did you mean "merge"'),
    (["merge"], "needs PROFILE"),
    (["merge", "x.h5", "--jsno"], "did you mean --json"),
    (["merge", "x.h5", "--rofs=a"], "did you mean --roofs"),
    (["merge", "x.h5", "-xyz"], "no option -xyz"),
    (["merge", "x.h5", "--json=1"], "takes no value"),
    (["merge", "x.h5", "-o"], "needs a value"),
    (["merge", "x.h5", "--roofs", ""], "needs a value"),
    (["merge", "x.h5", "--min", "1"], "could be --min-self or --min-total"),
    (["merge", "x.h5", "--top", "many"], "must be a number"),
    (["help", "merge", "more"], 'did not expect "more"'),
])
def test_bad_usage(arguments, words):
    result = mproof(*arguments, check=False)
    assert (result.returncode, result.stdout) == (2, "") and words in result.stderr


def test_version():
    assert re.fullmatch(r"mproof \d+\.\d+\.\d+\n", mproof("--version").stdout)


@pytest.mark.parametrize("command", [["merge"], ["compare", "run.h5"]])
def test_a_missing_profile(command):
    even_job().write()
    result = mproof(*command, "absent.h5", check=False)
    assert result.returncode == 1 and result.stdout == ""
    assert result.stderr.count("\n") == 1 and "absent.h5" in result.stderr


def test_output_that_cannot_be_written_is_an_error():
    with open("/dev/full", "w") as full:
        result = subprocess.run([MPROOF, "merge", even_job().write(), "--json"], stdout=full,
                                stderr=subprocess.PIPE)
    assert result.returncode == 1 and b"No space" in result.stderr


def test_a_joined_profile_is_whole_despite_filters():
    before = even_job(flops=1, dram=1).merged()
    mproof("merge", "run.h5", "--min-self", 100, "-ojoined.h5")
    assert merged("joined.h5") == before
