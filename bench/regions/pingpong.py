"""The nanoseconds of one mpi4py ping-pong on two ranks, four or five Python frames deep: the median over batches."""
import statistics
import time

from mpi4py import MPI

world = MPI.COMM_WORLD
rank = world.Get_rank()
message = bytearray(8)
BATCHES, ROUNDS = 41, 500


def ping_pong():
    if rank == 0:
        world.Send(message, 1)
    world.Recv(message, 1 - rank)
    if rank == 1:
        world.Send(message, 0)


def batch():
    start = time.perf_counter_ns()
    for _ in range(ROUNDS):
        ping_pong()
    return (time.perf_counter_ns() - start) / ROUNDS


def main():
    median = statistics.median([batch() for _ in range(BATCHES)])
    if rank == 0:
        print("pingpong", median)


main()
