! Marks phases of a Fortran program for mproof. Compile this file with the program:
!
!     use mproof
!     call mproof_phase_begin("solve")
!     ...
!     call mproof_phase_end("solve")
!
! Phases nest. There is nothing to link, and without the preloaded libmproof.so the calls do nothing.
module mproof
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: mproof_phase_begin, mproof_phase_end

  interface
    function dlsym(scope, symbol) bind(c, name="dlsym")
      import :: c_char, c_funptr, c_ptr
      type(c_ptr), value :: scope
      character(kind=c_char), intent(in) :: symbol(*)
      type(c_funptr) :: dlsym
    end function
  end interface

  abstract interface
    subroutine marker(name) bind(c)
      import :: c_char
      character(kind=c_char), intent(in) :: name(*)
    end subroutine
  end interface

  type :: lookup
    logical :: done = .false.
    type(c_funptr) :: address = c_null_funptr
  end type
  type(lookup), volatile, save :: begin_marker, end_marker

contains

  recursive subroutine mproof_phase_begin(name)
    character(*), intent(in) :: name
    call mark(begin_marker, "mproof_phase_begin" // c_null_char, name)
  end subroutine

  recursive subroutine mproof_phase_end(name)
    character(*), intent(in) :: name
    call mark(end_marker, "mproof_phase_end" // c_null_char, name)
  end subroutine

  ! Recursive, so that each thread has its own local variables.
  recursive subroutine mark(cache, symbol, name)
    type(lookup), volatile, intent(inout) :: cache
    character(*), intent(in) :: symbol, name
    procedure(marker), pointer :: call_marker
    character(len=1024, kind=c_char) :: text
    integer :: length

    if (.not. cache%done) then
      cache%address = dlsym(c_null_ptr, symbol)
      cache%done = .true.
    end if
    if (.not. c_associated(cache%address)) return
    length = min(len_trim(name), len(text) - 1)
    text(:length) = name(:length)
    text(length + 1:length + 1) = c_null_char
    call c_f_procpointer(cache%address, call_marker)
    call call_marker(text)
  end subroutine

end module
