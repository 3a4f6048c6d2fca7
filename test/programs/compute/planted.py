"""The same program as planted.c."""
import sys
import time

from mpi4py import MPI


def heavy(iterations):
    x = 0.0
    for _ in range(iterations):
        x = x * 0.5 + 1


def medium(iterations):
    x = 0.0
    for _ in range(iterations):
        x = x * 0.5 + 2


def light(iterations):
    x = 0.0
    for _ in range(iterations):
        x = x * 0.5 + 3


steps, unit = map(int, sys.argv[1:])
units = {heavy: 20 if MPI.COMM_WORLD.rank == 0 else 2, medium: 3, light: 2}
seconds = dict.fromkeys(units, 0.0)
for _ in range(steps):
    for kernel, count in units.items():
        start = time.thread_time()
        kernel(count * unit)
        seconds[kernel] += time.thread_time() - start
    MPI.COMM_WORLD.Barrier()
sys.stdout.write(" ".join(f"{kernel.__name__}={time:f}" for kernel, time in seconds.items()) + "\n")
