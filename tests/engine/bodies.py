"""All-pairs forces in a Numba kernel, compiled after MPI_Init. Usage: bodies.py BODIES STEPS"""
import sys

import numba
import numpy
from mpi4py import MPI


@numba.njit
def advance(x, y, speed):
    """11 FLOPs for each pair of bodies."""
    for i in range(x.size):
        pull = 0.0
        for j in range(x.size):
            dx, dy = x[j] - x[i], y[j] - y[i]
            square = dx * dx + dy * dy + 0.01
            pull += dx / (square * numpy.sqrt(square)) - dy
        speed[i] = pull


bodies, steps = map(int, sys.argv[1:3])
x, y = numpy.random.default_rng(MPI.COMM_WORLD.rank).random((2, bodies))
speed = numpy.zeros(bodies)
for _ in range(steps):
    advance(x, y, speed)
    x += 1e-6 * speed
    total = MPI.COMM_WORLD.allreduce(speed.sum())
if MPI.COMM_WORLD.rank == 0:
    print(f"result: {total!r}")
