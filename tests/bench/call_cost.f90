! Prints the median nanoseconds of three cheap MPI calls on two ranks.
program call_cost
  use mpi
  implicit none
  integer, parameter :: rounds = 41, calls = 2000
  character(9), parameter :: names(3) = [character(9) :: "test", "hop", "allreduce"]
  integer :: ierror, rank, pending, kind, round, i
  integer, volatile :: token
  logical :: flag
  double precision :: times(rounds), start, in = 1, out

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  do kind = 1, 3
    if (kind == 1) call MPI_Irecv(token, 1, MPI_INTEGER, 1 - rank, 1, MPI_COMM_WORLD, pending, ierror)
    do round = 1, rounds
      call MPI_Barrier(MPI_COMM_WORLD, ierror)
      start = MPI_Wtime()
      do i = 1, calls
        if (kind == 1) then
          call MPI_Test(pending, flag, MPI_STATUS_IGNORE, ierror)
        else if (kind == 3) then
          call MPI_Allreduce(in, out, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierror)
        else if (mod(i, 2) == rank) then
          call MPI_Send(in, 1, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, ierror)
        else
          call MPI_Recv(out, 1, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, &
                        MPI_STATUS_IGNORE, ierror)
        end if
      end do
      times(round) = 1d9 * (MPI_Wtime() - start) / calls
    end do
    if (kind == 1) then
      call MPI_Barrier(MPI_COMM_WORLD, ierror)
      call MPI_Send(rank, 1, MPI_INTEGER, 1 - rank, 1, MPI_COMM_WORLD, ierror)
      call MPI_Wait(pending, MPI_STATUS_IGNORE, ierror)
    end if
    if (rank == 0) print *, names(kind), &
      minval(times, mask=[(2 * count(times <= times(i)) > rounds, i = 1, rounds)])
  end do
  call MPI_Finalize(ierror)
end program
