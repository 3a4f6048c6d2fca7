from array import array

from mpi4py import MPI

comm = MPI.COMM_WORLD
numbers = array("d", [1.0] * 50)
if comm.rank == 0:
    comm.Send(numbers, dest=1)
    comm.send("x" * 1000, dest=1)
else:
    comm.Recv(numbers, source=0)
    assert comm.recv(source=0) == "x" * 1000
comm.Allreduce(MPI.IN_PLACE, numbers)
