"""The routine table: the whole public interface, by manual page."""

from dataclasses import replace

import datatypes as dt
from model import Families, Routine, local_part
from rows import (
    ACCUM,
    ACTIVE_SET,
    BOX,
    CONFIG,
    STRIDES,
    TEAM,
    atomic,
    call,
    contiguous,
    for_long,
    forward,
    local,
    movement,
    old,
    over_box,
    over_communicator,
    over_values,
    put_signal,
    reduction,
    scan,
    signal_update,
    strided,
    watch,
    with_context,
)

CONTROL: Families = {
    "shmem_init": [
        forward("void shmem_init(void)"),
        forward("int shmem_init_thread(int requested, int *provided)"),
        forward("void shmem_query_thread(int *provided)"),
        forward("void shmem_query_initialized(int *initialized)"),
        forward("void shmem_finalize(void)"),
        replace(forward("void shmem_global_exit(int status)"), returns=False),
        old(forward("void start_pes(int npes)", "start_pes")),
    ],
    "shmem_my_pe": [
        forward("int shmem_my_pe(void)"),
        forward("int shmem_n_pes(void)"),
        forward("void shmem_info_get_version(int *major, int *minor)"),
        forward("void shmem_info_get_name(char *name)"),
        old(forward("int _my_pe(void)")),
        old(forward("int _num_pes(void)", "n_pes")),
    ],
    "shmem_ptr": [
        call("void *shmem_ptr(const void *dest, int pe)", "team_ptr", "SHMEM_TEAM_WORLD, dest, pe"),
        forward(f"void *shmem_team_ptr({TEAM}, const void *dest, int pe)"),
        forward("int shmem_pe_accessible(int pe)"),
        forward("int shmem_addr_accessible(const void *addr, int pe)"),
    ],
    "shmem_malloc": [
        forward("void *shmem_malloc(size_t size)"),
        call("void *shmem_malloc_with_hints(size_t size, long hints)", "malloc", "size"),
        forward("void *shmem_calloc(size_t count, size_t size)"),
        forward("void *shmem_align(size_t alignment, size_t size)"),
        forward("void *shmem_realloc(void *ptr, size_t size)"),
        forward("void shmem_free(void *ptr)"),
        old(forward("void *shmalloc(size_t size)", "malloc")),
        old(forward("void *shmemalign(size_t alignment, size_t size)", "align")),
        old(forward("void *shrealloc(void *ptr, size_t size)", "realloc")),
        old(forward("void shfree(void *ptr)", "free")),
    ],
    "shmem_team_split_strided": [
        forward(
            "int shmem_team_split_strided(shmem_team_t parent_team, int start, int stride, "
            f"int size, {CONFIG}config, long config_mask, shmem_team_t *new_team)"
        ),
        forward(
            "int shmem_team_split_2d(shmem_team_t parent_team, int xrange, "
            f"{CONFIG}xaxis_config, long xaxis_mask, shmem_team_t *xaxis_team, "
            f"{CONFIG}yaxis_config, long yaxis_mask, shmem_team_t *yaxis_team)"
        ),
        forward(f"void shmem_team_destroy({TEAM})"),
    ],
    "shmem_team_my_pe": [
        forward(f"int shmem_team_my_pe({TEAM})"),
        forward(f"int shmem_team_n_pes({TEAM})"),
        forward(
            "int shmem_team_translate_pe(shmem_team_t src_team, int src_pe, shmem_team_t dest_team)"
        ),
        forward(
            f"int shmem_team_get_config({TEAM}, long config_mask, shmem_team_config_t *config)"
        ),
    ],
    "shmem_ctx_create": [
        call(
            "int shmem_ctx_create(long options, shmem_ctx_t *ctx)",
            "team_create_ctx",
            "SHMEM_TEAM_WORLD, options, ctx",
        ),
        forward(f"int shmem_team_create_ctx({TEAM}, long options, shmem_ctx_t *ctx)"),
        forward("void shmem_ctx_destroy(shmem_ctx_t ctx)"),
        forward("int shmem_ctx_get_team(shmem_ctx_t ctx, shmem_team_t *team)"),
        call(
            "void shmem_ctx_session_start(shmem_ctx_t ctx, long options, "
            "const shmem_ctx_session_config_t *config, long config_mask)",
            "ctx_session",
            "ctx",
        ),
        forward("void shmem_ctx_session_stop(shmem_ctx_t ctx)", "ctx_session"),
    ],
    "shmem_quiet": [
        with_context(call("void shmem_fence(void)", "fence", "ctx")),
        with_context(call("void shmem_quiet(void)", "quiet", "ctx")),
        with_context(
            call(
                "void shmem_pe_quiet(const int *target_pes, size_t npes)",
                "pe_quiet",
                "ctx, target_pes, npes",
            )
        ),
    ],
    "shmem_set_lock": [
        forward("void shmem_set_lock(long *lock)"),
        forward("int shmem_test_lock(long *lock)"),
        forward("void shmem_clear_lock(long *lock)"),
    ],
    "shmem_pcontrol": [Routine("void shmem_pcontrol(int level, ...)", "")],
}

