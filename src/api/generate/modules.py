"""The Fortran modules: fills in the templates under src/fortran.

Beside plain Fortran, a template has these lines:

    @for SET...@ ... @end@  repeats what is between them, for each choice of members of these SETS
    @interface NAME...@     interface bodies for these C routines, from the routine table
    @constants PREFIX@      the integer constants of shmem_types.h that start with it

A member of a set gives the values of placeholders, such as @KIND@.
"""

import re
from collections import ChainMap
from itertools import product
from pathlib import Path

from model import Parameter, Prototype, functions_of
from routines import EVERYTHING

ROOT = Path(__file__).resolve().parents[3]

Member = dict[str, str]


def kind(name: str, declaration: str, typename: str) -> Member:
    return {"KIND": name, "DECLARATION": declaration, "TYPENAME": typename}


def with_each(placeholder: str, values: str, members: list[Member]) -> list[Member]:
    return [{placeholder: value, **member} for value, member in product(values.split(), members)]


INTEGER = [kind(f"int{bits}", f"integer(c_int{bits}_t)", f"int{bits}") for bits in (8, 16, 32, 64)]
REAL = [kind("real32", "real(c_float)", "float"), kind("real64", "real(c_double)", "double")]
COMPLEX = [
    kind("complex32", "complex(c_float_complex)", "complexf"),
    kind("complex64", "complex(c_double_complex)", "complexd"),
]
MOVABLE = [*INTEGER, *REAL, *COMPLEX, kind("logical", "logical", "")]
ARRAYS = [{"RANK": str(rank), "DIMS": f"({', '.join(':' * rank)})"} for rank in range(1, 5)]

SETS = {
    "real": REAL,
    "waitable": INTEGER[2:],
    "movable": MOVABLE,
    "described": [*MOVABLE, kind("accum", "type(shmemx_accum_t)", "")],
    "transfer": with_each("OP", "put get", MOVABLE),
    "array": ARRAYS,
    "rank": [{"RANK": "0", "DIMS": ""}, *ARRAYS],
    "global": with_each("OP", "sum max min dot", REAL),
    "extreme": with_each("OP", "max min", REAL),
    "reduction": [
        *with_each("OP", "sum prod", INTEGER + REAL + COMPLEX),
        *with_each("OP", "max min", INTEGER + REAL),
        *with_each("OP", "and or xor", INTEGER),
    ],
}

SCALARS = {
    "int": "integer(c_int)",
    "long": "integer(c_long)",
    "size_t": "integer(c_size_t)",
    "shmem_team_t": "type(shmem_team_t)",
    "shmem_team_config_t": "type(c_ptr)",
    "shmemx_accum_t": "type(shmemx_accum_t)",
    "shmemx_reduce_mode_t": "integer(c_int)",
    "float": "real(c_float)",
    "double": "real(c_double)",
    "int32_t": "integer(c_int32_t)",
    "int64_t": "integer(c_int64_t)",
}
# Pointers that Fortran passes as type(c_ptr). It passes other pointers' targets by reference.
ADDRESSES = {"dest", "source", "ptr", "accums", "config", "xaxis_config", "yaxis_config"}

PROTOTYPES = {function.prototype.name: function.prototype for function in functions_of(EVERYTHING)}


def fortran_type(c_type: str) -> str:
    return "type(c_ptr)" if "void" in c_type else SCALARS[c_type.removeprefix("const ").strip("* ")]


def declaration(parameter: Parameter) -> str:
    if "*" not in parameter.c_type:
        return f"{fortran_type(parameter.c_type)}, value, intent(in)"
    if parameter.name in ADDRESSES:
        return "type(c_ptr), value, intent(in)"
    # Other PEs change a lock or a flag, so the compiler must not think that it knows all its users.
    target = ", target" * (parameter.name in ("lock", "ivar"))
    intent = "in" if "const" in parameter.c_type else "inout"
    return f"{fortran_type(parameter.c_type)}, intent({intent}){target}"


def interface(name: str) -> list[str]:
    """The Fortran name is the C one. It may have c_ in front, to leave that name to a wrapper."""
    prototype: Prototype = PROTOTYPES[name.removeprefix("c_")]
    is_function = prototype.result != "void "
    keyword = "function" if is_function else "subroutine"
    names = [parameter.name for parameter in prototype.parameters]
    arguments = ", &\n        ".join(", ".join(names[i : i + 4]) for i in range(0, len(names), 4))
    return [
        *f"{keyword} {name}({arguments}) &".splitlines(),
        f'    bind(c, name="{prototype.name}"){" result(returned)" * is_function}',
        "  import",
        "  implicit none (type, external)",
        *(f"  {declaration(parameter)} :: {parameter.name}" for parameter in prototype.parameters),
        *([f"  {fortran_type(prototype.result)} :: returned"] if is_function else []),
        f"end {keyword} {name}",
    ]


def constants(prefix: str) -> list[str]:
    header = (ROOT / "include/shmem_types.h").read_text()
    found = re.findall(rf"^#define ({prefix}\w*) (\d+)$", header, re.MULTILINE)
    return [f"integer, parameter, public :: {name} = {value}" for name, value in found]


def repeated(match: re.Match[str]) -> str:
    def for_choice(members: tuple[Member, ...]) -> str:
        values = ChainMap(*members)
        return re.sub(r"@([A-Z]+)@", lambda name: values[name.group(1)], match.group(2))

    return "".join(map(for_choice, product(*(SETS[name] for name in match.group(1).split()))))


def expanded(line: str) -> list[str]:
    directive = re.fullmatch(r"( *)@(interface|constants) (.*)@", line)
    if not directive:
        return [line]
    indent, verb, arguments = directive.groups()
    expand = interface if verb == "interface" else constants
    return [indent + text for argument in arguments.split() for text in expand(argument)]


def module(name: str) -> list[str]:
    template = (ROOT / f"src/fortran/{name}.f90.in").read_text()
    flags = re.MULTILINE | re.DOTALL
    text = re.sub(r"^ *@for ([\w ]+)@\n(.*?)^ *@end@\n", repeated, template, flags=flags)
    return [result for line in text.splitlines() for result in expanded(line)]
