"""Conjugate gradients on a five-point Laplacian with petsc4py. Usage: laplace.py SIDE STEPS"""
import glob
import sys

import numpy

sys.path += glob.glob("/usr/lib/petscdir/*/*-real/lib/python3/dist-packages")  # Debian's place
from petsc4py import PETSc  # noqa: E402

side, steps = map(int, sys.argv[1:3])
right_side = PETSc.Vec().createMPI(side * side)
rows = numpy.arange(*right_side.getOwnershipRange(), dtype=PETSc.IntType)
columns = rows[:, None] + numpy.array([-side, -1, 0, 1, side], dtype=PETSc.IntType)
inside = (columns >= 0) & (columns < side * side)
starts = numpy.concatenate([[0], inside.sum(axis=1).cumsum()]).astype(PETSc.IntType)
values = numpy.broadcast_to([-1.0, -1, 4, -1, -1], columns.shape)[inside]
matrix = PETSc.Mat().createAIJ((right_side.getSizes(),) * 2, csr=(starts, columns[inside], values))

solver = PETSc.KSP().create()
solver.setOperators(matrix)
solver.setType("cg")
solver.getPC().setType("jacobi")
solver.setTolerances(rtol=1e-30, max_it=steps)
right_side.set(1)
solution = right_side.duplicate()
solver.solve(right_side, solution)
PETSc.Sys.Print(f"result: {solver.getIterationNumber()} {solution.norm()!r}")