RMA: Families = {
    "shmem_put": [
        *contiguous("put"),
        with_context(
            call(
                "void shmem_TYPENAME_p(TYPE *dest, TYPE value, int pe)",
                "put",
                "ctx, dest, &value, 1, pe",
                dt.RMA,
            )
        ),
    ],
    "shmem_get": [
        *contiguous("get"),
        Routine(
            "TYPE shmem_TYPENAME_g(const TYPE *source, int pe)",
            "TYPE value; shmemi_api_get(R, ctx, &value, source, 1, pe); return value;",
            dt.RMA,
            has_context_form=True,
            has_generic=True,
        ),
    ],
    "shmem_iput": [*strided("put"), *strided("get")],
    "shmem_put_signal": [
        *put_signal("_signal"),
        *put_signal("_signal_nbi"),
        signal_update("set", "SWAP"),
        signal_update("add", "ADD"),
        forward("uint64_t shmem_signal_fetch(const uint64_t *sig_addr)"),
        replace(
            forward(
                "uint64_t shmem_signal_wait_until(uint64_t *sig_addr, int cmp, uint64_t cmp_value)",
                "wait_until",
            ),
            fields=(".size = sizeof(uint64_t)", ".type = TYPE_UINT64"),
        ),
    ],
}

COMPARE = "(TYPE *ivar, int cmp, TYPE cmp_value)"
WAIT_UNTIL = call(
    f"void shmem_TYPENAME_wait_until{COMPARE}",
    "wait_until",
    "ivar, cmp, TO_BITS(cmp_value)",
    dt.WAITABLE,
)
OLD_WAIT = Routine(
    "void shmem_TYPENAME_wait(TYPE *ivar, TYPE cmp_value)",
    "shmemi_api_wait_until(R, ivar, SHMEM_CMP_NE, TO_BITS(cmp_value));",
    dt.OLD_INTEGER,
    deprecated=True,
)


ATOMICS: Families = {
    "shmem_atomic_fetch": [
        *atomic("fetch", "READ", dt.FLOAT_DOUBLE + dt.ATOMIC, "fetch"),
        *atomic("set", "SWAP", dt.FLOAT_DOUBLE + dt.ATOMIC, "set"),
        *atomic("swap", "SWAP", dt.FLOAT_DOUBLE + dt.ATOMIC, "swap"),
        *atomic("compare_swap", "COMPARE_SWAP", dt.ATOMIC, "cswap"),
    ],
    "shmem_atomic_add": [
        *atomic("add", "ADD", dt.ATOMIC, "add"),
        *atomic("fetch_add", "ADD", dt.ATOMIC, "fadd"),
        *atomic("inc", "ADD", dt.ATOMIC, "inc"),
        *atomic("fetch_inc", "ADD", dt.ATOMIC, "finc"),
        *(
            routine
            for operation in ("and", "or", "xor")
            for name in (operation, f"fetch_{operation}")
            for routine in atomic(name, operation.upper(), dt.BITWISE_ATOMIC)
        ),
    ],
    "shmem_wait_until": [
        WAIT_UNTIL,
        call(
            f"int shmem_TYPENAME_test{COMPARE}",
            "test",
            "ivar, cmp, TO_BITS(cmp_value)",
            dt.WAITABLE,
        ),
        OLD_WAIT,
        for_long(OLD_WAIT),
        for_long(WAIT_UNTIL),
    ],
    "shmem_wait_until_all": [
        watch(verb, quantity, is_vector)
        for verb in ("wait_until", "test")
        for is_vector in (False, True)
        for quantity in ("all", "any", "some")
    ],
}

COLLECTIVES: Families = {
    "shmem_barrier_all": [
        call("void shmem_barrier_all(void)", "barrier", "TEAM(SHMEM_TEAM_WORLD)"),
        call("void shmem_sync_all(void)", "sync", "TEAM(SHMEM_TEAM_WORLD)"),
        call(f"int shmem_team_sync({TEAM})", "sync", "TEAM(team)"),
        old(call(f"void shmem_barrier({ACTIVE_SET}, long *pSync)", "barrier", "ACTIVE_SET")),
        old(call(f"void shmem_sync({ACTIVE_SET}, long *pSync)", "sync", "ACTIVE_SET")),
    ],
    "shmem_broadcast": movement(
        "broadcast", "size_t nelems, int PE_root", "broadcast", "nelems, PE_root"
    ),
    "shmem_collect": [
        *movement("collect", "size_t nelems", "collect", "nelems"),
        *movement("fcollect", "size_t nelems", "fcollect", "nelems"),
    ],
    "shmem_alltoall": [
        *movement("alltoall", "size_t nelems", "alltoalls", "1, 1, nelems"),
        *movement("alltoalls", f"{STRIDES}, size_t nelems", "alltoalls", "dst, sst, nelems"),
    ],
    "shmem_sum_reduce": [
        routine
        for operations, types, old_types in (
            ("sum prod", dt.SUMMABLE, dt.REAL + dt.OLD_INTEGER + dt.COMPLEX),
            ("max min", dt.RMA, dt.REAL + dt.OLD_INTEGER),
            ("and or xor", dt.BITWISE, dt.OLD_INTEGER),
        )
        for operation in operations.split()
        for routine in reduction(operation, types, old_types)
    ],
    "shmem_sum_inscan": [scan("inscan", "true"), scan("exscan", "false")],
}

