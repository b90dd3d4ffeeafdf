"""Rank 1 waits for rank 0, while its BLAS threads spin after each product."""
import time

from mpi4py import MPI
import numpy

world = MPI.COMM_WORLD
matrix = numpy.ones((300, 300))
for _ in range(3):
    matrix @ matrix
    if world.rank == 0:
        world.Recv(bytearray(), 1)
        time.sleep(0.15)
        world.Send(b"", 1)
    else:
        world.Sendrecv(b"", 0, recvbuf=bytearray(), source=0)
