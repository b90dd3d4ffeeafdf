"""The charts that mproof merge draws in a terminal."""
import contextlib
import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import unicodedata

import pytest

from harness import MPROOF, mproof
from jobs import Profile, awkward, even_job, generated, work


def in_terminal(path, columns=80, **variables):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, columns, 0, 0))
    output = b""
    with subprocess.Popen([MPROOF, "merge", path], stdout=theirs,
                          env={"LC_ALL": "C.UTF-8", "TERM": "xterm", **variables}) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):  # how a terminal says that its writer is gone
            while more := os.read(ours, 65536):
                output += more
    os.close(ours)
    assert process.returncode == 0
    return output.decode().replace("\r\n", "\n")


def block(text, title):
    (paragraph,) = [part for part in text.split("\n\n") if part.startswith(title + " ")]
    return paragraph.splitlines()


@pytest.mark.parametrize("columns", [40, 60, 80, 200])
def test_charts_fit_the_width(columns):
    text = in_terminal(awkward(), columns, NO_COLOR="1")
    assert "\x1b" not in text
    for line in block(text, "Roofline") + block(text, "Balance"):
        assert sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) <= columns


def test_colour_changes_nothing_else():
    coloured = in_terminal(generated("-r 8 -n 2 -p 5"))
    assert "\x1b[36m" in coloured and coloured == in_terminal("run.h5", NO_COLOR="")
    assert re.sub("\x1b\\[\\d+m", "", coloured) == in_terminal("run.h5", NO_COLOR="1")


def test_plain_locales_get_ascii_and_pipes_get_no_charts():
    text = in_terminal(generated("-r 8 -n 2 -p 5"), LC_ALL="C", TERM="dumb")
    assert text.isascii() and "\x1b" not in text and "###" in text
    assert "Roofline GFLOP/s" not in mproof("merge", "run.h5").stdout


def test_a_dot_lies_at_its_numbers():
    lines = block(in_terminal(even_job(flops=5, dram=0.5).write(), NO_COLOR="1"), "Roofline")
    row = next(line for line in lines if "@" in line)
    numbers = lines[next(i for i, line in enumerate(lines) if "└" in line) + 1]
    assert row.split()[0] == "10"
    assert row.index("@") in range(*re.search(r"\b10\b", numbers).span())


def test_bars_split_the_time_into_work_imbalance_and_communication():
    profile = Profile()
    for useful in 4, 2, 3, 1:
        profile.rank(useful, 5, **work(1, 1))
    bar = block(in_terminal(profile.write(), 87, NO_COLOR="1"), "Balance")[1]
    assert [bar.count(glyph) for glyph in "█▒·"] == [25, 15, 10]


@pytest.mark.parametrize("flops", [0.5, 2, 8])
def test_the_label_of_a_bandwidth_roof_touches_it(flops):
    lines = block(in_terminal(even_job(flops=flops, dram=9).write(), 100, NO_COLOR="1"), "Roofline")
    (row,) = [line for line in lines if "DRAM 20" in line]
    assert re.search("[⠁-⣿] {1,2}DRAM|GB/s {1,2}[⠁-⣿]", row)
