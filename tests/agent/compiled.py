"""Two functions that Numba compiles, of 2 and 1 MFLOP."""
import numba
import numpy


@numba.njit
def smooth(cells):
    for i in range(cells.size):
        cells[i] = cells[i] * 0.5 + 1


@numba.njit
def damp(cells):
    for i in range(cells.size):
        cells[i] /= 1.1


def main():
    cells = numpy.ones(1000)
    smooth(cells)
    damp(cells)
    from mpi4py import MPI  # only now, so that the compiler is not profiled
    for _ in range(1000):
        smooth(cells)
        damp(cells)
    MPI.COMM_WORLD.Barrier()


main()
