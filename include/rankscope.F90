! Regions and counters for rankscope, the MPI profiler. Compile this file with your program; there is nothing to link.
! The calls find the probe if it is in the process, and do nothing if not or with -DRANKSCOPE_DISABLE. MIT licence.
!
! Trailing blanks are no part of a name. Amounts are integers of 4 or 8 bytes. rankscope.h describes each call.
module rankscope
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: rankscope_begin, rankscope_end, rankscope_add, rankscope_reset, rankscope_region_sum, rankscope_region_max

  interface rankscope_add
    module procedure add_32, add_64
  end interface
  interface rankscope_region_sum
    module procedure sum_32, sum_64
  end interface
  interface rankscope_region_max
    module procedure max_32, max_64
  end interface

  enum, bind(c)
    enumerator :: op_begin, op_end, op_add, op_reset, op_sum, op_max
  end enum

#ifndef RANKSCOPE_DISABLE
  abstract interface
    function probe_entry(operation, name, length, amount) bind(c)
      import :: c_char, c_int, c_int64_t, c_size_t
      integer(c_int), value :: operation
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
      integer(c_int64_t), value :: amount
      integer(c_int64_t) :: probe_entry
    end function
  end interface

  interface
    function dlsym(handle, symbol) bind(c, name="dlsym")
      import :: c_char, c_funptr, c_ptr
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: symbol(*)
      type(c_funptr) :: dlsym
    end function
  end interface

  ! One word, so that threads may race to set it: the probe's entry point, or one of these.
  integer(c_intptr_t), parameter :: unknown = 0, absent = 1
  integer(c_intptr_t), volatile :: known = unknown
#endif

contains

  ! `recursive` keeps the variables of all these routines on the calling thread's stack.
  recursive subroutine tell(operation, name, amount)
    integer(c_int), value :: operation
    character(*), intent(in) :: name
    integer(c_int64_t), value :: amount
#ifndef RANKSCOPE_DISABLE
    procedure(probe_entry), pointer :: probe
    type(c_funptr) :: address
    integer(c_int64_t) :: token

    if (known == absent) return
    if (known == unknown) then
      address = dlsym(c_null_ptr, "rankscope_probe_v1" // c_null_char)
      known = merge(transfer(address, absent), absent, c_associated(address))
      if (known == absent) return
    end if
    call c_f_procpointer(transfer(known, c_null_funptr), probe)
    token = probe(operation, name, len_trim(name, c_size_t), amount)
#else
    ! Spares the caller warnings about unused arguments.
    if (.false.) amount = operation + len(name)
#endif
  end subroutine

  recursive subroutine rankscope_begin(name)
    character(*), intent(in) :: name
    call tell(op_begin, name, 0_c_int64_t)
  end subroutine

  recursive subroutine rankscope_end(name)
    character(*), intent(in) :: name
    call tell(op_end, name, 0_c_int64_t)
  end subroutine

  recursive subroutine rankscope_reset(name)
    character(*), intent(in) :: name
    call tell(op_reset, name, 0_c_int64_t)
  end subroutine

  recursive subroutine add_32(name, amount)
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: amount
    call tell(op_add, name, int(amount, c_int64_t))
  end subroutine

  recursive subroutine add_64(name, amount)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: amount
    call tell(op_add, name, amount)
  end subroutine

  recursive subroutine sum_32(name, amount)
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: amount
    call tell(op_sum, name, int(amount, c_int64_t))
  end subroutine

  recursive subroutine sum_64(name, amount)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: amount
    call tell(op_sum, name, amount)
  end subroutine

  recursive subroutine max_32(name, amount)
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: amount
    call tell(op_max, name, int(amount, c_int64_t))
  end subroutine

  recursive subroutine max_64(name, amount)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: amount
    call tell(op_max, name, amount)
  end subroutine
end module
