! Times batches of cheap MPI calls as call_cost.c does, through the Fortran bindings.
program call_cost
  use mpi
  use iso_fortran_env, only: output_unit
  implicit none
  character(9) :: name
  integer :: ierror, rank, pending, turns, status, calls, i
  integer, volatile :: token
  logical :: flag
  double precision :: start, nanoseconds, in = 1, out

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Irecv(token, 1, MPI_INTEGER, 1 - rank, 1, MPI_COMM_WORLD, pending, ierror)
  open (newunit=turns, file=merge("turn0", "turn1", rank == 0), action="read")
  do
    read (turns, *, iostat=status) name, calls
    if (status /= 0) exit
    call MPI_Barrier(MPI_COMM_WORLD, ierror)
    start = MPI_Wtime()
    select case (name)
    case ("test")
      do i = 1, calls
        call MPI_Test(pending, flag, MPI_STATUS_IGNORE, ierror)
      end do
    case ("hop")
      do i = 1, calls
        if (mod(i, 2) == rank) then
          call MPI_Send(in, 1, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, ierror)
        else
          call MPI_Recv(out, 1, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, &
                        MPI_STATUS_IGNORE, ierror)
        end if
      end do
    case ("allreduce")
      do i = 1, calls
        call MPI_Allreduce(in, out, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierror)
      end do
    end select
    nanoseconds = 1d9 * (MPI_Wtime() - start) / calls
    call MPI_Barrier(MPI_COMM_WORLD, ierror)
    if (rank == 0) print "(a, f0.3)", "answer ", nanoseconds
    flush (output_unit)
  end do
  call MPI_Barrier(MPI_COMM_WORLD, ierror)
  call MPI_Send(rank, 1, MPI_INTEGER, 1 - rank, 1, MPI_COMM_WORLD, ierror)
  call MPI_Wait(pending, MPI_STATUS_IGNORE, ierror)
  call MPI_Finalize(ierror)
end program
