! A plug-in that brings MPI into a program that has none.
subroutine plugin_run() bind(c)
  use mpi
  implicit none
  integer :: ierror, value
  call MPI_Init(ierror)
  call MPI_Bcast(value, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierror)
  call MPI_Finalize(ierror)
end subroutine
