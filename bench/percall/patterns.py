"""Irregular patterns through mpi4py, on one rank. Prints whole nanoseconds per call: the best of many batches."""
import random
import time

from mpi4py import MPI

world = MPI.COMM_WORLD
source, target = memoryview(bytearray(800)), bytearray(800)
BATCHES, STEPS = 61, 500


def sizes(number):
    request = world.Irecv(target, 0, 0)
    world.Send(source[: 1 + number], 0, 0)
    request.Wait()


def objects(number):
    request = world.isend({"step": number}, 0, number)
    world.recv(source=MPI.ANY_SOURCE)
    request.wait()


def callers(number):
    if number % 2:
        return sizes(number)
    return callers(number // 2) if number else sizes(0)


# Receiving an object takes a matched probe, a count and a receive.
for pattern, calls in (sizes, 3), (objects, 5), (callers, 3):
    best = float("inf")
    for _ in range(BATCHES):
        numbers = [random.randrange(800) for _ in range(STEPS)]
        started = time.perf_counter_ns()
        for number in numbers:
            pattern(number)
        best = min(best, time.perf_counter_ns() - started)
    print(pattern.__name__, best / (STEPS * calls))
