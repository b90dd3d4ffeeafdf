! The same calls through mpif.h, use mpi or use mpi_f08, on two ranks, with one more made from C.
#include "mproof.f90"

#ifdef USE_F08
#define HANDLE(kind) type(kind)
#define IERROR
#else
#define HANDLE(kind) integer
#define IERROR , ierror
#endif

program calls
  use mproof
#if defined(USE_F08)
  use mpi_f08
#elif defined(USE_MODULE)
  use mpi
#endif
  implicit none
#ifdef USE_HEADER
  include "mpif.h"
#endif
  interface
    subroutine barrier_from_c() bind(c)
    end subroutine
  end interface
  HANDLE(MPI_Request) :: requests(2)
  HANDLE(MPI_Datatype) :: absolute, types(2)
  HANDLE(MPI_File) :: file
  integer :: ierror, rank, other, granted, i, which
  integer, volatile :: in(100), out(100)
  integer(MPI_ADDRESS_KIND) :: address(1)
  character(20) :: padded = "exchange"

  call MPI_Init_thread(MPI_THREAD_FUNNELED, granted IERROR)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  other = 1 - rank
  out = [(1000 * rank + i, i = 1, 100)]

  do i = 1, 3
    call mproof_phase_begin(padded)
    call MPI_Irecv(in, 100, MPI_INTEGER, other, 0, MPI_COMM_WORLD, requests(1) IERROR)
    call MPI_Isend(out, 10, MPI_INTEGER, other, 0, MPI_COMM_WORLD, requests(2) IERROR)
    if (i == 1) then
      call MPI_Waitany(2, requests, which, MPI_STATUS_IGNORE IERROR)
      call MPI_Waitany(2, requests, which, MPI_STATUS_IGNORE IERROR)
    else
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE IERROR)
    end if
    call mproof_phase_end("exchange")
  end do
  print *, granted, in(10)

  call MPI_Send(out, 3, MPI_INTEGER, other, 1, MPI_COMM_WORLD IERROR)
  call MPI_Recv(in, 100, MPI_INTEGER, other, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE IERROR)

  call MPI_Pcontrol(7)
  call MPI_Allreduce(MPI_IN_PLACE, in, 5, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD IERROR)
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, MPI_INTEGER, MPI_COMM_WORLD IERROR)
  call MPI_Pcontrol(-7)
  print *, in(1:5)

  types = MPI_INTEGER
  call MPI_Alltoallw(out, [2, 2], [0, 8], types, in, [2, 2], [0, 8], types, MPI_COMM_WORLD IERROR)
  call MPI_Get_address(out, address(1) IERROR)
  call MPI_Type_create_hindexed(1, [6], address, MPI_INTEGER, absolute IERROR)
  call MPI_Type_commit(absolute IERROR)
  call MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, MPI_COMM_WORLD IERROR)
  call MPI_Type_free(absolute IERROR)
  print *, in(1:4), out(6:7)

  call MPI_File_open(MPI_COMM_WORLD, "from fortran", MPI_MODE_CREATE + MPI_MODE_WRONLY, &
                     MPI_INFO_NULL, file IERROR)
  call MPI_File_write_at(file, 16_MPI_OFFSET_KIND * rank, out, 4, MPI_INTEGER, MPI_STATUS_IGNORE IERROR)
  call MPI_File_close(file IERROR)

  call MPI_Pcontrol(0)
  call MPI_Barrier(MPI_COMM_WORLD IERROR)
  call MPI_Pcontrol(1)
  call MPI_Barrier(MPI_COMM_WORLD IERROR)
  call barrier_from_c()
  call MPI_Finalize(ierror)
end program
