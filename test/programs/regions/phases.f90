! See phases.c. One name here is padded with blanks.
program phases
  use, intrinsic :: iso_fortran_env, only: int64
  use mpi
  use rankscope
  implicit none
  integer :: rank, step, error, out(100) = 0, in(100)
  double precision :: mine = 1, total
  character(40) :: name

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do step = 0, 2
    call rankscope_begin("step")
    call rankscope_begin("halo")
    call MPI_Sendrecv(out, 100, MPI_INTEGER, 1 - rank, 0, in, 100, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, &
                      MPI_STATUS_IGNORE, error)
    call rankscope_region_sum("cells", 10)
    call rankscope_region_max("widest", rank - 5 - step)
    call rankscope_end("halo")
    write (name, "(a, i0)") "solve ", mod(step, 2)
    call rankscope_begin(name)
    call MPI_Allreduce(mine, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
    call rankscope_end(trim(name))
    call rankscope_add("flops", 5000000000_int64)
    call rankscope_end("step")
  end do
  call rankscope_add("queue", 7)
  call rankscope_add("queue", -3)
  call rankscope_reset("queue")
  call rankscope_add("queue", 5)
  call rankscope_reset("never")
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program