ACCUMULATORS = [
    forward(f"void shmemx_accum_init({ACCUM})"),
    Routine(
        f"void shmemx_TYPENAME_accum_add({ACCUM}, TYPE x)",
        "shmemi_api_TYPENAME_accum_add(accum, x, R);",
        dt.FLOAT_DOUBLE,
        has_generic=True,
    ),
    *(
        forward(f"void shmemx_TYPENAME_accum_add_{name_and_parameters}", types=dt.FLOAT_DOUBLE)
        for name_and_parameters in (
            f"array({ACCUM}, const TYPE *x, size_t n, ptrdiff_t stride)",
            f"dot({ACCUM}, const TYPE *x, const TYPE *y, size_t n)",
            f"box({ACCUM}s, {BOX}, size_t nfields)",
        )
    ),
    forward(f"void shmemx_accum_merge({ACCUM}, const shmemx_accum_t *other)"),
    forward(f"void shmemx_accum_subtract({ACCUM}, const shmemx_accum_t *other)"),
    Routine(
        f"TYPE shmemx_TYPENAME_accum_value(const {ACCUM})",
        "TYPE value; shmemi_api_accum_value(R, accum, &value); return value;",
        dt.FLOAT_DOUBLE,
    ),
]
ACCUM_REDUCE = forward(f"int shmemx_accum_reduce({TEAM}, {ACCUM}s, size_t count)", more="CALL_SITE")

EXTENSIONS: Families = {
    "shmemx_team_set_reduce_mode": [
        forward(f"int shmemx_team_set_reduce_mode({TEAM}, shmemx_reduce_mode_t mode)"),
        forward(f"shmemx_reduce_mode_t shmemx_team_get_reduce_mode({TEAM})"),
        forward("void shmemx_require_deterministic(void)"),
    ],
    "shmemx_global_sum": [
        *(
            over_values(
                f"global_{operation}",
                "TYPE *result, const TYPE *x, size_t nlocal",
                "global_fields",
                "result, x, nlocal, 1, nlocal",
                operation,
            )
            for operation in ("sum", "max", "min")
        ),
        over_values(
            "global_sum_fields",
            "TYPE *results, const TYPE *x, size_t nlocal, size_t nfields, size_t ld",
            "global_fields",
            "results, x, nlocal, nfields, ld",
        ),
        over_values(
            "global_dot",
            "TYPE *result, const TYPE *x, const TYPE *y, size_t nlocal",
            "global_dots",
            "result, &(const void *){x}, &(const void *){y}, nlocal, 1",
        ),
        over_values(
            "global_dots",
            "TYPE *results, const TYPE *const *xs, const TYPE *const *ys, size_t nlocal, "
            "size_t ndots",
            "global_dots",
            "results, (const void *const *)xs, (const void *const *)ys, nlocal, ndots",
        ),
    ],
    "shmemx_global_sum_box": [over_box(operation) for operation in ("sum", "max", "min")],
    "shmemx_sum_by_key": [
        over_values(
            "sum_by_key",
            "TYPE *dest, size_t nkeys, const int32_t *keys, const TYPE *values, size_t nlocal",
            "sum_by_key",
            "dest, nkeys, keys, values, nlocal",
        ),
        forward(
            "int shmemx_key_plan_create(shmemx_key_plan_t *plan, size_t nkeys, "
            "const int32_t *keys, size_t nlocal)"
        ),
        forward("void shmemx_key_plan_destroy(shmemx_key_plan_t plan)"),
        over_values(
            "sum_by_plan",
            "TYPE *dest, shmemx_key_plan_t plan, const TYPE *values",
            "sum_by_plan",
            "dest, plan, values",
        ),
    ],
    "shmemx_accum_init": [*map(local, ACCUMULATORS), ACCUM_REDUCE],
    "shmemx_malloc_device": [
        forward("void *shmemx_malloc_device(size_t size)"),
        local(forward("int shmemx_cuda_set_stream(void *stream)")),
    ],
}

MPI: Families = {
    "shmemx_mpi_global_sum": [
        over_communicator(routine)
        for routine in (
            *EXTENSIONS["shmemx_global_sum"],
            *EXTENSIONS["shmemx_global_sum_box"],
            ACCUM_REDUCE,
        )
    ]
}

# Each group becomes one file of wrappers.
GROUPS = {
    "control": CONTROL,
    "rma": RMA,
    "atomics": ATOMICS,
    "collectives": COLLECTIVES,
    "extensions": local_part(EXTENSIONS, is_local=False),
    "local": local_part(EXTENSIONS),
}
STANDARD = CONTROL | RMA | ATOMICS | COLLECTIVES
EVERYTHING = STANDARD | EXTENSIONS
PAGES = EVERYTHING | MPI
