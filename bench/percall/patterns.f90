! The patterns that need no partner, through `use mpi`. A binding's own calls are intercepted under any name, so this
! prints whole nanoseconds per call, to be compared with those of a bare run: the best of many batches.
program patterns
  use mpi
  implicit none
  integer, parameter :: queued = 2000, calls = 4001
  character(5), parameter :: names(5) = ['poll ', 'self ', 'queue', 'sizes', 'tasks']
  integer :: ierror, pattern, batch, i, k, done, requests(2 * queued), counts(calls)
  logical :: found
  double precision :: source(queued), target(queued), started, best, random(calls)

  call MPI_Init(ierror)
  do pattern = 1, 5
    best = huge(best)
    do batch = 1, 101
      call random_number(random)
      counts = 1 + int(30 * random)
      started = MPI_Wtime()
      select case (pattern)
      case (1)
        do i = 1, calls
          call MPI_Iprobe(MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, found, MPI_STATUS_IGNORE, ierror)
        end do
      case (2)
        do i = 1, calls, 3
          call MPI_Irecv(target, 1, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, requests(1), ierror)
          call MPI_Send(source, 1, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, ierror)
          call MPI_Wait(requests(1), MPI_STATUS_IGNORE, ierror)
        end do
      case (3)
        do i = 1, queued
          call MPI_Irecv(target(i:), 1, MPI_DOUBLE_PRECISION, 0, i, MPI_COMM_WORLD, requests(i), ierror)
        end do
        do i = 1, queued
          call MPI_Isend(source(i:), 1, MPI_DOUBLE_PRECISION, 0, i, MPI_COMM_WORLD, requests(queued + i), ierror)
        end do
        call MPI_Waitall(2 * queued, requests, MPI_STATUSES_IGNORE, ierror)
      case (4)
        do i = 1, calls, 3
          call MPI_Irecv(target, 30, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests(1), ierror)
          call MPI_Send(source, counts(i), MPI_DOUBLE_PRECISION, 0, i, MPI_COMM_WORLD, ierror)
          call MPI_Wait(requests(1), MPI_STATUS_IGNORE, ierror)
        end do
      case (5)
        do i = 1, calls - 1, 12
          do k = 1, 4
            call MPI_Irecv(target(30 * k:), 30, MPI_DOUBLE_PRECISION, 0, k, MPI_COMM_WORLD, requests(k), ierror)
          end do
          do k = 1, 4
            call MPI_Send(source, counts(i + k), MPI_DOUBLE_PRECISION, 0, 1 + mod(counts(i) + k, 4), MPI_COMM_WORLD, ierror)
            call MPI_Waitany(4, requests, done, MPI_STATUS_IGNORE, ierror)
          end do
        end do
      end select
      best = min(best, MPI_Wtime() - started)
    end do
    print '(a, 1x, f0.2)', trim(names(pattern)), best * 1d9 / calls
  end do
  call MPI_Finalize(ierror)
end program
