"""See phases.c. One region here is left by an exception."""
from array import array

import rankscope
from mpi4py import MPI

world = MPI.COMM_WORLD
rank = world.Get_rank()


@rankscope.region
def halo(step):
    world.Sendrecv(array("i", [0] * 100), 1 - rank, 0, array("i", [0] * 100), 1 - rank)
    rankscope.region_sum("cells", 10)
    rankscope.region_max("widest", rank - 5 - step)
    raise StopIteration


@rankscope.region("step")
def advance(step):
    try:
        halo(step)
    except StopIteration:
        rankscope.add("flops", 5_000_000_000)
    if step == 0:
        rankscope.begin("solve 0")
        world.Allreduce(array("d", [1]), array("d", [0]))
        rankscope.end("solve 0")
        return
    with rankscope.region(f"solve {step % 2}"):
        world.Allreduce(array("d", [1]), array("d", [0]))


for step in range(3):
    advance(step)
rankscope.add("queue", 7)
rankscope.add("queue", -3)
rankscope.reset("queue")
rankscope.add("queue", 5)
rankscope.reset("never")
world.Barrier()
