! A Fortran plug-in that brings MPI with it.
function whole_job() bind(c) result(ierror)
  use mpi
  implicit none
  integer :: ierror
  call MPI_Init(ierror)
  call MPI_Barrier(MPI_COMM_WORLD, ierror)
  call MPI_Finalize(ierror)
end function
