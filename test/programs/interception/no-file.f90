! Looks for a restart file that is not there.
program no_file
  use mpi_f08
  type(MPI_File) :: file
  integer :: error
  call MPI_Init()
  call MPI_File_open(MPI_COMM_WORLD, 'absent/restart', MPI_MODE_RDONLY, MPI_INFO_NULL, file, error)
  if (error == MPI_SUCCESS .or. file%MPI_VAL /= MPI_FILE_NULL%MPI_VAL) error stop
  call MPI_Finalize()
end program
