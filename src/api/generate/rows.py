"""Builders for the rows of the routine table, one for each pattern that the interface repeats.

Bodies call the functions of src/api/entry.h, with the help of wrapper.h.
"""

from dataclasses import replace

import datatypes as dt
from datatypes import Types
from model import Prototype, Routine

TEAM = "shmem_team_t team"
COPY = "TYPE *dest, const TYPE *source"
STRIDES = "ptrdiff_t dst, ptrdiff_t sst"
ACTIVE_SET = "int PE_start, int logPE_stride, int PE_size"
CONFIG = "const shmem_team_config_t *"
ACCUM = "shmemx_accum_t *accum"
BOX = "const shmemx_TYPENAME_box_t *box"


def call(declaration: str, entry: str, arguments: str, types: Types = ()) -> Routine:
    """A routine that returns what its entry point returns, for the given arguments."""
    prototype = Prototype.parse(declaration)
    keyword = "" if prototype.result == "void " else "return "
    body = f"{keyword}shmemi_api_{entry}({', '.join(filter(None, ('R', arguments)))});"
    return Routine(declaration, body, types, has_generic="TYPENAME" in declaration)


def forward(declaration: str, entry: str = "", types: Types = (), more: str = "") -> Routine:
    """A routine whose entry point takes its own arguments, and by default has its name."""
    prototype = Prototype.parse(declaration)
    entry = entry or prototype.name.split("_", 1)[1].removeprefix("TYPENAME_")
    arguments = [parameter.name for parameter in prototype.parameters] + [more]
    return call(declaration, entry, ", ".join(filter(None, arguments)), types)


def with_context(routine: Routine, *fields: str) -> Routine:
    return replace(routine, has_context_form=True, fields=fields)


def old(routine: Routine) -> Routine:
    return replace(routine, deprecated=True, has_context_form=False)


def untyped(routine: Routine, name: str, sizes: Types) -> Routine:
    """The twin of a typed routine that counts in bytes, or in words of some size."""
    declaration = str(routine.prototype.renamed(name)).replace("TYPE ", "void ")
    return replace(routine, declaration=declaration, types=sizes, has_generic=False)


def transfer(verb: str, suffix: str, parameters: str, entry: str, arguments: str) -> list[Routine]:
    declaration = f"void shmem_TYPENAME_{verb}{suffix}({COPY}, {parameters}, int pe)"
    fields = [".nonblocking = true"] if suffix.endswith("_nbi") else []
    typed = with_context(
        call(declaration, entry, f"ctx, dest, source, {arguments}, pe", dt.RMA), *fields
    )
    sizes = dt.SIZES if STRIDES in parameters else dt.SIZES + dt.MEM
    return [typed, untyped(typed, f"shmem_{verb}SIZE{suffix}", sizes)]


def contiguous(verb: str) -> list[Routine]:
    return [
        routine
        for suffix in ("", "_nbi")
        for routine in transfer(verb, suffix, "size_t nelems", verb, "nelems")
    ]


def strided(verb: str) -> list[Routine]:
    entry = f"ib{verb}"
    blocks = f"{STRIDES}, size_t bsize, size_t nblocks"
    return [
        *transfer(f"i{verb}", "", f"{STRIDES}, size_t nelems", entry, "dst, sst, 1, nelems"),
        *transfer(entry, "", blocks, entry, "dst, sst, bsize, nblocks"),
    ]


def put_signal(suffix: str) -> list[Routine]:
    parameters = "size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op"
    return transfer("put", suffix, parameters, "put_signal", "nelems, sig_addr, signal, sig_op")


def signal_update(verb: str, operation: str) -> Routine:
    declaration = f"void shmem_signal_{verb}(uint64_t *sig_addr, uint64_t signal, int pe)"
    routine = call(declaration, "atomic_post", "ctx, sig_addr, signal, pe")
    return with_context(routine, ".size = sizeof(uint64_t)", f".atomic = ATOMIC_{operation}")


def atomic(name: str, operation: str, types: Types, old_name: str = "") -> list[Routine]:
    """An atomic routine, with its non-blocking form if it fetches and its name before 1.4.

    The standard has the old name for a few types only, but programs use it with all.
    """
    target, parameters, value, cond = "dest", "TYPE *dest, TYPE value", "TO_BITS(value)", "0"
    if operation == "READ":
        target, parameters, value = "source", "const TYPE *source", "0"
    elif operation == "COMPARE_SWAP":
        parameters, cond = "TYPE *dest, TYPE cond, TYPE value", "TO_BITS(cond)"
    elif name.endswith("inc"):
        parameters, value = "TYPE *dest", "1"

    def row(result: str, suffix: str, first: str, body: str) -> Routine:
        declaration = f"{result} shmem_TYPENAME_atomic_{name}{suffix}({first}{parameters}, int pe)"
        routine = Routine(declaration, body, types, has_generic=True)
        return with_context(routine, f".atomic = ATOMIC_{operation}")

    if "fetch" in name or "swap" in name:
        operands = f"{target}, {value}, {cond}, pe"
        started = f"shmemi_api_atomic_fetch_nbi(R, ctx, fetch, {operands});"
        rows = [
            row("TYPE", "", "", f"return FROM_BITS(shmemi_api_atomic_fetch(R, ctx, {operands}));"),
            row("void", "_nbi", "TYPE *fetch, ", started),
        ]
    else:
        rows = [row("void", "", "", f"shmemi_api_atomic_post(R, ctx, dest, {value}, pe);")]
    if old_name:
        current = rows[0]
        rows.append(
            replace(
                old(current),
                declaration=str(current.prototype.renamed(f"shmem_TYPENAME_{old_name}")),
                body=current.body.replace("ctx", "SHMEM_CTX_DEFAULT"),
            )
        )
    return rows


