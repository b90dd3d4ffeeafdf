"""PETSc's stages around dot products of a known length."""
from petsc4py import PETSc

vector = PETSc.Vec().createSeq(1000)
vector.set(1)
outer, inner = PETSc.Log.Stage("outer"), PETSc.Log.Stage("inner")
for _ in range(3):
    with outer:
        with inner:
            vector.dot(vector)
