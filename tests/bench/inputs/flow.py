"""Advects and diffuses a field with NumPy, and times its own routines. Usage: flow.py STEPS"""
import sys
from collections import Counter
from time import perf_counter

import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD


def exchange(field):
    above, below = (world.rank - 1) % world.size, (world.rank + 1) % world.size
    world.Sendrecv(field[1], above, recvbuf=field[-1], source=below)
    world.Sendrecv(field[-2], below, recvbuf=field[0], source=above)


def laplacian(field):
    return field[2:, 1:-1] + field[:-2, 1:-1] + field[1:-1, 2:] + field[1:-1, :-2] - 4 * field[1:-1, 1:-1]


def diffuse(field):
    for _ in range(3):
        field[1:-1, 1:-1] += 0.05 * laplacian(field)


def advect(field):
    field[1:-1] -= 0.1 * (field[1:-1] - field[:-2]) * numpy.tanh(field[1:-1])
    field[1:-1, 1:-1] += 0.01 * laplacian(field)


def track(field):
    """In pure Python."""
    row = column = 1
    for _ in range(3000):
        row, column = (row * 7 + int(field[row, column] * 9)) % 300, (column + row) % 300


def main():
    field, timers = numpy.random.default_rng(world.rank).random((302, 600)), Counter()
    for _ in range(int(sys.argv[1])):
        for routine in exchange, advect, diffuse, track:
            began = perf_counter()
            routine(field)
            timers[routine.__name__] += perf_counter() - began
    timers = world.reduce(timers)
    for name, seconds in (timers or {}).items():
        print("timer", name, seconds / world.size)


main()
