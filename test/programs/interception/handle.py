"""Takes MPI's functions from a library's handle, as cffi and Julia's ccall do too."""
import ctypes
import sys

library = ctypes.CDLL(sys.argv[1])
library.world.restype = ctypes.c_long
library.MPI_Init(None, None)
for _ in range(111):
    library.MPI_Barrier(ctypes.c_long(library.world()))
library.MPI_Finalize()
