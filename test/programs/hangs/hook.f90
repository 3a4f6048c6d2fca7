! Rank 0 works in a hook of MPI_Finalize until the file "finalize" exists, and then sends what rank 1 waits for.
subroutine finish_slowly(comm, key, attribute, state, error)
  use mpi
  integer :: comm, key, error
  integer(kind=MPI_ADDRESS_KIND) :: attribute, state
  logical :: opened
  do
    inquire(file="finalize", exist=opened)
    if (opened) exit
    call sleep(1)
  end do
  call MPI_Send(int(attribute + state), 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, error)
end subroutine

program hook
  use mpi
  external finish_slowly
  integer :: rank, key, error, total
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  print '(a,i0,a,i0)', "rank ", rank, " has pid ", getpid()
  flush(6)
  if (rank == 0) then
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish_slowly, key, 40_MPI_ADDRESS_KIND, error)
    call MPI_Comm_set_attr(MPI_COMM_SELF, key, 2_MPI_ADDRESS_KIND, error)
  else
    call MPI_Recv(total, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    if (total /= 42) stop 1
  end if
  call MPI_Finalize(error)
end program
