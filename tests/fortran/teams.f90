! The modules shmem and shmemx. Usage: teams [MISUSE]
program teams
  use, intrinsic :: iso_c_binding, only: c_associated, c_f_pointer, c_long, c_ptr, c_size_t
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use sections, only: check_sections, expect
  ! allow(use-all)
  use shmemx
  implicit none (type, external)

  integer :: me, npes, next, previous, mode
  character(len=16) :: misuse

  call check_start()
  me = shmem_my_pe()
  npes = shmem_n_pes()
  next = modulo(me + 1, npes)
  previous = modulo(me - 1, npes)
  call get_command_argument(1, misuse)
  if (misuse /= "") call commit_misuse()

  do mode = SHMEMX_REDUCE_ORDERED, SHMEMX_REDUCE_EXACT
    call shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, mode)
    call expect(shmemx_team_get_reduce_mode(SHMEM_TEAM_WORLD) == mode, "the mode")
    call check_sections(me)
  end do
  call check_teams()
  call check_halos()
  call check_kinds()
  call check_reductions()
  call check_synchronisation()
  call shmem_finalize()
  print "(a, i0, a)", "PE ", me, " done"

contains

  subroutine check_start()
    integer :: provided, major, minor

    call shmem_query_initialized(provided)
    call expect(provided == 0, "no job before the start")
    call expect(shmem_init_thread(SHMEM_THREAD_FUNNELED, provided) == 0, "the start")
    call expect(provided == SHMEM_THREAD_MULTIPLE, "the thread level")
    call shmem_info_get_version(major, minor)
    call expect(major == SHMEM_MAJOR_VERSION .and. minor == SHMEM_MINOR_VERSION, "the version")
  end subroutine check_start

  subroutine check_teams()
    type(shmem_team_t) :: evens, row, column
    type(shmemx_accum_t) :: accum

    call expect(shmem_team_n_pes(SHMEMX_TEAM_SELF) == 1, "the team of one")
    call expect(shmem_team_my_pe(SHMEM_TEAM_SHARED) >= 0, "the node's team")
    call expect(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, (npes + 1) / 2, evens) == 0, &
      "a split")
    call expect((evens == SHMEM_TEAM_INVALID) .eqv. mod(me, 2) == 1, "who is in a team")
    if (evens /= SHMEM_TEAM_INVALID) then
      call expect(shmem_team_translate_pe(evens, me / 2, SHMEM_TEAM_WORLD) == me, "a translation")
      call shmemx_accum_add(accum, 1.0_real64)
      call shmemx_accum_reduce(evens, accum)
      call expect(nint(shmemx_double_accum_value(accum)) == (npes + 1) / 2, "a total")
      call shmem_team_sync(evens)
      call shmem_team_destroy(evens)
    end if
    call expect(shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, row, column) == 0, "a split in two")
    call expect(shmem_team_my_pe(row) == mod(me, 2), "the place in a row")
    call expect(shmem_team_my_pe(column) == me / 2, "the place in a column")
  end subroutine check_teams

  function tile_of(pe) result(tile)
    integer, intent(in) :: pe
    integer(int32) :: tile(6, 5, 4, 3)
    integer :: i

    tile = reshape([(1000 * pe + i, i = 1, size(tile))], shape(tile))
  end function tile_of

  ! Each transfer must do what the same assignment would.
  subroutine check_halos()
    integer(int32), pointer :: t(:, :, :, :)
    integer(int32), dimension(6, 5, 4, 3) :: own, theirs, wanted, got

    own = tile_of(me)
    theirs = tile_of(previous)
    call shmem_allocate(t, shape(own))
    t = own
    wanted = own
    call shmem_barrier_all()
    call shmem_put(t(1, :, :, :), own(5, :, :, :), next)
    wanted(1, :, :, :) = theirs(5, :, :, :)
    call shmem_put(t(2:5, 5:1:-2, 2:3, :), own(2:5, 1:3, 4:1:-3, :), next)
    wanted(2:5, 5:1:-2, 2:3, :) = theirs(2:5, 1:3, 4:1:-3, :)
    call shmem_put(t(6, 2, 1, 1), own(3, 3, 3, 3), next)
    wanted(6, 2, 1, 1) = theirs(3, 3, 3, 3)
    call shmem_put(t(:, 3:1, 1, 1), own(:, 3:1, 1, 1), next)
    call shmem_barrier_all()
    call expect(all(t == wanted), "puts of sections")

    call shmem_barrier_all()
    t = own
    call shmem_barrier_all()
    call shmem_get(got, t, previous)
    call expect(all(got == theirs), "a get of a whole array")
    call shmem_get(got(::2, 2:4, :2, 2:), t(6:1:-2, ::2, 3:, :2), previous)
    theirs(::2, 2:4, :2, 2:) = theirs(6:1:-2, ::2, 3:, :2)
    call expect(all(got == theirs), "a get of a section")
    call shmem_deallocate(t)
    call expect(.not. associated(t), "a pointer after deallocation")
  end subroutine check_halos

  subroutine check_kinds()
    integer(int8), save, target :: bytes(3)
    complex(real64), save, target :: number
    logical, pointer :: flags(:)
    real(real32), pointer :: floats(:, :), nothing(:)
    type(c_ptr) :: memory
    integer :: stat

    call shmem_allocate(flags, [2])
    call shmem_allocate(nothing, [0])
    call expect(size(nothing) == 0, "an empty array")
    call shmem_deallocate(nothing)
    memory = shmem_calloc(4_c_size_t, 4_c_size_t)
    call expect(c_associated(shmem_ptr(memory, me), memory), "a pointer to one's own memory")
    call c_f_pointer(memory, floats, [2, 2])
    call shmem_put(bytes, int([1, 2, me], int8), next)
    call shmem_put(number, cmplx(me, -1, real64), next)
    call shmem_put(flags, [.true., me == 0], next)
    call shmem_put(floats(2, :), [0.0, 2.0] + me, next)
    call shmem_barrier_all()
    call expect(all(bytes == [1, 2, previous]), "bytes")
    call expect(nint(number%re) == previous .and. nint(number%im) == -1, "a complex number")
    call expect(all(flags .eqv. [.true., previous == 0]), "logicals")
    call expect(all(nint([floats]) == [0, previous, 0, previous + 2]), "floats")
    call shmem_free(memory)
    call shmem_allocate(floats, [huge(0), huge(0)], stat)
    call expect(stat /= 0 .and. .not. associated(floats), "an allocation that fails")
  end subroutine check_kinds

  subroutine check_reductions()
    real(real64) :: terms(2, 3), sums(4, 3)
    complex(real32) :: product
    integer(int16) :: least
    integer(int64) :: bits(2)

    terms = merge(1.0e30_real64, merge(-1.0e30_real64, 1.0_real64, me == 2), me == 0)
    sums = 7
    call shmem_sum_reduce(SHMEM_TEAM_WORLD, sums(::2, :), terms)
    call expect(all(nint(sums(2::2, :)) == 7), "what lies between the sums")
    if (npes >= 3) call expect(all(nint(sums(::2, :)) == npes - 2), "exact sums")
    call shmem_prod_reduce(SHMEM_TEAM_WORLD, product, (0.0_real32, 2.0_real32))
    call expect(abs(product - (0.0_real32, 2.0_real32)**npes) < 0.001, "a complex product")
    least = int(5 - me, int16)
    call shmem_min_reduce(SHMEM_TEAM_WORLD, least, least)
    call expect(least == 6 - npes, "a minimum in place")
    call shmem_or_reduce(SHMEM_TEAM_WORLD, bits, [shiftl(1_int64, 40 + me), 0_int64])
    call expect(all(bits == [shiftl(2_int64**npes - 1, 40), 0_int64]), "a union")
    call shmem_max_reduce(SHMEM_TEAM_WORLD, bits(:0), bits(:0))
  end subroutine check_reductions

  subroutine check_synchronisation()
    integer(int64), save, target :: flag = 0
    integer(int32), save, target :: message = -1, visits = 0
    integer(c_long), save, target :: lock = 0
    integer(int32) :: so_far

    call shmem_put(message, me, next)
    call shmem_fence()
    call shmem_put(flag, 1_int64, next)
    call shmem_wait_until(flag, SHMEM_CMP_EQ, 1_int64)
    call expect(message == previous, "a message before its flag")
    call expect(shmem_test(message, SHMEM_CMP_LT, 0) == 0, "a test")

    call shmem_set_lock(lock)
    call shmem_get(so_far, visits, 0)
    call shmem_put(visits, so_far + 1, 0)
    call shmem_clear_lock(lock)
    call shmem_barrier_all()
    call expect(visits == merge(npes, 0, me == 0), "a count under a lock")
  end subroutine check_synchronisation

  subroutine sum_assumed_size(x)
    ! allow(assumed-size)
    real(real64), intent(in) :: x(2, *)
    real(real64) :: total

    call shmemx_global_sum(SHMEM_TEAM_WORLD, total, x(:, :3), weights=x)
  end subroutine sum_assumed_size

  subroutine commit_misuse()
    real(real64), save, target :: x(4, 3) = 0
    real(real64) :: total, deep(1, 1, 1, 1, 2)
    real(real64), pointer :: array(:, :)
    type(shmemx_accum_t) :: accums(2), square(2, 2)
    integer :: unit

    deep = 0
    select case (misuse)
    case ("weights")
      call shmemx_global_sum(SHMEM_TEAM_WORLD, total, x, weights=x(1, :))
    case ("mask")
      call shmemx_global_max(SHMEM_TEAM_WORLD, total, x(:, 1), mask=x > 0)
    case ("result")
      call shmemx_global_min(SHMEM_TEAM_WORLD, x(:, 1), x)
    case ("result-rank")
      call shmemx_global_sum(SHMEM_TEAM_WORLD, x(:, :2), x)
    case ("rank")
      call shmemx_global_sum(SHMEM_TEAM_WORLD, total, x, weights=deep)
    case ("assumed-size")
      call sum_assumed_size(x)
    case ("accum")
      call shmemx_accum_add(accums, x)
    case ("accums")
      call shmemx_accum_reduce(SHMEM_TEAM_WORLD, square(2:me, 2:me))
    case ("put")
      call shmem_put(x(:, 1), x(1, :), 0)
    case ("symmetric")
      call shmem_get(x(1, 1), deep(1, 1, 1, 1, 1), 0)
    case ("reduce")
      call shmem_sum_reduce(SHMEM_TEAM_WORLD, total, x)
    case ("extents")
      call shmem_allocate(array, [3])
    case ("room")
      call shmem_allocate(array, [2**20, 2**22])
    case default
      open(newunit=unit, file="log" // achar(iachar("0") + me), action="write")
      write(unit, "(a, i0)") "PE ", me
      call shmem_barrier_all()
      if (me == 0) call shmem_global_exit(0)
      call shmem_barrier_all()
    end select
  end subroutine commit_misuse

end program teams
