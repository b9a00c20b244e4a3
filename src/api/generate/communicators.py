"""The routines of shmemx_mpi.h. The header has each as an inline function, which knows MPI's types.
It hands the library's function of the same name a table of calls, and the communicator's address.
"""

from dataclasses import replace

from model import Families, Function, Parameter, Prototype, functions_of

CALLS = Parameter("const struct shmemi_mpi_calls *", "calls")
COMM = Parameter("void *", "comm")
LINKAGE = "SHMEMI_MPI_ROUTINE"


def in_library(prototype: Prototype) -> Prototype:
    name = prototype.name.replace("shmemx_", "shmemi_", 1)
    return replace(prototype, name=name, parameters=(CALLS, COMM, *prototype.parameters[1:]))


def inline_definition(function: Function) -> list[str]:
    prototype = function.prototype
    target = in_library(prototype)
    arguments = ", ".join(parameter.name for parameter in prototype.parameters[1:])
    return [
        "",
        f"{target};",
        f"{LINKAGE} {prototype}",
        "{",
        "    const struct shmemi_mpi_calls calls = shmemi_mpi_own_calls();",
        f"    return {target.name}(&calls, &comm, {arguments});",
        "}",
    ]


def inline_definitions(families: Families) -> list[str]:
    return [line for function in functions_of(families) for line in inline_definition(function)]
