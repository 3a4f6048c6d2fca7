! The same program as planted.c.
module kernels
  implicit none
contains
  subroutine heavy(iterations)
    integer, intent(in) :: iterations
    double precision, volatile :: x
    integer :: i
    x = 0
    do i = 1, iterations
      x = x * 0.5d0 + 1
    end do
  end subroutine

  subroutine medium(iterations)
    integer, intent(in) :: iterations
    double precision, volatile :: x
    integer :: i
    x = 0
    do i = 1, iterations
      x = x * 0.5d0 + 2
    end do
  end subroutine

  subroutine light(iterations)
    integer, intent(in) :: iterations
    double precision, volatile :: x
    integer :: i
    x = 0
    do i = 1, iterations
      x = x * 0.5d0 + 3
    end do
  end subroutine

  subroutine add_time(kernel, iterations, seconds)
    procedure(heavy) :: kernel
    integer, intent(in) :: iterations
    double precision, intent(inout) :: seconds
    double precision :: start, finish
    call cpu_time(start)
    call kernel(iterations)
    call cpu_time(finish)
    seconds = seconds + finish - start
  end subroutine
end module

program planted
  use mpi
  use kernels
  implicit none
  integer :: rank, error, steps, unit, step, total
  double precision :: seconds(3) = 0
  character(32) :: word
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call get_command_argument(1, word)
  read (word, *) steps
  call get_command_argument(2, word)
  read (word, *) unit
  do step = 1, steps
    call add_time(heavy, merge(20, 2, rank == 0) * unit, seconds(1))
    call add_time(medium, 3 * unit, seconds(2))
    call add_time(light, 2 * unit, seconds(3))
    call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  end do
  print '("heavy=", f0.6, " medium=", f0.6, " light=", f0.6)', seconds
  call MPI_Finalize(error)
end program
