! Calls that some bindings answer by themselves, without calling the C function.
program empty
#ifdef F08
  use mpi_f08
  type(MPI_Request) :: requests(1)
#else
  use mpi
  integer :: requests(1)
#endif
  integer :: error, i, which, count, indices(1)
  logical :: done
  call MPI_Init(error)
  do i = 1, 3
    call MPI_Waitall(0, requests, MPI_STATUSES_IGNORE, error)
    call MPI_Testall(0, requests, done, MPI_STATUSES_IGNORE, error)
    call MPI_Waitany(0, requests, which, MPI_STATUS_IGNORE, error)
    call MPI_Testany(0, requests, which, done, MPI_STATUS_IGNORE, error)
    call MPI_Waitsome(0, requests, count, indices, MPI_STATUSES_IGNORE, error)
    call MPI_Testsome(0, requests, count, indices, MPI_STATUSES_IGNORE, error)
  end do
  call MPI_Finalize(error)
end program
