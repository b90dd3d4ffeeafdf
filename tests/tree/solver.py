"""Routines in Python, one of which has compiled code call MPI, as GPAW's extension does."""
import ctypes
import time

from mpi4py import MPI

library = ctypes.CDLL(MPI.__file__)
handle = (ctypes.c_int if MPI._sizeof(MPI.Comm) == 4 else ctypes.c_void_p)(MPI._handleof(MPI.COMM_WORLD))
barrier = getattr(ctypes.CDLL(None), "MPI_Barrier", None) or library.MPI_Barrier


def spin(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        sum(range(500000))


class Grid:
    def énergie(self):
        spin(0.03)


def density():
    spin(0.01 if MPI.COMM_WORLD.rank else 0.06)
    barrier(handle)


def main():
    for _ in range(6):
        density()
        sorted([Grid()], key=Grid.énergie)


main()
