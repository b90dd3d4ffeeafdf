"""The options that benchmarks share, and the words that put mproof into a job."""
import argparse
import os
import shlex
import sys
from pathlib import Path

from harness import PREFIX

MODES = {"default": (), "software": ("-x", "MPROOF_COUNTERS=software"),
         "none": ("-x", "MPROOF_COUNTERS=none")}


def positive(kind):
    def number(text):
        if not kind(text) > 0:
            raise argparse.ArgumentTypeError("must be above 0")
        return kind(text)
    return number


def some_of(known):
    """The type of an option that takes a list with commas."""
    def names(text):
        if not set(text.split(",")) <= set(known):
            raise argparse.ArgumentTypeError(f"takes some of {','.join(known)}")
        return list(dict.fromkeys(text.split(",")))
    return names


def install(text):
    if not Path(text, "lib", "libmproof.so").exists():
        raise argparse.ArgumentTypeError(f"mproof is not installed in {text}")
    return Path(text).resolve()


def new_parser(description, repeats, epilog=None):
    parser = argparse.ArgumentParser(
        description=f"{description}\nUnder `make bench`, the options go in BENCH_OPTIONS.", epilog=epilog,
        formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-r", "--repeats", type=positive(int), default=repeats,
                        help="an interval needs two or more (default: %(default)s)")
    parser.add_argument("-m", "--modes", type=some_of(MODES), default="default,software",
                        help=f"some of {','.join(MODES)} (default: %(default)s)")
    parser.add_argument("--install", type=install, default=str(PREFIX),
                        help="the prefix of the mproof to measure")
    return parser


def parse(parser):
    return parser.parse_intermixed_args(shlex.split(os.environ.get("BENCH_OPTIONS", "")) + sys.argv[1:])


def preload(prefix, mode):
    return ("-x", f"LD_PRELOAD={prefix}/lib/libmproof.so", "-x", "MPROOF_OUTPUT=run.h5",
            "-x", "MPROOF_ROOFS=none", *MODES[mode])
