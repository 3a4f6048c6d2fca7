"""Writes a checkpoint with h5py after each step. The argument is `ind` for independent writes or `coll` for collective ones."""
import contextlib
import sys

import h5py
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rows, columns = 20000, 32


def checkpoint(field):
    with h5py.File("checkpoint.h5", "w", driver="mpio", comm=comm) as file:
        dataset = file.create_dataset("x", (rows, columns * comm.size), "f8")
        with dataset.collective if sys.argv[1] == "coll" else contextlib.nullcontext():
            dataset[:, columns * comm.rank : columns * (comm.rank + 1)] = field


field = np.random.rand(rows, columns)
for step in range(20):
    for _ in range(6):
        field = np.sin(field)
    checkpoint(field)
