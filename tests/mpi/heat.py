"""Diffuses heat along a rod with mpi4py, and saves it with h5py; marks phases if asked to."""
import contextlib
import sys

import h5py
import numpy
from mpi4py import MPI

if "marked" in sys.argv:
    from mproof import phase
else:
    phase = contextlib.nullcontext

CELLS, STEPS = 200000, 10
world = MPI.COMM_WORLD
other = 1 - world.rank


def diffuse(rod):
    world.Sendrecv(rod[1:2], other, recvbuf=rod[-1:], source=other)
    rod[1:-1] += 0.25 * (rod[2:] + rod[:-2] - 2 * rod[1:-1])
    world.Barrier()


def energy(rod):
    return world.allreduce(float((rod * rod).sum()))


def main():
    rod = numpy.arange(CELLS + 2.0) % 7
    for _ in range(STEPS):
        with phase("diffuse"):
            diffuse(rod)
        with phase("énergie"):
            total = energy(rod)
    with h5py.File(f"rod{world.rank}.h5", "w") as file:
        file["rod"] = rod
    with h5py.File(f"rod{world.rank}.h5") as file:
        print(f"{total!r} {file['rod'][5]!r}\n", end="")


main()
