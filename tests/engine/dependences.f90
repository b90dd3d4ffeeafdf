! As dependences.c.
module loops
  implicit none
  integer, parameter :: dp = kind(1d0)
contains
  ! none none
  subroutine jacobi(a, b, n) bind(c)
    integer :: n, i, j
    real(dp) :: a(n, n), b(n, n)
    do j = 2, n - 1
      do i = 2, n - 1
        a(i, j) = (b(i - 1, j) + b(i + 1, j) + b(i, j - 1) + b(i, j + 1)) / 4
      end do
    end do
  end subroutine

  ! carried:1 carried:1
  subroutine gauss_seidel(a, b, n) bind(c)
    integer :: n, i, j
    real(dp) :: a(n, n), b(n, n)
    do j = 2, n - 1
      do i = 2, n - 1
        a(i, j) = (a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1)) / 4 + b(i, j)
      end do
    end do
  end subroutine

  ! carried:2
  subroutine backward(a, b, n) bind(c)
    integer :: n, i
    real(dp) :: a(n * n), b(n * n)
    do i = n * n - 2, 1, -1
      a(i) = b(i) - a(i + 2) / 2
    end do
  end subroutine

  ! reduction
  subroutine norm(a, b, n) bind(c)
    integer :: n
    real(dp) :: a(1), b(n * n)
    a(1) = sum(b**2)
  end subroutine

  subroutine repeat(run)
    external :: run
    real(dp), save :: a(2500) = 1, b(2500) = 1
    real(dp) :: until, now
    integer(8) :: tick, rate, next_look
    integer :: i
    call cpu_time(now)
    until = now + 0.015
    ! The CPU clock is read seldom, for the reason that cpu_time.h gives.
    do while (now < until)
      call system_clock(tick, rate)
      next_look = tick + int((until - now) * rate, 8)
      do while (tick <= next_look)
        do i = 1, 100
          call run(a, b, 50)
        end do
        call system_clock(tick)
      end do
      call cpu_time(now)
    end do
  end subroutine
end module

program dependences
  use loops
  use mpi
  implicit none
  integer :: error
  call MPI_Init(error)
  call repeat(jacobi)
  call repeat(gauss_seidel)
  call repeat(backward)
  call repeat(norm)
  call MPI_Finalize(error)
end program
