"""Hands two tasks of 0.1 s of CPU time to a pool of processes."""
import multiprocessing
import time

from mpi4py import MPI


def task(_):
    end = time.process_time() + 0.1
    while time.process_time() < end:
        sum(x * 0.5 for x in range(10000))


with multiprocessing.get_context("fork").Pool(2) as pool:
    pool.map(task, range(2))
MPI.COMM_WORLD.Barrier()
