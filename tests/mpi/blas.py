"""Rank 1 waits for rank 0, while its BLAS threads spin after each product."""
import time

from mpi4py import MPI
import numpy

matrix = numpy.ones((300, 300))
for _ in range(3):
    matrix @ matrix
    time.sleep(0.15 if MPI.COMM_WORLD.rank == 0 else 0)
    MPI.COMM_WORLD.Barrier()
