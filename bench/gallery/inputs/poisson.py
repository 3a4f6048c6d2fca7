"""Solves Poisson's equation twice with PETSc, on two ranks. `-frac F` gives rank 0 that share of the rows."""
import sys

import petsc4py

petsc4py.init(sys.argv)
from petsc4py import PETSc

side = 400
rows = side * side
first_rows = int(rows * PETSc.Options().getReal("frac", 0.5))
own_rows = first_rows if PETSc.COMM_WORLD.rank == 0 else rows - first_rows


def assemble():
    matrix = PETSc.Mat().createAIJ(((own_rows, rows), (own_rows, rows)), nnz=(5, 2))
    for row in range(*matrix.getOwnershipRange()):
        i, j = divmod(row, side)
        steps = ((-side, i > 0), (side, i < side - 1), (-1, j > 0), (1, j < side - 1))
        neighbours = [row + step for step, inside in steps if inside]
        matrix.setValues(row, [row] + neighbours, [4.0] + [-1.0] * len(neighbours))
    matrix.assemble()
    return matrix


def solve(matrix, preconditioner):
    x, b = matrix.createVecs()
    b.set(1)
    solver = PETSc.KSP().create()
    solver.setOperators(matrix)
    solver.setType("cg")
    solver.getPC().setType(preconditioner)
    solver.setTolerances(rtol=1e-10)
    solver.solve(b, x)
    PETSc.Sys.Print(preconditioner, solver.getIterationNumber())


matrix = assemble()
solve(matrix, "jacobi")
solve(matrix, "gamg")
