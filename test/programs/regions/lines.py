"""Two ranks. Each barrier is made from a different kind of Python frame."""
import sys
import threading

from mpi4py import MPI
from mpi4py.util import pkl5

world = MPI.COMM_WORLD


def helper():
    world.Barrier()  # in helper


def generator():
    yield world.Barrier()  # in generator


class Grid:
    def __init__(self):
        world.Barrier()  # in constructor


def größe_測定():
    world.Barrier()  # in non-ASCII


def recurse(depth):
    if depth == 0:
        return world.Barrier()  # at the bottom
    return recurse(depth - 1)  # on the way down


def talk(tag):
    for _ in range(200):
        world.Sendrecv(b"x", 1 - world.rank, tag, bytearray(1), 1 - world.rank, tag)  # in thread


def churn():
    while busy:
        eval("[0] * 100")


for _ in range(100):
    helper()  # first caller
helper()  # second caller
list(generator())  # drives generator
for _ in range(100):
    Grid()  # makes grid
größe_測定()  # calls non-ASCII
recurse(100)  # starts recursion
pkl5.Intracomm(world).bcast("text")  # through mpi4py's own Python

# Each code object is freed before the next is made, and so leaves its address to it.
for number in range(20):
    exec(compile("\n" * number + "world.Barrier()", "generated.py", "exec"))

# One thread keeps the interpreter's lock busy, and frees code, while the others are in MPI.
busy = True
threads = [threading.Thread(target=talk, args=(tag,)) for tag in range(2)]
hog = threading.Thread(target=churn)
sys.setswitchinterval(1e-4)
for thread in [hog, *threads]:
    thread.start()
for thread in threads:
    thread.join()
busy = False
hog.join()