def watch(verb: str, quantity: str, is_vector: bool) -> Routine:
    """The standard leaves the short types out of these, but programs use them."""
    waits = verb == "wait_until"
    result = "size_t" if quantity != "all" else "void" if waits else "int"
    name = f"shmem_TYPENAME_{verb}_{quantity}{'_vector' if is_vector else ''}"
    indices = "size_t *indices, " if quantity == "some" else ""
    values = "const TYPE *cmp_values" if is_vector else "TYPE cmp_value"
    parameters = f"TYPE *ivars, size_t nelems, {indices}const int *status, int cmp, {values}"
    description = "cmp_values, true" if is_vector else "&cmp_value, false"
    arguments = f"WATCH({description}, {str(waits).lower()}){', indices' if indices else ''}"
    return call(f"{result} {name}({parameters})", f"watch_{quantity}", arguments, dt.WAITABLE)


def movement(name: str, parameters: str, entry: str, arguments: str) -> list[Routine]:
    """A collective that only moves data: typed, in bytes, and over an active set."""
    typed = call(
        f"int shmem_TYPENAME_{name}({TEAM}, {COPY}, {parameters})",
        entry,
        f"TEAM(team), dest, source, {arguments}",
        dt.RMA,
    )
    over_active_set = call(
        f"void shmem_{name}SIZE(void *dest, const void *source, {parameters}, {ACTIVE_SET}, "
        "long *pSync)",
        entry,
        f"ACTIVE_SET, dest, source, {arguments}",
        dt.OLD_SIZES,
    )
    return [typed, untyped(typed, f"shmem_{name}SIZE", dt.MEM), old(over_active_set)]


def with_op(routine: Routine, operation: str) -> Routine:
    return replace(routine, fields=(f".op = OP_{operation.upper()}",))


def reduction(operation: str, types: Types, old_types: Types) -> list[Routine]:
    over_team = forward(
        f"int shmem_TYPENAME_{operation}_reduce({TEAM}, {COPY}, size_t nreduce)",
        "reduce",
        types,
        "CALL_SITE",
    )
    over_active_set = call(
        f"void shmem_TYPENAME_{operation}_to_all({COPY}, int nreduce, {ACTIVE_SET}, TYPE *pWrk, "
        "long *pSync)",
        "to_all",
        "ACTIVE_SET, dest, source, nreduce, CALL_SITE",
        old_types,
    )
    without_generic = replace(old(over_active_set), has_generic=False)
    return [with_op(over_team, operation), with_op(without_generic, operation)]


def scan(name: str, inclusive: str) -> Routine:
    declaration = f"int shmem_TYPENAME_sum_{name}({TEAM}, {COPY}, size_t nelems)"
    return with_op(forward(declaration, "scan", dt.SUMMABLE, f"{inclusive}, CALL_SITE"), "sum")


def over_values(name: str, parameters: str, entry: str, arguments: str, op: str = "sum") -> Routine:
    declaration = f"int shmemx_TYPENAME_{name}({TEAM}, {parameters})"
    return with_op(call(declaration, entry, f"team, {arguments}, CALL_SITE", dt.FLOAT_DOUBLE), op)


def over_box(op: str) -> Routine:
    parameters = f"TYPE *results, {BOX}, size_t nfields"
    return over_values(f"global_{op}_box", parameters, "global_box", "results, box, nfields", op)


def local(routine: Routine) -> Routine:
    return replace(routine, is_local=True)


def over_communicator(routine: Routine) -> Routine:
    """The twin of a routine over a team."""
    declaration = routine.declaration.replace("shmemx_", "shmemx_mpi_", 1)
    body = routine.body.replace("shmemi_api_", "shmemi_comm_")
    return replace(
        routine,
        declaration=declaration.replace(TEAM, "MPI_Comm comm"),
        body=body.replace("R, team", "R, calls, comm"),
    )


def for_long(routine: Routine) -> Routine:
    """The oldest names carry no type and mean long."""
    declaration = routine.declaration.replace("TYPENAME_", "").replace("TYPE", "long")
    return replace(old(routine), declaration=declaration, types=dt.named("long"), has_generic=False)
