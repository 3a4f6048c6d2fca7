! The same calls through mpif.h (BINDING=77), `use mpi` (90) and `use mpi_f08` (8), the last without ierror.
#if BINDING == 8
#define IERROR
#define HANDLE(kind) type(kind)
#else
#define IERROR , ierror
#define HANDLE(kind) integer
#endif
program ring
#if BINDING == 8
  use mpi_f08
#elif BINDING == 90
  use mpi
#endif
  implicit none
#if BINDING == 77
  include 'mpif.h'
#endif
  interface
    subroutine from_c() bind(c)
    end subroutine
  end interface
  integer :: ierror, rank, step, sent(20), got(40), counts(2), places(2)
  integer(kind=MPI_ADDRESS_KIND) :: bound
  logical :: flag
  HANDLE(MPI_Request) :: requests(2)
  HANDLE(MPI_Comm) :: copy

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank IERROR)
  call MPI_Comm_dup(MPI_COMM_WORLD, copy IERROR)
  call MPI_Comm_set_name(copy, 'from Fortran' IERROR)
  call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, bound, flag IERROR)
  sent = rank
  do step = 1, 3
    call MPI_Irecv(got, 40, MPI_INTEGER, MPI_ANY_SOURCE, 1, copy, requests(1) IERROR)
    call MPI_Isend(sent, 20, MPI_INTEGER, 1 - rank, 1, copy, requests(2) IERROR) ! the send
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE IERROR)
  end do
  if (got(20) /= 1 - rank) error stop 'wrong data'
  if (rank == 0) call MPI_Send(sent(1:20:2), 10, MPI_INTEGER, 1, 2, copy IERROR)
  if (rank == 1) call MPI_Recv(got(1:40:4), 10, MPI_INTEGER, 0, 2, copy, MPI_STATUS_IGNORE IERROR)
  call MPI_Allreduce(MPI_IN_PLACE, sent, 5, MPI_INTEGER, MPI_SUM, copy IERROR)
  counts = 2
  places = [0, 2]
  call MPI_Alltoallv(sent, counts, places, MPI_INTEGER, got, counts, places, MPI_INTEGER, copy IERROR)
  call from_c()
  call MPI_Comm_free(copy IERROR)
  call MPI_Finalize(ierror)
end program
